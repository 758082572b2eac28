//! One experiment linearised about a law: all its frames, with their fields eliminated.

use super::elimination::{Eliminated, Frame};
use super::{FieldLikelihood, FieldState};
use crate::law::Law;
use crate::loss::{ReducedBasis, SizeGauge, Span};
use crate::physics::SETTLED;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

/// What one pass over an experiment's mesh found, in c = (1, coefficients).
pub struct FieldLinearisation {
    pub reduced: ReducedBasis,
    pub(super) gauge: SizeGauge,
    pub(super) frames: Vec<Eliminated>,
    /// The displacements' misfit over all frames is cᵀ `form` c.
    pub(super) form: DMatrix<f64>,
    /// For each frame, the force readings that the law predicts less the measured ones, as `gaps` c.
    pub(super) gaps: Vec<DMatrix<f64>>,
    /// For each frame, the derivatives of those in the set-up's parameters.
    pub(super) setup: Vec<DMatrix<f64>>,
    /// The size of each such parameter.
    pub(super) sizes: DVector<f64>,
    /// Measured displacements less the boundary motions that they determine.
    pub freedom: f64,
}

impl FieldLinearisation {
    /// Linearises `own` about `law` and `state`, whose fields are first relaxed where they are far
    /// from equilibrium. `None` where the law is undefined or has no equilibrium.
    pub fn new(
        own: &FieldLikelihood,
        state: &mut FieldState,
        law: &Law,
        span: Span,
    ) -> Option<Self> {
        let (specimen, loading, body) = (&own.specimen, &own.loading, &own.specimen.body);
        let reduced = ReducedBasis::new(body, &state.fields, law, span)?;
        let material = &reduced.material(law);
        let eliminate = |(index, field): (usize, &mut Vec<f64>)| {
            let measured = &specimen.experiment.measurement.frames[index];
            let observation = &specimen.points(measured, &own.weights.points[index]);
            let frame = Frame { index, body, material, loading, observation };
            frame.eliminate(field, &reduced).filter(|near| near.imbalance < SETTLED).or_else(|| {
                *field = own.relaxed(law, field)?;
                frame.eliminate(field, &reduced)
            })
        };
        let (each, in_a_row) = (state.fields.par_iter_mut().enumerate(), own.frames_in_a_row());
        let frames: Vec<Eliminated> = each
            .with_min_len(in_a_row)
            .with_max_len(in_a_row)
            .map(eliminate)
            .collect::<Option<_>>()?;

        let readings = |(index, frame): (usize, &Eliminated)| {
            let (mut gaps, (added, slopes)) =
                (frame.forces.clone(), own.readings(index, &state.setup));
            for (row, resultant) in specimen.resultants.iter().enumerate() {
                gaps[(row, 0)] += added[row] - resultant.values[index];
            }
            (gaps, slopes)
        };
        let (gaps, setup) = frames.iter().enumerate().map(readings).unzip();
        Some(Self {
            gauge: SizeGauge::new(reduced.scaling(), frames.iter().map(|frame| &frame.forces)),
            form: frames.iter().map(|frame| frame.form.clone()).reduce(|sum, form| sum + form)?,
            sizes: DVector::from_iterator(state.setup.len(), own.setup().map(|named| named.1)),
            freedom: own.weights.values() - frames.iter().map(|frame| frame.motions).sum::<f64>(),
            reduced,
            frames,
            gaps,
            setup,
        })
    }

    /// The coefficients to which the fields respond under `law`. `None` where it is undefined.
    pub fn coefficients(&self, law: &Law) -> Option<DVector<f64>> {
        Some(self.gauge.per_size(&self.reduced.coefficients(law)?)?.0)
    }

    /// The frames, counted from zero, whose tangent is not positive definite.
    pub fn unstable_frames(&self) -> Vec<usize> {
        (0..self.frames.len()).filter(|&frame| !self.frames[frame].stable).collect()
    }

    /// For each frame, the force readings that `law` gives on the fields nearest to the
    /// displacements, less the measured ones.
    pub fn force_gaps(&self, law: &Law) -> Option<Vec<DVector<f64>>> {
        let c = self.reduced.coefficients(law)?.insert_row(0, 1.0);
        Some(self.gaps.iter().map(|gaps| gaps * &c).collect())
    }

    /// The rms error that unit noise in the displacements causes in one such force.
    pub fn force_spread(&self) -> f64 {
        let (sum, count) = (self.frames.iter()).fold((0.0, 0), |(sum, n), frame| {
            (sum + frame.spread.trace(), n + frame.spread.nrows())
        });
        (sum / count.max(1) as f64).sqrt()
    }
}
