//! The runs of a sweep, their keys, and their division into shards.

use super::{Candidate, Sweep};
use crate::device::Device;
use crate::files;
use crate::fit::{LossOptions, Options};
use serde_json::json;
use std::fmt::{self, Display};
use std::str::FromStr;

/// The release, and a fingerprint of the sources that it was built from.
pub(super) const PROGRAM: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("FIELDLAW_SOURCES"));

/// One fit of a sweep.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// A hash of everything that determines the result.
    pub key: String,
    /// The law's label.
    pub law: String,
    /// One of the sweep's noise levels.
    pub level: f64,
    /// Their seed is that of the noise too.
    pub options: Options,
    /// Whether this fits the true law to find the Cramér-Rao bound.
    pub is_bound: bool,
}

/// One of `count` equal parts of a sweep.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    /// Counts from one.
    pub number: usize,
    /// The number of shards.
    pub count: usize,
}

impl Sweep {
    /// Every run, by law, then loss, then level, then seed. The bounds come last.
    pub fn runs(&self) -> Vec<Run> {
        let inputs = json!([PROGRAM, self.training.identity, self.reference.identity]);
        let inputs = files::digest(inputs.to_string().as_bytes());
        let run = |law: &Candidate, loss: &LossOptions, level: f64, seed: u64, is_bound: bool| {
            let (details, loss, robust) = (law.details.clone(), loss.clone(), !is_bound);
            let device = if is_bound { Device::Cpu } else { self.device.kind() };
            let options =
                Options { details, loss, seed, robust, device, ..Options::new(&law.name) };
            let identity = json!([inputs, options, self.length(level), is_bound]).to_string();
            let key = files::digest(identity.as_bytes())[..24].into();
            Run { key, law: law.label.clone(), level, options, is_bound }
        };
        let mut runs = Vec::new();
        for law in &self.laws {
            for loss in &self.losses {
                for &level in &self.levels {
                    runs.extend(self.seeds.iter().map(|&seed| run(law, loss, level, seed, false)));
                }
            }
        }
        if let Some(law) = &self.true_law {
            let levels = self.levels.iter().filter(|&&level| level > 0.0);
            runs.extend(levels.map(|&level| run(law, &LossOptions::default(), level, 0, true)));
        }
        runs
    }

    /// A run in a few words.
    pub(crate) fn describe(&self, run: &Run) -> String {
        let (level, Options { loss, seed, .. }) = (self.level_text(run.level), &run.options);
        match run.is_bound {
            true => format!("Cramér-Rao bound, noise {level}"),
            false => format!("{}, {}, noise {level}, seed {seed}", run.law, loss.label()),
        }
    }
}

impl Shard {
    /// The shard of `count` that has the run at `index`. Runs are dealt in turn, to even the work.
    pub(crate) fn of(index: usize, count: usize) -> Self {
        Self { number: index % count + 1, count }
    }

    /// This shard's part of all `runs`.
    pub fn select(self, runs: Vec<Run>) -> Vec<Run> {
        let own = runs.into_iter().zip(0..).filter(|run| Self::of(run.1, self.count) == self);
        own.map(|(run, _)| run).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, count): (&str, &str)| {
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse);
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("expected I/N with I from 1 to N, as in 2/8")
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}
