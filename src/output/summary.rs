//! Results as a few lines of text.

use crate::fit::{Alternative, Discovery, Estimate, Finding, Verdict};
use crate::study::{Assessment, CurveScore, FieldScore, ModeRange, Validation};
use std::fmt::{Display, Formatter, Result};

/// `value` to `digits` significant digits, with an exponent only if it is very large or small.
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.to_string();
    }
    let magnitude = value.abs().log10().floor() as i32;
    match (-4..6).contains(&magnitude) {
        true => format!("{value:.*}", (digits as i32 - 1 - magnitude).max(0) as usize),
        false => format!("{value:.*e}", digits - 1),
    }
}

/// A fraction in per cent, to three significant digits.
pub fn percent(fraction: f64) -> String {
    format!("{}%", significant(100.0 * fraction, 3))
}

impl Display for Estimate {
    /// The value to the digits that its standard error supports.
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.std {
            _ if !self.determined => {
                write!(f, "not determined (near {})", significant(self.value, 2))
            }
            Some(std) if std > 0.0 => {
                let digits =
                    (self.value.abs().log10().floor() - std.log10().floor() + 2.0).clamp(1.0, 9.0);
                write!(f, "{} ± {}", significant(self.value, digits as usize), significant(std, 2))
            }
            _ => f.write_str(&significant(self.value, 6)),
        }
    }
}

impl Display for FieldScore {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (misfit, Self { name, frames, nodes, .. }) = (&self.misfit, self);
        write!(
            f,
            "{name} ({frames} frames, {nodes} nodes): misfit {}",
            significant(misfit.displacement, 3)
        )?;
        match misfit.noise {
            Some(noise) => write!(f, " against noise {}", significant(noise, 3))?,
            None => f.write_str(", taken as the noise")?,
        }
        if misfit.correlation > 1.0 {
            write!(f, ", correlated (variance x{})", significant(misfit.correlation, 2))?;
        }
        if misfit.outliers > 0 {
            write!(f, ", {} outliers", misfit.outliers)?;
        }
        self.force_error
            .filter(|error| error.is_finite())
            .map_or(Ok(()), |error| write!(f, "; force error {}", percent(error)))
    }
}

impl Display for CurveScore {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let held = if self.held_out { ", held out" } else { "" };
        write!(f, "{} ({} points{held}): ", self.name, self.points)?;
        match self.rms_error {
            Some(error) => write!(f, "rms error {}", significant(error, 3))?,
            None => f.write_str("beyond the law's limit")?,
        }
        self.r_squared.map_or(Ok(()), |r_squared| write!(f, ", R² {r_squared:.4}"))
    }
}

impl Display for ModeRange {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let span = |[low, high]: [f64; 2]| format!("{low:.2} to {high:.2}");
        let covered = self.covered.map_or("none".into(), span);
        write!(f, "{:<16}stable {:<15} data {covered}", self.mode.to_string(), span(self.stable))
    }
}

impl Display for Discovery {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        /// The rivals that are named.
        const SHOWN: usize = 4;
        let label = |other: &Alternative| format!("{} ({})", other.name, other.names().join(", "));
        writeln!(f, "The best formula of each size:\n  parameters    misfit     score")?;
        for other in &self.trade {
            let (mark, misfit) =
                (if other.chosen { '*' } else { ' ' }, significant(other.misfit, 3));
            writeln!(
                f,
                "  {mark}{:>9}{misfit:>10}{:>+10.1}  {}",
                other.parameters,
                other.score,
                label(other)
            )?;
        }
        if !self.rivals.is_empty() {
            let mut names: Vec<String> = self.rivals.iter().take(SHOWN).map(label).collect();
            names.extend(
                (self.rivals.len() > SHOWN).then(|| format!("{} more", self.rivals.len() - SHOWN)),
            );
            writeln!(f, "The data cannot tell the chosen one from: {}", names.join("; "))?;
        }
        Ok(())
    }
}

fn lines<T: Display>(f: &mut Formatter<'_>, prefix: &str, items: &[T]) -> Result {
    items.iter().try_for_each(|item| writeln!(f, "{prefix}{item}"))
}

/// The findings with the worst last, where it is seen, and then their verdict.
fn conclusion(f: &mut Formatter<'_>, findings: &[Finding]) -> Result {
    for finding in findings.chunk_by(|a, b| a.severity == b.severity).rev().flatten() {
        let label = match finding.severity {
            Verdict::Sound if finding.value.is_some() => "Fitted",
            Verdict::Sound => "Limit",
            _ => "Warning",
        };
        writeln!(f, "{label}: {}", finding.message)?;
    }
    writeln!(f, "Verdict: {}", Verdict::of(findings))
}

impl Display for Assessment {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        lines(f, "Note: ", &self.notes)?;
        match &self.formula {
            Some(formula) => writeln!(f, "{}: {formula}", self.law)?,
            None => writeln!(f, "{}", self.law)?,
        }
        self.stress_unit
            .iter()
            .try_for_each(|unit| writeln!(f, "Stresses and moduli are in {unit}."))?;
        for (name, estimate) in self.parameters.iter().chain(&self.derived) {
            writeln!(f, "  {name:<16}{estimate}")?;
        }
        lines(f, "", &self.experiments)?;
        lines(f, "", &self.curves)?;
        self.discovery.iter().try_for_each(|discovery| discovery.fmt(f))?;
        writeln!(f, "Stretches or shears at which the law is stable, and that the data covered:")?;
        lines(f, "  ", &self.ranges)?;
        writeln!(
            f,
            "{}: {}",
            if self.converged { "Converged" } else { "Not converged" },
            self.stop
        )?;
        conclusion(f, &self.findings)
    }
}

impl Display for Validation {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for (name, error) in
            [("energy", self.states.energy_error), ("stress", self.states.stress_error)]
        {
            error.map_or(Ok(()), |error| writeln!(f, "{name} error {}", percent(error)))?;
        }
        lines(f, "", &self.experiments)?;
        lines(f, "", &self.curves)?;
        conclusion(f, &self.findings)
    }
}
