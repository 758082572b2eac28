//! The equilibrium-gap losses, which score the unbalanced forces of the measured field itself.
//!
//! A [`Loss`] is written once, against an [`Operator`] and its array. [`Balance`] is the
//! operator of a mesh, on arrays in main memory.

mod balance;
mod covariance;
#[cfg(feature = "torch")]
pub mod device;
mod equations;
mod expansion;
mod filter;
mod nodal;
mod operator;
mod options;
mod score;
mod steps;
mod table;
#[cfg(test)]
mod tests;

pub use balance::Balance;
pub use covariance::Covariance;
pub use equations::Equations;
pub use expansion::Expansion;
pub use filter::Filter;
pub use nodal::Nodal;
pub use operator::{Landscape, Layout, Operator};
pub use options::*;
pub use score::{Forms, Loss};
pub use steps::LoadSteps;
