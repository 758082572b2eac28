//! The columns in which a DIC program says that it failed at a point.

use crate::Result;
use crate::files::{Column, Either, Table};
use serde::Deserialize;
use std::ops::RangeInclusive;

/// The `quality` key: a column, or a column with the range of its good values.
pub type Quality = Either<Column, Threshold>;

/// A point is lost where `column` is below `min` or above `max`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Threshold {
    pub column: Column,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

const NOT_NEGATIVE: RangeInclusive<f64> = 0.0..=f64::INFINITY;
const POSITIVE: RangeInclusive<f64> = f64::MIN_POSITIVE..=f64::INFINITY;

/// The names of the flags that count in any export, with their good values.
const KNOWN: &[(&[&str], RangeInclusive<f64>)] = &[
    (&["zncc", "cost_zncc", "stereo_cost_zncc", "r1r2 zncc", "r1t1 zncc", "r1t2 zncc"], POSITIVE),
    (&["converged", "stereo_converged", "valid", "is_valid"], POSITIVE),
    (&["match", "status_flag"], NOT_NEGATIVE),
];

/// A column and its values at points that are not lost.
pub(super) struct Flag {
    pub column: usize,
    good: RangeInclusive<f64>,
}

impl Flag {
    /// The table's flags: those known by name, the columns that its program makes `negative`, and
    /// the one that a user `stated`.
    pub fn all(table: &Table, negative: &[&str], stated: Option<&Quality>) -> Result<Vec<Self>> {
        let mut flags = Vec::new();
        let known = KNOWN.iter().map(|(names, good)| (*names, good));
        for (names, good) in known.chain([(negative, &NOT_NEGATIVE)]) {
            let columns = names.iter().flat_map(|name| table.candidates(name));
            flags.extend(columns.map(|column| Self { column, good: good.clone() }));
        }
        // In an unknown export, `sigma` may be a stress. As a flag, its only negative value is -1.
        for column in table.candidates("sigma").into_iter().filter(|_| negative.is_empty()) {
            let is_flag = |values: &[f64]| !values.iter().any(|&v| v < 0.0 && v != -1.0);
            if table.numbers_with_gaps(column).is_ok_and(is_flag) {
                flags.push(Self { column, good: NOT_NEGATIVE });
            }
        }
        // A column that was left empty flags nothing.
        flags.retain(|flag| (0..table.len()).any(|row| !table.text(row, flag.column).is_empty()));
        match stated {
            None => {}
            Some(Either::Short(column)) => {
                let column = table.locate(column)?;
                if flags.iter().all(|flag| flag.column != column) {
                    flags.push(Self::signed(table, column)?);
                }
            }
            Some(Either::Long(Threshold { column, min, max })) => {
                let column = table.locate(column)?;
                let good = min.unwrap_or(0.0)..=max.unwrap_or(f64::INFINITY);
                if min.or(*max).is_none() || good.is_empty() {
                    let remedy = "give `min`, which is otherwise 0, a larger `max`, or both";
                    return Err(table.error(format!("`quality` sets no range; {remedy}")));
                }
                flags.retain(|flag| flag.column != column);
                flags.push(Self { column, good });
            }
        }
        Ok(flags)
    }

    /// A column of unknown meaning, in which a negative value marks a lost point.
    fn signed(table: &Table, column: usize) -> Result<Self> {
        let values = values(table, column)?;
        if values.iter().all(|&v| v == 0.0 || v == 1.0) && values.contains(&1.0) {
            return Err(table.error(format!(
                "column {} holds 0 or 1, and either may mark a lost point; set `quality = {{ \
                 column = {}, min = 1 }}` to keep the ones, or `max = 0` to keep the zeros",
                table.label(column),
                column + 1
            )));
        }
        Ok(Self { column, good: NOT_NEGATIVE })
    }

    /// For each row, whether the point passes.
    pub fn passes(&self, table: &Table) -> Result<Vec<bool>> {
        Ok(values(table, self.column)?.iter().map(|value| self.good.contains(value)).collect())
    }
}

/// The column's numbers, or 1 and 0 where it is all true and false, or yes and no.
fn values(table: &Table, column: usize) -> Result<Vec<f64>> {
    let truth = |row| match table.text(row, column).to_lowercase().as_str() {
        "true" | "yes" => Some(1.0),
        "false" | "no" => Some(0.0),
        _ => None,
    };
    let numbers = table.numbers_with_gaps(column).map(<[f64]>::to_vec);
    numbers.or_else(|error| (0..table.len()).map(truth).collect::<Option<_>>().ok_or(error))
}
