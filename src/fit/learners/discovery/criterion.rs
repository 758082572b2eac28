//! The information criterion: a deviance, plus a price for each parameter.
//!
//! While the misfit is within the noise, the deviance is χ². Beyond, the noise is taken to be as
//! large as the misfit, which gives n ln χ². What no candidate explains is seldom independent from
//! row to row, so n counts only the independent part of the best candidate's residuals.

use super::INDISTINCT;
use crate::fit::learners::surrogate::Fitted;
use crate::law::{Formula, Law, classical};
use crate::loss::{Objective, Part};
use std::ops::Range;

/// The fewest independent residuals that a misfit is taken to have, if there are that many at all.
const FEWEST: f64 = 10.0;

/// The misfits of a field, over its noise, from which it may be systematic and from which it is.
const EXCESS: (f64, f64) = (1.3, 2.0);

/// The relative error of stress below which a curve counts as matched.
const MATCHED: f64 = 1e-6;

/// The share of one parameter's price that a classical law is spared, as one of few among many.
const FAMILIAR: f64 = 0.5;

/// The most parameters of a formula.
const LONGEST: usize = 10;

/// Residuals that share a noise level: one test's, or those of all curves.
#[derive(Debug, Clone, Default)]
struct Group {
    rows: Vec<Range<usize>>,
    /// The rows that can tell laws apart.
    count: f64,
    independent: f64,
    /// The sum of squares that the noise accounts for.
    noise: f64,
    curves: bool,
    absolute: bool,
}

/// Scores formulas fitted to one objective. Lower is better.
#[derive(Debug, Clone)]
pub struct Criterion {
    groups: Vec<Group>,
    /// What one parameter adds to the score.
    pub price: f64,
    /// The most parameters that the data can support.
    pub longest: usize,
}

/// The number of parameters that are not fixed.
pub fn size(formula: &Formula) -> usize {
    formula.parameters.iter().filter(|parameter| !parameter.is_fixed()).count()
}

impl Group {
    fn pieces<'a>(&'a self, fitted: &'a Fitted) -> impl Iterator<Item = &'a [f64]> {
        self.rows.iter().map(|rows| &fitted.residuals.as_slice()[rows.clone()])
    }

    fn sum(&self, fitted: &Fitted) -> f64 {
        self.pieces(fitted).flatten().map(|r| r * r).sum()
    }

    /// Along curves, by the correlation of neighbours. For a field, all rows while `best` fits to
    /// the noise, and the fewest once it clearly does not.
    fn count_independent(&self, best: &Fitted) -> f64 {
        let squares = self.sum(best).max(f64::MIN_POSITIVE);
        let count = if self.curves {
            let lagged = |lag: usize| {
                let products = self.pieces(best).flat_map(|r| r.iter().zip(r.iter().skip(lag)));
                products.map(|(a, b)| a * b).sum::<f64>() / squares
            };
            // The two stresses of a biaxial test alternate.
            let correlation = lagged(1).max(lagged(2)).max(0.0);
            self.count * (1.0 - correlation) / (1.0 + correlation)
        } else {
            self.count * (EXCESS.1 - squares / self.noise) / (EXCESS.1 - EXCESS.0)
        };
        count.max(FEWEST).min(self.count)
    }

    /// The deviance of the sum of squares `sum`, left by `size` parameters.
    fn deviance(&self, sum: f64, size: f64) -> f64 {
        if self.curves {
            let spread = if self.absolute { 2.0 } else { 1.0 } * (sum + self.noise).ln();
            self.independent * (spread - (self.count - size).max(1.0).ln())
        } else if sum <= self.noise {
            self.count * sum / self.noise
        } else {
            self.count + self.independent * (sum / self.noise).ln()
        }
    }
}

impl Criterion {
    /// The criterion for a choice among `choices` kinds of term, where `best` is the closest fit.
    pub fn new(objective: &Objective, best: &Fitted, choices: usize) -> Self {
        let (mut groups, mut row) = (Vec::new(), 0);
        let mut curves = Group { curves: true, absolute: true, ..Group::default() };
        for part in &objective.parts {
            let rows = row..row + part.rows();
            row = rows.end;
            match part {
                Part::Field(_) => {
                    let (count, rows) = (rows.len() as f64, vec![rows]);
                    groups.push(Group { rows, count, noise: count, ..Group::default() });
                }
                Part::Curve(weighed) => {
                    let (curve, least) = (weighed.curve, MATCHED * weighed.curve.peak());
                    let power = if curve.absolute_error { 1 } else { 2 };
                    let count = curve.readings.iter().filter(|r| r.stress != 0.0).count() as f64;
                    curves.noise += count * curve.weight * (least / weighed.deviation).powi(power);
                    curves.absolute &= curve.absolute_error;
                    curves.count += count;
                    curves.rows.push(rows);
                }
            }
        }
        groups.extend((!curves.rows.is_empty()).then_some(curves));
        groups.iter_mut().for_each(|group| group.independent = group.count_independent(best));
        let total = |of: fn(&Group) -> f64| groups.iter().map(of).sum::<f64>();
        Self {
            price: total(|group| group.independent).max(3.0).ln() + 2.0 * (choices as f64).ln(),
            longest: ((total(|group| group.count) / 2.0) as usize).clamp(2, LONGEST),
            groups,
        }
    }

    /// The criterion under which a parameter must take the share `worth` off the whole cost, of
    /// which a part below `floor` counts as none.
    pub fn relative(worth: f64, floor: f64, best: &Fitted) -> Self {
        let (rows, independent) = (0..best.residuals.len(), INDISTINCT / worth);
        let all =
            Group { rows: vec![rows], independent, noise: floor, curves: true, ..Group::default() };
        Self { groups: vec![all], price: INDISTINCT, longest: usize::MAX }
    }

    /// This criterion, but taking all residuals to be independent, which favours closer fits.
    pub fn with_independent_residuals(mut self) -> Self {
        self.groups.iter_mut().for_each(|group| group.independent = group.count);
        self
    }

    /// −2 ln L, up to a constant, if the cost were `ratio` times that of `fitted`.
    pub fn deviance(&self, fitted: &Fitted, ratio: f64) -> f64 {
        let size = if self.groups.len() == 1 { size(&fitted.formula) as f64 } else { 0.0 };
        self.groups.iter().map(|group| group.deviance(ratio * group.sum(fitted), size)).sum()
    }

    /// The deviance plus the formula's price. One with no stiffness at rest pays a parameter more.
    pub fn score(&self, fitted: &Fitted) -> f64 {
        let formula = &fitted.formula;
        let slack = Law::Formula(formula.clone()).moduli().shear <= 0.0;
        let familiar = if classical::LAWS.iter().any(|law| law.0 == formula.name) {
            FAMILIAR * self.price
        } else {
            0.0
        };
        self.deviance(fitted, 1.0) + self.price * (size(formula) + usize::from(slack)) as f64
            - familiar
    }
}
