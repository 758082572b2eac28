//! The trust region that minimises every sum of squares.
//!
//! A [`Problem`] models its cost about the present point, and proposes the step s that minimises
//! that model plus λ |s|². The damping λ sets the region's size: it falls while the cost follows the
//! model, and rises where it does not. The minimum is reached when even the undamped step is within
//! the [`Tolerances`], which never change on the way.

#[cfg(test)]
mod tests;

use std::fmt::{self, Display};

/// A step that achieves less than this share of its gain has left the region where the model holds.
const POOR: f64 = 0.25;

/// The least factor on λ after a poor step, and after a perfect one.
const FIRMER: f64 = 4.0;
const LOOSER: f64 = 0.1;

/// The steps in a row that may be rejected. Each at least halves the next, so that the last is a
/// four-thousandth of the first.
const REJECTIONS: usize = 12;

/// A cost, and a place on it.
pub trait Problem {
    type Step;
    type Error;

    /// The λ that counts as none: it moves no minimum, and only restrains what the data leave open.
    const LEAST_DAMPING: f64;

    /// The best step of the model under `damping`. `None` if it leads where the cost is undefined.
    fn propose(&mut self, damping: f64) -> Result<Option<(Self::Step, Forecast)>, Self::Error>;

    /// Takes `step` if the cost bears it out, and returns what that really gained.
    fn attempt(&mut self, step: Self::Step) -> Option<f64>;
}

/// What the model expects of a step.
#[derive(Debug, Clone, Copy, Default)]
pub struct Forecast {
    /// The part of the present cost that any step could remove.
    pub cost: f64,
    pub gain: f64,
    /// |s|², as the damping measures it.
    pub size: f64,
    /// The step's length for [`Tolerances::length`], if the problem has a measure of it.
    pub length: Option<f64>,
    /// The gain that the motion of unknowns outside the model is worth.
    pub unsettled: f64,
}

/// When a step is small enough to be the last, and when to give up.
#[derive(Debug, Clone, Copy)]
pub struct Tolerances {
    /// It gains no more than this,
    pub gain: f64,
    /// plus this share of the cost,
    pub relative_gain: f64,
    /// or it is shorter than this.
    pub length: f64,
    pub steps: usize,
    /// How often to start again undamped, once poor steps have shrunk the region to steps that small.
    pub stalls: usize,
}

/// Why a minimiser stopped.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Termination {
    /// The undamped step was within the tolerances.
    Converged(Measure),
    /// It was not, yet no step lowered the cost as the model said.
    Stalled(Measure),
    OutOfSteps(Measure),
    /// The cost is undefined at every step tried.
    Undefined,
    /// Adam ran its schedule, at whose end the stresses had this relative change.
    Scheduled {
        change: f64,
        tolerance: f64,
    },
    /// Its loss did not stay finite, or its law lost all stiffness.
    Diverged,
}

/// What a step was judged by, beside its tolerance.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measure {
    Gain(f64, f64),
    /// A relative change of stress.
    Length(f64, f64),
}

/// Where a minimiser stopped.
pub struct Ending<Step> {
    pub termination: Termination,
    /// At convergence, the small step that is left to take.
    pub last: Option<(Step, Forecast)>,
    /// The damping that a like problem may start from.
    pub damping: f64,
}

impl Tolerances {
    /// Up to `steps`, until the gain is below `relative_gain` times the cost.
    pub const fn relative(relative_gain: f64, steps: usize) -> Self {
        Self { gain: 0.0, relative_gain, length: 0.0, steps, stalls: 0 }
    }

    /// The measure by which a step is small, or else the gain by which it is not.
    pub fn judge(&self, forecast: &Forecast) -> Result<Measure, Measure> {
        let (gain, most) =
            (forecast.gain.max(forecast.unsettled), self.gain + self.relative_gain * forecast.cost);
        match forecast.length {
            _ if gain <= most => Ok(Measure::Gain(gain, most)),
            Some(length) if length < self.length => Ok(Measure::Length(length, self.length)),
            _ => Err(Measure::Gain(gain, most)),
        }
    }
}

/// The λ to try after a step that failed under `damping`: the one that halves it, if it had a
/// `forecast`. Along a direction of curvature h, the gain is (h + 2λ) |s|², and s is proportional
/// to 1/(h + λ).
pub fn firmer(damping: f64, forecast: Option<&Forecast>) -> f64 {
    let halving =
        forecast.map_or(damping * FIRMER / LOOSER, |own| own.gain.abs() / own.size.max(1e-30));
    halving.max(FIRMER * damping)
}

/// Minimises `problem`, starting with `damping`.
pub fn minimise<P: Problem>(
    problem: &mut P,
    tolerances: &Tolerances,
    mut damping: f64,
) -> Result<Ending<P::Step>, P::Error> {
    let (mut steps, mut rejections, mut stalls, mut was_poor) = (0, 0, 0, false);
    let mut termination = Termination::Undefined;
    while steps < tolerances.steps && rejections < REJECTIONS {
        damping = damping.max(P::LEAST_DAMPING);
        let Some(mut proposal) = problem.propose(damping)? else {
            (damping, rejections) = (firmer(damping, None), rejections + 1);
            continue;
        };
        // A step may be small only because it is damped.
        let mut judged = tolerances.judge(&proposal.1);
        if judged.is_ok() && damping > P::LEAST_DAMPING {
            let Some(undamped) = problem.propose(P::LEAST_DAMPING)? else { break };
            judged = tolerances.judge(&undamped.1);
            stalls += usize::from(was_poor);
            if judged.is_ok() || was_poor {
                (proposal, damping) =
                    (undamped, if stalls > tolerances.stalls { damping } else { P::LEAST_DAMPING });
            }
        }
        let measure = match judged {
            Ok(measure) => {
                return Ok(Ending {
                    termination: Termination::Converged(measure),
                    last: Some(proposal),
                    damping,
                });
            }
            Err(measure) if stalls > tolerances.stalls => {
                return Ok(Ending {
                    termination: Termination::Stalled(measure),
                    last: None,
                    damping,
                });
            }
            Err(measure) => measure,
        };
        let (step, forecast) = proposal;
        let quality = problem.attempt(step).map(|gain| gain / forecast.gain);
        was_poor =
            quality.is_none_or(|quality| quality < POOR && forecast.gain > forecast.unsettled);
        damping = match quality {
            // Nielsen's rule.
            Some(quality) if !was_poor => {
                damping * LOOSER.max(1.0 - (2.0 * quality - 1.0).powi(3)).min(1.0)
            }
            _ => firmer(damping, Some(&forecast)),
        };
        (steps, rejections) =
            if quality.is_some() { (steps + 1, 0) } else { (steps, rejections + 1) };
        termination = if quality.is_some() {
            Termination::OutOfSteps(measure)
        } else {
            Termination::Stalled(measure)
        };
    }
    Ok(Ending { termination, last: None, damping })
}

impl Termination {
    pub fn is_converged(self) -> bool {
        match self {
            Self::Scheduled { change, tolerance } => change < tolerance,
            _ => matches!(self, Self::Converged(_)),
        }
    }
}

impl Display for Termination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Converged(measure) => write!(f, "a further step would {measure}"),
            Self::Stalled(measure) => write!(f, "no step lowers the loss, though one should {measure}"),
            Self::OutOfSteps(measure) => write!(f, "the steps ran out, and the last was to {measure}"),
            Self::Undefined => f.write_str("every step leads to a law that is undefined at the measured strains"),
            Self::Scheduled { change, tolerance } => write!(
                f,
                "the last epochs changed the stresses by {change:.1e}, against a tolerance of {tolerance:.1e}{}",
                if self.is_converged() { "" } else { "; raise `epochs`, or change the learning rates" }
            ),
            Self::Diverged => f.write_str("the loss did not stay finite, or the law lost its stiffness; lower `learning_rate`"),
        }
    }
}

impl Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, value, tolerance) = match *self {
            Self::Gain(value, tolerance) => ("lower χ²", value, tolerance),
            Self::Length(value, tolerance) => ("change the stresses", value, tolerance),
        };
        write!(f, "{what} by {:.1e}, against a tolerance of {tolerance:.1e}", value.max(0.0))
    }
}
