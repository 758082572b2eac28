//! What every element must satisfy, and point location.

use std::array::from_fn;
use std::collections::BTreeMap;

use crate::mesh::{Element, Locator, MAX_NODES, Mesh, Point, Shape};
use crate::numerics::random::{Generator, generator};
use rand::RngExt;

pub fn distance(a: Point, b: Point) -> f64 {
    (0..3).map(|i| (a[i] - b[i]).powi(2)).sum::<f64>().sqrt()
}

pub fn measure(mesh: &Mesh) -> f64 {
    (0..mesh.elements.len()).map(|element| mesh.measure(element)).sum()
}

/// Passes a mesh through every check again, which must change nothing.
pub fn assert_valid(mesh: &Mesh) {
    let checked = Mesh::new(mesh.nodes.clone(), mesh.elements.clone(), mesh.sets.clone());
    assert!(checked.unwrap() == *mesh);
}

fn inner_point(shape: Shape, random: &mut Generator) -> Point {
    loop {
        let xi =
            from_fn(|i| if i < shape.dimension() { random.random_range(-1.0..1.0) } else { 0.0 });
        if shape.excess(xi) < 0.0 {
            return xi;
        }
    }
}

fn values(shape: Shape, xi: Point) -> [f64; MAX_NODES] {
    let mut values = [0.0; MAX_NODES];
    shape.values(xi, &mut values);
    values
}

/// A unit block whose inside is smoothly distorted.
fn warped(shape: Shape) -> Mesh {
    let mut mesh = Mesh::block(shape, [1.0; 3], [3; 3]);
    for node in &mut mesh.nodes {
        let bump: f64 = node[..shape.dimension()].iter().map(|x| 4.0 * x * (1.0 - x)).product();
        node[0] += 0.1 * bump;
        node[1] -= 0.06 * bump;
    }
    mesh
}

#[test]
fn shape_functions_interpolate_and_sum_to_one() {
    let random = &mut generator(1, 0);
    for shape in Shape::ALL {
        for (node, &xi) in shape.reference_nodes().iter().enumerate() {
            assert_eq!(values(shape, xi), from_fn(|other| f64::from(other == node)), "{shape:?}");
        }
        let xi = inner_point(shape, random);
        assert!((values(shape, xi).iter().sum::<f64>() - 1.0).abs() < 1e-14, "{shape:?}");
    }
}

#[test]
fn gradients_match_finite_differences() {
    let random = &mut generator(2, 0);
    for shape in Shape::ALL {
        let (xi, mut gradients) = (inner_point(shape, random), [[0.0; 3]; MAX_NODES]);
        shape.evaluate(xi, |node, _, gradient| gradients[node] = gradient);
        for axis in [0, 1, 2] {
            let moved = |by: f64| values(shape, from_fn(|i| xi[i] + by * f64::from(i == axis)));
            let (ahead, behind) = (moved(1e-5), moved(-1e-5));
            for node in 0..shape.node_count() {
                let slope = (ahead[node] - behind[node]) / 2e-5;
                assert!((slope - gradients[node][axis]).abs() < 1e-9, "{shape:?}");
            }
        }
    }
}

#[test]
fn quadrature_is_exact_to_its_degree() {
    let factorial = |n: i32| f64::from((1..=n).product::<i32>());
    for shape in Shape::ALL {
        let (dimension, order) = (shape.dimension(), 1 + i32::from(shape.is_quadratic()));
        for code in 0..6i32.pow(dimension as u32) {
            let powers = &[code % 6, code / 6 % 6, code / 36][..dimension];
            let total: i32 = powers.iter().sum();
            let exact = if shape.is_simplex() && total <= order {
                powers.iter().map(|&p| factorial(p)).product::<f64>()
                    / factorial(total + dimension as i32)
            } else if !shape.is_simplex() && powers.iter().all(|&p| p <= 2 * order + 1) {
                powers.iter().map(|&p| f64::from(2 - p % 2 * 2) / f64::from(p + 1)).product()
            } else {
                continue;
            };
            let term = |&(xi, weight): &(Point, f64)| {
                weight * xi.iter().zip(powers).map(|(x, &p)| x.powi(p)).product::<f64>()
            };
            let sum: f64 = shape.quadrature().iter().map(term).sum();
            assert!((sum - exact).abs() < 1e-14, "{shape:?} {powers:?}");
        }
    }
}

#[test]
fn blocks_have_their_measure_sides_and_facets() {
    for shape in Shape::ALL {
        let mesh = Mesh::block(shape, [2.0, 3.0, 1.0], [2, 3, 2]);
        assert_valid(&mesh);
        assert!((measure(&mesh) - 6.0).abs() < 1e-12, "{shape:?}");
        let mut rim: Vec<_> =
            mesh.boundary_facets().into_iter().flat_map(|facet| facet.nodes).collect();
        let mut sides: Vec<_> = mesh.sets.values().flatten().copied().collect();
        for nodes in [&mut rim, &mut sides] {
            nodes.sort_unstable();
            nodes.dedup();
        }
        assert_eq!(rim, sides, "{shape:?}");
        assert!(mesh.corners().is_empty());
    }
}

#[test]
fn spatial_gradients_reproduce_the_identity() {
    for shape in Shape::ALL {
        let (mesh, mut gradients) = (warped(shape), [[0.0; 3]; MAX_NODES]);
        assert!(mesh.shape_gradients(4, shape.quadrature()[0].0, &mut gradients) > 0.0);
        for axis in 0..shape.dimension() {
            let terms = mesh.elements[4].nodes.iter().zip(gradients);
            let row = from_fn(|i| {
                terms.clone().map(|(&node, gradient)| mesh.nodes[node][axis] * gradient[i]).sum()
            });
            assert!(distance(row, from_fn(|i| f64::from(i == axis))) < 1e-12, "{shape:?}");
        }
    }
}

#[test]
fn mirrored_elements_are_turned_round() {
    for shape in Shape::ALL {
        let block = warped(shape);
        let nodes = block.nodes.iter().map(|&[x, y, z]| [-x, y, z]).collect();
        let mesh = Mesh::new(nodes, block.elements.clone(), BTreeMap::new()).unwrap();
        assert!((measure(&mesh) - measure(&block)).abs() < 1e-12, "{shape:?}");
    }
}

#[test]
fn faulty_meshes_are_refused_by_name() {
    let refusal = |last: Point, shape, corners: &[&[usize]]| {
        let nodes = vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], last];
        let elements = corners.iter().map(|nodes| Element { shape, nodes: nodes.to_vec() });
        Mesh::new(nodes, elements.collect(), BTreeMap::new()).unwrap_err().to_string()
    };
    let pair: &[&[usize]] = &[&[0, 1, 2], &[1, 3, 2]];
    assert!(refusal([0.5, 0.5, 0.0], Shape::Triangle3, pair).contains("element 2"));
    assert!(refusal([0.2, 0.2, 0.0], Shape::Triangle3, pair).contains("overlaps"));
    assert!(refusal([1.0; 3], Shape::Triangle3, pair).contains("plane"));
    assert!(refusal([f64::NAN; 3], Shape::Triangle3, pair).contains("not finite"));
    assert!(refusal([0.0; 3], Shape::Triangle3, &[&[0, 1, 9]]).contains("4 nodes"));
    assert!(refusal([0.3, 0.3, 0.0], Shape::Quadrilateral4, &[&[0, 1, 3, 2]]).contains("tangled"));
    let missing = Mesh::block(Shape::Triangle3, [1.0; 3], [1; 3]).set("grip").unwrap_err();
    assert!(missing.to_string().contains("\"bottom\", \"left\""));
}

#[test]
fn points_are_found_in_their_elements() {
    let random = &mut generator(3, 0);
    for shape in Shape::ALL {
        let mesh = warped(shape);
        let locator = Locator::new(&mesh);
        for element in 0..mesh.elements.len() {
            let xi = inner_point(shape, random);
            let found = locator.locate(mesh.position(element, xi));
            assert_eq!((found.element, found.outside), (element, 0.0), "{shape:?}");
            assert!(distance(found.xi, xi) < 1e-12, "{shape:?}");
        }
        for (node, &point) in mesh.nodes.iter().enumerate() {
            let found = locator.locate(point);
            for (&other, value) in
                mesh.elements[found.element].nodes.iter().zip(values(shape, found.xi))
            {
                assert!((value - f64::from(other == node)).abs() < 1e-12, "{shape:?}");
            }
        }
    }
}

#[test]
fn points_off_the_mesh_get_their_distance() {
    let random = &mut generator(4, 0);
    for shape in Shape::ALL {
        let mesh = warped(shape);
        let locator = Locator::new(&mesh);
        for reach in [0.02, 50.0].repeat(200) {
            let point: Point = from_fn(|i| {
                if i < shape.dimension() { random.random_range(-reach..1.0 + reach) } else { 0.0 }
            });
            let found = locator.locate(point);
            assert!(
                (found.outside - distance(point, point.map(|x| x.clamp(0.0, 1.0)))).abs() < 1e-9,
                "{shape:?}"
            );
            assert!(shape.excess(found.xi) < 2.0);
            assert!(reach > 1.0 || distance(mesh.position(found.element, found.xi), point) < 1e-9);
        }
        assert_eq!(locator.locate([f64::NAN; 3]).outside, f64::INFINITY);
    }
}
