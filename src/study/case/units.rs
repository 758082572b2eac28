//! One unit of stress for all the tests of a case.

use super::Remarks;
use crate::files::units::{Quantity, System, Unit};
use crate::loss::Data;
use crate::{Error, Result};

/// What a test's files say about its unit of stress.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum StressUnit {
    Unknown,
    /// Newtons over the square of a length that nothing names.
    Newtons,
    Known(Unit),
    /// Set by a user's factor, which no conversion may undo.
    Stated(Unit),
}

impl StressUnit {
    /// Of forces that were converted to `system`.
    pub fn of(system: System) -> Self {
        system.stress().map_or(Self::Newtons, Self::Known)
    }

    /// Of these stresses once they are multiplied by a user's `factor`.
    pub fn times(self, factor: f64) -> Self {
        if factor.abs() == 1.0 {
            return self;
        }
        let unit = self.known().and_then(|own| Unit::of(Quantity::Stress, own.size / factor.abs()));
        unit.map_or(Self::Unknown, Self::Stated)
    }

    pub fn known(self) -> Option<Unit> {
        match self {
            Self::Known(unit) | Self::Stated(unit) => Some(unit),
            Self::Unknown | Self::Newtons => None,
        }
    }
}

/// The factor that takes a force `column`, whose unit has this `size` in newtons, to `system`.
pub(super) fn force_factor(column: &str, size: f64, system: System, remarks: &mut Remarks) -> f64 {
    let (own, common) = (Unit::of(Quantity::Force, size), system.force());
    if let Some(own) = own.filter(|&own| own != common) {
        remarks.note(format!("column {column} is converted from {} to {}", own.name, common.name));
        if own.is_customary() && system.length.is_none() {
            remarks.doubt(format!(
                "column {column} was in {}, but no file names the unit of length, and inches would \
                 give stresses in N/in²; set `length_unit = \"in\"` for psi, or \"mm\" for MPa",
                own.name
            ));
        }
    }
    size / common.size
}

/// The law's unit of stress, if any test gives one. Curves are converted to the experiments' unit.
/// `units` has one entry for each experiment, and then for each curve.
pub(super) fn settle(
    data: &mut Data,
    units: &[StressUnit],
    remarks: &mut Remarks,
) -> Result<Option<Unit>> {
    let experiments = data.experiments.len();
    let names = data.experiments.iter().map(|experiment| experiment.name.clone());
    let names: Vec<_> =
        names.chain(data.curves.iter().map(|c| format!("curve {}", c.name))).collect();
    let mut known = units.iter().enumerate().filter_map(|(test, unit)| Some((test, unit.known()?)));
    let Some((first, common)) = known.next() else {
        return Ok(None);
    };
    for (test, own) in known.filter(|(_, own)| *own != common) {
        let (name, ratio) = (&names[test], own.size / common.size);
        let remedy = match (test.checked_sub(experiments), units[test]) {
            (None, _) => "bring its lengths to the same unit with `scale`".to_owned(),
            (Some(curve), StressUnit::Known(_)) if first < experiments => {
                data.curves[curve].readings.iter_mut().for_each(|reading| reading.stress *= ratio);
                remarks.note(format!("{name}: converted from {} to {}", own.name, common.name));
                continue;
            }
            _ => format!("convert them with `factor`, here by {}", ratio as f32),
        };
        return Err(Error::input(format!(
            "{name}: its stresses are in {}, unlike those of {} in {}; {remedy}",
            own.name, names[first], common.name
        )));
    }
    for test in (0..units.len()).filter(|&test| units[test] == StressUnit::Newtons) {
        let (name, other, stress) = (&names[test], &names[first], common.name);
        let Some(length) = Unit::of(Quantity::Length, common.size.sqrt().recip()) else {
            return Err(Error::input(format!(
                "{name}: its forces are in N, which no unit of length turns into the {stress} of \
                 {other}; set `length_unit`, such as \"mm\""
            )));
        };
        let length = length.name;
        remarks.note(format!(
            "{name}: lengths are taken to be in {length}, as {other} is in {stress}"
        ));
    }
    Ok(Some(common))
}
