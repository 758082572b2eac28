//! Stored laws, which must then be safe to evaluate.
#![no_main]

use fieldlaw::physics::Material;
use fieldlaw::study::LawFile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(stored) = LawFile::parse(bytes) {
        Material::new(&stored.law, stored.kinematics).stresses(&[[0.1; 9]]);
    }
});
