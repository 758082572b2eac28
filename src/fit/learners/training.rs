//! A network's weights, by Levenberg-Marquardt in the dual.
//!
//! There are a thousand weights and a few dozen residuals, so each step solves a system of the
//! residuals' size. A weak Gaussian prior settles what the data leave open.

use super::Learner;
use crate::fit::minimiser::{Forecast, Problem, Tolerances, minimise};
use crate::law::{Law, Network};
use crate::loss::{Evaluated, Objective};
use crate::numerics::dense::{Cholesky, product, view};
use nalgebra::{DMatrix, DVector};
use std::convert::Infallible;

/// The prior's standard deviation for a bias or the logarithm of a weight.
const SPREAD: f64 = 1.0;

/// The same for the logarithm of a factor on all of one input's weights, which lets the data choose
/// among the inputs cheaply.
const INPUT_SPREAD: f64 = 1.25;

/// The same for a weight of either sign.
const SIGNED_SPREAD: f64 = 0.2;

/// The same for a fibre's angle, in degrees.
const ANGLE_SPREAD: f64 = 20.0;

/// The factor on all of these once the prior's mean resembles the material.
const CENTRED: f64 = 0.4;
/// The relative error of stress within which it does.
const LIKENESS: f64 = 3e-4;

/// A call ends once a step gains a twentieth of what the noise could tell.
const TOLERANCES: Tolerances = Tolerances { gain: 0.025, ..Tolerances::relative(2.5e-4, 150) };

/// The damping at the prior's mean, over the cost there. The first steps then change a weight by a
/// few of its standard deviations at most.
const FIRST_DAMPING: f64 = 0.1;

/// Trains one network.
pub struct Training {
    /// The prior's mean.
    start: Network,
    /// The factor on the prior's standard deviations.
    slack: f64,
    damping: f64,
}

/// The prior's standard deviation of each parameter.
pub fn spreads(network: &Network) -> DVector<f64> {
    let (layout, count) = (network.architecture, network.parameters.len());
    let mut spreads = DVector::from_element(count, SPREAD);
    if layout.relaxed {
        spreads.rows_mut(0, network.gains.len() * layout.width).fill(SIGNED_SPREAD);
    }
    spreads.rows_mut(count - layout.fibres, layout.fibres).fill(ANGLE_SPREAD);
    spreads
}

/// Adds `factor` times their mean to the first-layer weights of each input of a polyconvex `pann`.
/// Each row of `steps` is a change of the parameters, or a slope in them.
fn share(network: &Network, steps: &mut DMatrix<f64>, factor: f64) {
    let (layout, inputs) = (network.architecture, network.gains.len());
    for input in (0..inputs).filter(|_| !layout.paper && !layout.relaxed) {
        let mut weights = steps.columns_with_step_mut(input, layout.width, inputs - 1);
        let shared = weights.column_mean() * factor;
        weights.column_iter_mut().for_each(|mut column| column += &shared);
    }
}

/// The factor of [`share`] that gives an input's weights a common factor of [`INPUT_SPREAD`].
fn sharing(network: &Network) -> f64 {
    INPUT_SPREAD / SPREAD * (network.architecture.width as f64).sqrt()
}

/// Correlates the rows of `steps` as the prior correlates the parameters. It is symmetric.
pub fn correlated(network: &Network, mut steps: DMatrix<f64>) -> DMatrix<f64> {
    share(network, &mut steps, sharing(network));
    steps
}

fn row(vector: &DVector<f64>) -> DMatrix<f64> {
    DMatrix::from_row_slice(1, vector.len(), vector.as_slice())
}

impl Training {
    /// Training whose prior is centred on the network, reached from `random`, that resembles
    /// `model` in the full-field tests. What the data hardly tell then leans towards an ordinary
    /// material rather than a random one.
    pub fn centred(random: Network, objective: &Objective, model: &Law) -> Self {
        let mut training = Self { start: random, slack: 1.0, damping: 0.0 };
        match objective
            .likeness(model, LIKENESS)
            .map(|likeness| training.improve(&likeness, &training.mean()))
        {
            Some(Law::Network(start)) => Self { start, slack: CENTRED, damping: 0.0 },
            _ => training,
        }
    }

    /// The network at the prior's mean.
    pub fn mean(&self) -> Law {
        Law::Network(self.start.clone())
    }

    /// The network at the departure `x`.
    fn at(&self, x: &DVector<f64>) -> Law {
        let steps =
            correlated(&self.start, row(x)).row(0).transpose().component_mul(&spreads(&self.start));
        let values = DVector::from_column_slice(&self.start.parameters) + steps * self.slack;
        self.mean().with_values(values.as_slice())
    }

    /// The departure from the prior's mean, in its standard deviations.
    fn departure(&self, law: &Law) -> DVector<f64> {
        let change =
            DVector::from_vec(law.values()) - DVector::from_column_slice(&self.start.parameters);
        let (mut steps, factor) = (
            row(&change.component_div(&(spreads(&self.start) * self.slack))),
            sharing(&self.start),
        );
        share(&self.start, &mut steps, -factor / (1.0 + factor));
        steps.row(0).transpose()
    }
}

fn column(vector: DVector<f64>) -> DMatrix<f64> {
    DMatrix::from_vec(vector.len(), 1, vector.data.into())
}

/// The cost |r(x)|² + |x|² in the departure x from the prior's mean.
struct Dual<'a> {
    training: &'a Training,
    objective: &'a Objective<'a>,
    x: DVector<f64>,
    here: Evaluated,
    /// J = ∂r/∂x and J Jᵀ, once they are needed.
    slopes: Option<(DMatrix<f64>, DMatrix<f64>)>,
}

/// −Jᵀ (J Jᵀ + (1 + λ) I)⁻¹ r, given the factors of that matrix: the least change that cancels `residuals`.
fn cancelling(
    jacobian: &DMatrix<f64>,
    factors: &Cholesky,
    residuals: DVector<f64>,
) -> DVector<f64> {
    -jacobian.tr_mul(&factors.solve(column(residuals)).column(0))
}

impl Problem for Dual<'_> {
    type Step = (DVector<f64>, Cholesky);
    type Error = Infallible;

    /// Small beside the prior's own curvature of one.
    const LEAST_DAMPING: f64 = 0.1;

    fn propose(&mut self, damping: f64) -> Result<Option<(Self::Step, Forecast)>, Infallible> {
        let (training, x, residuals) = (self.training, &self.x, &self.here.residuals);
        let (jacobian, gram) = self.slopes.get_or_insert_with(|| {
            let mut jacobian = self.here.jacobian(&training.at(x));
            let spreads = spreads(&training.start) * training.slack;
            jacobian
                .column_iter_mut()
                .zip(&spreads)
                .for_each(|(mut column, spread)| column *= *spread);
            let jacobian = correlated(&training.start, jacobian);
            let gram = product(view(&jacobian), view(&jacobian).t());
            (jacobian, gram)
        });
        let (jacobian, identity) = (&*jacobian, DMatrix::identity(gram.nrows(), gram.nrows()));
        Ok(Cholesky::new(&(&*gram + identity * (1.0 + damping))).map(|factors| {
            let shrink = -x / (1.0 + damping);
            let step = cancelling(jacobian, &factors, residuals + jacobian * &shrink) + shrink;
            let cost = residuals.norm_squared() + x.norm_squared();
            let gain =
                cost - (residuals + jacobian * &step).norm_squared() - (x + &step).norm_squared();
            let forecast =
                Forecast { cost, gain, size: step.norm_squared(), ..Forecast::default() };
            ((step, factors), forecast)
        }))
    }

    fn attempt(&mut self, (step, factors): Self::Step) -> Option<f64> {
        let (jacobian, cost) = (&self.slopes.as_ref()?.0, self.here.cost() + self.x.norm_squared());
        let sample = |x: DVector<f64>| {
            let found = self.objective.evaluate(&self.training.at(&x))?;
            Some((cost - found.cost() - x.norm_squared(), found, x))
        };
        // The valley is curved. A second solve takes out what the first step's linear model missed.
        let first = sample(&self.x + &step)?;
        let missed = &first.1.residuals - &self.here.residuals - jacobian * &step;
        let second = sample(&first.2 + cancelling(jacobian, &factors, missed));
        let (gain, here, x) = second.filter(|second| second.0 > first.0).unwrap_or(first);
        (gain > 0.0).then(|| (self.here, self.x, self.slopes) = (here, x, None)).map(|()| gain)
    }
}

impl Learner for Training {
    fn penalty(&self, law: &Law) -> f64 {
        self.departure(law).norm_squared()
    }

    fn improve(&mut self, objective: &Objective, start: &Law) -> Law {
        let Some(here) = objective.evaluate(start) else { return start.clone() };
        let x = self.departure(start);
        let damping = if x.norm() == 0.0 { FIRST_DAMPING * here.cost() } else { self.damping };
        let mut dual = Dual { training: self, objective, x, here, slopes: None };
        let Ok(ending) = minimise(&mut dual, &TOLERANCES, damping);
        let (law, cost) = (self.at(&dual.x), dual.here.cost() + dual.x.norm_squared());
        self.damping = ending.damping.min(cost);
        law
    }
}
