//! Reruns the brain study of Linka, St. Pierre and Kuhl, beside the figures that they print.
//!
//! `cargo run --release --example brain -- DIR [STARTS]` writes `DIR/brain.html` and prints its
//! tables. Figure 9 takes 50 random starts unless told.

mod figures;
mod models;
mod published;

use fieldlaw::law::Law;
use fieldlaw::output::plot::{Figure, Page};
use fieldlaw::output::significant;
use fieldlaw::{Error, Result, files};
use models::{EPOCHS, L1, L2, SPECIAL};
use published::{REGIONS, TRAININGS};
use rayon::prelude::*;
use std::path::Path;

const HEADER: [&str; 8] =
    ["fit", "source", "R² t", "R² c", "R² s", "R² tc", "MSE (kPa²)", "parameters"];

/// A region, its training curves and a model.
type Run = (&'static str, &'static str, &'static str);

fn table(page: &mut Page, title: &str, header: &[&str], rows: &[Vec<String>]) {
    println!("\n## {title}\n\n| {} |\n|{}", header.join(" | "), "---|".repeat(header.len()));
    rows.iter().for_each(|row| println!("| {} |", row.join(" | ")));
    page.section(title).table(header, rows);
}

fn parameters(law: &Law) -> String {
    let Law::Formula(formula) = law else { return String::new() };
    let used = formula.only(|term| formula.parameters[term.modulus].value != 0.0).parameters;
    used.iter()
        .map(|p| format!("{} = {}", p.name, significant(p.value, 4)))
        .collect::<Vec<_>>()
        .join(", ")
}

/// One of the paper's tables with its figure: our fits, and the paper's where it has them.
fn compare(page: &mut Page, title: &str, number: u8, runs: &[Run]) -> Result<()> {
    let (tables, mut rows, mut charts) = (published::tables(), Vec::new(), Vec::new());
    for &(region, training, model) in runs {
        let data = published::data(region, training);
        let (law, name) = (models::fitted(&data, model)?, format!("{region}, {training}, {model}"));
        let mut row = |source: &str, scores: [f64; 4], law: Option<&Law>| {
            let error = law.map(|law| format!("{:.3e}", published::mean_squared_error(&data, law)));
            let rest = [error, law.map(parameters)].map(Option::unwrap_or_default);
            let scores = scores.map(|score| format!("{score:.4}"));
            rows.push([&[name.clone(), source.into()][..], &scores, &rest].concat());
        };
        row("fitted", published::r_squared(&data, &law), Some(&law));
        for column in tables.iter().filter(|column| column.table == number) {
            if (&*column.region, &*column.training, &*column.model) == (region, training, model) {
                row(
                    "paper's weights",
                    published::r_squared(&data, &column.law()),
                    Some(&column.law()),
                );
                row("as printed", column.r_squared, None);
            }
        }
        if number != 7 || region == REGIONS[0] {
            let title = if number == 7 {
                model
            } else if matches!(number, 3 | 4) {
                training
            } else {
                region
            };
            charts.extend(data.curves.iter().map(|curve| figures::stacked(title, curve, &law)));
        }
    }
    table(page, title, &HEADER, &rows);
    let name = title.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    page.figure(
        Figure::new(name, charts).columns(3).caption("Each term's share of the fitted stress."),
    );
    Ok(())
}

/// Figure 9: R² of the cortex over random starts.
fn starts(page: &mut Page, count: u64) {
    let names = SPECIAL.iter().map(|special| special.0).chain(["cann-l2", "cann"]);
    let score = |model: &'static str| {
        let scores = TRAININGS.map(|training| {
            let data = published::data(REGIONS[0], training);
            let run = |seed| models::from_random_start(&data, model, seed);
            let runs: Vec<[f64; 4]> = (0..count).into_par_iter().map(run).collect();
            [0, 1, 2].map(|mode| figures::spread(runs.iter().map(|run| run[mode])))
        });
        (model, scores)
    };
    let scores: Vec<_> = names.map(score).collect();
    let mut rows = Vec::new();
    for (model, scores) in &scores {
        for (training, spreads) in TRAININGS.iter().zip(scores) {
            let cells = spreads.map(|[mean, std]| format!("{mean:.3} ± {std:.3}"));
            rows.push([&[format!("{training}, {model}")][..], &cells].concat());
        }
    }
    let title = format!("Figure 9: the cortex from {count} random starts, {EPOCHS} epochs of Adam");
    table(page, &title, &["fit", "R² t", "R² c", "R² s"], &rows);
    let chart = |mode: usize| {
        let own: Vec<_> =
            scores.iter().map(|(model, all)| (*model, all.map(|s| s[mode]))).collect();
        figures::bars(TRAININGS[mode], &own)
    };
    let figure = Figure::new("starts", [0, 1, 2].map(chart)).columns(1).panel_size(760.0, 220.0);
    page.figure(figure.caption("Means and standard deviations over the starts."));
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let count =
        arguments.get(1).map_or(Some(50), |text| text.parse().ok().filter(|&count| count > 0));
    let (Some(folder), Some(count)) = (arguments.first(), count) else {
        return Err(Error::input(
            "give a folder for the results and, if not 50, the number of starts",
        ));
    };
    let mut output = files::Output::open(Path::new(folder))?;
    let mut page = Page::new("The brain study");
    page.paragraph(
        "Data of Budday et al. beside the models of Linka, St. Pierre and Kuhl. R² is given for tension, \
         compression, shear mirrored to ±γ, and the first two together; a negative one is shown as zero. \
         The mean squared error is over all 51 points.",
    );
    let by_training = |region| TRAININGS.map(|training| (region, training, "cann"));
    let by_region = |model| REGIONS.map(|region| (region, "all", model));
    let special = REGIONS.map(|region| SPECIAL.map(|special| (region, "all", special.0)));
    compare(&mut page, "Table 3: the cortex", 3, &by_training(REGIONS[0]))?;
    compare(&mut page, "Table 4: the corona radiata", 4, &by_training(REGIONS[2]))?;
    compare(&mut page, "Table 5: all regions", 5, &by_region("cann"))?;
    compare(&mut page, &format!("Table 6: L2 of {L2}"), 6, &by_region("cann-l2"))?;
    compare(&mut page, &format!("L1 of {L1}"), 0, &by_region("cann-l1"))?;
    compare(&mut page, "Table 7: special cases", 7, special.as_flattened())?;
    compare(&mut page, "The discovered law", 0, &by_region("auto"))?;
    starts(&mut page, count);
    output.stage("brain.html", page.html())?;
    output.commit().map(drop)
}
