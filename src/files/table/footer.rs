//! Rows that sum up a table, such as its mean or total, and are no readings.

use super::grid::Grid;
use super::number::{self, Mark, is_missing, is_numeric};
use std::cell::OnceCell;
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
/// A longer table is a program's export, and is searched for statistics only where a row is set off.
const MOST_SUMMED: usize = 10_000;
/// A step this many times the last ones breaks with the readings.
const JUMP: f64 = 1.5;
/// A statistic may be rounded to three digits.
const ROUNDING: f64 = 5e-3;

fn is_text(cell: &str) -> bool {
    !cell.is_empty() && !is_numeric(cell) && !is_missing(cell)
}

/// Whether the cell is the label of a statistic, and if so whether it can be nothing else.
fn statistic(cell: &str) -> Option<bool> {
    let word = cell.split(|c: char| !c.is_alphabetic()).next()?.to_lowercase();
    let is_sure = STATISTICS.contains(&word.as_str());
    ((is_sure || EXTREMES.contains(&word.as_str())) && !is_numbered(cell)).then_some(is_sure)
}

/// Whether the text is like the name of a file or a specimen.
fn is_numbered(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(' ')
}

/// Those of `rows` that are labelled as a statistic. Each comes with the bits of its text columns.
pub(super) fn labelled(grid: &Grid, rows: impl Iterator<Item = (usize, u128)>) -> BTreeSet<usize> {
    let mut labels = Vec::new();
    // A log repeats its texts, so each column remembers its last one that was no label.
    let mut plain = [""; 128];
    for (row, mut columns) in rows {
        while columns != 0 {
            let column = columns.trailing_zeros() as usize;
            columns &= columns - 1;
            let cell = grid.cell(row, column);
            if !cell.starts_with(char::is_alphabetic) || cell == plain[column] {
                continue;
            }
            if let Some(is_sure) = statistic(cell) {
                labels.push((row, cell, is_sure));
                break;
            }
            plain[column] = cell;
        }
    }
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
    let widest = rows.iter().rev().take(LONGEST_FOOTER).map(|&row| grid.width(row)).max();
    let columns = vec![OnceCell::new(); widest.unwrap_or(0)];
    let tail = Tail { grid, rows, mark, columns };
    let is_footer = |&start: &usize| {
        let mut all = start..rows.len();
        all.clone().all(|at| tail.has_word_for_number(at))
            || (known.contains(&(rows[start] - 1)) && tail.are_labels(start))
            || (tail.breaks_off(start)
                && tail.sums_up(start, start)
                && (tail.are_labels(start) || all.all(|at| tail.sums_up(at, start))))
    };
    let mut starts = rows.len().saturating_sub(LONGEST_FOOTER).max(1)..rows.len();
    starts.find(is_footer).unwrap_or(rows.len())
}

/// The last rows of a table, by their places among `rows`.
struct Tail<'a> {
    grid: &'a Grid,
    rows: &'a [usize],
    mark: Mark,
    /// The numbers of a column, once they are needed.
    columns: Vec<OnceCell<Vec<Option<f64>>>>,
}

impl Tail<'_> {
    fn cell(&self, at: usize, column: usize) -> &str {
        self.grid.cell(self.rows[at], column)
    }

    fn value(&self, at: usize, column: usize) -> Option<f64> {
        number::parse(self.cell(at, column), self.mark).ok().filter(|value| value.is_finite())
    }

    fn numbers(&self, at: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        (0..self.columns.len()).filter_map(move |column| Some((column, self.value(at, column)?)))
    }

    /// Whether a word stands first in the row, where the first reading has a number.
    fn has_word_for_number(&self, at: usize) -> bool {
        let first = self.grid.cells(self.rows[at]).enumerate().find(|cell| !cell.1.is_empty());
        first.is_some_and(|(column, cell)| {
            is_text(cell)
                && cell.starts_with(char::is_alphabetic)
                && is_numeric(self.cell(0, column))
        })
    }

    /// Whether each row from `start` on has a text of its own that is no file's or specimen's name.
    fn are_labels(&self, start: usize) -> bool {
        let text = |at: usize| self.grid.cells(self.rows[at]).find(|cell| is_text(cell));
        let mut seen = BTreeSet::from_iter(text(0));
        (start..self.rows.len())
            .all(|at| text(at).is_some_and(|t| !is_numbered(t) && seen.insert(t)))
    }

    /// Whether a label, or a blank line that other rows do not have, sets the rows from here off.
    fn is_set_off(&self, at: usize) -> bool {
        let line = |row: usize| self.grid.line(row);
        let follows_blank = |at: usize| at > 0 && line(self.rows[at]) > line(self.rows[at] - 1) + 1;
        self.are_labels(at) || (follows_blank(at) && !follows_blank(at - 1))
    }

    /// Whether the row is set off from the readings, or does not go on as the last of them did.
    fn breaks_off(&self, at: usize) -> bool {
        let jumps = |(column, own): (usize, f64)| {
            let last = (at - FEWEST_READINGS..at).filter_map(|at| self.value(at, column));
            let last: Vec<_> = last.collect();
            let step = last.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max);
            last.last().is_some_and(|before| (own - before).abs() > JUMP * step)
        };
        at >= FEWEST_READINGS
            && (self.is_set_off(at) || (at <= MOST_SUMMED && self.numbers(at).any(jumps)))
    }

    /// Whether every number in the row is a statistic of the readings before `start`. A single
    /// number must be their total, and only rows that are set off may be their least or largest.
    fn sums_up(&self, at: usize, start: usize) -> bool {
        let (cells, is_set_off) = (self.numbers(at).count(), self.is_set_off(start));
        let is_statistic = |(column, own): (usize, f64)| {
            let parse = || (0..self.rows.len()).map(|at| self.value(at, column)).collect();
            let values = self.columns[column].get_or_init(parse)[..start].iter().flatten().copied();
            let (count, sum) = (values.clone().count() as f64, values.clone().sum::<f64>());
            let squares: f64 = values.clone().map(|value| (value - sum / count).powi(2)).sum();
            let is_near = |statistic: f64| (own - statistic).abs() < ROUNDING * statistic.abs();
            let others = [sum / count, (squares / count).sqrt(), (squares / (count - 1.0)).sqrt()];
            let is_extreme = |pick: fn(f64, f64) -> f64| values.clone().reduce(pick) == Some(own);
            let is_other = || {
                others.into_iter().any(is_near)
                    || (is_set_off && (is_extreme(f64::min) || is_extreme(f64::max)))
            };
            is_near(sum) || (cells > 1 && is_other())
        };
        cells > 0 && self.numbers(at).all(is_statistic)
    }
}
