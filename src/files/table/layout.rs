//! Finding the header and the readings among titles, preambles and other tables.

use super::footer;
use super::grid::Grid;
use super::heading::Heading;
use super::number::{self, Mark, is_missing, is_numeric};
use crate::files::units::unit;
use std::collections::{BTreeSet, HashMap};

/// Readings under one header, as rows of a grid.
#[derive(Debug, Clone, Default)]
pub(super) struct Block {
    pub header: Option<usize>,
    /// One for each column, with or without a header.
    pub headings: Vec<Heading>,
    /// At least one.
    pub rows: Vec<usize>,
    /// How many rows have no text where numbers belong.
    pub clean: usize,
    /// How many times the header stands again.
    pub repeats: usize,
    /// The rows of statistics, which are not among the readings.
    pub statistics: BTreeSet<usize>,
}

impl Block {
    fn under(grid: &Grid, header: Option<usize>, units: Option<usize>) -> Self {
        let names = header.iter().flat_map(|&row| grid.cells(row)).enumerate();
        let unit = |column| units.map_or("", |row| grid.cell(row, column));
        let headings = names.map(|(column, name)| Heading::new(name, unit(column))).collect();
        Self { header, headings, ..Self::default() }
    }

    /// How many of the `other` block's columns have the name of one here.
    pub fn shared_names(&self, other: &Self) -> usize {
        let keys = self.headings.iter().map(|heading| &heading.key);
        let keys: BTreeSet<_> = keys.filter(|key| !key.is_empty()).collect();
        other.headings.iter().filter(|heading| keys.contains(&heading.key)).count()
    }

    /// The mark that the first telling cell proves. Failing that, semicolons go with decimal commas.
    pub fn decimal_mark(&self, grid: &Grid) -> Mark {
        let mut cells = self.rows.iter().flat_map(|&row| grid.cells(row));
        let has_comma = |cell: &str| cell.contains(',') && is_numeric(cell);
        if !grid.has_comma() || !cells.clone().any(has_comma) {
            return Mark::Point;
        }
        let usual = if grid.separator == b';' { Mark::Comma } else { Mark::Point };
        cells.find_map(number::proven_mark).unwrap_or(usual)
    }
}

/// Which of a row's first 128 cells hold numbers, and which hold text.
#[derive(Clone, Copy, Default)]
struct Pattern {
    numbers: u128,
    text: u128,
    missing: u128,
}

/// The grid's blocks in order. Those under the same names and units count as one.
pub(super) fn blocks(grid: &Grid) -> Vec<Block> {
    let mut patterns: Vec<_> = (0..grid.len()).map(|row| pattern(grid, row)).collect();
    let mixed = patterns.iter().enumerate().filter(|(_, cells)| cells.numbers != 0);
    let mut statistics = footer::labelled(grid, mixed.map(|(row, cells)| (row, cells.text)));
    // A header may hold a number and the word "mean" too, but it is mostly text.
    statistics
        .retain(|&row| patterns[row].text.count_ones() <= patterns[row].numbers.count_ones() + 1);
    statistics.iter().for_each(|&row| patterns[row] = Pattern::default());
    let Some(columns) = numeric_columns(&patterns) else {
        return Vec::new();
    };
    let count = |cells: u128| (cells & columns).count_ones();
    let mut blocks: Vec<Block> = Vec::new();
    let mut by_meaning = HashMap::new();
    let (mut current, mut gap, mut aside) = (0, Vec::new(), Vec::new());
    for (row, cells) in patterns.iter().enumerate() {
        if statistics.contains(&row) {
            blocks.get_mut(current).map(|block| block.statistics.insert(row));
            continue;
        }
        let values = count(cells.numbers | cells.missing);
        if values == 0 || values < count(cells.text) {
            gap.push(row);
            continue;
        }
        if blocks.is_empty() || !gap.is_empty() {
            let (header, units) = heading(grid, &gap, columns);
            let next = Block::under(grid, header, units);
            let meaning: Vec<_> = next.headings.iter().map(Heading::meaning).collect();
            if let (Some(_), Some(&known)) = (header, by_meaning.get(&meaning)) {
                current = known;
                blocks[current].repeats += 1;
            } else if blocks.get(current).is_some_and(|block| goes_on(block, &next, grid, &gap)) {
                // Stray text stays in the table, so that reading its column names the line.
                let strays = gap.iter().filter(|&&row| !is_comment(grid, row));
                blocks[current].rows.extend(strays);
            } else {
                current = blocks.len();
                by_meaning.insert(meaning, current);
                blocks.push(next);
            }
            aside.extend(blocks_aside(grid, &gap, &patterns));
            gap.clear();
        }
        blocks[current].rows.push(row);
        blocks[current].clean += usize::from(count(cells.text) == 0);
    }
    for block in blocks.iter_mut().filter(|block| block.header.is_none()) {
        let widest = block.rows.iter().map(|&row| grid.width(row)).max();
        block.headings = vec![Heading::new("", ""); widest.unwrap_or(0)];
    }
    blocks.extend(aside.into_iter().chain(blocks_aside(grid, &gap, &patterns)));
    blocks.sort_by_key(|block| block.rows[0]);
    blocks
}

/// The tables in a `gap`, whose numbers stand in other columns than most of the grid's.
fn blocks_aside(grid: &Grid, gap: &[usize], patterns: &[Pattern]) -> Vec<Block> {
    let is_reading = |row: usize| patterns[row].numbers.count_ones() > 1;
    let runs: Vec<_> = gap.chunk_by(|&a, &b| is_reading(a) == is_reading(b)).collect();
    let block = |pair: &[&[usize]]| {
        let (header, units) = heading(grid, pair[0], patterns[pair[1][0]].numbers);
        let block = Block::under(grid, Some(header?), units);
        Some(Block { rows: pair[1].to_vec(), ..block })
    };
    runs.windows(2)
        .filter(|pair| is_reading(pair[1][0]) && pair[1].len() > 1)
        .filter_map(block)
        .collect()
}

/// Whether `block` goes on after the `gap`, whose text would otherwise head the `next` one.
fn goes_on(block: &Block, next: &Block, grid: &Grid, gap: &[usize]) -> bool {
    let names: BTreeSet<_> = next.headings.iter().map(|heading| &heading.name).collect();
    let is_twin = next.headings.len() == block.headings.len() && next.shared_names(block) > 0;
    let is_remark = !is_twin && gap.iter().all(|&row| is_comment(grid, row));
    let is_under_way = block.clean > 0 && (block.header.is_some() || next.header.is_none());
    is_under_way && (names.len() <= 1 || is_remark)
}

fn is_comment(grid: &Grid, row: usize) -> bool {
    let first = grid.cell(row, 0);
    first.starts_with('#') && !is_missing(first) && !first.ends_with(['!', '?'])
}

fn pattern(grid: &Grid, row: usize) -> Pattern {
    let mut pattern = Pattern::default();
    if !is_comment(grid, row) {
        for (column, cell) in grid.cells(row).take(128).enumerate() {
            if is_numeric(cell) {
                pattern.numbers |= 1 << column;
            } else if is_missing(cell) {
                pattern.missing |= 1 << column;
            } else if !cell.is_empty() {
                pattern.text |= 1 << column;
            }
        }
    }
    pattern
}

/// The arrangement of numbers that accounts for most of them. A row with a label counts for less,
/// so that a long preamble does not outweigh a short table.
fn numeric_columns(patterns: &[Pattern]) -> Option<u128> {
    let mut weights = HashMap::<u128, usize>::new();
    for run in patterns.chunk_by(|a, b| a.numbers == b.numbers) {
        let weight = if run[0].text & 1 == 0 { 8 } else { 1 };
        let numbers = run[0].numbers.count_ones() as usize;
        *weights.entry(run[0].numbers).or_default() += weight * numbers * run.len();
    }
    let best = weights.into_iter().max_by_key(|&(cells, weight)| (weight, cells));
    best.map(|(cells, _)| cells).filter(|&cells| cells != 0)
}

/// The header and the row of units among the text rows above some readings.
fn heading(grid: &Grid, gap: &[usize], columns: u128) -> (Option<usize>, Option<usize>) {
    let spans_columns = |row: &usize| {
        // An index column often has no name.
        let cells = grid.cells(*row).take(128).enumerate();
        let named =
            cells.filter(|&(at, cell)| columns >> at & 1 == 1 && (at == 0 || !cell.is_empty()));
        2 * named.count() > columns.count_ones() as usize
    };
    let holds_units = |row: &usize| {
        let cells = grid.cells(*row).filter(|cell| !cell.is_empty());
        let is_unit = |cell: &&str| {
            cell.starts_with(['(', '[', '-']) || unit(cell.trim_start_matches("in ")).is_some()
        };
        2 * cells.clone().filter(is_unit).count() >= cells.count()
    };
    let nearest = |rows: &[usize]| {
        let mut candidates = rows.iter().rev().copied().filter(spans_columns);
        let plain = candidates.clone().find(|&row| !is_comment(grid, row));
        plain.or_else(|| candidates.next())
    };
    if let Some((last, above)) = gap.split_last()
        && holds_units(last)
        && let Some(header) = nearest(above)
    {
        return (Some(header), Some(*last));
    }
    (nearest(gap), None)
}
