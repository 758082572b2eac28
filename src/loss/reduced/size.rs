//! A law's size s, apart from its shape.
//!
//! Scaling a law leaves its fields in equilibrium as they are, and scales its forces. To first order
//! about another law, though, a wrong shape would cost less as the law shrinks, and nothing at zero.
//! So s is read from the forces, and the fields respond to the change of shape over s. A model that
//! has to stay linear cannot divide by s, and holds it where the forces put it instead.

use nalgebra::{DMatrix, DVector};

/// Forces this many times as sensitive to a law's shape as to its size do not measure that size.
const MOST_SHAPE_SENSITIVITY: f64 = 100.0;

/// A law this much smaller than the reference has no shape left to read.
pub const LEAST: f64 = 1e-6;

/// Reads s = 1 + `reading` · c from a [`ReducedBasis`](super::ReducedBasis)'s coefficients.
#[derive(Debug, Clone)]
pub struct SizeGauge {
    /// The direction of c that only scales the reference.
    along: DVector<f64>,
    reading: DVector<f64>,
}

impl SizeGauge {
    /// Size as the resultants show it, which keeps them linear in c. Each of `forces` gives some
    /// of them from (1, c).
    pub fn new<'a>(along: DVector<f64>, forces: impl Iterator<Item = &'a DMatrix<f64>>) -> Self {
        let zeros = DVector::zeros(1 + along.len());
        let sums = forces.fold(zeros, |sums, forces| sums + forces.tr_mul(&forces.column(0)));
        let reading =
            Some(sums.rows(1, along.len()) / sums[0]).filter(|r| r.norm() < MOST_SHAPE_SENSITIVITY);
        Self { reading: reading.unwrap_or_else(|| along.clone()), along }
    }

    /// s.
    pub fn size(&self, c: &DVector<f64>) -> f64 {
        1.0 + self.reading.dot(c)
    }

    /// The form that charges `shape` for the squared change of shape, and `size` for that of size.
    pub fn restraint(&self, shape: f64, size: f64) -> DMatrix<f64> {
        let count = self.along.len();
        let part = DMatrix::identity(count, count) - &self.along * self.reading.transpose();
        part.tr_mul(&part) * shape + &self.reading * self.reading.transpose() * size
    }

    /// `c` with its change of shape divided by s, and the derivative of that in `c`. `None` if the
    /// law has no size left.
    pub fn per_size(&self, c: &DVector<f64>) -> Option<(DVector<f64>, DMatrix<f64>)> {
        let size = Some(self.size(c)).filter(|&size| size > LEAST)?;
        let growth = &self.along * (size - 1.0);
        let shape = (c - &growth) / size;
        let turn = (&growth - &shape) * self.reading.transpose();
        Some((shape + growth, (DMatrix::identity(c.len(), c.len()) + turn) / size))
    }

    /// p such that the residuals r + p pᵀ r hold the size with the same `firmness` as the fields
    /// hold any shape. `scaling` is ∂r/∂s.
    pub fn pin(scaling: &DVector<f64>, firmness: f64) -> DVector<f64> {
        let forces = scaling.norm().max(f64::MIN_POSITIVE);
        let excess = Some(firmness / forces - 1.0).filter(|excess| excess.is_finite());
        scaling * (excess.unwrap_or(0.0).max(0.0).sqrt() / forces)
    }
}
