//! A `[[curve]]` table.

mod columns;

use super::checks::impossible_amount;
use super::units::{StressUnit, force_factor};
use super::{Remarks, positive};
use crate::dic::log;
use crate::files::units::{Quantity, System, Unit};
use crate::files::{CodePage, Column, Inputs, Sheet, Table, TableOptions};
use crate::loss::{Curve, Reading};
use crate::physics::Mode;
use crate::{Error, Result};
use columns::Measure;
use serde::Deserialize;
use std::collections::BTreeMap;

/// A log's first reading is at rest if its force is below this share of the largest, and is
/// displaced if it is above this share of the specimen's length.
const AT_REST: f64 = 0.02;
/// A log that strains its specimen less has its length in another unit.
const LEAST_STRAIN: f64 = 0.005;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CurveSpec {
    file: String,
    sheet: Option<Sheet>,
    encoding: Option<CodePage>,
    block: Option<usize>,
    mode: Mode,
    name: Option<String>,
    #[serde(default)]
    columns: BTreeMap<String, Column>,
    length: Option<Size>,
    area: Option<Size>,
    length_unit: Option<System>,
    zero: Option<f64>,
    sign: Option<f64>,
    stress: Option<Stress>,
    factor: Option<f64>,
    error: Option<Misfit>,
    weight: Option<f64>,
    #[serde(default)]
    held_out: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "expected a number, or for a biaxial test one for each axis")]
enum Size {
    Same(f64),
    Each([f64; 2]),
}

impl Size {
    fn along(self, axis: usize, key: &str, mode: Mode) -> Result<f64> {
        match self {
            Self::Same(size) => positive(key, size),
            Self::Each(sizes) if mode == Mode::Biaxial => positive(key, sizes[axis]),
            Self::Each(_) => Err(Error::input(format!("`{key}` must be one number in this mode"))),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Stress {
    Nominal,
    True,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Misfit {
    Squared,
    Absolute,
}

impl CurveSpec {
    pub fn name(&self) -> String {
        let sheet = match &self.sheet {
            Some(Sheet::Name(name)) => format!(", {name}"),
            Some(Sheet::Number(number)) => format!(", sheet {number}"),
            None => String::new(),
        };
        let block = self.block.map(|number| format!(", block {number}")).unwrap_or_default();
        self.name.clone().unwrap_or(format!("{}{sheet}{block}", self.file))
    }

    pub fn read(&self, inputs: &mut Inputs, remarks: &mut Remarks) -> Result<(Curve, StressUnit)> {
        self.check_keys()?;
        let options = TableOptions::new(&self.sheet, self.encoding, self.block);
        let table = &inputs.table_with(&self.file, options)?;
        let mut reader =
            Reader { spec: self, table, remarks, system: self.system(table), used: Vec::new() };
        let amounts = (0..self.axes().len()).map(|axis| reader.amounts(axis));
        let amounts = amounts.collect::<Result<Vec<_>>>()?;
        let (kind, columns) = match self.area {
            Some(_) => (Stress::Nominal, self.force_columns(table)?),
            None => self.stress_columns(table)?,
        };
        let (mut readings, mut unit) = (Vec::new(), StressUnit::Unknown);
        for (axis, index) in columns {
            let stresses = reader.stresses(axis, index, &mut unit)?;
            reader.check_start(axis, &amounts[axis], &stresses)?;
            for (row, stress) in stresses.into_iter().enumerate().filter(|(_, s)| !s.is_nan()) {
                let across = amounts.get(1).map_or(1.0, |across| across[row]);
                readings.push(Reading { amount: amounts[0][row], across, axis, stress });
            }
        }
        let columns = table.labels(reader.used.into_iter());
        remarks.note(format!("read from the columns {columns}"));
        let curve = Curve {
            name: self.name(),
            mode: self.mode,
            readings,
            true_stress: kind == Stress::True,
            absolute_error: self.error == Some(Misfit::Absolute),
            weight: self.weight.unwrap_or(1.0),
            held_out: self.held_out,
        };
        Ok((curve, unit))
    }

    fn check_keys(&self) -> Result<()> {
        let refusal = if self.area.is_some() && self.stress == Some(Stress::True) {
            "a force over the `area` at rest is a nominal stress; remove `stress`"
        } else if self.sign.is_some_and(|sign| sign.abs() != 1.0) {
            "`sign` must be 1 or -1; `factor` scales the stresses"
        } else if self.length.is_none() && self.zero.is_some() {
            "`zero` is a reading of a log's displacement, which needs `length`"
        } else {
            return self.check_columns();
        };
        Err(Error::input(refusal))
    }

    fn travel_column(&self, table: &Table, axis: usize) -> Result<usize> {
        self.log_column(table, "displacement", self.axes()[axis], &log::travel_columns(table))
    }

    fn force_columns(&self, table: &Table) -> Result<Vec<(usize, usize)>> {
        let likely = log::force_columns(table);
        let column =
            |(number, &axis)| Ok((number, self.log_column(table, "force", axis, &likely)?));
        self.axes().iter().enumerate().map(column).collect()
    }

    /// The units of `length` and `area`: as stated, or else those of the log's displacement.
    fn system(&self, table: &Table) -> System {
        let travel = self.length.and_then(|_| table.unit(self.travel_column(table, 0).ok()?));
        let travel = travel.filter(|unit| unit.0 == Quantity::Length);
        self.length_unit.unwrap_or(System::with_length(travel.map(|unit| unit.1)))
    }
}

/// Turns the columns of a curve's table into stretches and stresses.
struct Reader<'a> {
    spec: &'a CurveSpec,
    table: &'a Table,
    remarks: &'a mut Remarks,
    system: System,
    /// The columns read so far.
    used: Vec<usize>,
}

impl Reader<'_> {
    /// The stretches along `axis`, or the amounts of shear.
    fn amounts(&mut self, axis: usize) -> Result<Vec<f64>> {
        let (spec, table) = (self.spec, self.table);
        let (index, measure, size) = match spec.length {
            Some(length) => {
                let index = spec.travel_column(table, axis)?;
                let size = table.size(index, Quantity::Length, "check `columns`")?;
                let ratio = size.zip(self.system.length).map_or(1.0, |(own, to)| own / to.size);
                let length = length.along(axis, "length", spec.mode)?;
                let unit = self.system.length.map_or("as they are", |unit| unit.name);
                self.remarks.note(format!("displacements ({unit}) are divided by {length}"));
                let is_shear = spec.mode == Mode::SimpleShear;
                (index, if is_shear { Measure::Shear } else { Measure::Strain }, ratio / length)
            }
            None => {
                let (index, measure) = spec.deformation_column(table, spec.axes()[axis])?;
                let remedy = "mark it with [-] or [%], or for a displacement set `length`";
                let size = table.size(index, Quantity::Ratio, remedy)?.unwrap_or(1.0);
                if size != 1.0 {
                    let (label, symbol) = (table.label(index), table.unit_symbol(index));
                    self.remarks.note(format!("column {label} is converted from {symbol}"));
                }
                (index, measure, size)
            }
        };
        self.used.push(index);
        let values = table.numbers(index)?;
        let values: Vec<_> = values.iter().map(|v| (v - spec.zero.unwrap_or(0.0)) * size).collect();
        let sign = if measure == Measure::Stretch { 1.0 } else { self.sign(index, &values) };
        if spec.length.is_some() && values.iter().all(|strain| strain.abs() < LEAST_STRAIN) {
            self.remarks.doubt(format!(
                "the strain stays below {LEAST_STRAIN}, as when column {} is in metres and `length` \
                 in millimetres; name the column's unit in its header, and set `length_unit`",
                table.label(index)
            ));
        }
        let amount = |value: &f64| match measure {
            Measure::Stretch | Measure::Shear => sign * value,
            Measure::Strain => 1.0 + sign * value,
            Measure::TrueStrain => (sign * value).exp(),
        };
        let amounts: Vec<_> = values.iter().map(amount).collect();
        for (row, &amount) in amounts.iter().enumerate() {
            if let Some(fault) = impossible_amount(spec.mode, amount) {
                let hint = spec.length.map_or("", |_| "; check `length`, `length_unit` and `zero`");
                return Err(table.error_at(row, fault + hint));
            }
        }
        Ok(amounts)
    }

    /// The stress in each row, or NaN where a biaxial test leaves it out. It is in the `unit` of
    /// the columns before, which it sets if it is the first to name one.
    fn stresses(&mut self, axis: usize, index: usize, unit: &mut StressUnit) -> Result<Vec<f64>> {
        let (spec, table, label) = (self.spec, self.table, self.table.label(index));
        // With a factor, a unit need not be known.
        let is_stated = |quantity| spec.factor.is_some() && !table.measures(index, quantity);
        let (mut scale, mut own) = match spec.area {
            Some(area) => {
                let area = area.along(axis, "area", spec.mode)?;
                self.remarks.note(format!("forces are divided by an area of {area}"));
                match log::force_unit(table, index, "factor", is_stated(Quantity::Force))? {
                    Some(size) => {
                        let factor = force_factor(&label, size, self.system, self.remarks);
                        (factor / area, StressUnit::of(self.system))
                    }
                    None => (1.0 / area, StressUnit::Unknown),
                }
            }
            None if is_stated(Quantity::Stress) => (1.0, StressUnit::Unknown),
            None => {
                let remedy = "set `factor` to the stress of one unit, or for a force set `area`";
                let size = table.size(index, Quantity::Stress, remedy)?;
                let own = size.and_then(|size| Unit::of(Quantity::Stress, size));
                // A unit without a name, such as kgf/cm², becomes MPa.
                let own = own.or(size.and(Unit::of(Quantity::Stress, 1.0)));
                let scale = size.zip(own).map_or(1.0, |(size, own)| size / own.size);
                (scale, own.map_or(StressUnit::Unknown, StressUnit::Known))
            }
        };
        if let Some(factor) = spec.factor.filter(|factor| factor.abs() != 1.0) {
            // The factor is for the column as it is written.
            let written = match (spec.area, own) {
                (None, StressUnit::Known(own)) => {
                    Some(own.size * std::mem::replace(&mut scale, 1.0))
                }
                (_, StressUnit::Known(own)) => Some(own.size),
                _ => None,
            };
            let stated = written.and_then(|size| Unit::of(Quantity::Stress, size / factor.abs()));
            own = stated.map_or(StressUnit::Unknown, StressUnit::Stated);
        }
        match (unit.known(), own.known()) {
            (Some(first), Some(own)) => scale *= own.size / first.size,
            (None, _) if own != StressUnit::Unknown => *unit = own,
            _ => {}
        }
        if let Some(to) = unit.known().filter(|_| spec.area.is_none() && (scale - 1.0).abs() > 1e-9)
        {
            self.remarks.note(format!("column {label} is converted to {}", to.name));
        }
        self.used.push(index);
        let is_biaxial = spec.mode == Mode::Biaxial;
        let values =
            if is_biaxial { table.numbers_with_gaps(index) } else { table.numbers(index) }?;
        let values: Vec<_> =
            values.iter().map(|v| v * scale * spec.factor.unwrap_or(1.0)).collect();
        let sign = self.sign(index, &values);
        Ok(values.iter().map(|&v| if v.is_finite() { sign * v } else { f64::NAN }).collect())
    }

    /// The key `sign`, or else -1 for a column that is named as compressive and is positive.
    fn sign(&mut self, index: usize, values: &[f64]) -> f64 {
        let sum: f64 = values.iter().filter(|value| value.is_finite()).sum();
        if self.spec.sign.is_none() && self.table.mentions(index, &["compressi"]) && sum > 0.0 {
            let label = self.table.label(index);
            self.remarks.note(format!("column {label} counts compression, and is made negative"));
            return -1.0;
        }
        self.spec.sign.unwrap_or(1.0)
    }

    /// Refuses a log that starts unloaded but far from zero, as a crosshead's position does.
    fn check_start(&self, axis: usize, amounts: &[f64], stresses: &[f64]) -> Result<()> {
        let rest = if self.spec.mode == Mode::SimpleShear { 0.0 } else { 1.0 };
        let largest = stresses.iter().map(|stress| stress.abs()).fold(0.0, f64::max);
        // A log that merely lacks its row of zeros starts one step from them.
        let step = amounts.get(1).map_or(0.0, |second| (second - amounts[0]).abs());
        let is_displaced = (amounts[0] - rest).abs() > AT_REST.max(2.0 * step);
        let is_unloaded = stresses[0].abs() < AT_REST * largest;
        if self.spec.length.is_none() || self.spec.zero.is_some() || !(is_displaced && is_unloaded)
        {
            return Ok(());
        }
        let index = self.used[axis];
        let (label, first) = (self.table.label(index), self.table.numbers(index)?[0]);
        Err(self.table.error_at(0, format!(
            "column {label} starts at {first} with next to no force; set `zero = {first}` if the \
             specimen is at rest there, or `zero = 0` if it is already strained"
        )))
    }
}
