//! Adam's schedule for a batch of runs. Every choice is a run's own, so that it does not depend on
//! its batch.

use super::Trainer;
use crate::Result;
use crate::fit::minimiser::Termination;
use crate::fit::{Iteration, Progress};
use crate::loss::gap::LossOptions;

/// The steps between two looks at the runs, each of which waits for a device.
const STRETCH: usize = 100;

/// The most entries of a history.
const RECORDS: usize = 200;

/// The relative error of its residuals at which a reduced basis is given up.
const REDUCED_ERROR: f64 = 0.03;

/// The factor by which the epochs grow from one check of that error to the next.
const CHECKS: f64 = 1.5;

/// The loss has levelled off once this many stretches together take less than this fraction off it.
/// A looser test would stop on the plateau that a network crosses before it sharpens.
const LEVELLED: (usize, f64) = (5, 1e-3);

/// The most epochs of the schedule that one step stands for.
const FASTEST_PACE: usize = 16;

/// A training that is under way changes the stress by about the sum of its learning rates. One that
/// has converged changes it by less than this share of that sum over the last half of its epochs, so
/// that standing still for want of steps is not taken for a minimum.
const SLOWED: f64 = 0.5;

/// Nor does it change the stress by this share in its last stretch, as one that leaps about does.
const LEAPING: f64 = 0.1;

/// The epochs that the running mean of the gradient takes to fill. Fewer show nothing.
const FILLING: usize = 20;

/// One training.
#[derive(Clone)]
pub struct Run {
    /// The last parameters whose loss was finite.
    pub values: Vec<f64>,
    /// Those a stretch earlier.
    previous: Vec<f64>,
    pub history: Vec<Iteration>,
    epoch: usize,
    /// The epochs of the schedule that one step stands for.
    pace: usize,
    /// The mean loss of each stretch of the present descent.
    losses: Vec<f64>,
    /// Whether the loss is not finite, or a reduced basis has been given up.
    failed: bool,
    /// The epochs on a reduced basis, and its error after them.
    pub reduced: Option<(usize, f64)>,
    /// The parameters half way through the epochs, and the sum of the schedule's rates since.
    halfway: (Vec<f64>, f64),
}

/// What the runs of a batch share.
pub struct Course<'a> {
    stage: String,
    options: &'a LossOptions,
    progress: Progress<'a>,
}

impl Run {
    /// A run from `values`.
    pub fn new(values: Vec<f64>) -> Self {
        let (halfway, history, losses) = ((values.clone(), 0.0), Vec::new(), Vec::new());
        Self {
            previous: values.clone(),
            values,
            history,
            epoch: 0,
            pace: 1,
            losses,
            failed: false,
            reduced: None,
            halfway,
        }
    }

    /// How the run ended, given the relative `change` of stress from some parameters to the last,
    /// and that change over the last half of the epochs.
    pub fn termination(&self, change: impl Fn(&[f64]) -> Option<f64>) -> (Termination, f64) {
        let changes = change(&self.halfway.0).zip(change(&self.previous));
        let Some((drift, last)) =
            changes.filter(|both| (both.0 + both.1).is_finite() && !self.failed)
        else {
            return (Termination::Diverged, f64::NAN);
        };
        let slowed = SLOWED * self.halfway.1 * f64::from(self.epoch >= FILLING);
        let (change, tolerance) = if drift < slowed { (last, LEAPING) } else { (drift, slowed) };
        (Termination::Scheduled { change, tolerance }, drift)
    }

    fn has_levelled(&self) -> bool {
        let ends = self.losses.iter().rev().nth(LEVELLED.0).zip(self.losses.last());
        ends.is_some_and(|(earlier, loss)| earlier - loss < LEVELLED.1 * loss)
    }
}

impl<'a> Course<'a> {
    /// The course of the law called `name`.
    pub fn new(name: &str, options: &'a LossOptions, progress: Progress<'a>) -> Self {
        Self { stage: format!("{name}, {}", options.label()), options, progress }
    }

    pub fn is_running(&self, run: &Run) -> bool {
        run.epoch < self.options.epochs && !run.failed
    }

    /// One stretch of the runs that are not over. Returns whether there were any.
    fn advance(&self, trainer: &mut dyn Trainer, runs: &mut [&mut Run]) -> Result<bool> {
        let epochs = self.options.epochs;
        let left = |run: &Run| {
            if self.is_running(run) { (epochs - run.epoch).div_ceil(run.pace) } else { 0 }
        };
        let steps = runs
            .iter()
            .map(|run| left(run))
            .max()
            .unwrap_or(0)
            .min(STRETCH)
            .min((epochs / 2).max(1));
        if steps == 0 {
            return Ok(false);
        }
        let reached = |run: &Run, steps: usize| epochs.min(run.epoch + steps * run.pace);
        let rate =
            |run: &Run, step| f64::from(step <= left(run)) * self.options.rate(reached(run, step));
        let rates: Vec<Vec<f64>> =
            runs.iter().map(|run| (1..=steps).map(|step| rate(run, step)).collect()).collect();
        let ends = runs.iter_mut().zip(trainer.advance(&rates)).zip(&rates);
        for ((run, (loss, values)), rates) in ends.filter(|end| self.is_running(end.0.0)) {
            run.epoch = reached(run, steps);
            run.failed = !(loss + values.iter().sum::<f64>()).is_finite();
            if run.failed {
                continue;
            }
            run.halfway = match 2 * run.epoch <= epochs {
                true => (values.clone(), 0.0),
                false => (
                    std::mem::take(&mut run.halfway.0),
                    run.halfway.1 + run.pace as f64 * rates.iter().sum::<f64>(),
                ),
            };
            run.previous = std::mem::replace(&mut run.values, values);
            run.losses.push(loss);
            if run.epoch * RECORDS >= run.history.len() * epochs {
                let gain = run.history.last().map_or(0.0, |last| last.loss - loss);
                run.history.push(Iteration { stage: self.stage.clone(), loss, gain });
            }
        }
        if let Some(Run { epoch, losses, .. }) =
            runs.iter().filter(|run| !run.failed).min_by_key(|run| run.epoch)
        {
            (self.progress)(&format!(
                "{}: epoch {epoch} of {epochs}, loss {:.4e}",
                self.stage,
                losses[losses.len() - 1]
            ))?;
        }
        Ok(true)
    }

    /// Takes each of `runs` to the last check that the `trainer`'s reduced basis passes.
    pub fn begin(&self, trainer: &mut dyn Trainer, runs: &mut [Run]) -> Result<()> {
        let (mut trials, mut checked) = (runs.to_vec(), 0);
        let mut trials: Vec<&mut Run> = trials.iter_mut().collect();
        while self.advance(trainer, &mut trials)? {
            let epoch = trials.iter().map(|trial| trial.epoch).max().unwrap_or(0);
            if epoch < self.options.epochs && (epoch as f64) < CHECKS * checked as f64 {
                continue;
            }
            checked = epoch;
            for ((run, trial), error) in runs.iter_mut().zip(&mut trials).zip(trainer.errors()) {
                if error <= REDUCED_ERROR && !trial.failed {
                    *run =
                        Run { reduced: Some((epoch, error)), losses: Vec::new(), ..trial.clone() };
                } else {
                    trial.failed = true;
                }
            }
        }
        Ok(())
    }

    /// Takes `runs` to their end. If it `hurries`, a run's pace doubles at each stretch once its loss
    /// has levelled off.
    pub fn finish(
        &self,
        trainer: &mut dyn Trainer,
        runs: &mut [&mut Run],
        hurries: bool,
    ) -> Result<()> {
        while self.advance(trainer, runs)? {
            for run in runs.iter_mut().filter(|run| hurries && (run.pace > 1 || run.has_levelled()))
            {
                run.pace = FASTEST_PACE.min(2 * run.pace);
            }
        }
        Ok(())
    }
}
