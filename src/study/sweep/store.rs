//! Finished runs on disk. Each is one file, named by its key and written in one step, so any
//! number of processes can share a folder, and a kill loses only the runs under way.

use super::plan::PROGRAM;
use super::{Run, Shard, Sweep};
use crate::study::{LawFile, Score};
use crate::{Error, Result, files};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The version of the format that this release writes.
const FORMAT: u32 = 1;

/// Names the last shard that started, so that a merge knows how many there are.
const LAST_SHARD: &str = "last-shard.txt";

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// The fit met its tolerance.
    Converged,
    /// The fit stopped short of it.
    Unconverged,
    /// An error or a panic.
    Failed,
}

/// A finished run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    key: String,
    program: String,
    /// Which run this is, in words.
    run: String,
    /// How the run ended.
    pub status: Status,
    /// Why it stopped.
    pub message: String,
    /// The law's errors on the validation states.
    pub score: Score,
    /// The Cramér-Rao bound on the energy error, from a run that finds it.
    pub bound: Option<f64>,
    /// The law, if one was found.
    pub law: Option<LawFile>,
}

/// The `runs` folder of a sweep's results.
#[derive(Debug, Clone)]
pub struct Store {
    folder: PathBuf,
}

impl Status {
    /// The word for it in a table.
    pub fn word(self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::Unconverged => "unconverged",
            Self::Failed => "failed",
        }
    }
}

impl Record {
    /// A run that ended with no law.
    pub(crate) fn new(sweep: &Sweep, run: &Run, status: Status, message: String) -> Self {
        let (key, program, run) = (run.key.clone(), PROGRAM.into(), sweep.describe(run));
        let (score, bound, law) = Default::default();
        Self { format: FORMAT, key, program, run, status, message, score, bound, law }
    }
}

impl Store {
    /// The runs in the folder of `results`.
    pub fn of(results: &Path) -> Self {
        Self { folder: results.join("runs") }
    }

    /// The same, ready to be written to, by `shard` if there is one.
    pub fn create(results: &Path, shard: Option<Shard>) -> Result<Self> {
        let store = Self::of(results);
        std::fs::create_dir_all(&store.folder)
            .map_err(|error| Error::file(&store.folder, format!("cannot be made: {error}")))?;
        if let Some(shard) = shard {
            let path = store.folder.join(LAST_SHARD);
            if !path.exists() || store.last_shard().is_some() {
                files::write(&path, format!("{shard}\n"))?;
            }
        }
        Ok(store)
    }

    fn last_shard(&self) -> Option<Shard> {
        std::fs::read_to_string(self.folder.join(LAST_SHARD)).ok()?.parse().ok()
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}.json"))
    }

    /// The record of `run`, if a whole one is there.
    pub fn find(&self, run: &Run) -> Option<Record> {
        let record: Record =
            serde_json::from_slice(&files::read(&self.path(&run.key)).ok()?).ok()?;
        let is_whole = record.law.iter().all(|stored| stored.law.check().is_ok());
        (record.format == FORMAT && record.key == run.key && is_whole).then_some(record)
    }

    /// Writes `record` in one step.
    pub(crate) fn save(&self, record: &Record) -> Result<()> {
        files::write(&self.path(&record.key), files::json(record))
    }

    /// Copies here those of all `runs` that only `others` have, and names the shards of the rest.
    pub fn merge(&self, others: &[Self], runs: &[Run]) -> Result<()> {
        let mut missing = Vec::new();
        for (index, run) in runs.iter().enumerate().filter(|(_, run)| self.find(run).is_none()) {
            match others.iter().find_map(|other| other.find(run)) {
                Some(record) => self.save(&record)?,
                None => missing.push(index),
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let remedy = match others.iter().chain([self]).find_map(Self::last_shard) {
            Some(Shard { count, .. }) => {
                let shards = BTreeSet::from_iter(missing.iter().map(|&run| Shard::of(run, count)));
                let names: Vec<_> = shards.iter().map(|shard| format!("shard {shard}")).collect();
                format!("run {} with this sweep file and program", names.join(", "))
            }
            None => "no shard has written to these folders".into(),
        };
        Err(Error::input(format!("{} of {} runs are missing; {remedy}", missing.len(), runs.len())))
    }
}
