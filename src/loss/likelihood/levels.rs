//! The noise of displacements, forces and curves, estimated from what no law can explain.

use super::quadratic::{REPEATED, ROUNDING};
use super::{FieldLikelihood, FieldLinearisation, Quadratic};
use crate::law::Law;
use crate::loss::Curve;
use crate::numerics::dense::leading_eigenpairs;
use nalgebra::DMatrix;

/// The fall of −2 ln L that overrules a stated noise: four standard deviations.
const OVERRULE: f64 = 16.0;

/// A difference of −2 ln L that tells nothing.
const TIE: f64 = 0.01;

/// The least and the greatest noise of a load cell that are tried, as shares of its peak, and the
/// ratio of one level to the next. Ten readings tell a level no better than that.
const FORCE_NOISES: (f64, f64, f64) = (1e-8, 0.1, 1.5);

/// The share of their peak to which curves are written, at best.
const CURVE_RESOLUTION: f64 = 1e-6;

/// The parameters that a network is worth on curves: one for three points, and no more than the
/// longest classical formulas have.
const NETWORK_FREEDOM: (f64, f64) = (3.0, 8.0);

/// The standard deviations by which an experiment's residuals are weighed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NoiseLevels {
    /// Of one displacement component.
    pub displacement: f64,
    /// The factor by which correlation raises the variance of a smooth average.
    pub inflation: f64,
    /// Of one force reading.
    pub force: f64,
}

/// The least of cᵀ Q c + |c|² over c = (1, coefficients), and ln det of its curvature.
/// The last term says only that stresses do not change by many times themselves.
fn minimum(form: &DMatrix<f64>) -> (f64, f64) {
    let count = form.nrows() - 1;
    let (values, vectors) = leading_eigenpairs(&form.view((1, 1), (count, count)).into(), ROUNDING);
    let slopes = vectors.tr_mul(&form.view((1, 0), (count, 1)));
    let gain: f64 =
        slopes.iter().zip(&values).map(|(slope, value)| slope * slope / (value + 1.0)).sum();
    (form[(0, 0)] - gain, values.iter().map(|value| value.ln_1p()).sum())
}

impl NoiseLevels {
    /// The white noise that would disturb a law as much as the real noise does.
    pub fn effective(&self) -> f64 {
        self.displacement * self.inflation.sqrt()
    }

    /// The stated levels, or the residuals' where those are not stated or clearly higher.
    pub fn estimate(own: &FieldLikelihood, linear: &FieldLinearisation) -> Self {
        let (weights, freedom) = (&own.weights, linear.freedom.max(1.0));
        let unit = (linear.form[(0, 0)] / freedom).max(weights.floor.powi(2));
        let variance =
            (minimum(&(&linear.form / unit)).0 * unit / freedom).max(weights.floor.powi(2));
        // A variance from n values has the relative variance 2/n.
        let holds =
            |known: &f64| variance <= known * known * (1.0 + (2.0 * OVERRULE / freedom).sqrt());
        let displacement = weights.known_noise.filter(holds).unwrap_or(variance.sqrt());
        // Where more noise is stated than seen, the excess is not also correlated.
        let seen = (variance / displacement.powi(2)).min(1.0);
        let inflation = (weights.spectrum.inflation() * seen).max(1.0);
        let fields = Self { displacement, inflation, force: f64::INFINITY };
        if own.ignores_forces { fields } else { fields.with_force_noise(own, linear) }
    }

    /// The load cell's noise by restricted maximum likelihood, from the greatest level downwards.
    fn with_force_noise(self, own: &FieldLikelihood, linear: &FieldLinearisation) -> Self {
        // Fields that no law explains are poor witnesses against it, as the intervals also assume.
        let doubt = 1.0 + own.weights.spectrum.discrepancy() / self.inflation;
        let excused = &linear.form * ((1.0 - doubt.recip()) / self.effective().powi(2));
        let spreads =
            linear.frames.iter().map(|frame| leading_eigenpairs(&frame.spread, REPEATED).0);
        let spreads: Vec<f64> = spreads.flat_map(|values| Vec::from(values.data)).collect();
        let deviance = |force: f64| {
            let quadratic = Quadratic::new(linear, &Self { force, ..self });
            let (least, volume) = minimum(&(quadratic.form - &excused));
            let ratio = (force / self.effective()).powi(2);
            let setup = -quadratic.setup_covariance.determinant().ln();
            least + volume + setup + spreads.iter().map(|spread| (spread + ratio).ln()).sum::<f64>()
        };
        let (stated, peak) = (own.specimen.experiment.noise.force, own.specimen.peak_force());
        let least = stated.unwrap_or(0.0).hypot(own.mesh_force_error);
        let mut best = (deviance(least) - if stated.is_some() { OVERRULE } else { TIE }, least);
        let (mut force, mut last) = (FORCE_NOISES.1 * peak, f64::INFINITY);
        while force > least.max(FORCE_NOISES.0 * peak) {
            let value = deviance(force);
            if value < best.0 {
                best = (value, force);
            }
            if value > last + OVERRULE || (value - last).abs() < 0.1 * TIE {
                break;
            }
            (force, last) = (force / FORCE_NOISES.2, value);
        }
        Self { force: best.1, ..self }
    }
}

/// The standard deviation of the stresses of `curves` about `law`, which they may have fitted `alone`.
pub fn of_curves(curves: &[Curve], law: &Law, alone: bool) -> f64 {
    let (mut sum, mut count, mut peak) = (0.0, 0.0, 0.0_f64);
    for curve in curves {
        let errors =
            curve.predicted(law).into_iter().zip(&curve.readings).map(|(p, r)| p - r.stress);
        sum += curve.weight * errors.filter(|e| e.is_finite()).map(|e| e * e).sum::<f64>();
        (count, peak) = (count + curve.readings.len() as f64, peak.max(curve.peak()));
    }
    let fitted = match law {
        _ if !alone => 0.0,
        Law::Formula(formula) => {
            formula.parameters.iter().filter(|p| !p.is_fixed() && p.value != 0.0).count() as f64
        }
        Law::Network(_) => (count / NETWORK_FREEDOM.0).min(NETWORK_FREEDOM.1),
    };
    (sum / (count - fitted).max(1.0)).sqrt().max(CURVE_RESOLUTION * peak)
}
