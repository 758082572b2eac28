//! The paper's training: Adam on all weights from a random start, kept non-negative.

use super::Cann;
use super::weights::{Penalty, Weights, unit};
use crate::fit::Options;
use crate::fit::covariance::ANGLE_SIZE;
use crate::fit::gap::{Adam, Course, Run};
use crate::fit::journal::Journal;
use crate::fit::learners::surrogate::{Surrogate, steepest_shape};
use crate::fit::minimiser::Termination;
use crate::law::{Formula, Law};
use crate::loss::Objective;
use crate::loss::gap::Landscape;
use crate::numerics::array::HostArray;
use crate::numerics::random::generator;
use crate::{Error, Result};
use rand::RngExt;

/// A first weight is measured in this share of its steepest value, where that is less than one.
const GENTLE: f64 = 0.2;

/// The mean squared error and the penalty, in the weights.
struct Loss<'a> {
    objective: &'a Objective<'a>,
    weights: Weights<'a>,
    bounds: Vec<(f64, f64)>,
    penalty: Penalty,
}

impl Landscape for Loss<'_> {
    type Array = HostArray;

    fn refresh(&mut self, _: &HostArray, _: bool) {}

    fn slope(&mut self, parameters: &HostArray) -> (HostArray, HostArray) {
        let (values, unit) = (&parameters.data, unit(self.objective));
        let formula = self.weights.formula(values);
        let (penalty, law) = (self.penalty.of(&formula), Law::Formula(formula));
        let Some(here) = self.objective.evaluate(&law) else {
            return (HostArray::row(vec![f64::NAN]), HostArray::row(vec![f64::NAN; values.len()]));
        };
        let pull = here.jacobian(&law).tr_mul(&here.residuals) * (2.0 / unit);
        let mut gradient = self.weights.slopes(values).tr_mul(&pull);
        for (slope, weight) in gradient.iter_mut().zip(&values[..self.weights.count()]) {
            *slope += self.penalty.l1 + self.penalty.l2 * weight;
        }
        (HostArray::row(vec![here.cost() / unit + penalty]), HostArray::row(gradient.data.into()))
    }

    fn confine(&self, parameters: &mut HostArray) {
        for (value, (lower, upper)) in parameters.data.iter_mut().zip(&self.bounds) {
            *value = value.clamp(*lower, *upper);
        }
    }
}

impl Cann {
    /// The network after its epochs, less the nodes that ended at zero. Weights are measured in sizes
    /// that `reference` gives, so that any units work.
    pub fn train_by_adam(
        &self,
        objective: &Objective,
        reference: &Law,
        options: &Options,
        journal: &mut Journal,
    ) -> Result<(Formula, Termination)> {
        let failure = || {
            Error::NoConvergence(
                "the CANN is left with no node; lower `l1`, `l2` or the learning rate".into(),
            )
        };
        let (network, weights) = (&self.network, Weights::of(&self.network));
        let surrogate =
            Surrogate::new(objective, reference, network.has_fibres()).ok_or_else(failure)?;
        let (mut values, mut bounds) = (weights.values(), weights.bounds());
        let (mut units, mut random) = (vec![ANGLE_SIZE; values.len()], generator(options.seed, 0));
        for (node, first) in network.terms.iter().zip((0..).step_by(2)) {
            bounds[first].1 = steepest_shape(network, node, &surrogate.states, false);
            units[first] = f64::min(1.0, GENTLE * bounds[first].1);
            units[first + 1] = surrogate.moduli.shear;
            let share = (network.terms.len() as f64).sqrt().recip();
            (first..first + 2).for_each(|k| values[k] = units[k] * share * random.random::<f64>());
        }
        let loss = Loss { objective, weights: Weights::of(network), bounds, penalty: self.penalty };
        let (mut run, course) =
            (Run::new(values.clone()), Course::new(&network.name, &options.loss, journal.progress));
        course.finish(
            &mut Adam::new(loss, HostArray::row(values), HostArray::row(units), &options.loss),
            &mut [&mut run],
            false,
        )?;

        let evaluated = |values: &[f64]| objective.evaluate(&Law::Formula(weights.formula(values)));
        let (termination, _) = run.termination(|before| {
            let (before, after) = (evaluated(before)?.scaling, evaluated(&run.values)?.scaling);
            Some((&after - before).norm() / after.norm())
        });
        let trained = weights.formula(&run.values);
        let trained = trained.only(|node| trained.parameters[node.modulus].value > 0.0);
        journal.history.extend(run.history);
        (!trained.terms.is_empty()).then_some((trained, termination)).ok_or_else(failure)
    }
}
