//! Parameters of a test's set-up, which are fitted with the law.
//!
//! Each block adds columns to the linearised force readings. They are eliminated like the fields,
//! so that a learner sees the law alone, and the law's covariance includes their uncertainty.

use crate::loss::Specimen;
use nalgebra::DMatrix;
use std::sync::Arc;

/// Some parameters of one experiment. Each starts at zero.
pub trait Block: Send + Sync {
    /// What each parameter is, in words, and a size that it will not exceed by much.
    fn parameters(&self) -> Vec<(String, f64)>;

    /// What the block adds to a frame's force readings at `values`: one row a resultant, with the
    /// value in the first column and its derivatives in the others.
    fn readings(&self, frame: usize, values: &[f64]) -> DMatrix<f64>;
}

/// The blocks that `specimen` asks for.
pub fn blocks(specimen: &Specimen) -> Vec<Arc<dyn Block>> {
    let zeros = specimen.experiment.noise.fits_force_zero.then(|| {
        let each = specimen.resultants.iter().map(|force| {
            (format!("the zero of the force on `{}`", force.name), specimen.peak_force())
        });
        Arc::new(ForceZeros(each.collect())) as Arc<dyn Block>
    });
    zeros.into_iter().collect()
}

/// What each force channel reads under no load.
struct ForceZeros(Vec<(String, f64)>);

impl Block for ForceZeros {
    fn parameters(&self) -> Vec<(String, f64)> {
        self.0.clone()
    }

    fn readings(&self, _: usize, values: &[f64]) -> DMatrix<f64> {
        let entry =
            |row, column| if column == 0 { values[row] } else { f64::from(column == row + 1) };
        DMatrix::from_fn(values.len(), 1 + values.len(), entry)
    }
}
