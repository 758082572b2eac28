//! The likelihood end to end, through the library.

use crate::dic::{Frame, Measurement, NoiseModel};
use crate::fit::{Fit, Options, identify};
use crate::law::{Law, classical};
use crate::loss::{Data, Discretisation, Experiment, Sampling};
use crate::mesh::{Mesh, Shape};
use crate::numerics::random::{generator, normal};
use crate::physics::Kinematics;
use crate::study::specimens::{plate, true_law};
use crate::study::{Case, LawFile, Load, Rig, States, with_noise};
use crate::testing::scenarios::Scenario;
use crate::testing::specimens::{energy_error, fixture, noisy};
use rand::RngExt;

fn fitted(data: &Data, law: &str) -> Fit {
    let fit = identify(data, &Options::new(law), &|_| ()).unwrap();
    assert!(fit.converged, "{}", fit.stop);
    fit
}

fn exact(steps: usize) -> Experiment {
    Rig { steps, ..plate() }.simulate(&true_law(), &|_| ()).unwrap().experiment
}

#[track_caller]
fn assert_within(fit: &Fit, truth: &Law, reach: f64) {
    for ((name, found), truth) in fit.parameters().into_iter().zip(truth.values()) {
        assert!(
            (found.value - truth).abs() <= reach * found.std.unwrap(),
            "{name} = {found} for {truth}"
        );
    }
}

#[test]
fn the_plate_gives_the_standard_errors_of_the_bound() {
    let data = Case::load(&fixture("plate/case.toml")).unwrap().data;
    let fit = fitted(&data, "neo-hooke");
    assert_within(&fit, &true_law(), 3.0);
    for ((_, found), bound) in fit.parameters().into_iter().zip([0.054_743, 0.884_17]) {
        assert!((found.std.unwrap() / bound - 1.0).abs() < 0.1);
    }
}

#[test]
fn exact_data_give_the_law_and_unstated_noise_is_estimated() {
    let exact = exact(2);
    assert!(energy_error(&fitted(&noisy(&exact, 0.0, 0), "neo-hooke").law) < 1e-7);
    let mut data = noisy(&exact, 0.02, 0);
    data.experiments[0].noise = Default::default();
    assert!((fitted(&data, "neo-hooke").fields[0].misfit.displacement / 0.02 - 1.0).abs() < 0.04);
}

#[test]
fn networks_are_accurate_in_any_units() {
    let data = noisy(&exact(10), 0.05, 1);
    let mut states = States::read(&fixture("vee/states.csv"), true).unwrap();
    let energies = states.energies.clone().unwrap();
    for (law, length, force) in [
        ("pann", 1.0, 1.0),
        ("pann", 1e-3, 1e6),
        ("pann-paper", 1e-3, 1e-6),
        ("pann-paper", 1.0, 1e6),
    ] {
        let mut scaled = data.clone();
        let experiment = &mut scaled.experiments[0];
        experiment.mesh.scale(length);
        let Measurement { points, frames } = &mut experiment.measurement;
        let vectors = frames.iter_mut().flat_map(|frame| &mut frame.displacements).chain(points);
        let lengths = vectors
            .flatten()
            .chain([&mut experiment.thickness])
            .chain(&mut experiment.noise.displacement);
        lengths.for_each(|value| *value *= length);
        let forces = experiment.boundaries.iter_mut().flat_map(|boundary| &mut boundary.forces);
        forces.flatten().flatten().for_each(|value| *value *= force);
        states.energies =
            Some(energies.iter().map(|energy| energy * force / (length * length)).collect());
        let stored =
            LawFile::parse(LawFile::of(&fitted(&scaled, law)).to_json().as_bytes()).unwrap();
        let error =
            states.score(&stored.law, Kinematics::PlaneStress).unwrap().energy_error.unwrap();
        assert!(error < 3e-3, "{law} with lengths x{length} and forces x{force}: {error}");
    }
}

#[test]
fn two_meshes_share_one_law() {
    let block = Rig {
        mesh: Mesh::block(Shape::Quadrilateral4, [40.0, 40.0, 0.0], [9, 9, 1]),
        steps: 2,
        ..plate()
    };
    let mut data = noisy(&exact(2), 0.02, 2);
    let alone = fitted(&data, "neo-hooke").parameters()[1].1.std;
    data.experiments.extend(
        noisy(&block.simulate(&true_law(), &|_| ()).unwrap().experiment, 0.002, 3).experiments,
    );
    let fit = fitted(&data, "neo-hooke");
    assert_within(&fit, &true_law(), 3.5);
    assert!(fit.parameters()[1].1.std < alone);
}

#[test]
fn correlated_noise_widens_the_intervals() {
    let exact = exact(4);
    let model =
        NoiseModel::correlated(vec![0.01; exact.mesh.nodes.len()], &exact.mesh.nodes, 5.0, 2);
    let data = Data { experiments: vec![with_noise(&exact, &model, 0.0, 4)], curves: Vec::new() };
    let (fit, white) =
        (fitted(&data, "neo-hooke"), fitted(&noisy(&exact, 0.01, 4), "neo-hooke").parameters());
    assert_within(&fit, &true_law(), 3.5);
    assert!(fit.parameters()[0].1.std.unwrap() > 3.0 * white[0].1.std.unwrap());
}

#[test]
fn frictionless_grips_leave_a_rigid_motion_to_the_data() {
    let mut rig = Rig { steps: 2, ..plate() };
    rig.mesh.sets.insert("pin".into(), vec![0]);
    rig.loads.retain(|load| load.axis == 1);
    rig.loads.extend(Load::clamp("pin", 1));
    let mut data = noisy(&rig.simulate(&true_law(), &|_| ()).unwrap().experiment, 0.02, 6);
    data.experiments[0].boundaries.retain(|boundary| boundary.set != "pin");
    let fit = fitted(&data, "neo-hooke");
    assert_within(&fit, &true_law(), 3.5);
    assert!(fit.parameters()[0].1.std.unwrap() < 0.1 && fit.history.len() < 6);
}

/// Points off the nodes that stop short of the edges, some lost and some wild, from a fine mesh.
#[test]
fn a_continuum_is_identified_from_faulty_points_on_a_coarse_mesh() {
    let law = Law::Formula(classical::lame(38.0, Some(4000.0)));
    let block = |shape, divisions| Mesh::block(shape, [30.0, 40.0, 0.0], divisions);
    let rig = Rig {
        mesh: block(Shape::Quadrilateral9, [24, 32, 1]),
        thickness: 3.0,
        steps: 2,
        ..plate()
    };
    let fine = rig.simulate(&law, &|_| ()).unwrap().experiment;
    let mut random = generator(5, 0);
    let points: Vec<_> = (0..1500)
        .map(|_| [random.random_range(1.0..29.0), random.random_range(1.0..39.0), 0.0])
        .collect();
    let sampling = Sampling::new(&fine.mesh, &points);
    let measure = |frame: &Frame| {
        let field: Vec<f64> = frame.displacements.iter().flat_map(|u| [u[0], u[1]]).collect();
        let seen: Vec<u32> = (0..1500).filter(|_| random.random_bool(0.9)).collect();
        let read = |&point: &u32| {
            let ([x, y, _], size) = (
                sampling.read(&fine.mesh, point, &field),
                if random.random_bool(0.03) { 5.0 } else { 0.01 },
            );
            [x + size * normal(&mut random), y + size * normal(&mut random), 0.0]
        };
        Frame { name: frame.name.clone(), displacements: seen.iter().map(read).collect(), seen }
    };
    let measurement =
        Measurement { frames: fine.measurement.frames.iter().map(measure).collect(), points };
    let (mesh, noise) = (block(Shape::Triangle3, [6, 8, 1]), Default::default());
    let experiment =
        Experiment { mesh, measurement, noise, discretisation: Discretisation::Refined, ..fine };
    let data = Data { experiments: vec![experiment], curves: Vec::new() };
    let fit = fitted(&data, "neo-hooke");
    assert_within(&fit, &law, 3.5);
    assert!(
        (fit.law.moduli().shear / 38.0 - 1.0).abs() < 3e-3 && fit.fields[0].misfit.outliers > 50
    );
}

#[test]
fn a_law_that_does_not_fit_gets_wide_intervals() {
    let yeoh = Law::Formula(classical::named("yeoh", false, 0).unwrap())
        .with_values(&[15.0, 60.0, 0.0, 120.0]);
    let stiffening = Rig { steps: 4, ..plate() }.simulate(&yeoh, &|_| ()).unwrap().experiment;
    let data = noisy(&stiffening, 0.002, 7);
    let (wrong, right) = (fitted(&data, "neo-hooke"), fitted(&data, "yeoh"));
    assert!(
        wrong.fields[0].misfit.displacement > 2.0 * 0.002
            && wrong.fields[0].misfit.persistence > 2.0
    );
    assert!(wrong.moduli()[0].1.std.unwrap() > 30.0 * right.moduli()[0].1.std.unwrap());
}

/// Seeds of the reliability run, one for each kind of failure that it has shown.
#[test]
fn hard_scenarios_end_right() {
    let kinds = [
        (43, "no noise"),
        (156, "exact fields with noisy forces"),
        (35, "terms that small strains leave open"),
        (115, "a start that shrinks to nothing, beside vague forces"),
        (371, "damping that outweighs the forces"),
        (248, "a bulk modulus that carries the stress but not the force"),
    ];
    for (seed, kind) in kinds {
        let scenario = Scenario::new(seed).0;
        let verdict = scenario.judge();
        assert!(verdict.is_right(), "{kind}: {}: {}", scenario.description, verdict.detail);
    }
}

#[test]
fn a_gauge_keeps_the_shape_of_a_scaled_law() {
    use crate::loss::SizeGauge;
    use nalgebra::{DMatrix, dvector};
    // Scaling by 1 + t adds t `along` to c, and 5 t to the force.
    let (along, forces) =
        (dvector![0.6, 0.8, 0.0], DMatrix::from_row_slice(1, 4, &[5.0, 3.0, 4.0, 7.0]));
    let gauge = SizeGauge::new(along.clone(), std::iter::once(&forces));
    let shape = dvector![0.4, -0.3, 0.0];
    for size in [0.1, 1.0, 3.0] {
        let c = (&along + &shape) * size - &along;
        let (per_size, slopes) = gauge.per_size(&c).unwrap();
        assert!((&per_size - &shape - &along * (size - 1.0)).norm() < 1e-12);
        let step = dvector![1e-8, -2e-8, 3e-8];
        assert!(
            (gauge.per_size(&(c + &step)).unwrap().0 - per_size - slopes * step).norm() < 1e-11
        );
    }
    assert!(gauge.per_size(&-along).is_none());
}

#[test]
fn progress_can_cancel_any_fit() {
    use crate::fit::{LossName, LossOptions};
    use std::ops::ControlFlow;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    let data = noisy(&exact(1), 0.01, 0);
    for (law, loss) in
        [("auto", LossName::Likelihood), ("neo-hooke", LossName::Plain), ("pann", LossName::Plain)]
    {
        let (options, calls) =
            (Options { loss: LossOptions::new(loss), ..Options::new(law) }, AtomicUsize::new(0));
        let second = |_: &str| {
            if calls.fetch_add(1, Relaxed) == 1 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        assert_eq!(identify(&data, &options, &second).err(), Some(crate::Error::Cancelled));
        assert_eq!(calls.into_inner(), 2);
    }
}
