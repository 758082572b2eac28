//! One experiment's χ² under given noise, as a quadratic in c = (1, coefficients).
//!
//! A frame's force gaps g = G c + E p have the covariance σ² C, with C = spread + (σ_F/σ)² I. The
//! set-up's parameters p take their best values for each c, which leaves
//! σ² χ² = cᵀ form c + Σ gᵀ C⁻¹ g.

use super::elimination::Eliminated;
use super::{FieldLinearisation, FieldState, NoiseLevels};
use crate::loss::FieldResiduals;
use crate::numerics::dense::{leading_eigenpairs, whitening};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

/// A resultant whose variance, given the others, is below this share of theirs repeats them exactly.
pub(super) const REPEATED: f64 = 1e-9;

/// A curvature this far below the largest is lost in rounding.
pub(super) const ROUNDING: f64 = 1e-15;

/// χ² = cᵀ `form` c.
pub struct Quadratic<'a> {
    pub(super) linear: &'a FieldLinearisation,
    pub(super) levels: NoiseLevels,
    pub(super) form: DMatrix<f64>,
    /// For each frame, C⁻¹ g as a map of c.
    pub(super) multipliers: Vec<DMatrix<f64>>,
    /// p as a map of c.
    setup: DMatrix<f64>,
    /// The covariance of p for a given law.
    pub setup_covariance: DMatrix<f64>,
}

/// T such that T Tᵀ = C⁻¹. A resultant that repeats others exactly drops out.
fn gap_whitening(spread: &DMatrix<f64>, ratio: f64) -> DMatrix<f64> {
    let count = spread.nrows();
    if ratio.is_infinite() {
        return DMatrix::zeros(count, 0);
    }
    let (values, vectors) = leading_eigenpairs(spread, REPEATED);
    if ratio > 0.0 && values.len() == count || ratio > REPEATED * spread.trace() {
        return whitening(&(spread + DMatrix::identity(count, count) * ratio), 0.0);
    }
    vectors.map_with_location(|_, k, entry| entry / values[k].sqrt())
}

impl<'a> Quadratic<'a> {
    /// That of `linear` under `levels`.
    pub fn new(linear: &'a FieldLinearisation, levels: &NoiseLevels) -> Self {
        let variance = levels.effective().powi(2);
        let whiten =
            |frame: &Eliminated| gap_whitening(&frame.spread, levels.force.powi(2) / variance);
        let whitenings: Vec<_> = linear.frames.iter().map(whiten).collect();
        let frames = || whitenings.iter().zip(&linear.gaps).zip(&linear.setup);

        let prior = DMatrix::from_diagonal(&linear.sizes.map(|size| variance / (size * size)));
        let (mut normal, mut pull) =
            (prior.clone(), DMatrix::zeros(prior.nrows(), linear.form.ncols()));
        for ((t, gaps), slopes) in frames() {
            let slopes = t.tr_mul(slopes);
            normal += slopes.tr_mul(&slopes);
            pull -= slopes.tr_mul(&t.tr_mul(gaps));
        }
        let root = whitening(&normal, 0.0);
        let setup = &root * root.tr_mul(&pull);

        let (mut form, mut multipliers) =
            (&linear.form + setup.tr_mul(&(prior * &setup)), Vec::new());
        for ((t, gaps), slopes) in frames() {
            let whitened = t.tr_mul(&(gaps + slopes * &setup));
            form += whitened.tr_mul(&whitened);
            multipliers.push(t * whitened);
        }
        let setup_covariance = &root * root.transpose() * variance;
        Self {
            linear,
            levels: *levels,
            form: form / variance,
            multipliers,
            setup,
            setup_covariance,
        }
    }

    /// χ² plus `damping` times the squared change of shape, as residuals, and the constant that
    /// they leave over. A change of size is predicted exactly, and is hardly damped.
    pub fn residuals(&self, damping: f64) -> (FieldResiduals<'a>, f64) {
        let (FieldLinearisation { reduced, gauge, .. }, count) =
            (self.linear, self.form.nrows() - 1);
        let curvature =
            self.form.view((1, 1), (count, count)) + gauge.restraint(damping, damping.min(1.0));
        let (values, vectors) = leading_eigenpairs(&curvature, ROUNDING);
        let slopes = vectors.tr_mul(&self.form.view((1, 0), (count, 1)));
        let offset = slopes.column(0).component_div(&values.map(f64::sqrt));
        let matrix =
            DMatrix::from_fn(values.len(), count, |k, j| values[k].sqrt() * vectors[(j, k)]);
        let constant = self.form[(0, 0)] - offset.norm_squared();
        (FieldResiduals { reduced, gauge: Some(gauge), offset, matrix }, constant)
    }

    /// The change of the set-up's parameters, in the form of residuals of the law.
    pub fn setup_change(&self) -> FieldResiduals<'a> {
        FieldResiduals {
            reduced: &self.linear.reduced,
            gauge: Some(&self.linear.gauge),
            offset: self.setup.column(0).into(),
            matrix: self.setup.clone().remove_column(0),
        }
    }

    /// The change of the fields and the set-up under the law as it is.
    pub fn change_of_fields(&self) -> FieldState {
        self.change(&DVector::zeros(self.form.nrows() - 1))
    }

    /// The coefficients at which χ² plus `damping` is least, whether or not a law has them.
    pub fn least(&self, damping: f64) -> DVector<f64> {
        let FieldResiduals { offset, matrix, .. } = self.residuals(damping).0;
        -matrix.tr_mul(&offset.map_with_location(|k, _, own| own / matrix.row(k).norm_squared()))
    }

    /// The change of the fields and the set-up that goes with a law of these `coefficients`.
    pub fn change(&self, coefficients: &DVector<f64>) -> FieldState {
        let c = DMatrix::from_iterator(
            1 + coefficients.len(),
            1,
            [&1.0].into_iter().chain(coefficients).copied(),
        );
        let field = |(frame, multipliers): (&Eliminated, &DMatrix<f64>)| {
            let weights = frame.combination(&c, &(multipliers * &c));
            let unknown = |moves: &[f32]| {
                moves.iter().zip(weights.as_slice()).map(|(&m, w)| f64::from(m) * w).sum()
            };
            frame.moves.as_slice().chunks(weights.len()).map(unknown).collect()
        };
        FieldState {
            fields: self.linear.frames.par_iter().zip(&self.multipliers).map(field).collect(),
            setup: (&self.setup * c).data.into(),
        }
    }
}
