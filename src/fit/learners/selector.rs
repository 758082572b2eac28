//! The ways in which the data may choose a formula's terms.

use super::cann::Regularised;
use super::{Calibration, Cann, Learner, Ranking};
use crate::fit::{FibreChoice, LawOptions};
use crate::law::{Formula, Law};
use crate::loss::{Objective, Span};
use crate::{Error, Result};

/// A way to choose terms.
#[derive(Debug, Clone)]
pub enum Selector {
    /// From all the classical laws' terms and the CANN's.
    Auto(LawOptions),
    /// One of some formulas, with the seed of their starts.
    Among(Vec<Formula>, u64),
    Cann(Cann),
}

impl Selector {
    /// The changes of law that a pass must account for, to judge all its formulas.
    pub fn span(&self) -> Span {
        let directional = match self {
            Self::Auto(options) => options.fibres != FibreChoice::None,
            Self::Among(formulas, _) => formulas.iter().any(Formula::has_fibres),
            Self::Cann(cann) => cann.network.has_fibres(),
        };
        Span::Smooth { directional }
    }

    /// Whether the data choose the law's form, rather than only its length.
    pub fn is_flexible(&self) -> bool {
        !matches!(self, Self::Among(..))
    }

    /// The same with no fibres, if it may choose to have none.
    pub fn isotropic(&self) -> Self {
        match self {
            Self::Auto(options) => {
                Self::Auto(LawOptions { fibres: FibreChoice::None, ..options.clone() })
            }
            _ => self.clone(),
        }
    }

    /// The formulas for `objective`, which was made about `law`.
    pub fn rank(&self, objective: &Objective, law: &Law) -> Result<Ranking> {
        let (ranking, failure) = match self {
            Self::Auto(options) => (
                Ranking::discover(objective, law, options),
                "no formula is defined and stable at the measured strains; try `--law pann`",
            ),
            Self::Among(formulas, seed) => (
                Ranking::among(objective, law, formulas, *seed),
                "the law is undefined at the measured strains; check its bounds, or try another",
            ),
            Self::Cann(cann) => (
                cann.train(objective, law).map(Ranking::single),
                "the CANN is left with no node; lower `l1` or `l2`",
            ),
        };
        ranking.ok_or_else(|| Error::NoConvergence(failure.into()))
    }

    /// What fits a formula that it chose.
    pub fn learner(&self, has_fields: bool) -> Box<dyn Learner> {
        match self {
            Self::Cann(Cann { penalty, .. }) if !penalty.is_none() => {
                Box::new(Regularised { penalty: *penalty, counted: has_fields })
            }
            _ => Box::new(Calibration),
        }
    }
}
