//! Checks that a measurement belongs on its mesh.

use crate::dic::{Frame, Measurement, quantile, sample};
use crate::mesh::vector::{distance, length, minus};
use crate::mesh::{Locator, Mesh, Point};
use crate::{Error, Result};
use nalgebra::{Matrix3, Vector3};
use rayon::prelude::*;

/// The share of points that may miss the mesh.
const MOST_STRAYS: f64 = 0.01;
/// The least diagonal of the points' bounding box, over that of the mesh.
const LEAST_SPAN: f64 = 0.4;
/// The largest stretch of a whole specimen that is believed.
const MOST_STRETCH: f64 = 20.0;

/// The points, without those that miss the mesh. Many that miss, unless `crop` allows it, or too
/// small a cloud, show a wrong frame or scale.
pub(super) fn landing(points: Vec<Point>, mesh: &Mesh, crop: bool) -> Result<Vec<Option<Point>>> {
    // A chord of length h lies within h/8 of an arc whose radius is at least h.
    let allowance = (mesh.element_size() / 8.0).min(0.01 * mesh.extent());
    let locator = Locator::new(mesh);
    let land = |&point: &Point| (locator.locate(point).outside <= allowance).then_some(point);
    let landed: Vec<_> = points.par_iter().with_min_len(512).map(land).collect();
    let strays = landed.iter().filter(|point| point.is_none()).count();
    let spans = |kept: [Point; 2]| {
        let [points, mesh] = [kept, mesh.bounds()].map(|box_| describe(box_, mesh.dimension));
        format!("the points span {points} and the mesh {mesh}")
    };
    let most = if crop { points.len() - 1 } else { (MOST_STRAYS * points.len() as f64) as usize };
    if strays > most {
        return Err(Error::input(format!(
            "{strays} of {} points miss the mesh: {}; set `placement.scale`, `y`, `offset` and \
             `rotation`, or `pairs`, or set `placement.crop = true` if the mesh is cut on purpose",
            points.len(),
            spans(bounds(points.iter()))
        )));
    }
    let [low, high] = bounds(landed.iter().flatten());
    if distance(low, high) < LEAST_SPAN * mesh.extent() {
        return Err(Error::input(format!(
            "the points cover too little of the mesh: {}; set `placement.scale` if their units \
             differ, or cut the mesh to the field of view",
            spans([low, high])
        )));
    }
    Ok(landed)
}

impl Measurement {
    /// Refuses points that do not lie on `mesh`, and displacements that cannot be theirs.
    pub(crate) fn check_on(&self, mesh: &Mesh) -> Result<()> {
        if let Some(stray) =
            landing(self.points.clone(), mesh, false)?.iter().position(Option::is_none)
        {
            return Err(Error::input(format!(
                "the point {:?} misses the mesh",
                self.points[stray]
            )));
        }
        check_deformation(self)
    }

    /// The size of each frame's mean displacement gradient, in which noise averages out.
    pub(crate) fn mean_strains(&self) -> Vec<f64> {
        let strain = |frame| self.mean_gradient(frame).map(|f| (f - Matrix3::identity()).norm());
        self.frames.iter().map(|frame| strain(frame).unwrap_or(0.0)).collect()
    }

    /// The spread of the displacements over that of the points, in the frame where it is largest.
    /// Unlike a mean strain, it also sees bending and shear that cancel out.
    pub(crate) fn relative_motion(&self) -> f64 {
        let spread = |vectors: Vec<Point>| {
            let centre = [0, 1, 2].map(|axis| quantile(vectors.iter().map(|v| v[axis]), 0.5));
            quantile(vectors.iter().map(|&vector| distance(vector, centre)), 0.9)
        };
        let ratio = |frame: &Frame| {
            let (positions, displacements) = sample(frame.rows(&self.points), 500).unzip();
            spread(displacements) / spread(positions)
        };
        self.frames.iter().map(ratio).fold(0.0, f64::max)
    }

    fn mean_gradient(&self, frame: &Frame) -> Option<Matrix3<f64>> {
        mean_gradient(sample(frame.rows(&self.points), 500).collect())
    }
}

fn bounds<'a>(points: impl Iterator<Item = &'a Point> + Clone) -> [Point; 2] {
    let end = |pick: fn(f64, f64) -> f64| {
        [0, 1, 2].map(|axis| points.clone().map(|point| point[axis]).fold(f64::NAN, pick))
    };
    [end(f64::min), end(f64::max)]
}

fn describe([low, high]: [Point; 2], dimension: usize) -> String {
    let range = |axis: usize| {
        format!("{} {} to {}", ["x", "y", "z"][axis], low[axis] as f32, high[axis] as f32)
    };
    (0..dimension).map(range).collect::<Vec<_>>().join(", ")
}

/// Refuses displacements whose mean deformation no specimen survives: their unit is wrong.
pub(super) fn check_deformation(measurement: &Measurement) -> Result<()> {
    for frame in &measurement.frames {
        let Some(gradient) = measurement.mean_gradient(frame) else {
            continue;
        };
        let fault = if gradient.determinant() <= 0.0 {
            "turn the specimen inside out".to_owned()
        } else if gradient.norm() > MOST_STRETCH {
            format!("stretch the specimen {:.0} times", gradient.norm())
        } else {
            continue;
        };
        return Err(Error::input(format!(
            "{}: the displacements would {fault}; they must have the scale and the axes of the \
             coordinates, so check `scale`, `placement.scale` and `columns`",
            frame.name
        )));
    }
    Ok(())
}

/// The deformation gradient of the best affine fit, without gross outliers.
fn mean_gradient(mut rows: Vec<(Point, Point)>) -> Option<Matrix3<f64>> {
    let typical = [0, 1, 2].map(|axis| quantile(rows.iter().map(|row| row.1[axis]), 0.5));
    let size = |row: &(Point, Point)| length(minus(row.1, typical));
    let limit = 3.0 * quantile(rows.iter().map(size), 0.9);
    rows.retain(|row| size(row) <= limit);
    let centre =
        rows.iter().map(|row| Vector3::from(row.0)).sum::<Vector3<f64>>() / rows.len() as f64;
    let (mut spread, mut moment) = (Matrix3::zeros(), Matrix3::zeros());
    for (position, displacement) in rows {
        let arm = Vector3::from(position) - centre;
        spread += arm * arm.transpose();
        moment += Vector3::from(displacement) * arm.transpose();
    }
    // The ridge leaves out a direction in which the points have no extent.
    let size = spread.trace();
    let inverse = (spread / size + Matrix3::identity() * 1e-4).try_inverse()?;
    Some(Matrix3::identity() + moment / size * inverse)
}
