//! One full-field experiment under the likelihood, on one mesh.

use super::loading::Loading;
use super::setup::{self, Block};
use super::start;
use super::weights::Weights;
use crate::Result;
use crate::law::Law;
use crate::loss::{Discretisation, Experiment, Sampling, Specimen};
use crate::mesh::{Mesh, Point};
use crate::physics::{Material, SETTLED};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use std::sync::Arc;

/// The memory that frames in work together may take.
const WORKING_BYTES: usize = 8 << 30;

/// The boundary's prior is weighed as if the noise were at least this many times its floor, so
/// that it holds what no point sees in exact data too.
const LEAST_PRIOR: f64 = 10.0;

/// A step leaves each frame this share of its least volume, so that no element collapses.
const KEPT_VOLUME: f64 = 0.3;

/// The factor by which such a step is shortened, and how often: to a ten-thousandth at least.
const BACKTRACKING: (f64, usize) = (0.6, 20);

/// The change of strain beyond which a step ends so far from equilibrium that the next pass would
/// misjudge its cost. A law that the data reject takes such steps.
const LONG: f64 = 3.0 * SETTLED;

/// What does not change while χ² is minimised.
#[derive(Clone)]
pub struct FieldLikelihood {
    pub specimen: Specimen,
    pub weights: Weights,
    pub loading: Loading,
    blocks: Vec<Arc<dyn Block>>,
    /// The error that the mesh is known to make in a force.
    pub mesh_force_error: f64,
    /// Whether the measured forces are left out, so that they can be predicted.
    pub ignores_forces: bool,
}

/// One experiment's own unknowns, or a change of them.
#[derive(Clone)]
pub struct FieldState {
    /// Each frame's displacements at the nodes.
    pub fields: Vec<Vec<f64>>,
    /// The parameters of each [`Block`] in turn.
    pub setup: Vec<f64>,
}

impl FieldLikelihood {
    /// `experiment` on its own mesh, with smoothed fields. If `robust`, outliers count less.
    pub fn new(experiment: Arc<Experiment>, robust: bool) -> Result<(Self, FieldState)> {
        let specimen = Specimen::new(experiment.clone(), experiment.mesh.clone())?;
        let mut weights = Weights::new(experiment, robust);
        let frames = (0..weights.points.len()).into_par_iter();
        let fields: Vec<_>;
        (fields, weights.points) = frames
            .map(|frame| start::smoothed(&specimen, &weights, frame))
            .collect::<Result<_>>()?;
        let own = Self::about(specimen, weights, &fields);
        let setup = vec![0.0; own.setup().count()];
        Ok((own, FieldState { fields, setup }))
    }

    /// The same experiment and `state` on another mesh of its specimen. The fields may be far from
    /// equilibrium there: see [`Self::settle`].
    pub fn on(&self, mesh: Mesh, state: &FieldState) -> Result<(Self, FieldState)> {
        let (old, d, nodes) = (&self.specimen.body.mesh, mesh.dimension, mesh.nodes.len() as u32);
        let sampling = Sampling::new(old, &mesh.nodes);
        let specimen = Specimen::new(self.specimen.experiment.clone(), mesh)?;
        let carry = |(frame, field): (usize, &Vec<f64>)| {
            let field: Vec<f64> =
                (0..nodes).flat_map(|n| sampling.read(old, n, field).into_iter().take(d)).collect();
            // Near a singular corner, a field may be inverted between its old quadrature points.
            match specimen.body.least_volume(&field) > 0.0 {
                true => Ok(field),
                false => start::smoothed(&specimen, &self.weights, frame).map(|start| start.0),
            }
        };
        let fields: Vec<_> =
            state.fields.par_iter().enumerate().map(carry).collect::<Result<_>>()?;
        let own = Self::about(specimen, self.weights.clone(), &fields);
        Ok((own, FieldState { fields, setup: state.setup.clone() }))
    }

    fn about(specimen: Specimen, weights: Weights, fields: &[Vec<f64>]) -> Self {
        let (loading, blocks) = (Loading::new(&specimen), setup::blocks(&specimen));
        let mut own = Self {
            specimen,
            weights,
            loading,
            blocks,
            mesh_force_error: 0.0,
            ignores_forces: false,
        };
        let noise = own.weights.rms(&own.residuals(fields)).max(LEAST_PRIOR * own.weights.floor);
        let strains = fields.par_iter().map(|field| own.specimen.body.typical_strain(field));
        own.loading.smoothness = (noise / strains.reduce(|| 1e-6, f64::max)).powi(2);
        own
    }

    /// Each parameter of the set-up in words, with its size.
    pub fn setup(&self) -> impl Iterator<Item = (String, f64)> {
        self.blocks.iter().flat_map(|block| block.parameters())
    }

    /// What the set-up adds to a frame's force readings at `values`, and its derivatives.
    pub(super) fn readings(&self, frame: usize, values: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
        let rows = self.specimen.resultants.len();
        let (mut added, mut slopes, mut first) =
            (DVector::zeros(rows), DMatrix::zeros(rows, values.len()), 0);
        for block in &self.blocks {
            let count = block.parameters().len();
            let own = block.readings(frame, &values[first..][..count]);
            added += own.column(0);
            slopes.columns_mut(first, count).copy_from(&own.columns(1, count));
            first += count;
        }
        (added, slopes)
    }

    /// H u − y at each point of each frame.
    pub fn residuals(&self, fields: &[Vec<f64>]) -> Vec<Vec<Point>> {
        fields.par_iter().enumerate().map(|(frame, u)| self.specimen.residuals(frame, u)).collect()
    }

    /// Whether the case lets the mesh be changed.
    pub fn is_refined(&self) -> bool {
        self.specimen.experiment.discretisation == Discretisation::Refined
    }

    /// Suits a mesh that may be changed to the law's compressibility. Returns whether it changed.
    pub fn unlock(&mut self, law: &Law) -> bool {
        self.is_refined() && self.specimen.body.unlock(law.moduli())
    }

    /// `field` brought near the equilibrium of `law`, with its boundary held.
    pub fn relaxed(&self, law: &Law, field: &[f64]) -> Option<Vec<f64>> {
        let body = &self.specimen.body;
        body.relaxed(&Material::new(law, body.kinematics), &self.loading.dissection, field)
    }

    /// Brings the fields whose typical strain exceeds `strain` near the equilibrium of `law`.
    pub fn settle(&self, state: &mut FieldState, law: &Law, strain: f64) {
        state.fields.par_iter_mut().with_min_len(self.frames_in_a_row()).for_each(|field| {
            let is_due = self.specimen.body.typical_strain(field) > strain;
            if is_due && let Some(relaxed) = self.relaxed(law, field) {
                *field = relaxed;
            }
        });
    }

    /// `state` after `change`, or after less of it in a frame where the strain would more than double
    /// or an element come near collapse. A long move ends near the equilibrium of `law`.
    pub fn moved(&self, state: &FieldState, change: &FieldState, law: &Law) -> FieldState {
        let body = &self.specimen.body;
        let add = |start: &[f64], change: &[f64], length: f64| -> Vec<f64> {
            start.iter().zip(change).map(|(u, du)| u + length * du).collect()
        };
        let frame = |(field, change): (&Vec<f64>, &Vec<f64>)| {
            let (strain, least) = (body.strain_of(change, field), body.least_volume(field));
            let lengths =
                std::iter::successors(Some(strain.recip().min(1.0)), |l| Some(BACKTRACKING.0 * l));
            let mut trials = lengths.take(BACKTRACKING.1).map(|length| add(field, change, length));
            let trial = trials.find(|trial| body.least_volume(trial) > KEPT_VOLUME * least);
            let trial = trial.unwrap_or_else(|| field.clone());
            (strain > LONG).then(|| self.relaxed(law, &trial)).flatten().unwrap_or(trial)
        };
        let frames = state.fields.par_iter().zip(&change.fields);
        FieldState {
            fields: frames.with_min_len(self.frames_in_a_row()).map(frame).collect(),
            setup: add(&state.setup, &change.setup, 1.0),
        }
    }

    /// The frames that one thread takes in a row, so that those in work together fit in memory.
    pub fn frames_in_a_row(&self) -> usize {
        let together = (WORKING_BYTES / self.loading.dissection.bytes()).max(1);
        match together >= rayon::current_num_threads() {
            true => 1,
            false => self.weights.points.len().div_ceil(together),
        }
    }
}
