//! Delimited text or a worksheet as rows of cells.

use super::CodePage;
use super::number::is_numeric;
use crate::files::text::decode;
use crate::{Error, Result};
use std::path::Path;

pub(super) const MOST_COLUMNS: usize = 4096;
const LONGEST_LINE: usize = 1 << 20;
/// Stands for the separator of a table with one column.
const NO_SEPARATOR: u8 = 0x1f;

/// Formats that hold arrays, by their first bytes or their extension.
const ARRAY_FILES: &[(&[u8], &[&str], &str)] = &[
    (b"MATLAB ", &["mat"], "a MATLAB .mat file"),
    (b"\x89HDF", &["h5", "hdf5", "hdf"], "an HDF5 file"),
    (b"\x93NUMPY", &["npy"], "a NumPy .npy file"),
];

/// Trimmed cells, without blank rows or empty cells at the end of a row.
#[derive(Debug, Clone, Default)]
pub(super) struct Grid {
    /// All cells, end to end.
    text: String,
    cell_ends: Vec<u32>,
    row_ends: Vec<u32>,
    lines: Vec<u32>,
    pub separator: u8,
}

impl Grid {
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// The row's line in the file, counted from one.
    pub fn line(&self, row: usize) -> usize {
        self.lines[row] as usize
    }

    pub fn width(&self, row: usize) -> usize {
        span(&self.row_ends, row).len()
    }

    pub fn cells(&self, row: usize) -> impl Iterator<Item = &str> + Clone {
        span(&self.row_ends, row).map(|cell| &self.text[span(&self.cell_ends, cell)])
    }

    /// Empty past the end of the row.
    pub fn cell(&self, row: usize, column: usize) -> &str {
        let cell = span(&self.row_ends, row).nth(column);
        cell.map_or("", |cell| &self.text[span(&self.cell_ends, cell)])
    }

    pub fn has_comma(&self) -> bool {
        self.text.contains(',')
    }

    /// The memory that the cells take.
    pub fn bytes(&self) -> usize {
        self.text.len() + 4 * self.cell_ends.len()
    }

    pub fn open_cells(&self) -> usize {
        self.cell_ends.len() - self.row_ends.last().map_or(0, |&end| end as usize)
    }

    pub fn push(&mut self, cell: &str) {
        // Spaces before a quote hide it from the CSV reader.
        self.text += cell.trim_matches(|c: char| c == '"' || c.is_whitespace());
        self.cell_ends.push(self.text.len() as u32);
    }

    pub fn end_row(&mut self, line: usize) {
        while self.open_cells() > 0 && span(&self.cell_ends, self.cell_ends.len() - 1).is_empty() {
            self.cell_ends.pop();
        }
        if self.open_cells() > 0 {
            self.row_ends.push(self.cell_ends.len() as u32);
            self.lines.push(line as u32);
        }
    }

    pub fn from_text(bytes: &[u8], path: &Path, encoding: Option<CodePage>) -> Result<Self> {
        let mut text = decode(bytes, encoding.map_or(encoding_rs::UTF_8, |page| page.0));
        if text.contains('\0') {
            return Err(not_text(bytes, path));
        }
        if let Some(index) = text.split('\n').position(|line| line.len() > LONGEST_LINE) {
            return Err(Error::line(path, index + 1, "is longer than 1 MiB"));
        }
        let separator = separator(&text).map_err(|message| Error::file(path, message))?;
        if separator == b' ' {
            text = text.replace('\t', " ").into();
        }
        if !text.ends_with('\n') {
            text.to_mut().push('\n');
        }
        let has_open_quote = text.matches('"').count() % 2 == 1;
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut grid =
            Self { text: String::with_capacity(text.len()), separator, ..Self::default() };
        let mut record = csv::StringRecord::new();
        let unreadable = |error| Error::file(path, error);
        while reader.read_record(&mut record).map_err(unreadable)? {
            let line = reader.position().line() as usize - 1;
            if has_open_quote && record.as_slice().contains('\n') {
                let first = line + 1 - record.as_slice().matches('\n').count();
                return Err(Error::line(path, first, "a quote is never closed"));
            }
            for cell in &record {
                if separator == b' ' {
                    if cell.is_empty() {
                        continue;
                    }
                    // "x [mm]" and "# x" are one cell each.
                    let last = grid.text.ends_with(char::is_alphanumeric);
                    let is_unit = cell.starts_with(['[', '(']) && last;
                    let follows_hash = grid.open_cells() == 1 && grid.text.ends_with('#');
                    if grid.open_cells() > 0 && (is_unit || follows_hash) {
                        grid.cell_ends.pop();
                    }
                }
                grid.push(cell);
            }
            if grid.open_cells() > MOST_COLUMNS {
                let message = format!("has more than {MOST_COLUMNS} columns");
                return Err(Error::line(path, line, message));
            }
            grid.end_row(line);
        }
        Ok(grid)
    }
}

fn not_text(bytes: &[u8], path: &Path) -> Error {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let by_content = ARRAY_FILES.iter().find(|format| bytes.starts_with(format.0));
    let by_name = ARRAY_FILES.iter().find(|format| format.1.iter().any(|own| extension == *own));
    let message = match by_content.or(by_name) {
        Some((.., format)) => {
            format!("is {format}, which is not read; save its arrays as the columns of a CSV file")
        }
        None => "is not a table; save it as CSV in UTF-8, or as .xlsx".to_owned(),
    };
    Error::file(path, message)
}

fn span(ends: &[u32], index: usize) -> std::ops::Range<usize> {
    let start = index.checked_sub(1).map_or(0, |before| ends[before]);
    start as usize..ends[index] as usize
}

/// The separator of the lines that hold most numbers near the end, where no preamble misleads.
fn separator(text: &str) -> std::result::Result<u8, &'static str> {
    let numbers = |line: &str| {
        let words = line.split(['\t', ';', ',', ' ', '"']);
        words.filter(|word| is_numeric(word)).count()
    };
    let lines = text.lines().map(str::trim);
    let sample: Vec<_> = (lines.clone().rev())
        .filter(|line| !line.starts_with('#'))
        .map(|line| (line, numbers(line)))
        .filter(|(_, count)| *count > 0)
        .take(24)
        .collect();
    let total: usize = sample.iter().map(|(_, count)| count).sum();
    let mostly = |test: &dyn Fn(&str) -> bool| {
        let passing = sample.iter().filter(|(line, _)| test(line));
        2 * passing.map(|(_, count)| count).sum::<usize>() > total
    };
    let is_spaced = |line: &str| {
        let is_value = |word: &str| is_numeric(word) && !word.ends_with(',');
        let mut words = line.split(' ').filter(|word| !word.starts_with(','));
        let is_list = line.contains(", ") || line.contains(" ,");
        line.contains(' ') && !is_list && words.all(|word| !word.contains(',') || is_value(word))
    };
    let is_one_number = |line: &str| {
        let line = line.trim_matches('"');
        let decimals = line.split_once(',').map_or("0", |(_, decimals)| decimals);
        is_numeric(line) && is_numeric(decimals) && !decimals.contains([',', '.'])
    };
    Ok(if mostly(&|line| line.contains('\t')) {
        b'\t'
    } else if mostly(&|line| line.contains(';')) {
        b';'
    } else if mostly(&is_spaced) {
        b' '
    } else if !sample.iter().any(|(line, _)| line.contains(',')) {
        NO_SEPARATOR
    } else if mostly(&is_one_number) {
        // "4,5" is one number or two, and only the header can tell.
        let heads = lines.take_while(|line| !is_one_number(line));
        match heads.filter(|line| !line.is_empty()).last() {
            Some(header) if header.contains(',') => b',',
            Some(_) => NO_SEPARATOR,
            None if sample.iter().any(|(line, _)| line.contains('.')) => b',',
            None => return Err("its commas may separate columns or decimals; add a header line"),
        }
    } else {
        b','
    })
}
