//! The residual operator of an experiment on its mesh.

use super::table::{self, LANES, SHEET, Table, Tabulated};
use super::{Equations, Filter, Layout, LoadSteps, LossOptions, Nodal, Operator, Optimiser};
use crate::Result;
use crate::law::Law;
use crate::loss::Specimen;
use crate::numerics::array::{Array, HostArray};
use crate::numerics::random::{Generator, generator};
use crate::physics::fixed::Prepared;
use crate::physics::{Space, Strain};
use rayon::prelude::*;
use std::collections::VecDeque;

/// The strain that a draw may add, in its noise over the element's length.
const MARGIN: f64 = 6.0;

/// The draws of eq. 38 that stand for all in the fast optimisers.
pub const RECYCLED: usize = 16;

/// The unbalanced forces of measured fields. Its parameters are [`Law::values`].
pub struct Balance<'s> {
    pub specimen: &'s Specimen,
    pub nodal: &'s Nodal<'s>,
    pub equations: Equations,
    pub layout: Layout<HostArray>,
    pub measured: LoadSteps,
    /// The source of the draws.
    pub generator: Generator,
    law: Prepared,
    /// The fields of the last draw, after those of any that are used again in turn.
    disturbed: VecDeque<LoadSteps>,
    recycles: bool,
    pub(super) filter: Option<Filter>,
    table: Option<Table>,
}

impl<'s> Balance<'s> {
    /// The operator for laws like `law`, over the variables of `space`. The load cell has the
    /// standard deviation `force_noise`.
    pub fn new(
        specimen: &'s Specimen,
        nodal: &'s Nodal<'s>,
        force_noise: f64,
        (law, space): (&Law, Space),
        options: &LossOptions,
    ) -> Result<Self> {
        let (body, d, length) =
            (&specimen.body, space.dimension, specimen.body.mesh.element_size());
        let measured = LoadSteps::new(body, space, &nodal.fields, None);
        let equations = Equations::new(specimen, &measured.deformed);
        let places: Vec<_> =
            equations.free.iter().map(|u| (u % d, body.mesh.nodes[u / d])).collect();
        let filter =
            options.filters().then(|| Filter::new(&places, options.alpha * length)).transpose()?;
        let table = (space == SHEET && options.optimiser == Optimiser::Fastest).then(|| {
            let strains = measured.deformed.iter().flat_map(|step| &step.strains);
            Table::new(strains, MARGIN * nodal.level / length, body.kinematics)
        });
        Ok(Self {
            layout: equations.layout(specimen, force_noise, nodal.share),
            generator: generator(0, 0),
            law: Prepared::new(law.clone()),
            disturbed: VecDeque::new(),
            recycles: false,
            specimen,
            nodal,
            equations,
            measured,
            filter,
            table,
        })
    }

    /// The variables of the strains.
    pub fn space(&self) -> Space {
        self.measured.deformed[0].space
    }

    /// If `wanted`, reads the law from a lattice and uses a few draws of eq. 38 again and again.
    pub fn interpolate(&mut self, wanted: bool) {
        self.measured.interpolate(&self.specimen.body, wanted);
        (self.disturbed, self.recycles) = (VecDeque::new(), wanted);
    }

    /// Takes parameters to be those of a law like `law`.
    pub fn adopt(&mut self, law: &Law) {
        self.law = Prepared::new(law.clone());
    }

    /// Reads the present network in double precision, which is slower, as a reference.
    #[cfg(all(test, feature = "torch"))]
    pub fn in_double_precision(self) -> Self {
        Self { law: Prepared::general(self.law.law), table: None, ..self }
    }

    fn set(&mut self, parameters: &HostArray) {
        self.law = self.law.with_values(&parameters.data);
    }

    /// The measured fields with a fresh draw of the noise, times `factor`.
    pub fn draw(&mut self, factor: f64) -> LoadSteps {
        let noise = self.nodal.draw(&mut self.generator, factor);
        LoadSteps::new(&self.specimen.body, self.space(), &self.nodal.fields, Some(&noise))
    }

    /// The internal forces at `steps` of `width` laws, one a row, whose ∂W/∂z at some strains are
    /// `gradients`: by strain, variable and law.
    pub fn columns(
        &self,
        steps: &LoadSteps,
        width: usize,
        gradients: &(dyn Fn(&[Strain]) -> Vec<f64> + Sync),
    ) -> HostArray {
        let (body, equations) = (&self.specimen.body, &self.equations);
        let mut out = HostArray::zeros([1, steps.deformed.len(), width, equations.len()]);
        out.data.par_chunks_mut(width * equations.len()).enumerate().for_each(|(step, rows)| {
            let forces = steps.deformed[step].forces_of_many(body, width, gradients);
            for (row, entries) in rows.chunks_mut(equations.len()).enumerate() {
                equations.gather(step, entries, |unknown| forces[unknown * width + row]);
            }
        });
        out
    }

    fn tabulated(&mut self, law: &Tabulated, factor: f64, out: &mut HostArray) {
        let (body, equations, [_, _, draws, entries]) =
            (&self.specimen.body, &self.equations, out.shape());
        // The first lane stays without noise.
        let mut noise =
            vec![vec![[[0.0; LANES]; 2]; body.mesh.nodes.len()]; (draws + 1).div_ceil(LANES)];
        for lane in 1..=draws {
            let slots = noise[lane / LANES].as_flattened_mut().iter_mut();
            let draw = self.nodal.draw(&mut self.generator, factor);
            slots.zip(draw).for_each(|(lanes, b)| lanes[lane % LANES] = b as f32);
        }
        let (fields, unit) = (&self.nodal.fields, law.unit / factor);
        out.data.par_chunks_mut(draws * entries).enumerate().for_each(|(step, rows)| {
            let (mut rows, mut measured) = (rows.chunks_mut(entries), Vec::new());
            for (block, noise) in noise.iter().enumerate() {
                let forces = table::forces(law, body, &fields[step], noise).into_flattened();
                if block == 0 {
                    measured = forces.iter().map(|lanes| lanes[0]).collect();
                }
                for (lane, row) in (usize::from(block == 0)..LANES).zip(&mut rows) {
                    equations
                        .gather(step, row, |u| f64::from(forces[u][lane] - measured[u]) * unit);
                }
            }
        });
    }
}

impl Operator for Balance<'_> {
    type Array = HostArray;

    fn layout(&self) -> &Layout<HostArray> {
        &self.layout
    }

    fn residuals(&mut self, parameters: &HostArray) -> HostArray {
        self.set(parameters);
        self.measured
            .forces(&self.specimen.body, &self.equations, &self.law)
            .minus(&self.layout.loads)
    }

    fn disturbed(&mut self, parameters: &HostArray) -> HostArray {
        self.set(parameters);
        let due = self.disturbed.len() >= if self.recycles { RECYCLED } else { 1 };
        let oldest = self.disturbed.pop_front_if(|_| due).filter(|_| self.recycles);
        let mut steps = oldest.unwrap_or_else(|| {
            let mut steps = self.draw(1.0);
            steps.interpolate(&self.specimen.body, self.recycles);
            steps
        });
        let forces = steps.forces(&self.specimen.body, &self.equations, &self.law);
        self.disturbed.push_back(steps);
        forces.minus(&self.layout.loads)
    }

    fn pull_back(&self, measured: &HostArray, disturbed: Option<&HostArray>) -> HostArray {
        let pull = |steps: &LoadSteps, entries| {
            steps.pull_back(&self.specimen.body, &self.equations, &self.law, entries)
        };
        match self.disturbed.back().zip(disturbed) {
            Some((steps, entries)) => pull(&self.measured, measured).plus(&pull(steps, entries)),
            None => pull(&self.measured, measured),
        }
    }

    /// K b is a difference over a draw that is shrunk to the floor of the noise. A force that is
    /// not finite, because a draw passes a pole of the law, counts as unchanged.
    fn perturbations(
        &mut self,
        parameters: &HostArray,
        draws: usize,
        linearised: bool,
    ) -> HostArray {
        self.set(parameters);
        let factor = if linearised { self.nodal.floor / self.nodal.level } else { 1.0 };
        let entries = self.equations.len();
        let mut out = HostArray::zeros([1, self.nodal.fields.len(), draws, entries]);
        if let Some(law) = self.table.as_mut().and_then(|table| table.of(&self.law)) {
            self.tabulated(&law, factor, &mut out);
            return out;
        }
        let measured = self.measured.forces(&self.specimen.body, &self.equations, &self.law);
        for draw in 0..draws {
            let forces = self.draw(factor).forces(&self.specimen.body, &self.equations, &self.law);
            let changes = forces.minus(&measured).data;
            for (rows, changes) in out.data.chunks_mut(draws * entries).zip(changes.chunks(entries))
            {
                let pairs = rows[draw * entries..].iter_mut().zip(changes);
                pairs
                    .filter(|pair| pair.1.is_finite())
                    .for_each(|(z, change)| *z = change / factor);
            }
        }
        out
    }

    fn filter(&self, residuals: &HostArray, transposed: bool) -> HostArray {
        self.filter
            .as_ref()
            .map_or_else(|| residuals.clone(), |filter| filter.apply(residuals, transposed))
    }
}
