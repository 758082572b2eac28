//! Fits under the equilibrium-gap losses.

mod adam;
mod course;
#[cfg(feature = "torch")]
mod device;
mod identification;
mod newton;
mod problem;
mod reduced;
#[cfg(test)]
mod tests;
mod training;

pub use adam::{Adam, Trainer};
pub use course::{Course, Run};
#[cfg(feature = "torch")]
pub use device::{footprint, identify_together};
use identification::Outcome;
pub use identification::identify;
use problem::{GapData, GapProblem};
