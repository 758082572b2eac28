//! `fieldlaw fit`.

use super::progress::with_progress;
use crate::device::Device;
use crate::files::{self, Output, Plan, Work};
use crate::fit::{FibreChoice, LossOptions, Options, check_device_form, identify, law_names};
use crate::loss::Data;
use crate::output::{Report, Subject};
use crate::study::{Assessment, Case, LawFile};
use crate::{Error, Result};
use clap::builder::PossibleValuesParser;
use std::path::{Path, PathBuf};

/// Where the results of a fit that did not converge go, so that they replace no earlier ones.
const UNCONVERGED: &str = "unconverged";

/// Identify a law from a case
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  fieldlaw fit case.toml --out result\n  fieldlaw fit case.toml --law pann --seed 3 --out result"
)]
pub struct Arguments {
    /// The case file
    case: PathBuf,
    /// The law; auto discovers a short formula
    #[arg(long, default_value = "auto", value_parser = PossibleValuesParser::new(law_names()))]
    law: String,
    /// The seed of random starts
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where a PANN or CANN is computed: cpu, torch-cpu, cuda or cuda:N
    #[arg(long, default_value_t)]
    device: Device,
    /// The folder for law.json, result.json, report.html and fields/
    #[arg(long)]
    out: PathBuf,
    /// Ogden's terms, the polynomial's order, or the CANN's highest power
    #[arg(long)]
    terms: Option<u8>,
    /// The fibres that the law may have
    #[arg(long)]
    fibres: Option<FibreChoice>,
    /// Count every point in full, however far off it is
    #[arg(long)]
    keep_outliers: bool,
    /// Write no VTU files of the fields
    #[arg(long)]
    no_fields: bool,
    #[command(flatten)]
    loss: LossOptions,
}

/// A fit's files, wherever they go, and the score that would be taken for its own.
fn plan(with_fields: bool) -> Plan {
    let mut names = vec!["validation.json".to_owned()];
    for name in ["law.json", "result.json"] {
        names.extend([name.into(), format!("{UNCONVERGED}/{name}")]);
    }
    for folder in ["", UNCONVERGED] {
        names.extend(Report::names(folder.as_ref(), with_fields));
    }
    Plan::new(Work::Fit, names)
}

/// Fits, writes the results and prints their summary.
pub fn run(arguments: Arguments) -> Result<()> {
    check_device_form(&arguments.law, arguments.device)?;
    arguments.device.cards()?;
    let mut case = Case::load(&arguments.case)?;
    let mut details = case.law.clone();
    details.terms = arguments.terms.or(details.terms);
    details.fibres = arguments.fibres.unwrap_or(details.fibres);
    let options = Options {
        details,
        loss: arguments.loss,
        seed: arguments.seed,
        device: arguments.device,
        robust: !arguments.keep_outliers,
        ..Options::new(&arguments.law)
    };
    let with_fields = !arguments.no_fields;
    let plan = plan(with_fields).reading(super::sources(&case, &arguments.case));
    let mut output = Output::begin(&arguments.out, plan)?;
    let data = Data {
        experiments: std::mem::take(&mut case.data.experiments),
        curves: case.data.curves.clone(),
    };
    let fit = with_progress(|progress| identify(data, &options, progress))
        .map_err(|e| e.about(arguments.case.display()))?;
    let assessment = Assessment::new(&fit, &case, &options);
    let folder = Path::new(if fit.converged { "" } else { UNCONVERGED });
    output.confine(folder);
    output.stage(folder.join("law.json"), LawFile::assessed(&fit, &assessment).to_json())?;
    output.stage(folder.join("result.json"), files::json(&assessment))?;
    if !fit.converged && !arguments.out.join("law.json").exists() {
        output.stage("result.json", files::json(&assessment))?;
    }
    let subject = Subject::Fit(&assessment);
    Report { subject, case: &case, fit: &fit, with_fields }.stage(&mut output, folder)?;
    super::commit(&mut output)?;
    super::print(super::printable(&assessment.to_string()))?;
    fit.converged.then_some(()).ok_or_else(|| {
        Error::NoConvergence(format!(
            "the fit did not converge; its last state is in {}",
            arguments.out.join(folder).display()
        ))
    })
}
