//! Raising, refinement, outlines and sets by position.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use crate::mesh::{Locator, Mesh, Outline, Region, Shape};
use crate::numerics::random::generator;
use rand::RngExt;

use super::elements::{assert_valid, distance, measure};
use super::formats::fixture;

fn outline(text: &str) -> crate::Result<Mesh> {
    toml::from_str::<Outline>(text).unwrap().mesh()
}

fn select(mesh: &Mesh, text: &str) -> crate::Result<Vec<usize>> {
    toml::from_str::<Region>(text).unwrap().select(mesh)
}

fn assert_close(value: f64, exact: f64, tolerance: f64) {
    assert!((value / exact - 1.0).abs() < tolerance, "{value} is not {exact}");
}

/// The least ratio of an element's measure to its longest edge's square or cube.
fn worst_quality(mesh: &Mesh) -> f64 {
    let qualities = mesh.elements.iter().enumerate().map(|(index, element)| {
        let pairs =
            element.corners().iter().flat_map(|&a| element.corners().iter().map(move |&b| (a, b)));
        let longest =
            pairs.map(|(a, b)| distance(mesh.nodes[a], mesh.nodes[b])).fold(0.0, f64::max);
        mesh.measure(index) / longest.powi(mesh.dimension as i32)
    });
    qualities.fold(f64::INFINITY, f64::min)
}

fn linear_shapes() -> impl Iterator<Item = Shape> {
    Shape::ALL.into_iter().filter(|shape| !shape.is_quadratic())
}

#[test]
fn raised_sectors_converge_at_fourth_order() {
    for (shape, layers) in linear_shapes().flat_map(|shape| [(shape, 1), (shape, 3)]) {
        let errors = [6, 12].map(|count| {
            let mut sector = Mesh::block(shape, [1.0, PI / 2.0, 1.0], [2, count, layers]);
            for node in &mut sector.nodes {
                let [radius, angle, z] = *node;
                *node = [(1.0 + radius) * angle.cos(), (1.0 + radius) * angle.sin(), z];
            }
            let raised = sector.raised();
            assert_valid(&raised);
            assert_eq!(raised.nodes[..sector.nodes.len()], sector.nodes);
            for &node in raised.set("left").unwrap() {
                assert_close(raised.nodes[node][0].hypot(raised.nodes[node][1]), 1.0, 1e-4);
            }
            (measure(&raised.refined(&vec![true; raised.elements.len()]).0) / (0.75 * PI) - 1.0)
                .abs()
        });
        assert!(errors[0] < 1e-4 && errors[1] < errors[0] / 12.0, "{shape:?} {layers} {errors:?}");
    }
}

#[test]
fn raising_finds_the_specimens_circles() {
    let plate = fixture("../../meshes/plate.msh").raised();
    assert_close(measure(&plate), 5000.0 - 225.0 * PI, 1e-6);
    assert!(plate.corners().is_empty());
    let vee = fixture("../../meshes/vee.msh");
    assert_close(measure(&vee.raised()), 7750.0 - 251.0 * PI, 1e-5);
    let corners: Vec<_> = vee.corners().iter().map(|&node| vee.nodes[node]).collect();
    assert_eq!(corners, [[0.0, 50.0, 0.0]]);
}

#[test]
fn raising_finds_the_surfaces_of_solids() {
    for (name, volume) in [("ball.msh", 4.0 * PI / 3.0), ("slab.msh", 20.0 + 1.75 * PI)] {
        let mesh = fixture(name);
        let raised = mesh.raised();
        assert_valid(&raised);
        let [before, after] = [&mesh, &raised].map(|mesh| (measure(mesh) / volume - 1.0).abs());
        assert!(after < before / 20.0, "{name}: {before} became {after}");
        assert!(raised.corners().is_empty());
    }
    let slab = fixture("slab.msh").raised();
    for node in slab.boundary_facets().into_iter().flat_map(|facet| facet.nodes) {
        let [x, y, z] = slab.nodes[node];
        let rim = (x.abs() - 1.0).max(0.0).hypot((y.abs() - 1.0).max(0.0)) - 2.0;
        let gaps = [z, z - 1.0, rim, x.hypot(y) - 1.5].map(f64::abs);
        assert!(gaps.iter().any(|&gap| gap < 1e-3), "{:?} {gaps:?}", [x, y, z]);
    }
}

#[test]
fn rough_surfaces_stay_faceted() {
    let (mut ball, random) = (fixture("ball.msh"), &mut generator(6, 0));
    for node in &mut ball.nodes {
        *node = node.map(|x| x + random.random_range(-0.03..0.03));
    }
    assert_close(measure(&ball.raised()), measure(&ball), 1e-12);
}

#[test]
fn polygons_and_chamfers_are_not_rounded() {
    for count in [6, 8, 12] {
        let corner = |index| (TAU * f64::from(index) / f64::from(count)).sin_cos().into();
        let points: Vec<[f64; 2]> = (0..count).map(corner).collect();
        let mesh = outline(&format!("points = {points:?}\nsize = 0.4")).unwrap();
        assert_close(
            measure(&mesh.raised()),
            f64::from(count) * (TAU / f64::from(count)).sin() / 2.0,
            1e-12,
        );
    }
    let mut chamfered = Mesh::block(Shape::Triangle3, [4.0; 3], [4; 3]);
    chamfered.elements.remove(6);
    let chamfered = Mesh::new(chamfered.nodes, chamfered.elements, BTreeMap::new()).unwrap();
    assert_close(measure(&chamfered.raised()), 15.5, 1e-12);
}

#[test]
fn arcs_are_exact_and_their_tangents_straight() {
    let text =
        "points = [[0, -1], [5, -1], { through = [6, 0] }, [5, 1], [0, 1], { through = [-1, 0] }]";
    let mesh = outline(text).unwrap().raised();
    for node in mesh.boundary_facets().into_iter().flat_map(|facet| facet.nodes) {
        let [x, y, _] = mesh.nodes[node];
        assert_close((x - x.clamp(0.0, 5.0)).hypot(y), 1.0, 1e-12);
    }
}

#[test]
fn re_entrant_edges_are_found() {
    for shape in Shape::ALL {
        let block = Mesh::block(shape, [2.0; 3], [4; 3]);
        let kept = (0..block.elements.len())
            .filter(|&element| block.centre(element)[..2].iter().any(|&x| x < 1.0));
        let elements = kept.map(|element| block.elements[element].clone()).collect();
        let mesh = Mesh::new(block.nodes, elements, BTreeMap::new()).unwrap();
        assert_eq!(Ok(mesh.corners()), select(&mesh, "x = 1\ny = 1"), "{shape:?}");
    }
}

#[test]
fn new_nodes_join_the_sets_that_they_lie_in() {
    let regions = ["y = 'max'", "x = 1", "x = [0, 1]", "x = 'min'\ny = 'min'", "x = 1\ny = 1"];
    for shape in linear_shapes() {
        let mut mesh = Mesh::block(shape, [3.0, 2.0, 2.0], [3, 2, 2]);
        mesh.sets =
            regions.map(|region| (region.to_owned(), select(&mesh, region).unwrap())).into();
        mesh = mesh.raised();
        for _ in 0..3 {
            for region in regions {
                assert_eq!(mesh.sets[region], select(&mesh, region).unwrap(), "{shape:?} {region}");
            }
            mesh = mesh.refined(&[true, false, false, true]).0;
        }
    }
    let mut strip = Mesh::block(Shape::Triangle3, [3.0, 1.0, 0.0], [3, 1, 1]);
    let ends = |mesh: &Mesh| [mesh.set("left").unwrap(), mesh.set("right").unwrap()].concat();
    strip.sets.insert("ends".to_owned(), ends(&strip));
    let strip = strip.raised();
    assert_eq!(strip.sets["ends"].len(), ends(&strip).len());
}

#[test]
fn random_refinement_conforms() {
    let random = &mut generator(7, 0);
    for shape in Shape::ALL {
        let mut mesh = Mesh::block(shape, [1.0, 1.3, 0.8], [2, 2, 1]).raised();
        let volume = measure(&mesh);
        for _ in 0..if shape.is_simplex() { 4 } else { 2 } {
            let marked: Vec<_> = (0..mesh.elements.len())
                .map(|element| element == 0 || random.random_bool(0.1))
                .collect();
            let (fine, parents) = mesh.refined(&marked);
            assert_valid(&fine);
            assert_close(measure(&fine), volume, 1e-11);
            let locator = Locator::new(&mesh);
            for (child, &parent) in parents.iter().enumerate() {
                assert_eq!(locator.locate(fine.centre(child)).element, parent);
                if marked[parent] {
                    assert_close(
                        fine.measure(child),
                        mesh.measure(parent) / f64::from(1 << mesh.dimension),
                        1e-9,
                    );
                }
            }
            // A hanging node would leave a facet open inside the block.
            for facet in fine.boundary_facets() {
                assert!(
                    fine.sets.values().any(|side| facet
                        .nodes
                        .iter()
                        .all(|node| side.binary_search(node).is_ok())),
                    "{shape:?}"
                );
            }
            mesh = fine;
        }
    }
}

#[test]
fn repeated_refinement_keeps_quality_and_curves() {
    for (name, target) in [("plate-4.1-binary.msh", [3.0, 3.0, 0.0]), ("slab.msh", [1.5, 0.1, 0.3])]
    {
        let mut mesh = fixture(name).raised();
        let (quality, volume) = (worst_quality(&mesh), measure(&mesh));
        for _ in 0..15 {
            let mut marked = vec![false; mesh.elements.len()];
            marked[Locator::new(&mesh).locate(target).element] = true;
            mesh = mesh.refined(&marked).0;
        }
        assert_valid(&mesh);
        assert_close(measure(&mesh), volume, 1e-6);
        assert!(worst_quality(&mesh) > quality / 4.0, "{name}");
    }
}

#[test]
fn outlines_mesh_well_and_name_their_edges() {
    let mesh = outline(
        "points = [[0, 0], [50, 0], [50, 100], [0, 100], [0, 0]]
        edges = { top = [3] }
        holes = [
            { centre = [25, 50], radius = 15 },
            { centre = [1.1, 20], radius = 1 },
            { points = [[20, 80], [30, 80], [30, 90], [20, 90]] },
        ]",
    )
    .unwrap();
    assert!((1000..2500).contains(&mesh.elements.len()) && worst_quality(&mesh) > 0.1);
    let raised = mesh.raised();
    assert_close(measure(&raised), 4900.0 - 226.0 * PI, 1e-6);
    assert_eq!(raised.corners().len(), 4);
    for (set, region) in
        [("top", "y = 'max'"), ("hole-1", "circle = { centre = [25, 50], radius = 15 }")]
    {
        assert_eq!(raised.sets[set], select(&raised, region).unwrap());
    }
}

#[test]
fn random_outlines_mesh_or_are_refused() {
    let random = &mut generator(8, 0);
    let mut meshed = 0;
    for _ in 0..100 {
        let scale = 10f64.powi(random.random_range(-3..4));
        let points: Vec<[f64; 2]> =
            (0..5).map(|_| [(); 2].map(|()| scale * random.random::<f64>())).collect();
        match outline(&format!("points = {points:?}\nsize = {:?}", scale / 10.0)) {
            Err(error) => assert!(error.to_string().contains("crosses"), "{error} {points:?}"),
            Ok(mesh) => {
                let sides = points.iter().zip(points.iter().cycle().skip(1));
                let area = sides.map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>().abs() / 2.0;
                assert_close(measure(&mesh.raised()), area, 1e-9);
                meshed += 1;
            }
        }
    }
    assert!(meshed > 10);
}

#[test]
fn faulty_outlines_and_regions_name_the_cause() {
    let square = "points = [[0, 0], [9, 0], [9, 9], [0, 9]]";
    for (more, cause) in [
        ("holes = [{ centre = [20, 5], radius = 1 }]", "hole 1 of the outline lies outside"),
        ("holes = [{ centre = [0.5, 5], radius = 1 }]", "crosses"),
        (
            "holes = [{ centre = [5, 5], radius = 3 }, { centre = [5, 5], radius = 1 }]",
            "overlaps hole 1",
        ),
        ("holes = [{ centre = [5, 5], radius = -1 }]", "positive radius"),
        ("size = 1e-6", "limit"),
        ("size = -1", "positive"),
        ("edges = { top = [5] }", "1 to 4"),
    ] {
        let error = outline(&format!("{square}\n{more}")).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert!(outline("points = []").is_err());
    let mesh = Mesh::block(Shape::Quadrilateral4, [4.0; 3], [4; 3]);
    assert_eq!(select(&mesh, "x = [2, 1]\ny = 'min'\nwithin = 0.5"), Ok(vec![1, 2]));
    for (region, cause) in [("x = 0.5", "no node"), ("", "needs"), ("z = 'max'", "plane")] {
        assert!(select(&mesh, region).unwrap_err().to_string().contains(cause));
    }
    assert!(toml::from_str::<Region>("y = 'top'").unwrap_err().to_string().contains("\"max\""));
}
