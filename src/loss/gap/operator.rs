//! What a loss needs to know of a test.

use crate::numerics::array::Array;

/// The residual r of a test as a function of a law's parameters, which have the shape
/// [run, 1, 1, parameter]. Its entries are the free nodal forces, then the reactions less their
/// measured values.
pub trait Operator {
    type Array: Array;

    /// What does not depend on the law.
    fn layout(&self) -> &Layout<Self::Array>;

    /// r(y), as [run, step, 1, entry].
    fn residuals(&mut self, parameters: &Self::Array) -> Self::Array;

    /// r(y + b) for one fresh draw b of the noise.
    fn disturbed(&mut self, parameters: &Self::Array) -> Self::Array;

    /// The gradient of `measured` · r(y) + `disturbed` · r(y + b), for the last of each.
    fn pull_back(&self, measured: &Self::Array, disturbed: Option<&Self::Array>) -> Self::Array;

    /// z = r(y + b) − r(y) for fresh draws b, as [run, step, draw, entry]; if `linearised`, z = K b.
    fn perturbations(
        &mut self,
        parameters: &Self::Array,
        draws: usize,
        linearised: bool,
    ) -> Self::Array;

    /// G r or Gᵀ r, where G averages the free forces and leaves the reactions.
    fn filter(&self, residuals: &Self::Array, transposed: bool) -> Self::Array;
}

/// The entries of a residual, and the sizes that make a loss dimensionless.
#[derive(Debug, Clone)]
pub struct Layout<A> {
    /// The number of free entries, which come first.
    pub free: usize,
    /// For each step and entry, one if it is a free force that counts and else zero.
    pub is_free: A,
    /// The same for the reactions.
    pub is_reaction: A,
    /// The measured forces, and zero at the free entries.
    pub loads: A,
    /// The load cell's variance at each entry.
    pub sensor: A,
    /// The variance of the data's noise over that of the draws, which have a floor.
    pub noise_share: A,
    /// The sum of the squared measured forces over all tests of the fit.
    pub load_squares: A,
    /// The load steps of all tests of the fit.
    pub steps: usize,
}

/// A loss that a first-order optimiser can descend.
pub trait Landscape {
    type Array: Array;

    /// Estimates anew what the loss holds fixed, for a law that has been trained or for the `first` one.
    fn refresh(&mut self, parameters: &Self::Array, first: bool);

    /// The loss of each run, and its gradient.
    fn slope(&mut self, parameters: &Self::Array) -> (Self::Array, Self::Array);

    /// Brings parameters back within their bounds.
    fn confine(&self, _parameters: &mut Self::Array) {}

    /// For each run, the relative error of the residuals that stand in for those of the mesh.
    fn errors(&mut self, parameters: &Self::Array) -> Vec<f64> {
        vec![0.0; parameters.shape()[0]]
    }
}
