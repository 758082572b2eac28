//! Tables of parameters, scores and sources.

use super::typeset::{capitalised, number, share, symbols};
use super::{HALF_WIDTH, Subject};
use crate::fit::Estimate;
use crate::law::Law;
use crate::output::plot::Page;
use crate::study::{Assessment, Case, CurveScore, FieldScore};

/// The most files, and the most notes, that are listed.
const LISTED: usize = 16;

/// A parameter's symbol, with the name that files give it if that is spelt out.
fn name(key: &str) -> String {
    match key {
        "youngs_modulus" => "Young’s modulus".into(),
        "poissons_ratio" => "Poisson’s ratio".into(),
        _ if key.split('_').all(|word| word.len() > 3) && key.contains('_') => capitalised(key),
        _ if symbols(key).starts_with(|first: char| first.is_ascii()) => symbols(key),
        _ => format!("{} ({key})", symbols(key)),
    }
}

/// The value, its standard error and its interval, each to the digits that the error supports.
fn cells(estimate: &Estimate) -> [String; 3] {
    let Estimate { value, std, determined } = *estimate;
    match std {
        _ if !determined => {
            [format!("({})", number(value, 2)), "–".into(), "not determined".into()]
        }
        Some(std) if std > 0.0 => {
            let rounded = |x: f64| {
                let digits = x.abs().log10().floor() - std.log10().floor() + 2.0;
                number(x, digits.clamp(1.0, 9.0) as usize)
            };
            let [low, high] = [-1.0, 1.0].map(|sign| rounded(value + sign * HALF_WIDTH * std));
            [rounded(value), number(std, 2), format!("{low} to {high}")]
        }
        Some(_) => [number(value, 6), "–".into(), "fixed".into()],
        None => [number(value, 6), "–".into(), "–".into()],
    }
}

/// The parameters and the quantities that follow from them.
pub fn add_estimates(page: &mut Page, law: &Law, assessment: &Assessment) {
    // A term that is switched off says nothing but that.
    let idle = |key: &str| match law {
        Law::Formula(formula) => {
            formula.index(key).is_some_and(|k| !super::terms::acts(formula, k))
        }
        Law::Network(_) => false,
    };
    let (unused, used): (Vec<_>, Vec<_>) =
        assessment.parameters.iter().chain(&assessment.derived).partition(|entry| idle(&entry.0));
    let with_errors = used.iter().any(|entry| entry.1.std.is_some());
    let header = ["Quantity", "Value", "Standard error", "95% interval"];
    let header = &header[..if with_errors { 4 } else { 2 }];
    let row = |(key, estimate): &(String, Estimate)| {
        [name(key)].into_iter().chain(cells(estimate)).take(header.len()).collect()
    };
    page.table(header, &used.into_iter().map(row).collect::<Vec<_>>());
    if !unused.is_empty() {
        let names: Vec<String> = unused.iter().map(|entry| symbols(&entry.0)).collect();
        page.paragraph(&format!("The terms with {} came out as zero.", names.join(", ")));
    }
}

/// The parameters of a stored formula.
pub fn add_values(page: &mut Page, law: &Law) {
    if let Law::Formula(formula) = law {
        let rows = formula.parameters.iter().map(|p| vec![name(&p.name), number(p.value, 6)]);
        page.table(&["Parameter", "Value"], &rows.collect::<Vec<_>>());
    }
}

/// Misfit against noise for each experiment, if its fields are `balanced`, and each curve's error.
pub fn add_scores(
    page: &mut Page,
    experiments: &[FieldScore],
    curves: &[CurveScore],
    balanced: bool,
) {
    let experiment = |score: &FieldScore| {
        let misfit = &score.misfit;
        let rms = if balanced { misfit.displacement } else { f64::NAN };
        vec![
            score.name.clone(),
            score.frames.to_string(),
            score.nodes.to_string(),
            number(rms, 3),
            misfit.noise.map_or("not given".into(), |noise| number(noise, 3)),
            number(rms / misfit.noise.unwrap_or(f64::NAN), 3),
            misfit.outliers.to_string(),
            score.force_error.map_or("–".into(), share),
        ]
    };
    let header = [
        "Experiment",
        "Frames",
        "Nodes",
        "Misfit (rms)",
        "Noise",
        "Misfit/noise",
        "Outliers",
        "Force error",
    ];
    page.table(&header, &experiments.iter().map(experiment).collect::<Vec<_>>());
    let curve = |score: &CurveScore| {
        vec![
            format!("{}{}", score.name, if score.held_out { " (held out)" } else { "" }),
            score.points.to_string(),
            score.rms_error.map_or("–".into(), |error| number(error, 3)),
            score.r_squared.map_or("–".into(), |r_squared| number(r_squared, 4)),
        ]
    };
    let header = ["Curve", "Points", "Error (rms)", "R²"];
    page.table(&header, &curves.iter().map(curve).collect::<Vec<_>>());
}

/// What was read, and by which release.
pub fn add_sources(page: &mut Page, case: &Case, subject: Subject) {
    let version = env!("CARGO_PKG_VERSION");
    let run = match subject {
        Subject::Fit(assessment) => {
            format!(" with seed {}; result.json has every option", assessment.seed)
        }
        Subject::Prediction(..) => String::new(),
    };
    page.section("Sources");
    page.paragraph(&format!("Made by fieldlaw {version}{run}."));
    let more = |count: usize| (count > LISTED).then(|| format!("and {} more", count - LISTED));
    let notes = case.notes.iter().take(LISTED).cloned().chain(more(case.notes.len()));
    page.list(&notes.collect::<Vec<_>>());
    let file =
        |(name, hash): &(String, String)| vec![name.clone(), hash.chars().take(16).collect()];
    let rest = more(case.inputs.len()).map(|text| vec![text, String::new()]);
    let files = case.inputs.iter().take(LISTED).map(file).chain(rest);
    page.table(&["File", "SHA-256 (first digits)"], &files.collect::<Vec<_>>());
}
