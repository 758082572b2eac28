//! An array on a device, with the operations that the rest of the program needs.

use super::Device;
use tch::Kind;

/// Numbers on a device. Nothing changes them in place, so a clone shares their memory. Between
/// two tensors an axis of length one repeats, and the last two axes are a matrix.
#[derive(Debug)]
pub struct Tensor(pub(super) tch::Tensor);

/// The floating-point format of a network's layers. All else is in double precision.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

fn lengths(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&length| length as i64).collect()
}

fn inner(parts: &[Tensor]) -> Vec<&tch::Tensor> {
    parts.iter().map(|part| &part.0).collect()
}

impl Device {
    /// `values` in this `shape`, with the last axis fastest.
    pub(crate) fn upload(self, values: &[f64], shape: &[usize]) -> Tensor {
        Tensor(tch::Tensor::from_slice(values).to_device(self.torch())).reshaped(shape)
    }
}

impl Clone for Tensor {
    fn clone(&self) -> Self {
        Self(self.0.shallow_clone())
    }
}

impl Tensor {
    /// The numbers in main memory. This waits for the device.
    pub fn download(&self) -> Vec<f64> {
        let mut values = vec![0.0; self.0.numel()];
        let count = values.len();
        self.0.detach().to_kind(Kind::Double).contiguous().copy_data(&mut values, count);
        values
    }

    /// `values` in this `shape`, on the same device.
    pub fn beside(&self, values: &[f64], shape: &[usize]) -> Self {
        Self(tch::Tensor::from_slice(values).to_device(self.0.device())).reshaped(shape)
    }

    /// The length of each axis.
    pub fn lengths(&self) -> Vec<usize> {
        self.0.size().into_iter().map(|length| length as usize).collect()
    }

    /// The same numbers in another shape.
    pub fn reshaped(&self, shape: &[usize]) -> Self {
        Self(self.0.reshape(lengths(shape)))
    }

    /// With a new `axis` of length one.
    pub fn widened(&self, axis: usize) -> Self {
        Self(self.0.unsqueeze(axis as i64))
    }

    /// Repeated along its axes of length one to fill `shape`.
    pub fn repeated(&self, shape: &[usize]) -> Self {
        Self(self.0.expand(lengths(shape), false))
    }

    /// With zeros after the end of each axis, up to `shape`.
    pub fn padded(&self, shape: &[usize]) -> Self {
        let ends = self.lengths().into_iter().zip(shape).rev().map(|(own, full)| full - own);
        Self(self.0.constant_pad_nd(lengths(&ends.flat_map(|end| [0, end]).collect::<Vec<_>>())))
    }

    /// The entries in `range` along `axis`.
    pub fn part(&self, axis: usize, range: std::ops::Range<usize>) -> Self {
        Self(self.0.narrow(axis as i64, range.start as i64, range.len() as i64))
    }

    /// Each slice along `axis`, without that axis.
    pub fn slices(&self, axis: usize) -> Vec<Self> {
        self.0.unbind(axis as i64).into_iter().map(Self).collect()
    }

    /// The inverse of [`Self::slices`].
    pub fn stacked(slices: &[Self], axis: usize) -> Self {
        Self(tch::Tensor::stack(&inner(slices), axis as i64))
    }

    /// `parts` one after another along `axis`.
    pub fn joined(parts: &[Self], axis: usize) -> Self {
        Self(tch::Tensor::cat(&inner(parts), axis as i64))
    }

    /// The sum along `axis`, without that axis.
    pub fn total(&self, axis: usize) -> Self {
        Self(self.0.sum_dim_intlist(axis as i64, false, None))
    }

    /// Each matrix transposed.
    pub fn transposed(&self) -> Self {
        Self(self.0.transpose(-2, -1))
    }

    /// The matrix product.
    pub fn matmul(&self, other: &Self) -> Self {
        Self(self.0.matmul(&other.0))
    }

    /// Each symmetric matrix's eigenvalues, and its eigenvectors as columns.
    pub fn eigenpairs(&self) -> (Self, Self) {
        // libtorch loads its CUDA solvers at the first call, which two threads must not make at once.
        static SOLVER: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = SOLVER.lock();
        let (values, vectors) = self.finite_or_zero().0.linalg_eigh("L");
        (Self(values), Self(vectors))
    }

    /// |a|.
    pub fn abs(&self) -> Self {
        Self(self.0.abs())
    }

    /// −1, 0 or 1.
    pub fn signum(&self) -> Self {
        Self(self.0.sign())
    }

    /// Zero in place of what is not finite.
    pub fn finite_or_zero(&self) -> Self {
        Self(self.0.nan_to_num(0.0, 0.0, 0.0))
    }

    /// The nearest numbers between the bounds.
    pub fn clamped(&self, lower: &Self, upper: &Self) -> Self {
        Self(self.0.clamp_tensor(Some(&lower.0), Some(&upper.0)))
    }

    /// `above` where this exceeds `threshold`, and else `below`.
    pub fn choose(&self, threshold: f64, above: &Self, below: &Self) -> Self {
        Self(above.0.where_self(&self.0.gt(threshold), &below.0))
    }

    /// The same numbers in another format.
    pub fn in_precision(&self, precision: Precision) -> Self {
        Self(self.0.to_kind(if precision == Precision::Single {
            Kind::Float
        } else {
            Kind::Double
        }))
    }

    /// The same numbers, through which no derivative passes.
    pub fn fixed(&self) -> Self {
        Self(self.0.detach())
    }

    /// The same numbers as independent variables.
    pub fn variable(&self) -> Self {
        Self(self.0.detach().set_requires_grad(true))
    }

    /// The gradient of the sum of the entries in a [`Self::variable`].
    pub fn gradient(&self, variable: &Self) -> Self {
        self.differentiated(variable, false)
    }

    /// A [`Self::gradient`] that can be differentiated again.
    pub fn smooth_gradient(&self, variable: &Self) -> Self {
        self.differentiated(variable, true)
    }

    fn differentiated(&self, variable: &Self, again: bool) -> Self {
        let backward = || tch::Tensor::run_backward(&[&self.0], &[&variable.0], true, again).pop();
        let gradient = self.0.requires_grad().then(backward).flatten();
        Self(gradient.filter(tch::Tensor::defined).unwrap_or_else(|| variable.0.zeros_like()))
    }
}
