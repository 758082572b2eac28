//! The equations of equilibrium that a test can check: from nodal forces to residuals.

use super::Layout;
use crate::loss::Specimen;
use crate::numerics::array::{Array, HostArray};
use crate::physics::fixed::Deformed;

/// A free unknown's force vanishes, and the forces of a measured set sum to its reading.
pub struct Equations {
    /// The unknowns whose tractions are known, ascending.
    pub free: Vec<usize>,
    sums: Vec<Vec<usize>>,
    unknowns: usize,
    /// For each step and entry: zero where a collapsed element takes part, else one.
    kept: HostArray,
}

impl Equations {
    /// The equations of `specimen` with its `steps`.
    pub fn new(specimen: &Specimen, steps: &[Deformed]) -> Self {
        let (body, d) = (&specimen.body, specimen.body.dimension());
        let is_free = |unknown: &usize| specimen.held.binary_search(unknown).is_err();
        let free: Vec<usize> = (0..body.unknowns()).filter(is_free).collect();
        let sums: Vec<_> = specimen.resultants.iter().map(|r| r.unknowns.clone()).collect();
        let mut kept = Vec::new();
        for step in steps {
            let mut spoilt = vec![false; body.mesh.nodes.len()];
            let nodes =
                step.collapsed.iter().flat_map(|&element| &body.mesh.elements[element].nodes);
            nodes.for_each(|&node| spoilt[node] = true);
            let sound = |unknown: &usize| !spoilt[unknown / d];
            let entries =
                free.iter().map(sound).chain(sums.iter().map(|sum| sum.iter().all(sound)));
            kept.extend(entries.map(f64::from));
        }
        let kept = HostArray::new([1, steps.len(), 1, free.len() + sums.len()], kept);
        Self { free, sums, unknowns: body.unknowns(), kept }
    }

    /// The entries of one step's residual.
    pub fn len(&self) -> usize {
        self.free.len() + self.sums.len()
    }

    /// The layout of `specimen` as the only test of a fit.
    pub fn layout(
        &self,
        specimen: &Specimen,
        force_noise: f64,
        noise_share: f64,
    ) -> Layout<HostArray> {
        let steps = self.kept.shape()[1];
        let entries = |free: f64, reactions: &dyn Fn(usize) -> f64| {
            let reactions = (0..self.sums.len()).map(reactions);
            std::iter::repeat_n(free, self.free.len()).chain(reactions).collect::<Vec<_>>()
        };
        let loads = (0..steps).flat_map(|t| entries(0.0, &|r| specimen.resultants[r].values[t]));
        let loads = HostArray::new(self.kept.shape(), loads.collect()).times(&self.kept);
        Layout {
            free: self.free.len(),
            is_free: self.kept.times(&HostArray::row(entries(1.0, &|_| 0.0))),
            is_reaction: self.kept.times(&HostArray::row(entries(0.0, &|_| 1.0))),
            sensor: HostArray::row(entries(0.0, &|_| force_noise * force_noise)),
            noise_share: HostArray::row(vec![noise_share]),
            load_squares: HostArray::row(vec![loads.data.iter().map(|load| load * load).sum()]),
            loads,
            steps,
        }
    }

    /// Writes the entries of one `step`, given the force at each unknown.
    #[inline]
    pub fn gather(&self, step: usize, entries: &mut [f64], force: impl Fn(usize) -> f64) {
        let (free, sums) = entries.split_at_mut(self.free.len());
        free.iter_mut().zip(&self.free).for_each(|(entry, &unknown)| *entry = force(unknown));
        for (entry, unknowns) in sums.iter_mut().zip(&self.sums) {
            *entry = unknowns.iter().map(|&unknown| force(unknown)).sum();
        }
        entries.iter_mut().zip(self.kept.matrix(0, step)).for_each(|(entry, kept)| *entry *= kept);
    }

    /// The transpose of [`Self::gather`].
    pub fn scatter(&self, step: usize, entries: &[f64]) -> Vec<f64> {
        let mut forces = vec![0.0; self.unknowns];
        let mut kept =
            entries.iter().zip(self.kept.matrix(0, step)).map(|(entry, kept)| entry * kept);
        self.free.iter().zip(&mut kept).for_each(|(&unknown, entry)| forces[unknown] = entry);
        for (unknowns, entry) in self.sums.iter().zip(kept) {
            unknowns.iter().for_each(|&unknown| forces[unknown] += entry);
        }
        forces
    }
}
