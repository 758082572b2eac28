//! The worksheets of an Excel file as grids.

use super::Sheet;
use super::grid::{Grid, MOST_COLUMNS};
use crate::files::guarded;
use crate::{Error, Result};
use calamine::{Data, Reader, Xls, XlsError, XlsOptions, Xlsx, XlsxError};
use std::fmt::Display;
use std::io::Cursor;
use std::path::Path;

const XLSX: &[u8] = b"PK\x03\x04";
const XLS: &[u8] = b"\xd0\xcf\x11\xe0";
/// Of the cells read from one workbook, whose packed size says little about them.
const MOST_CELL_BYTES: usize = 1 << 28;
/// An .xls file is unpacked whole. A full sheet of 65,536 rows and 50 columns takes 60 MB.
const LARGEST_XLS: usize = 1 << 26;
/// Its sheets are held as rectangles of 32 bytes a cell, which this keeps to 256 MiB.
const MOST_XLS_CELLS: usize = 1 << 23;

/// Whether the content is a workbook's. Many machines give plain text the extension .xls.
pub(super) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(XLSX) || bytes.starts_with(XLS)
}

/// The `wanted` worksheet or else all of them, with their names.
pub(super) fn sheets(
    bytes: &[u8],
    path: &Path,
    wanted: Option<&Sheet>,
) -> Result<Vec<(String, Grid)>> {
    let mut sheets = Sheets::default();
    let read = if bytes.starts_with(XLS) { Sheets::read_xls } else { Sheets::read_xlsx };
    // calamine panics on some damaged files.
    let outcome = guarded(|| read(&mut sheets, bytes, wanted));
    let damaged = || Err("is a damaged workbook; save the table as CSV".into());
    outcome.unwrap_or_else(damaged).map_err(|fault| Error::file(path, fault))?;
    Ok(sheets.done)
}

type Outcome<T> = std::result::Result<T, String>;

#[derive(Default)]
struct Sheets {
    done: Vec<(String, Grid)>,
    /// The size of those.
    bytes: usize,
    open: Grid,
    line: usize,
}

impl Sheets {
    fn read_xlsx(&mut self, bytes: &[u8], wanted: Option<&Sheet>) -> Outcome<()> {
        let broken = |error| unreadable("xlsx", error);
        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(broken)?;
        for name in choose(workbook.sheet_names(), wanted)? {
            // Streaming keeps one far-off cell from costing a whole rectangle of memory.
            let mut cells = match workbook.worksheet_cells_reader(&name) {
                Err(XlsxError::NotAWorksheet(_)) => continue,
                other => other.map_err(broken)?,
            };
            while let Some(cell) = cells.next_cell().map_err(broken)? {
                let (row, column) = cell.get_position();
                self.place(row as usize, column as usize, &cell.get_value().clone().into())?;
            }
            self.close(name);
        }
        Ok(())
    }

    fn read_xls(&mut self, bytes: &[u8], wanted: Option<&Sheet>) -> Outcome<()> {
        if bytes.len() > LARGEST_XLS {
            return Err("is over the limit of 64 MiB for .xls; save it as .xlsx or CSV".into());
        }
        let broken = |error| match error {
            XlsError::CellLimitExceeded { .. } => {
                "spans over 8 million cells; save it as .xlsx or CSV".into()
            }
            other => unreadable("xls", other),
        };
        let mut options = XlsOptions::default();
        options.max_cells = MOST_XLS_CELLS;
        let mut workbook = Xls::new_with_options(Cursor::new(bytes), options).map_err(broken)?;
        for name in choose(workbook.sheet_names(), wanted)? {
            let range = workbook.worksheet_range(&name).map_err(broken)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                self.place(top as usize + row, left as usize + column, value)?;
            }
            self.close(name);
        }
        Ok(())
    }

    fn place(&mut self, row: usize, column: usize, value: &Data) -> Outcome<()> {
        let text = match value {
            Data::Empty => return Ok(()),
            // The exponent form cannot be taken for grouped thousands.
            Data::Float(value) => format!("{value:e}"),
            Data::DateTime(_) => "a date".to_owned(),
            other => other.to_string(),
        };
        if row + 1 != self.line {
            self.open.end_row(self.line);
            self.line = row + 1;
        }
        if column >= MOST_COLUMNS || self.bytes + self.open.bytes() > MOST_CELL_BYTES {
            return Err(format!(
                "has over {MOST_COLUMNS} columns or 256 MiB of cells; set `sheet`, or save the \
                 table as CSV"
            ));
        }
        while self.open.open_cells() < column {
            self.open.push("");
        }
        self.open.push(&text);
        Ok(())
    }

    fn close(&mut self, name: String) {
        self.open.end_row(self.line);
        self.bytes += self.open.bytes();
        self.done.push((name, std::mem::take(&mut self.open)));
    }
}

fn unreadable(extension: &str, error: impl Display) -> String {
    format!("is not a readable .{extension} file: {error}; save the table as CSV")
}

fn choose(names: Vec<String>, wanted: Option<&Sheet>) -> Outcome<Vec<String>> {
    let plain = |name: &str| name.trim().to_lowercase();
    let (found, label) = match wanted {
        None => return Ok(names),
        Some(Sheet::Number(number)) => (names.get(number.wrapping_sub(1)), number.to_string()),
        Some(Sheet::Name(name)) => {
            let exact = names.iter().find(|own| *own == name);
            (exact.or_else(|| names.iter().find(|own| plain(own) == plain(name))), name.clone())
        }
    };
    let missing = || format!("has no sheet `{label}`, only `{}`", names.join("`, `"));
    found.map(|name| vec![name.clone()]).ok_or_else(missing)
}
