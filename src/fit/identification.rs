//! From data to a law: the stages of a fit.

use super::calibration::Calibration;
use super::descent::{Learner, Likelihood, Minimum};
use super::refinement::Remainder;
use super::selection::Start;
use super::subject::Subject;

use super::{FieldFit, Fit, Options, Progress, Uncertainty};
use crate::Result;
use crate::law::{Formula, Law, State};
use crate::loss::likelihood::Test;
use crate::loss::{Basis, Data, Objective};
use crate::physics::Kinematics;

/// The gain of χ² below which a step is the last: half a standard error.
const TOLERANCE: f64 = 0.25;

impl Data {
    /// Whether nothing in the data tells of a change of volume.
    pub fn is_incompressible(&self) -> bool {
        self.experiments.iter().all(|e| e.kinematics == Kinematics::PlaneStressIncompressible)
    }

    /// Whether there are experiments, all of them in the plane.
    pub fn is_planar(&self) -> bool {
        !self.experiments.is_empty()
            && self.experiments.iter().all(|e| e.kinematics != Kinematics::Solid)
    }
}

/// Identifies a law from `data`.
pub fn identify<'a>(data: &'a Data, options: &Options, progress: Progress) -> Result<Fit<'a>> {
    options.loss.check()?;
    super::check_device_form(&options.law, options.device)?;
    match options.device.cards()?[0] {
        #[cfg(feature = "torch")]
        card if card != crate::device::Device::Cpu => {
            let job = || stages(data, options, progress);
            // A training takes its whole step to the device, and any other fit its law alone.
            if options.is_training(data) { card.guard(job)? } else { card.evaluating(job)? }
        }
        _ => stages(data, options, progress),
    }
}

fn stages<'a>(data: &'a Data, options: &Options, progress: Progress) -> Result<Fit<'a>> {
    // On curves alone, every loss is the same least squares.
    if options.loss.name != super::LossName::Likelihood && !data.experiments.is_empty() {
        return super::gap::identify(data, options, progress);
    }
    let mut subject = Subject::new(data, options, None)?;
    let mut likelihood = Likelihood::new(data, options.robust, progress)?;
    likelihood.flexible = subject.is_flexible();
    let guess = likelihood.first_guess(data.is_incompressible())?;
    let mut law = likelihood.pilot(guess, options.details.fibres != super::FibreChoice::None)?;
    likelihood.raise(&law)?;
    if let Some(survey) = subject.survey(&options.details) {
        law = likelihood.select(&survey, (law, Start::Guess), 4.0 * TOLERANCE)?.minimum.law;
        subject = Subject::new(data, options, Some(&law))?;
    }
    let mut discovery = None;
    let (minimum, remainder) = match subject {
        Subject::Formula(formula) => likelihood.calibrate(formula, law, options.seed)?,
        Subject::Terms(selector) => {
            let (selection, remainder) = likelihood.select_refined(&selector, law, TOLERANCE)?;
            discovery = selection.discovery();
            (selection.minimum, remainder)
        }
        Subject::Network(architecture, angles) => {
            likelihood.train((architecture, &angles), law, options.seed)?
        }
    };
    Ok(likelihood.finish(minimum, &remainder, true).chosen(discovery, &options.details))
}

/// The fields of a given law that lie nearest to the measured displacements, and their forces.
/// The measured forces play no part, so those are predictions.
pub fn project<'a>(data: &'a Data, law: &Law, progress: Progress) -> Result<Fit<'a>> {
    let mut likelihood = Likelihood::new(data, true, progress)?;
    likelihood.curves.clear();
    likelihood.raise(law)?;
    likelihood.tests.iter_mut().for_each(|test| test.ignores_forces = true);
    let minimum = likelihood.converge(law.clone(), &mut Fixed, TOLERANCE)?;
    Ok(likelihood.finish(minimum, &Remainder::default(), false))
}

/// Searches for a formula's parameters in a smooth basis, then settles them in their own.
struct Homing(Calibration);

impl Learner for Homing {
    fn basis(&self) -> Basis {
        self.0.basis
    }

    fn owns(&self, law: &Law) -> bool {
        self.0.owns(law)
    }

    fn improve(&mut self, objective: &Objective, law: &Law) -> Law {
        self.0.basis = Basis::Parameters;
        self.0.improve(objective, law)
    }
}

/// Leaves the law as it is.
pub(super) struct Fixed;

impl Learner for Fixed {
    fn basis(&self) -> Basis {
        Basis::Scale
    }

    fn owns(&self, _: &Law) -> bool {
        true
    }

    fn improve(&mut self, _: &Objective, law: &Law) -> Law {
        law.clone()
    }
}

impl<'a, 'p> Likelihood<'a, 'p> {
    pub(super) fn new(data: &'a Data, robust: bool, progress: Progress<'p>) -> Result<Self> {
        progress("smoothing the measured fields");
        let tests = data
            .experiments
            .iter()
            .map(|e| Test::new(e, e.mesh.clone(), robust))
            .collect::<Result<_>>()?;
        let curves = data.curves.iter().filter(|curve| !curve.held_out).collect();
        Ok(Self { tests, curves, history: Vec::new(), flexible: false, ready: None, progress })
    }

    /// States of `law` spread over all that the data visited.
    pub(super) fn visited(&self, law: &Law, directional: bool) -> Vec<State> {
        let fields = self
            .tests
            .iter()
            .flat_map(|test| test.specimen.visited(&test.fields, law, directional));
        fields
            .chain(
                self.curves
                    .iter()
                    .flat_map(|curve| curve.states(law))
                    .map(|state| state.response.state),
            )
            .collect()
    }

    fn calibrate(
        &mut self,
        formula: Formula,
        law: Law,
        seed: u64,
    ) -> Result<(Minimum<'a>, Remainder)> {
        let directional = Law::Formula(formula.clone()).has_fibres();
        let mut learner =
            Homing(Calibration { formula, basis: Basis::Smooth { directional }, seed });
        let minimum = self.converge(law, &mut learner, TOLERANCE)?;
        self.refine(minimum, &mut learner, TOLERANCE)
    }

    fn finish(mut self, mut minimum: Minimum<'a>, remainder: &Remainder, fitted: bool) -> Fit<'a> {
        self.tests.iter_mut().for_each(|test| test.read_spectrum(&test.residuals()));
        minimum.model = self.model(minimum.model.passes, &minimum.law);
        let uncertainty =
            fitted.then(|| Uncertainty::at(&self, &minimum, remainder.shift.as_deref())).flatten();
        let Minimum { law, model, converged, stop } = minimum;
        let visited = self.visited(&law, law.has_fibres());
        let tests = self.tests.into_iter().zip(&model.passes).zip(&model.levels);
        let fields =
            tests.map(|((test, pass), levels)| FieldFit::new(test, pass, levels, &law)).collect();
        let warnings = remainder.warnings.clone();
        Fit {
            law,
            converged,
            stop,
            uncertainty,
            discovery: None,
            fields,
            visited,
            history: self.history,
            warnings,
        }
    }
}
