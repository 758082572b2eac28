//! The four losses, as one formula.
//!
//! With e = S r for a metric S, each is Σ over steps of |‖e_free‖² − bias| + ‖e_reactions‖².
//!
//! | loss | S | bias |
//! |---|---|---|
//! | plain (eq. 5-9) | I | 0 |
//! | filtered (eq. 25-28) | G | 0 |
//! | covariance (eq. 32) | C^(−1/2) | 0 |
//! | corrected (eq. 40) | (diag C)^(−1/2) | 1 |
//! | corrected (eq. 38) | any of the first three | ‖(S z)_free‖², differentiated too |

use super::{Covariance, CovarianceStart, Landscape, Layout, LossName, LossOptions, Operator};
use crate::numerics::array::{Array, Axis};

/// A loss on one test.
pub struct Loss<O: Operator> {
    pub operator: O,
    pub options: LossOptions,
    /// `None` until the first refresh, and for a loss without one.
    covariance: Option<Covariance<O::Array>>,
    /// The part of S that weighs the reactions and normalises the loss.
    weights: O::Array,
    /// The bias of each step, where it is a constant.
    target: O::Array,
}

/// A loss's value, and its parts.
#[derive(Debug, Clone)]
pub struct Score<A> {
    /// For each run.
    pub total: A,
    /// ‖e_free‖² − bias, for each run and step.
    pub gaps: A,
    /// ‖e_reactions‖², for each run.
    pub reactions: A,
}

impl<A: Array> Score<A> {
    pub(super) fn new(gaps: A, reactions: A) -> Self {
        let total = gaps.times(&gaps.sign()).sum(Axis::Step).plus(&reactions);
        Self { total, gaps, reactions }
    }
}

/// A loss for residuals that are linear in some coefficients c, with a cost that does not depend
/// on the mesh.
#[derive(Debug, Clone)]
pub struct Forms<A> {
    /// Q in gap = cᵀ Q c − `target`, for each step, or summed where no gap can be negative.
    pub gaps: A,
    pub reactions: A,
    pub target: A,
}

impl<A: Array> Forms<A> {
    /// The loss at `coefficients`, and its gradient in them.
    pub fn slope(&self, coefficients: &A) -> (Score<A>, A) {
        let (gaps, reactions) =
            (coefficients.inner(&self.gaps), coefficients.inner(&self.reactions));
        let score =
            Score::new(gaps.inner(coefficients).minus(&self.target), reactions.inner(coefficients));
        let half = gaps.times(&score.gaps.sign()).sum(Axis::Step).plus(&reactions);
        (score, half.scaled(2.0))
    }
}

impl<O: Operator> Loss<O> {
    /// The loss that `options` describe, which is not the likelihood.
    pub fn new(operator: O, options: &LossOptions) -> Self {
        let Layout { is_free, is_reaction, load_squares, noise_share, steps, .. } =
            operator.layout();
        let [free, reactions] = [is_free, is_reaction].map(|mask| mask.sum(Axis::Entry));
        let share = |count: &O::Array| count.affine(*steps as f64, 1e-9).inverse();
        let (free_share, reaction_share) = match options.name {
            _ if !options.whitens() => (load_squares.inverse(), load_squares.inverse()),
            LossName::Covariance => (share(&free.plus(&reactions)), share(&free.plus(&reactions))),
            _ => (share(&free), share(&reactions)),
        };
        let reaction_share = reaction_share.scaled(options.reaction_weight);
        let weights = is_free.times(&free_share).plus(&is_reaction.times(&reaction_share)).sqrt();
        let target = if options.name == LossName::Corrected && !options.subtracts_draws() {
            free.times(&free_share).times(noise_share)
        } else {
            noise_share.scaled(0.0)
        };
        Self { operator, options: options.clone(), covariance: None, weights, target }
    }

    /// S r.
    pub fn weigh(&self, residuals: &O::Array) -> O::Array {
        match &self.covariance {
            Some(covariance) => covariance.whiten(residuals, &self.weights),
            None if self.options.filters() => {
                self.operator.filter(residuals, false).times(&self.weights)
            }
            None => residuals.times(&self.weights),
        }
    }

    /// Sᵀ e.
    fn weigh_back(&self, weighed: &O::Array) -> O::Array {
        let weighed = weighed.times(&self.weights);
        match &self.covariance {
            Some(covariance) => covariance.transposed(weighed),
            None if self.options.filters() => self.operator.filter(&weighed, true),
            None => weighed,
        }
    }

    /// e eᵀ over the free entries at each step, and over the reactions of all steps.
    fn squares(&self, weighed: &O::Array) -> (O::Array, O::Array) {
        let free = self.operator.layout().free;
        (weighed.gram(0..free), weighed.gram(free..weighed.shape()[3]).sum(Axis::Step))
    }

    /// The bias of eq. 38 that one weighed draw S z shows.
    pub fn bias(&self, weighed: &O::Array) -> O::Array {
        let Layout { free, noise_share, .. } = self.operator.layout();
        weighed.gram(0..*free).times(noise_share)
    }

    /// The loss of `residuals`, with the `bias` of eq. 38 if any.
    pub fn score(&self, residuals: &O::Array, bias: Option<&O::Array>) -> Score<O::Array> {
        self.score_weighed(&self.weigh(residuals), bias)
    }

    fn score_weighed(&self, weighed: &O::Array, bias: Option<&O::Array>) -> Score<O::Array> {
        let (free, reactions) = self.squares(weighed);
        Score::new(free.minus(bias.unwrap_or(&self.target)), reactions)
    }

    /// The loss at `parameters`, with the bias of eq. 38 averaged over `draws`.
    pub fn value(&mut self, parameters: &O::Array, draws: usize) -> Score<O::Array> {
        let bias = self.options.subtracts_draws().then(|| {
            let weighed = self.operator.perturbations(parameters, draws, false);
            let (weighed, layout) = (self.weigh(&weighed), self.operator.layout());
            let squares = weighed.times(&weighed).sum(Axis::Row).times(&layout.is_free);
            squares.sum(Axis::Entry).times(&layout.noise_share).scaled(1.0 / draws as f64)
        });
        let residuals = self.operator.residuals(parameters);
        self.score(&residuals, bias.as_ref())
    }

    /// The loss of the residuals r = cᵀ `columns`, which have a row for each coefficient.
    /// `bias` is the mean of [`Self::bias`] over the same rows of several draws.
    pub fn forms(&self, columns: &O::Array, bias: Option<&O::Array>) -> Forms<O::Array> {
        let (free, reactions) = self.squares(&self.weigh(columns));
        let gaps = match bias {
            Some(bias) => free.minus(bias),
            None if self.options.name == LossName::Corrected => free,
            None => free.sum(Axis::Step),
        };
        Forms { gaps, reactions, target: self.target.clone() }
    }

    /// The loss of a law that has no stiffness, for each run: the scale of an error in force.
    pub fn of_loads(&self) -> O::Array {
        self.squares(&self.weigh(&self.operator.layout().loads)).1
    }
}

impl<O: Operator> Landscape for Loss<O> {
    type Array = O::Array;

    fn refresh(&mut self, parameters: &O::Array, first: bool) {
        let options = &self.options;
        if !options.whitens() {
            return;
        }
        let draws = self.operator.perturbations(parameters, options.draws, first);
        let sensor = &self.operator.layout().sensor;
        self.covariance = Some(match options.start {
            CovarianceStart::Identity if first => Covariance::identity(&draws),
            _ if options.is_full() => Covariance::full(&draws, sensor, options.tikhonov),
            _ => Covariance::diagonal(&draws, sensor),
        });
    }

    /// The bias of eq. 38 comes from one fresh draw.
    fn slope(&mut self, parameters: &O::Array) -> (O::Array, O::Array) {
        let residuals = self.operator.residuals(parameters);
        let draw = self.options.subtracts_draws().then(|| self.operator.disturbed(parameters));
        let (weighed, draw) =
            (self.weigh(&residuals), draw.map(|r| self.weigh(&r.minus(&residuals))));
        let score = self.score_weighed(&weighed, draw.as_ref().map(|z| self.bias(z)).as_ref());
        let Layout { is_free, is_reaction, noise_share, .. } = self.operator.layout();
        let signs = is_free.times(&score.gaps.sign());
        let pull = weighed.times(&signs.plus(is_reaction)).scaled(2.0);
        let gradient = match draw.map(|z| z.times(&signs.times(noise_share)).scaled(-2.0)) {
            Some(push) => {
                let (measured, disturbed) =
                    (self.weigh_back(&pull.minus(&push)), self.weigh_back(&push));
                self.operator.pull_back(&measured, Some(&disturbed))
            }
            None => self.operator.pull_back(&self.weigh_back(&pull), None),
        };
        (score.total, gradient)
    }
}
