//! What is to be said of a law, and the verdict that follows from it.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// How far to trust a law, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Nothing speaks against the law within the strains of the test.
    Sound,
    /// It may serve, but read the findings first.
    Doubtful,
    /// It does not describe the data, or was not found.
    Rejected,
}

/// One thing that was seen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// A word for scripts, such as `force-misfit`.
    pub kind: String,
    /// The best verdict that it allows.
    pub severity: Verdict,
    /// What was seen, its likely cause and what to do.
    pub message: String,
    /// Where something was fitted, its value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// The standard error of that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub std: Option<f64>,
}

impl Verdict {
    /// The worst that `findings` call for.
    pub fn of(findings: &[Finding]) -> Self {
        findings.iter().map(|finding| finding.severity).max().unwrap_or(Self::Sound)
    }

    /// A finding of this severity.
    pub(crate) fn finding(self, kind: &str, message: impl Into<String>) -> Finding {
        Finding {
            kind: kind.into(),
            severity: self,
            message: message.into(),
            value: None,
            std: None,
        }
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
