//! Accuracy on the training plate, against the Cramér-Rao bound.

use crate::specimens::{energy_error, noisy};
use fieldlaw::fit::{LawOptions, Options, identify};
use fieldlaw::law::Law;
use fieldlaw::loss::Experiment;
use fieldlaw::physics::Kinematics;
use fieldlaw::study::specimens::{plate, true_law, vee};
use fieldlaw::study::{Rig, States};
use rayon::prelude::*;

#[test]
fn neo_hooke_reaches_the_bound() {
    let exact = plate().simulate(&true_law(), &|_| ()).unwrap().experiment;
    let run = |seed| {
        let data = noisy(&exact, 0.05, seed);
        let fit = identify(&data, &Options::new("neo-hooke"), &|_| ()).unwrap();
        let std = |k: usize| fit.parameters()[k].1.std.unwrap();
        (energy_error(&fit.law), [std(0) / 0.054_743, std(1) / 0.884_17])
    };
    let runs: Vec<_> = (0..50).into_par_iter().map(run).collect();
    let rms = (runs.iter().map(|run| run.0 * run.0).sum::<f64>() / 50.0).sqrt();
    let worst = runs
        .iter()
        .flat_map(|run| run.1)
        .fold(0.0, |worst: f64, ratio| worst.max((ratio - 1.0).abs()));
    println!(
        "rms energy error {:.4}% (bound 0.0585%); standard errors within {:.1}% of the bound's",
        100.0 * rms,
        100.0 * worst
    );
    assert!(rms <= 1.3 * 5.851e-4 && worst <= 0.2);
}

/// Holds five seeds of both PANNs to the targets, at 0.5 and 0.1 of a `pixel`.
fn check_networks(name: &str, exact: &Experiment, states: &States, pixel: f64) {
    let mut missed = Vec::new();
    for (law, (noise, median, worst)) in ["pann", "pann-paper"]
        .into_iter()
        .flat_map(|law| [(law, (0.5, 3e-3, 6e-3)), (law, (0.1, 6e-4, 1.2e-3))])
    {
        let run = |seed| {
            let data = noisy(exact, noise * pixel, seed);
            let fit = identify(&data, &Options { seed, ..Options::new(law) }, &|_| ()).unwrap();
            assert!(fit.converged);
            states.score(&fit.law, Kinematics::PlaneStress).unwrap().energy_error.unwrap()
        };
        let mut errors: Vec<f64> = (0..5).into_par_iter().map(run).collect();
        errors.sort_by(f64::total_cmp);
        println!(
            "{name}, {law}, {noise} px: median {:.3}%, worst {:.3}%",
            100.0 * errors[2],
            100.0 * errors[4]
        );
        missed.extend((errors[2] > median || errors[4] > worst).then_some((law, noise)));
    }
    assert!(missed.is_empty(), "{missed:?}");
}

fn check_rig(name: &str, rig: &Rig, law: &Law) {
    let states = vee().simulate(law, &|_| ()).unwrap().states;
    check_networks(name, &rig.simulate(law, &|_| ()).unwrap().experiment, &states, 0.1);
}

#[test]
fn networks_on_the_plate() {
    check_rig("plate", &plate(), &true_law());
}

#[test]
fn networks_on_another_geometry() {
    let mut rig = Rig { steps: 10, ..vee() };
    rig.loads.iter_mut().for_each(|load| load.value *= 1.5);
    check_rig("V specimen", &rig, &true_law());
}

#[test]
fn networks_on_another_law() {
    let yeoh = LawOptions::default().formula("yeoh", false).unwrap();
    check_rig("Yeoh", &plate(), &Law::Formula(yeoh).with_values(&[18.0, 12.0, 3.0, 120.0]));
}
