//! Where physics meets noise: the data of a fit and the losses that score a law on them.

mod anchors;
mod chebyshev;
mod data;
pub mod gap;
mod gauge;
pub mod likelihood;
mod objective;
mod sampling;
mod specimen;
mod summary;

pub use anchors::Anchors;
pub use chebyshev::Chebyshev;
pub use data::*;
pub use gauge::Gauge;
pub use objective::{Anchored, Linearised, Objective, Part, WeighedCurve};
pub use sampling::{Normal, Sampling};
pub use specimen::{Resultant, Specimen};
pub use summary::{Basis, Summary};
