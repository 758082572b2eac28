//! The steps of a fit: told as they happen, and kept for its report.

use crate::{Error, Result};
use serde::Serialize;
use std::ops::ControlFlow;

/// Receives a line on what a long job is doing now. An error ends the job.
pub type Progress<'a> = &'a (dyn Fn(&str) -> Result<()> + Sync);

/// What a caller's progress function returns: nothing, or whether to go on.
pub trait Reply {
    /// [`Error::Cancelled`] if the job is to stop.
    fn proceed(self) -> Result<()>;
}

impl Reply for () {
    fn proceed(self) -> Result<()> {
        Ok(())
    }
}

impl Reply for ControlFlow<()> {
    fn proceed(self) -> Result<()> {
        self.continue_value().ok_or(Error::Cancelled)
    }
}

impl Reply for Result<()> {
    fn proceed(self) -> Result<()> {
        self
    }
}

/// One step of a fit.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Iteration {
    /// The law and mesh being fitted.
    pub stage: String,
    /// The loss before the step.
    pub loss: f64,
    /// What the step expected to take off the loss.
    pub gain: f64,
}

/// The steps so far.
pub struct Journal<'a> {
    pub history: Vec<Iteration>,
    pub progress: Progress<'a>,
}

impl<'a> Journal<'a> {
    pub fn new(progress: Progress<'a>) -> Self {
        Self { history: Vec::new(), progress }
    }

    /// Keeps a step, and tells of it.
    pub fn record(&mut self, stage: String, loss: f64, gain: f64) -> Result<()> {
        let step = self.history.len() + 1;
        (self.progress)(&format!("{stage}: step {step}, the loss falls by {:.1e}", gain.max(0.0)))?;
        self.history.push(Iteration { stage, loss, gain });
        Ok(())
    }
}
