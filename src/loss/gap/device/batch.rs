//! The residual operator of many runs of one experiment, which differ in their noise and their laws.

use super::Sites;
use crate::device::stack;
use crate::device::{Device, Model, Sparse, Tensor};
use crate::loss::gap::{Balance, Layout, LossOptions, Nodal, Operator};
use crate::numerics::array::Array;
use crate::numerics::array::HostArray;
use crate::numerics::random::Generator;
use crate::physics::fixed::COLLAPSED;
use crate::physics::{Kinematics, Material, Space};
use nalgebra_sparse::{CooMatrix, CsrMatrix};
use rayon::prelude::*;
use std::rc::Rc;

/// The sites up to which several draws go through a card together.
const SITES_AT_ONCE: usize = 1 << 19;

/// The most draws that are sent ahead for single epochs.
const MOST_STOCKED: usize = 256;

/// The twin of [`Balance`]. The host draws the noise, from the same models and seeds, and sends it
/// once for each refresh.
pub struct Batch<'s> {
    pub model: Rc<Model>,
    pub closure: Kinematics,
    layout: Layout<Tensor>,
    space: Space,
    /// From a field to ∇u, by entry and point; from P in that order to the residual; its transpose.
    gradient: Sparse,
    divergence: [Sparse; 2],
    filter: Option<[Sparse; 2]>,
    /// One at the entries that count.
    kept: Tensor,
    measured: LoadSteps,
    disturbed: Option<LoadSteps>,
    sources: Vec<(&'s Nodal<'s>, Generator)>,
    /// Draws for the coming epochs, the next one last, and how many are sent at a time.
    stock: (Vec<Tensor>, usize),
}

/// Fields at their quadrature points.
struct LoadSteps {
    /// ∇u [run, step, draw, entry, point].
    gradients: Tensor,
    /// ∂z/∂F, with the variable after the run.
    slopes: Tensor,
    sites: Sites,
}

/// The maps from a field to ∇u, and from P to the residual.
fn mesh_maps(balance: &Balance) -> [CsrMatrix<f64>; 2] {
    let (body, equations) = (&balance.specimen.body, &balance.equations);
    let (d, points, mut rows) =
        (body.dimension(), body.volumes().len(), vec![vec![]; body.unknowns()]);
    let sums = balance.specimen.resultants.iter().map(|resultant| resultant.unknowns.as_slice());
    for (row, unknowns) in equations.free.chunks(1).chain(sums).enumerate() {
        unknowns.iter().for_each(|&unknown| rows[unknown].push(row));
    }
    let mut gradient = CooMatrix::new(d * d * points, body.unknowns());
    let mut divergence = CooMatrix::new(equations.len(), d * d * points);
    for (index, element) in body.mesh.elements.iter().enumerate() {
        for (point, shapes) in body.points(index).zip(body.slopes(index)) {
            for (node, shape) in element.nodes.iter().zip(shapes) {
                for entry in 0..d * d {
                    let (place, unknown) = (entry * points + point, node * d + entry / d);
                    gradient.push(place, unknown, shape[entry % d]);
                    let weight = shape[entry % d] * body.volumes()[point];
                    rows[unknown].iter().for_each(|&row| divergence.push(row, place, weight));
                }
            }
        }
    }
    [&gradient, &divergence].map(CsrMatrix::from)
}

/// Each variable, from ∇u.
fn variables(space: Space, gradients: &Tensor) -> Vec<Tensor> {
    let mut variables = Vec::new();
    space.variables(&gradients.slices(3), |z| variables.push(z));
    variables
}

impl LoadSteps {
    /// A point that has collapsed takes its gradient from `fallback`.
    fn new(
        (model, space, closure): (&Rc<Model>, Space, Kinematics),
        gradients: &Tensor,
        fallback: &Tensor,
    ) -> Self {
        let growth = variables(space, gradients)[0].widened(3);
        let gradients = growth.choose(COLLAPSED - 1.0, gradients, fallback).variable();
        let z = variables(space, &gradients);
        let slopes: Vec<Tensor> = z.iter().map(|z| z.gradient(&gradients)).collect();
        let shape = gradients.lengths();
        let strains = Tensor::stacked(&z, 1).fixed();
        let strains = strains.reshaped(&[shape[0], z.len(), shape[1] * shape[2] * shape[4]]);
        let sites = Sites::new(model.clone(), strains, closure);
        Self { gradients: gradients.fixed(), slopes: Tensor::stacked(&slopes, 1), sites }
    }

    /// P [run, step, draw, entry and point], where `read` gives ∂W/∂z.
    fn stresses(&mut self, read: fn(&mut Sites, &Tensor) -> Tensor, parameters: &Tensor) -> Tensor {
        let ([runs, .., count], mut shape) = (parameters.shape(), self.slopes.lengths());
        let entries = std::mem::replace(&mut shape[4], 1);
        let gradients = read(&mut self.sites, &parameters.reshaped(&[runs, count]));
        let stresses = (gradients.reshaped(&shape) * &self.slopes).total(1);
        stresses.reshaped(&[runs, shape[2], shape[3], entries * shape[5]])
    }

    /// The derivative of `weights` · P in the parameters.
    fn pull_back(&self, weights: &Tensor) -> Tensor {
        let weights = weights.reshaped(&self.gradients.lengths()).widened(1);
        let (weights, s) = ((weights * &self.slopes).total(4), self.slopes.lengths());
        let gradient = self.sites.pull_back(&weights.reshaped(&[s[0], s[1], s[2] * s[3] * s[5]]));
        gradient.widened(1).widened(1)
    }
}

impl<'s> Batch<'s> {
    /// The operators `runs`, which share a mesh, for the laws of `model` under the loss `options`.
    pub fn new(model: Rc<Model>, runs: &[&Balance<'s>], options: &LossOptions) -> Self {
        let (first, device) = (runs[0], model.device);
        let (body, space, steps) = (&first.specimen.body, first.space(), first.nodal.fields.len());
        let stacked = |part: fn(&Layout<HostArray>) -> &HostArray| {
            stack(device, runs.iter().map(|run| part(&run.layout)))
        };
        let layout = Layout {
            free: first.layout.free,
            is_free: stacked(|layout| &layout.is_free),
            is_reaction: stacked(|layout| &layout.is_reaction),
            loads: stacked(|layout| &layout.loads),
            sensor: stacked(|layout| &layout.sensor),
            noise_share: stacked(|layout| &layout.noise_share),
            load_squares: stacked(|layout| &layout.load_squares),
            steps: first.layout.steps,
        };
        let both = |map: CsrMatrix<f64>| [&map, &map.transpose()].map(|m| Sparse::new(device, m));
        let [gradient, divergence] = mesh_maps(first);
        let gradient = Sparse::new(device, &gradient);
        let fields: Vec<f64> = runs.iter().flat_map(|run| run.nodal.fields.concat()).collect();
        let fields = device.upload(&fields, &[runs.len(), steps, 1, body.unknowns()]);
        let shape = [runs.len(), steps, 1, space.dimension.pow(2), body.volumes().len()];
        let closure = Material::new(&model.law, body.kinematics).closure;
        let (gradients, rest) =
            (gradient.apply(&fields).reshaped(&shape), device.upload(&[0.0], &[1]));
        Self {
            measured: LoadSteps::new((&model, space, closure), &gradients, &rest),
            divergence: both(divergence),
            filter: first.filter.as_ref().map(|filter| both(filter.matrix(first.equations.len()))),
            kept: &layout.is_free + &layout.is_reaction,
            disturbed: None,
            sources: runs.iter().map(|run| (run.nodal, run.generator.clone())).collect(),
            stock: (Vec::new(), options.refresh.min(options.epochs).min(MOST_STOCKED)),
            model,
            closure,
            layout,
            space,
            gradient,
        }
    }

    /// Lets a PANN keep the measured fields' thickness for so many `readings`.
    pub fn keep_thickness(&mut self, readings: usize) {
        self.measured.sites.patience = readings;
    }

    /// Fresh draws [run, 1, draw, unknown], each run's times its `factor`.
    fn noise(&mut self, draws: usize, factor: &(dyn Fn(&Nodal) -> f64 + Sync)) -> Tensor {
        let draw = |(nodal, generator): &mut (&Nodal, Generator)| -> Vec<f64> {
            (0..draws).flat_map(|_| nodal.draw(generator, factor(nodal))).collect()
        };
        let noise: Vec<Vec<f64>> = self.sources.par_iter_mut().map(draw).collect();
        self.model.device.upload(&noise.concat(), &[noise.len(), 1, draws, noise[0].len() / draws])
    }

    /// The measured fields with each draw of `noise`.
    fn moved(&self, noise: &Tensor) -> LoadSteps {
        let (own, draws) = (&self.measured.gradients, noise.shape()[2]);
        let s = own.lengths();
        let added = self.gradient.apply(noise).reshaped(&[s[0], 1, draws, s[3], s[4]]);
        let mut steps =
            LoadSteps::new((&self.model, self.space, self.closure), &(added + own), own);
        steps.sites.volume = self.measured.sites.volume.as_ref().map(|volume| {
            let volume = volume.reshaped(&[s[0], s[1], 1, s[4]]);
            volume.repeated(&[s[0], s[1], draws, s[4]]).reshaped(&[s[0], s[1] * draws * s[4]])
        });
        steps
    }

    fn forces(&self, stresses: &Tensor) -> Tensor {
        self.divergence[0].apply(stresses) * &self.kept
    }
}

impl Operator for Batch<'_> {
    type Array = Tensor;

    fn layout(&self) -> &Layout<Tensor> {
        &self.layout
    }

    fn residuals(&mut self, parameters: &Tensor) -> Tensor {
        let stresses = self.measured.stresses(Sites::gradients, parameters);
        self.forces(&stresses) - &self.layout.loads
    }

    fn disturbed(&mut self, parameters: &Tensor) -> Tensor {
        self.disturbed = None;
        if self.stock.0.is_empty() {
            self.stock.0 = self.noise(self.stock.1, &|_| 1.0).slices(2).into_iter().rev().collect();
        }
        let noise = self.stock.0.remove(self.stock.0.len() - 1);
        let mut steps = self.moved(&noise.widened(2));
        let stresses = steps.stresses(Sites::gradients, parameters);
        self.disturbed = Some(steps);
        self.forces(&stresses) - &self.layout.loads
    }

    fn pull_back(&self, measured: &Tensor, disturbed: Option<&Tensor>) -> Tensor {
        let pull = |steps: &LoadSteps, entries: &Tensor| {
            steps.pull_back(&self.divergence[1].apply(&(entries * &self.kept)))
        };
        match self.disturbed.as_ref().zip(disturbed) {
            Some((steps, entries)) => pull(&self.measured, measured) + pull(steps, entries),
            None => pull(&self.measured, measured),
        }
    }

    fn perturbations(&mut self, parameters: &Tensor, draws: usize, linearised: bool) -> Tensor {
        let factor = |nodal: &Nodal| if linearised { nodal.floor / nodal.level } else { 1.0 };
        let (noise, device) = (self.noise(draws, &factor), self.model.device);
        let factors: Vec<f64> = self.sources.iter().map(|source| factor(source.0)).collect();
        let factors = device.upload(&factors, &[factors.len(), 1, 1, 1]);
        let measured = self.measured.stresses(Sites::glance, parameters);
        let s = self.measured.gradients.lengths();
        let together =
            if device == Device::TorchCpu { 1 } else { SITES_AT_ONCE / (s[0] * s[1] * s[4]) };
        let changes = (0..draws).step_by(together.max(1)).map(|first| {
            let mut steps = self.moved(&noise.part(2, first..draws.min(first + together.max(1))));
            self.forces(&(steps.stresses(Sites::glance, parameters) - &measured)).finite_or_zero()
        });
        Tensor::joined(&changes.collect::<Vec<_>>(), 2) / factors
    }

    fn filter(&self, residuals: &Tensor, transposed: bool) -> Tensor {
        let apply = |filter: &[Sparse; 2]| filter[usize::from(transposed)].apply(residuals);
        self.filter.as_ref().map_or_else(|| residuals.clone(), apply)
    }
}
