//! Reading tables and settings, and writing results safely.

mod guard;
mod inputs;
mod order;
mod output;
mod settings;
mod table;
mod text;
pub mod units;

pub(crate) use guard::guarded;
pub use inputs::{Inputs, LARGEST_FILE, Paths, digest, read};
pub use order::in_order;
pub use output::{Output, Plan, Work, write};
pub use settings::{Either, parse_toml, suggestion};
pub use table::{CodePage, Column, Sheet, Table, TableOptions};
pub use text::{csv, json, spreadsheet_text};
