//! A formula's minimum by Gauss-Newton: a pass over the meshes, then a learner on its reduced basis.

use super::{GapProblem, Outcome};
use crate::fit::journal::Journal;
use crate::fit::learners::{Learner, Selector};
use crate::fit::minimiser::{Forecast, Problem, Tolerances, minimise};
use crate::law::Law;
use crate::loss::gap::{Expansion, Forms, LossName, Operator};
use crate::loss::{FieldResiduals, Objective, Part, ReducedBasis, Span};
use crate::numerics::array::HostArray;
use crate::numerics::dense::leading_eigenpairs;
use crate::{Error, Result};
use nalgebra::{DMatrix, DVector};

/// The relative change of stress below which a step is the last, for a loss that depends on draws
/// and for one that does not.
const LENGTHS: (f64, f64) = (1e-3, 1e-6);

/// The same for the gain, which ends steps that the loss cannot tell: a thirtieth of a standard error.
const GAIN: f64 = 1e-3;

/// Passes over the meshes.
const PASSES: usize = 60;

/// The most searches for terms, and the change of stress below which one confirms the last. The loss
/// is quadratic in the stress, so only its metric and a sheet's thickness change between them.
const SEARCHES: (usize, f64) = (8, 0.05);

/// Reweightings of the corrected loss on one pass.
const REWEIGHTINGS: usize = 12;

/// An absolute value is rounded off within this share of the loss.
const ROUNDING: f64 = 1e-4;

/// The loss of forces that balance to six digits, below which data count as exact.
const EXACT: f64 = 1e-12;

/// The first stream of the draws behind a bias, apart from those of the metric.
const BIAS_STREAM: u64 = 4000;

/// The problem about one law.
struct GapLinearisation<'s> {
    law: Law,
    parts: Vec<(ReducedBasis, Forms<HostArray>)>,
    curves: Objective<'s>,
    /// What the loss is multiplied by, so that learners can read it as χ².
    scale: f64,
    absolute: bool,
}

pub fn undefined() -> Error {
    Error::NoConvergence(
        "the law is undefined at some of the measured strains, or the noise has taken all its stiffness; try the likelihood or another law".into(),
    )
}

/// The positive part of a symmetric matrix, as rows R with Rᵀ R.
fn root(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    let (values, vectors) = leading_eigenpairs(matrix, 1e-15);
    vectors.map_with_location(|_, k, entry| entry * values[k].sqrt()).transpose()
}

impl<'s> GapLinearisation<'s> {
    /// The loss under its present metric. Every pass sees the same draws, so that costs compare.
    fn new(problem: &mut GapProblem<'s>, law: Law, span: Span) -> Option<Self> {
        let (mut parts, mut count, parameters) = (Vec::new(), 0.0, problem.adopt(&law));
        problem.draw_from(BIAS_STREAM);
        for loss in &mut problem.losses {
            loss.operator
                .residuals(&parameters)
                .data
                .iter()
                .all(|force| force.is_finite())
                .then_some(())?;
            let balance = &loss.operator;
            let reduced =
                ReducedBasis::new(&balance.specimen.body, &balance.nodal.fields, &law, span)?;
            let expansion = Expansion::new(&reduced, Some(&law));
            count += balance.layout.is_free.data.iter().sum::<f64>();
            let columns = expansion.columns(balance, &balance.measured);
            let forms = expansion.forms(loss, &columns);
            parts.push((reduced, forms));
        }
        let (options, absolute) = (&problem.options, problem.options.name == LossName::Corrected);
        // The filter leaves one independent residual in about 2π α².
        let overlap =
            if options.filters() { std::f64::consts::TAU * options.alpha.powi(2) } else { 0.0 };
        let mut model = Self { law, parts, curves: problem.curves(1.0), scale: 1.0, absolute };
        model.scale = count / overlap.max(1.0) / model.cost(&model.law).max(EXACT);
        model.curves = problem.curves(model.scale);
        Some(model)
    }

    /// The same under the metric of `law`, which may be the `first` one.
    fn refreshed(problem: &mut GapProblem<'s>, law: Law, span: Span, first: bool) -> Option<Self> {
        let parameters = problem.adopt(&law);
        problem.rewind();
        problem.refresh(&parameters, first);
        Self::new(problem, law, span)
    }

    /// Each experiment's coefficients, then a one.
    fn coefficients(&self, law: &Law) -> Option<Vec<DVector<f64>>> {
        self.parts.iter().map(|part| Some(part.0.coefficients(law)?.push(1.0))).collect()
    }

    fn cost(&self, law: &Law) -> f64 {
        let Some(coefficients) = self.coefficients(law) else { return f64::INFINITY };
        let cost = |((_, forms), c): (&(_, Forms<HostArray>), DVector<f64>)| {
            forms.slope(&HostArray::row(c.data.into())).0.total.data[0]
        };
        self.scale * self.parts.iter().zip(coefficients).map(cost).sum::<f64>()
            + self.curves.cost(law)
    }

    /// A sum of squares with the loss's slope at `law`, plus `damping` times the squared relative
    /// change of stress. An absolute value |g| becomes g²/(2 |g₀|), with g linearised.
    fn objective(&self, law: &Law, damping: f64) -> Option<Objective<'_>> {
        let mut objective = self.curves.clone();
        for ((reduced, forms), c) in self.parts.iter().zip(self.coefficients(law)?) {
            let (size, last) = (c.len(), c.len() - 1);
            let matrix = |forms: &HostArray, step| {
                DMatrix::from_column_slice(size, size, forms.matrix(0, step))
            };
            let (mut form, score) = (
                matrix(&forms.reactions, 0),
                forms.slope(&HostArray::row(c.data.clone().into())).0,
            );
            let mut stiffness = DMatrix::identity(size, size) * (damping / self.scale);
            for (step, &gap) in score.gaps.data.iter().enumerate() {
                let own = matrix(&forms.gaps, step);
                if self.absolute {
                    let mut row = &own * &c * 2.0;
                    row[last] += gap - row.dot(&c);
                    form += &row * row.transpose()
                        / (2.0 * gap.abs() + ROUNDING * score.total.data[0]).max(1e-300);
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
            objective.parts.push(Part::Field(FieldResiduals {
                reduced,
                gauge: None,
                offset,
                matrix,
            }));
        }
        Some(objective)
    }

    /// The learner's best law on this model.
    fn improve(&self, start: &Law, learner: &mut dyn Learner, damping: f64) -> Option<Law> {
        let mut best = learner.improve(&self.objective(&self.law, damping)?, start);
        for _ in 0..if self.absolute { REWEIGHTINGS } else { 0 } {
            let trial = learner.improve(&self.objective(&best, damping)?, &best);
            if self.cost(&trial) >= self.cost(&best) {
                break;
            }
            best = trial;
        }
        Some(best)
    }

    /// The largest relative change of stress from the present law to `law`.
    fn change(&self, law: &Law) -> Option<f64> {
        Some(
            self.coefficients(law)?
                .iter()
                .map(|c| c.rows(0, c.len() - 1).norm())
                .fold(0.0, f64::max),
        )
    }
}

struct Descent<'a, 's, 'p> {
    problem: &'a mut GapProblem<'s>,
    here: GapLinearisation<'s>,
    learner: &'a mut dyn Learner,
    journal: &'a mut Journal<'p>,
}

impl Problem for Descent<'_, '_, '_> {
    type Step = Law;
    type Error = Error;

    const LEAST_DAMPING: f64 = GAIN;

    fn propose(&mut self, damping: f64) -> Result<Option<(Law, Forecast)>> {
        let here = &self.here;
        let Some(law) = here.improve(&here.law, self.learner, damping) else { return Ok(None) };
        let Some(change) = here.change(&law) else { return Ok(None) };
        let [cost, after] = [&here.law, &law].map(|law| here.cost(law) + self.learner.penalty(law));
        let stage = format!("{}, {}", law.name(), self.problem.options.label());
        self.journal.record(stage, cost / here.scale, (cost - after) / here.scale)?;
        Ok(Some((
            law,
            Forecast {
                cost,
                gain: cost - after,
                size: change * change,
                length: Some(change),
                unsettled: 0.0,
            },
        )))
    }

    /// The metric follows the law, from the same draws, so that the iteration has a fixed point.
    fn attempt(&mut self, law: Law) -> Option<f64> {
        let (here, next) =
            (&self.here, GapLinearisation::new(self.problem, law, Span::Parameters)?);
        let cost = |own: &GapLinearisation| {
            own.cost(&own.law) * here.scale / own.scale + self.learner.penalty(&own.law)
        };
        let gain = Some(cost(here) - cost(&next)).filter(|&gain| gain >= 0.0)?;
        self.here = match self.problem.options.whitens() {
            true => GapLinearisation::refreshed(self.problem, next.law, Span::Parameters, false)?,
            false => next,
        };
        Some(gain)
    }
}

/// Descends from `law`, which is one of the learner's own.
pub fn descend(
    problem: &mut GapProblem,
    law: Law,
    learner: &mut dyn Learner,
    journal: &mut Journal,
) -> Result<Outcome> {
    let length = if problem.options.samples_noise() { LENGTHS.0 } else { LENGTHS.1 };
    let here =
        GapLinearisation::refreshed(problem, law, Span::Parameters, false).ok_or_else(undefined)?;
    let mut descent = Descent { problem, here, learner, journal };
    let ending = minimise(
        &mut descent,
        &Tolerances { gain: GAIN, length, ..Tolerances::relative(0.0, PASSES) },
        0.0,
    )?;
    Ok(Outcome {
        law: ending.last.map_or(descent.here.law, |last| last.0),
        converged: ending.termination.is_converged(),
        stop: ending.termination.to_string(),
        history: std::mem::take(&mut journal.history),
        findings: Vec::new(),
    })
}

/// The formula that `selector` chooses under a sum of squares, from the problem's law.
pub fn search(problem: &mut GapProblem, selector: &Selector, journal: &Journal) -> Result<Law> {
    let (span, mut found) = (selector.span(), None);
    let mut next = GapLinearisation::refreshed(problem, problem.law.clone(), span, true);
    for search in 1..=SEARCHES.0 {
        (journal.progress)(&format!("{}: search {search} for a formula", problem.options.label()))?;
        let Some(here) = next else { break };
        let ranking =
            selector.rank(&here.objective(&here.law, 0.0).ok_or_else(undefined)?, &here.law)?;
        let best = Law::Formula(ranking.best().clone());
        if found.is_some() && here.change(&best).is_some_and(|change| change < SEARCHES.1) {
            return Ok(best);
        }
        next = GapLinearisation::refreshed(problem, best.clone(), span, false);
        found = next.as_ref().map(|_| best).or(found);
    }
    found.ok_or_else(undefined)
}
