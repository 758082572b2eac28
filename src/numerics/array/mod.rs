//! The few array operations in which a loss is written once, for main memory and for a device.

mod host;

pub use host::HostArray;

use std::ops::Range;

/// The axes of every [`Array`], slowest first, after axis 0, which holds independent trainings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    /// Load steps.
    Step = 1,
    /// Draws of the noise, or basis functions.
    Row,
    /// Equations, parameters or coefficients.
    Entry,
}

/// Numbers along the four [`Axis`]. Between two arrays, an axis of length one repeats.
/// The last two axes are a matrix, one for each run and step.
pub trait Array: Clone {
    /// The length of each axis.
    fn shape(&self) -> [usize; 4];
    /// a + b.
    fn plus(&self, other: &Self) -> Self;
    /// a − b.
    fn minus(&self, other: &Self) -> Self;
    /// a b, entry by entry.
    fn times(&self, other: &Self) -> Self;
    /// a/b, entry by entry.
    fn over(&self, other: &Self) -> Self;
    /// `factor` a + `offset`.
    fn affine(&self, factor: f64, offset: f64) -> Self;
    /// √max(a, 0).
    fn sqrt(&self) -> Self;
    /// −1, 0 or 1.
    fn sign(&self) -> Self;
    /// The sum along `axis`, which keeps a length of one.
    fn sum(&self, axis: Axis) -> Self;
    /// The matrix product A B.
    fn product(&self, other: &Self) -> Self;
    /// The matrix product A Bᵀ.
    fn inner(&self, other: &Self) -> Self;
    /// A Aᵀ over some `entries` only.
    fn gram(&self, entries: Range<usize>) -> Self;
    /// The eigenvalues of a positive semi-definite matrix, one a row, and its eigenvectors as rows.
    fn eigen(&self) -> (Self, Self);

    /// The numbers in main memory.
    fn values(&self) -> Vec<f64>;
    /// In the same memory, an array for each column of `numbers`, which have a row for each run.
    fn scalars(&self, numbers: &[Vec<f64>]) -> Vec<Self>;

    /// Each row in main memory.
    fn rows(&self) -> Vec<Vec<f64>> {
        self.values().chunks(self.shape()[3]).map(Vec::from).collect()
    }

    /// `factor` a.
    fn scaled(&self, factor: f64) -> Self {
        self.affine(factor, 0.0)
    }

    /// 1/a.
    fn inverse(&self) -> Self {
        self.affine(0.0, 1.0).over(self)
    }
}
