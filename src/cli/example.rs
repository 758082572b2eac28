//! `fieldlaw example`.

use crate::Result;
use crate::study::{CASE_TEMPLATE, write_example};
use std::path::PathBuf;

const NEXT: &str = "\
Wrote a noisy plate test, its noise-free twin, a V-shaped validation specimen and a sweep.
In that folder, try:

  fieldlaw inspect plate/case.toml
  fieldlaw fit plate/case.toml --law pann --out result
  fieldlaw validate result/law.json vee/case.toml
  fieldlaw sweep sweep.toml --out study
";

/// Write a ready example, or print a case file to start from
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  fieldlaw example --out demo\n  fieldlaw example --template > case.toml"
)]
#[group(required = true, multiple = false)]
pub struct Arguments {
    /// The folder for the example
    #[arg(long)]
    out: Option<PathBuf>,
    /// Print a case file that explains its keys
    #[arg(long)]
    template: bool,
}

/// Writes the example and prints what to do with it, or prints the template.
pub fn run(arguments: Arguments) -> Result<()> {
    let Some(folder) = arguments.out else {
        return super::print(CASE_TEMPLATE);
    };
    write_example(&folder)?.into_iter().for_each(super::tell);
    super::print(format!("{}\n\n{NEXT}", folder.display()))
}
