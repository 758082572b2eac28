//! Laws whose terms the data choose: `auto`, the CANN, and Ogden's with an open number of terms.
//!
//! A pass in a smooth basis judges any formula, but only one near the law that it was made about.
//! So the descent first follows the closest fit of each pass. Once that stands still it takes the
//! simplest formula that the data support, and settles that in its own parameters.

use super::calibration::Calibration;
use super::cann::{Cann, Regularised};
use super::descent::{Learner, Likelihood, Minimum, NEAR};
use super::discovery::{Discovery, Ranking, is_candidate, same_terms};
use super::identification::Fixed;
use super::refinement::Remainder;
use super::{FibreChoice, LawOptions};
use crate::law::{Formula, Law};
use crate::loss::{Basis, Objective};
use crate::{Error, Result};
use nalgebra::{DMatrix, DVector};

/// The most passes on which terms are sought.
const SEARCHES: usize = 8;

/// The closest fit stands still if it gains less χ² than this, plus this share of its misfit.
const STILL: (f64, f64) = (30.0, 0.3);

/// The noise has been estimated once it changes by less than this factor from pass to pass.
const STEADY: f64 = 1.3;

/// A way to choose terms.
#[derive(Debug, Clone)]
pub enum Selector {
    /// From all the classical laws' terms and the CANN's.
    Auto(LawOptions),
    /// One of some formulas, with the seed of their starts.
    Among(Vec<Formula>, u64),
    Cann(Cann),
}

/// Chosen terms at their minimum.
pub struct Selection<'a> {
    pub minimum: Minimum<'a>,
    ranking: Ranking,
}

impl Selector {
    /// The formulas for `objective`, which was made about `law`.
    fn rank(&self, objective: &Objective, law: &Law) -> Ranking {
        match self {
            Self::Auto(options) => Ranking::discover(objective, law, options),
            Self::Among(formulas, seed) => Ranking::among(objective, law, formulas, *seed),
            Self::Cann(cann) => Ranking::single(cann.train(objective, law)),
        }
    }

    /// What fits the chosen `formula`.
    pub fn learner(&self, formula: &Formula, has_fields: bool) -> Box<dyn Learner> {
        let formula = formula.clone();
        match self {
            Self::Cann(Cann { adam: Some(_), .. }) => Box::new(Fixed),
            Self::Cann(Cann { penalty, .. }) if !penalty.is_none() => {
                Box::new(Regularised { formula, penalty: *penalty, counted: has_fields })
            }
            _ => Box::new(Calibration { formula, basis: Basis::Parameters, seed: 0 }),
        }
    }
}

/// For any other loss that is a sum of squares: each call chooses the terms again.
impl Learner for Selector {
    fn basis(&self) -> Basis {
        let directional = match self {
            Self::Auto(options) => options.fibres != FibreChoice::None,
            Self::Among(formulas, _) => formulas.iter().any(Formula::has_fibres),
            Self::Cann(cann) => cann.network.has_fibres(),
        };
        Basis::Smooth { directional }
    }

    fn owns(&self, law: &Law) -> bool {
        match (self, law) {
            (Self::Auto(_), Law::Formula(own)) => is_candidate(own),
            (Self::Among(formulas, _), Law::Formula(own)) => {
                formulas.iter().any(|f| f.is_like(own))
            }
            (Self::Cann(cann), Law::Formula(own)) => own.name == cann.network.name,
            (_, Law::Network(_)) => false,
        }
    }

    fn improve(&mut self, objective: &Objective, law: &Law) -> Law {
        self.rank(objective, law).best().cloned().map_or_else(|| law.clone(), Law::Formula)
    }

    fn penalty(&self, law: &Law) -> f64 {
        match (self, law) {
            (Self::Cann(cann), Law::Formula(own)) if self.owns(law) => cann.penalty.of(own),
            _ => 0.0,
        }
    }
}

/// What the law is that a selection starts from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// Any law near the material.
    Guess,
    /// Terms that were chosen on a coarser mesh.
    Chosen,
    /// The same, on a mesh whose error still shows, and which further terms would only mimic.
    Longest,
}

/// Seeks terms on each pass until it has decided, and from then on fits those.
struct Chooser<'s> {
    selector: &'s Selector,
    start: Start,
    /// At each search, the law and, if the step was short enough for the noise to be estimated
    /// anew, the constant part of χ².
    searches: Vec<(Law, Option<f64>)>,
    ranking: Ranking,
    /// The latest formula, with what fits it.
    latest: Option<(Formula, Box<dyn Learner>)>,
    decided: bool,
}

impl Chooser<'_> {
    fn may_decide(&self, objective: &Objective, law: &Law) -> bool {
        let Some(closest) = self.ranking.closest() else { return false };
        let least = objective.cost(&Law::Formula(closest.clone()));
        let (gain, misfit) = (objective.cost(law) - least, least - objective.constant);
        if !objective.has_fields() {
            // Without fibres, no stretch of a curve depends on the law, so one search is exact.
            let exact = self.selector.basis() == Basis::Smooth { directional: false };
            return exact || gain < STILL.1 * (1.0 + misfit);
        }
        let confirms = self.start != Start::Guess;
        let steady = self.searches.last().map_or(confirms, |last| {
            last.1.is_some_and(|before| (objective.constant / before).ln().abs() < STEADY.ln())
        });
        let confirmed = match (law, self.ranking.best()) {
            (Law::Formula(present), Some(best)) => confirms && same_terms(present, best),
            _ => false,
        };
        steady && (gain < STILL.0 + STILL.1 * misfit || confirmed)
    }
}

impl Learner for Chooser<'_> {
    fn basis(&self) -> Basis {
        if self.decided { Basis::Parameters } else { self.selector.basis() }
    }

    fn owns(&self, law: &Law) -> bool {
        self.decided && self.latest.as_ref().is_some_and(|latest| latest.1.owns(law))
    }

    fn improve(&mut self, objective: &Objective, law: &Law) -> Law {
        // To be asked again about the same law is to be asked for a shorter step.
        let repeated = self.searches.last().is_some_and(|last| last.0 == *law);
        if let Some((formula, learner)) = self.latest.as_mut().filter(|_| self.decided || repeated)
        {
            let own = Law::Formula(formula.clone());
            return learner.improve(objective, if learner.owns(law) { law } else { &own });
        }
        let ranking = self.selector.rank(objective, law);
        self.ranking = match self.searches.first().map_or(law, |first| &first.0) {
            Law::Formula(first) if self.start == Start::Longest => ranking.within(first),
            _ => ranking,
        };
        self.decided = self.may_decide(objective, law) || self.searches.len() + 1 >= SEARCHES;
        let is_near = |closest: &Formula| objective.distance(&Law::Formula(closest.clone())) < NEAR;
        let constant = self.ranking.closest().is_some_and(is_near).then_some(objective.constant);
        self.searches.push((law.clone(), constant));
        let Some(next) = (if self.decided { self.ranking.best() } else { self.ranking.closest() })
        else {
            return law.clone();
        };
        self.latest = Some((next.clone(), self.selector.learner(next, objective.has_fields())));
        Law::Formula(next.clone())
    }

    fn penalty(&self, law: &Law) -> f64 {
        self.latest.as_ref().map_or(0.0, |latest| latest.1.penalty(law))
    }
}

impl Selection<'_> {
    /// The trade of terms against misfit, where there was a choice among formulas.
    pub fn discovery(&self) -> Option<Discovery> {
        match &self.minimum.law {
            Law::Formula(chosen) => self.ranking.seen_from(chosen),
            _ => None,
        }
    }
}

impl<'a> Likelihood<'a, '_> {
    /// Chooses terms on the present meshes, starting from `law`.
    pub fn select(
        &mut self,
        selector: &Selector,
        (law, start): (Law, Start),
        tolerance: f64,
    ) -> Result<Selection<'a>> {
        let (searches, ranking) = (Vec::new(), Ranking::default());
        let mut chooser =
            Chooser { selector, start, searches, ranking, latest: None, decided: false };
        let minimum = self.converge(law, &mut chooser, tolerance)?;
        if chooser.latest.is_none() {
            let message = match selector {
                Selector::Cann(_) => {
                    "the CANN is left with no node; lower `l1`, `l2` or the learning rate"
                }
                _ => "no formula is defined and stable at the measured strains; try `--law pann`",
            };
            return Err(Error::NoConvergence(message.into()));
        }
        Ok(Selection { minimum, ranking: chooser.ranking })
    }

    /// Chooses terms, refines the meshes with them, and chooses again on the finest.
    pub fn select_refined(
        &mut self,
        selector: &Selector,
        law: Law,
        tolerance: f64,
    ) -> Result<(Selection<'a>, Remainder)> {
        let Selection { minimum, ranking } =
            self.select(selector, (law, Start::Guess), tolerance)?;
        let Law::Formula(formula) = &minimum.law else { unreachable!("a selector gives formulas") };
        let mut learner = selector.learner(formula, !self.tests.is_empty());
        let (minimum, mut remainder) = self.refine(minimum, &mut *learner, tolerance)?;
        let Some(shift) = &remainder.shift else {
            return Ok((Selection { minimum, ranking }, remainder));
        };
        let Minimum { law: refined, .. } = minimum;
        let start = if remainder.is_moving { Start::Longest } else { Start::Chosen };
        let narrowed = match selector {
            // Fibres would lengthen the formula, so a cheaper isotropic pass will do.
            Selector::Auto(options) if start == Start::Longest && !refined.has_fibres() => {
                &Selector::Auto(LawOptions { fibres: FibreChoice::None, ..options.clone() })
            }
            _ => selector,
        };
        let selection = self.select(narrowed, (refined.clone(), start), tolerance)?;
        if !learner.owns(&selection.minimum.law) {
            remainder.shift = carried(shift, &refined, &selection.minimum);
        }
        Ok((selection, remainder))
    }
}

/// The change of the parameters at `minimum` that does what `shift` does to those of `law`.
fn carried(shift: &[f64], law: &Law, minimum: &Minimum) -> Option<Vec<f64>> {
    let here = minimum.model.objective(0.0).linearise(&minimum.law)?;
    let effect: DVector<f64> = here.jacobian(law) * DVector::from_column_slice(shift);
    let columns: DMatrix<f64> = here.jacobian(&minimum.law);
    let open = vec![(f64::NEG_INFINITY, f64::INFINITY); columns.ncols()];
    super::least_squares::linear(&columns, &-effect, &open).map(|solution| solution.0)
}
