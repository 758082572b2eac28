//! A sweep's results as a table, figures and a page.

mod figures;
mod table;

use super::percent;
use super::plot::{Page, Tone};
use crate::Result;
use crate::files::{Output, Plan, Work};
use crate::study::sweep::{Results, Row};

const FIGURES: &str = "figures";

const METRICS: &str = "Errors are medians over the runs that converged. m_valid is \
    ‖W − W_true‖₂ over the validation states, and the energy error is that over ‖W_true‖₂. \
    Improvement is the share of the plain loss's energy error that a loss removes.";

/// The plan for a sweep's tables, report and figures.
pub fn sweep_plan() -> Plan {
    let figure = |extension| format!("{FIGURES}/{}.{extension}", figures::ERRORS);
    let names = ["runs.csv", "table.csv", "report.html"].map(String::from);
    Plan::new(Work::Sweep, names.into_iter().chain(["svg", "csv"].map(figure)))
}

/// Stages `runs.csv`, `table.csv`, `report.html` and the figures.
pub fn write_sweep(results: &Results, output: &mut Output) -> Result<()> {
    let (errors, maps) = (figures::errors(results), figures::stress_maps(results));
    for figure in errors.iter().chain(maps.iter().flatten().map(|(_, figure)| figure)) {
        for (extension, text) in [("svg", figure.svg()), ("csv", figure.csv())] {
            output.stage(format!("{FIGURES}/{}.{extension}", figure.name()), text)?;
        }
    }

    let (mut page, warnings) = (Page::new("Losses under noise"), table::warnings(results));
    let tone = match errors {
        None => Tone::Bad,
        Some(_) if warnings.is_empty() => Tone::Good,
        Some(_) => Tone::Doubtful,
    };
    let converged: usize = results.rows.iter().map(|row| row.energy_errors.len()).sum();
    let total = results.rows.len() * results.sweep.seeds.len();
    let reasons: Vec<String> = winners(results).chain(warnings).collect();
    page.verdict(tone, &format!("{converged} of {total} runs converged."), &reasons);
    if let Some(errors) = errors {
        page.section("Error against noise").figure(errors);
    }
    if !maps.is_empty() {
        page.section("Stress errors on the validation specimen");
    }
    for levels in maps {
        page.slider(levels);
    }
    let cells = table::cells(results);
    page.section("All results").paragraph(METRICS).table(&cells[0], &cells[1..]);

    output.stage("report.html", page.html())?;
    output.stage("runs.csv", results.runs_csv())?;
    output.stage("table.csv", results.table_csv())
}

/// For each law, the loss that does best at the highest noise.
fn winners<'a>(results: &'a Results) -> impl Iterator<Item = String> + 'a {
    results.by_law().filter_map(|rows| {
        let level = *results.sweep.levels.last()?;
        let scored = |row: &'a Row| Some((row.median.energy_error?, row));
        let rows = rows.iter().filter(|row| row.level == level).filter_map(scored);
        let (error, Row { law, loss, .. }) = rows.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let (noise, error) = (results.sweep.level_text(level), percent(error));
        let bound = results.bound(level).map(percent);
        let bound = bound.map(|bound| format!("; the Cramér-Rao bound is {bound}"));
        Some(format!(
            "At noise {noise}, {law} has its least energy error, {error}, with {loss}{}.",
            bound.unwrap_or_default()
        ))
    })
}
