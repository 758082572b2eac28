//! The plane of a flat specimen in stereo data.

use crate::dic::{Frame, Measurement, quantile, sample};
use crate::mesh::Point;
use crate::mesh::vector::step;
use crate::{Error, Result};
use nalgebra::{DMatrix, DVector, Matrix3, Rotation3, Vector3};
use rayon::prelude::*;

/// The largest rms slope of a flat specimen. Projecting a slope s shortens it by s²/2, here 0.5%.
const STEEPEST: f64 = 0.1;
/// How many times the median distance from a fitted surface makes a point an outlier.
const OUTLYING: f64 = 5.0;

/// A least-squares plane.
pub(super) struct Plane {
    pub centre: Vector3<f64>,
    /// Of unit length, towards positive z.
    normal: Vector3<f64>,
    /// The rms distance from the plane, over the rms spread across its narrow direction.
    pub warp: f64,
}

impl Plane {
    /// The plane through `points`, fitted again without the outliers. Points that all have one z,
    /// or that lie on a line, give none.
    pub fn through(points: &[Point]) -> Option<Self> {
        if points.iter().all(|point| point[2] == points[0][2]) {
            return None;
        }
        let points: Vec<_> = sample(points.iter(), 5000).map(|&p| Vector3::from(p)).collect();
        let rough = Self::fit(&points)?;
        let height = |point: &Vector3<f64>| rough.normal.dot(&(point - rough.centre)).abs();
        let rounding = 1e-9 * (points[0] - rough.centre).norm();
        let limit = OUTLYING * quantile(points.iter().map(height), 0.5) + rounding;
        let near: Vec<_> = points.iter().copied().filter(|p| height(p) <= limit).collect();
        Self::fit(&near)
    }

    fn fit(points: &[Vector3<f64>]) -> Option<Self> {
        let centre = points.iter().sum::<Vector3<f64>>() / points.len() as f64;
        let outer = |point: &Vector3<f64>| (point - centre) * (point - centre).transpose();
        let scatter: Matrix3<f64> = points.iter().map(outer).sum();
        let axes = scatter.try_symmetric_eigen(f64::EPSILON, 200)?;
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| axes.eigenvalues[a].total_cmp(&axes.eigenvalues[b]));
        let [least, middle, most] = order.map(|axis| axes.eigenvalues[axis]);
        let normal = axes.eigenvectors.column(order[0]);
        (middle > 1e-9 * most).then(|| Self {
            centre,
            normal: normal * normal.z.signum(),
            warp: (least.abs() / middle).sqrt(),
        })
    }

    /// Refuses `points` that rise out of this plane as a dome or a fold does.
    pub fn check_flat(&self, points: &[Point]) -> Result<()> {
        let turn = self.levelling();
        let level = |&point: &Point| turn * (Vector3::from(point) - self.centre);
        let points: Vec<_> = sample(points.iter(), 500).map(level).collect();
        match relief(&points) {
            Some((slope, height)) if slope > STEEPEST => Err(not_flat(&format!(
                "the points form a surface {height:.3} high, with a typical slope of {slope:.2}"
            ))),
            _ => Ok(()),
        }
    }

    /// The angle to the xy plane, in degrees.
    pub fn tilt(&self) -> f64 {
        self.normal.angle(&Vector3::z()).to_degrees()
    }

    /// The least rotation that makes the plane parallel to xy.
    pub fn levelling(&self) -> Matrix3<f64> {
        let axis = self.normal.cross(&Vector3::z());
        let angle = axis.norm().atan2(self.normal.z);
        let axis = axis.try_normalize(0.0).unwrap_or_default();
        Rotation3::new(axis * angle).into_inner()
    }
}

/// The error for a specimen that is not flat, by the `evidence` given.
pub(super) fn not_flat(evidence: &str) -> Error {
    Error::input(format!(
        "{evidence}, but the `kinematics` plane-stress and plane-strain hold only for a specimen \
         that stays flat; export a flat region, or use `kinematics = \"solid\"` with a solid mesh"
    ))
}

/// The rms slope and the height of a polynomial surface z(x, y) through level points. Being smooth
/// and fitted again without the outliers, it does not take noise for shape.
fn relief(points: &[Vector3<f64>]) -> Option<(f64, f64)> {
    // Ten points for each of a quartic's terms, or else a quadric.
    let degree = if points.len() >= 150 { 4 } else { 2 };
    let powers: Vec<_> = (0..=degree).flat_map(|i| (0..=degree - i).map(move |j| (i, j))).collect();
    let [a, b] = [0, 1].map(|axis| points.iter().map(|p| p[axis].abs()).fold(0.0, f64::max));
    let terms = |x: f64, y: f64| {
        let values = powers.iter().map(|&(i, j)| (x / a).powi(i) * (y / b).powi(j));
        DVector::from_iterator(powers.len(), values)
    };
    let fit = |points: &[Vector3<f64>]| {
        // The ridge leaves out terms that the points do not determine.
        let mut normal = DMatrix::identity(powers.len(), powers.len()) * 1e-6;
        let mut moment = DVector::zeros(powers.len());
        for point in points {
            let row = terms(point.x, point.y);
            normal.ger(1.0, &row, &row, 1.0);
            moment.axpy(point.z, &row, 1.0);
        }
        Some(normal.cholesky()?.solve(&moment))
    };
    let (mut near, mut surface) = (points.to_vec(), fit(points)?);
    for _ in 0..2 {
        let miss = |p: &Vector3<f64>| (terms(p.x, p.y).dot(&surface) - p.z).abs();
        let limit = OUTLYING * quantile(points.iter().map(miss), 0.5);
        near = points.iter().copied().filter(|point| miss(point) <= limit).collect();
        surface = fit(&near)?;
    }
    let height = |x: f64, y: f64| terms(x, y).dot(&surface);
    let h = 1e-4 * a.min(b);
    let rise = |p: &Vector3<f64>| {
        let here = height(p.x, p.y);
        (height(p.x + h, p.y) - here).powi(2) + (height(p.x, p.y + h) - here).powi(2)
    };
    let slope = (near.iter().map(rise).sum::<f64>() / near.len() as f64).sqrt() / h;
    let heights = near.iter().map(|p| height(p.x, p.y));
    Some((slope, heights.clone().reduce(f64::max)? - heights.reduce(f64::min)?))
}

impl Measurement {
    /// Drops the third component of displacements of level points. A specimen that tilts under
    /// load is turned back first, since its projection would look compressed. One that bulges is
    /// refused.
    pub(super) fn flatten_displacements(&mut self) -> Result<()> {
        let points = &self.points;
        let flatten = |frame: &mut Frame| {
            if frame.displacements.iter().all(|u| u[2] == 0.0) {
                return Ok(());
            }
            let deformed: Vec<_> = frame.rows(points).map(|(x, u)| step(x, 1.0, u)).collect();
            if let Some(plane) = Plane::through(&deformed) {
                plane.check_flat(&deformed).map_err(|error| error.about(&frame.name))?;
                let turn = plane.levelling() - Matrix3::identity();
                for (u, position) in frame.displacements.iter_mut().zip(deformed) {
                    *u = step(*u, 1.0, (turn * (Vector3::from(position) - plane.centre)).into());
                }
            }
            frame.displacements.iter_mut().for_each(|u| u[2] = 0.0);
            Ok(())
        };
        let outcomes: Vec<_> = self.frames.par_iter_mut().map(flatten).collect();
        outcomes.into_iter().collect()
    }
}
