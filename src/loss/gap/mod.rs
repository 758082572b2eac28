//! The equilibrium-gap losses, which score the unbalanced forces of the measured field itself.
//!
//! A [`Loss`] is written once, against an [`Operator`] and its [`Array`]. [`Balance`] is the
//! operator of a mesh, on the [`HostArray`] of main memory.

mod array;
mod balance;
mod covariance;
mod deformed;
#[cfg(feature = "torch")]
pub mod device;
mod equations;
mod expansion;
mod filter;
mod host;
mod interpolant;
mod lattice;
mod nodal;
mod operator;
mod options;
mod score;
mod sites;
mod steps;
mod table;
#[cfg(test)]
mod tests;

pub use array::{Array, Axis};
pub use balance::Balance;
pub use covariance::Covariance;
pub use deformed::{COLLAPSED, Deformed};
pub use equations::Equations;
pub use expansion::Expansion;
pub use filter::Filter;
pub use host::HostArray;
pub use interpolant::{Interpolant, PATIENCE};
use lattice::Lattice;
pub use nodal::Nodal;
pub use operator::{Landscape, Layout, Operator};
pub use options::*;
pub use score::{Forms, Loss};
pub use sites::{Prepared, Sites};
pub use steps::LoadSteps;
