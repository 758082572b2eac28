//! Rows that sum up a table, such as its mean or total, and are no readings.

use super::grid::Grid;
use super::number::{self, Mark, is_missing, is_numeric};
use std::collections::BTreeSet;

/// The first words of labels that only a statistic has.
#[rustfmt::skip]
const STATISTICS: &[&str] = &[
    "mean", "average", "avg", "median", "std", "stdev", "stddev", "sd", "standard", "variance",
    "total", "totals", "subtotal", "grand", "sum", "mittel", "mittelwert", "standardabweichung",
    "stabw", "summe", "gesamt", "moyenne", "écart", "ecart", "somme", "media", "média",
    "promedio", "suma", "totale", "平均", "平均值", "合计", "合計",
];
/// These may also remark on a reading, so they count only beside another statistic.
const EXTREMES: &[&str] = &["min", "minimum", "max", "maximum", "range", "count", "cv", "cov"];
/// No footer has more rows.
const LONGEST_FOOTER: usize = 12;
/// Fewer readings equal their own sum or mean by chance, as 100, 200, 300 do.
const FEWEST_READINGS: usize = 4;
/// A step this many times the last ones breaks with the readings.
const JUMP: f64 = 1.5;
/// A statistic may be rounded to three digits.
const ROUNDING: f64 = 5e-3;

fn is_text(cell: &str) -> bool {
    !cell.is_empty() && !is_numeric(cell) && !is_missing(cell)
}

/// Of these `rows`, in which numbers and text stand together, those labelled as a statistic.
pub(super) fn labelled(grid: &Grid, rows: impl Iterator<Item = usize>) -> BTreeSet<usize> {
    let statistic = |cell: &str| {
        let word = cell.split(|c: char| !c.is_alphabetic()).next().filter(|w| !w.is_empty())?;
        let is_word = |known: &&str| {
            known.len() == word.len() && known.chars().eq(word.chars().flat_map(char::to_lowercase))
        };
        let is_sure = STATISTICS.iter().any(is_word);
        let is_file = || cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(' ');
        ((is_sure || EXTREMES.iter().any(is_word)) && !is_file()).then_some(is_sure)
    };
    let label = |row| grid.cells(row).find_map(|cell| Some((row, cell, statistic(cell)?)));
    let labels: Vec<_> = rows.filter_map(label).collect();
    // A label that its neighbours repeat is a category of readings.
    let is_summary = |run: &&[(usize, &str, bool)]| {
        let distinct: BTreeSet<_> = run.iter().map(|label| label.1).collect();
        distinct.len() == run.len() && (run.len() > 1 || run[0].2)
    };
    let runs = labels.chunk_by(|a, b| a.0 + 1 == b.0).filter(is_summary);
    runs.flatten().map(|label| label.0).collect()
}

/// How many of a table's `rows` come before a footer in any language, or without a label.
/// `known` are the rows labelled as statistics, which are not among them.
pub(super) fn start(grid: &Grid, rows: &[usize], known: &BTreeSet<usize>, mark: Mark) -> usize {
    // The column of a text where the first reading has none.
    let label = |row: usize| {
        let mut cells = grid.cells(row).enumerate();
        cells.position(|(column, cell)| is_text(cell) && !is_text(grid.cell(rows[0], column)))
    };
    let replaces_first_number = |row: usize| {
        let first = grid.cells(row).position(|cell| !cell.is_empty());
        label(row).is_some_and(|column| {
            Some(column) == first
                && is_numeric(grid.cell(rows[0], column))
                && grid.cell(row, column).starts_with(char::is_alphabetic)
        })
    };
    let follows_blank = |at: usize| at > 0 && grid.line(rows[at]) > grid.line(rows[at] - 1) + 1;
    let mut start = rows.len();
    for at in (rows.len().saturating_sub(LONGEST_FOOTER).max(1)..rows.len()).rev() {
        let (row, is_labelled) = (rows[at], label(rows[at]).is_some());
        let is_set_off = is_labelled || (follows_blank(at) && !follows_blank(at - 1));
        if (at + 1 == start && replaces_first_number(row))
            || (is_labelled && known.contains(&(row - 1)))
            || sums_up(grid, &rows[..at], row, mark, is_set_off)
        {
            start = at;
        } else if !is_labelled {
            break;
        }
    }
    start
}

/// Whether every number in `row` is a statistic of the `readings` above it. A single number must be
/// their total, and only a row that is set off from them may be their least or largest.
fn sums_up(grid: &Grid, readings: &[usize], row: usize, mark: Mark, is_set_off: bool) -> bool {
    let value = |row: usize, column| {
        number::parse(grid.cell(row, column), mark).ok().filter(|value| value.is_finite())
    };
    let values = |rows: &[usize], column| -> Vec<f64> {
        rows.iter().filter_map(|&row| value(row, column)).collect()
    };
    let cells: Vec<_> = (0..grid.width(row)).filter_map(|c| Some((c, value(row, c)?))).collect();
    let Some(last) = readings.len().checked_sub(FEWEST_READINGS).map(|at| &readings[at..]) else {
        return false;
    };
    // A row that goes on as the last readings did is one more, which spares most tables the sums.
    let jumps = |&(column, own): &(usize, f64)| {
        let last = values(last, column);
        let step = last.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max);
        last.last().is_some_and(|before| (own - before).abs() > JUMP * step)
    };
    let is_statistic = |&(column, own): &(usize, f64)| {
        let values = values(readings, column);
        let (count, sum) = (values.len() as f64, values.iter().sum::<f64>());
        let squares: f64 = values.iter().map(|value| (value - sum / count).powi(2)).sum();
        let is_near = |statistic: f64| (own - statistic).abs() < ROUNDING * statistic.abs();
        let others = [sum / count, (squares / count).sqrt(), (squares / (count - 1.0)).sqrt()];
        let extremes = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick));
        let is_other =
            others.into_iter().any(is_near) || (is_set_off && extremes.contains(&Some(own)));
        is_near(sum) || (cells.len() > 1 && is_other)
    };
    !cells.is_empty() && (is_set_off || cells.iter().any(jumps)) && cells.iter().all(is_statistic)
}
