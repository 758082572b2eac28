//! The XML inside an .xlsx file, which its checksums keep from the `workbook` target.
#![no_main]

use fieldlaw::fuzzing::Table;
use std::io::{Cursor, Write};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, content) in fieldlaw_fuzz::files(bytes) {
        if archive.start_file(name, stored).is_ok() {
            archive.write_all(content).unwrap();
        }
    }
    if let Ok(table) = Table::parse(archive.finish().unwrap().get_ref(), "log.xlsx".as_ref()) {
        fieldlaw_fuzz::use_table(&table);
    }
});
