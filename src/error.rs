//! The one error type. Its kind decides the exit status.

use std::fmt::{self, Display};
use std::path::Path;

/// Why a job could not be done. The message names the file, the place and the remedy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// Bad input or usage, or a file that cannot be read or written.
    Input(String),
    /// An iteration did not reach its answer.
    NoConvergence(String),
    /// The caller asked the job to stop.
    Cancelled,
}

/// The result of anything that can fail.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Bad input that no single file is to blame for.
    pub fn input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    /// Bad input in `path`.
    pub(crate) fn file(path: &Path, message: impl Display) -> Self {
        Self::Input(format!("{}: {message}", path.display()))
    }

    /// Bad input on a line of `path`, counted from one.
    pub(crate) fn line(path: &Path, line: usize, message: impl Display) -> Self {
        Self::Input(format!("{}, line {line}: {message}", path.display()))
    }

    /// The same error, said of `subject`.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        match self {
            Self::Input(message) => Self::Input(format!("{subject}: {message}")),
            Self::NoConvergence(message) => Self::NoConvergence(format!("{subject}: {message}")),
            Self::Cancelled => self,
        }
    }

    /// The process exit status: 2 for bad input, 3 for no convergence, and an interrupt's 130.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Input(_) => 2,
            Self::NoConvergence(_) => 3,
            Self::Cancelled => 130,
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(message) | Self::NoConvergence(message) => f.write_str(message),
            Self::Cancelled => f.write_str("cancelled"),
        }
    }
}

impl std::error::Error for Error {}
