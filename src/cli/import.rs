//! `fieldlaw import`.

use crate::dic::NoiseModel;
use crate::files::Output;
use crate::mesh::vector::step;
use crate::numerics::random::generator;
use crate::study::{case_plan, euclid, write_case_with};
use crate::{Error, Result};
use std::path::PathBuf;

/// Turn a published data set into a ready case
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fieldlaw import euclid data/NeoHookean --out neo-hookean
  fieldlaw import euclid data/Ogden --exact --noise 1e-3 --seed 2 --out ogden")]
pub struct Arguments {
    source: Source,
    /// The folder of one law, which holds a folder for each load step
    folder: PathBuf,
    /// Where to write case.toml and its files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Take the exact displacements ux_orig, uy_orig rather than the denoised ux, uy
    #[arg(long)]
    exact: bool,
    /// Add white noise of this standard deviation to each displacement component
    #[arg(long, value_name = "SIGMA", allow_negative_numbers = true)]
    noise: Option<f64>,
    /// The seed of that noise
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Source {
    /// The EUCLID hyperelasticity benchmark
    Euclid,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let mut experiment = match arguments.source {
        Source::Euclid => euclid::import(&arguments.folder, arguments.exact)?,
    };
    if let Some(sigma) = arguments.noise {
        if !(0.0..experiment.mesh.extent()).contains(&sigma) {
            return Err(Error::input("--noise must lie between zero and the specimen's size"));
        }
        for (stream, frame) in (0..).zip(&mut experiment.measurement.frames) {
            let model = NoiseModel::independent(vec![sigma; frame.seen.len()], 2);
            let noise = model.draw(&mut generator(arguments.seed, stream));
            for (displacement, noise) in frame.displacements.iter_mut().zip(noise) {
                *displacement = step(*displacement, 1.0, noise);
            }
        }
    }
    let mut output = Output::begin(&arguments.out, case_plan(&[]))?;
    // The benchmark has laws with and without fibres, and only the data may say which this is.
    write_case_with(&experiment, "\n[law]\nfibres = \"auto\"\n", &mut output)?;
    super::commit(&mut output)?;
    super::print(format!("{}\n", arguments.out.join("case.toml").display()))
}
