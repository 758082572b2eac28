//! Where physics meets noise: the data of a fit and the losses that score a law on them.

mod data;
pub mod gap;
pub mod likelihood;
mod objective;
mod observation;
mod reduced;
mod specimen;

pub use data::*;
pub use objective::{CurveResiduals, Evaluated, FieldResiduals, Objective, Part};
pub use observation::{Normal, Observation, Sampling, WeighedPoints};
pub use reduced::{Anchors, Departure, ReducedBasis, SizeGauge, Span};
pub use specimen::{Resultant, Specimen};
