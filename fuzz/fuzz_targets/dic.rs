//! The frames of every DIC program. The input's length picks the dimension.
#![no_main]

use fieldlaw::fuzzing::{Export, Format};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let format = Format { dimension: 2 + bytes.len() % 2, ..Format::default() };
    _ = Export::parse(bytes, "frame.csv".as_ref(), &format);
});
