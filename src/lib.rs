//! Hyperelastic laws from noisy displacement fields and measured forces.
//!
//! [`study::Case`] reads a case file, [`fit::identify`] finds a law, [`study::LawFile`] stores it,
//! and [`physics::Material`] evaluates it. Each module imports only from those before it.
//!
//! | To | Use |
//! |---|---|
//! | Read tests, or build them in memory | [`study::Case`], [`loss::Data`], [`mesh::Mesh`], [`dic::Measurement`] |
//! | Find a law | [`fit::identify`], [`fit::Options`], [`fit::Fit`] |
//! | Judge it | [`study::Assessment`], [`fit::Verdict`], [`fit::Finding`], [`study::validate`] |
//! | Store and evaluate it | [`study::LawFile`], [`law::Law`], [`physics::Material`], [`study::States`] |
//! | Simulate a test | [`study::Rig`], [`study::specimens`], [`study::with_noise`] |
//! | Compare laws and losses under noise | [`study::sweep`] |
//! | Write reports, figures and solver cards | [`output::Report`], [`output::plot`], [`output::export`], [`files::Output`] |
//! | Run the program | [`cli::main`] |
//!
//! # From a case file
//!
//! ```
//! use fieldlaw::fit::{Options, identify};
//! use fieldlaw::study::Case;
//!
//! let case = Case::load("fixtures/plate/case.toml".as_ref())?;
//! let fit = identify(&case.data, &Options::new("neo-hooke"), &|step| eprintln!("{step}"))?;
//! let (name, mu) = &fit.parameters()[0];
//! println!("{name} = {mu}");
//! assert!(fit.converged && (mu.value - 38.46).abs() < 0.2);
//! # Ok::<(), fieldlaw::Error>(())
//! ```
//!
//! # From a virtual test
//!
//! ```
//! use fieldlaw::dic::NoiseModel;
//! use fieldlaw::fit::{Options, identify};
//! use fieldlaw::loss::Data;
//! use fieldlaw::physics::{Kinematics, Material, Mode};
//! use fieldlaw::study::{specimens, with_noise};
//!
//! let exact = specimens::plate().simulate(&specimens::true_law(), &|_| ())?.experiment;
//! let noise = NoiseModel::independent(vec![0.01; exact.mesh.nodes.len()], 2);
//! let data = Data { experiments: vec![with_noise(&exact, &noise, 0.0, 7)], curves: Vec::new() };
//! let law = identify(&data, &Options::new("pann"), &|_| ())?.law;
//!
//! let sheet = Material::new(&law, Kinematics::PlaneStress);
//! let stress = Mode::Uniaxial.deform(&sheet, &[[1.01, 1.0]])[0].stresses[0];
//! assert!((stress - 0.99).abs() < 0.01);
//! # Ok::<(), fieldlaw::Error>(())
//! ```

#![cfg_attr(not(fuzzing), warn(missing_docs, unnameable_types))]

// Helpers that are shared with the tests outside the crate call it by its name.
#[cfg(test)]
extern crate self as fieldlaw;

mod error;

pub mod files;

mod numerics;

pub mod mesh;

pub mod dic;

pub mod law;

pub mod device;

pub mod physics;

pub mod loss;

pub mod fit;

pub mod study;

pub mod output;

pub mod cli;

#[cfg(test)]
mod testing;

/// The readers, for the fuzz targets alone.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use crate::dic::export::{Export, Format};
    pub use crate::dic::log::{force_columns, force_unit, resample, time_columns, travel_columns};
    pub use crate::files::table::{Sheet, Table, TableOptions};
    pub use crate::mesh::formats::{parse_abaqus_with, parse_gmsh};
}

pub use error::{Error, Result};
