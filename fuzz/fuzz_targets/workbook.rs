//! Excel's .xls and .xlsx files. The last byte picks the sheet.
#![no_main]

use fieldlaw::fuzzing::{Sheet, Table, TableOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let sheet = bytes.last().filter(|&&last| last > 0).map(|last| usize::from(last % 4));
    let options = TableOptions { sheet: sheet.map(Sheet::Number), ..TableOptions::default() };
    if let Ok(table) = Table::parse_with(bytes, "log.xls".as_ref(), &options) {
        fieldlaw_fuzz::use_table(&table);
    }
});
