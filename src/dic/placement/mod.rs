//! From the frame and units of a DIC export to those of the mesh.

mod coverage;
mod map;
mod plane;

pub use map::Placement;

use super::{Measurement, Series};
use crate::mesh::{Mesh, Point};
use crate::{Error, Result};
use coverage::{check_deformation, landing};
use map::vector;
use nalgebra::{Matrix3, Rotation3, Vector3};
use plane::{Plane, not_flat};
use serde::Deserialize;

/// Stereo data that are tilted by more degrees than this are in a camera's frame.
const LEVEL: f64 = 2.0;
/// The largest [`Plane::warp`] of a flat specimen.
const FLAT: f64 = 0.15;

/// The direction of the data's y axis, when the mesh's points up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    Up,
    Down,
}

/// One point in the data's and in the mesh's coordinates.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub data: Vec<f64>,
    pub mesh: Vec<f64>,
}

/// How data lie on the mesh: levelled, mirrored, scaled, turned and shifted, in that order.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlacementSpec {
    /// The length of the data's unit, such as a pixel.
    pub scale: Option<f64>,
    pub y: Option<Direction>,
    /// Anticlockwise about z, in degrees.
    pub rotation: Option<f64>,
    pub offset: Option<Vec<f64>>,
    /// Give the rotation and the offset, and for pixels the scale.
    pub pairs: Option<Vec<Pair>>,
    /// Whether any number of points may miss the mesh, as when it was cut to a part of the view.
    #[serde(default)]
    pub crop: bool,
}

impl PlacementSpec {
    /// The placement, with the measurement on the mesh. `unit` is the default scale.
    pub fn place(
        &self,
        series: &Series,
        data: Measurement,
        mesh: &Mesh,
        unit: f64,
        notes: &mut Vec<String>,
    ) -> Result<(Placement, Measurement)> {
        let level = self.levelling(series, &data.points, mesh, unit, notes)?;
        let attempt = |y| -> Result<(Placement, Vec<Option<Point>>)> {
            let placement = self.placement(&level, series, y, mesh.dimension, unit)?;
            let points = landing(placement.positions(&data.points, mesh), mesh, self.crop)?;
            Ok((placement, points))
        };
        let (placement, points) = match self.y {
            None if series.y_down => match (attempt(Direction::Down), attempt(Direction::Up)) {
                (Ok(_), Ok(_)) => {
                    return Err(Error::input(format!(
                        "y runs down in {} exports, and the points fit the mesh both mirrored and as \
                         they are; set `placement.y = \"down\"` to mirror them, or \"up\" to keep them",
                        series.program
                    )));
                }
                (Err(_), Ok(kept)) => {
                    notes
                        .push("y is kept as exported: only then do the points fit the mesh".into());
                    kept
                }
                (mirrored, _) => {
                    notes.push("y runs down in the exports, and is mirrored".into());
                    mirrored.map_err(|error| error.about("with y mirrored"))?
                }
            },
            y => attempt(y.unwrap_or(Direction::Up))?,
        };
        let strays = points.iter().filter(|point| point.is_none()).count();
        if strays > 0 {
            notes
                .push(format!("{strays} of {} points miss the mesh and are dropped", points.len()));
        }
        if mesh.dimension == 2
            && data.frames.iter().flat_map(|f| &f.displacements).any(|u| u[2] != 0.0)
        {
            notes
                .push("the specimen stays flat, and its motion out of the plane is dropped".into());
        }
        let measurement = placement.finish(data, points, mesh)?;
        check_deformation(&measurement)?;
        Ok((placement, measurement))
    }

    /// Checks the settings, and gives the map that makes stereo data parallel to the xy plane.
    fn levelling(
        &self,
        series: &Series,
        points: &[Point],
        mesh: &Mesh,
        unit: f64,
        notes: &mut Vec<String>,
    ) -> Result<Placement> {
        let is_moved = self.rotation.is_some() || self.offset.is_some();
        let scale = self.scale.unwrap_or(unit);
        let refusal = if !(scale > 0.0 && scale.is_finite()) {
            "`placement.scale` must be a positive number"
        } else if series.pixels && self.scale.is_none() && self.pairs.is_none() {
            "the frames are in pixels; set `placement.scale` to the length of one pixel"
        } else if is_moved && self.pairs.is_some() {
            "give `placement.pairs`, or an offset and a rotation, but not both"
        } else if series.in_node_order && (is_moved || self.pairs.is_some() || self.y.is_some()) {
            "frames in the order of the mesh's nodes take no placement but a scale"
        } else {
            ""
        };
        if !refusal.is_empty() {
            return Err(Error::input(refusal));
        }
        let mut level = Placement {
            linear: Matrix3::identity(),
            shift: Vector3::zeros(),
            on_nodes: series.in_node_order,
            crop: self.crop,
        };
        if mesh.dimension == 2
            && let Some(plane) = Plane::through(points)
        {
            let tilt = plane.tilt();
            if plane.warp > FLAT {
                return Err(not_flat("the points do not lie in a plane"));
            }
            plane.check_flat(points)?;
            if tilt > LEVEL && !is_moved && self.pairs.is_none() {
                return Err(Error::input(format!(
                    "the points lie in a plane {tilt:.1} degrees from xy, as in a camera's frame; \
                     place them on the mesh with `placement.pairs`, or `offset` and `rotation`"
                )));
            }
            notes.push(format!("the points' plane is levelled by {tilt:.2} degrees"));
            level.linear = plane.levelling();
            level.shift = plane.centre - level.linear * plane.centre;
        }
        Ok(level)
    }

    fn placement(
        &self,
        level: &Placement,
        series: &Series,
        y: Direction,
        dimension: usize,
        unit: f64,
    ) -> Result<Placement> {
        let sign = if y == Direction::Down { -1.0 } else { 1.0 };
        let mirror = Matrix3::from_diagonal(&Vector3::new(1.0, sign, 1.0));
        let scaled = level.then(mirror * self.scale.unwrap_or(unit), Vector3::zeros());
        if let Some(pairs) = &self.pairs {
            return scaled.onto(pairs, dimension, series.pixels && self.scale.is_none());
        }
        let turn = Rotation3::new(Vector3::z() * self.rotation.unwrap_or(0.0).to_radians());
        let offset = self.offset.as_deref().map(vector).transpose()?;
        Ok(scaled.then(turn.into_inner(), offset.unwrap_or_default()))
    }
}
