//! One step of a descent: proposed on the linearisation, and checked by the next pass.

use super::fields::{corrections, imbalance};
use super::{Fields, Learner, Likelihood, Model, no_equilibrium};
use crate::Result;
use crate::fit::Iteration;
use crate::law::Law;
use crate::loss::Basis;
use crate::loss::likelihood::Pass;
use crate::physics::SETTLED;
use nalgebra::DVector;

/// The cost in χ² of a step that changes the stress by as much as itself, at the least.
/// It restrains what the data leave open, and moves no minimum.
pub const LEAST_DAMPING: f64 = 2.0;

/// Proposals for one step, each more damped than the last.
const ATTEMPTS: usize = 10;

/// The [`Summary::distance`](crate::loss::Summary::distance) within which one pass predicts well.
pub const NEAR: f64 = 0.15;

/// The state of a descent.
pub(super) struct Walk<'a> {
    pub law: Law,
    pub here: Model<'a>,
    pub basis: Basis,
    pub damping: f64,
    /// The fraction of a change of field that is taken.
    pub caution: f64,
}

/// A proposed law, and what the linearisation expects of it.
pub(super) struct Step {
    pub law: Law,
    pub changes: Fields,
    /// Whether it starts from a law of the same learner, so that the costs compare.
    pub owned: bool,
    pub before: f64,
    pub gain: f64,
    /// The part of the cost after it that another law might remove.
    pub misfit: f64,
    pub distance: f64,
    /// The largest rms change of a frame's field, in units of the noise.
    pub drift: f64,
    pub strain: f64,
    pub damping: f64,
    /// The damping that would about halve it.
    pub firmer: f64,
}

impl Step {
    /// Whether the linearisation still holds at its end.
    pub(super) fn is_predictable(&self) -> bool {
        self.distance < NEAR && (self.strain < 4.0 * SETTLED || self.drift < 1.0)
    }
}

impl<'a> Likelihood<'a, '_> {
    /// The learner's best law within reach of the linearisation, with the damping that it took.
    pub(super) fn propose(
        &mut self,
        here: &Model,
        law: &Law,
        learner: &mut dyn Learner,
        mut damping: f64,
    ) -> Result<Step> {
        let (owned, objective) = (learner.owns(law), here.objective(0.0));
        let before = objective.cost(law) + learner.penalty(law);
        for attempt in 1..=ATTEMPTS {
            let trial = learner.improve(&here.objective(LEAST_DAMPING + damping), law);
            let gain = before - objective.cost(&trial) - learner.penalty(&trial);
            let Some(coefficients) = here.coefficients(&trial).filter(|_| gain.is_finite()) else {
                damping = 30.0 * (damping + LEAST_DAMPING);
                continue;
            };
            let size = coefficients.iter().map(DVector::norm_squared).sum::<f64>().max(1e-30);
            let distance = objective.distance(&trial);
            let is_rash = distance > 1.0 || !objective.keeps_stable(&trial);
            if is_rash && attempt < if owned { ATTEMPTS } else { 4 } {
                damping = f64::max(4.0 * (damping + LEAST_DAMPING), 0.1 * gain.abs() / size);
                continue;
            }
            let tests = here.passes.iter().zip(&coefficients).zip(&here.levels);
            let changes: Fields =
                tests.map(|((pass, c), levels)| pass.field_changes(c, Some(levels))).collect();
            let (mut drift, mut strain) = (0.0_f64, 0.0_f64);
            for ((test, levels), changes) in self.tests.iter().zip(&here.levels).zip(&changes) {
                for (change, field) in changes.iter().zip(&test.fields) {
                    let rms =
                        (change.iter().map(|du| du * du).sum::<f64>() / change.len() as f64).sqrt();
                    drift = drift.max(rms / levels.effective());
                    strain = strain.max(test.specimen.body.strain_of(change, field));
                }
            }
            self.record(&trial, before, gain);
            let (misfit, firmer) = (
                before - gain - objective.constant,
                f64::max(4.0 * (damping + LEAST_DAMPING), gain.abs() / size),
            );
            return Ok(Step {
                law: trial,
                changes,
                owned,
                before,
                gain,
                misfit,
                distance,
                drift,
                strain,
                damping,
                firmer,
            });
        }
        Err(no_equilibrium())
    }

    /// Takes `step` if the next pass bears it out. Otherwise stays, with more damping and the
    /// fields nearer to those of the present law.
    pub(super) fn advance(
        &mut self,
        walk: &mut Walk<'a>,
        step: Step,
        learner: &dyn Learner,
        comparable: bool,
        mut fields: Fields,
    ) {
        let (basis, law) = (learner.basis(), &step.law);
        let cost =
            |passes: &[Pass]| walk.here.weighing(passes, 0.0).cost(law) + learner.penalty(law);
        let acceptable = |next: &(Vec<Pass>, Fields)| {
            !(step.owned && comparable) || cost(&next.0) <= 1.0 + 1.001 * step.before
        };
        let mut next = self.passes(law, basis, fields);
        // Away from equilibrium the cost is a guess, so a step gets a second chance once corrected.
        if let Some((passes, from)) =
            next.take_if(|next| !acceptable(next) && imbalance(&next.0) > 0.1 * SETTLED)
        {
            fields = self.moved(Some(&from), &corrections(&passes), 1.0, law);
            drop(passes);
            next = self.passes(law, basis, fields);
        }
        if let Some((passes, fields)) = next.filter(acceptable) {
            let overshot = step.owned
                && comparable
                && cost(&passes) > step.before - 0.2 * step.gain
                && step.gain > 1.0
                && step.drift < 1.0;
            walk.damping =
                if overshot { step.firmer } else { (step.damping / 10.0 - 0.1).max(0.0) };
            walk.caution = f64::min(2.0 * walk.caution, 1.0);
            self.commit(fields);
            let here = self.model(passes, law);
            // Damping is in units of χ², which shrink when more noise is admitted.
            let units = walk
                .here
                .levels
                .iter()
                .zip(&here.levels)
                .map(|(old, new)| (old.effective() / new.effective()).powi(2));
            walk.damping *= units.fold(1.0, f64::min);
            (walk.here, walk.law, walk.basis) = (here, step.law, basis);
            return;
        }
        walk.damping = step.firmer;
        if step.drift > 0.1 || !comparable {
            let fields = self.moved(None, &corrections(&walk.here.passes), walk.caution, &walk.law);
            match self.passes(&walk.law, walk.basis, fields) {
                Some((passes, fields)) => {
                    self.commit(fields);
                    walk.here = self.model(passes, &walk.law);
                }
                None => walk.caution *= 0.4,
            }
        }
    }

    fn record(&mut self, law: &Law, cost: f64, gain: f64) {
        let nodes: usize = self.tests.iter().map(|test| test.specimen.body.mesh.nodes.len()).sum();
        let stage =
            if nodes == 0 { law.name().into() } else { format!("{} on {nodes} nodes", law.name()) };
        (self.progress)(&format!(
            "{stage}: step {}, χ² falls by {:.1e}",
            self.history.len() + 1,
            gain.max(0.0)
        ));

        self.history.push(Iteration { stage, loss: cost, gain });
    }
}
