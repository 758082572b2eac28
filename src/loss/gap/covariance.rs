//! The covariance C of the nodal forces, from Monte-Carlo draws z (eq. 31).

use crate::numerics::array::{Array, Axis};

/// The least variance of an entry, as a fraction of the mean one.
const LEAST: f64 = 1e-10;

/// A factor S of C⁻¹ = Sᵀ S, for each run and step.
#[derive(Debug, Clone)]
pub struct Covariance<A> {
    /// Δ^(−1/2), where Δ is C's diagonal part.
    scales: A,
    /// diag(h) V and V in S = (I + Vᵀ diag(h) V) Δ^(−1/2).
    coupling: Option<(A, A)>,
}

/// The mean over the entries.
fn mean<A: Array>(variances: &A) -> A {
    variances.sum(Axis::Entry).affine(1.0 / variances.shape()[3] as f64, 1e-30)
}

impl<A: Array> Covariance<A> {
    fn of(variances: &A) -> Self {
        Self { scales: variances.sqrt().inverse(), coupling: None }
    }

    /// The identity, in units of the draws' mean variance.
    pub fn identity(draws: &A) -> Self {
        let [_, steps, count, _] = draws.shape();
        let squares = draws.times(draws).sum(Axis::Row).sum(Axis::Step);
        Self::of(&mean(&squares).scaled(1.0 / (steps * count) as f64))
    }

    /// Each entry's variance, plus that of the `sensor`. Dividing by M − 2 draws rather than M
    /// leaves the inverse unbiased.
    pub fn diagonal(draws: &A, sensor: &A) -> Self {
        let variances =
            draws.times(draws).sum(Axis::Row).scaled(1.0 / (draws.shape()[2] - 2) as f64);
        Self::of(&variances.plus(&mean(&variances).scaled(LEAST)).plus(sensor))
    }

    /// ⟨z zᵀ⟩, plus `tikhonov` times its diagonal and the variance of the `sensor`. It is inverted
    /// in the span of the draws, so its cost is linear in the entries.
    pub fn full(draws: &A, sensor: &A, tikhonov: f64) -> Self {
        let [.., count, entries] = draws.shape();
        let variances = draws.times(draws).sum(Axis::Row).scaled(1.0 / count as f64);
        let ridge = variances.scaled(tikhonov).plus(&mean(&variances).scaled(LEAST));
        let scales = Self::of(&ridge.plus(sensor)).scales;
        let scaled = draws.times(&scales.scaled((count as f64).sqrt().recip()));
        let (values, vectors) = scaled.gram(0..entries).eigen();
        // h = (1/s − 1)/λ with s = √(1 + λ).
        let roots = values.affine(1.0, 1.0).sqrt();
        let shrinks = roots.times(&roots.affine(-1.0, -1.0)).inverse();
        let vectors = vectors.product(&scaled);
        Self { scales, coupling: Some((vectors.times(&shrinks), vectors)) }
    }

    fn decoupled(&self, scaled: A) -> A {
        match &self.coupling {
            Some((shrunk, vectors)) => scaled.plus(&scaled.inner(shrunk).product(vectors)),
            None => scaled,
        }
    }

    /// `weights` times S r.
    pub fn whiten(&self, residuals: &A, weights: &A) -> A {
        match self.coupling {
            Some(_) => self.decoupled(residuals.times(&self.scales)).times(weights),
            None => residuals.times(&self.scales.times(weights)),
        }
    }

    /// Sᵀ e.
    pub fn transposed(&self, whitened: A) -> A {
        self.decoupled(whitened).times(&self.scales)
    }
}
