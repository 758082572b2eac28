//! Reading tables and settings, and writing results safely.

mod guard;
mod inputs;
mod order;
mod output;
mod settings;
pub(crate) mod table;
#[cfg(test)]
mod tests;
mod text;
pub(crate) mod units;

pub(crate) use guard::guarded;
pub use inputs::digest;
pub(crate) use inputs::{Inputs, LARGEST_FILE, Paths, read};
pub(crate) use order::in_order;
pub use output::{Output, Plan, Work, write};
pub(crate) use settings::{Either, parse_toml, suggestion};
pub(crate) use table::{CodePage, Column, Sheet, Table, TableOptions};
pub use text::csv;
pub(crate) use text::{json, spreadsheet_text};
