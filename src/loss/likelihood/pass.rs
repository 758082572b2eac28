//! One test linearised about a law: all its frames, with their fields eliminated.

use super::projection::Projection;
use super::{Levels, Test};
use crate::law::Law;
use crate::loss::{Anchored, Basis, Gauge, Summary};
use crate::numerics::dense::{leading_eigenpairs, whitening};
use crate::physics::SETTLED;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

/// The relative error of stress below which a polynomial summary is not believed.
const SUMMARY_ERROR: f64 = 1e-5;

/// What one pass over a test's mesh found.
pub struct Pass {
    pub summary: Summary,
    gauge: Gauge,
    pub(super) frames: Vec<Projection>,
    /// For each frame, the resultants less their measured values, as `gaps` c.
    pub(super) gaps: Vec<DMatrix<f64>>,
}

impl Pass {
    /// Linearises `test` about `law` and `fields`, which are first relaxed where they are far from
    /// its equilibrium. `None` where the law is undefined or has no equilibrium.
    pub fn new(test: &Test, fields: &mut [Vec<f64>], law: &Law, basis: Basis) -> Option<Self> {
        let summary = Summary::new(&test.specimen.body, fields, law, basis)?;
        let project = |(frame, field): (usize, &mut Vec<f64>)| {
            let near = Projection::new(test, frame, field, law, &summary);
            near.filter(|projection| projection.imbalance < SETTLED).or_else(|| {
                *field = test.relaxed(law, field)?;
                Projection::new(test, frame, field, law, &summary)
            })
        };
        let frames: Vec<Projection> = fields
            .par_iter_mut()
            .enumerate()
            .with_min_len(test.frames_in_a_row())
            .with_max_len(test.frames_in_a_row())
            .map(project)
            .collect::<Option<_>>()?;
        let gap = |(frame, projection): (usize, &Projection)| {
            let mut gaps = projection.forces.clone();
            test.specimen
                .resultants
                .iter()
                .enumerate()
                .for_each(|(row, r)| gaps[(row, 0)] -= r.values[frame]);
            gaps
        };
        let gauge = Gauge::new(summary.scaling(), frames.iter().map(|frame| &frame.forces));
        Some(Self { gaps: frames.iter().enumerate().map(gap).collect(), summary, gauge, frames })
    }

    /// The coefficients of `law` as the fields feel them. `None` where it is undefined.
    pub fn coefficients(&self, law: &Law) -> Option<DVector<f64>> {
        Some(self.gauge.felt(&self.summary.coefficients(law)?)?.0)
    }

    /// The largest strain that restoring equilibrium takes.
    pub fn imbalance(&self) -> f64 {
        self.frames.iter().fold(0.0, |largest, frame| frame.imbalance.max(largest))
    }

    /// Whether every frame's tangent is positive definite.
    pub fn is_stable(&self) -> bool {
        self.frames.iter().all(|frame| frame.stable)
    }

    /// Measured displacements less the boundary motions that they determine.
    pub fn freedom(&self) -> f64 {
        self.frames.iter().map(|frame| frame.freedom).sum()
    }

    /// For each frame, the resultants that `law` gives on the fields nearest to the displacements.
    pub fn predicted_forces(&self, law: &Law) -> Option<Vec<DVector<f64>>> {
        let c = self.summary.coefficients(law)?.insert_row(0, 1.0);
        Some(self.frames.iter().map(|frame| &frame.forces * &c).collect())
    }

    /// For each frame, T such that T Tᵀ inverts the gaps' covariance over the displacements' variance.
    /// A resultant that repeats others exactly drops out.
    pub(super) fn gap_whitenings(&self, levels: &Levels) -> impl Iterator<Item = DMatrix<f64>> {
        let ratio = (levels.force / levels.effective()).powi(2);
        self.frames.iter().map(move |Projection { spread, .. }| {
            if ratio.is_infinite() {
                return DMatrix::zeros(spread.nrows(), 0);
            }
            let (values, vectors) = leading_eigenpairs(spread, 1e-9);
            if ratio > 0.0 && values.len() == spread.nrows() || ratio > 1e-9 * spread.trace() {
                return whitening(
                    &(spread + DMatrix::identity(spread.nrows(), spread.nrows()) * ratio),
                    0.0,
                );
            }
            vectors.map_with_location(|_, k, entry| entry / values[k].sqrt())
        })
    }

    /// Q such that χ² = cᵀ Q c, with c = (1, coefficients).
    pub(super) fn form(&self, levels: &Levels) -> DMatrix<f64> {
        self.with_forces(self.field_form(), levels)
    }

    /// The same for any share `form` of the displacements.
    pub(super) fn with_forces(&self, mut form: DMatrix<f64>, levels: &Levels) -> DMatrix<f64> {
        for (gaps, whitening) in self.gaps.iter().zip(self.gap_whitenings(levels)) {
            let whitened = whitening.tr_mul(gaps);
            form += whitened.tr_mul(&whitened);
        }
        form / levels.effective().powi(2)
    }

    /// The displacements' share of the misfit, in their own unit.
    pub(super) fn field_form(&self) -> DMatrix<f64> {
        self.frames.iter().skip(1).fold(self.frames[0].form.clone(), |sum, frame| sum + &frame.form)
    }

    /// χ² plus `damping` times the squared change of shape, as residuals, and the constant that
    /// they leave over. A change of size is predicted exactly, and is hardly damped.
    pub fn anchored(&self, levels: &Levels, damping: f64) -> (Anchored<'_>, f64) {
        let (form, count) = (self.form(levels), self.summary.projection.nrows());
        let curvature =
            form.view((1, 1), (count, count)) + self.gauge.restraint(damping, damping.min(1.0));
        let (values, vectors) = leading_eigenpairs(&curvature, 1e-15);
        let mut offset = vectors
            .tr_mul(&form.view((1, 0), (count, 1)))
            .column(0)
            .component_div(&values.map(f64::sqrt));
        let constant = form[(0, 0)] - offset.norm_squared();
        let error = if self.summary.is_polynomial() { SUMMARY_ERROR } else { 0.0 };
        let belief = values.map(|value| (1.0 + value * error * error).sqrt().recip());
        offset.component_mul_assign(&belief);
        let matrix = DMatrix::from_fn(values.len(), count, |k, j| {
            belief[k] * values[k].sqrt() * vectors[(j, k)]
        });
        (Anchored { summary: &self.summary, gauge: Some(&self.gauge), offset, matrix }, constant)
    }

    /// The change of each frame's field towards equilibrium under the law with `coefficients`.
    /// Without `levels` the measured forces are ignored.
    pub fn field_changes(
        &self,
        coefficients: &DVector<f64>,
        levels: Option<&Levels>,
    ) -> Vec<Vec<f64>> {
        let c = DMatrix::from_column_slice(
            1 + coefficients.len(),
            1,
            coefficients.clone().insert_row(0, 1.0).as_slice(),
        );
        let multipliers: Vec<DMatrix<f64>> = match levels {
            Some(levels) => self
                .gap_whitenings(levels)
                .zip(&self.gaps)
                .map(|(t, gaps)| &t * t.tr_mul(&(gaps * &c)))
                .collect(),
            None => vec![DMatrix::zeros(0, 1); self.frames.len()],
        };
        let change = |(frame, multipliers): (&Projection, &DMatrix<f64>)| {
            let weights = frame.combination(&c, multipliers);
            let unknown = |moves: &[f32]| {
                moves.iter().zip(weights.as_slice()).map(|(&m, w)| f64::from(m) * w).sum()
            };
            frame.moves.as_slice().chunks(weights.len()).map(unknown).collect()
        };
        self.frames.par_iter().zip(&multipliers).map(change).collect()
    }
}
