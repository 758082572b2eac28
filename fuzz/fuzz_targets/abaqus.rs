//! An Abaqus deck, followed by the files that it may include.
#![no_main]

use std::path::Path;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let files = fieldlaw_fuzz::files(bytes);
    let Some(&(name, deck)) = files.first() else { return };
    let mut load = |name: &Path| {
        Ok(files.iter().find(|file| Path::new(file.0) == name).map(|file| file.1.to_vec()))
    };
    _ = fieldlaw::fuzzing::parse_abaqus_with(deck, name.as_ref(), &mut load, &mut Vec::new());
});
