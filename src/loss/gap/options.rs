//! Which loss to minimise, and how.

use crate::{Error, Result};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

/// What scores a law.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum LossName {
    /// The distance from the data to the nearest field in equilibrium
    #[default]
    Likelihood,
    /// The squared unbalanced forces of the measured field
    Plain,
    /// The same, after averaging them over alpha element lengths
    Filtered,
    /// The same, weighted by their inverse Monte-Carlo covariance
    Covariance,
    /// Their distance from the level that noise alone gives
    Corrected,
}

/// How much of the forces' covariance is kept.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum CovarianceShape {
    /// The variance of each nodal force
    #[default]
    Diagonal,
    /// All of it, with a Tikhonov term
    Full,
}

/// The form of the corrected loss.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum CorrectedForm {
    /// |mean(r²/C) − 1| at each step (eq. 40)
    #[default]
    Normalised,
    /// |L − L_bias| in the plain metric (eq. 38)
    Plain,
    /// |L − L_bias| in the filter's metric (eq. 38)
    Filtered,
    /// |L − L_bias| in the covariance's metric (eq. 38)
    Covariance,
}

/// The forces' covariance until its first refresh.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum CovarianceStart {
    /// The identity
    Identity,
    /// K C_u Kᵀ, with the tangent K of the starting law
    #[default]
    Linearised,
}

/// How a loss is minimised.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Optimiser {
    /// Gauss-Newton for a formula, and Adam on a reduced basis for a network
    #[default]
    Fastest,
    /// Adam with a pass over the whole mesh at each epoch
    Adam,
}

/// How Adam's learning rate falls from its first value to its last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// By the same factor at each epoch
    #[default]
    Exponential,
    /// Along half a cosine
    Cosine,
    /// Not at all
    Constant,
}

/// A loss and its settings. Each loss reads those that concern it; the likelihood has none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Loss")]
pub struct LossOptions {
    /// The loss
    #[arg(id = "loss", long = "loss", value_enum, default_value_t)]
    pub name: LossName,
    /// The filter's width, in element lengths
    #[arg(long, default_value_t = Self::default().alpha)]
    pub alpha: f64,
    /// The weight of the measured forces against the free nodes
    #[arg(long, default_value_t = Self::default().reaction_weight)]
    pub reaction_weight: f64,
    /// How much of the covariance is kept
    #[arg(long, value_enum, default_value_t)]
    pub covariance: CovarianceShape,
    /// What is added to the diagonal of a full covariance, as a fraction of it
    #[arg(long, default_value_t = Self::default().tikhonov)]
    pub tikhonov: f64,
    /// The form of the corrected loss
    #[arg(long, value_enum, default_value_t)]
    pub form: CorrectedForm,
    /// Monte-Carlo draws of the noise for each load step
    #[arg(long, default_value_t = Self::default().draws)]
    pub draws: usize,
    /// Epochs between two Monte-Carlo estimates
    #[arg(long, default_value_t = Self::default().refresh)]
    pub refresh: usize,
    /// The covariance until its first refresh
    #[arg(long, value_enum, default_value_t)]
    pub start: CovarianceStart,
    /// How the loss is minimised
    #[arg(long, value_enum, default_value_t)]
    pub optimiser: Optimiser,
    /// Adam's epochs
    #[arg(long, default_value_t = Self::default().epochs)]
    pub epochs: usize,
    /// Adam's first learning rate
    #[arg(long, default_value_t = Self::default().learning_rate)]
    pub learning_rate: f64,
    /// Adam's last learning rate
    #[arg(long, default_value_t = Self::default().final_learning_rate)]
    pub final_learning_rate: f64,
    /// How the learning rate falls
    #[arg(long, value_enum, default_value_t)]
    pub schedule: Schedule,
}

impl Default for LossOptions {
    fn default() -> Self {
        Self {
            name: LossName::default(),
            alpha: 2.0,
            reaction_weight: 1.0,
            covariance: CovarianceShape::default(),
            tikhonov: 0.1,
            form: CorrectedForm::default(),
            draws: 50,
            refresh: 200,
            start: CovarianceStart::default(),
            optimiser: Optimiser::default(),
            epochs: 10_000,
            learning_rate: 2e-2,
            final_learning_rate: 1e-4,
            schedule: Schedule::default(),
        }
    }
}

/// The word by which a choice is asked for.
fn word(choice: impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

impl LossOptions {
    /// The defaults for the loss `name`.
    pub fn new(name: LossName) -> Self {
        Self { name, ..Self::default() }
    }

    /// Whether free forces pass through the filter.
    pub(crate) fn filters(&self) -> bool {
        self.name == LossName::Filtered
            || (self.name == LossName::Corrected && self.form == CorrectedForm::Filtered)
    }

    /// Whether the loss needs draws of the noise.
    pub(crate) fn samples_noise(&self) -> bool {
        matches!(self.name, LossName::Covariance | LossName::Corrected)
    }

    /// Whether free forces are weighted by their inverse covariance.
    pub(crate) fn whitens(&self) -> bool {
        self.name == LossName::Covariance
            || (self.name == LossName::Corrected
                && matches!(self.form, CorrectedForm::Normalised | CorrectedForm::Covariance))
    }

    /// Whether the covariance is more than its diagonal. That of eq. 40 never is.
    pub(crate) fn is_full(&self) -> bool {
        self.whitens()
            && self.covariance == CovarianceShape::Full
            && (self.name == LossName::Covariance || self.subtracts_draws())
    }

    /// Whether the bias is that of drawn noise (eq. 38) rather than a constant.
    pub(crate) fn subtracts_draws(&self) -> bool {
        self.name == LossName::Corrected && self.form != CorrectedForm::Normalised
    }

    /// A short name for tables, such as `filtered α=2`, with the settings that are not defaults.
    pub(crate) fn label(&self) -> String {
        let (usual, mut parts) = (Self::default(), vec![word(self.name)]);
        if self.name == LossName::Corrected && self.form != usual.form {
            parts.push(format!("({} metric)", word(self.form)));
        }
        if self.filters() {
            parts.push(format!("α={}", self.alpha));
        }
        let full = self.is_full();
        if full {
            parts.push("full".into());
        }
        let (samples, gap) = (self.samples_noise(), self.name != LossName::Likelihood);
        let settings = |options: &Self| {
            [
                (gap, format!("reaction_weight={}", options.reaction_weight)),
                (full, format!("tikhonov={}", options.tikhonov)),
                (samples, format!("draws={}", options.draws)),
                (samples, format!("refresh={}", options.refresh)),
                (samples, format!("start={}", word(options.start))),
                (gap, word(options.optimiser)),
                (gap, format!("epochs={}", options.epochs)),
                (gap, format!("learning_rate={}", options.learning_rate)),
                (gap, format!("final_learning_rate={}", options.final_learning_rate)),
                (gap, word(options.schedule)),
            ]
        };
        let pairs = settings(self).into_iter().zip(settings(&usual));
        parts.extend(pairs.filter(|(own, usual)| own.0 && own != usual).map(|(own, _)| own.1));
        parts.join(" ")
    }

    /// Refuses settings that are out of range.
    pub(crate) fn check(&self) -> Result<()> {
        let ranges = [
            ("alpha", self.alpha, 0.0, 1e3),
            ("reaction_weight", self.reaction_weight, 1e-12, 1e12),
            ("tikhonov", self.tikhonov, 0.0, 1e6),
            ("draws", self.draws as f64, 3.0, 1e5),
            ("refresh", self.refresh as f64, 1.0, 1e8),
            ("epochs", self.epochs as f64, 1.0, 1e8),
            ("learning_rate", self.learning_rate, 1e-12, 10.0),
            ("final_learning_rate", self.final_learning_rate, 1e-12, 10.0),
        ];
        match ranges.into_iter().find(|&(_, value, low, high)| !(low..=high).contains(&value)) {
            Some((name, value, low, high)) => {
                Err(Error::input(format!("`{name}` is {value}; give {low:e} to {high:e}")))
            }
            None => Ok(()),
        }
    }

    /// Adam's learning rate at `epoch`, which counts from one.
    pub(crate) fn rate(&self, epoch: usize) -> f64 {
        let (first, last) = (self.learning_rate, self.final_learning_rate);
        let elapsed = epoch as f64 / self.epochs as f64;
        match self.schedule {
            Schedule::Exponential => first * (last / first).powf(elapsed),
            Schedule::Cosine => {
                last + 0.5 * (first - last) * (1.0 + (std::f64::consts::PI * elapsed).cos())
            }
            Schedule::Constant => first,
        }
    }
}
