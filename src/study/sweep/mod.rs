//! Sweeps: noise levels × losses × laws × seeds, each fit scored on one validation specimen.

#[cfg(feature = "torch")]
mod batches;
mod plan;
mod reference;
mod runner;
mod settings;
mod store;
mod table;
mod training;

pub use plan::{Run, Shard};
pub(crate) use reference::Reference;
pub use runner::Identify;
pub(crate) use settings::Candidate;
pub use store::{Record, Status, Store};
pub use table::{Results, Row};

use crate::device::Device;
use crate::files::{Inputs, parse_toml};
use crate::fit::{LossOptions, check_device_form};
use crate::{Error, Result};
use settings::Settings;
use std::path::Path;
use training::Training;

/// A sweep file with its cases read and checked.
#[derive(Debug, Clone)]
pub struct Sweep {
    pub(crate) laws: Vec<Candidate>,
    pub(crate) losses: Vec<LossOptions>,
    /// Standard deviations of a displacement, rising; in pixels if there is a `pixel_size`.
    pub(crate) levels: Vec<f64>,
    pub(crate) pixel_size: Option<f64>,
    pub(crate) seeds: Vec<u64>,
    /// The family of the law that made the data, if it gives a Cramér-Rao bound.
    pub(crate) true_law: Option<Candidate>,
    pub(crate) reference: Reference,
    /// What was asked for and cannot be given.
    pub(crate) notes: Vec<String>,
    training: Training,
    device: Device,
}

impl Sweep {
    /// Reads the sweep file at `path` and every file that it names.
    pub fn load(path: &Path) -> Result<Self> {
        let settings: Settings = parse_toml(&crate::files::read(path)?, path)?;
        Self::new(settings, Inputs::beside(path)).map_err(|error| error.about(path.display()))
    }

    fn new(settings: Settings, inputs: Inputs) -> Result<Self> {
        let (levels, seeds, losses) = (settings.levels()?, settings.seeds()?, settings.losses()?);
        let choices = settings.laws()?;
        settings::check_size("runs", &[choices.len(), losses.len(), levels.len(), seeds.len()])?;

        let states = settings.states.as_ref().map(|name| inputs.path(name));
        let reference = Reference::load(&inputs.path(&settings.validation), states)?;
        let training = Training::load(&settings, inputs)?;
        let laws = choices.iter().map(|law| law.on(&training.case)).collect::<Result<Vec<_>>>()?;
        let mut true_law = settings.true_law.map(|law| law.on(&training.case)).transpose()?;
        if true_law.as_ref().is_some_and(|law| !law.is_formula()) {
            return Err(Error::input("`true_law` must name a formula, such as \"neo-hooke\""));
        }
        let mut notes = Vec::new();
        if true_law.take_if(|_| training.is_correlated()).is_some() {
            notes.push("The noise is correlated, so no Cramér-Rao bound is given.".into());
        }
        let pixel_size = settings.pixel_size;
        Ok(Self {
            laws,
            losses,
            levels,
            pixel_size,
            seeds,
            true_law,
            reference,
            notes,
            training,
            device: Device::Cpu,
        })
    }

    /// The same sweep on `device`. The true law's bound stays on the CPU.
    pub fn on(self, device: Device) -> Result<Self> {
        self.laws.iter().try_for_each(|law| check_device_form(&law.name, device))?;
        Ok(Self { device, ..self })
    }

    /// A noise level as a length, rounded so that 0.1 px of 0.1 mm is 0.01 mm.
    pub(crate) fn length(&self, level: f64) -> f64 {
        let length = level * self.pixel_size.unwrap_or(1.0);
        format!("{length:.14e}").parse().unwrap_or(length)
    }

    /// A noise level with its unit, if that is known.
    pub(crate) fn level_text(&self, level: f64) -> String {
        format!("{level}{}", if self.pixel_size.is_some() { " px" } else { "" })
    }
}
