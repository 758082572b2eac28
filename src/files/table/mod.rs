//! The one table reader, for delimited text and workbooks as people and machines save them.

mod choice;
mod footer;
mod grid;
mod heading;
mod layout;
mod names;
mod number;
mod options;
mod preamble;
mod workbook;

pub use names::Column;
pub use options::{CodePage, Sheet, TableOptions};

use crate::{Error, Result};
use grid::Grid;
use heading::Heading;
use number::{Fault, Mark};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Stands for a byte that is not of the file's encoding.
const UNREADABLE: char = char::REPLACEMENT_CHARACTER;
const NOT_UTF_8: &str = ". The file is not UTF-8: set `encoding` to its code page, as in \
                         `encoding = \"windows-1252\"` for Latin-1";

/// The table of readings in a file. A column becomes numbers only when it is asked for.
#[derive(Debug, Clone)]
pub struct Table {
    path: PathBuf,
    grid: Grid,
    rows: Vec<usize>,
    headings: Vec<Heading>,
    header: Option<usize>,
    mark: Mark,
    parsed: Vec<OnceLock<Result<Vec<f64>>>>,
    notes: Vec<String>,
}

impl Table {
    /// The table in the file at `path`.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&super::read(path)?, path)
    }

    /// The table in `bytes`. `path` is for messages.
    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        Self::parse_with(bytes, path, &TableOptions::default())
    }

    /// The same, from the sheet and block and in the encoding that `options` give.
    pub fn parse_with(bytes: &[u8], path: &Path, options: &TableOptions) -> Result<Self> {
        let (refuse, mut notes) = (|fault| Error::file(path, fault), Vec::new());
        let grid = if workbook::is_workbook(bytes) {
            let sheets = workbook::sheets(bytes, path, options.sheet.as_ref())?;
            choice::sheet(sheets, &mut notes).map_err(refuse)?
        } else {
            Grid::from_text(bytes, path, options.encoding)?
        };
        let mut block = choice::block(&grid, options.block, &mut notes).map_err(refuse)?;
        if block.repeats > 0 {
            notes.push(format!("{} blocks under the same header are joined", block.repeats + 1));
        }
        let mark = block.decimal_mark(&grid);
        let footer = footer::start(&grid, &block.rows, &block.statistics, mark);
        block.statistics.extend(block.rows.drain(footer..));
        if !block.statistics.is_empty() {
            let lines = block.statistics.iter().take(20).map(|&row| grid.line(row).to_string());
            let lines = lines.collect::<Vec<_>>().join(", ");
            notes.push(format!("rows that sum up the others are left out, on line {lines}"));
        }
        let width = block.headings.len();
        for &row in &block.rows {
            // A surplus number, or a gap where spaces separate, shifts the columns.
            let cells = grid.width(row);
            let has_surplus = cells > width && grid.cells(row).skip(width).any(number::is_numeric);
            if has_surplus || (cells < width && grid.separator == b' ') {
                let message = format!(
                    "has {cells} cells where the table has {width} columns; \
                     check the header, the separators and the decimal marks"
                );
                return Err(Error::line(path, grid.line(row), message));
            }
        }
        Ok(Self {
            path: path.to_owned(),
            grid,
            rows: block.rows,
            headings: block.headings,
            header: block.header,
            mark,
            parsed: vec![OnceLock::new(); width],
            notes,
        })
    }

    /// What was chosen, joined or left out.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The number of rows, which is at least one.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.headings.len()
    }

    /// Whether the columns have names.
    pub fn has_header(&self) -> bool {
        self.header.is_some()
    }

    /// The line of the file that holds `row`, counted from one.
    pub fn line(&self, row: usize) -> usize {
        self.grid.line(self.rows[row])
    }

    /// A cell as it is written.
    pub fn text(&self, row: usize, index: usize) -> &str {
        self.grid.cell(self.rows[row], index)
    }

    /// Bad input in this file.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::file(&self.path, format!("{message}{}", self.encoding_advice()))
    }

    /// Bad input in a row of this file.
    pub fn error_at(&self, row: usize, message: impl std::fmt::Display) -> Error {
        self.error_on_line(self.line(row), message)
    }

    fn error_on_line(&self, line: usize, message: impl std::fmt::Display) -> Error {
        let message = message.to_string();
        let advice = if message.contains(UNREADABLE) { NOT_UTF_8 } else { "" };
        Error::line(&self.path, line, message + advice)
    }

    /// A letter that cannot be read matters only where a column or a unit is missed for it.
    fn encoding_advice(&self) -> &'static str {
        let mut texts = self.headings.iter().flat_map(|heading| [&heading.name, &heading.symbol]);
        if texts.any(|text| text.contains(UNREADABLE)) { NOT_UTF_8 } else { "" }
    }

    /// The column called `name`, which must hold a finite number in every row.
    pub fn column(&self, name: &str) -> Result<&[f64]> {
        self.numbers(self.index(name)?)
    }

    /// The column at `index`, which must hold a finite number in every row.
    pub fn numbers(&self, index: usize) -> Result<&[f64]> {
        let values = self.numbers_with_gaps(index)?;
        match values.iter().position(|value| !value.is_finite()) {
            Some(row) => Err(self.bad_cell(row, index, "where a number is needed")),
            None => Ok(values),
        }
    }

    /// The column at `index`, not finite where a cell is empty or says `NaN`, `n/a` or the like.
    pub fn numbers_with_gaps(&self, index: usize) -> Result<&[f64]> {
        let parsed = self.parsed[index].get_or_init(|| self.parse_column(index));
        parsed.as_deref().map_err(Clone::clone)
    }

    /// Every row's numbers.
    pub fn rows(&self) -> Result<Vec<Vec<f64>>> {
        let columns = (0..self.width()).map(|index| self.numbers(index));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let row = |row| columns.iter().map(|column| column[row]).collect();
        Ok((0..self.len()).map(row).collect())
    }

    fn parse_column(&self, index: usize) -> Result<Vec<f64>> {
        let ambiguous = "whose mark may set off thousands or decimals; \
                         save the table with decimal points and no thousands separators";
        let mut values = Vec::with_capacity(self.len());
        for row in 0..self.len() {
            values.push(match number::parse(self.text(row, index), self.mark) {
                Ok(value) => value,
                Err(Fault::Text) => return Err(self.bad_cell(row, index, "which is not a number")),
                Err(Fault::Ambiguous) => return Err(self.bad_cell(row, index, ambiguous)),
            });
        }
        // In 600, 800, 1.000, 1.200 the points may well set off thousands.
        let cells = (0..self.len()).map(|row| self.text(row, index));
        let is_grouped = |cell: &str| number::is_grouped(cell, '.');
        let is_whole = |cell: &str| cell.trim_start_matches('-').parse::<u16>().is_ok();
        if cells.clone().all(|cell| is_whole(cell) || is_grouped(cell))
            && let Some(row) = cells.clone().position(is_grouped)
            && (cells.zip(&values))
                .any(|(cell, v)| is_whole(cell) && v.abs() > 10.0 * values[row].abs())
        {
            return Err(self.bad_cell(row, index, ambiguous));
        }
        Ok(values)
    }

    fn bad_cell(&self, row: usize, index: usize, fault: &str) -> Error {
        let content = match self.text(row, index) {
            "" => "is empty".to_owned(),
            cell => format!("holds `{cell:.60}`"),
        };
        self.error_at(row, format!("column {} {content}, {fault}", self.label(index)))
    }
}
