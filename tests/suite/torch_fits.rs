//! Whole fits and sweeps on libtorch, beside the native ones.

use crate::program::Folder;
use crate::torch_device::device;
use fieldlaw::physics::Kinematics;
use fieldlaw::study::States;
use serde_json::Value;

/// The energy error of the law in `out`, which the native back end evaluates.
fn energy_error(folder: &Folder, out: &str) -> f64 {
    let stored: Value = serde_json::from_str(&folder.read(&format!("{out}/law.json"))).unwrap();
    let law = serde_json::from_value(stored["law"].clone()).unwrap();
    let states = States::read(&folder.path("strip/states.csv"), true).unwrap();
    states.score(&law, Kinematics::PlaneStress).unwrap().energy_error.unwrap()
}

/// Fits with `options` on both back ends. Each must come within `bound` of the truth, and within a
/// tenth of the other's error.
fn fit_both(folder: &Folder, options: &str, bound: f64) {
    let [native, torch] = ["cpu".into(), device().to_string()].map(|device| {
        folder.succeed(&format!(
            "fit strip/case.toml {options} --device {device} --no-fields --out out"
        ));
        let result: Value = serde_json::from_str(&folder.read("out/result.json")).unwrap();
        assert_eq!(result["options"]["device"], device);
        energy_error(folder, "out")
    });
    println!("{options}: {native:.3e} on the CPU, {torch:.3e} on {}", device());
    assert!(native.max(torch) < bound && (torch / native - 1.0).abs() < 0.1, "{options}");
}

fn strip() -> Folder {
    Folder::new().with_strip("strip", "--noise 0.002")
}

#[test]
fn trainings_reach_the_same_accuracy() {
    let folder = strip();
    fit_both(&folder, "--law pann-paper --loss filtered --epochs 1000", 0.03);
    fit_both(&folder, "--law pann-paper --loss filtered --optimiser adam --epochs 1000", 0.03);
    fit_both(&folder, "--law pann --loss covariance --draws 10 --epochs 400", 0.03);
}

#[test]
fn a_training_leaves_a_reduced_basis_that_heavy_noise_outgrows() {
    let folder = Folder::new().with_strip("strip", "--noise 0.3");
    fit_both(&folder, "--law pann-paper --loss plain --epochs 3000", 0.8);
    assert!(folder.read("out/result.json").contains("epochs and then on the mesh"));
}

#[test]
fn a_pann_reaches_the_same_likelihood() {
    fit_both(&strip(), "--law pann-paper", 0.005);
}

#[test]
fn a_cann_reaches_the_same_accuracy() {
    fit_both(&strip(), "--law cann --terms 1 --loss plain --optimiser adam --epochs 50", 0.03);
}

#[test]
fn curves_count_in_a_training() {
    let folder = strip();
    // Twice the strip's stiffness, so that leaving the curve out would show.
    folder.write("strip/tension.csv", "stretch,nominal_stress\n1.05,10\n1.1,19\n1.15,27\n");
    let curve = "[[curve]]\nfile = 'tension.csv'\nmode = 'uniaxial'\n";
    folder.write("strip/case.toml", format!("{}\n{curve}", folder.read("strip/case.toml")));
    fit_both(&folder, "--law pann-paper --loss filtered --epochs 500", 0.4);
    assert!(energy_error(&folder, "out") > 0.1);
}

#[test]
fn a_batch_gives_each_run_what_it_would_get_alone() {
    let folder = Folder::new().with_strip("strip", "");
    folder.write(
        "sweep.toml",
        "training = 'strip/case.toml'\nvalidation = 'strip/case.toml'\ntrue_law = 'neo-hooke'\n\
         noise_levels = [0.002, 0.1]\nlaws = ['pann-paper']\n\
         losses = [{ name = 'corrected', form = 'covariance', draws = 8, epochs = 60, refresh = 20 }]",
    );
    // So few epochs do not converge, but keep rounding from growing.
    let sweep = |options: &str| {
        let outcome = folder.run(&format!("sweep sweep.toml --device {} {options}", device()));
        assert!([0, 3].contains(&outcome.status), "{outcome:?}");
    };
    sweep("--out together");
    (1..=2).for_each(|shard| sweep(&format!("--out alone --shard {shard}/2")));
    sweep("--out alone --merge");
    let errors = |out: &str| -> Vec<f64> {
        let mut table = csv::Reader::from_path(folder.path(&format!("{out}/runs.csv"))).unwrap();
        let column = table.headers().unwrap().iter().position(|h| h == "energy_error").unwrap();
        table.records().map(|record| record.unwrap()[column].parse().unwrap()).collect()
    };
    let (together, alone) = (errors("together"), errors("alone"));
    assert!(together.len() == 2 && (together[0] / together[1] - 1.0).abs() > 0.01, "{together:?}");
    assert!(
        together.iter().zip(&alone).all(|(a, b)| (a / b - 1.0).abs() < 1e-3),
        "{together:?} {alone:?}"
    );
}
