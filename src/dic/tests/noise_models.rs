//! The covariances of the noise models' draws, against their closed forms.

use crate::dic::{Measurement, NoiseModel, Speckle};
use crate::mesh::{Mesh, Point, Shape};
use crate::numerics::random::{generator, normal};
use crate::numerics::sparse::SparseCholesky;
use crate::testing::strip::{Strip, assert_refused};
use nalgebra::{DMatrix, DVector};
use nalgebra_sparse::CscMatrix;
use rand::RngExt;

const DRAWS: usize = 20_000;

/// Checks every entry to five standard errors. `expected` takes (point, axis) pairs.
#[track_caller]
fn assert_covariance(
    model: &NoiseModel,
    dimension: usize,
    expected: impl Fn([usize; 2], [usize; 2]) -> f64,
) {
    let deviations = model.deviations();
    let size = deviations.len() * dimension;
    let split = |index: usize| [index / dimension, index % dimension];
    let expected = DMatrix::from_fn(size, size, |i, j| expected(split(i), split(j)));
    let (mut random, mut sample) = (generator(3, 0), DMatrix::zeros(size, size));
    for _ in 0..DRAWS {
        let draw = model.draw(&mut random);
        assert!(dimension == 3 || draw.iter().all(|vector| vector[2] == 0.0));
        let flat = DVector::from_fn(size, |i, _| draw[i / dimension][i % dimension]);
        sample.ger(1.0 / DRAWS as f64, &flat, &flat, 1.0);
    }
    for (i, j) in (0..size * size).map(|entry| (entry / size, entry % size)) {
        let variance = expected[(i, i)] * expected[(j, j)] + expected[(i, j)].powi(2);
        let miss = (sample[(i, j)] - expected[(i, j)]).abs();
        assert!(miss <= 5.0 * (variance / DRAWS as f64).sqrt(), "{i}, {j}: {sample} {expected}");
    }
    for (point, deviation) in deviations.iter().enumerate() {
        let variance = expected.diagonal().rows(point * dimension, dimension).mean();
        assert!((deviation / variance.sqrt() - 1.0).abs() < 1e-6, "{deviation} at {point}");
    }
}

#[test]
fn independent_noise_has_each_points_variance() {
    let deviations = [0.1, 2.0, 0.5];
    let model = NoiseModel::independent(deviations.to_vec(), 2);
    assert_covariance(&model, 2, |a, b| if a == b { deviations[a[0]].powi(2) } else { 0.0 });
}

#[test]
fn correlated_noise_has_the_gaussian_kernel() {
    let mut random = generator(4, 0);
    for dimension in [2, 3] {
        let mut point = |_| {
            [0, 1, 2]
                .map(|axis| if axis < dimension { random.random_range(-2.0..2.0) } else { 0.0 })
        };
        let points: Vec<Point> = (0..6).map(&mut point).collect();
        let model = NoiseModel::correlated(vec![0.5; 6], &points, 1.5, dimension);
        assert_covariance(&model, dimension, |[a, i], [b, j]| {
            let square: f64 = (0..3).map(|axis| (points[a][axis] - points[b][axis]).powi(2)).sum();
            if i == j { 0.25 * (-square / (2.0 * 1.5 * 1.5)).exp() } else { 0.0 }
        });
    }
}

#[test]
fn empirical_noise_has_the_static_frames_covariance() {
    let points = [[0.0; 3], [1.0, 0.0, 0.0], [2.0, 0.0, 0.0]];
    let noise = [[[1.0, 2.0], [-3.0, 1.0], [2.0, -3.0]], [[0.5, -1.0], [0.5, 2.0], [-1.0, -1.0]]];
    // A drift of the whole image is no noise.
    let frame = |rows: &[[f64; 2]; 3]| {
        (String::new(), points.into_iter().zip(rows.map(|[x, y]| [x + 9.0, y, 0.0])).collect())
    };
    let frames = Measurement::gather(noise.iter().map(frame).collect()).unwrap();
    let model = NoiseModel::empirical(&frames, &[[2.1, 0.0, 0.0], [0.0; 3]], 2);
    let site = [2, 0];
    assert_covariance(&model, 2, |[a, i], [b, j]| {
        noise.iter().map(|d| d[site[a]][i] * d[site[b]][j] / 2.0).sum()
    });
}

fn png(width: usize, grey: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let encoder = png::Encoder::new(&mut bytes, width as u32, (grey.len() / width) as u32);
    encoder.write_header().unwrap().write_image_data(grey).unwrap();
    bytes
}

fn pattern(count: usize) -> Vec<u8> {
    let mut random = generator(5, 0);
    (0..count).map(|_| random.random()).collect()
}

#[test]
fn speckle_noise_has_the_covariance_of_global_dic() {
    // Two unit squares under pixels of 0.1, with a margin of one pixel.
    let mesh = Mesh::block(Shape::Quadrilateral4, [2.0, 1.0, 0.0], [2, 1, 0]);
    let grey = pattern(22 * 12);
    let level = |row: usize, column: usize| f64::from(grey[22 * row + column]);
    let hat = |node: usize, [x, y, _]: Point| {
        let [a, b, _] = mesh.nodes[node];
        (1.0 - (x - a).abs()).max(0.0) * (1.0 - (y - b).abs())
    };
    let sensitivity = DMatrix::from_fn(200, 12, |pixel, unknown| {
        let (row, column) = (1 + pixel / 20, 1 + pixel % 20);
        let differences = [
            level(row, column + 1) - level(row, column - 1),
            level(row - 1, column) - level(row + 1, column),
        ];
        let centre = [0.1 * (column as f64 - 0.5), 1.0 - 0.1 * (row as f64 - 0.5), 0.0];
        differences[unknown % 2] / 0.2 * hat(unknown / 2, centre)
    });
    let nodal = sensitivity.tr_mul(&sensitivity).try_inverse().unwrap() * 2.0 * 3.0 * 3.0;
    let points = [[0.0; 3], [1.0, 1.0, 0.0], [0.3, 0.6, 0.0], [1.8, 0.2, 0.0]];
    let values =
        DMatrix::from_fn(
            8,
            12,
            |i, j| if i % 2 == j % 2 { hat(j / 2, points[i / 2]) } else { 0.0 },
        );
    let expected = &values * nodal * values.transpose();
    let speckle = Speckle { png: png(22, &grey).into(), pixel_size: 0.1, origin: [-0.1, 1.1] };
    let model = NoiseModel::speckle(&speckle, 3.0, &mesh, &points).unwrap();
    assert_covariance(&model, 2, |[a, i], [b, j]| expected[(2 * a + i, 2 * b + j)]);
}

#[test]
fn a_case_describes_its_model() {
    let strip = Strip::new();
    strip.write("spread.csv", "x,y,deviation\n10,0,0.1\n10,30,0.3\n");
    strip.write("speckle.png", png(40, &pattern(40 * 80)));
    let load =
        |keys: &str| strip.with(&[("thickness", &format!("noise = {{ {keys} }}\nthickness"))]);
    let model = |keys: &str| {
        let experiment = load(keys).unwrap();
        experiment.noise.model(&experiment.mesh, &experiment.measurement.points, 7.0).unwrap()
    };
    assert_eq!(model("").deviations(), [7.0; 9]);
    assert_eq!(model("displacement = 0.5").deviations(), [0.5; 9]);
    let uneven = model("deviations = 'spread.csv'").deviations();
    assert!((uneven[0] - 0.1).abs() < 1e-12 && (uneven[2] - 0.3).abs() < 1e-12);
    let speckle =
        |rest: &str| format!("speckle = {{ image = 'speckle.png', pixel_size = 0.5, {rest} }}");
    let level = |rest: &str| model(&speckle(rest)).level();
    assert!((level("origin = [0, 40]") - 7.0).abs() < 1e-9);
    let ratio =
        level("origin = [0, 40], grey_noise = 4") / level("origin = [0, 40], grey_noise = 2");
    assert!((ratio - 2.0).abs() < 1e-9);
    assert_refused(load(&speckle("origin = [0, 20]")), "leaves some nodes undetermined");
    assert_refused(
        load("static_frames = 'plain-1.csv', correlation_length = 1"),
        "described twice",
    );
}

#[test]
fn sparse_cholesky_agrees_with_the_dense_inverse() {
    let (size, mut random) = (40, generator(6, 0));
    let root = DMatrix::from_fn(size, size, |_, _| {
        if random.random_bool(0.04) { normal(&mut random) } else { 0.0 }
    });
    let matrix = root.tr_mul(&root) + DMatrix::identity(size, size);
    let inverse = matrix.clone().try_inverse().unwrap();
    let factor = SparseCholesky::new(&CscMatrix::from(&matrix)).unwrap();
    let mut coloured = DMatrix::identity(size, size);
    coloured.as_mut_slice().chunks_mut(size).for_each(|column| factor.colour(column));
    assert!((&coloured * coloured.transpose() - &inverse).amax() < 1e-12);
    let selected = factor.selected_inverse();
    for (row, column, _) in CscMatrix::from(&matrix).triplet_iter() {
        assert!((selected(row, column).unwrap() - inverse[(row, column)]).abs() < 1e-12);
    }
    assert!(SparseCholesky::new(&CscMatrix::from(&-matrix)).is_none());
}

#[test]
fn noise_in_the_plane_is_of_its_size_and_stays_in_the_plane() {
    let noise = NoiseModel::independent(vec![0.05; 100], 2).draw(&mut generator(7, 0));
    assert!(noise.iter().all(|b| b[0].abs() < 0.25 && b[2] == 0.0));
}
