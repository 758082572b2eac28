//! Forces, tangents and the forward solver.

use crate::files::Table;
use crate::law::{Law, Moduli, classical};
use crate::mesh::{Mesh, Shape};
use crate::numerics::Condensed;
use crate::numerics::random::{generator, normal};
use crate::physics::{self, Body, Control, Grip, Kinematics, Material, Tangent};
use crate::study::States;
use crate::study::specimens::{plate, true_law, vee};
use crate::testing::laws::{assert_close, every_law};
use crate::testing::specimens::fixture;
use nalgebra::{DMatrix, DVector};

fn block(shape: Shape, divisions: [usize; 3]) -> Body {
    let kinematics =
        if shape.dimension() == 2 { Kinematics::PlaneStrain } else { Kinematics::Solid };
    Body::new(Mesh::block(shape, [2.0, 1.0, 1.0], divisions), kinematics, 1.0)
}

fn random_field(body: &Body, size: f64) -> DVector<f64> {
    let mut random = generator(1, 0);
    DVector::from_fn(body.unknowns(), |_, _| size * normal(&mut random))
}

#[test]
fn the_forward_solver_matches_felupe() {
    let steps = (1..=10).map(|step| format!("plate/exact/step-{step}.csv")).collect();
    for (rig, files) in [(plate(), steps), (vee(), vec!["vee/exact.csv".to_string()])] {
        let frames = rig.simulate(&true_law(), &|_| ()).unwrap().experiment.measurement.frames;
        for (frame, file) in frames.iter().zip(files) {
            let table = Table::read(&fixture(&file)).unwrap();
            let columns = ["ux", "uy"].map(|name| table.column(name).unwrap());
            let expected = DMatrix::from_fn(table.len(), 2, |node, axis| columns[axis][node]);
            let found =
                DMatrix::from_fn(table.len(), 2, |node, axis| frame.displacements[node][axis]);
            let error = (found - &expected).amax() / expected.amax();
            assert!(error < 1e-8, "{file}: {error:e}");
        }
    }
}

#[test]
fn plane_stress_matches_the_reference_states() {
    let states = States::read(&fixture("vee/states.csv"), true).unwrap();
    let score = states.score(&true_law(), Kinematics::PlaneStress).unwrap();
    assert!(score.energy_error.unwrap() < 1e-9 && score.stress_error.unwrap() < 1e-9, "{score:?}");
}

#[test]
fn every_element_has_the_tangent_of_its_forces() {
    let laws = every_law(7);
    for (shape, law) in Shape::ALL.iter().flat_map(|&shape| [(shape, &laws[0]), (shape, &laws[13])])
    {
        let mut body = block(shape, [2, 1, 1]);
        body.unlock(Moduli { shear: 1.0, bulk: 100.0 });
        let (material, field) = (Material::new(law, body.kinematics), random_field(&body, 0.01));
        let direction = field.map(|u| (1e3 * u).sin());
        let tangent = body
            .tangent(&body.assemble(&material, field.as_slice(), None, Tangent::Exact).unwrap());
        let [ahead, behind] = [1e-6, -1e-6].map(|step| {
            DVector::from_vec(
                body.forces(&material, (&field + &direction * step).as_slice()).unwrap(),
            )
        });
        let expected = (ahead - behind) / 2e-6;
        assert!((&tangent * &direction - &expected).norm() < 1e-7 * expected.norm(), "{shape:?}");
    }
}

#[test]
fn condensation_matches_dense_algebra() {
    let (body, law) = (block(Shape::Triangle6, [7, 4, 1]), true_law());
    let kept: Vec<usize> =
        body.mesh.set("left").unwrap().iter().flat_map(|node| [2 * node, 2 * node + 1]).collect();
    let assembly = body
        .assemble(
            &Material::new(&law, body.kinematics),
            random_field(&body, 0.002).as_slice(),
            None,
            Tangent::Exact,
        )
        .unwrap();
    let (dissection, metric) =
        (body.dissection(2, &kept), DMatrix::from_fn(6, 6, |i, j| 1.0 / (1 + i + j) as f64));
    let factors =
        Condensed::new(&dissection, &assembly.stiffness, Some(&|_| metric.as_slice())).unwrap();

    let (size, stiffness) = (body.unknowns(), DMatrix::from(&body.tangent(&assembly)));
    let mut full_metric = DMatrix::zeros(size, size);
    for element in &body.mesh.elements {
        for (k, entry) in metric.iter().enumerate() {
            (0..2).for_each(|axis| {
                full_metric[(2 * element.nodes[k / 6] + axis, 2 * element.nodes[k % 6] + axis)] +=
                    entry
            });
        }
    }
    let mut held = stiffness.clone();
    kept.iter().for_each(|&k| held.set_row(k, &DMatrix::<f64>::identity(size, size).row(k)));
    let inverse = held.try_inverse().unwrap();
    let extension = inverse.select_columns(&kept);
    assert!((extension.tr_mul(&(&stiffness * &extension)) - &factors.stiffness).amax() < 1e-9);
    assert!((extension.tr_mul(&(&full_metric * &extension)) - &factors.metric).amax() < 1e-9);
    let load = random_field(&body, 1.0);
    let mut solved = DMatrix::from_row_slice(1, size, load.as_slice());
    assert!((factors.reduce(&mut solved).transpose() - extension.tr_mul(&load)).amax() < 1e-9);
    factors.solve_held(
        &mut solved,
        &DMatrix::from_row_slice(1, kept.len(), load.select_rows(&kept).as_slice()),
    );
    assert!((solved.transpose() - inverse * load).amax() < 1e-9);
}

/// Cook's kind of test: a clamped, nearly incompressible beam in bending.
#[test]
fn a_nearly_incompressible_beam_does_not_lock() {
    let law = Law::Formula(classical::lame(1.0, Some(1e5)));
    let deflection = |shape, divisions, unlocked: bool| {
        let mut body = block(shape, divisions);
        if unlocked {
            body.unlock(law.moduli());
        }
        let grip = |set: &str, axis, control, value| Grip {
            nodes: body.mesh.set(set).unwrap().to_vec(),
            axis,
            control,
            values: vec![value],
        };
        let grips = [
            grip("right", 1, Control::Force, 1e-5),
            grip("left", 0, Control::Displacement, 0.0),
            grip("left", 1, Control::Displacement, 0.0),
        ];
        let field =
            &physics::solve(&body, &Material::new(&law, body.kinematics), &grips, |_| Ok(()))
                .unwrap()[0]
                .field;
        field[2 * grips[0].nodes[0] + 1] / 1e-5
    };
    let converged = deflection(Shape::Quadrilateral9, [32, 16, 1], true);
    for shape in [Shape::Triangle6, Shape::Quadrilateral9] {
        assert_close(
            deflection(shape, [16, 8, 1], true) / converged,
            1.0,
            0.02,
            &format!("{shape:?}"),
        );
    }
    // Linear elements, used only where a mesh is too large to raise, keep their usual stiffness in bending.
    let [locked, unlocked] = [false, true]
        .map(|unlocked| deflection(Shape::Quadrilateral4, [16, 8, 1], unlocked) / converged);
    // Locked, the beam can only shear, which is a fifth of its true deflection.
    assert!(locked < 0.3 && unlocked > 0.9, "{locked}, {unlocked}");
}

/// Knowles and Sternberg: the Blatz-Ko foam is elliptic while no stretch is below 2 − √3 of another.
#[test]
fn blatz_ko_loses_its_ellipticity_at_the_known_stretch() {
    let law =
        Law::Formula(classical::named("blatz-ko", false, 0).unwrap()).with_values(&[1.0, 0.0]);
    for kinematics in [Kinematics::PlaneStrain, Kinematics::Solid] {
        let material = Material::new(&law, kinematics);
        for (factor, expected) in [(0.95, true), (1.3, false)] {
            let mut gradient = [0.0; 9];
            gradient[0] = factor * (2.0 + 3f64.sqrt()) - 1.0;
            let response = material.respond(&[material.space.strain(&gradient)])[0];
            assert_eq!(physics::is_elliptic(material.space, &gradient, &response), expected);
        }
    }
}
