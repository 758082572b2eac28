//! A law's training by Adam, on either back end.
//!
//! The fast path trains on a reduced basis of polynomials for as long as that matches the mesh. Under
//! heavy noise a network grows a kink that no polynomial follows. Training then goes on from the last
//! good check with a pass over the mesh at each step.

use super::reduced::Reduced;
use super::{Adam, Course, GapProblem, Outcome, Run, Trainer};
use crate::Result;
use crate::device::Device;
use crate::fit::{Progress, Verdict};
use crate::law::Law;
use crate::loss::gap::Optimiser;
use crate::numerics::array::HostArray;
use rayon::prelude::*;

/// A law that ends this many times softer than it began has no gradient left, rather than a minimum.
const COLLAPSED: f64 = 1e3;

/// The change of stress, over the last half of the epochs, from which a converged law is in doubt.
const DRIFTING: f64 = 0.1;

/// Where a loss is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ground {
    ReducedBasis,
    /// With the shortcuts of the fast optimiser, after a descent on a reduced basis.
    InterpolatedMesh,
    Mesh,
}

/// A descent from the laws of `problems`, of which main memory takes one. `None` if a law is
/// undefined at its measured strains.
fn trainer<'p>(
    mut problems: Vec<&'p mut GapProblem>,
    units: &[&[f64]],
    (device, ground): (Device, Ground),
) -> Option<Box<dyn Trainer + 'p>> {
    problems.iter_mut().for_each(|problem| problem.rewind());
    match device {
        #[cfg(feature = "torch")]
        device if device != Device::Cpu => {
            super::device::trainer(problems, units, (device, ground))
        }
        _ => {
            let (problem, units) = (problems.pop()?, HostArray::row(units.concat()));
            let (start, options) = (HostArray::row(problem.law.values()), problem.options.clone());
            if ground == Ground::ReducedBasis {
                return Some(Box::new(Adam::new(Reduced::new(problem)?, start, units, &options)));
            }
            problem.interpolate(ground == Ground::InterpolatedMesh);
            let mut adam = Adam::new(problem, start, units, &options);
            adam.is_resumed = ground == Ground::InterpolatedMesh;
            Some(Box::new(adam))
        }
    }
}

/// Trains the laws of `problems`, whose parameters have these `units`.
pub fn train(
    problems: &mut [GapProblem],
    units: &[Vec<f64>],
    device: Device,
    progress: Progress,
) -> Result<Vec<Outcome>> {
    let options = problems[0].options.clone();
    let (course, hurries) = (
        Course::new(problems[0].law.name(), &options, progress),
        options.optimiser == Optimiser::Fastest,
    );
    let starts: Vec<Law> = problems.iter().map(|problem| problem.law.clone()).collect();
    let mut runs: Vec<Run> = starts.iter().map(|law| Run::new(law.values())).collect();
    let units: Vec<&[f64]> = units.iter().map(Vec::as_slice).collect();
    if hurries
        && let Some(mut trainer) =
            trainer(problems.iter_mut().collect(), &units, (device, Ground::ReducedBasis))
    {
        course.begin(&mut *trainer, &mut runs)?;
    }
    problems
        .iter_mut()
        .zip(&runs)
        .for_each(|(problem, run)| problem.law = problem.law.with_values(&run.values));
    let rest =
        runs.iter_mut().zip(problems.iter_mut().zip(units)).filter(|run| course.is_running(run.0));
    let (mut rest, (own, units)): (Vec<_>, (Vec<_>, Vec<_>)) = rest.unzip();
    let ground = if hurries { Ground::InterpolatedMesh } else { Ground::Mesh };
    if !rest.is_empty()
        && let Some(mut trainer) = trainer(own, &units, (device, ground))
    {
        course.finish(&mut *trainer, &mut rest, hurries)?;
    }
    Ok(problems
        .par_iter_mut()
        .zip(runs)
        .zip(&starts)
        .map(|((problem, run), start)| outcome(problem, run, start))
        .collect())
}

/// How `run` ended, which began at `start`. It leaves `problem` with the metric of that law, for the final loss.
fn outcome(problem: &mut GapProblem, run: Run, start: &Law) -> Outcome {
    let (law, epochs) = (problem.law.with_values(&run.values), problem.options.epochs);
    let parameters = problem.adopt(&law);
    problem.interpolate(false);
    problem.rewind();
    problem.refresh(&parameters, false);
    let is_stiff = problem.change(start, &law).is_some_and(|change| change < COLLAPSED);
    let (termination, drift) = run
        .termination(|before| problem.change(&law.with_values(before), &law).filter(|_| is_stiff));
    let drifts = (termination.is_converged() && drift > DRIFTING).then(|| {
        Verdict::Doubtful.finding("still-drifting", format!("The stresses still changed by {:.0}% over the last half of the epochs, slowly, so more epochs would give another law. Under heavy noise these losses reward a law that goes on sharpening; use the likelihood.", 100.0 * drift))
    });
    let ground = match run.reduced {
        None => "on the mesh".into(),
        Some((first, _)) if first < epochs => {
            format!("on a reduced basis for {first} epochs and then on the mesh")
        }
        Some((_, error)) => {
            format!("on a reduced basis within {:.2}% of the mesh's residuals", 100.0 * error)
        }
    };
    let stop = format!("Adam ran {ground}; {termination}");
    Outcome {
        law,
        converged: termination.is_converged(),
        stop,
        history: run.history,
        findings: drifts.into_iter().collect(),
    }
}
