//! The parameters of a given formula, found with no starting values.

use super::Learner;
use super::least_squares::{FULL, NO_STEP, ROUGH, Sample, minimise};
use super::surrogate::{Fitted, Surrogate, bounds, lightened, shape_scale};
use crate::fit::minimiser::Tolerances;
use crate::law::{Activation, Form, Formula, Law, State, Term};
use crate::loss::Objective;
use crate::numerics::random::{Generator, generator};
use rand::RngExt;
use rayon::prelude::*;

/// With n shapes and angles, 20 n² random starts are drawn and the best 3 n² are followed. Minima
/// multiply with the pairs of terms that can trade places. n counts up to four.
const STARTS: (usize, usize, usize) = (20, 3, 4);

/// The share of a reference's bulk modulus that a formula without one starts from.
const FIRST_BULK: f64 = 0.1;

/// Fits the parameters of whatever formula it is given.
pub struct Calibration;

impl Learner for Calibration {
    fn improve(&mut self, objective: &Objective, start: &Law) -> Law {
        let Law::Formula(formula) = start else { return start.clone() };
        Law::Formula(polish(objective, formula, FULL).1)
    }
}

/// The nearest minimum of the objective's squared residuals, and the formula there.
pub fn polish(objective: &Objective, formula: &Formula, effort: Tolerances) -> (f64, Formula) {
    let start = Law::Formula(formula.clone());
    let evaluate = |values: &[f64]| -> Option<Sample> {
        let law = start.with_values(values);
        let evaluated = objective.evaluate(&law)?;
        Some((evaluated.residuals.clone(), Box::new(move || evaluated.jacobian(&law))))
    };
    let (cost, values) =
        minimise(&start.values(), &bounds(formula, start.moduli().shear), effort, evaluate);
    (cost, formula.with_values(&values))
}

/// `formula` with some of `bulk` in a volumetric term if it has no bulk modulus.
/// Without one there is no thickness to solve for under plane stress.
pub fn with_bulk(mut formula: Formula, bulk: f64) -> Formula {
    let first = formula.terms.iter().find(|term| term.form.is_volumetric()).copied();
    if let Some(term) = first.filter(|_| Law::Formula(formula.clone()).moduli().bulk <= 0.0) {
        let modulus = &mut formula.parameters[term.modulus];
        modulus.value = modulus.clamped(FIRST_BULK * bulk);
    }
    formula
}

/// The best of many minima, from random shapes whose moduli are fitted linearly about `reference`.
pub fn search(
    objective: &Objective,
    formula: &Formula,
    reference: &Law,
    seed: u64,
) -> (f64, Formula) {
    let unfitted = || (f64::INFINITY, formula.clone());
    let Some(surrogate) =
        lightened(objective, |light| Surrogate::new(light, reference, formula.has_fibres()))
    else {
        return unfitted();
    };
    let is_open = |&k: &usize| !formula.is_modulus(k) && !formula.parameters[k].is_fixed();
    let nonlinear = (0..formula.parameters.len()).filter(is_open).count().min(STARTS.2);
    let draw = |stream: usize| {
        let (mut start, mut random) = (formula.clone(), generator(seed, stream as u64));
        for term in &formula.terms {
            draw_shape(&mut start, term, &surrogate.states, &mut random);
        }
        surrogate.fit(&start, NO_STEP)
    };
    let advanced = |mut fits: Vec<Fitted>, count: usize, effort: Tolerances| -> Vec<Fitted> {
        fits.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
        fits.truncate(count);
        fits.par_iter().filter_map(|fit| surrogate.fit(&fit.formula, effort)).collect()
    };
    let starts =
        (0..1 + STARTS.0 * nonlinear * nonlinear).into_par_iter().filter_map(draw).collect();
    let rough = advanced(starts, 1 + STARTS.1 * nonlinear * nonlinear, ROUGH);
    let exact =
        |fit: Fitted| polish(objective, &with_bulk(fit.formula, surrogate.moduli.bulk), FULL);
    let minima: Vec<_> = advanced(rough, 1 + nonlinear, FULL).into_par_iter().map(exact).collect();
    minima.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_else(unfitted)
}

/// Draws a shape from gentle to steep in units of [`shape_scale`], with the gentle ones likelier.
fn draw_shape(formula: &mut Formula, term: &Term, states: &[State], random: &mut Generator) {
    let mut set = |index: Option<usize>, value: f64| {
        let parameter = &mut formula.parameters[index?];
        parameter.value = parameter.clamped(value);
        Some(parameter.value)
    };
    let angle = set(term.angle, random.random_range(-90.0..90.0)).unwrap_or(0.0);
    let x: f64 = random.random_range(-1.0..1.0);
    let multiple = match (term.form, term.form.activation()) {
        (Form::Ogden, _) => 6.0 * x * x.abs() * (0.5 + 0.5 * x.abs()) + 0.2 * x.signum(),
        (_, Some(Activation::Logarithmic)) => 0.95 * x.abs(),
        _ => 5.0 * x * x,
    };
    set(term.shape, multiple * shape_scale(term.form, angle, states));
}
