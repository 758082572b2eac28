//! Adam, with the refresh of a loss's Monte-Carlo estimates, in main memory or on a device.

use crate::loss::gap::{Landscape, LossOptions};
use crate::numerics::array::Array;

/// What the running means of the gradient and of its square keep at each step.
const MEMORY: (f64, f64) = (0.9, 0.99);

/// A descent of some runs at once.
pub trait Trainer {
    /// Takes a step for each of a run's learning `rates`, or of the only row of them. Returns each
    /// run's mean loss and its parameters.
    fn advance(&mut self, rates: &[Vec<f64>]) -> Vec<(f64, Vec<f64>)>;

    /// [`Landscape::errors`] at the present parameters.
    fn errors(&mut self) -> Vec<f64>;
}

/// A descent in progress.
pub struct Adam<L: Landscape> {
    landscape: L,
    parameters: L::Array,
    /// The size of a step in each parameter at a learning rate of one.
    units: L::Array,
    mean: L::Array,
    square: L::Array,
    steps: usize,
    /// The steps between two refreshes.
    refresh: usize,
    /// Whether the parameters may have been trained before.
    pub is_resumed: bool,
}

impl<L: Landscape> Adam<L> {
    /// A descent of `landscape` from `parameters`, whose steps are measured in `units`.
    pub fn new(landscape: L, parameters: L::Array, units: L::Array, options: &LossOptions) -> Self {
        let (mean, square, refresh) =
            (parameters.scaled(0.0), parameters.scaled(0.0), options.refresh);
        Self { landscape, parameters, units, mean, square, steps: 0, refresh, is_resumed: false }
    }

    /// One step. Returns the loss before it.
    fn step(&mut self, rate: &L::Array) -> L::Array {
        if self.steps.is_multiple_of(self.refresh) {
            self.landscape.refresh(&self.parameters, self.steps == 0 && !self.is_resumed);
        }
        self.steps += 1;
        let (loss, gradient) = self.landscape.slope(&self.parameters);
        let gradient = &gradient.times(&self.units);
        let blend = |old: &L::Array, new: &L::Array, kept: f64| {
            old.scaled(kept).plus(&new.scaled(1.0 - kept))
        };
        self.mean = blend(&self.mean, gradient, MEMORY.0);
        self.square = blend(&self.square, &gradient.times(gradient), MEMORY.1);
        let filled = |kept: f64| 1.0 - kept.powf(self.steps as f64);
        let spread = self.square.sqrt().affine(filled(MEMORY.0) / filled(MEMORY.1).sqrt(), 1e-18);
        self.parameters =
            self.parameters.minus(&self.mean.over(&spread).times(&self.units).times(rate));
        self.landscape.confine(&mut self.parameters);
        loss
    }
}

impl<L: Landscape> Trainer for Adam<L> {
    fn advance(&mut self, rates: &[Vec<f64>]) -> Vec<(f64, Vec<f64>)> {
        let rates = self.parameters.scalars(rates);
        let sum = rates.iter().map(|rate| self.step(rate)).reduce(|sum, loss| sum.plus(&loss));
        let losses =
            sum.map(|sum| sum.scaled(1.0 / rates.len() as f64).values()).unwrap_or_default();
        losses.into_iter().zip(self.parameters.rows()).collect()
    }

    fn errors(&mut self) -> Vec<f64> {
        self.landscape.errors(&self.parameters)
    }
}
