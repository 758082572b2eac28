//! A case file, followed by its curves, logs, frames and mesh.
#![no_main]

use fieldlaw::study::Case;
use std::fs;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let files = fieldlaw_fuzz::files(bytes);
    // Without a slash, and without a deck that could include a file, no name leaves the folder.
    let has_slash = |text: &[u8]| text.contains(&b'/') || text.contains(&b'\\');
    let Some(&(case, _)) = files.first().filter(|(_, text)| !has_slash(text)) else { return };
    if files
        .iter()
        .any(|(name, _)| has_slash(name.as_bytes()) || name.to_lowercase().ends_with(".inp"))
    {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in &files {
        _ = fs::write(folder.path().join(name), content);
    }
    _ = Case::load(&folder.path().join(case));
});
