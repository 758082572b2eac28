//! VTU files, as meshes and as frames.
#![no_main]

use fieldlaw::fuzzing::{Export, Format};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Export::parse(bytes, "frame.vtu".as_ref(), &Format::default());
});
