//! The reduced bases of one experiment in every run of a batch. The host expands them, and the device
//! weighs and reads them. Shorter ones are filled with zeros.

use crate::device::Tensor;
use crate::device::stack;
use crate::fit::gap::GapProblem;
use crate::fit::gap::reduced::ReducedLoss;
use crate::loss::gap::device::{Batch, Sites};
use crate::loss::gap::{Expansion, Forms, Loss, Operator};
use crate::numerics::array::HostArray;
use crate::numerics::array::{Array, Axis};
use crate::physics::Variations;
use crate::physics::fixed::PATIENCE;
use rayon::prelude::*;

/// The twin of a [`ReducedLoss`] for each run.
pub struct ReducedBatch {
    experiment: usize,
    experiments: Vec<ReducedLoss>,
    sites: Sites,
    /// From ∂W/∂z at the anchors to the coefficients, and the one that follows those.
    projection: Tensor,
    constant: Tensor,
    columns: Tensor,
    forms: Option<Forms<Tensor>>,
}

impl ReducedBatch {
    /// `None` if a run's law is undefined at its measured strains.
    pub fn new(problems: &mut [&mut GapProblem], experiment: usize, batch: &Batch) -> Option<Self> {
        let own =
            |run: &mut &mut GapProblem| ReducedLoss::new(&mut run.losses[experiment], &run.law);
        let experiments: Vec<ReducedLoss> =
            problems.par_iter_mut().map(own).collect::<Option<_>>()?;
        let (device, runs) = (batch.model.device, experiments.len());
        let count = experiments[0].reduced.anchors.space.count();
        let stacked = |part: &dyn Fn(&ReducedLoss) -> HostArray| {
            stack(device, &experiments.iter().map(part).collect::<Vec<_>>())
        };
        let strains = stacked(&|own| {
            let strains = &own.reduced.anchors.strains;
            let values = strains.iter().flat_map(|strain| &strain[..count]).copied().collect();
            HostArray::new([1, 1, strains.len(), count], values)
        });
        let mut sites =
            Sites::new(batch.model.clone(), strains.total(1).transposed(), batch.closure);
        sites.patience = PATIENCE;
        let projection = stack(device, experiments.iter().map(|own| &own.projection));
        let [.., rows, entries] = projection.shape();
        let by_variable = projection.reshaped(&[runs, rows, entries / count, count]).transposed();
        let constant =
            stacked(&|own| HostArray::row([vec![0.0; own.reduced.count()], vec![1.0]].concat()));
        Some(Self {
            experiment,
            sites,
            projection: by_variable.reshaped(&[runs, 1, rows, entries]),
            constant,
            columns: stack(device, experiments.iter().map(|own| &own.columns)),
            forms: None,
            experiments,
        })
    }

    fn coefficients(&mut self, parameters: &Tensor) -> Tensor {
        let ([runs, .., count], entries) = (parameters.shape(), self.projection.shape()[3]);
        let gradients = self.sites.gradients(&parameters.reshaped(&[runs, count]));
        gradients.reshaped(&[runs, 1, 1, entries]).inner(&self.projection) + &self.constant
    }

    /// For each run, the relative error of the weighed residuals.
    pub fn errors(&mut self, loss: &mut Loss<Batch>, parameters: &Tensor) -> Vec<f64> {
        let exact = loss.operator.residuals(parameters);
        let error = self.coefficients(parameters).product(&self.columns) - &exact;
        let [error, exact] = [error, exact].map(|residuals| {
            let weighed = loss.weigh(&residuals);
            weighed.inner(&weighed).sum(Axis::Step)
        });
        (error / exact).sqrt().download()
    }

    /// Weighs the reduced bases by the metric of `loss`, unless that is as it was.
    pub fn refresh(&mut self, problems: &mut [&mut GapProblem], loss: &Loss<Batch>) {
        if self.forms.is_some() && !loss.options.whitens() {
            return;
        }
        let (draws, experiment) = (Expansion::bias_draws(&loss.options, true), self.experiment);
        let disturbed = |(own, problem): (&ReducedLoss, &mut &mut GapProblem)| {
            let balance = &mut problem.losses[experiment].operator;
            let steps = balance.draw(1.0);
            Expansion::new(&own.reduced, None).columns(balance, &steps)
        };
        let bias = (0..draws).map(|_| {
            let runs: Vec<_> =
                self.experiments.par_iter().zip(&mut *problems).map(disturbed).collect();
            loss.bias(&loss.weigh(&(stack(loss.operator.model.device, &runs) - &self.columns)))
        });
        let bias = bias.reduce(|sum, bias| sum + bias).map(|sum| sum / draws as f64);
        self.forms = Some(loss.forms(&self.columns, bias.as_ref()));
    }

    /// Each run's loss and its gradient. `None` before the first refresh.
    pub fn slope(&mut self, parameters: &Tensor) -> Option<(Tensor, Tensor)> {
        let coefficients = self.coefficients(parameters);
        let (score, slope) = self.forms.as_ref()?.slope(&coefficients);
        let ([runs, .., entries], count) =
            (self.projection.shape(), self.experiments[0].reduced.anchors.space.count());
        let weights = slope.product(&self.projection).reshaped(&[runs, count, entries / count]);
        Some((score.total, self.sites.pull_back(&weights).widened(1).widened(1)))
    }
}
