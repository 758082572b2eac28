//! `result.json`: what a fit found, and from what.

use super::{Case, CurveScore, FieldScore};
use crate::fit::{Discovery, Estimate, Fit, Iteration, ModeRange, Options, ranges};
use crate::law::Law;
use serde::{Serialize, Serializer};

/// Misfit over noise beyond which the law is said not to explain the data.
const EXCESS: f64 = 1.2;

/// Everything about a fit but its fields.
#[derive(Debug, Clone, Serialize)]
pub struct Findings {
    pub converged: bool,
    pub stop: String,
    pub law: String,
    /// W in the names of the parameters; `None` for a network.
    pub formula: Option<String>,
    #[serde(serialize_with = "as_map")]
    pub parameters: Vec<(String, Estimate)>,
    /// Moduli at rest, and other quantities that follow from the parameters.
    #[serde(serialize_with = "as_map")]
    pub derived: Vec<(String, Estimate)>,
    /// The trade of terms against misfit and the rivals, if the terms were chosen.
    pub discovery: Option<Discovery>,
    /// Where the law is stable, and what the data covered.
    pub ranges: Vec<ModeRange>,
    /// Anything to distrust.
    pub warnings: Vec<String>,
    /// The standard responses that the test did not reach, which no fit to it could.
    pub extrapolations: Vec<String>,
    pub experiments: Vec<FieldScore>,
    pub curves: Vec<CurveScore>,
    /// What was understood from the files, or dropped.
    pub notes: Vec<String>,
    pub history: Vec<Iteration>,
    /// Each input's SHA-256.
    #[serde(serialize_with = "as_map")]
    pub inputs: Vec<(String, String)>,
    pub options: Options,
    pub seed: u64,
    pub version: &'static str,
}

fn as_map<T: Serialize, S: Serializer>(
    pairs: &[(String, T)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

impl Findings {
    /// The findings of `fit`, made from `case` with `options`.
    pub fn new(fit: &Fit, case: &Case, options: &Options) -> Self {
        let mut findings = Self {
            converged: fit.converged,
            stop: fit.stop.clone(),
            law: fit.law.name().into(),
            formula: if let Law::Formula(formula) = &fit.law {
                Some(formula.to_string())
            } else {
                None
            },
            parameters: fit.parameters(),
            derived: [fit.conversions(), fit.moduli()].concat(),
            discovery: fit.discovery.clone(),
            ranges: ranges(&fit.law, &fit.visited),
            warnings: fit.warnings.clone(),
            extrapolations: super::limits::extrapolations(fit),
            experiments: fit.fields.iter().map(FieldScore::new).collect(),
            curves: case.data.curves.iter().map(|curve| CurveScore::new(curve, &fit.law)).collect(),
            notes: case.notes.clone(),
            history: fit.history.clone(),
            inputs: case.inputs.clone(),
            options: options.clone(),
            seed: options.seed,
            version: env!("CARGO_PKG_VERSION"),
        };
        findings.warn_of_parameters(fit);
        findings.warn_of_misfit(fit);
        findings.warnings.extend(super::limits::instabilities(&findings.ranges));
        findings
    }

    fn warn_of_parameters(&mut self, fit: &Fit) {
        let moduli = self
            .derived
            .iter()
            .filter(|(name, _)| name == "shear_modulus" || name == "bulk_modulus");
        let open =
            self.parameters.iter().chain(moduli).filter(|(_, estimate)| !estimate.determined);
        let open: Vec<&str> = open.map(|(name, _)| name.as_str()).collect();
        if !open.is_empty() {
            self.warnings.push(format!("The data do not determine {}.", open.join(", ")));
        }
        if let Law::Formula(formula) = &fit.law {
            let bound = formula
                .parameters
                .iter()
                .filter(|p| !p.is_fixed() && [p.lower, p.upper].contains(&Some(p.value)));
            self.warnings
                .extend(bound.map(|p| format!("{} rests on its bound of {}.", p.name, p.value)));
        }
    }

    fn warn_of_misfit(&mut self, fit: &Fit) {
        for field in fit.fields.iter().filter(|_| fit.uncertainty.is_some()) {
            let (misfit, experiment) = (&field.misfit, field.specimen.experiment);
            let (name, widened) = (&experiment.name, "The intervals are widened for it.");
            if let Some(noise) =
                misfit.noise.filter(|&noise| noise > 0.0 && misfit.displacement > EXCESS * noise)
            {
                let ratio = misfit.displacement / noise;
                self.warnings.push(format!("{name}: the misfit is {ratio:.1} times the noise, so the law does not explain the fields. {widened}"));
            } else if misfit.persistence > 2.0 && misfit.noise != Some(0.0) {
                self.warnings.push(format!("{name}: residuals persist over the frames, as from a law that does not quite fit or a bias in the data. {widened}"));
            }
            let peak =
                field.forces.iter().flatten().fold(0.0, |peak: f64, force| peak.max(force.abs()));
            if experiment
                .noise
                .force
                .is_some_and(|stated| misfit.force_noise > (EXCESS * stated).max(1e-4 * peak))
            {
                let share = 100.0 * misfit.force_noise / peak;
                self.warnings.push(format!("{name}: the forces miss by {share:.2}% of their peak, more than their stated noise. {widened}"));
            }
        }
    }
}
