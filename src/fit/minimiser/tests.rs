//! The minimiser on one unknown, with a right and a wrong model.

use super::*;
use std::convert::Infallible;

/// The cost r(x)², modelled with a slope that may be wrong.
struct Scalar {
    x: f64,
    residual: fn(f64) -> f64,
    slope: fn(f64) -> f64,
}

impl Problem for Scalar {
    type Step = f64;
    type Error = Infallible;

    const LEAST_DAMPING: f64 = 1e-12;

    fn propose(&mut self, damping: f64) -> Result<Option<(f64, Forecast)>, Infallible> {
        let (r, slope) = ((self.residual)(self.x), (self.slope)(self.x));
        let step = -slope * r / (slope * slope + damping);
        let gain = r * r - (r + slope * step).powi(2);
        Ok(gain.is_finite().then_some((
            step,
            Forecast { cost: r * r, gain, size: step * step, ..Forecast::default() },
        )))
    }

    fn attempt(&mut self, step: f64) -> Option<f64> {
        let gain = (self.residual)(self.x).powi(2) - (self.residual)(self.x + step).powi(2);
        (gain > 0.0).then(|| self.x += step).map(|()| gain)
    }
}

fn run(slope: fn(f64) -> f64, steps: usize, damping: f64) -> (Termination, f64) {
    let mut problem = Scalar { x: 5.0, residual: f64::atan, slope };
    let Ok(ending) = minimise(
        &mut problem,
        &Tolerances { gain: 1e-12, ..Tolerances::relative(0.0, steps) },
        damping,
    );
    (ending.termination, problem.x)
}

fn true_slope(x: f64) -> f64 {
    (1.0 + x * x).recip()
}

#[test]
fn it_converges_where_newton_diverges_from_any_damping() {
    for damping in [0.0, 1.0, 1e10] {
        let (termination, x) = run(true_slope, 100, damping);
        assert!(termination.is_converged() && x.abs() < 1e-6, "{damping}: {termination} at {x}");
    }
}

#[test]
fn what_has_not_converged_says_why() {
    assert!(matches!(run(|x| -true_slope(x), 100, 0.0), (Termination::Stalled(_), 5.0)));
    assert!(matches!(run(true_slope, 1, 0.0).0, Termination::OutOfSteps(_)));
    assert_eq!(run(|_| f64::NAN, 100, 0.0).0, Termination::Undefined);
}
