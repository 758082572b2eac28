//! The noise of global DIC, from its reference image.
//!
//! With Sᵢ(x) = ∇I(x)·Φᵢ(x) at each pixel x, and white noise σ on the grey levels of both images,
//! the nodal displacements have the covariance 2σ²(SᵀS)⁻¹.

use crate::mesh::{Locator, MAX_NODES, Mesh, Point};
use crate::numerics::random::{Generator, normal};
use crate::numerics::sparse::SparseCholesky;
use crate::{Error, Result};
use nalgebra::{DMatrix, DVector};
use nalgebra_sparse::{CooMatrix, CscMatrix};
use std::io::Cursor;
use std::sync::Arc;

const MOST_PIXELS: u64 = 1 << 27;

/// An image of the speckle at rest, and where it lies on the mesh.
#[derive(Debug, Clone, PartialEq)]
pub struct Speckle {
    /// The content of a PNG file.
    pub png: Arc<[u8]>,
    /// The side of a pixel, in the mesh's unit of length.
    pub pixel_size: f64,
    /// The image's upper left corner. Its rows run against the mesh's y.
    pub origin: [f64; 2],
}

/// Nodal noise of covariance (SᵀS)⁻¹, interpolated at points.
#[derive(Debug, Clone)]
pub(super) struct Nodal {
    factor: SparseCholesky,
    node_count: usize,
    /// For each point, its element's nodes and their shape values over the point's deviation.
    stencils: Vec<Vec<(usize, f64)>>,
}

impl Nodal {
    /// The field at `points`, and the points' standard deviations.
    pub fn new(speckle: &Speckle, mesh: &Mesh, points: &[Point]) -> Result<(Self, Vec<f64>)> {
        if mesh.dimension != 2 {
            return Err(Error::input("a speckle image needs a plane mesh"));
        }
        let locator = Locator::new(mesh);
        let factor = SparseCholesky::new(&speckle.precision(mesh, &locator)?).ok_or_else(|| {
            Error::input(
                "the speckle image leaves some nodes undetermined; it must show a pattern in \
                 every element, so check `pixel_size` and `origin`",
            )
        })?;
        let covariance = factor.selected_inverse();
        let at = |&point: &Point| {
            let location = locator.locate(point);
            let element = &mesh.elements[location.element];
            let mut values = [0.0; MAX_NODES];
            element.shape.values(location.xi, &mut values[..element.nodes.len()]);
            let stencil = element.nodes.iter().copied().zip(values);
            let mut variance = 0.0;
            for (a, first) in stencil.clone() {
                for (b, second) in stencil.clone() {
                    let entries = (0..2).filter_map(|axis| covariance(2 * a + axis, 2 * b + axis));
                    variance += first * second * entries.sum::<f64>() / 2.0;
                }
            }
            let deviation = f64::sqrt(variance);
            (stencil.map(|(node, value)| (node, value / deviation)).collect(), deviation)
        };
        let (stencils, deviations): (Vec<Vec<_>>, Vec<f64>) = points.iter().map(at).unzip();
        drop(covariance);
        Ok((Self { factor, node_count: mesh.nodes.len(), stencils }, deviations))
    }

    pub fn draw(&self, generator: &mut Generator) -> Vec<Point> {
        let mut nodal: Vec<_> = (0..2 * self.node_count).map(|_| normal(generator)).collect();
        self.factor.colour(&mut nodal);
        let interpolate = |stencil: &Vec<(usize, f64)>| {
            let along =
                |axis| stencil.iter().map(|(node, value)| value * nodal[2 * node + axis]).sum();
            [along(0), along(1), 0.0]
        };
        self.stencils.iter().map(interpolate).collect()
    }
}

impl Speckle {
    /// SᵀS, with the image's gradient by central differences.
    fn precision(&self, mesh: &Mesh, locator: &Locator) -> Result<CscMatrix<f64>> {
        let (width, grey) = self.grey_levels()?;
        let height = grey.len() / width;
        let slope = |at: usize, count: usize, level: &dyn Fn(usize) -> f32| {
            let (before, after) = (at.saturating_sub(1), (at + 1).min(count - 1));
            f64::from(level(after) - level(before))
                / ((after - before).max(1) as f64 * self.pixel_size)
        };
        let zeros = |nodes: usize| DMatrix::<f64>::zeros(2 * nodes, 2 * nodes);
        let mut blocks: Vec<_> = mesh.elements.iter().map(|e| zeros(e.nodes.len())).collect();
        let [low, high] = mesh.bounds();
        let mut values = [0.0; MAX_NODES];
        for (row, column) in (0..grey.len()).map(|pixel| (pixel / width, pixel % width)) {
            let x = self.origin[0] + (column as f64 + 0.5) * self.pixel_size;
            let y = self.origin[1] - (row as f64 + 0.5) * self.pixel_size;
            let is_near = (low[0]..=high[0]).contains(&x) && (low[1]..=high[1]).contains(&y);
            let location = is_near.then(|| locator.locate([x, y, 0.0]));
            let Some(location) = location.filter(|location| location.outside == 0.0) else {
                continue;
            };
            let gradient = [
                slope(column, width, &|column| grey[row * width + column]),
                -slope(row, height, &|row| grey[row * width + column]),
            ];
            let element = &mesh.elements[location.element];
            element.shape.values(location.xi, &mut values[..element.nodes.len()]);
            let sensitivity =
                DVector::from_fn(2 * element.nodes.len(), |i, _| values[i / 2] * gradient[i % 2]);
            blocks[location.element].ger(1.0, &sensitivity, &sensitivity, 1.0);
        }
        let mut matrix = CooMatrix::new(2 * mesh.nodes.len(), 2 * mesh.nodes.len());
        for (element, block) in mesh.elements.iter().zip(blocks) {
            let unknown = |local: usize| 2 * element.nodes[local / 2] + local % 2;
            for (entry, &value) in block.iter().enumerate() {
                matrix.push(unknown(entry % block.nrows()), unknown(entry / block.nrows()), value);
            }
        }
        Ok(CscMatrix::from(&matrix))
    }

    /// The image's width, and its levels row by row. A colour counts as the mean of its channels.
    fn grey_levels(&self) -> Result<(usize, Vec<f32>)> {
        let broken =
            |error| Error::input(format!("the speckle image is not a readable PNG: {error}"));
        let mut decoder = png::Decoder::new(Cursor::new(&self.png[..]));
        decoder.set_transformations(png::Transformations::EXPAND);
        let mut reader = decoder.read_info().map_err(broken)?;
        let (width, height) = reader.info().size();
        if u64::from(width) * u64::from(height) > MOST_PIXELS || reader.info().interlaced {
            let message =
                "the speckle image must have at most 134 million pixels and no interlacing";
            return Err(Error::input(message));
        }
        let (colour, depth) = reader.output_color_type();
        let sample_bytes = if depth == png::BitDepth::Sixteen { 2 } else { 1 };
        let channels = if colour.samples() < 3 { 1 } else { 3 };
        let level = |pixel: &[u8]| {
            let sample =
                |bytes: &[u8]| bytes.iter().fold(0.0, |sum, &b| 256.0 * sum + f32::from(b));
            pixel.chunks(sample_bytes).take(channels).map(sample).sum::<f32>() / channels as f32
        };
        let mut grey = Vec::new();
        while let Some(row) = reader.next_row().map_err(broken)? {
            grey.extend(row.data().chunks(colour.samples() * sample_bytes).map(level));
        }
        Ok((width as usize, grey))
    }
}
