//! A sweep's results: every run, and their medians over the seeds.

use super::{Record, Run, Status, Store, Sweep};
use crate::files::spreadsheet_text;
use crate::fit::{LossName, LossOptions};
use crate::law::Law;
use crate::study::Score;
use crate::{Error, Result};
use rayon::prelude::*;
use std::collections::HashMap;

/// A finished sweep.
#[derive(Debug, Clone)]
pub struct Results<'a> {
    pub(crate) sweep: &'a Sweep,
    /// By law, then loss, then level.
    pub rows: Vec<Row>,
    /// Noise levels with the Cramér-Rao bound on the rms energy error there.
    pub bounds: Vec<(f64, f64)>,
    /// Each run that did not converge, and why.
    pub failures: Vec<String>,
    /// Anything else to distrust.
    pub warnings: Vec<String>,
    /// Without their laws, which would fill the memory.
    runs: Vec<(&'a Run, Record)>,
    store: &'a Store,
}

/// One law, loss and noise level, over the seeds.
#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    /// The law's label.
    pub law: String,
    /// The loss's label.
    pub loss: String,
    /// The noise level.
    pub level: f64,
    /// Of the runs that converged, rising. No other run counts.
    pub energy_errors: Vec<f64>,
    /// The median of each error over the runs that converged.
    pub median: Score,
    /// 1 − energy error / that of `plain`, at nonzero noise.
    pub improvement: Option<f64>,
    /// The run of median energy error; the worse of two.
    typical: Option<Run>,
}

fn median(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let mut values: Vec<f64> = values.flatten().collect();
    values.sort_by(f64::total_cmp);
    Some(0.5 * (values.get(values.len() / 2)? + values[(values.len() - 1) / 2]))
}

impl Row {
    fn new(seeds: &[(&Run, Record)]) -> Self {
        let converged = seeds.iter().filter(|(_, record)| record.status == Status::Converged);
        let mut scored: Vec<_> = converged
            .filter_map(|(run, Record { score, .. })| Some((score.energy_error?, score, *run)))
            .collect();
        scored.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (first, scores) = (seeds[0].0, || scored.iter().map(|run| run.1));
        Self {
            law: first.law.clone(),
            loss: first.options.loss.label(),
            level: first.level,
            energy_errors: scored.iter().map(|run| run.0).collect(),
            median: Score {
                energy_error: median(scores().map(|score| score.energy_error)),
                stress_error: median(scores().map(|score| score.stress_error)),
                m_valid: median(scores().map(|score| score.m_valid)),
            },
            improvement: None,
            typical: scored.get(scored.len() / 2).map(|run| run.2.clone()),
        }
    }
}

fn number(value: Option<f64>) -> String {
    value.map(|value| format!("{value:?}")).unwrap_or_default()
}

impl<'a> Results<'a> {
    /// Reads all the `runs` of `sweep` from `store`.
    pub fn gather(sweep: &'a Sweep, runs: &'a [Run], store: &'a Store) -> Result<Self> {
        let read = |run: &'a Run| {
            let lost = || Error::input(format!("the run {} is no longer on disk", run.key));
            let mut record = store.find(run).ok_or_else(lost)?;
            record.law = None;
            Ok((run, record))
        };
        let all: Vec<_> = runs.par_iter().map(read).collect::<Result<_>>()?;
        let failed = all.iter().filter(|(_, record)| record.status != Status::Converged);
        let failures = failed
            .map(|(run, record)| format!("{}: {}", sweep.describe(run), record.message))
            .collect();
        let (bounds, runs): (Vec<_>, Vec<_>) = all.into_iter().partition(|(run, _)| run.is_bound);

        let mut warnings = sweep.notes.clone();
        let misses =
            |record: &Record| record.bound.is_some_and(|b| record.score.energy_error > Some(b));
        if let Some((run, _)) = bounds.iter().rfind(|(_, record)| misses(record)) {
            warnings.push(format!(
                "Even without noise, {} misses the true energy by more than the Cramér-Rao bound \
                 at noise {}: it is not the true law, or the mesh is the limit.",
                run.law,
                sweep.level_text(run.level)
            ));
        }
        let bounds = bounds.iter().filter_map(|(run, record)| Some((run.level, record.bound?)));
        let mut rows: Vec<Row> = runs.chunks(sweep.seeds.len()).map(Row::new).collect();
        let (plain, place) = (LossOptions::new(LossName::Plain).label(), |row: &Row| {
            (row.law.clone(), row.level.to_bits())
        });
        let baselines: HashMap<_, _> = rows
            .iter()
            .filter(|row| row.loss == plain && row.level > 0.0)
            .filter_map(|row| Some((place(row), row.median.energy_error?)))
            .collect();
        for row in rows.iter_mut().filter(|row| row.loss != plain) {
            let pair = row.median.energy_error.zip(baselines.get(&place(row)));
            row.improvement = pair.map(|(own, plain)| 1.0 - own / plain);
        }
        Ok(Self { sweep, rows, bounds: bounds.collect(), failures, warnings, runs, store })
    }

    /// Each law's rows.
    pub(crate) fn by_law(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.law == b.law)
    }

    /// The Cramér-Rao bound at a noise level.
    pub(crate) fn bound(&self, level: f64) -> Option<f64> {
        self.bounds.iter().find(|bound| bound.0 == level).map(|bound| bound.1)
    }

    /// The law and the score of the row's run of median energy error.
    pub(crate) fn typical(&self, row: &Row) -> Option<(Law, Score)> {
        let record = self.store.find(row.typical.as_ref()?)?;
        Some((record.law?.law, record.score))
    }

    /// The cells that place a line in the sweep, then those of its `score`.
    fn cells(&self, law: &str, loss: &str, level: f64, score: &Score) -> [String; 2] {
        let noise = [Some(self.sweep.length(level)), self.sweep.pixel_size.map(|_| level)];
        [
            [[law, loss].map(spreadsheet_text), noise.map(number)].concat().join(","),
            [score.m_valid, score.energy_error, score.stress_error].map(number).join(","),
        ]
    }

    /// One line for each run.
    pub fn runs_csv(&self) -> String {
        let header = "law,loss,noise,noise_px,seed,status,m_valid,energy_error,stress_error,\
                      file,message\n";
        self.runs.iter().fold(header.into(), |text, (run, record)| {
            let (loss, seed, key) = (run.options.loss.label(), run.options.seed, &run.key);
            let [place, score] = self.cells(&run.law, &loss, run.level, &record.score);
            let (status, message) = (record.status.word(), spreadsheet_text(&record.message));
            text + &format!("{place},{seed},{status},{score},runs/{key}.json,{message}\n")
        })
    }

    /// One line for each row.
    pub fn table_csv(&self) -> String {
        let header = "law,loss,noise,noise_px,runs,converged,m_valid,energy_error,stress_error,\
                      worst_energy_error,improvement,bound\n";
        self.rows.iter().fold(header.into(), |text, row| {
            let [place, score] = self.cells(&row.law, &row.loss, row.level, &row.median);
            let (runs, converged) = (self.sweep.seeds.len(), row.energy_errors.len());
            let rest = [row.energy_errors.last().copied(), row.improvement, self.bound(row.level)];
            text + &format!("{place},{runs},{converged},{score},{}\n", rest.map(number).join(","))
        })
    }
}
