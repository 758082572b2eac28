//! An experiment under the likelihood: its current fields, and how much each point counts.

use super::prior;
use crate::dic::{Cells, Spectrum};
use crate::law::Law;
use crate::loss::{Experiment, Sampling, Specimen};
use crate::mesh::{Mesh, Point, vector};
use crate::numerics::Dissection;
use crate::numerics::dense::quantile;
use crate::physics::{Material, Space};
use crate::{Error, Result};
use nalgebra::DMatrix;
use rayon::prelude::*;

/// No displacement is trusted beyond this fraction of a typical one. Fields fix a law's shape and
/// forces its scale, and the two kinds of information must fit in one double.
const RESOLUTION: f64 = 1e-5;

/// The memory that frames in work together may take.
const WORKING_BYTES: usize = 8 << 30;

/// An experiment while it is being fitted.
pub struct Test<'a> {
    pub specimen: Specimen<'a>,
    /// The current field of each frame.
    pub fields: Vec<Vec<f64>>,
    /// For each frame and point, the inverse of its relative variance, less for an outlier.
    pub weights: Vec<Vec<f32>>,
    /// How the residuals are correlated in space and over the frames.
    pub spectrum: Spectrum,
    /// The noise as stated, or as the static frames show it.
    pub known_noise: Option<f64>,
    /// The error that the mesh is known to make in a force.
    pub force_error: f64,
    /// Whether the measured forces are left out, so that they can be predicted.
    pub ignores_forces: bool,
    /// The least noise that is believed.
    pub(super) floor: f64,
    pub(super) cells: Cells,
    pub(super) dissection: Dissection,
    /// One row for each held unknown, with a one in the column of each resultant that sums it.
    pub(super) sums: DMatrix<f64>,
    pub(super) prior: Vec<Vec<(usize, f64)>>,
    /// The weight of `prior`: (noise/strain)².
    pub(super) smoothness: f64,
    /// The factor by which the prior was tightened.
    pub(super) tightening: f64,
    pub(super) robust: bool,
}

impl<'a> Test<'a> {
    /// `experiment` on `mesh`, starting from smoothed fields. If `robust`, outliers count less.
    pub fn new(experiment: &'a Experiment, mesh: Mesh, robust: bool) -> Result<Self> {
        let mut test = Self::unsolved(experiment, mesh, robust)?;
        let start = |frame: usize| test.start(frame);
        (test.fields, test.weights) =
            (0..test.weights.len()).into_par_iter().map(start).collect::<Result<_>>()?;
        test.smoothness = test.smoothness(test.noise_of(&test.residuals()));
        Ok(test)
    }

    /// The same test, in the same state, on another mesh of its specimen. Its fields may be far
    /// from equilibrium there: see [`Self::settle`].
    pub fn on(&self, mesh: Mesh) -> Result<Self> {
        let (old, d) = (&self.specimen.body.mesh, mesh.dimension);
        let (sampling, nodes) = (Sampling::new(old, &mesh.nodes), mesh.nodes.len() as u32);
        let carry = |field: &Vec<f64>| -> Vec<f64> {
            (0..nodes).flat_map(|n| sampling.read(old, n, field).into_iter().take(d)).collect()
        };
        let mut test = Self::unsolved(self.specimen.experiment, mesh, self.robust)?;
        // Near a singular corner, a field may be inverted between its old quadrature points.
        let fitting = |(frame, field): (usize, Vec<f64>)| {
            let is_sound = test.specimen.body.least_volume(&field) > 0.0;
            if is_sound { Ok(field) } else { test.start(frame).map(|start| start.0) }
        };
        test.fields =
            self.fields.par_iter().map(carry).enumerate().map(fitting).collect::<Result<_>>()?;
        test.tightening = self.tightening;
        (test.weights, test.spectrum) = (self.weights.clone(), self.spectrum.clone());
        test.smoothness = test.smoothness(test.noise_of(&test.residuals()));
        Ok(test)
    }

    fn unsolved(experiment: &'a Experiment, mesh: Mesh, robust: bool) -> Result<Self> {
        let specimen = Specimen::new(experiment, mesh)?;
        let (held, d, frames) =
            (&specimen.held, specimen.body.dimension(), &experiment.measurement.frames);
        let sums = DMatrix::from_fn(held.len(), specimen.resultants.len(), |row, resultant| {
            f64::from(specimen.resultants[resultant].unknowns.binary_search(&held[row]).is_ok())
        });
        let mean_square = |values: &[Point]| {
            values.iter().map(|&u| vector::dot(u, u)).sum::<f64>()
                / (d * values.len().max(1)) as f64
        };
        let typical =
            frames.iter().map(|frame| mean_square(&frame.displacements)).fold(0.0, f64::max).sqrt();
        let cells = Cells::new(&experiment.measurement);
        let at_rest = experiment
            .noise
            .static_frames
            .as_ref()
            .map(|frames| Spectrum::at_rest(&cells, frames, d));
        let mut test = Self {
            fields: Vec::new(),
            weights: Vec::new(),
            known_noise: experiment
                .noise
                .displacement
                .or(at_rest.as_ref().map(Spectrum::deviation)),
            spectrum: at_rest.unwrap_or_default(),
            force_error: 0.0,
            ignores_forces: false,
            floor: RESOLUTION * typical,
            cells,
            dissection: specimen.body.dissection(d, held),
            sums,
            prior: prior::rows(&specimen),
            smoothness: 0.0,
            tightening: 1.0,
            robust,
            specimen,
        };
        test.weights = frames
            .iter()
            .map(|frame| frame.seen.iter().map(|&p| test.prior_weight(p)).collect())
            .collect();
        Ok(test)
    }

    /// `field` brought near the equilibrium of `law`, with its boundary held.
    pub fn relaxed(&self, law: &Law, field: &[f64]) -> Option<Vec<f64>> {
        let body = &self.specimen.body;
        body.relaxed(&Material::new(law, body.kinematics), &self.dissection, field)
    }

    /// Brings the fields whose typical strain exceeds `strain` near the equilibrium of `law`.
    pub fn settle(&mut self, law: &Law, strain: f64) {
        let settled = |field: &Vec<f64>| {
            let is_due = self.specimen.body.typical_strain(field) > strain;
            is_due.then(|| self.relaxed(law, field)).flatten().unwrap_or_else(|| field.clone())
        };
        self.fields =
            self.fields.par_iter().with_min_len(self.frames_in_a_row()).map(settled).collect();
    }

    /// Roughly the bytes that work on one frame holds.
    pub fn bytes(&self) -> usize {
        self.dissection.bytes()
    }

    /// The frames that one thread takes in a row, so that those in work together fit in memory.
    pub fn frames_in_a_row(&self) -> usize {
        let together = (WORKING_BYTES / self.bytes()).max(1);
        if together >= rayon::current_num_threads() {
            1
        } else {
            self.weights.len().div_ceil(together)
        }
    }

    /// Roughly the floating-point operations of one pass.
    pub fn operations(&self) -> f64 {
        4.0 * self.dissection.operations() * self.weights.len() as f64
    }

    /// A frame's first field and weights: smoothed just enough that no element is near collapse.
    fn start(&self, frame: usize) -> Result<(Vec<f64>, Vec<f32>)> {
        let (body, mut weights) = (&self.specimen.body, self.weights[frame].clone());
        let space = Space { dimension: body.dimension(), directional: false };
        let mut width = 2.0;
        let mut field = self.specimen.smoothed(frame, &weights, width)?;
        for _ in 0..12 {
            let judged = self.judged(frame, &self.specimen.residuals(frame, &field), true);
            let moved = judged.iter().zip(&weights).any(|(new, old)| *new < 0.1 * old);
            let mut volumes: Vec<f64> =
                body.gradients(&field).iter().map(|g| 1.0 + space.strain(g)[0]).collect();
            let [least, typical] = [0.0, 0.5].map(|fraction| quantile(&mut volumes, fraction));
            if !moved && least > 0.4 * typical.abs() {
                return Ok((field, weights));
            }
            (weights, width) = if moved { (judged, width) } else { (weights, 2.5 * width) };
            field = self.specimen.smoothed(frame, &weights, width)?;
        }
        let name = &self.specimen.experiment.measurement.frames[frame].name;
        (body.least_volume(&field) > 0.0).then_some((field, weights)).ok_or_else(|| {
            Error::input(format!("{name}: the displacements turn the specimen inside out; check their unit, sign and columns"))
        })
    }
}
