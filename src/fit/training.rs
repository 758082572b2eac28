//! A network's weights, by Levenberg-Marquardt in the dual.
//!
//! There are a thousand weights and a few dozen residuals, so each step solves a system of the
//! residuals' size. A weak Gaussian prior settles what the data leave open.

use super::descent::Learner;

use crate::law::{Law, Network};
use crate::loss::{Basis, Objective};
use crate::numerics::dense::{Cholesky, product, view};
use nalgebra::{DMatrix, DVector};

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
/// The fall of χ² that justifies giving up polyconvexity.
const CLEARLY: f64 = 25.0;
/// The share of the misfit beyond the noise that giving it up has to remove.
const EXPLAINED: f64 = 0.8;

/// Steps in one call.
const STEPS: usize = 150;

/// Trains one network.
pub struct Training {
    /// The prior's mean.
    pub start: Network,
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
    /// Training from `start`.
    pub fn new(start: Network) -> Self {
        Self { start, slack: 1.0, damping: 0.0 }
    }

    /// Training whose prior is centred on the network, reached from `random`, that resembles
    /// `model` in the full-field tests. What the data hardly tell then leans towards an ordinary
    /// material rather than a random one.
    pub fn centred(random: Network, objective: &Objective, model: &Law) -> Self {
        let mut training = Self::new(random);
        match objective.likeness(model, LIKENESS).map(|likeness| training.improve(&likeness, model))
        {
            Some(Law::Network(network)) => Self { slack: CENTRED, ..Self::new(network) },
            _ => training,
        }
    }

    /// The `freed` training, which has a sign-free first layer, if that explains clearly more than
    /// `law` does, and most of a `discrepancy` in χ² too, and leaves the material stable.
    pub fn relaxed(
        &mut self,
        objective: &Objective,
        law: &Law,
        discrepancy: f64,
        freed: impl FnOnce() -> Self,
    ) -> Option<Self> {
        let here = objective.linearise(law)?;
        let (needed, rows) = (f64::max(CLEARLY, 0.5 * discrepancy), here.residuals.len() as f64);
        (here.cost() > needed + 0.5 * rows).then_some(())?;
        let (law, mut freed) = (&self.improve(objective, law), freed());
        let (misfit, relaxed) = (objective.linearise(law)?.cost(), freed.improve(objective, law));
        let gain = objective.cost(law) + self.penalty(law)
            - objective.cost(&relaxed)
            - freed.penalty(&relaxed);
        (gain > needed.max(EXPLAINED * (misfit - rows)) && objective.keeps_stable(&relaxed))
            .then_some(freed)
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

impl Learner for Training {
    fn basis(&self) -> Basis {
        Basis::Smooth { directional: self.start.architecture.fibres > 0 }
    }

    fn owns(&self, law: &Law) -> bool {
        matches!(law, Law::Network(network) if network.architecture == self.start.architecture)
    }

    fn penalty(&self, law: &Law) -> f64 {
        if self.owns(law) { self.departure(law).norm_squared() } else { 0.0 }
    }

    fn improve(&mut self, objective: &Objective, law: &Law) -> Law {
        let (origin, spreads) =
            (Law::Network(self.start.clone()), spreads(&self.start) * self.slack);
        let at = |x: &DVector<f64>| {
            let steps = correlated(&self.start, row(x)).row(0).transpose();
            let values =
                DVector::from_column_slice(&self.start.parameters) + steps.component_mul(&spreads);
            origin.with_values(values.as_slice())
        };
        let mut x =
            if self.owns(law) { self.departure(law) } else { DVector::zeros(spreads.len()) };
        let Some(mut here) = objective.linearise(&at(&x)) else { return at(&x) };
        let mut damping = if self.owns(law) { self.damping } else { 0.1 * here.cost() };
        let mut costs = vec![here.cost() + x.norm_squared()];
        'steps: for _ in 0..STEPS {
            let mut jacobian = here.jacobian(&at(&x));
            jacobian
                .column_iter_mut()
                .zip(&spreads)
                .for_each(|(mut column, spread)| column *= *spread);
            let jacobian = correlated(&self.start, jacobian);
            let (gram, cost) =
                (product(view(&jacobian), view(&jacobian).t()), costs[costs.len() - 1]);
            for attempt in 0.. {
                if attempt == 12 {
                    break 'steps;
                }
                let stiffness = 1.0 + damping;
                let factors = Cholesky::new(
                    &(&gram + DMatrix::identity(gram.nrows(), gram.nrows()) * stiffness),
                );
                let cancel = |residuals: DVector<f64>| {
                    Some(-jacobian.tr_mul(&factors.as_ref()?.solve(column(residuals)).column(0)))
                };
                let evaluate = |x: DVector<f64>| {
                    objective
                        .linearise(&at(&x))
                        .map(|found| (found.cost() + x.norm_squared(), found, x))
                };
                let shrink = -&x / stiffness;
                let step = cancel(&here.residuals + &jacobian * &shrink).map(|step| step + shrink);
                // The valley is curved. A second solve takes out what the first step's linear model missed.
                let trial = step.and_then(|step| {
                    let first = evaluate(&x + &step)?;
                    let missed = &first.1.residuals - &here.residuals - &jacobian * &step;
                    let second =
                        cancel(missed).and_then(|correction| evaluate(&first.2 + correction));
                    Some(second.filter(|second| second.0 < first.0).unwrap_or(first))
                });
                if let Some((lower, found, moved)) = trial.filter(|trial| trial.0 < cost) {
                    (here, x, damping) =
                        (found, moved, damping / if attempt == 0 { 4.0 } else { 1.5 });
                    costs.push(lower);
                    break;
                }
                damping = 4.0 * damping + 1.0;
            }
            // Stop once several steps together gain less than the noise could tell.
            if costs.len() > 4
                && costs[costs.len() - 5] - costs[costs.len() - 1]
                    < 0.1 + 1e-3 * costs[costs.len() - 1]
            {
                break;
            }
        }
        self.damping = damping.min(costs[costs.len() - 1]);
        at(&x)
    }
}
