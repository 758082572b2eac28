//! Finer meshes, until the law stops moving.

use super::descent::{Learner, Likelihood, Minimum};
use crate::Result;
use crate::law::Law;
use crate::loss::Discretisation;
use crate::loss::likelihood::{Levels, Pass, Test};
use crate::mesh::MAX_NODES;
use crate::physics::Body;

/// A plane mesh with more nodes than this is fine enough as it is.
const FINE_NODES: usize = 50_000;

/// The most bytes for one frame on a raised mesh, and the most unknowns over all frames.
const RAISED_LIMITS: (usize, usize) = (4 << 30, 12_000_000);

/// The most floating-point operations, and unknowns over all frames, of a pass on a refined mesh.
const REFINED_LIMITS: (f64, usize) = (3e11, 3_000_000);

/// The most refinements.
const LEVELS: usize = 4;

/// The share of the estimated error that the elements marked for refinement hold.
const MARKED_ERROR: f64 = 0.9;

/// The gain of χ², from the last mesh's law to the new one's, at which the law has stopped moving:
/// a standard error in each of two directions.
const STILL: f64 = 2.0;

/// The typical strain beyond which a field is too far from equilibrium on a new mesh for a pass.
const STRAINED: f64 = 0.1;

/// What refinement leaves in doubt.
#[derive(Debug, Clone, Default)]
pub struct Remainder {
    /// The change of each parameter in the last refinement, taken as the size of what remains.
    pub shift: Option<Vec<f64>>,
    /// Whether that change was more than the noise could hide.
    pub is_moving: bool,
    pub warnings: Vec<String>,
}

fn is_refined(test: &Test) -> bool {
    test.specimen.experiment.discretisation == Discretisation::Refined
}

fn unknowns(test: &Test) -> usize {
    test.specimen.body.unknowns() * test.fields.len()
}

fn is_affordable(test: &Test) -> bool {
    test.operations() <= REFINED_LIMITS.0 && unknowns(test) <= REFINED_LIMITS.1
}

/// Whether a test's mesh is linear, and not too large to raise, which multiplies its nodes by 2^d.
fn can_raise(test: &Test) -> bool {
    let mesh = &test.specimen.body.mesh;
    !mesh.is_quadratic()
        && mesh.nodes.len() <= FINE_NODES
        && unknowns(test) << mesh.dimension <= RAISED_LIMITS.1
}

fn raised<'a>(test: &Test<'a>) -> Result<Test<'a>> {
    test.on(test.specimen.body.mesh.raised())
}

/// The change of each parameter from a `coarse` mesh's minimum to a `fine` one's, and its gain in χ².
fn moved(coarse: &Minimum, fine: &Minimum, learner: &dyn Learner) -> (Vec<f64>, f64) {
    let before = &coarse.law;
    let objective = fine.model.objective(0.0);
    let cost = |law: &Law| objective.cost(law) + learner.penalty(law);
    (
        fine.law.values().iter().zip(before.values()).map(|(a, b)| a - b).collect(),
        cost(before) - cost(&fine.law),
    )
}

/// The root mean square of the difference between the forces of `law` on two meshes.
fn force_change(law: &Law, [coarse, fine]: [&Pass; 2]) -> Option<f64> {
    let pairs = coarse.predicted_forces(law)?.into_iter().zip(fine.predicted_forces(law)?);
    let (sum, count) =
        pairs.fold((0.0, 0), |(sum, n), (a, b)| (sum + (&a - b).norm_squared(), n + a.len()));
    Some((sum / count.max(1) as f64).sqrt())
}

/// The elements over which the displacement gradient departs most from its nodal average.
fn marked(body: &Body, field: &[f64]) -> Vec<bool> {
    let (mesh, d) = (&body.mesh, body.dimension());
    let at_corners = |index: usize| {
        let element = &mesh.elements[index];
        element.corners().iter().zip(element.shape.reference_nodes()).map(move |(&corner, &xi)| {
            let mut slopes = [[0.0; 3]; MAX_NODES];
            mesh.shape_gradients(index, xi, &mut slopes[..element.nodes.len()]);
            let entry = |k: usize| {
                element
                    .nodes
                    .iter()
                    .zip(&slopes)
                    .map(|(n, slope)| field[n * d + k / d] * slope[k % d])
                    .sum()
            };
            (
                corner,
                nalgebra::SVector::<f64, 9>::from_fn(|k, _| if k < d * d { entry(k) } else { 0.0 }),
            )
        })
    };
    let mut averages = vec![(nalgebra::SVector::<f64, 9>::zeros(), 0.0); mesh.nodes.len()];
    for (corner, gradient) in (0..mesh.elements.len()).flat_map(at_corners) {
        averages[corner] = (averages[corner].0 + gradient, averages[corner].1 + 1.0);
    }
    // The error counts for as much as it is of the local stretch, so a singular corner does not take all.
    let error = |index: usize| {
        let departure = |(corner, gradient): (usize, nalgebra::SVector<f64, 9>)| {
            (gradient - averages[corner].0 / averages[corner].1).norm_squared()
                / (1.0 + gradient.norm_squared())
        };
        mesh.measure(index) * at_corners(index).map(departure).sum::<f64>()
    };
    let mut errors: Vec<(f64, usize)> =
        (0..mesh.elements.len()).map(|index| (error(index), index)).collect();
    errors.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut remaining = MARKED_ERROR * errors.iter().map(|error| error.0).sum::<f64>();
    let mut marked = vec![false; errors.len()];
    for (rank, &(error, index)) in errors.iter().enumerate() {
        marked[index] = remaining > 0.0 || 20 * rank < errors.len();
        remaining -= error;
    }
    marked
}

impl<'a> Likelihood<'a, '_> {
    /// Whether [`Self::raise`] is likely to change any test.
    pub fn will_raise(&self) -> bool {
        self.tests.iter().any(|test| is_refined(test) && can_raise(test))
    }

    /// Moves the tests that ask for it to quadratic, curved meshes, where those are not too large.
    pub fn raise(&mut self, law: &Law) -> Result<()> {
        for test in self.tests.iter_mut().filter(|test| is_refined(test) && can_raise(test)) {
            if let Some(raised) =
                Some(raised(test)?).filter(|raised| raised.bytes() <= RAISED_LIMITS.0)
            {
                (*test, self.ready) = (raised, None);
                test.settle(law, STRAINED);
            }
        }
        Ok(())
    }

    /// The next mesh of each test that has one within the limits.
    fn finer(&self, law: &Law) -> Result<Vec<(usize, Test<'a>)>> {
        let mut finer = Vec::new();
        for (index, test) in self
            .tests
            .iter()
            .enumerate()
            .filter(|(_, test)| is_refined(test) && is_affordable(test))
        {
            let body = &test.specimen.body;
            let strain = |field: &&Vec<f64>| body.typical_strain(field).to_bits();

            if let Some(field) =
                test.fields.iter().max_by_key(strain).filter(|_| body.mesh.is_quadratic())
            {
                finer.push((index, test.on(body.mesh.refined(&marked(body, field)).0)?));
            }
        }
        finer.retain(|(_, test)| is_affordable(test));
        finer.iter_mut().for_each(|(_, test)| test.settle(law, STRAINED));
        Ok(finer)
    }

    /// Exchanges some tests for `others`, which a second call undoes.
    fn swap(&mut self, others: &mut [(usize, Test<'a>)]) {
        others.iter_mut().for_each(|(index, other)| std::mem::swap(&mut self.tests[*index], other));
        self.ready = None;
    }

    /// The minimum on quadratic meshes, if the law is flexible, its residuals on a mesh as given
    /// persist, and it explains the data better with quadratic elements.
    fn raise_if_contradicted(
        &mut self,
        minimum: &Minimum<'a>,
        learner: &mut dyn Learner,
    ) -> Option<Minimum<'a>> {
        let is_suspect = |test: &Test| {
            let is_exact = test.specimen.experiment.noise.displacement == Some(0.0);
            !is_refined(test) && !is_exact && test.spectrum.persistence() > 1.5 && can_raise(test)
        };
        let suspects =
            self.tests.iter().enumerate().filter(|(_, test)| self.flexible && is_suspect(test));
        let raise = |(index, test): (usize, &Test<'a>)| {
            Some((index, raised(test).ok().filter(is_affordable)?))
        };
        let mut others: Vec<_> = suspects.filter_map(raise).collect();
        let (law, basis, mut passes) = (&minimum.law, learner.basis(), Vec::new());
        others.retain_mut(|(index, raised)| {
            raised.settle(law, STRAINED);
            let mut fields = std::mem::take(&mut raised.fields);
            let pass = Pass::new(raised, &mut fields, law, basis);
            raised.fields = fields;
            let Some(pass) = pass else { return false };
            let coarse = (&minimum.model.passes[*index], &minimum.model.levels[*index]);
            raised.force_error = force_change(law, [coarse.0, &pass]).unwrap_or(0.0);
            let is_better =
                Levels::estimate(raised, &pass).displacement < 0.95 * coarse.1.displacement;
            passes.extend(is_better.then_some(pass));
            is_better
        });
        (!others.is_empty()).then_some(())?;
        self.swap(&mut others);
        self.ready = (passes.len() == self.tests.len()).then(|| (law.clone(), basis, passes));
        let raised =
            self.converge(law.clone(), learner, 1.0).ok().filter(|raised| raised.converged);
        if raised.is_none() {
            self.swap(&mut others);
        }
        raised
    }

    /// Refines and fits again until the law moves by less than its standard error.
    pub fn refine(
        &mut self,
        mut minimum: Minimum<'a>,
        learner: &mut dyn Learner,
        tolerance: f64,
    ) -> Result<(Minimum<'a>, Remainder)> {
        let (mut remainder, mut movement) = (Remainder::default(), None);
        if let Some(raised) = self.raise_if_contradicted(&minimum, learner) {
            let (shift, gain) = moved(&minimum, &raised, learner);
            (remainder.shift, remainder.is_moving) = (Some(shift), gain >= STILL);
            remainder.warnings.push("The data were not made on the mesh as given, and a law this flexible would take the mesh's error for the material's behaviour, so it was fitted with quadratic elements. Remove `as-meshed` to refine them too.".into());
            minimum = raised;
        }
        if !self.tests.iter().any(is_refined) || !minimum.converged {
            return Ok((minimum, remainder));
        }
        for _ in 0..LEVELS {
            let mut others = self.finer(&minimum.law)?;
            if others.is_empty() {
                break;
            }
            self.swap(&mut others);
            let Some(finer) = self
                .converge(minimum.law.clone(), learner, tolerance)
                .ok()
                .filter(|finer| finer.converged)
            else {
                self.swap(&mut others);
                break;
            };
            let (shift, gain) = moved(&minimum, &finer, learner);
            (remainder.shift, remainder.is_moving, movement) =
                (Some(shift), gain >= STILL, Some(gain));
            minimum = finer;
            if !remainder.is_moving {
                return Ok((minimum, remainder));
            }
        }
        remainder.warnings.push(match movement {
            Some(gain) => format!("The law still moved by {:.1} standard errors in the last refinement; the intervals include that.", gain.sqrt()),
            None => "The mesh is too large to refine or failed when refined, so the intervals leave out its error.".into(),
        });
        Ok((minimum, remainder))
    }
}
