//! The toy bar under three losses: their landscapes over (a, b), and the laws of fifty runs.
//!
//! `cargo run --release --example toy_bar [FOLDER]` writes two SVG files.

use fieldlaw::fit::{LossName, LossOptions};
use fieldlaw::output::plot::{Axis, Chart, Colour, Figure, Heat, Scale, Series, Style};
use fieldlaw::study::toy_bar::{Bar, NOISE, TRUTH, identify, landscape, response};
use fieldlaw::{Result, files};
use std::path::PathBuf;

const RUNS: usize = 50;

/// Values of a, and of b, in a landscape.
const GRID: usize = 40;

fn landscapes(options: &LossOptions, noise: f64, title: &str) -> Result<[Chart; 3]> {
    let line = |high: f64| (1..=GRID).map(|k| high * k as f64 / GRID as f64).collect::<Vec<_>>();
    let (x, y) = (line(2.5), line(3.0));
    let laws: Vec<[f64; 2]> = y.iter().flat_map(|&b| x.iter().map(move |&a| [a, b])).collect();
    let scores = landscape(Bar::new(1, 1, noise, options, 0)?, options, &laws);
    Ok([0, 1, 2].map(|part| {
        let values: Vec<f64> = scores.iter().map(|score| score[part]).collect();
        let highest = values.iter().copied().fold(0.0, f64::max);
        let least = laws.iter().zip(&values).min_by(|a, b| a.1.total_cmp(b.1)).map(|at| *at.0);
        let scale = Scale::logarithmic("Loss", values.iter().map(|v| v.max(1e-4 * highest)));
        let values = values.iter().map(|v| v.max(1e-4 * highest)).collect();
        Chart::new(Axis::linear("a"), Axis::linear("b"))
            .title(format!("{title}: {}", ["interior", "ends", "total"][part]))
            .heat(Heat { x: x.clone(), y: y.clone(), values, scale })
            .with(Series::new("Truth", Style::Markers, [TRUTH]).colour(Colour::nth(1)))
            .with(
                Series::new("Least total", Style::Hollow, least.filter(|_| part == 2))
                    .colour(Colour::nth(3)),
            )
    }))
}

fn mean_and_deviation(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let mean = values.clone().sum::<f64>() / RUNS as f64;
    (mean, (values.map(|v| (v - mean).powi(2)).sum::<f64>() / (RUNS - 1) as f64).sqrt())
}

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or_else(|| ".".into()));
    let losses = [LossName::Plain, LossName::Filtered, LossName::Corrected].map(|name| {
        let (alpha, epochs, refresh, learning_rate) = (1.0, 400, 20, 0.1);
        LossOptions { name, alpha, epochs, refresh, learning_rate, ..LossOptions::default() }
    });
    let names = ["plain", "filtered", "corrected"];
    let mut panels = Vec::from(landscapes(&losses[0], 0.0, "no noise")?);
    for (options, name) in losses.iter().zip(names) {
        panels.extend(landscapes(options, NOISE, name)?);
    }
    let figure = Figure::new("toy-landscapes", panels).panel_size(300.0, 230.0);
    files::write(&folder.join("toy-landscapes.svg"), figure.svg())?;

    println!("loss        a             b");
    let strains = || (0..=35).map(|k| f64::from(k) / 20.0);
    let mut chart = Chart::new(Axis::linear("Strain"), Axis::linear("Stress"));
    for (options, name) in losses.iter().zip(names) {
        let laws = &identify(Bar::new(RUNS, 1, NOISE, options, 0)?, options);
        let [a, b] = [0, 1].map(|k| mean_and_deviation(laws.iter().map(move |law| law[k])));
        println!("{name:10}  {:.2} ± {:.2}   {:.2} ± {:.2}", a.0, a.1, b.0, b.1);
        let at = |strain| mean_and_deviation(laws.iter().map(move |&law| response(law, strain).0));
        let line = Series::new(name, Style::Line, strains().map(|strain| [strain, at(strain).0]));
        chart = chart.with(line.bounds(strains().map(at).map(|(mean, sd)| [mean - sd, mean + sd])));
    }
    let truth = strains().map(|strain| [strain, response(TRUTH, strain).0]);
    let chart = chart.with(Series::new("truth", Style::Dashed, truth).colour(Colour::BLACK));
    files::write(&folder.join("toy-laws.svg"), Figure::new("toy-laws", [chart]).svg())
}
