//! Exported frames and their noise.

mod lab_files;
mod noise_models;
