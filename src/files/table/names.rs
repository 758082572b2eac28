//! Finding a column by its name or number.

use super::heading::{Heading, key};
use super::{Table, UNREADABLE};
use crate::Result;
use crate::files::suggestion;
use crate::files::units::Quantity;
use serde::{Deserialize, Serialize};

/// A column as a user names it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a column's name, or its number counted from 1")]
pub enum Column {
    Name(String),
    /// Counted from one.
    Number(usize),
}

impl Table {
    /// The name of the column at `index` as it is written. It is empty without a header.
    pub fn name(&self, index: usize) -> &str {
        &self.headings[index].name
    }

    /// The column's name in quotes, or else its number, for messages.
    pub fn label(&self, index: usize) -> String {
        match self.name(index) {
            "" => (index + 1).to_string(),
            name => format!("`{name}`"),
        }
    }

    /// The column's unit as its name or a row of units gives it, or nothing.
    pub fn unit_symbol(&self, index: usize) -> &str {
        &self.headings[index].symbol
    }

    /// What the column's unit measures, and its size, where it is a known one.
    pub fn unit(&self, index: usize) -> Option<(Quantity, f64)> {
        self.headings[index].unit
    }

    /// Whether the column's unit is a known one of `quantity`.
    pub fn measures(&self, index: usize, quantity: Quantity) -> bool {
        self.unit(index).is_some_and(|unit| unit.0 == quantity)
    }

    /// The size of the column's unit, or nothing where it names none. A unit that is not known as
    /// one of `quantity` is refused, with the `remedy`.
    pub fn size(&self, index: usize, quantity: Quantity, remedy: &str) -> Result<Option<f64>> {
        let (label, symbol) = (self.label(index), self.unit_symbol(index));
        let kind = format!("{quantity:?}").to_lowercase().replace("ratio", "strain");
        match self.unit(index) {
            Some((own, size)) if own == quantity => Ok(Some(size)),
            // The unit may be among the letters that could not be read.
            None if symbol.contains(UNREADABLE) || label.contains(UNREADABLE) => {
                Err(self.error(format!("the unit of column {label} cannot be read")))
            }
            None if symbol.is_empty() => Ok(None),
            _ => Err(self.error(format!(
                "column {label} is in `{symbol}`, which is not a known unit of {kind}; {remedy}"
            ))),
        }
    }

    /// Whether a column is called `name` in this very case, with or without a unit.
    pub fn has_exactly(&self, name: &str) -> bool {
        self.headings.iter().any(|heading| heading.name == name || heading.bare == name)
    }

    /// Whether the column's name holds one of these lower-case words.
    pub fn mentions(&self, index: usize, words: &[&str]) -> bool {
        let key = &self.headings[index].full_key;
        words.iter().any(|word| key.contains(word))
    }

    /// Whether a column is called `name`, exactly or but for case, spaces and its unit.
    pub fn has(&self, name: &str) -> bool {
        !self.candidates(name).is_empty()
    }

    /// The index of the one column called `name`. An exact match comes first.
    pub fn index(&self, name: &str) -> Result<usize> {
        match self.candidates(name)[..] {
            [index] => Ok(index),
            [] if !self.has_header() => Err(self.error(format!(
                "has no header, so no column `{name}`; add a header, or give the column's number"
            ))),
            [] => {
                // Text under the true header was taken for the header.
                if let Some(row @ 1..) = self.header
                    && let Some(index) = self.grid.cells(row - 1).position(|cell| cell == name)
                {
                    let cell = self.grid.cell(row, index);
                    let fault =
                        format!("column `{name}` holds `{cell:.60}`, neither a number nor a unit");
                    return Err(self.error_on_line(self.grid.line(row), fault));
                }
                let hint = suggestion(name, self.headings.iter().map(|h| h.name.as_str()));
                let names = self.labels(0..self.width());
                Err(self.error(format!("has no column `{name}`, only {names}{hint}")))
            }
            ref several => Err(self.error(format!(
                "`{name}` could be any of the columns {}; give the full name or the number",
                self.labels(several.iter().copied())
            ))),
        }
    }

    /// The index of a column that a user named.
    pub fn locate(&self, column: &Column) -> Result<usize> {
        match *column {
            Column::Name(ref name) => self.index(name),
            Column::Number(number) if (1..=self.width()).contains(&number) => Ok(number - 1),
            Column::Number(number) => Err(self.error(format!(
                "has no column {number}; its columns are numbered 1 to {}",
                self.width()
            ))),
        }
    }

    /// The labels of the first forty of these columns.
    pub fn labels(&self, indices: impl Iterator<Item = usize>) -> String {
        let labels: Vec<_> = indices.take(40).map(|index| self.label(index)).collect();
        labels.join(", ")
    }

    /// The columns that `name` could mean: the exact matches, or else the loose ones.
    pub fn candidates(&self, name: &str) -> Vec<usize> {
        let wanted = key(name);
        let tests: [&dyn Fn(&Heading) -> bool; 3] =
            [&|heading| heading.name == name, &|heading| heading.bare == name, &|heading| {
                !wanted.is_empty() && (heading.key == wanted || heading.full_key == wanted)
            }];
        let passing = |test: &dyn Fn(&Heading) -> bool| -> Vec<usize> {
            (0..self.width()).filter(|&i| test(&self.headings[i])).collect()
        };
        let found = tests.into_iter().map(passing).find(|found| !found.is_empty());
        found.unwrap_or_default()
    }
}
