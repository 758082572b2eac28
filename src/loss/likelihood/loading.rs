//! How a specimen is held and loaded: the unknowns whose tractions are not known, the measured sums
//! of their forces, and a weak belief that they move smoothly.
//!
//! That prior decides what no point measures, and keeps the noise from crumpling the elements along
//! the boundary. Each node's departure from the affine fit to its neighbours has the variance
//! ε² h³/ℓ of a strain ε that wanders over the specimen's extent ℓ, at node spacing h. Rigid motion
//! costs nothing.

use crate::loss::Specimen;
use crate::mesh::{Point, vector};
use crate::numerics::Dissection;
use crate::numerics::dense::{Cholesky, leading_eigenpairs};
use crate::numerics::random::generator;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;

/// The neighbours of a node along each direction of a boundary: two on either side.
const NEIGHBOURS: usize = 4;

/// Random probes of how much of the boundary's motion the prior decides. The count only corrects the
/// degrees of freedom, which a few probes give to a small part of their total.
const PROBES: usize = 4;

/// The boundary of one specimen, as the likelihood needs it.
#[derive(Clone)]
pub struct Loading {
    /// The order of elimination, which keeps the held unknowns to the last.
    pub dissection: Dissection,
    /// S: one row for each held unknown, with a one in the column of each resultant that sums it.
    pub sums: DMatrix<f64>,
    /// The weight of the prior: (noise/ε)².
    pub smoothness: f64,
    prior: Vec<Vec<(usize, f64)>>,
}

/// A misfit cᵀ Q c + 2 bᵀ G c + bᵀ M b in c = (1, coefficients) and the boundary's motion b.
pub struct JointMisfit {
    pub q: DMatrix<f64>,
    pub g: DMatrix<f64>,
    pub m: DMatrix<f64>,
}

impl Loading {
    /// That of `specimen`, with no weight on the prior yet.
    pub fn new(specimen: &Specimen) -> Self {
        let Specimen { body, held, resultants, .. } = specimen;
        let sums = DMatrix::from_fn(held.len(), resultants.len(), |row, resultant| {
            f64::from(resultants[resultant].unknowns.binary_search(&held[row]).is_ok())
        });
        let dissection = body.dissection(body.dimension(), held);
        Self { dissection, sums, smoothness: 0.0, prior: prior_rows(specimen) }
    }

    /// Adds the prior's |P (u + b)|² to `misfit`, about the `field` u.
    pub fn add_prior(&self, field: &[f64], misfit: &mut JointMisfit) {
        let (held, strength) = (self.dissection.kept(), self.smoothness);
        for row in &self.prior {
            let bend: f64 = row.iter().map(|&(k, weight)| weight * field[held[k]]).sum();
            misfit.q[(0, 0)] += strength * bend * bend;
            for &(k, weight) in row {
                misfit.g[(k, 0)] += strength * weight * bend;
                row.iter().for_each(|&(l, other)| misfit.m[(k, l)] += strength * weight * other);
            }
        }
    }

    /// The number of motions that the data determine rather than the prior: all, less
    /// tr(M⁻¹ Pᵀ P) by Hutchinson's estimate from the draws of `stream`.
    pub fn measured_motions(&self, metric: &Cholesky, stream: u64) -> f64 {
        let (count, mut random) = (self.sums.nrows(), generator(0, stream));
        let mut probes = DMatrix::zeros(count, PROBES);
        for row in &self.prior {
            for mut probe in probes.column_iter_mut() {
                let sign = if random.random() { 1.0 } else { -1.0 };
                row.iter().for_each(|&(k, weight)| probe[k] += weight * sign);
            }
        }
        count as f64 - self.smoothness * metric.solve(probes.clone()).dot(&probes) / PROBES as f64
    }
}

/// The rows of P, over positions in the held unknowns, such that |P u|²/ε² is the prior's χ².
fn prior_rows(specimen: &Specimen) -> Vec<Vec<(usize, f64)>> {
    let (mesh, mut rows) = (&specimen.body.mesh, Vec::new());
    let (d, length) = (mesh.dimension, mesh.extent());
    for boundary in &specimen.experiment.boundaries {
        let nodes = mesh.set(&boundary.set).unwrap_or_default();
        for &node in nodes {
            let offset = |other: usize| vector::minus(mesh.nodes[other], mesh.nodes[node]);
            let mut near: Vec<(f64, usize)> = nodes
                .iter()
                .filter(|&&n| n != node)
                .map(|&n| (vector::length(offset(n)), n))
                .collect();
            let count = (NEIGHBOURS * (d - 1)).min(near.len().saturating_sub(1));
            if count < 2 {
                continue;
            }
            near.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
            near.truncate(count);
            let spacing = near.iter().map(|near| near.0).sum::<f64>() / count as f64;
            let offsets: Vec<Point> =
                near.iter().map(|near| vector::times(offset(near.1), spacing.recip())).collect();
            let (Some(weights), scale) =
                (affine_weights(&offsets), (length / spacing.powi(3)).sqrt())
            else {
                continue;
            };
            for axis in (0..d).filter(|&axis| boundary.held[axis]) {
                let place =
                    |node: usize| specimen.held.partition_point(|&held| held < node * d + axis);
                let others = near
                    .iter()
                    .zip(&weights)
                    .map(|(near, weight)| (place(near.1), -scale * weight));
                rows.push(others.chain([(place(node), scale)]).collect());
            }
        }
    }
    rows
}

/// The smallest weights that give any affine function's value at the origin from those at `offsets`.
fn affine_weights(offsets: &[Point]) -> Option<DVector<f64>> {
    let design =
        DMatrix::from_fn(offsets.len(), 4, |row, k| offsets[row].get(k).copied().unwrap_or(1.0));
    let (values, vectors) = leading_eigenpairs(&design.tr_mul(&design), 1e-8);
    let weights = &design * (&vectors * vectors.row(3).transpose().component_div(&values));
    ((weights.sum() - 1.0).abs() < 1e-6).then_some(weights)
}
