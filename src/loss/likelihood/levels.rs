//! The noise of a test's displacements and forces, estimated from what no law can explain.

use super::{Pass, Test};
use crate::numerics::dense::leading_eigenpairs;
use nalgebra::DMatrix;

/// The fall of −2 ln L that overrules a stated noise: four standard deviations.
const OVERRULE: f64 = 16.0;

/// The standard deviations by which a test's residuals are weighed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Levels {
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
    let (values, vectors) = leading_eigenpairs(&form.view((1, 1), (count, count)).into(), 1e-15);
    let slopes = vectors.tr_mul(&form.view((1, 0), (count, 1)));
    let gain: f64 =
        slopes.iter().zip(&values).map(|(slope, value)| slope * slope / (value + 1.0)).sum();
    (form[(0, 0)] - gain, values.iter().map(|value| value.ln_1p()).sum())
}

impl Levels {
    /// The white noise that would disturb a law as much as the real noise does.
    pub fn effective(&self) -> f64 {
        self.displacement * self.inflation.sqrt()
    }

    /// The stated levels, or the residuals' where those are not stated or clearly higher.
    pub fn estimate(test: &Test, pass: &Pass) -> Self {
        let (form, freedom) = (pass.field_form(), pass.freedom().max(1.0));
        let unit = (form[(0, 0)] / freedom).max(test.floor.powi(2));
        let variance = (minimum(&(&form / unit)).0 * unit / freedom).max(test.floor.powi(2));
        // A variance from n values has the relative variance 2/n.
        let displacement = match test.known_noise {
            Some(known)
                if variance <= known * known * (1.0 + (2.0 * OVERRULE / freedom).sqrt()) =>
            {
                known
            }
            _ => variance.sqrt(),
        };
        // Where more noise is stated than seen, the excess is not also correlated.
        let inflation =
            (test.spectrum.inflation() * (variance / displacement.powi(2)).min(1.0)).max(1.0);
        let stated = test.specimen.experiment.noise.force;
        let at = |force: f64| Self { displacement, inflation, force };

        if test.ignores_forces {
            return at(f64::INFINITY);
        }

        // The load cell's noise by restricted maximum likelihood, on a grid around the fields' own spread.
        // Fields that no law explains are poor witnesses against it, as the intervals also assume.
        let doubt = 1.0 + test.spectrum.discrepancy() / inflation;
        let deviance = |force: f64| {
            let (least, volume) = minimum(&pass.with_forces(&form / doubt, &at(force)));
            let ratio = (force / at(force).effective()).powi(2);
            let spreads = pass
                .frames
                .iter()
                .flat_map(|frame| Vec::from(leading_eigenpairs(&frame.spread, 1e-9).0.data));
            least + volume + spreads.map(|spread| (spread + ratio).ln()).sum::<f64>()
        };
        let readings = test.specimen.resultants.iter().flat_map(|resultant| resultant.values);
        let peak = readings.fold(0.0, |peak: f64, force| peak.max(force.abs()));
        let least = stated.unwrap_or(0.0).hypot(test.force_error);
        let mut best = (deviance(least) - if stated.is_some() { OVERRULE } else { 0.01 }, least);
        let (mut force, mut last) = (0.1 * peak, f64::INFINITY);
        while force > least.max(1e-8 * peak) {
            let value = deviance(force);
            if value < best.0 {
                best = (value, force);
            }
            if value > last + OVERRULE || (value - last).abs() < 1e-3 {
                break;
            }
            (force, last) = (force / 1.5, value);
        }
        at(best.1)
    }
}
