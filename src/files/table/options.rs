//! What a user says about where a file's table is and how it is written.

use encoding_rs::Encoding;
use serde::Deserialize;
use std::str::FromStr;

/// The keys that any table takes.
#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
pub struct TableOptions {
    /// The table's worksheet, by name
    #[arg(long)]
    pub sheet: Option<Sheet>,
    /// The table's code page if it is not UTF-8, such as windows-1252
    #[arg(long)]
    pub encoding: Option<CodePage>,
    /// Which of several tables in the file, counted from 1
    #[arg(long)]
    pub block: Option<usize>,
}

impl TableOptions {
    /// The options as a case file's keys give them.
    pub fn new(sheet: &Option<Sheet>, encoding: Option<CodePage>, block: Option<usize>) -> Self {
        Self { sheet: sheet.clone(), encoding, block }
    }
}

/// A worksheet as a user names it.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "expected a sheet's name, or its number counted from 1")]
pub enum Sheet {
    Name(String),
    /// Counted from one.
    Number(usize),
}

impl From<String> for Sheet {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

/// A text encoding, given by its WHATWG label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct CodePage(pub(super) &'static Encoding);

impl FromStr for CodePage {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        Encoding::for_label_no_replacement(label.as_bytes()).map(Self).ok_or_else(|| {
            format!(
                "`{label}` is not the label of an encoding, such as windows-1252 (Latin-1), \
                 windows-1250, windows-1251, shift_jis or gbk"
            )
        })
    }
}

impl TryFrom<String> for CodePage {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        label.parse()
    }
}
