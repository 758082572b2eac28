//! `fieldlaw eval`.

use crate::Result;
use crate::files::{self, Table, TableOptions};
use crate::physics::Kinematics;
use crate::study::{LawFile, States};
use std::path::PathBuf;

/// Print a law's energy and stress at given deformations
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  fieldlaw eval result/law.json states.csv > stresses.csv")]
pub struct Arguments {
    /// A law.json
    law: PathBuf,
    /// A table with the columns F11,F12,F21,F22, or all nine
    states: PathBuf,
    /// By default those of the fit, or solid for nine columns
    #[arg(long)]
    kinematics: Option<Kinematics>,
    #[command(flatten)]
    table: TableOptions,
    /// Add the standard error of each stress, as P11_std and so on
    #[arg(long)]
    bands: bool,
}

/// Prints F, W and P as CSV.
pub fn run(arguments: Arguments) -> Result<()> {
    let (stored, path) = (LawFile::read(&arguments.law)?, &arguments.states);
    let table = Table::parse_with(&files::read(path)?, path, &arguments.table)?;
    table.notes().iter().for_each(|note| eprintln!("note: {}", super::printable(note)));
    let states = States::from_table(&table, false)?;
    let kinematics =
        arguments.kinematics.unwrap_or(states.kinematics_for(&stored.law, stored.kinematics));
    stored.check_kinematics(kinematics).map_err(|error| error.about(arguments.law.display()))?;
    let evaluated = states
        .with_truth(&stored.law, kinematics)
        .map_err(|error| error.about(arguments.states.display()))?;
    let deviations = arguments.bands.then(|| evaluated.stress_deviations(&stored, kinematics));
    let deviations =
        deviations.transpose().map_err(|error| error.about(arguments.law.display()))?;
    super::print(evaluated.to_csv_with(deviations.as_deref()))
}
