//! `fieldlaw export`.

use super::simulate::positive;
use crate::Result;
use crate::files::{Output, Plan, Work, digest, json};
use crate::output::export::{MATERIAL_NAME, Request, Target, export};
use crate::study::LawFile;
use std::path::PathBuf;

/// Write a law as a material for a solver, with a one-element check
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  fieldlaw export result/law.json --to calculix --out material\n  \
    fieldlaw export result/law.json --to abaqus --refit --out material"
)]
pub struct Arguments {
    /// A law.json
    law: PathBuf,
    /// The program that is to read the material
    #[arg(long, ignore_case = true)]
    to: Target,
    /// The folder for the material, its check and the expected numbers
    #[arg(long)]
    out: PathBuf,
    /// Where the target has no such law, fit the nearest one that it has
    #[arg(long)]
    refit: bool,
    /// The bulk modulus, in the exported unit, in place of an assumed one or the law's own
    #[arg(long, value_parser = positive)]
    bulk_modulus: Option<f64>,
    /// Multiply all stresses, as by 1e-6 from Pa to MPa
    #[arg(long, default_value_t = 1.0, value_parser = positive)]
    stress_factor: f64,
    /// The material's name
    #[arg(long, default_value = MATERIAL_NAME)]
    name: String,
}

/// Writes the files and prints what they hold.
pub fn run(arguments: Arguments) -> Result<()> {
    let Arguments { law, to: target, out, refit, bulk_modulus, stress_factor, name } = arguments;
    let request = Request { target, refit, bulk_modulus, stress_factor, name };
    let stored = LawFile::read(&law)?;
    let export = export(&stored, &request).map_err(|e| e.about(law.display()))?;
    let names: Vec<&str> = export.files.iter().map(|file| file.0.as_str()).collect();
    // The same material for another program is not stale.
    let options = (refit, bulk_modulus, stress_factor, &request.name);
    let basis = digest(json(&(&stored, options)).as_bytes());
    let plan = Plan::new(Work::Export, names.iter().copied()).reading([&law]);
    let mut output = Output::begin(&out, plan.sparing(target.files_of_others(), basis))?;
    export.files.iter().try_for_each(|(name, text)| output.stage(name, text))?;
    super::commit(&mut output)?;
    super::print(format!("{}In {}: {}\n", export.notes, out.display(), names.join(", ")))
}
