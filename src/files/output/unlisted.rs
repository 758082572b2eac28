//! Results in a folder with no list of its files, as release 0.1.0 left them.
//!
//! A file is presumed to be fieldlaw's if it has the name and the opening text that that release
//! gave it, and so has the main file of the same result.

use super::ledger::{Ledger, Version};
use super::plan::present;
use super::{LOCK, Work};
use crate::files::{digest, read};
use std::path::Path;

/// The bytes of a file in which its mark is looked for.
const OPENING: usize = 4096;

/// A pattern of names, and a text near the start of each such file or else its SHA-256.
type Mark = (&'static str, &'static str);

const LAW: &str = "\"format\": 1,";
const FINDINGS: &str = "\n  \"stop\": \"";
const GRID: &str = "version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n<";
const PAGE: &str = "<link rel=\"icon\" href=\"data:,\"><title>";

const REPORT: &[Mark] = &[
    ("report.html", PAGE),
    ("fields/mesh-#.pvd", GRID),
    ("fields/mesh-#-#.vtu", GRID),
    ("fields/points-#.pvd", GRID),
    ("fields/points-#-#.vtu", GRID),
];
const FIT: &[Mark] = &[("result.json", FINDINGS), ("law.json", LAW)];
const VALIDATION: &[Mark] = &[("validation.json", "\n  \"experiments\": [")];
const EXPORT: &[Mark] = &[
    ("export.json", "\n  \"target\": \""),
    ("expected.csv", "step,F11,F12,F13,"),
    ("refit.json", LAW),
    ("material.inp", "** The law "),
    ("check.inp", "** One element through each row of expected.csv."),
    ("uhyper.f", "C The law "),
    ("derivatives.csv", "BI1,BI2,AJ,U,"),
    ("material.xml", "<!--\n  The law "),
    ("check-#.feb", "are a row of expected.csv."),
    ("material.py", "# The law "),
    ("check.py", "Compares material.py, as FElupe evaluates it"),
];
const SWEEP: &[Mark] = &[
    ("runs.csv", "law,loss,noise,noise_px,seed,"),
    ("table.csv", "law,loss,noise,noise_px,runs,"),
    ("report.html", "<title>Losses under noise</title>"),
    ("figures/energy-error.svg", "<svg "),
    ("figures/energy-error.csv", ","),
    ("figures/stress-error-*#.svg", "<svg "),
    ("figures/stress-error-*#.csv", ","),
];
const CASE: &[Mark] = &[
    ("case.toml", "\ndisplacements = [\n    \"frames/step-1.csv\",\n"),
    ("specimen.msh", "$MeshFormat\n2.2 0 8\n"),
    ("frames/step-#.csv", ",ux,uy"),
    ("forces.csv", "f"),
    ("truth.json", LAW),
    ("states.csv", "F11,F12,"),
];
const EXAMPLE: &[Mark] = &[
    ("sweep.toml", "8f61d67c068bd031004b1979e1376be6358dcd8d703a73a52fc05992fe014a84"),
    ("truth.json", LAW),
];

/// The list that the release would have left in `folder`.
pub fn recognise(folder: &Path) -> Ledger {
    let mut ledger = Ledger::default();
    // Each result's subfolder, its files with the main one first, and the places of its report.
    // Of two results that have the same file, the later one here gets it.
    let results: [(Work, &str, &[Mark], &[&str]); 7] = [
        (Work::Validation, "", VALIDATION, &["", "validation/"]),
        (Work::Fit, "", FIT, &[""]),
        (Work::Fit, "unconverged/", FIT, &["unconverged/"]),
        (Work::Export, "", EXPORT, &[]),
        (Work::Sweep, "", SWEEP, &[]),
        (Work::Example, "", EXAMPLE, &[]),
        (Work::Case, "", CASE, &[]),
    ];
    for (work, prefix, marks, reports) in results {
        // Measurements look like a written case, but no run has locked their folder.
        let is_unproven = work == Work::Case && !folder.join(LOCK).exists();
        if is_unproven || marked(folder, prefix, marks[0]).is_empty() {
            continue;
        }
        let reports = reports.iter().map(|&prefix| (prefix, REPORT));
        for (prefix, marks) in reports.chain([(prefix, marks)]) {
            for (name, sha256) in marks.iter().flat_map(|&mark| marked(folder, prefix, mark)) {
                let version = Version { work, sha256, basis: String::new(), presumed: true };
                ledger.record(&name, version);
            }
        }
    }
    ledger
}

/// The name and the SHA-256 of each file that bears a mark.
fn marked(folder: &Path, prefix: &str, (pattern, mark): Mark) -> Vec<(String, String)> {
    let bears = |name: String| {
        let path = Some(folder.join(&name)).filter(|path| path.is_file())?;
        let bytes = read(&path).ok()?;
        let (opening, sha256) = (&bytes[..bytes.len().min(OPENING)], digest(&bytes));
        (sha256 == mark || String::from_utf8_lossy(opening).contains(mark))
            .then_some((name, sha256))
    };
    present(folder, &format!("{prefix}{pattern}")).into_iter().filter_map(bears).collect()
}
