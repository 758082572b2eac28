//! Many trainings as one batch on libtorch.

mod landscape;
mod reduced;

pub use landscape::trainer;

use super::GapProblem;
use super::identification::Setup;
use super::training::train;
use crate::device::Device;
use crate::fit::journal::Journal;
use crate::fit::{Fit, Options, Progress};
use crate::law::Architecture;
use crate::loss::{Data, Experiment};
use crate::{Error, Result};
use rayon::prelude::*;

/// Numbers held for each site and each neuron, and for each site besides. They cover the second
/// derivatives of a thickness under plane stress.
const PER_SITE: (usize, usize) = (12, 300);

/// The copies of a refresh's draws, and the rows of a reduced basis with their copies.
const PER_UNKNOWN: (usize, usize) = (5, 500);

/// An estimate from above of the bytes that one run takes on a device.
pub fn footprint(data: &Data, options: &Options) -> usize {
    let (details, usual) = (&options.details, Architecture::DEFAULT);
    let neurons = details.depth.unwrap_or(usual.depth) * details.width.unwrap_or(usual.width);
    let draws = if options.loss.samples_noise() { options.loss.draws } else { 0 };
    let numbers = |Experiment { mesh, measurement, .. }: &Experiment| {
        let points: usize = mesh.elements.iter().map(|e| e.shape.quadrature().len()).sum();
        let unknowns = mesh.nodes.len() * mesh.dimension;
        measurement.frames.len()
            * (points * (PER_SITE.0 * neurons + PER_SITE.1)
                + unknowns * (PER_UNKNOWN.0 * draws + PER_UNKNOWN.1))
    };
    size_of::<f64>() * data.experiments.iter().map(numbers).sum::<usize>()
}

/// The fits of `runs`, trained together on `device`. Each [`Options::is_training`], and they differ
/// in nothing but their measured values, noise levels and seeds. An error in one is that of all.
pub fn identify_together(
    runs: Vec<(Data, &Options)>,
    device: Device,
    progress: Progress,
) -> Result<Vec<Fit>> {
    let quiet = || Journal::new(&|_| Ok(()));
    let setups =
        runs.into_par_iter().map(|(data, options)| Setup::new(data, options, &mut quiet()));
    let setups: Vec<Setup> = setups.collect::<Result<_>>()?;
    let data: Vec<_> = setups.par_iter().map(Setup::data).collect::<Result<_>>()?;
    let start = |k: usize| setups[k].network(&data[k], setups[k].family(&data[k], &quiet())?);
    let (mut problems, units): (Vec<_>, Vec<_>) =
        (0..setups.len()).into_par_iter().map(start).collect::<Result<_>>()?;
    let layout = |problem: &GapProblem| (problem.law.has_fibres(), problem.law.values().len());
    if problems.iter().any(|problem| layout(problem) != layout(&problems[0])) {
        return Err(Error::input("the runs of a batch differ in their fibres"));
    }
    let outcomes = device.guard(|| train(&mut problems, &units, device, progress))??;
    let ends = problems.into_par_iter().zip(outcomes).zip(&setups);
    Ok(ends.map(|((problem, outcome), setup)| setup.fit(problem, outcome)).collect())
}
