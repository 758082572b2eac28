//! The minimum over one family of laws, under the weights that its own residuals call for.
//!
//! The minimiser runs under fixed weights. After each run the residuals are read for correlation and,
//! near the minimum, for outliers. Until they change nothing, a run ends as soon as one pass predicts
//! its next step.

use super::{Iterate, no_equilibrium};
use crate::Result;
use crate::fit::descent::{Descent, LEAST_DAMPING, NEAR};
use crate::fit::journal::Journal;
use crate::fit::learners::Learner;
use crate::fit::minimiser::{Ending, Termination, Tolerances, firmer, minimise};
use crate::law::Law;
use crate::loss::Span;
use crate::loss::likelihood::{Likelihood, Linearisation, Reweighed, Unknowns};

/// The gain of χ² below which a step is the last: half a standard error.
pub const TOLERANCE: f64 = 0.25;

/// A law that the data reject is known only to a part of its misfit, and the intervals widen for
/// that. So the tolerance grows by the first share of itself for each unit of the misfit that another
/// law of the pass might remove, and by the second share of the discrepancy.
const MISFIT_SHARES: (f64, f64) = (0.02, 0.05);

/// How often the residuals may change the weights. More would only be points crossing a threshold.
const REWEIGHINGS: usize = 4;

/// The steps of one run, and the most runs. A flexible law would chase correlated noise for as long
/// as that passed for white, so the runs are short.
const STEPS: usize = 2;
const RUNS: usize = 15;

/// A pass is only a guess at the cost, so one series of poor steps does not show that no step is good.
const STALLS: usize = 1;

/// The tries at a first step into another family, and those after which it may be a rash one: the
/// family may hold no law that is near.
const ENTRIES: (usize, usize) = (10, 4);

/// Where a descent ended.
pub struct Minimum {
    pub unknowns: Unknowns,
    pub likelihood: Likelihood,
    /// A negligible step from `unknowns`.
    pub near: Linearisation,
    pub termination: Termination,
}

/// Leaves the present law for one like `target`, of another family, and linearises over `span`.
/// Costs do not compare between families, so the step is only kept within reach of the pass.
pub fn enter(
    Iterate { mut likelihood, mut here }: Iterate,
    (target, span): (&Law, Span),
    learner: &mut dyn Learner,
    journal: &mut Journal,
) -> Result<Iterate> {
    let mut damping = LEAST_DAMPING;
    for attempt in 1..=ENTRIES.0 {
        let mut descent = Descent { likelihood: &likelihood, here, learner, journal };
        let proposal = descent.step_from(target, damping)?;
        damping = firmer(damping, proposal.as_ref().map(|proposal| &proposal.1));
        let allowed = proposal.filter(|(step, _)| !step.is_rash || attempt >= ENTRIES.1);
        let moved = allowed.map(|(step, forecast)| (descent.after(&step), forecast));
        here = descent.here;
        let Some((unknowns, forecast)) = moved else { continue };
        if forecast.length < Some(NEAR) {
            likelihood.reweigh(&unknowns);
        }
        likelihood.unlock(&unknowns.law);
        if let Some(here) = likelihood.linearise(unknowns, span) {
            return Ok(Iterate { likelihood, here });
        }
    }
    Err(no_equilibrium())
}

/// Descends from one of `learner`'s own laws until a step gains less than `tolerance` in χ², the
/// fields have settled, and the residuals no longer change the weights.
pub fn converge(
    Iterate { mut likelihood, mut here }: Iterate,
    learner: &mut dyn Learner,
    tolerance: f64,
    journal: &mut Journal,
) -> Result<Minimum> {
    let (mut runs, mut reweighings, mut is_weighed, mut damping) = (0, 0, false, LEAST_DAMPING);
    loop {
        let gain = tolerance + MISFIT_SHARES.1 * likelihood.discrepancy(&here.noise);
        let relative_gain = MISFIT_SHARES.0 * tolerance;
        let fine = Tolerances { gain, relative_gain, length: 0.0, steps: STEPS, stalls: STALLS };
        let tolerances = if is_weighed { fine } else { Tolerances { length: NEAR, ..fine } };
        let mut descent = Descent { likelihood: &likelihood, here, learner, journal };
        let Ending { termination, last, damping: next } =
            minimise(&mut descent, &tolerances, damping)?;
        let unknowns =
            last.as_ref().map_or_else(|| descent.here.about.clone(), |last| descent.after(&last.0));
        let is_small = last.is_none_or(|last| fine.judge(&last.1).is_ok());
        (here, damping, runs) = (descent.here, next, runs + 1);

        let reweighed = if let Termination::OutOfSteps(_) = termination {
            likelihood.read_correlation(&unknowns);
            Reweighed::Correlation
        } else {
            let reweighed = if reweighings < REWEIGHINGS {
                likelihood.reweigh(&unknowns)
            } else {
                Reweighed::Nothing
            };
            reweighings += usize::from(reweighed != Reweighed::Nothing);
            is_weighed = reweighed == Reweighed::Nothing || reweighings == REWEIGHINGS;
            reweighed
        };
        let is_last = runs >= RUNS && !termination.is_converged();
        if is_last || is_small && reweighed == Reweighed::Nothing {
            return Ok(Minimum { unknowns, likelihood, near: here, termination });
        } else if is_small && reweighed < Reweighed::Points {
            here.noise = likelihood.noise(&here.experiments, &here.about.law);
        } else {
            let (span, before) = (here.span, here.into_unknowns());
            // A step that leads nowhere is taken back, and from then on each one is checked.
            let next = likelihood.linearise(unknowns, span);
            is_weighed |= next.is_none();
            here =
                next.or_else(|| likelihood.linearise(before, span)).ok_or_else(no_equilibrium)?;
        }
    }
}
