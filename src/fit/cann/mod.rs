//! A CANN's nodes and weights: nodes are added one at a time for as long as they pay.

mod adam;
mod weights;

pub use weights::{Penalty, Regularised};

use super::calibration::{polish, with_bulk};
use super::least_squares::Effort;
use super::surrogate::{Surrogate, has_spike, lightened, shape_scale};
use crate::law::{Activation, Formula, Law, Term, cann};
use crate::loss::Objective;
use crate::loss::gap::LossOptions;
use rayon::prelude::*;

/// The share of the cost that a parameter must take off to be kept.
const WORTH: f64 = 1e-4;

/// What it must take off χ² where there are fields, whose rows are noise: 2.5 standard errors.
const WORTH_ON_FIELDS: f64 = 6.0;

/// The shapes at which a new node starts, in units of [`shape_scale`].
const STARTS: [f64; 2] = [0.1, 0.7];

/// Enough to compare two sets of nodes.
const EFFORT: Effort = Effort { steps: 40, tolerance: 1e-6 };

/// A network to train.
#[derive(Debug, Clone)]
pub struct Cann {
    /// All its nodes, with the fibres at their starting angles.
    pub network: Formula,
    pub penalty: Penalty,
    /// Adam's settings and seed, if it is to train on curves as in the paper.
    pub adam: Option<(LossOptions, u64)>,
}

/// Some of the nodes at a minimum, with the cost there.
type Trained = (f64, Formula);

impl Cann {
    /// The nodes that `objective` calls for, with their weights, starting from `law`.
    pub fn train(&self, objective: &Objective, law: &Law) -> Option<Formula> {
        if let Some((options, seed)) = &self.adam {
            let trained =
                adam::train(objective, (&self.network, self.penalty), law, (options, *seed));
            return trained.filter(|formula| !formula.terms.is_empty());
        }
        let chosen = lightened(objective, |light| self.choose(light, law))?;
        let start = with_bulk(chosen, law.moduli().bulk);
        Some(match self.penalty.is_none() {
            true => polish(objective, &start, Effort::FULL).1,
            false => self.penalty.minimise(objective, &start, Effort::FULL).1,
        })
    }

    /// The nodes of `formula` with its values, and those that `also` picks.
    fn nodes(&self, formula: &Formula, also: impl Fn(&Term) -> bool) -> Formula {
        let mut network = self.network.clone();
        formula.parameters.iter().for_each(|known| _ = network.set(&known.name, known.value));
        let has = |node: &Term| formula.index(&network.parameters[node.modulus].name).is_some();
        network.only(|node| has(node) || also(node))
    }

    fn choose(&self, objective: &Objective, law: &Law) -> Option<Formula> {
        let surrogate = Surrogate::new(objective, law, self.network.has_fibres())?;
        let is_optional =
            |formula: &Formula, node: &Term| formula.parameters[node.modulus].clamped(0.0) == 0.0;
        let fit = |start: &Formula| -> Option<Trained> {
            let (cost, formula) = match self.penalty.is_none() {
                true => surrogate.fit(start, EFFORT).map(|fit| (fit.cost(), fit.formula))?,
                false => self.penalty.minimise(objective, start, EFFORT),
            };
            let bulk = formula.terms.iter().position(|node| node.form.is_volumetric());
            let has_bulk = Law::Formula(formula.clone()).moduli().bulk > 0.0;
            let used = formula.only(|node| {
                formula.parameters[node.modulus].value != 0.0
                    || !has_bulk && bulk.is_some_and(|k| formula.terms[k] == *node)
            });
            (cost.is_finite()
                && (formula.incompressible || bulk.is_some())
                && !has_spike(&used, &surrogate.states, objective.has_fields()))
            .then_some((cost, used))
        };
        let worth = if objective.has_fields() {
            WORTH_ON_FIELDS / surrogate.offset.len() as f64
        } else {
            WORTH
        };
        let floor =
            if objective.has_fields() { 0.0 } else { 1e-12 * surrogate.offset.norm_squared() };
        let score = |(cost, formula): &Trained| {
            (cost + floor).ln() + worth * formula.parameters.len() as f64
        };
        let best = |starts: Vec<Formula>| {
            let fits: Vec<Trained> = starts.par_iter().with_max_len(1).filter_map(fit).collect();
            fits.into_iter()
                .filter(|fit| !fit.1.terms.is_empty())
                .min_by(|a, b| score(a).total_cmp(&score(b)))
        };
        let thinned = |mut trained: Trained| loop {
            let formula = &trained.1;
            let spare = formula.terms.iter().filter(|node| is_optional(formula, node));
            let simpler = spare.flat_map(|spare| self.simplifications(formula, spare));
            match best(simpler.collect()) {
                Some(fewer) if score(&fewer) < score(&trained) => trained = fewer,
                _ => return trained,
            }
        };

        let first_bulk = self.network.terms.iter().find(|node| node.form.is_volumetric());
        let mut formula = match law {
            Law::Formula(formula) if formula.name == cann::NAME => self.nodes(formula, |_| false),
            _ => self
                .network
                .only(|node| !is_optional(&self.network, node) || Some(node) == first_bulk),
        };
        formula = with_bulk(formula, surrogate.moduli.bulk);
        let mut least = f64::INFINITY;
        for _ in 0..2 * self.network.terms.len() {
            let mut starts = self.additions(&formula, &surrogate);
            starts.extend(
                (least.is_infinite() && !formula.terms.is_empty()).then(|| formula.clone()),
            );
            match best(starts).map(thinned) {
                Some(trained) if score(&trained) < least - 0.1 * worth => {
                    (least, formula) = (score(&trained), trained.1);
                }
                _ => break,
            }
        }
        least.is_finite().then_some(formula)
    }

    /// `formula` without `node`, and with the linear node of the same input in its place.
    fn simplifications(&self, formula: &Formula, node: &Term) -> Vec<Formula> {
        let (rest, linear) =
            (formula.only(|other| other != node), node.form.with_activation(Activation::Linear));
        let name = |formula: &Formula, index: Option<usize>| {
            index.map(|k| formula.parameters[k].name.clone())
        };
        let is_twin = |other: &&Term| {
            other.form == linear && name(&self.network, other.angle) == name(formula, node.angle)
        };
        let twin =
            self.network.terms.iter().find(is_twin).filter(|_| node.shape.is_some()).map(|twin| {
                let mut start = self.nodes(&rest, |other| other == twin);
                let modulus = &self.network.parameters[twin.modulus];
                _ = start
                    .set(&modulus.name, modulus.clamped(formula.parameters[node.modulus].value));
                start
            });
        twin.into_iter().chain([rest]).collect()
    }

    /// `formula` with each node that it lacks, at each start.
    fn additions(&self, formula: &Formula, surrogate: &Surrogate) -> Vec<Formula> {
        let name = |k: usize| self.network.parameters[k].name.as_str();
        let mut starts = Vec::new();
        for node in self.network.terms.iter().filter(|n| formula.index(name(n.modulus)).is_none()) {
            let pole = shape_scale(node.form, self.network.value(node.angle), &surrogate.states);
            for multiple in &STARTS[..if node.shape.is_some() { 2 } else { 1 }] {
                let mut start = self.nodes(formula, |other| other == node);
                let modulus = 0.3 * surrogate.moduli.shear;
                // A penalty is least where the two weights are alike.
                let balanced = if self.penalty.is_none() { f64::INFINITY } else { modulus.sqrt() };
                let shape = node.shape.map(|k| (k, multiple * pole.min(3.0 * balanced)));
                for (k, value) in shape.into_iter().chain([(node.modulus, modulus)]) {
                    _ = start.set(name(k), self.network.parameters[k].clamped(value));
                }
                starts.push(start);
            }
        }
        starts
    }
}
