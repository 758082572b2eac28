//! Levenberg-Marquardt for a few bounded parameters.

use crate::fit::minimiser::{self, Forecast, Problem, Tolerances};
use crate::numerics::dense::Cholesky;
use nalgebra::{DMatrix, DVector};
use std::convert::Infallible;

/// No step at all.
pub const NO_STEP: Tolerances = Tolerances::relative(0.0, 0);
/// Enough to tell good starts from bad ones.
pub const ROUGH: Tolerances = Tolerances::relative(1e-4, 15);
/// To the minimum.
pub const FULL: Tolerances = Tolerances::relative(1e-10, 300);

/// The first damping, relative to each parameter's curvature.
const FIRST_DAMPING: f64 = 1e-4;

/// The share of its damping that a parameter keeps at each step while its influence fades, so that
/// it cannot run away.
const FADING: f64 = 0.25;

/// A linear problem's damping, just above rounding. It is solved once a step gains less than the
/// first share of its cost, or the second of its data's squares, which is their rounding.
const RIDGE: f64 = 1e-13;
const SOLVED: (f64, f64) = (1e-8, 1e-28);

/// Residuals at some parameters, and a way to get their Jacobian there.
pub type Sample<'a> = (DVector<f64>, Box<dyn FnOnce() -> DMatrix<f64> + 'a>);

struct Bounded<'a, 'b, F> {
    values: Vec<f64>,
    bounds: &'b [(f64, f64)],
    sample: F,
    residuals: DVector<f64>,
    /// The Jacobian at `values`, until it is needed.
    pending: Option<Box<dyn FnOnce() -> DMatrix<f64> + 'a>>,
    jacobian: DMatrix<f64>,
    curvature: DMatrix<f64>,
    /// What the damping is multiplied by for each parameter.
    scales: DVector<f64>,
}

fn clamped(values: impl Iterator<Item = f64>, bounds: &[(f64, f64)]) -> Vec<f64> {
    values.zip(bounds).map(|(value, bound)| value.max(bound.0).min(bound.1)).collect()
}

impl<'a, F: Fn(&[f64]) -> Option<Sample<'a>>> Problem for Bounded<'a, '_, F> {
    type Step = Vec<f64>;
    type Error = Infallible;

    /// Just above the rounding of JᵀJ.
    const LEAST_DAMPING: f64 = 1e-14;

    fn propose(&mut self, damping: f64) -> Result<Option<(Vec<f64>, Forecast)>, Infallible> {
        if let Some(jacobian) = self.pending.take() {
            self.jacobian = jacobian();
            self.curvature = self.jacobian.tr_mul(&self.jacobian);
            self.scales = self.curvature.diagonal().sup(&(&self.scales * FADING));
        }
        let slope = self.jacobian.tr_mul(&self.residuals);
        let step = bounded_step(
            &self.curvature,
            &slope,
            &(&self.scales * damping),
            &self.values,
            self.bounds,
        );
        let forecast = Forecast {
            cost: self.residuals.norm_squared(),
            gain: -2.0 * slope.dot(&step) - (&self.jacobian * &step).norm_squared(),
            size: step.component_mul(&step).dot(&self.scales),
            ..Forecast::default()
        };
        let end =
            clamped(self.values.iter().zip(&step).map(|(value, step)| value + step), self.bounds);
        Ok(forecast.gain.is_finite().then_some((end, forecast)))
    }

    fn attempt(&mut self, values: Vec<f64>) -> Option<f64> {
        let (residuals, jacobian) = (self.sample)(&values)?;
        let gain = Some(self.residuals.norm_squared() - residuals.norm_squared())
            .filter(|&gain| gain > 0.0)?;
        (self.values, self.residuals, self.pending) = (values, residuals, Some(jacobian));
        Some(gain)
    }
}

/// The least sum of squares near `start` within `bounds`, and where it is.
/// `sample` gives `None` where the residuals are undefined.
pub fn minimise<'a>(
    start: &[f64],
    bounds: &[(f64, f64)],
    tolerances: Tolerances,
    sample: impl Fn(&[f64]) -> Option<Sample<'a>>,
) -> (f64, Vec<f64>) {
    let values = clamped(start.iter().copied(), bounds);
    let Some((residuals, jacobian)) = sample(&values) else { return (f64::INFINITY, values) };
    let (pending, scales, (jacobian, curvature)) =
        (Some(jacobian), DVector::zeros(values.len()), Default::default());
    let mut problem =
        Bounded { values, bounds, sample, residuals, pending, jacobian, curvature, scales };
    if !start.is_empty() {
        let Ok(_) = minimiser::minimise(&mut problem, &tolerances, FIRST_DAMPING);
    }
    (problem.residuals.norm_squared(), problem.values)
}

/// The x within `bounds` for which `offset` + `matrix` x is least, and those residuals.
/// `None` if the numbers are not finite.
pub fn linear(
    matrix: &DMatrix<f64>,
    offset: &DVector<f64>,
    bounds: &[(f64, f64)],
) -> Option<(Vec<f64>, DVector<f64>)> {
    let curvature = matrix.tr_mul(matrix);
    let damping = curvature.diagonal() * RIDGE;
    let mut values =
        DVector::from_iterator(bounds.len(), bounds.iter().map(|b| b.0.max(0.0).min(b.1)));
    let mut residuals = offset + matrix * &values;
    // Each step may free more parameters, and takes out the rounding error of the one before.
    for _ in 0..4 + 2 * bounds.len() {
        let slope = matrix.tr_mul(&residuals);
        let step = bounded_step(&curvature, &slope, &damping, values.as_slice(), bounds);
        values = (values + &step).map_with_location(|k, _, v| v.max(bounds[k].0).min(bounds[k].1));
        residuals = offset + matrix * &values;
        if -slope.dot(&step)
            <= SOLVED.0 * residuals.norm_squared() + SOLVED.1 * offset.norm_squared()
        {
            break;
        }
    }
    (curvature.sum() + residuals.sum()).is_finite().then(|| (values.data.into(), residuals))
}

/// The damped Gauss-Newton step within the bounds, by an active set: walk towards the free
/// minimiser, pin the first parameter to meet a bound, and solve again.
fn bounded_step(
    curvature: &DMatrix<f64>,
    slope: &DVector<f64>,
    damping: &DVector<f64>,
    values: &[f64],
    bounds: &[(f64, f64)],
) -> DVector<f64> {
    let room = |k: usize, direction: f64| if direction < 0.0 { bounds[k].0 } else { bounds[k].1 } - values[k];
    let mut step = DVector::zeros(values.len());
    let mut free: Vec<usize> = (0..values.len())
        .filter(|&k| curvature[(k, k)] > 0.0 && room(k, -slope[k]) != 0.0)
        .collect();
    let damped = curvature + DMatrix::from_diagonal(damping);
    while !free.is_empty() {
        let pull = -(slope + &damped * &step).select_rows(&free);
        let Some(factors) = Cholesky::new(&damped.select_rows(&free).select_columns(&free)) else {
            break;
        };
        let direction = factors.solve(DMatrix::from_column_slice(free.len(), 1, pull.as_slice()));
        let reach =
            |at: usize| ((room(free[at], direction[at]) - step[free[at]]) / direction[at]).abs();
        let blocked = (0..free.len())
            .filter(|&at| reach(at) < 1.0)
            .min_by(|&a, &b| reach(a).total_cmp(&reach(b)));
        let length = blocked.map_or(1.0, reach);
        free.iter().zip(&direction).for_each(|(&k, change)| step[k] += length * change);
        let Some(at) = blocked else { break };
        step[free[at]] = room(free[at], direction[at]);
        free.remove(at);
    }
    step
}
