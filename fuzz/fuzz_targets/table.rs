//! Tables of text. The input's length picks the code page and the block.
#![no_main]

use fieldlaw::fuzzing::{Table, TableOptions};

/// Single bytes, two bytes, up to four, escape sequences, and 16-bit units.
const CODE_PAGES: [&str; 6] =
    ["windows-1252", "windows-1251", "shift_jis", "gb18030", "iso-2022-jp", "utf-16le"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let encoding = CODE_PAGES.get(bytes.len() % 11).map(|label| label.parse().unwrap());
    let block = Some(bytes.len() % 7).filter(|&block| block < 3);
    let options = TableOptions { encoding, block, ..TableOptions::default() };
    if let Ok(table) = Table::parse_with(bytes, "log.csv".as_ref(), &options) {
        fieldlaw_fuzz::use_table(&table);
    }
});
