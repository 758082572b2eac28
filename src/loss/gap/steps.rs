//! The fields of all load steps: from a law to their residuals, and back.

use super::Equations;
use crate::numerics::array::HostArray;
use crate::physics::fixed::{Deformed, Interpolant, Prepared, Sites};
use crate::physics::{Body, Space};
use rayon::prelude::*;

/// A field for each load step.
pub struct LoadSteps {
    pub deformed: Vec<Deformed>,
    sites: Sites,
    /// Stands in for `sites`, if there is one.
    grid: Option<Interpolant>,
}

impl LoadSteps {
    pub(super) fn new(
        body: &Body,
        space: Space,
        fields: &[Vec<f64>],
        noise: Option<&[f64]>,
    ) -> Self {
        let deform = |field: &Vec<f64>| match noise {
            Some(noise) => {
                let moved: Vec<f64> = field.iter().zip(noise).map(|(u, b)| u + b).collect();
                Deformed::new(body, space, &moved, Some(field))
            }
            None => Deformed::new(body, space, field, None),
        };
        let deformed: Vec<Deformed> = fields.par_iter().map(deform).collect();
        let strains = deformed.iter().flat_map(|step| &step.strains).copied().collect();
        Self { deformed, sites: Sites::new(strains, space, body.kinematics), grid: None }
    }

    /// Reads laws from a lattice from now on, if `wanted` and if that is cheaper.
    pub(super) fn interpolate(&mut self, body: &Body, wanted: bool) {
        let grid =
            || Interpolant::new(self.sites.strains(), self.deformed[0].space, body.kinematics);
        self.grid = wanted.then(grid).flatten();
    }

    /// The internal forces at each entry.
    pub(super) fn forces(
        &mut self,
        body: &Body,
        equations: &Equations,
        law: &Prepared,
    ) -> HostArray {
        let gradients = match &mut self.grid {
            Some(grid) => grid.gradients(law),
            None => self.sites.gradients(law),
        };
        let steps = self.deformed.len();
        let mut out = HostArray::zeros([1, steps, 1, equations.len()]);
        let pairs = out
            .data
            .par_chunks_mut(equations.len())
            .zip(gradients.par_chunks(gradients.len() / steps));
        pairs.enumerate().for_each(|(step, (entries, gradients))| {
            let forces = self.deformed[step].forces(body, gradients);
            equations.gather(step, entries, |unknown| forces[unknown]);
        });
        out
    }

    pub(super) fn pull_back(
        &self,
        body: &Body,
        equations: &Equations,
        law: &Prepared,
        entries: &HostArray,
    ) -> HostArray {
        let size = body.volumes().len() * self.deformed[0].space.count();
        let mut weights = vec![0.0; size * self.deformed.len()];
        weights.par_chunks_mut(size).enumerate().for_each(|(step, weights)| {
            let forces = equations.scatter(step, entries.matrix(0, step));
            self.deformed[step].pull_back(body, &forces, weights);
        });
        HostArray::row(match &self.grid {
            Some(grid) => grid.pull_back(law, &weights),
            None => self.sites.pull_back(law, &weights),
        })
    }
}
