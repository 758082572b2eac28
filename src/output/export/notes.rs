//! What an export says of itself, on the terminal and at the head of the material.

use super::refit::Refit;
use super::solid::{Bulk, Source};
use super::{Target, wrapped};
use crate::fit::{Finding, Verdict};
use crate::law::Law;
use crate::output::{percent, significant};
use crate::physics::Mode;
use crate::study::ModeRange;
use serde::Serialize;
use std::fmt::{self, Display, Formatter};

/// The width of a line of notes, which fits a comment in fixed-form Fortran.
const WIDTH: usize = 69;

/// Abaqus takes its default from the shear modulus, which it cannot know of a subroutine.
const HOURGLASS: &str = "Elements with reduced integration, such as C3D8R, need an hourglass \
    stiffness or enhanced hourglass control; Abaqus has no default for a UHYPER.";

/// The facts about one export, which `export.json` holds.
#[derive(Debug, Clone, Serialize)]
pub struct Notes {
    /// The law's name.
    pub law: String,
    /// The program or language that was written for.
    pub target: Target,
    /// That of the law's fit, if it is stored with the law.
    pub verdict: Option<Verdict>,
    /// The reasons for the verdict.
    pub findings: Vec<Finding>,
    /// The unit of the fit's stresses, where it is known.
    pub stress_unit: Option<String>,
    /// Whether the material has the law's own energy, at constant volume if the bulk modulus is not
    /// the law's own.
    pub exact: bool,
    /// The law that was written instead, if the target lacks this one.
    pub refit: Option<Refit>,
    /// `None` for the energy of a sheet.
    pub bulk_modulus: Option<Bulk>,
    /// The factor by which stresses were multiplied.
    pub stress_factor: f64,
    /// Where the law is stable, and where the data cover it.
    pub ranges: Vec<ModeRange>,
}

/// The name of `law` in letters, digits and hyphens, which mean nothing inside any comment.
pub fn plain_name(law: &Law) -> String {
    let words = law.name().split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
    words.collect::<Vec<_>>().join("-").chars().take(40).collect()
}

/// `text`, which may hold a user's names, in printable ASCII that ends no comment of any target,
/// and with no word longer than a line.
fn inert(text: &str) -> String {
    let spelt = text.replace('χ', "chi").replace('²', "^2").replace('±', "+/-");
    let plain: String =
        spelt.chars().map(|c| if c.is_ascii_graphic() || c == ' ' { c } else { '?' }).collect();
    let words = plain
        .split(' ')
        .flat_map(|word| word.as_bytes().chunks(WIDTH))
        .map(String::from_utf8_lossy);
    words.collect::<Vec<_>>().join(" ").replace("--", "- -").replace("--", "- -")
}

impl Notes {
    /// The notes with `mark` before each line.
    pub(crate) fn commented(&self, mark: &str) -> String {
        self.to_string().lines().map(|line| format!("{mark} {line}\n")).collect()
    }

    /// The verdict and each doubt.
    fn judgement(&self) -> impl Iterator<Item = String> {
        let verdict =
            self.verdict.map_or("No verdict is stored with this law.".into(), |verdict| {
                format!("Verdict: {verdict}.")
            });
        let doubts = self.findings.iter().filter(|finding| finding.severity > Verdict::Sound);
        [verdict]
            .into_iter()
            .chain(doubts.map(|finding| format!("Warning: {}", inert(&finding.message))))
    }

    fn fidelity(&self) -> String {
        match (&self.refit, self.bulk_modulus.and_then(|bulk| bulk.volume_change)) {
            (Some(refit), _) => format!(
                "NOT EXACT: refitted as {}. Over the valid range its stresses differ from the law's \
                 by {} rms and {} at most, of each mode's largest stress.{}",
                refit.law.name(),
                percent(refit.rms_error),
                percent(refit.largest_error),
                if refit.stable { "" } else { " It is less stable than the law." },
            ),
            (None, Some(_)) => "The material equals the fitted law at constant volume.".into(),
            (None, None) => "The material equals the fitted law.".into(),
        }
    }

    fn bulk(&self) -> String {
        let Some(Bulk { value, source, volume_change }) = self.bulk_modulus else {
            return "This is the energy of a sheet, and has no bulk modulus.".into();
        };
        let source = match source {
            Source::Measured => "measured",
            Source::Unmeasured => "the law's own, but not determined by any data",
            Source::Assumed => "assumed, as the data did not determine one",
            Source::Given => "given for this export, not measured",
        };
        let effect = volume_change.map(|change| {
            format!(" With free faces, the volume changes by up to {}.", percent(change))
        });
        format!("Bulk modulus {}: {source}.{}", significant(value, 5), effect.unwrap_or_default())
    }
}

impl Display for Notes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let fitted = self.stress_unit.as_deref().map_or("the unit of the fit".into(), inert);
        let unit = match self.stress_factor {
            1.0 => format!("in {fitted}"),
            factor => format!("those in {fitted} times {factor:?}"),
        };
        let (version, Self { law, target, .. }) = (env!("CARGO_PKG_VERSION"), self);
        let title =
            format!("The law {law} for {target}, by fieldlaw {version}. Stresses are {unit}.");
        let hourglass = (*target == Target::Uhyper).then(|| HOURGLASS.into());
        let sentences =
            [title].into_iter().chain(self.judgement()).chain([self.fidelity(), self.bulk()]);
        for sentence in sentences.chain(hourglass) {
            wrapped(&sentence, WIDTH).iter().try_for_each(|line| writeln!(f, "{line}"))?;
        }
        writeln!(f, "{:<22}{:<22}stable", "Valid range", "covered by data")?;
        for range in &self.ranges {
            let span = |[low, high]: [f64; 2]| {
                format!("{} to {}", significant(low, 4), significant(high, 4))
            };
            let measure = if range.mode == Mode::SimpleShear { "" } else { " stretch" };
            let (mode, covered) = (format!("{}{measure}", range.mode), range.covered.map(span));
            writeln!(
                f,
                "{mode:<22}{:<22}{}",
                covered.unwrap_or("none".into()),
                span(range.stable)
            )?;
        }
        Ok(())
    }
}
