//! From data to a law under an equilibrium-gap loss.

use super::{Problem, Tests, epochs, newton};
use crate::fit::descent::{Learner, Likelihood};
use crate::fit::selection::Selector;
use crate::fit::subject::Subject;
use crate::fit::uncertainty::natural_sizes;
use crate::fit::{FieldFit, Fit, Iteration, Misfit, Options, Progress, training};
use crate::law::{Law, Network, Scales, State};
use crate::loss::gap::{Balance, LossName, LossOptions, Nodal, Operator, Optimiser, Tensor};
use crate::loss::likelihood::Test;
use crate::loss::{Basis, Curve, Data, Specimen};
use crate::{Error, Result};

/// The relative change of stress below which a step is the last: when exploring, for a loss that
/// depends on draws, and for one that does not.
const TOLERANCES: [f64; 3] = [0.05, 1e-3, 1e-6];

/// Where an optimiser ended.
pub struct Outcome {
    pub law: Law,
    pub converged: bool,
    pub stop: String,
    pub history: Vec<Iteration>,
    pub warnings: Vec<String>,
}

/// What is known before the fit: only sizes, which any loss needs.
struct Sizes {
    /// A neo-Hooke law whose forces are about the measured ones.
    guess: Law,
    visited: Vec<State>,
    /// Each experiment's noise in displacement and in force.
    noises: Vec<(f64, f64)>,
}

impl Sizes {
    /// Noise that is not stated is what no smooth law can explain.
    fn new(likelihood: &mut Likelihood, data: &Data, options: &LossOptions) -> Result<Self> {
        let guess = likelihood.first_guess(data.is_incompressible())?;
        let visited = likelihood.visited(&guess, true);
        let stated = |test: &Test| test.known_noise.zip(test.specimen.experiment.noise.force);
        let noises = match likelihood.tests.iter().map(stated).collect() {
            Some(noises) => noises,
            None if !options.samples_noise() => vec![(0.0, 0.0); data.experiments.len()],
            None => {
                let pilot = likelihood.pilot(guess.clone(), false)?;
                let levels = likelihood.start(&pilot, Basis::Smooth { directional: false })?.levels;
                let forces = data.experiments.iter().map(|experiment| experiment.noise.force);
                levels
                    .iter()
                    .zip(forces)
                    .map(|(l, force)| (l.displacement, force.unwrap_or(l.force)))
                    .collect()
            }
        };
        Ok(Self { guess, visited, noises })
    }
}

fn undefined() -> Error {
    Error::NoConvergence(
        "the law is undefined at some of the measured strains, or the noise has taken all its stiffness; try the likelihood or another law".into(),
    )
}

/// A fit before its optimiser starts.
pub(super) struct Setup<'a> {
    data: &'a Data,
    subject: Subject,
    sizes: Sizes,
    specimens: Vec<Specimen<'a>>,
    curves: Vec<&'a Curve>,
}

/// The parts of a [`FieldFit`]: the fields, the forces that the law gives for them, and the misfit.
type Explained = (Vec<Vec<f64>>, Vec<Vec<f64>>, Misfit);

/// Identifies a law from `data`, which has experiments, under any loss but the likelihood.
pub fn identify<'a>(data: &'a Data, options: &Options, progress: Progress) -> Result<Fit<'a>> {
    let setup = Setup::new(data, options, progress)?;
    let (tests, sizes) = (setup.tests()?, &setup.sizes);
    let (problem, outcome) = match setup.subject(&tests, options, progress)? {
        Subject::Formula(formula) => {
            let selector = Selector::Among(vec![formula], options.seed);
            calibrate(&tests, selector, sizes, options, progress)?
        }
        Subject::Terms(selector) => calibrate(&tests, selector, sizes, options, progress)?,
        network @ Subject::Network(..) => {
            let (mut problem, units) = setup.network(&tests, network, options)?;
            let outcome = train(&mut problem, units, options, progress);
            (problem, outcome)
        }
    };
    let conclusion = conclude(problem, outcome, &tests);
    drop(tests);
    Ok(setup.fit(conclusion, options))
}

/// The `outcome` with its mesh-wide loss and caveats, and what it explains of each experiment.
pub(super) fn conclude(
    mut problem: Problem,
    mut outcome: Outcome,
    tests: &Tests,
) -> (Outcome, Vec<Explained>) {
    outcome.stop += &format!("; the mesh-wide loss is {:.4e}", problem.value(&outcome.law));
    let mut parts = Vec::new();
    for (loss, &force_noise) in problem.losses.iter_mut().zip(&tests.force_noises) {
        outcome.warnings.extend(caveats(&loss.operator));
        parts.push(explained(&mut loss.operator, &outcome.law, force_noise));
    }
    (outcome, parts)
}

impl<'a> Setup<'a> {
    pub fn new(data: &'a Data, options: &Options, progress: Progress) -> Result<Self> {
        let subject = Subject::new(data, options, None)?;
        let mut likelihood = Likelihood::new(data, options.robust, progress)?;
        let sizes = Sizes::new(&mut likelihood, data, &options.loss)?;
        let specimens = likelihood.tests.into_iter().map(|test| test.specimen).collect();
        Ok(Self { data, subject, sizes, specimens, curves: likelihood.curves })
    }

    pub fn tests(&self) -> Result<Tests<'_>> {
        let Self { specimens, sizes, curves, .. } = self;
        let nodals = specimens
            .iter()
            .zip(&sizes.noises)
            .map(|(specimen, noise)| Nodal::new(specimen, noise.0));
        Ok(Tests {
            specimens,
            nodals: nodals.collect::<Result<_>>()?,
            force_noises: sizes.noises.iter().map(|noise| noise.1).collect(),
            curves: curves.clone(),
        })
    }

    /// What is to be fitted, with its fibres found if they have to be found first.
    pub fn subject<'s>(
        &self,
        tests: &'s Tests<'s>,
        options: &Options,
        progress: Progress,
    ) -> Result<Subject> {
        let Some(mut survey) = self.subject.survey(&options.details) else {
            return Ok(self.subject.clone());
        };
        let loss = nearest_squares(&options.loss);
        let surveyed = search(tests, &mut survey, &self.sizes, (&loss, options.seed), progress)?;
        Subject::new(self.data, options, Some(&surveyed))
    }

    /// The problem of a PANN from its random start, and the units of its parameters.
    pub fn network<'s>(
        &self,
        tests: &'s Tests<'s>,
        subject: Subject,
        options: &Options,
    ) -> Result<(Problem<'s>, Vec<f64>)> {
        let Subject::Network(architecture, angles) = subject else {
            return Err(Error::input(format!("{} is not a PANN", options.law)));
        };
        let scales = Scales::new(self.sizes.guess.moduli(), &self.sizes.visited);
        let network = Network::random(architecture, &scales, &angles, options.seed);
        let (units, law) = (training::spreads(&network).data.into(), Law::Network(network));
        Ok((Problem::new(tests, (&law, law.has_fibres()), &options.loss, options.seed)?, units))
    }

    pub fn fit(self, (outcome, parts): (Outcome, Vec<Explained>), options: &Options) -> Fit<'a> {
        let Outcome { law, converged, stop, history, warnings } = outcome;
        let curves = self.curves.iter().flat_map(|curve| curve.states(&law));
        let mut visited: Vec<State> = curves.map(|state| state.response.state).collect();
        let field = |(specimen, (fields, forces, misfit)): (Specimen<'a>, Explained)| {
            visited.extend(specimen.visited(&fields, &law, law.has_fibres()));
            FieldFit { specimen, fields, forces, misfit }
        };
        let fields = self.specimens.into_iter().zip(parts).map(field).collect();
        let (uncertainty, discovery) = (None, None);
        let fit = Fit {
            law,
            converged,
            stop,
            uncertainty,
            discovery,
            fields,
            visited,
            history,
            warnings,
        };
        fit.chosen(None, &options.details)
    }
}

/// Adam from the problem's law, whose parameters have these `units`, on the device of `options`.
fn train(problem: &mut Problem, units: Vec<f64>, options: &Options, progress: Progress) -> Outcome {
    match options.device {
        #[cfg(feature = "torch")]
        device if device != crate::device::Device::Cpu => {
            super::device::train(std::slice::from_mut(problem), vec![units], device, progress)
                .remove(0)
        }
        _ => epochs::train(problem, &problem.law.clone(), units, progress),
    }
}

/// The loss under which a formula's terms and shape are sought: `loss` if it is a sum of squares.
fn nearest_squares(loss: &LossOptions) -> LossOptions {
    let name = if loss.name == LossName::Corrected { LossName::Filtered } else { loss.name };
    LossOptions { name, optimiser: Optimiser::Fastest, ..loss.clone() }
}

/// The formula that `selector` chooses under a sum of squares, near its minimum.
fn search<'s>(
    tests: &'s Tests<'s>,
    selector: &mut Selector,
    sizes: &Sizes,
    (loss, seed): (&LossOptions, u64),
    progress: Progress,
) -> Result<Law> {
    let directional = selector.basis() == Basis::Smooth { directional: true };
    let mut problem = Problem::new(tests, (&sizes.guess, directional), loss, seed)?;
    let outcome =
        newton::descend(&mut problem, sizes.guess.clone(), selector, TOLERANCES[0], progress);
    Ok(outcome.ok_or_else(undefined)?.law)
}

/// A formula's minimum. Adam only descends, so it starts from that of the filtered loss.
fn calibrate<'s>(
    tests: &'s Tests<'s>,
    mut selector: Selector,
    sizes: &Sizes,
    options: &Options,
    progress: Progress,
) -> Result<(Problem<'s>, Outcome)> {
    let (loss, seed, mut first) = (&options.loss, options.seed, nearest_squares(&options.loss));
    if loss.optimiser == Optimiser::Adam {
        first.name = LossName::Filtered;
    }
    let start = search(tests, &mut selector, sizes, (&first, seed), progress)?;
    let mut problem = Problem::new(tests, (&start, start.has_fibres()), loss, seed)?;
    let Law::Formula(formula) = &start else { return Err(undefined()) };
    let mut learner = selector.learner(formula, true);
    let outcome = match loss.optimiser {
        Optimiser::Adam => {
            Some(train(&mut problem, natural_sizes(formula, &sizes.visited), options, progress))
        }
        Optimiser::Fastest => {
            let tolerance = TOLERANCES[if loss.samples_noise() { 1 } else { 2 }];
            newton::descend(&mut problem, start, &mut *learner, tolerance, progress)
        }
    };
    let mut outcome = outcome.ok_or_else(undefined)?;
    if first.name != loss.name
        && !matches!(&selector, Selector::Among(formulas, _) if formulas.len() == 1)
    {
        outcome.warnings.push(format!(
            "The terms were chosen under the loss `{}`, and only their values under `{}`.",
            first.label(),
            loss.label()
        ));
    }
    Ok((problem, outcome))
}

/// What makes an experiment a poor one for these losses.
fn caveats(balance: &Balance) -> Vec<String> {
    let (experiment, mut warnings) = (balance.specimen.experiment, Vec::new());
    let collapsed: usize = balance.measured.deformed.iter().map(|step| step.collapsed.len()).sum();
    if collapsed > 0 {
        warnings.push(format!(
            "{}: noise collapses an element {collapsed} times over the load steps; the equations of its nodes are left out at that step.",
            experiment.name
        ));
    }
    let (mesh, sampling) = (&balance.specimen.body.mesh, &balance.specimen.sampling);
    let mut seen = vec![false; mesh.nodes.len()];
    for point in 0..experiment.measurement.points.len() as u32 {
        sampling.weights(mesh, point).filter(|w| w.1 > 0.5).for_each(|w| seen[w.0] = true);
    }
    let unseen = seen.iter().filter(|&&seen| !seen).count();
    if unseen > 0 {
        warnings.push(format!(
            "{}: {unseen} nodes have no measured point near them, so their displacements are guesses that bias this loss; the likelihood needs none.",
            experiment.name
        ));
    }
    warnings
}

fn explained(balance: &mut Balance, law: &Law, force_noise: f64) -> Explained {
    let residuals = balance.residuals(&Tensor::row(law.values()));
    let (specimen, nodal, free) = (balance.specimen, balance.nodal, balance.layout.free);
    let forces = specimen.resultants.iter().enumerate().map(|(row, resultant)| {
        let steps = resultant.values.iter().enumerate();
        steps.map(|(step, measured)| measured + residuals.matrix(0, step)[free + row]).collect()
    });
    let misfits =
        nodal.fields.iter().enumerate().flat_map(|(frame, u)| specimen.residuals(frame, u));
    let (sum, count) =
        misfits.fold((0.0, 0), |(sum, n), r| (sum + crate::mesh::vector::dot(r, r), n + 1));
    let noise = nodal.level * nodal.share.sqrt();
    let misfit = Misfit {
        displacement: (sum / (count * specimen.body.dimension()) as f64).sqrt(),
        noise: specimen.experiment.noise.displacement.or((noise > 0.0).then_some(noise)),
        force_noise,
        correlation: 1.0,
        persistence: 1.0,
        outliers: 0,
    };
    (nodal.fields.clone(), forces.collect(), misfit)
}
