//! `fieldlaw validate`.

use super::progress::with_progress;
use crate::Result;
use crate::files::{self, Output, Plan, Work};
use crate::output::{Report, Subject};
use crate::study::{Case, LawFile, States, validate};
use std::path::{Path, PathBuf};

const SCORES: &str = "validation.json";

/// Predict a test that the law was not fitted on, and score it
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  fieldlaw validate result/law.json vee/case.toml --out check")]
pub struct Arguments {
    /// A law.json
    law: PathBuf,
    /// The case file of the test
    case: PathBuf,
    /// A table of the true F, W and P; by default states.csv beside the case, if it is there
    #[arg(long)]
    states: Option<PathBuf>,
    /// A folder for validation.json, a report and the predicted fields
    #[arg(long)]
    out: Option<PathBuf>,
    /// Write no VTU files of the fields
    #[arg(long)]
    no_fields: bool,
}

/// Prints the scores.
pub fn run(arguments: Arguments) -> Result<()> {
    let (stored, case) = (LawFile::read(&arguments.law)?, Case::load(&arguments.case)?);
    let beside = Some(arguments.case.with_file_name("states.csv")).filter(|path| path.is_file());
    let states_path = arguments.states.or(beside);
    let states = states_path.as_ref().map(|path| States::read(path, true)).transpose()?;
    // The report and fields of a fit in the same folder stay as they are.
    let beside_fit = arguments.out.as_ref().is_some_and(|out| out.join("result.json").exists());
    let folder = Path::new(if beside_fit { "validation" } else { "" });
    let with_fields = !arguments.no_fields;
    let plan =
        Plan::new(Work::Validation, Report::names(folder, with_fields).chain([SCORES.into()]))
            .reading(super::sources(&case, &arguments.case))
            .reading(states_path.iter().chain([&arguments.law]));
    let output = arguments.out.map(|out| Output::begin(&out, plan)).transpose()?;
    let (validation, prediction) =
        with_progress(|progress| validate(&stored, &case, states.as_ref(), progress))?;
    if let Some(mut output) = output {
        output.stage(SCORES, files::json(&validation))?;
        let subject = Subject::Prediction(&stored, &validation);
        Report { subject, case: &case, fit: &prediction, with_fields }
            .stage(&mut output, folder)?;
        super::commit(&mut output)?;
    }
    super::print(super::printable(&validation.to_string()))
}
