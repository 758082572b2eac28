//! The [`Operator`](super::Operator) of a batch of runs on libtorch.

mod batch;
mod sites;

pub use batch::Batch;
pub use sites::Sites;
