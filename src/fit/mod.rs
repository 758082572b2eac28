//! From data to a law: the minimiser, the learners, the stages of a fit and its covariance.

mod covariance;
mod descent;
mod family;
mod finding;
pub mod gap;
mod identification;
mod journal;
mod learners;
mod minimiser;
mod options;
mod outcome;
mod stages;

pub use crate::loss::gap::{LossName, LossOptions};
pub use covariance::{Estimate, Uncertainty};
pub use finding::{Finding, Verdict};
pub use identification::{identify, project};
pub use journal::{Iteration, Progress, Reply};
pub use learners::{Alternative, Discovery, search};
pub use options::{Constraint, FibreChoice, LawOptions, Options, check_device_form, law_names};
pub use outcome::{FieldFit, Fit, Misfit};
