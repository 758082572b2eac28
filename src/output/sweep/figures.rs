//! Error against noise, and stress errors over the validation specimen.

use crate::numerics::dense::quantile;
use crate::output::percent;
use crate::output::plot::{Axis, Chart, Colour, Field, Figure, Map, Scale, Series, Style, View};
use crate::study::sweep::{Results, Row};
use rayon::prelude::*;
use std::sync::Arc;

/// How the names of the two kinds of figure begin.
pub(super) const ERRORS: &str = "energy-error";
const MAPS: &str = "stress-error";

/// The most maps in a report. The highest noise levels come first.
const MOST_MAPS: usize = 120;

/// The pixels of one map, and the most values that its CSV lists.
const PIXELS: usize = 120_000;
const LISTED: usize = 1000;

const BOUND: &str = "Cramér-Rao bound";

/// The median energy errors of `rows` at the places `x`, with the range of the seeds.
fn series(label: &str, style: Style, rows: &[&Row], x: impl Fn(usize) -> f64) -> Series {
    let per_cent = |error: Option<&f64>| error.map_or(f64::NAN, |error| 100.0 * error);
    let point = |(k, row): (usize, &&Row)| [x(k), per_cent(row.median.energy_error.as_ref())];
    let range = |row: &&Row| [row.energy_errors.first(), row.energy_errors.last()].map(per_cent);
    let series = Series::new(label, style, rows.iter().enumerate().map(point));
    let has_range = rows.iter().any(|row| row.energy_errors.len() > 1);
    if has_range { series.bounds(rows.iter().map(range)) } else { series }
}

/// One chart for each law, unless no run converged. With a single noise level above zero, or
/// none, the losses stand side by side at the highest level.
pub(super) fn errors(results: &Results) -> Option<Figure> {
    let (sweep, highest) = (results.sweep, *results.sweep.levels.last()?);
    let is_curve = sweep.levels.iter().filter(|&&level| level > 0.0).count() > 1;
    let is_shown = |row: &&Row| if is_curve { row.level > 0.0 } else { row.level == highest };
    results.rows.iter().find(|row| !row.energy_errors.is_empty())?;
    let extremes = results.rows.iter().filter(is_shown).flat_map(|row| &row.energy_errors);
    let up = extremes
        .fold(Axis::logarithmic("Energy error (%)"), |axis, error| axis.including(100.0 * error));
    let bound = |points: Vec<[f64; 2]>| {
        (!points.is_empty())
            .then(|| Series::new(BOUND, Style::Dashed, points).colour(Colour::BLACK))
    };
    let chart = |rows: &[Row]| {
        let (law, rows) = (&rows[0].law, rows.iter().filter(is_shown).collect::<Vec<_>>());
        if is_curve {
            let unit = if sweep.pixel_size.is_some() { " (px)" } else { "" };
            let curve = |own: &[&Row]| series(&own[0].loss, Style::Joined, own, |k| own[k].level);
            Chart::new(Axis::logarithmic(format!("Displacement noise{unit}")), up.clone())
                .title(law)
                .with_all(rows.chunk_by(|a, b| a.loss == b.loss).map(curve))
                .with_all(bound(results.bounds.iter().map(|b| [b.0, 100.0 * b.1]).collect()))
        } else {
            let across = |bound: f64| [-0.5, rows.len() as f64 - 0.5].map(|x| [x, 100.0 * bound]);
            Chart::new(Axis::categories("", rows.iter().map(|row| &row.loss)), up.clone())
                .title(format!("{law}, noise {}", sweep.level_text(highest)))
                .with(series("", Style::Markers, &rows, |k| k as f64))
                .with_all(bound(results.bound(highest).into_iter().flat_map(across).collect()))
        }
    };
    let mut caption = "Energy error on the validation specimen.".to_owned();
    if sweep.seeds.len() > 1 {
        caption += &format!(" Markers are medians of {} seeds; bars span them.", sweep.seeds.len());
    }
    if !results.bounds.is_empty() {
        caption += " The bound is the least rms error of an unbiased fit that knows the true \
                    law's form, so a few seeds can fall below it.";
    }
    let figure = Figure::new(ERRORS, results.by_law().map(chart)).caption(caption);
    Some(match sweep.laws.len() {
        1 => figure.panel_size(640.0, 420.0),
        _ => figure.columns(2).panel_size(450.0, 360.0),
    })
}

/// For each law, and each level with its name, a figure with one map for each loss.
pub(super) fn stress_maps(results: &Results) -> Vec<Vec<(String, Figure)>> {
    let sweep = results.sweep;
    let view = Arc::new(View::new(&sweep.reference.mesh, PIXELS));
    let shown = (MOST_MAPS / (sweep.laws.len() * sweep.losses.len())).max(1);
    let levels = &sweep.levels[sweep.levels.len().saturating_sub(shown)..];
    let figures = |rows: &[Row]| -> Vec<_> {
        let figure = |&level: &f64| {
            let rows = rows.iter().filter(|row| row.level == level).take(MOST_MAPS);
            Some((
                format!("Noise {}", sweep.level_text(level)),
                maps(results, rows.collect(), &view)?,
            ))
        };
        levels.par_iter().filter_map(figure).collect()
    };
    let laws = results.by_law().take(MOST_MAPS.div_ceil(sweep.losses.len()));
    laws.map(figures).filter(|levels| !levels.is_empty()).collect()
}

/// The maps of `rows`, which share a law and a level, on one colour scale.
fn maps(results: &Results, rows: Vec<&Row>, view: &Arc<View>) -> Option<Figure> {
    let field = |row: &&Row| {
        let (law, score) = results.typical(row)?;
        let errors = results.sweep.reference.stress_errors(&law)?;
        let title = format!("{}: {}", row.loss, percent(score.stress_error?));
        Some((title, errors.iter().map(|error| 100.0 * error).collect::<Vec<_>>()))
    };
    let fields: Vec<_> = rows.iter().filter_map(field).collect();
    fields.first()?;
    let bulk = |(_, errors): &(String, Vec<f64>)| {
        [0.02, 0.98].map(|share| quantile(&mut errors.clone(), share))
    };
    let scale = Scale::logarithmic("Stress error (%)", fields.iter().flat_map(bulk));
    let map = |(title, errors): (String, Vec<f64>)| {
        Map::new(view, Field::Elements(errors), scale.clone()).title(title).listing(LISTED)
    };
    let Row { law, level, .. } = rows[0];
    let stem = law.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    let caption = format!(
        "Error of the first Piola-Kirchhoff stress of {law}, ‖P − P_true‖ over the specimen's rms \
         of ‖P_true‖, for each loss's run of median energy error. Titles give the rms. \
         The colours span all but the extreme 2% of each map."
    );
    let name = format!("{MAPS}-{stem:.80}-{level:?}");
    Some(Figure::new(name, fields.into_iter().map(map)).sharing_scale().caption(caption))
}
