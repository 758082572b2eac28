//! `fieldlaw sweep`.

use super::progress::with_progress;
use crate::device::Device;
use crate::files::Output;
use crate::fit::identify;
use crate::output::{sweep_plan, write_sweep};
use crate::study::sweep::{Results, Run, Shard, Status, Store, Sweep};
use crate::{Error, Result};
use rayon::prelude::*;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  fieldlaw sweep sweep.toml --out study                (again after a kill, it resumes)
  fieldlaw sweep sweep.toml --out study --shard 2/8    (one of eight processes)
  fieldlaw sweep sweep.toml --out study --merge        (once all eight have ended)

`fieldlaw example` writes a sweep file that explains its keys.";

/// Compare losses and laws over noise levels and seeds
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The sweep file
    sweep: PathBuf,
    /// The folder for the runs, the tables, the figures and report.html
    #[arg(long)]
    out: PathBuf,
    /// Where PANNs and CANNs are computed: cpu, torch-cpu, cuda (every card) or cuda:N
    #[arg(long, default_value_t)]
    device: Device,
    /// Carry out only the Ith of N parts, counting from 1, and write no tables
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Fit nothing; tabulate the shards' runs, from --out and from any folders named
    #[arg(long, value_name = "FOLDER", num_args = 0.., conflicts_with_all = ["shard", "retry"])]
    merge: Option<Vec<PathBuf>>,
    /// Carry out again the runs that failed or did not converge
    #[arg(long)]
    retry: bool,
}

impl Arguments {
    /// Carries out those of `runs` that are not yet in the store.
    fn complete(&self, sweep: &Sweep, runs: &[Run], store: &Store) -> Result<()> {
        let is_pending = |run: &&Run| {
            store.find(run).is_none_or(|record| self.retry && record.status != Status::Converged)
        };
        let pending: Vec<Run> = runs.par_iter().filter(is_pending).cloned().collect();
        if pending.len() < runs.len() {
            super::tell(format!("reusing {} of {} runs", runs.len() - pending.len(), runs.len()));
        }
        if pending.is_empty() {
            return Ok(());
        }
        with_progress(|progress| {
            sweep.execute(
                &pending,
                store,
                |data, options, progress| identify(data, options, progress),
                progress,
            )
        })
    }
}

/// Carries out what is left of the sweep, then writes and prints its results.
pub fn run(arguments: Arguments) -> Result<()> {
    let (sweep, out) = (Sweep::load(&arguments.sweep)?.on(arguments.device)?, &arguments.out);
    if arguments.merge.is_none() {
        arguments.device.cards()?;
    }
    let (runs, plan) = (sweep.runs(), sweep_plan().reading([&arguments.sweep]));
    if let Some(shard) = arguments.shard {
        // Shards share a folder, so they take no lock; but the merge must not be refused later.
        plan.check(out)?;
        let runs = shard.select(runs);
        arguments.complete(&sweep, &runs, &Store::create(out, Some(shard))?)?;
        return super::print(format!("shard {shard}: {} runs done\n", runs.len()));
    }
    let (mut output, store) = (Output::begin(out, plan)?, Store::create(out, None)?);
    match &arguments.merge {
        Some(folders) => store
            .merge(&folders.iter().map(|folder| Store::of(folder)).collect::<Vec<_>>(), &runs)?,
        None => arguments.complete(&sweep, &runs, &store)?,
    }
    let results = Results::gather(&sweep, &runs, &store)?;
    write_sweep(&results, &mut output)?;
    super::commit(&mut output)?;
    super::print(results.to_string())?;
    if results.rows.iter().all(|row| row.energy_errors.is_empty()) {
        let list = out.join("runs.csv");
        return Err(Error::NoConvergence(format!("no run converged; see {}", list.display())));
    }
    Ok(())
}
