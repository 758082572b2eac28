//! Fields that do not change, at whose strains one law after another is read.

mod deformed;
mod interpolant;
mod lattice;
mod sites;

pub use deformed::{COLLAPSED, Deformed};
pub use interpolant::{Interpolant, PATIENCE};
pub use lattice::Lattice;
pub use sites::{Prepared, Sites};
