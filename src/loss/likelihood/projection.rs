//! One frame's nearest equilibrium, to first order in the law.
//!
//! With c = (1, coefficients), every field in linearised equilibrium is u + X c + D b: X carries the
//! out-of-balance forces with the boundary held, and D extends the boundary's motion b. The misfit
//! is minimised over b; the measured forces are kept apart, so that their noise can be set later.

use super::Test;
use crate::law::Law;
use crate::loss::{Normal, Summary};
use crate::numerics::Condensed;
use crate::numerics::dense::{Cholesky, product, view};
use crate::numerics::random::generator;
use crate::physics::{Body, Tangent};
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use std::ops::AddAssign;

/// Random probes of how much of the boundary's motion the prior decides.
const PROBES: usize = 4;

/// The damping of boundary motions that nothing determines, relative to a typical one's weight.
const RIDGE: f64 = 1e-9;

/// A frame with its field eliminated.
pub struct Projection {
    /// The least misfit, forces aside, is cᵀ `form` c.
    pub form: DMatrix<f64>,
    /// The resultants of that nearest field are `forces` c.
    pub forces: DMatrix<f64>,
    /// Their covariance under unit displacement noise.
    pub spread: DMatrix<f64>,
    /// One column an unknown. Its rows give the nearest field's change for each entry of c, then
    /// for a unit multiplier on each resultant.
    pub moves: DMatrix<f32>,
    /// Measured values less the boundary motions that they determine.
    pub freedom: f64,
    /// The largest strain that restoring equilibrium takes: how far to trust the linearisation.
    pub imbalance: f64,
    /// Whether the tangent is positive definite.
    pub stable: bool,
}

/// Hᵀ W H applied to fields that stand in rows.
fn weighed(body: &Body, normal: &Normal, fields: &DMatrix<f64>) -> DMatrix<f64> {
    let mut result = DMatrix::zeros(fields.nrows(), fields.ncols());
    let (block, source, target) =
        (fields.nrows() * body.dimension(), fields.as_slice(), result.as_mut_slice());
    for (index, element) in body.mesh.elements.iter().enumerate() {
        for (a, row) in element.nodes.iter().zip(normal.metric(index).chunks(element.nodes.len())) {
            for (b, entry) in element.nodes.iter().zip(row).filter(|(_, entry)| **entry != 0.0) {
                let pairs =
                    target[a * block..][..block].iter_mut().zip(&source[b * block..][..block]);
                pairs.for_each(|(sum, value)| *sum += entry * value);
            }
        }
    }
    result
}

impl Projection {
    /// Linearises `frame` about `field` and `law`. `None` where the law is undefined or the tangent
    /// singular.
    pub fn new(
        test: &Test,
        frame: usize,
        field: &[f64],
        law: &Law,
        summary: &Summary,
    ) -> Option<Self> {
        let (specimen, body) = (&test.specimen, &test.specimen.body);
        let (measured, held) = (&specimen.experiment.measurement.frames[frame], &specimen.held);
        let assembly =
            body.assemble(&summary.material(law), field, Some(summary), Tangent::Exact)?;
        let normal = specimen.sampling.normal(&body.mesh, measured, &test.weights[frame], field);
        let mut factors =
            Condensed::new(&test.dissection, &assembly.stiffness, Some(&|e| normal.metric(e)))?;
        drop(assembly.stiffness);

        let (mut x, sums) = (-assembly.forces, &test.sums);
        let (columns, resultants) = (x.nrows(), sums.ncols());
        // Scaling the law moves no field, even one that is out of balance. It scales the forces.
        let (scaling, own) = (summary.scaling().insert_row(0, 0.0), x.row(0).transpose());
        x.ger(-1.0, &scaling, &own, 1.0);
        let held_forces = -factors.reduce(&mut x) * sums;
        factors.solve_held(&mut x, &DMatrix::zeros(columns, held.len()));
        let imbalance = body.strain_of(x.row(0).transpose().as_slice(), field);

        // With e = H u − y: the misfit of X c is cᵀ form c, and its slope in b is 2 Dᵀ Hᵀ W (H X c + e).
        let (mut pulls, pull) =
            (weighed(body, &normal, &x), DVector::from_column_slice(&normal.pull));
        let (mut form, cross) = (product(view(&x), view(&pulls).t()), &x * &pull);
        form.column_mut(0).axpy(1.0, &cross, 1.0);
        form.row_mut(0).add_assign(cross.transpose());
        form[(0, 0)] += normal.misfit;
        pulls.row_mut(0).add_assign(pull.transpose());
        let mut slopes = factors.reduce(&mut pulls).transpose();
        drop(pulls);

        let mut metric = std::mem::take(&mut factors.metric);
        let ridge = RIDGE * metric.trace() / held.len().max(1) as f64;
        (0..held.len()).for_each(|k| metric[(k, k)] += ridge);
        let (strength, mut random) = (test.smoothness, generator(0, frame as u64));
        let mut probes = DMatrix::zeros(held.len(), PROBES);
        for row in &test.prior {
            let bend: f64 = row.iter().map(|&(k, weight)| weight * field[held[k]]).sum();
            let signs: [f64; PROBES] =
                std::array::from_fn(|_| if random.random() { 1.0 } else { -1.0 });
            form[(0, 0)] += strength * bend * bend;
            for &(k, weight) in row {
                slopes[(k, 0)] += strength * weight * bend;
                row.iter().for_each(|&(l, other)| metric[(k, l)] += strength * weight * other);
                (0..PROBES).for_each(|probe| {
                    probes[(k, probe)] += strength.sqrt() * weight * signs[probe]
                });
            }
        }
        let metric = Cholesky::new(&metric)?;
        let decided = metric.solve(probes.clone()).dot(&probes) / PROBES as f64;

        let grip = product(view(&factors.stiffness), view(sums));
        let mut loads = (-&slopes).resize_horizontally(columns + resultants, 0.0);
        loads.columns_mut(columns, resultants).copy_from(&grip);
        let motions = metric.solve(loads);
        form += product(view(&slopes).t(), view(&motions)).columns(0, columns);
        let reactions = product(view(&grip).t(), view(&motions));
        let mut moves = factors.extend(&motions.transpose(), field.len());
        moves.rows_mut(0, columns).add_assign(&x);
        // Multipliers are in units of the forces' own spread, which keeps single precision in range.
        let spread = reactions.columns(columns, resultants).into_owned();
        moves
            .rows_mut(columns, resultants)
            .scale_mut(spread.trace().max(f64::MIN_POSITIVE).sqrt().recip());
        let values = test.weights[frame]
            .iter()
            .zip(&measured.seen)
            .map(|(&w, &p)| f64::from(w / test.prior_weight(p)));
        let freedom = values.sum::<f64>() * body.dimension() as f64 - held.len() as f64 + decided;
        let mut forces = held_forces.transpose() + reactions.columns(0, columns);
        forces += forces.column(0) * scaling.transpose();
        (form.sum() + forces.sum()).is_finite().then(|| Self {
            form,
            forces,
            spread,
            moves: moves.map(|entry| entry as f32),
            freedom,
            imbalance,
            stable: factors.is_stable(),
        })
    }

    /// The weights of the rows of `moves` for each column of `c`, and of multipliers on the resultants.
    pub fn combination(&self, c: &DMatrix<f64>, multipliers: &DMatrix<f64>) -> DMatrix<f64> {
        let mut weights = c.clone().resize_vertically(self.moves.nrows(), 0.0);
        weights
            .rows_mut(c.nrows(), multipliers.nrows())
            .copy_from(&(multipliers * -self.spread.trace().max(0.0).sqrt()));
        weights
    }
}
