//! Reading tables and settings, and writing results safely.

mod inputs;
mod output;
mod settings;
mod table;
mod text;
pub mod units;

pub use inputs::{Inputs, LARGEST_FILE, Paths, digest, read};
pub use output::{Output, Plan, Work, write};
pub use settings::{Either, parse_toml, suggestion};
pub use table::{Column, Table};
pub use text::{csv, json, spreadsheet_text};
