//! An [`Array`] in main memory.

use super::{Array, Axis};
use crate::numerics::dense::{View, leading_eigenpairs, multiply, multiply_add, symmetric_product};
use multiversion::multiversion;
use nalgebra::DMatrix;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;

/// The operations in one product from which the steps go to several threads.
const PARALLEL_FROM: usize = 1 << 20;

/// Writes one matrix from two.
type Fill<'a> = &'a (dyn Fn(&mut [f64], &[f64], &[f64]) + Sync);

/// Numbers with the last axis fastest.
#[derive(Debug, Clone, PartialEq)]
pub struct HostArray {
    shape: [usize; 4],
    pub data: Vec<f64>,
}

#[multiversion(targets("x86_64+avx2"))]
fn dots(matrix: &[f64], vector: &[f64], out: &mut [f64]) {
    let (blocks, rest) = vector.as_chunks::<16>();
    for (out, row) in out.iter_mut().zip(matrix.chunks(vector.len())) {
        let (mut sums, (row_blocks, row_rest)) = ([0.0; 16], row.as_chunks::<16>());
        for (a, b) in blocks.iter().zip(row_blocks) {
            (0..16).for_each(|lane| sums[lane] += a[lane] * b[lane]);
        }
        let quarters: [f64; 4] =
            from_fn(|k| (sums[k] + sums[k + 4]) + (sums[k + 8] + sums[k + 12]));
        let tail: f64 = rest.iter().zip(row_rest).map(|(a, b)| a * b).sum();
        *out = quarters.iter().sum::<f64>() + tail;
    }
}

impl HostArray {
    /// `data` in this shape.
    pub fn new(shape: [usize; 4], data: Vec<f64>) -> Self {
        assert_eq!(data.len(), shape.iter().product::<usize>());
        Self { shape, data }
    }

    /// Zeros.
    pub fn zeros(shape: [usize; 4]) -> Self {
        Self { shape, data: vec![0.0; shape.iter().product()] }
    }

    /// One row of entries.
    pub fn row(data: Vec<f64>) -> Self {
        Self { shape: [1, 1, 1, data.len()], data }
    }

    /// The matrix of one run and step, row by row.
    pub fn matrix(&self, run: usize, step: usize) -> &[f64] {
        let ([runs, steps, rows, entries], data) = (self.shape, &self.data);
        &data[(run.min(runs - 1) * steps + step.min(steps - 1)) * rows * entries..]
            [..rows * entries]
    }

    fn map(&self, f: impl Fn(f64) -> f64) -> Self {
        Self { shape: self.shape, data: self.data.iter().map(|&a| f(a)).collect() }
    }

    fn zip(&self, other: &Self, f: impl Fn(f64, f64) -> f64) -> Self {
        let shape: [usize; 4] = from_fn(|k| match self.shape[k] {
            1 => other.shape[k],
            own => own,
        });
        let mut data = Vec::with_capacity(shape.iter().product());
        for (run, step) in (0..shape[0]).flat_map(|run| (0..shape[1]).map(move |step| (run, step)))
        {
            let [left, right] =
                [self, other].map(|a| a.matrix(run, step).chunks(a.shape[3]).cycle());
            for pair in left.zip(right).take(shape[2]) {
                match pair {
                    (&[a], right) => data.extend(right.iter().map(|&b| f(a, b))),
                    (left, &[b]) => data.extend(left.iter().map(|&a| f(a, b))),
                    (left, right) => data.extend(left.iter().zip(right).map(|(&a, &b)| f(a, b))),
                }
            }
        }
        Self::new(shape, data)
    }

    /// Fills a matrix of `size` for each run and step from those of `self` and `other`.
    fn pairwise(&self, other: &Self, size: [usize; 2], fill: Fill) -> Self {
        let [runs, steps] = from_fn(|k| self.shape[k].max(other.shape[k]));
        let (mut out, length) = (Self::zeros([runs, steps, size[0], size[1]]), size[0] * size[1]);
        let one = |(index, out): (usize, &mut [f64])| {
            let (run, step) = (index / steps, index % steps);
            fill(out, self.matrix(run, step), other.matrix(run, step));
        };
        if length * self.shape[3] < PARALLEL_FROM {
            out.data.chunks_mut(length).enumerate().for_each(one);
        } else {
            out.data.par_chunks_mut(length).enumerate().for_each(one);
        }
        out
    }
}

impl Array for HostArray {
    fn values(&self) -> Vec<f64> {
        self.data.clone()
    }

    fn scalars(&self, numbers: &[Vec<f64>]) -> Vec<Self> {
        let column = |k: usize| {
            Self::new([numbers.len(), 1, 1, 1], numbers.iter().map(|row| row[k]).collect())
        };
        (0..numbers[0].len()).map(column).collect()
    }

    fn shape(&self) -> [usize; 4] {
        self.shape
    }

    fn plus(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a + b)
    }

    fn minus(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a - b)
    }

    fn times(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a * b)
    }

    fn over(&self, other: &Self) -> Self {
        self.zip(other, |a, b| a / b)
    }

    fn affine(&self, factor: f64, offset: f64) -> Self {
        self.map(|a| factor * a + offset)
    }

    fn sqrt(&self) -> Self {
        self.map(|a| if a < 0.0 { 0.0 } else { a.sqrt() })
    }

    fn sign(&self) -> Self {
        self.map(|a| f64::from(a > 0.0) - f64::from(a < 0.0))
    }

    fn sum(&self, axis: Axis) -> Self {
        let (mut shape, axis) = (self.shape, axis as usize);
        let (count, inner) =
            (std::mem::replace(&mut shape[axis], 1), shape[axis + 1..].iter().product());
        let mut out = Self::zeros(shape);
        for (sums, block) in out.data.chunks_mut(inner).zip(self.data.chunks(count * inner)) {
            if let [sum] = sums {
                *sum = block.iter().sum();
                continue;
            }
            for slice in block.chunks(inner) {
                sums.iter_mut().zip(slice).for_each(|(sum, a)| *sum += a);
            }
        }
        out
    }

    // A matrix stored row by row is its transpose stored column by column.
    fn product(&self, other: &Self) -> Self {
        let (rows, [.., middle, columns]) = (self.shape[2], other.shape);
        self.pairwise(other, [rows, columns], &|out, a, b| {
            multiply(out, View::new(b, columns, middle), View::new(a, middle, rows));
        })
    }

    fn inner(&self, other: &Self) -> Self {
        let (rows, [.., columns, entries]) = (self.shape[2], other.shape);
        self.pairwise(other, [rows, columns], &|out, a, b| match rows {
            1 => dots(b, a, out),
            _ => multiply_add(
                out,
                1.0,
                View::new(b, entries, columns).t(),
                View::new(a, entries, rows),
            ),
        })
    }

    fn gram(&self, range: Range<usize>) -> Self {
        let [.., rows, entries] = self.shape;
        self.pairwise(self, [rows, rows], &|out, a, _| {
            symmetric_product(out, View::new(a, entries, rows).rows(range.clone()));
        })
    }

    fn eigen(&self) -> (Self, Self) {
        let [runs, steps, size, _] = self.shape;
        let (mut values, mut vectors) =
            (Self::zeros([runs, steps, size, 1]), Self::zeros(self.shape));
        let outputs = values.data.chunks_mut(size).zip(vectors.data.chunks_mut(size * size));
        for (matrix, (values, vectors)) in self.data.chunks(size * size).zip(outputs) {
            let found = leading_eigenpairs(&DMatrix::from_column_slice(size, size, matrix), 0.0);
            values[..found.0.len()].copy_from_slice(found.0.as_slice());
            vectors[..found.1.len()].copy_from_slice(found.1.as_slice());
        }
        (values, vectors)
    }
}
