//! How often the 95% intervals hold the truth.

use fieldlaw::dic::NoiseModel;
use fieldlaw::fit::{Options, identify};
use fieldlaw::loss::Data;
use fieldlaw::study::specimens::{plate, true_law, vee};
use fieldlaw::study::{Rig, with_noise};
use rayon::prelude::*;

/// 200 tests, with nothing stated about the noise.
fn check(rig: Rig, correlation_length: Option<f64>, force_noise: f64) {
    let exact = rig.simulate(&true_law(), &|_| ()).unwrap().experiment;
    let (points, deviations) =
        (&exact.measurement.points, vec![0.01; exact.measurement.points.len()]);
    let model = match correlation_length {
        Some(length) => NoiseModel::correlated(deviations, points, length, 2),
        None => NoiseModel::independent(deviations, 2),
    };
    let scores = |seed| {
        let mut experiment = with_noise(&exact, &model, force_noise, seed);
        (experiment.noise.displacement, experiment.noise.force) = (None, None);
        let data = Data { experiments: vec![experiment], curves: Vec::new() };
        let fit = identify(&data, &Options::new("neo-hooke"), &|_| ()).unwrap();
        [0, 1].map(|k| {
            (fit.parameters()[k].1.value - true_law().values()[k])
                / fit.parameters()[k].1.std.unwrap()
        })
    };
    let scores: Vec<[f64; 2]> = (0..200).into_par_iter().map(scores).collect();
    let covered = [0, 1].map(|k| scores.iter().filter(|z| z[k].abs() <= 1.96).count() as f64 / 2.0);
    println!(
        "correlation length {correlation_length:?}, force noise {force_noise}: mu {}%, lambda {}%",
        covered[0], covered[1]
    );
    assert!(covered.iter().all(|share| (90.0..=99.0).contains(share)));
}

#[test]
fn white_noise() {
    check(Rig { steps: 5, ..plate() }, None, 0.0);
}

#[test]
fn noise_correlated_over_an_element() {
    check(Rig { steps: 5, ..plate() }, Some(2.5), 0.0);
}

#[test]
fn noise_correlated_over_three_elements() {
    check(Rig { steps: 5, ..plate() }, Some(7.5), 0.0);
}

#[test]
fn a_noisy_load_cell() {
    check(Rig { steps: 5, ..plate() }, None, 4.0);
}

#[test]
fn another_specimen_with_correlated_noise() {
    check(Rig { steps: 2, ..vee() }, Some(4.0), 0.0);
}
