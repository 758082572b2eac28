//! A batch of like problems on a device. Within a stretch of steps only a refresh talks to the host,
//! unless the fit has curves too, which the host solves.

use super::reduced::ReducedBatch;
use crate::device::stack;
use crate::device::{Device, Model, Precision, Tensor};
use crate::fit::gap::training::Ground;
use crate::fit::gap::{Adam, GapProblem, Trainer};
use crate::law::Law;
use crate::loss::gap::device::Batch;
use crate::loss::gap::{Landscape, Loss};
use crate::numerics::array::{Array, HostArray};
use crate::physics::fixed::PATIENCE;
use std::rc::Rc;

/// The first stream of the draws that reduced bases take on the host, apart from the device's.
const HOST_STREAM: u64 = 3000;

/// The twin of a [`GapProblem`] for each run.
struct Problems<'p, 's> {
    problems: Vec<&'p mut GapProblem<'s>>,
    device: Device,
    /// For each experiment.
    losses: Vec<Loss<Batch<'s>>>,
    /// The same, or none if each step passes over the mesh.
    reduced: Vec<ReducedBatch>,
    bounds: Option<[Tensor; 2]>,
    /// The readings for which a thickness under plane stress is kept.
    patience: usize,
}

/// A descent from the laws of `problems`, whose parameters have these `units`. `None` if a law is
/// undefined at its measured strains.
pub fn trainer<'p>(
    mut problems: Vec<&'p mut GapProblem>,
    units: &[&[f64]],
    (device, ground): (Device, Ground),
) -> Option<Box<dyn Trainer + 'p>> {
    let (laws, options): (Vec<&Law>, _) =
        (problems.iter().map(|problem| &problem.law).collect(), problems[0].options.clone());
    let model = Rc::new(Model::new(device, &laws, Precision::Single));
    let loss = |experiment: usize| {
        let runs: Vec<_> = problems.iter().map(|run| &run.losses[experiment].operator).collect();
        Loss::new(Batch::new(model.clone(), &runs, &options), &options)
    };
    let losses: Vec<_> = (0..problems[0].losses.len()).map(loss).collect();
    let bounds = match laws[0] {
        Law::Formula(formula) => {
            let (lower, upper): (Vec<_>, _) = formula.parameters.iter().map(|p| p.range()).unzip();
            Some([lower, upper].map(|ends| device.upload(&ends, &[ends.len()])))
        }
        Law::Network(_) => None,
    };
    let values: Vec<f64> = laws.iter().flat_map(|law| law.values()).collect();
    let [start, units] = [values, units.concat()]
        .map(|all| device.upload(&all, &[laws.len(), 1, 1, units[0].len()]));

    problems.iter_mut().for_each(|problem| problem.draw_from(HOST_STREAM));
    let reduced = losses.iter().enumerate().filter(|_| ground == Ground::ReducedBasis);
    let reduced = reduced
        .map(|(k, loss)| ReducedBatch::new(&mut problems, k, &loss.operator))
        .collect::<Option<_>>()?;
    let is_resumed = ground == Ground::InterpolatedMesh;
    let patience = if is_resumed { PATIENCE } else { 1 };
    let mut adam = Adam::new(
        Problems { problems, device, losses, reduced, bounds, patience },
        start,
        units,
        &options,
    );
    adam.is_resumed = is_resumed;
    Some(Box::new(adam))
}

impl Landscape for Problems<'_, '_> {
    type Array = Tensor;

    fn refresh(&mut self, parameters: &Tensor, first: bool) {
        for loss in &mut self.losses {
            loss.operator.keep_thickness(self.patience);
            loss.refresh(parameters, first);
        }
        for (reduced, loss) in self.reduced.iter_mut().zip(&self.losses) {
            reduced.refresh(&mut self.problems, loss);
        }
        if !self.problems[0].curves.is_empty() {
            let costs: Vec<_> = self.losses.iter().map(|loss| loss.of_loads().download()).collect();
            for (run, problem) in self.problems.iter_mut().enumerate() {
                problem.weigh_curves(costs.iter().map(|costs| costs[run]).sum());
            }
        }
    }

    fn slope(&mut self, parameters: &Tensor) -> (Tensor, Tensor) {
        let mut parts: Vec<_> = match self.reduced.is_empty() {
            true => self.losses.iter_mut().map(|loss| loss.slope(parameters)).collect(),
            false => self.reduced.iter_mut().filter_map(|own| own.slope(parameters)).collect(),
        };
        if !self.problems[0].curves.is_empty() {
            let runs = self.problems.iter().zip(parameters.rows());
            let curves =
                runs.map(|(run, values)| run.with_curves(&run.law.with_values(&values), vec![]));
            let (losses, gradients): (Vec<HostArray>, Vec<_>) = curves.unzip();
            parts.push((stack(self.device, &losses), stack(self.device, &gradients)));
        }
        let first = parts.swap_remove(0);
        parts.into_iter().fold(first, |sum, part| (sum.0 + part.0, sum.1 + part.1))
    }

    fn confine(&self, parameters: &mut Tensor) {
        if let Some([lower, upper]) = &self.bounds {
            *parameters = parameters.clamped(lower, upper);
        }
    }

    fn errors(&mut self, parameters: &Tensor) -> Vec<f64> {
        let pairs = self.reduced.iter_mut().zip(&mut self.losses);
        let errors: Vec<_> = pairs.map(|(own, loss)| own.errors(loss, parameters)).collect();
        let largest =
            |run| errors.iter().map(|errors: &Vec<f64>| errors[run]).max_by(f64::total_cmp);
        (0..self.problems.len()).filter_map(largest).collect()
    }
}
