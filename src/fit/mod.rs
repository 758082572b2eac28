//! Optimisers, term selection and uncertainty.

mod calibration;
mod cann;
mod derived;
mod descent;
mod discovery;
pub mod gap;
mod identification;
mod least_squares;
mod network;
mod options;
mod outcome;
mod pilot;
mod ranges;
mod refinement;
mod selection;
mod stability;
mod subject;
mod surrogate;
mod training;
mod uncertainty;

pub use crate::loss::gap::{LossName, LossOptions};
pub use calibration::search;
pub use discovery::{Alternative, Discovery};
pub use identification::{identify, project};
pub use options::{Constraint, FibreChoice, LawOptions, Options, check_device_form, law_names};
pub use outcome::{FieldFit, Fit, Iteration, Misfit};
pub use ranges::{Extrapolation, ModeRange, extrapolations, ranges};
pub use stability::Principal;
pub use uncertainty::{Estimate, Uncertainty};

/// Receives a line on what a long job is doing now.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);
