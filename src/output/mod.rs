//! Reports, field files and solver cards.

pub mod export;
pub mod plot;
mod report;
mod summary;
mod sweep;
mod vtu;

pub use report::{Report, Subject};
pub(crate) use summary::percent;
pub use summary::significant;
pub use sweep::{sweep_plan, write_sweep};
