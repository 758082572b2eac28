//! A formula's minimum by Gauss-Newton: a pass over the meshes, then a learner on its summary.

use super::{Outcome, Problem};
use crate::fit::descent::Learner;
use crate::fit::{Iteration, Progress};
use crate::law::Law;
use crate::loss::gap::{Expansion, Forms, Landscape, LossName, Tensor};
use crate::loss::{Anchored, Basis, Objective, Part, Summary};
use crate::numerics::dense::leading_eigenpairs;
use nalgebra::{DMatrix, DVector};

/// Passes over the meshes.
const PASSES: usize = 60;

/// Reweightings of the corrected loss on one pass.
const REWEIGHTINGS: usize = 12;

/// The problem about one law.
struct Model<'s> {
    parts: Vec<(Summary, Forms<Tensor>)>,
    curves: Objective<'s>,
    /// What the loss is multiplied by, so that learners can read it as χ².
    scale: f64,
    absolute: bool,
}

/// The positive part of a symmetric matrix, as rows R with Rᵀ R.
fn root(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    let (values, vectors) = leading_eigenpairs(matrix, 1e-15);
    vectors.map_with_location(|_, k, entry| entry * values[k].sqrt()).transpose()
}

impl<'s> Model<'s> {
    fn new(problem: &mut Problem<'s>, law: &Law, learner: &dyn Learner) -> Option<Self> {
        let (mut parts, mut count) = (Vec::new(), 0.0);
        for loss in &mut problem.losses {
            let balance = &loss.operator;
            let summary =
                Summary::new(&balance.specimen.body, &balance.nodal.fields, law, learner.basis())?;
            let expansion = Expansion::new(&summary, Some(law));
            count += balance.layout.is_free.data.iter().sum::<f64>();
            let columns = expansion.columns(balance, &balance.measured);
            let forms = expansion.forms(loss, &columns);
            parts.push((summary, forms));
        }
        let (options, absolute) = (&problem.options, problem.options.name == LossName::Corrected);
        // The filter leaves one independent residual in about 2π α².
        let overlap =
            if options.filters() { std::f64::consts::TAU * options.alpha.powi(2) } else { 0.0 };
        let mut model = Self { parts, curves: problem.curves(1.0), scale: 1.0, absolute };
        model.scale = count / overlap.max(1.0) / model.cost(law).max(1e-12);
        model.curves = problem.curves(model.scale);
        Some(model)
    }

    /// Each experiment's coefficients, then a one.
    fn coefficients(&self, law: &Law) -> Option<Vec<DVector<f64>>> {
        self.parts.iter().map(|part| Some(part.0.coefficients(law)?.push(1.0))).collect()
    }

    fn cost(&self, law: &Law) -> f64 {
        let Some(coefficients) = self.coefficients(law) else { return f64::INFINITY };
        let cost = |((_, forms), c): (&(_, Forms<Tensor>), DVector<f64>)| {
            forms.slope(&Tensor::row(c.data.into())).0.total.data[0]
        };
        self.scale * self.parts.iter().zip(coefficients).map(cost).sum::<f64>()
            + self.curves.cost(law)
    }

    /// A sum of squares with the loss's slope at `law`, plus `damping` times the squared relative
    /// change of stress. An absolute value |g| becomes g²/(2 |g₀|), with g linearised.
    fn objective(&self, law: &Law, damping: f64) -> Option<Objective<'_>> {
        let mut objective = self.curves.clone();
        for ((summary, forms), c) in self.parts.iter().zip(self.coefficients(law)?) {
            let (size, last) = (c.len(), c.len() - 1);
            let matrix = |forms: &Tensor, step| {
                DMatrix::from_column_slice(size, size, forms.matrix(0, step))
            };
            let (mut form, score) =
                (matrix(&forms.reactions, 0), forms.slope(&Tensor::row(c.data.clone().into())).0);
            let mut stiffness = DMatrix::identity(size, size) * (damping / self.scale);
            for (step, &gap) in score.gaps.data.iter().enumerate() {
                let own = matrix(&forms.gaps, step);
                if self.absolute {
                    let mut row = &own * &c * 2.0;
                    row[last] += gap - row.dot(&c);
                    form += &row * row.transpose()
                        / (2.0 * gap.abs() + 1e-4 * score.total.data[0]).max(1e-300);
                    stiffness += own * gap.signum();
                } else {
                    form += own;
                }
            }
            let rows = root(&stiffness.view((0, 0), (last, last)).into());
            let rows = rows.clone().insert_column(last, 0.0).map_with_location(|i, j, entry| {
                if j == last { -rows.row(i).tr_dot(&c.rows(0, last)) } else { entry }
            });
            form = (form + rows.tr_mul(&rows)) * self.scale;
            let matrix = root(&form.view((0, 0), (last, last)).into());
            let pulls = &matrix * form.view((0, last), (last, 1));
            let offset =
                DVector::from_fn(pulls.len(), |k, _| pulls[k] / matrix.row(k).norm_squared());
            objective.constant += form[(last, last)] - offset.norm_squared();
            objective.parts.push(Part::Field(Anchored { summary, gauge: None, offset, matrix }));
        }
        Some(objective)
    }

    /// The learner's best law on this model, with the largest relative change of stress.
    fn improve(&self, law: &Law, learner: &mut dyn Learner, damping: f64) -> Option<(Law, f64)> {
        let mut best = learner.improve(&self.objective(law, damping)?, law);
        for _ in 0..if self.absolute { REWEIGHTINGS } else { 0 } {
            let trial = learner.improve(&self.objective(&best, damping)?, &best);
            if self.cost(&trial) >= self.cost(&best) {
                break;
            }
            best = trial;
        }
        let change = |c: &DVector<f64>| c.rows(0, c.len() - 1).norm();
        let change = self.coefficients(&best)?.iter().map(change).fold(0.0, f64::max);
        Some((best, change))
    }
}

/// Descends from `law` until a step changes the stresses by less than `tolerance`. The covariance
/// is refreshed at each pass from the same draws, so that the iteration has a fixed point.
pub fn descend(
    problem: &mut Problem,
    mut law: Law,
    learner: &mut dyn Learner,
    tolerance: f64,
    progress: Progress,
) -> Option<Outcome> {
    let (mut history, mut change) = (Vec::new(), f64::INFINITY);
    let stage = problem.options.label();
    while history.len() < PASSES && change > tolerance {
        let parameters = problem.adopt(&law);
        problem.rewind();
        problem.refresh(&parameters, history.len());
        let model = Model::new(problem, &law, learner)?;
        // Both sides of a comparison see the same draws.
        let mut value = |law: &Law, learner: &dyn Learner| {
            problem.rewind();
            problem.value(law) + learner.penalty(law) / model.scale
        };
        // A search in a general basis starts from a law that is not its own, whatever its terms.
        let searches = history.is_empty() && learner.basis() != Basis::Parameters;
        let (before, owned) = (value(&law, learner), learner.owns(&law) && !searches);
        let (mut damping, mut gain) = (0.0, 0.0);
        for _ in 0..12 {
            let (trial, size) = model.improve(&law, learner, damping)?;
            let after = value(&trial, learner);
            if after <= before || !owned && after.is_finite() {
                (law, change, gain) =
                    (trial, if owned { size } else { f64::INFINITY }, before - after);
                break;
            }
            change = 0.0;
            if size < tolerance {
                break;
            }
            let promised = (model.cost(&law) - model.cost(&trial)).abs();
            damping = f64::max(4.0 * damping, promised / (size * size));
        }
        learner.owns(&law).then_some(())?;
        history.push(Iteration { stage: format!("{}, {stage}", law.name()), loss: before, gain });
        progress(&format!("{}, {stage}: pass {}, loss {before:.4e}", law.name(), history.len()));
    }
    let converged = change <= tolerance;
    let relation = if converged { "below" } else { "still above" };
    let stop =
        format!("the last step changed the stresses by {change:.1e}, {relation} {tolerance:.0e}");
    Some(Outcome { law, converged, stop, history, warnings: Vec::new() })
}
