//! The top of a report: whether to trust the law, and the numbers that say so.

use super::typeset::{capitalised, share, symbols};
use super::{Subject, tables, terms};
use crate::fit::Fit;
use crate::law::Law;
use crate::output::plot::{Page, Tone};
use crate::study::{CurveScore, Findings, Validation};

/// The least R² at which a law is said to follow a curve.
const FOLLOWS: f64 = 0.9;

/// The relative errors up to which a prediction is good, and up to which it is not bad.
const ERRORS: [f64; 2] = [0.03, 0.1];

/// The misfit over the noise beyond which a prediction is said to miss the fields.
const EXCESS: f64 = 1.5;

fn missed_curves(curves: &[CurveScore]) -> impl Iterator<Item = String> {
    curves.iter().filter(|curve| curve.r_squared < FOLLOWS).map(|curve| {
        let score = format!("{:.2}", curve.r_squared).replace('-', "−");
        format!("{}: the law follows this curve poorly (R² = {score}).", curve.name)
    })
}

fn add_law(page: &mut Page, law: &Law) {
    match law {
        Law::Formula(formula) => page.formula(&symbols(&terms::active(formula).to_string())),
        Law::Network(network) => page.paragraph(&format!(
            "The energy is a neural network with {} weights, which law.json holds. Judge it by its \
             moduli, misfit and stress curves.",
            network.parameters.len()
        )),
    };
    if law.is_incompressible() {
        page.paragraph("The law is taken to be incompressible: no bulk modulus was measured.");
    }
}

/// A page that starts with the verdict on a fit.
pub fn of_fit(fit: &Fit, findings: &Findings) -> Page {
    let mut doubts = findings.warnings.clone();
    doubts.extend(missed_curves(&findings.curves));
    for score in &findings.experiments {
        let error = score.force_error.filter(|&error| error > ERRORS[1]);
        doubts.extend(error.map(|e| format!("{}: the forces miss by {}.", score.name, share(e))));
    }
    let balanced = Subject::Fit(findings).is_balanced();
    if !balanced {
        doubts.push("This loss gives no intervals, and noise in the fields biases it. The default loss, likelihood, has neither fault.".into());
    } else if fit.uncertainty.is_none() && fit.converged {
        doubts
            .push("This fit gives no intervals, so the error that noise causes is unknown.".into());
    }
    let (tone, headline) = match (fit.converged, doubts.is_empty()) {
        (false, _) => (Tone::Bad, "The fit did not converge. Do not use this law."),
        (true, false) => (Tone::Doubtful, "The fit converged, with these reservations:"),
        (true, true) => {
            (Tone::Good, "The fit converged, and raises no doubt within the strains of the test.")
        }
    };
    if !fit.converged {
        doubts.insert(0, format!("{}.", capitalised(&fit.stop)));
    }
    doubts.extend(findings.extrapolations.iter().cloned());
    let mut page = Page::new(&format!("Identified law: {}", findings.law));
    add_law(page.verdict(tone, headline, &doubts), &fit.law);
    tables::add_estimates(&mut page, &fit.law, findings);
    tables::add_scores(&mut page, &findings.experiments, &findings.curves, balanced);
    page
}

/// A page that starts with the verdict on a prediction.
pub fn of_prediction(law: &Law, validation: &Validation) -> Page {
    let truth = [
        ("The error against the true energy".to_owned(), validation.states.energy_error),
        ("The error against the true stress".to_owned(), validation.states.stress_error),
    ];
    let forces = validation
        .experiments
        .iter()
        .map(|e| (format!("{}: the force error", e.name), e.force_error));
    let errors: Vec<(String, f64)> =
        forces.chain(truth).filter_map(|(name, error)| Some((name, error?))).collect();
    let mut doubts: Vec<String> = missed_curves(&validation.curves).collect();
    for score in &validation.experiments {
        let ratio = score.misfit.noise.map_or(0.0, |noise| score.misfit.displacement / noise);
        if ratio > EXCESS && ratio.is_finite() {
            doubts.push(format!("{}: the misfit is {ratio:.1} times the noise.", score.name));
        }
    }
    let within = |limit: f64| errors.iter().all(|error| error.1 <= limit);
    let (tone, headline) = match ERRORS.map(within) {
        [true, _] if doubts.is_empty() => (Tone::Good, "The law predicts this test."),
        [_, true] => (Tone::Doubtful, "The law predicts this test only in part."),
        _ => (Tone::Bad, "The law does not predict this test."),
    };
    doubts.extend(errors.iter().map(|(name, error)| format!("{name} is {}.", share(*error))));
    let mut page = Page::new(&format!("Validation of a law: {}", law.name()));
    add_law(page.verdict(tone, headline, &doubts), law);
    tables::add_values(&mut page, law);
    tables::add_scores(&mut page, &validation.experiments, &validation.curves, true);
    page
}
