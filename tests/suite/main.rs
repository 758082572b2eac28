//! Every integration test, in one binary.
mod brain;
mod case_in_memory;
mod cases;
mod curves;
mod devices;
mod discovery;
mod example;
mod export;
mod gap_fits;
mod gap_losses;
mod lab_faults;
mod lab_files;
mod lab_units;
mod laws;
mod likelihood;
mod mesh_decks;
mod mesh_elements;
mod mesh_formats;
mod mesh_geometry;
mod noise_models;
mod physics;
mod plots;
mod program;
mod refusals;
mod replacing;
mod reports;
mod scenarios;
mod simulations;
mod specimens;
mod strip;
mod sweeps;
mod tables;
#[cfg(feature = "torch")]
mod torch_fits;
#[cfg(feature = "torch")]
mod torch_parity;
mod workbooks;
