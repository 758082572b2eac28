//! A device's tensor as an [`Array`].

use super::{Device, Tensor};
use crate::numerics::Number;
use crate::numerics::array::HostArray;
use crate::numerics::array::{Array, Axis};
use std::array::from_fn;
use std::ops::Range;

/// The arrays of single `runs` as one on `device`. Shorter axes are filled with zeros.
pub fn stack<'a>(device: Device, runs: impl IntoIterator<Item = &'a HostArray>) -> Tensor {
    let runs: Vec<&HostArray> = runs.into_iter().collect();
    let shape: [usize; 4] = from_fn(|k| runs.iter().map(|run| run.shape()[k]).max().unwrap_or(0));
    let upload = |run: &&HostArray| device.upload(&run.data, &run.shape()).padded(&shape);
    Tensor::joined(&runs.iter().map(upload).collect::<Vec<_>>(), 0)
}

impl Array for Tensor {
    fn values(&self) -> Vec<f64> {
        self.download()
    }

    fn scalars(&self, numbers: &[Vec<f64>]) -> Vec<Self> {
        self.beside(&numbers.concat(), &[numbers.len(), numbers[0].len(), 1, 1, 1]).slices(1)
    }

    fn shape(&self) -> [usize; 4] {
        let lengths = self.lengths();
        from_fn(|k| lengths[k])
    }

    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    fn minus(&self, other: &Self) -> Self {
        self - other
    }

    fn times(&self, other: &Self) -> Self {
        self * other
    }

    fn over(&self, other: &Self) -> Self {
        self / other
    }

    fn affine(&self, factor: f64, offset: f64) -> Self {
        self.scaled(factor) + offset
    }

    fn scaled(&self, factor: f64) -> Self {
        self.clone() * factor
    }

    fn sqrt(&self) -> Self {
        self.clone().positive_part().powf(0.5)
    }

    fn sign(&self) -> Self {
        self.signum()
    }

    fn sum(&self, axis: Axis) -> Self {
        self.total(axis as usize).widened(axis as usize)
    }

    fn product(&self, other: &Self) -> Self {
        self.matmul(other)
    }

    fn inner(&self, other: &Self) -> Self {
        self.matmul(&other.transposed())
    }

    fn gram(&self, entries: Range<usize>) -> Self {
        let part = self.part(Axis::Entry as usize, entries);
        part.inner(&part)
    }

    fn eigen(&self) -> (Self, Self) {
        let (values, vectors) = self.eigenpairs();
        (values.positive_part().widened(3), vectors.transposed())
    }
}
