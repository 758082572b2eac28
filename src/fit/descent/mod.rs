//! The likelihood's outer iteration: a pass over the mesh, a better law, and fields to match.

mod fields;
mod model;
mod step;

pub use model::Model;
pub use step::{LEAST_DAMPING, NEAR};

use super::{Iteration, Progress};
use crate::law::Law;
use crate::loss::likelihood::{Pass, Test};
use crate::loss::{Basis, Curve, Discretisation, Objective};
use crate::physics::SETTLED;
use crate::{Error, Result};
use fields::Fields;
use step::Walk;

/// Steps of one descent.
const STEPS: usize = 30;

/// How often in one descent the residuals may change the weights.
const REWEIGHINGS: usize = 4;

/// How often a descent that damping has brought to a halt tries again without it.
const STALLS: u8 = 4;

/// Steps of the approach to the material.
const APPROACH_STEPS: usize = 20;

/// Something that proposes laws.
pub trait Learner {
    /// The changes of law that it needs a pass to account for.
    fn basis(&self) -> Basis;
    /// Whether `law` is one that it could have proposed, rather than a start from elsewhere.
    fn owns(&self, law: &Law) -> bool;
    /// Its best law for `objective`, starting from `law`.
    fn improve(&mut self, objective: &Objective, law: &Law) -> Law;
    /// What it adds to χ² for `law`.
    fn penalty(&self, _law: &Law) -> f64 {
        0.0
    }
}

/// The data of a fit with their current fields.
pub struct Likelihood<'a, 'p> {
    pub tests: Vec<Test<'a>>,
    pub curves: Vec<&'a Curve>,
    pub history: Vec<Iteration>,
    /// Whether the data choose the law's form, which lets it mimic a mesh's error.
    pub flexible: bool,
    /// Passes about the current fields that the next descent may start from, with their law and basis.
    pub ready: Option<(Law, Basis, Vec<Pass>)>,
    pub progress: Progress<'p>,
}

/// Where a descent ended.
pub struct Minimum<'a> {
    pub law: Law,
    /// The last linearisation, a negligible step from `law`.
    pub model: Model<'a>,
    pub converged: bool,
    /// Why it stopped, with the value and the threshold.
    pub stop: String,
}

fn no_equilibrium() -> Error {
    Error::NoConvergence("the law has no equilibrium near the measured fields; check the boundaries and the kinematics, or try another law".into())
}

impl<'a> Likelihood<'a, '_> {
    /// Descends until one pass reaches the learner's best law, and leaves that pass ready.
    pub fn approach(&mut self, law: Law, learner: &mut dyn Learner) -> Result<Law> {
        let basis = learner.basis();
        let mut walk =
            Walk { here: self.start(&law, basis)?, law, basis, damping: 0.0, caution: 1.0 };
        for _ in 0..APPROACH_STEPS {
            let step = self.propose(&walk.here, &walk.law, learner, walk.damping)?;
            if self.tests.is_empty() {
                return Ok(step.law);
            } else if step.gain < 10.0 + 0.005 * step.before || step.is_predictable() {
                break;
            }
            let fields = self.moved(None, &step.changes, walk.caution, &step.law);
            self.advance(&mut walk, step, learner, true, fields);
        }
        self.ready = Some((walk.law.clone(), basis, walk.here.passes));
        Ok(walk.law)
    }

    /// Descends until a step gains less than `tolerance` in χ², the fields have settled, and the
    /// residuals no longer change the weights.
    pub fn converge(
        &mut self,
        law: Law,
        learner: &mut dyn Learner,
        tolerance: f64,
    ) -> Result<Minimum<'a>> {
        if self.unlock(&law) {
            self.ready = None;
        }
        let basis = learner.basis();
        let mut walk =
            Walk { here: self.start(&law, basis)?, law, basis, damping: 0.0, caution: 1.0 };
        let (mut gain, mut last_strain, mut was_still) = (f64::INFINITY, f64::INFINITY, false);
        let (mut weighed, mut reweighings, mut stalls, mut idle) = (false, 0, 0, 0);
        for _ in 0..STEPS {
            let step = self.propose(&walk.here, &walk.law, learner, walk.damping)?;
            // A step far smaller than the last leaves next to nothing behind it.
            let allowance = if step.gain < 0.01 * gain && gain.is_finite() { 8.0 } else { 1.0 };
            // Steps that no longer shrink, and gain little of what is left, only chase each other.
            idle += u8::from(step.owned && (0.3 * gain..0.1 * step.misfit).contains(&step.gain));
            gain = step.gain;
            // A law that the data reject is known only to a fraction of its misfit.
            let slack = if weighed { 0.05 * self.discrepancy(&walk.here) } else { 0.0 };
            let threshold =
                tolerance * (1.0 + 0.02 * step.misfit) * f64::from(1 + stalls + idle) + slack;
            let small = step.owned && walk.basis == learner.basis() && gain < allowance * threshold;
            // A few elements may never come to rest. They do not matter if the law stays put twice,
            // or if it is in doubt by far more than the noise.
            let still = small && step.drift < 0.5 * threshold.sqrt();
            let settled = still
                && (step.strain < SETTLED * tolerance.max(1.0).sqrt()
                    || was_still
                    || slack > 10.0 * tolerance);
            was_still = still;
            if settled && step.damping > 0.0 && stalls < STALLS {
                (walk.damping, stalls) = (0.0, stalls + 1);
                continue;
            }
            let mut fields = self.moved(None, &step.changes, walk.caution, &step.law);
            let near = step.owned && step.distance < 0.01;
            let restless = near
                && step.drift > 0.25
                && step.strain > f64::max(2.0 * SETTLED, 0.7 * last_strain);
            last_strain = if near { step.strain } else { f64::INFINITY };
            let (mut points, mut correlation) = (restless, false);
            if restless {
                self.tests.iter_mut().for_each(Test::tighten);
            }
            weighed = step.is_predictable() && reweighings < REWEIGHINGS;
            if weighed {
                let present = self.commit(fields);
                for reweighed in self.tests.iter_mut().map(Test::reweigh) {
                    (points, correlation) =
                        (points | reweighed.points, correlation | reweighed.correlation);
                }
                points |= self.unlock(&step.law);
                reweighings += usize::from(points || correlation);
                fields = self.commit(present);
            } else if step.owned && matches!(step.law, Law::Network(_)) {
                // A network would go on chasing correlated noise for as long as that passed for white.
                self.tests.iter_mut().for_each(|test| test.read_spectrum(&test.residuals()));
            }
            if settled && !points && !correlation {
                self.commit(fields);
                let stop = format!(
                    "the last step lowered χ² by {:.2e}, below {:.2}",
                    gain.max(0.0),
                    allowance * threshold
                );
                return Ok(Minimum {
                    law: step.law,
                    model: walk.here,
                    converged: step.damping == 0.0,
                    stop,
                });
            } else if settled && !points {
                walk.here = self.model(walk.here.passes, &walk.law);
            } else {
                self.advance(&mut walk, step, learner, !points, fields);
            }
        }
        let stop = format!(
            "after {STEPS} steps χ² still changed by {gain:.2e}, or the fields had not settled"
        );
        Ok(Minimum { law: walk.law, model: walk.here, converged: false, stop })
    }

    /// The part of χ² that is smooth, persistent residuals.
    pub fn discrepancy(&self, model: &Model) -> f64 {
        self.tests
            .iter()
            .zip(&model.levels)
            .map(|(test, levels)| test.spectrum.discrepancy() / levels.inflation)
            .sum()
    }

    /// Suits refined meshes to the law's compressibility. Returns whether any changed.
    fn unlock(&mut self, law: &Law) -> bool {
        let refined = self
            .tests
            .iter_mut()
            .filter(|test| test.specimen.experiment.discretisation == Discretisation::Refined);
        refined.fold(false, |changed, test| test.specimen.body.unlock(law.moduli()) | changed)
    }
}
