//! Number types, dense and sparse linear algebra, and random numbers.

pub mod array;
mod condensation;
pub mod dense;
mod dissection;
mod float;
mod jet;
mod number;
pub mod random;
pub mod sparse;

pub use condensation::Condensed;
pub use dissection::Dissection;
pub use float::{Float, add_product, add_scaled, softplus};
pub use jet::Jet;
pub use number::{Number, Scalar};
