//! Longer runs that measure the product against its targets, and print their figures.
//!
//! `cargo test --release --test acceptance -- --nocapture --test-threads 1`
//!
//! Those on data that are not ours to ship show as ignored. With `FIELDLAW_SHARED` naming their
//! folder, `--include-ignored` runs them too.

#[path = "../suite/scenarios.rs"]
mod scenarios;
#[path = "../suite/specimens.rs"]
mod specimens;

mod coverage;
mod discovery;
mod plate;
mod real;
mod reliability;

/// A path in the folder that `FIELDLAW_SHARED` names.
fn shared(name: &str) -> std::path::PathBuf {
    let folder =
        std::env::var_os("FIELDLAW_SHARED").expect("FIELDLAW_SHARED must name the data's folder");
    std::path::Path::new(&folder).join(name)
}
