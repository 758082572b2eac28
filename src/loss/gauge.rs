//! A law's size, apart from its shape.
//!
//! Scaling a law by s leaves its fields in equilibrium as they are. To first order about another
//! law, though, a wrong shape would cost less as the law shrinks, and nothing at zero. So the part
//! of c that changes the shape is divided by s.

use nalgebra::{DMatrix, DVector};

/// Forces this much more sensitive to a law's shape than to its size do not measure that size.
const FICKLE: f64 = 100.0;

/// Reads s = 1 + `reading` · c from a [`Summary`](super::Summary)'s coefficients.
#[derive(Debug, Clone)]
pub struct Gauge {
    /// The direction of c that only scales the reference.
    along: DVector<f64>,
    reading: DVector<f64>,
}

impl Gauge {
    /// Size as the resultants show it, which keeps them linear in c. Each of `forces` gives some
    /// of them from (1, c).
    pub fn new<'a>(along: DVector<f64>, forces: impl Iterator<Item = &'a DMatrix<f64>>) -> Self {
        let zeros = DVector::zeros(1 + along.len());
        let sums = forces.fold(zeros, |sums, forces| sums + forces.tr_mul(&forces.column(0)));
        let reading = Some(sums.rows(1, along.len()) / sums[0]).filter(|r| r.norm() < FICKLE);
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

    /// `c` as the fields feel it, and the derivative of that in `c`. `None` if the law has no
    /// size left.
    pub fn felt(&self, c: &DVector<f64>) -> Option<(DVector<f64>, DMatrix<f64>)> {
        let size = Some(self.size(c)).filter(|&size| size > 1e-6)?;
        let growth = &self.along * (size - 1.0);
        let shape = (c - &growth) / size;
        let turn = (&growth - &shape) * self.reading.transpose();
        Some((shape + growth, (DMatrix::identity(c.len(), c.len()) + turn) / size))
    }
}
