//! Fields as series of VTU files, which ParaView opens through their `.pvd` lists.
//!
//! Each experiment N has two series in `fields/`: `mesh-N.pvd` with the law's displacement, strain,
//! stress and energy, and `points-N.pvd` with the measured displacement and its residual.

mod grid;
mod snapshot;

pub use snapshot::Snapshot;

use crate::Result;
use crate::files::Output;
use crate::fit::FieldFit;
use crate::mesh::Point;
use grid::Grid;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

const FOLDER: &str = "fields";
const SERIES: [&str; 2] = ["mesh", "points"];

/// Writes one experiment's frames, each as soon as it is given and from any thread.
pub struct Series<'a> {
    output: &'a Output,
    folder: PathBuf,
    number: usize,
    field: &'a FieldFit,
    mesh: Grid,
    /// For the frames that see every measured point.
    cloud: OnceLock<Grid>,
}

/// The patterns of the series' names within a report's folder.
pub fn names() -> impl Iterator<Item = String> {
    let patterns = |series| ["#.pvd", "#-#.vtu"].map(|end| format!("{FOLDER}/{series}-{end}"));
    SERIES.into_iter().flat_map(patterns)
}

impl<'a> Series<'a> {
    /// Stages the lists of experiment `number`, counted from one, in `folder` within `output`.
    pub fn start(
        output: &'a Output,
        folder: &Path,
        number: usize,
        field: &'a FieldFit,
    ) -> Result<Self> {
        let mesh = Grid::of_mesh(&field.specimen.body.mesh);
        let series = Self {
            output,
            folder: folder.join(FOLDER),
            number,
            field,
            mesh,
            cloud: OnceLock::new(),
        };
        for name in SERIES {
            let entry = |frame: usize| {
                let (step, file) = (frame + 1, series.file(name, frame));
                format!("<DataSet timestep=\"{step}\" file=\"{file}\"/>\n")
            };
            let entries: String = (0..field.fields.len()).map(entry).collect();
            let list = grid::document("Collection", &[&entries]);
            output.stage_bulk(series.folder.join(format!("{name}-{number}.pvd")), list)?;
        }
        Ok(series)
    }

    fn file(&self, series: &str, frame: usize) -> String {
        format!("{series}-{}-{:04}.vtu", self.number, frame + 1)
    }

    /// Stages the files of one frame.
    pub fn stage(&self, snapshot: &Snapshot) -> Result<()> {
        let (frame, specimen) = (snapshot.frame, &self.field.specimen);
        let stage = |series: &str, text: String| {
            self.output.stage_bulk(self.folder.join(self.file(series, frame)), text)
        };
        let (dimension, field) = (specimen.body.dimension(), &self.field.fields[frame]);
        let padded = |u: &[f64]| [u[0], u[1], u.get(2).copied().unwrap_or(0.0)];
        let displacements: Vec<Point> = field.chunks(dimension).map(padded).collect();
        let cells = [
            ("strain", 6, snapshot.strains.as_flattened()),
            ("stress", 6, snapshot.stresses.as_flattened()),
            ("von_mises", 1, &snapshot.von_mises),
            ("energy", 1, &snapshot.energies),
        ];
        stage(
            "mesh",
            self.mesh.file(&[("displacement", 3, displacements.as_flattened())], &cells),
        )?;
        let measured = &specimen.experiment.measurement.frames[frame].displacements;
        let arrays = [
            ("displacement", 3, measured.as_flattened()),
            ("residual", 3, snapshot.residuals.as_flattened()),
        ];
        let own = || Grid::of_points(&snapshot.points);
        let sees_all = snapshot.points.len() == specimen.experiment.measurement.points.len();
        let cloud = if sees_all { self.cloud.get_or_init(own) } else { &own() };
        stage("points", cloud.file(&arrays, &[]))
    }
}
