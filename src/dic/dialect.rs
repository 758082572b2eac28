//! The DIC programs' exports, recognised by their headers.

use super::Coordinates::{self, Deformed, Reference};
use super::Quality;
use crate::Result;
use crate::files::{Column, Table};
use serde::Deserialize;

/// How one program writes its frames.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Dialect {
    pub program: &'static str,
    /// Column names. The third is optional.
    position: [&'static str; 3],
    displacement: [&'static str; 3],
    /// Further columns that tell this program from others.
    markers: &'static [&'static str],
    /// Whether the names must be in this very case.
    cased: bool,
    /// Text above the table that tells the program.
    banner: &'static str,
    /// What the coordinates are, when only one frame is at hand.
    pub coordinates: Option<Coordinates>,
    /// Whether y runs down the image, or may.
    pub y_down: bool,
    pub pixels: bool,
    /// Further columns that are negative at a lost point, beyond the flags of any export.
    pub negative: &'static [&'static str],
    pub lost_zeros: Zeros,
}

/// Which exact zeros stand for a lost point.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Zeros {
    /// Rows of zeros, if there are several. One is a clamped node at the origin.
    Rows,
    /// Any row of zeros.
    Row,
    /// Any zero displacement.
    Displacement,
}

const PLAIN: Dialect = Dialect {
    program: "plain",
    position: ["x", "y", "z"],
    displacement: ["ux", "uy", "uz"],
    markers: &[],
    cased: false,
    banner: "",
    coordinates: Some(Reference),
    y_down: false,
    pixels: false,
    negative: &[],
    lost_zeros: Zeros::Rows,
};

/// The first that fits is taken. A program comes before any whose names its tables hold too.
#[rustfmt::skip]
const DIALECTS: &[Dialect] = &[
    // VIC writes physical lengths in capitals and pixels in small letters.
    Dialect { markers: &["sigma"], cased: true, ..VIC_3D },
    Dialect { markers: &["x"], cased: true, lost_zeros: Zeros::Displacement, ..VIC_3D },
    Dialect { markers: &["u"], cased: true, lost_zeros: Zeros::Displacement, ..VIC_3D },
    Dialect { program: "OpenCorr stereo", position: ["ref_x", "ref_y", "ref_z"],
        markers: &["w"], pixels: false, ..OPENCORR },
    Dialect { program: "OpenCorr volume", markers: &["z", "w", "w0"], y_down: false, ..OPENCORR },
    Dialect { markers: &["u0", "v0"], ..OPENCORR },
    // Here ux and uy are gradients of u.
    Dialect { markers: &["ux", "uy", "vx", "vy"], ..OPENCORR },
    PLAIN,
    Dialect { markers: &["sigma", "W"], ..VIC_3D },
    Dialect { program: "VIC-2D", position: ["x_c", "y_c", ""], displacement: ["u_c", "v_c", ""],
        y_down: true, ..VIC_3D },
    Dialect { program: "MatchID", displacement: SHORT, markers: &["x_pic"],
        coordinates: Some(Deformed), y_down: true, ..PLAIN },
    Dialect { program: "MatchID", position: ["coor.X", "coor.Y", "coor.Z"],
        displacement: ["disp.Horizontal Displacement U", "disp.Vertical Displacement V",
            "disp.Out-Of-Plane: W"],
        coordinates: Some(Deformed), y_down: true, ..PLAIN },
    Dialect { program: "VIC-2D", position: ["x", "y", ""], displacement: ["u", "v", ""],
        markers: &["sigma"], y_down: true, pixels: true, ..VIC_3D },
    Dialect { program: "DaVis", displacement: ["X-displacement", "Y-displacement", "Z-displacement"],
        ..PLAIN },
    Dialect { program: "DICe stereo",
        position: ["MODEL_COORDINATES_X", "MODEL_COORDINATES_Y", "MODEL_COORDINATES_Z"],
        displacement: ["MODEL_DISPLACEMENT_X", "MODEL_DISPLACEMENT_Y", "MODEL_DISPLACEMENT_Z"],
        pixels: false, ..DICE },
    DICE,
    Dialect { program: "pyvale stereo", position: ["stereo_x_mm", "stereo_y_mm", "stereo_z_mm"],
        displacement: ["stereo_disp_u_mm", "stereo_disp_v_mm", "stereo_disp_w_mm"],
        coordinates: Some(Deformed), pixels: false, ..PYVALE },
    PYVALE,
    Dialect { displacement: ["displacement_u", "displacement_v", ""], ..PYVALE },
    Dialect { program: "GOM", displacement: COMPONENTS, banner: "length:",
        coordinates: Some(Deformed), ..PLAIN },
    Dialect { displacement: COMPONENTS, ..UNKNOWN },
    Dialect { displacement: ["disp_x", "disp_y", "disp_z"], ..UNKNOWN },
    Dialect { displacement: SHORT, ..UNKNOWN },
    Dialect { displacement: ["dx", "dy", "dz"], ..UNKNOWN },
    Dialect { program: "GOM", displacement: [""; 3], markers: &["id"], ..PLAIN },
    NODE_ORDER,
];

const COMPONENTS: [&str; 3] = ["displacement_x", "displacement_y", "displacement_z"];
const SHORT: [&str; 3] = ["u", "v", "w"];

#[rustfmt::skip]
const VIC_3D: Dialect = Dialect { program: "VIC-3D", position: ["X", "Y", "Z"],
    displacement: ["U", "V", "W"], negative: &["sigma"], lost_zeros: Zeros::Row, ..PLAIN };

#[rustfmt::skip]
const OPENCORR: Dialect = Dialect { program: "OpenCorr", displacement: SHORT, y_down: true,
    pixels: true, lost_zeros: Zeros::Displacement, ..PLAIN };

#[rustfmt::skip]
const DICE: Dialect = Dialect { program: "DICe", position: ["COORDINATE_X", "COORDINATE_Y", ""],
    displacement: COMPONENTS, y_down: true, pixels: true, negative: &["sigma", "gamma"], ..PLAIN };

#[rustfmt::skip]
const PYVALE: Dialect = Dialect { program: "pyvale", position: ["subset_x", "subset_y", ""],
    displacement: ["disp_u", "disp_v", ""], y_down: true, pixels: true, ..PLAIN };

#[rustfmt::skip]
const UNKNOWN: Dialect = Dialect { program: "unknown program", coordinates: None,
    lost_zeros: Zeros::Row, ..PLAIN };

#[rustfmt::skip]
const NODE_ORDER: Dialect = Dialect { program: "node order", position: [""; 3], ..PLAIN };

#[rustfmt::skip]
const DAVIS_8: Dialect = Dialect { program: "DaVis 8", y_down: true,
    lost_zeros: Zeros::Displacement, ..PLAIN };

#[rustfmt::skip]
pub(super) const VTU: Dialect = Dialect { program: "VTU", ..PLAIN };

impl Dialect {
    fn fits(&self, table: &Table, preamble: &str) -> bool {
        let has = |name: &&str| {
            name.is_empty() || if self.cased { table.has_exactly(name) } else { table.has(name) }
        };
        let names = self.position[..2].iter().chain(&self.displacement[..2]);
        names.chain(self.markers).all(has) && preamble.contains(self.banner)
    }

    /// Whether any program might use these names.
    fn is_generic(&self) -> bool {
        [PLAIN.program, UNKNOWN.program].contains(&self.program)
    }
}

/// The columns of an export that no dialect describes.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Columns {
    pub x: Option<Column>,
    pub y: Option<Column>,
    pub z: Option<Column>,
    pub ux: Option<Column>,
    pub uy: Option<Column>,
    pub uz: Option<Column>,
    /// Identifies a point across frames that give only positions.
    pub id: Option<Column>,
    /// Tells where the correlation failed.
    pub quality: Option<Quality>,
}

impl Columns {
    /// Whether these replace recognition by the header, which `quality` alone does not.
    pub(super) fn map_points(&self) -> bool {
        *self != Self { quality: self.quality.clone(), ..Self::default() }
    }
}

/// Where a table keeps each quantity.
pub(super) struct Layout {
    pub dialect: Dialect,
    pub position: Vec<usize>,
    pub displacement: Vec<usize>,
    pub id: Option<usize>,
}

impl Layout {
    /// The layout that the table's header or banner shows, if any.
    pub fn recognise(table: &Table) -> Result<Option<Self>> {
        let preamble = table.preamble();
        if preamble.starts_with("#DaVis") && table.width() == 4 {
            let pixels = preamble.contains("pixel");
            return Ok(Some(Self::numbered(Dialect { pixels, ..DAVIS_8 }, 0..2, 2..4)));
        }
        let mut fitting = DIALECTS.iter().filter(|dialect| dialect.fits(table, &preamble));
        let Some(&dialect) = fitting.next() else {
            return Ok(None);
        };
        if let Some(rival) = fitting.find(|rival| dialect.is_generic() && rival.is_generic()) {
            let ([a, b, _], [c, d, _]) = (dialect.displacement, rival.displacement);
            return Err(table.error(format!(
                "the displacements may be `{a}` and `{b}`, or `{c}` and `{d}`; say which, as in \
                 `columns = {{ x = \"x\", y = \"y\", ux = \"{c}\", uy = \"{d}\" }}`"
            )));
        }
        if dialect.position[0].is_empty() && table.width() > 3 {
            // The other columns may be coordinates under names that are not known.
            return Ok(None);
        }
        let find = |name: &str| {
            let is_there = !name.is_empty() && table.has(name);
            is_there.then(|| table.index(name)).transpose()
        };
        let find_all = |names: [&str; 3]| -> Result<Vec<usize>> {
            names.iter().filter_map(|name| find(name).transpose()).collect()
        };
        let (position, displacement) =
            (find_all(dialect.position)?, find_all(dialect.displacement)?);
        let id = find(if displacement.is_empty() { "id" } else { "" })?;
        Ok(Some(Self { dialect, position, displacement, id }))
    }

    /// The layout that a user gave.
    pub fn mapped(table: &Table, columns: &Columns) -> Result<Self> {
        let find = |column: &Option<Column>| column.as_ref().map(|c| table.locate(c)).transpose();
        let find_all = |group: [&Option<Column>; 3]| -> Result<Vec<usize>> {
            let found: Vec<_> = group.into_iter().map(find).collect::<Result<_>>()?;
            match found[..] {
                [Some(_), Some(_), _] | [None, None, None] => {
                    Ok(found.into_iter().flatten().collect())
                }
                _ => Err(table.error("`columns` must give x with y, and ux with uy")),
            }
        };
        let layout = Self {
            dialect: Dialect { program: "mapped columns", ..UNKNOWN },
            position: find_all([&columns.x, &columns.y, &columns.z])?,
            displacement: find_all([&columns.ux, &columns.uy, &columns.uz])?,
            id: find(&columns.id)?,
        };
        let mut used = [layout.position.as_slice(), &layout.displacement].concat();
        used.sort_unstable();
        if let Some(pair) = used.windows(2).find(|pair| pair[0] == pair[1]) {
            let column = table.label(pair[0]);
            return Err(table.error(format!("`columns` gives column {column} twice")));
        }
        if layout.displacement.is_empty() && (layout.position.is_empty() || layout.id.is_none()) {
            return Err(table.error("`columns` must give ux and uy, or id, x and y"));
        }
        Ok(layout)
    }

    /// Displacements first, one row a node, in a table without a header that is too narrow to hold
    /// coordinates too and does not start with node numbers.
    pub fn in_node_order(table: &Table, dimension: usize) -> Option<Self> {
        let counts_up = |pair: &[f64]| pair[0].fract() == 0.0 && pair[1] > pair[0];
        let is_numbered = table.numbers(0).is_ok_and(|first| first.windows(2).all(counts_up));
        let fits = !table.has_header() && (dimension..2 * dimension).contains(&table.width());
        (fits && !is_numbered).then(|| Self::numbered(NODE_ORDER, 0..0, 0..dimension))
    }

    fn numbered(
        dialect: Dialect,
        position: std::ops::Range<usize>,
        displacement: std::ops::Range<usize>,
    ) -> Self {
        Self {
            dialect,
            position: position.collect(),
            displacement: displacement.collect(),
            id: None,
        }
    }
}
