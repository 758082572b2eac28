//! The case file: which tests were made, and where their data are.

mod boundary;
mod curve;
mod experiment;
mod forces;
mod frames;
mod steps;
mod write;

pub use write::{case_plan, write_case, write_case_with};

use crate::files::{Inputs, parse_toml};
use crate::fit::LawOptions;
use crate::loss::Data;
use crate::{Error, Result};
use curve::CurveSpec;
use experiment::ExperimentSpec;
use serde::Deserialize;
use std::path::Path;

/// A case file that explains its keys, to start a new one from.
pub const CASE_TEMPLATE: &str = include_str!("template.toml");

/// A case file with its data read and checked.
#[derive(Debug, Clone)]
pub struct Case {
    pub data: Data,
    /// Each file read, as the case names it, with its SHA-256. The case file is first.
    pub inputs: Vec<(String, String)>,
    /// The `[law]` table.
    pub law: LawOptions,
    /// What was understood, converted or dropped.
    pub notes: Vec<String>,
    /// What looks wrong in the data but may be meant. A fit with a doubt is not sound.
    pub doubts: Vec<String>,
    /// The unit of stress, such as "MPa", where the files' units fix it.
    pub stress_unit: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseSpec {
    #[serde(default)]
    experiment: Vec<ExperimentSpec>,
    #[serde(default)]
    curve: Vec<CurveSpec>,
    #[serde(default)]
    law: LawOptions,
}

impl Case {
    /// Reads the case file at `path` and every file that it names.
    pub fn load(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::file(path, "is a folder; name the case file in it"));
        }
        let mut inputs = Inputs::beside(path);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let spec: CaseSpec = inputs.read(&name, parse_toml)?;
        let mut notes = Vec::new();
        let data = spec.read(&mut inputs, &mut notes);
        Ok(Self {
            data: data.map_err(|error| error.about(path.display()))?,
            inputs: inputs.hashes,
            law: spec.law,
            notes,
            doubts: Vec::new(),
            stress_unit: None,
        })
    }
}

impl CaseSpec {
    fn read(&self, inputs: &mut Inputs, notes: &mut Vec<String>) -> Result<Data> {
        let mut data = Data::default();
        for (number, spec) in (1..).zip(&self.experiment) {
            let name = spec.name.clone().unwrap_or(format!("experiment {number}"));
            let mut own_notes = Vec::new();
            let experiment = spec.read(&name, inputs, &mut own_notes);
            data.experiments.push(experiment.map_err(|error| error.about(&name))?);
            notes.extend(own_notes.iter().map(|note| format!("{name}: {note}")));
        }
        data.curves = curve::read_all(&self.curve, inputs)?;
        let boundaries = data.experiments.iter().flat_map(|e| &e.boundaries);
        let mut forces = boundaries.flat_map(|b| b.forces.iter().flatten().flatten());
        if forces.any(|&force| force != 0.0) || data.curves.iter().any(|curve| !curve.held_out) {
            return Ok(data);
        }
        Err(Error::input(if !data.experiments.is_empty() {
            "no force other than zero is measured, so nothing sets the law's stiffness; give a \
             boundary a `force_x`, `force_y` or `force_z`, or add a [[curve]]"
        } else if data.curves.is_empty() {
            "has no data; add an [[experiment]] or a [[curve]]"
        } else {
            "every curve is held out, so nothing is left to fit"
        }))
    }
}

/// `value`, if it is positive and finite.
fn positive(key: &str, value: f64) -> Result<f64> {
    if value > 0.0 && value.is_finite() {
        return Ok(value);
    }
    Err(Error::input(format!("`{key}` is {value}, but must be positive")))
}
