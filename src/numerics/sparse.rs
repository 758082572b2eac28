//! Sparse Cholesky factorisation, for drawing from a Gaussian given by its precision matrix.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholeskyRaw, factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Par, Side};
use nalgebra_sparse::CscMatrix;
use std::ops::Range;

/// P A Pᵀ = L Lᵀ, with a fill-reducing permutation P.
#[derive(Debug, Clone)]
pub struct SparseCholesky {
    /// L by columns, each with ascending rows and so with its diagonal first.
    starts: Vec<usize>,
    rows: Vec<usize>,
    values: Vec<f64>,
    /// The row of L for each row of A.
    places: Vec<usize>,
}

impl SparseCholesky {
    /// Factors the symmetric matrix with this lower triangle, if it is positive definite.
    pub fn new(matrix: &CscMatrix<f64>) -> Option<Self> {
        let size = matrix.nrows();
        let (starts, rows, values) = matrix.csc_data();
        let pattern =
            SymbolicSparseColMatRef::new_checked(size, matrix.ncols(), starts, None, rows);
        let settings = CholeskySymbolicParams {
            supernodal_flop_ratio_threshold: SupernodalThreshold::FORCE_SIMPLICIAL,
            ..Default::default()
        };
        let symbolic =
            factorize_symbolic_cholesky(pattern, Side::Lower, Default::default(), settings).ok()?;
        let mut factor = vec![0.0; symbolic.len_val()];
        let scratch = symbolic.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default());
        let outcome = symbolic.factorize_numeric_llt(
            &mut factor,
            SparseColMatRef::new(pattern, values),
            Side::Lower,
            Default::default(),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        );
        outcome.ok()?;
        let SymbolicCholeskyRaw::Simplicial(structure) = symbolic.raw() else {
            return None;
        };
        Some(Self {
            starts: structure.col_ptr().to_vec(),
            rows: structure.row_idx().to_vec(),
            values: factor,
            places: symbolic.perm()?.arrays().1.to_vec(),
        })
    }

    /// Replaces z by Pᵀ L⁻ᵀ z, which turns white noise into noise of covariance A⁻¹.
    pub fn colour(&self, vector: &mut [f64]) {
        let mut solved = vector.to_vec();
        for column in (0..solved.len()).rev() {
            let known: f64 =
                self.below(column).map(|e| self.values[e] * solved[self.rows[e]]).sum();
            solved[column] = (solved[column] - known) / self.values[self.starts[column]];
        }
        for (value, &place) in vector.iter_mut().zip(&self.places) {
            *value = solved[place];
        }
    }

    /// The entries of A⁻¹ on the factor's pattern, which includes A's, by Takahashi's recurrence
    /// Zᵢⱼ = (δᵢⱼ / Lⱼⱼ − Σₖ Zᵢₖ Lₖⱼ) / Lⱼⱼ over k > j.
    pub fn selected_inverse(&self) -> impl Fn(usize, usize) -> Option<f64> + '_ {
        let size = self.places.len();
        let mut inverse = vec![0.0; self.values.len()];
        let (mut dense, mut sums) = (vec![0.0; size], vec![0.0; size]);
        for j in (0..size).rev() {
            for entry in self.below(j) {
                (dense[self.rows[entry]], sums[self.rows[entry]]) = (self.values[entry], 0.0);
            }
            for k in self.below(j).map(|entry| self.rows[entry]) {
                sums[k] += inverse[self.starts[k]] * dense[k];
                for entry in self.below(k) {
                    let i = self.rows[entry];
                    sums[i] += inverse[entry] * dense[k];
                    sums[k] += inverse[entry] * dense[i];
                }
            }
            let pivot = self.values[self.starts[j]];
            let mut diagonal = 1.0 / pivot;
            for entry in self.below(j) {
                inverse[entry] = -sums[self.rows[entry]] / pivot;
                diagonal -= inverse[entry] * self.values[entry];
                dense[self.rows[entry]] = 0.0;
            }
            inverse[self.starts[j]] = diagonal / pivot;
        }
        move |row, column| {
            let (a, b) = (self.places[row], self.places[column]);
            let (start, end) = (self.starts[a.min(b)], self.starts[a.min(b) + 1]);
            Some(inverse[start + self.rows[start..end].binary_search(&a.max(b)).ok()?])
        }
    }

    /// The entries of a column of L under its diagonal.
    fn below(&self, column: usize) -> Range<usize> {
        self.starts[column] + 1..self.starts[column + 1]
    }
}
