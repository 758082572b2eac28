//! The command line, one file a command.

mod completions;
mod eval;
mod example;
mod export;
mod fit;
mod import;
mod inspect;
mod progress;
mod simulate;
mod sweep;
mod validate;

use crate::files::{Inputs, Output};
use crate::study::Case;
use crate::{Error, Result};
use clap::{Parser, Subcommand};
use std::io::{ErrorKind, Write};
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Hyperelastic laws from noisy displacement fields and measured forces.
#[derive(Parser)]
#[command(name = "fieldlaw", version, after_help = AFTER_HELP)]
struct Program {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; results do not depend on it [default: every core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroU16>,
}

const AFTER_HELP: &str = "\
Examples:
  fieldlaw example --out demo
  fieldlaw inspect case.toml
  fieldlaw fit case.toml --out results

Exit status: 0 done, 2 bad input or usage, 3 no convergence.";

#[derive(Subcommand)]
enum Command {
    Fit(fit::Arguments),
    Eval(eval::Arguments),
    Validate(validate::Arguments),
    Export(export::Arguments),
    Simulate(simulate::Arguments),
    Sweep(sweep::Arguments),
    Inspect(inspect::Arguments),
    Import(import::Arguments),
    Example(example::Arguments),
    Completions(completions::Arguments),
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    match run(Program::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tell(format!("error: {error}"));
            error.exit_status().into()
        }
    }
}

fn run(program: Program) -> Result<()> {
    if let Some(threads) = program.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get().into());
        pool.build_global().map_err(|error| Error::input(error).about("--threads"))?;
    }
    match program.command {
        Command::Fit(arguments) => fit::run(arguments),
        Command::Eval(arguments) => eval::run(arguments),
        Command::Validate(arguments) => validate::run(arguments),
        Command::Export(arguments) => export::run(arguments),
        Command::Simulate(arguments) => simulate::run(arguments),
        Command::Sweep(arguments) => sweep::run(arguments),
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Import(arguments) => import::run(arguments),
        Command::Example(arguments) => example::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
    }
}

/// Where the files are that `case` was read from, given the `path` of its own.
fn sources(case: &Case, path: &Path) -> Vec<PathBuf> {
    let inputs = Inputs::beside(path);
    case.inputs.iter().map(|(name, _)| inputs.path(name)).collect()
}

/// Puts the staged results in place, and says what else went.
fn commit(output: &mut Output) -> Result<()> {
    output.commit().map(|notices| notices.into_iter().for_each(tell))
}

/// Writes results to standard output, as they are. A reader that stops early is no error.
fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut output = std::io::stdout().lock();
    match output.write_all(text.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::input(error).about("standard output"))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error, with no control character that a terminal would obey.
fn tell(message: impl AsRef<str>) {
    // There is nowhere left to report a failure.
    let _ = writeln!(std::io::stderr(), "{}", printable(message.as_ref()));
}

fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}
