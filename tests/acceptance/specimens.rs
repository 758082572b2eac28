//! Noisy data and the error of a law, as many tests need them.

use fieldlaw::dic::NoiseModel;
use fieldlaw::law::Law;
use fieldlaw::loss::{Data, Experiment};
use fieldlaw::physics::Kinematics;
use fieldlaw::study::{States, with_noise};
use std::path::{Path, PathBuf};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

/// `exact` with white noise of deviation `sigma`, as the data of a fit.
pub fn noisy(exact: &Experiment, sigma: f64, seed: u64) -> Data {
    let model =
        NoiseModel::independent(vec![sigma; exact.measurement.points.len()], exact.mesh.dimension);
    Data { experiments: vec![with_noise(exact, &model, 0.0, seed)], curves: Vec::new() }
}

/// The relative error of `law`'s energy over the V specimen.
pub fn energy_error(law: &Law) -> f64 {
    let states = States::read(&fixture("vee/states.csv"), true).unwrap();
    states.score(law, Kinematics::PlaneStress).unwrap().energy_error.unwrap()
}
