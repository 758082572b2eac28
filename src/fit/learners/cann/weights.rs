//! A CANN in the paper's weights, on which its L1 and L2 penalties act.

use crate::fit::learners::Learner;
use crate::fit::learners::least_squares::{FULL, Sample, minimise};
use crate::fit::learners::surrogate::Fitted;
use crate::fit::minimiser::Tolerances;
use crate::law::{Formula, Law, cann};
use crate::loss::{Objective, Part};
use nalgebra::{DMatrix, DVector};

/// The L1 term enters as the square of √(α₁ (w + this)), which has a slope at zero.
const SHIFT: f64 = 1e-2;

/// α₁ ‖w‖₁ + ½ α₂ ‖w‖₂², added to the curves' mean squared error or else to the loss.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Penalty {
    pub l1: f64,
    pub l2: f64,
}

/// The variables of a network: w₁ and w₂ of each node in turn, then the fibres' angles.
pub struct Weights<'a> {
    formula: &'a Formula,
    angles: Vec<usize>,
}

impl<'a> Weights<'a> {
    /// Those of `formula`'s nodes.
    pub fn of(formula: &'a Formula) -> Self {
        let mut angles: Vec<usize> = formula.terms.iter().filter_map(|node| node.angle).collect();
        angles.dedup();
        Self { formula, angles }
    }

    /// The number of weights.
    pub fn count(&self) -> usize {
        2 * self.formula.terms.len()
    }

    /// The variables of the formula as it stands.
    pub fn values(&self) -> Vec<f64> {
        let value = |k: usize| self.formula.parameters[k].value;
        let weights = self.formula.terms.iter().flat_map(|node| cann::weights(self.formula, node));
        weights.chain(self.angles.iter().map(|&k| value(k))).collect()
    }

    /// The range of each variable.
    pub fn bounds(&self) -> Vec<(f64, f64)> {
        let angles = self.angles.iter().map(|&k| self.formula.parameters[k].range());
        std::iter::repeat_n((0.0, f64::INFINITY), self.count()).chain(angles).collect()
    }

    /// The network at `values`.
    pub fn formula(&self, values: &[f64]) -> Formula {
        let mut formula = cann::with_weights(self.formula, values[..self.count()].as_chunks().0);
        for (&k, angle) in self.angles.iter().zip(&values[self.count()..]) {
            formula.parameters[k].value = *angle;
        }
        formula
    }

    /// The parameters' derivatives in the variables.
    pub fn slopes(&self, values: &[f64]) -> DMatrix<f64> {
        let mut slopes = DMatrix::zeros(self.formula.parameters.len(), values.len());
        for (node, first) in self.formula.terms.iter().zip((0..).step_by(2)) {
            slopes[(node.modulus, first)] = 2.0 * values[first + 1];
            slopes[(node.modulus, first + 1)] = 2.0 * values[first];
            node.shape.inspect(|&b| slopes[(b, first)] = 1.0);
        }
        self.angles.iter().zip(self.count()..).for_each(|(&k, column)| slopes[(k, column)] = 1.0);
        slopes
    }
}

/// The objective's cost for a unit mean squared error of its curves, or one if it has fields.
pub fn unit(objective: &Objective) -> f64 {
    let share = |part: &Part| match part {
        Part::Curve(weighed) => Some(part.rows() as f64 / weighed.deviation.powi(2)),
        Part::Field(_) => None,
    };
    objective.parts.iter().map(share).sum::<Option<f64>>().unwrap_or(1.0)
}

impl Penalty {
    /// Whether there is no penalty.
    pub fn is_none(self) -> bool {
        self == Self::default()
    }

    /// The penalty on `formula`'s weights.
    pub fn of(self, formula: &Formula) -> f64 {
        let weights = formula.terms.iter().flat_map(|node| cann::weights(formula, node));
        weights.map(|w| self.l1 * w + 0.5 * self.l2 * w * w).sum()
    }

    /// The residuals of `formula`, with a last one whose square is the penalty.
    pub fn fitted(self, objective: &Objective, formula: Formula) -> Option<Fitted> {
        let residuals = objective.evaluate(&Law::Formula(formula.clone()))?.residuals;
        Some(Fitted {
            residuals: residuals.push((unit(objective) * self.of(&formula)).sqrt()),
            formula,
        })
    }

    /// The network at the nearest minimum of the objective and the penalty together.
    pub fn minimise(self, objective: &Objective, start: &Formula, effort: Tolerances) -> Formula {
        let (weights, unit) = (&Weights::of(start), unit(objective));
        let (count, l1, l2) =
            (weights.count(), (unit * self.l1).sqrt(), (0.5 * unit * self.l2).sqrt());
        let evaluate = |values: &[f64]| -> Option<Sample> {
            let (law, values) = (Law::Formula(weights.formula(values)), values.to_vec());
            let here = objective.evaluate(&law)?;
            let (rows, own) = (here.residuals.len(), &values[..count]);
            let penalties = own.iter().flat_map(|w| [l1 * (w + SHIFT).sqrt(), l2 * w]);
            let residuals =
                DVector::from_vec(here.residuals.iter().copied().chain(penalties).collect());
            let jacobian = move || {
                let data = here.jacobian(&law) * weights.slopes(&values);
                let mut all = data.resize_vertically(rows + 2 * count, 0.0);
                for (k, w) in values[..count].iter().enumerate() {
                    all[(rows + 2 * k, k)] = 0.5 * l1 / (w + SHIFT).sqrt();
                    all[(rows + 2 * k + 1, k)] = l2;
                }
                all
            };
            Some((residuals, Box::new(jacobian)))
        };
        weights.formula(&minimise(&weights.values(), &weights.bounds(), effort, evaluate).1)
    }
}

/// Fits given nodes under a penalty.
pub struct Regularised {
    pub penalty: Penalty,
    /// Whether the penalty is in the unit of χ², as it is where there are fields.
    pub counted: bool,
}

impl Learner for Regularised {
    fn improve(&mut self, objective: &Objective, start: &Law) -> Law {
        let Law::Formula(formula) = start else { return start.clone() };
        Law::Formula(self.penalty.minimise(objective, formula, FULL))
    }

    fn penalty(&self, law: &Law) -> f64 {
        match law {
            Law::Formula(formula) if self.counted => self.penalty.of(formula),
            _ => 0.0,
        }
    }
}
