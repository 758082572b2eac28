//! Where a mesh needs to be finer, by Zienkiewicz and Zhu's estimate and Dörfler's marking.

use super::Body;
use crate::mesh::MAX_NODES;

/// The share of the estimated error that the marked elements hold.
const MARKED_ERROR: f64 = 0.9;

/// The least share of the elements that is marked, so that one corner does not pass for a refinement.
const LEAST_MARKED: f64 = 0.05;

type Gradient = nalgebra::SVector<f64, 9>;

/// The elements over which the displacement gradient departs most from its nodal average.
pub fn marked(body: &Body, field: &[f64]) -> Vec<bool> {
    let (mesh, d) = (&body.mesh, body.dimension());
    let at_corners = |index: usize| {
        let element = &mesh.elements[index];
        element.corners().iter().zip(element.shape.reference_nodes()).map(move |(&corner, &xi)| {
            let mut slopes = [[0.0; 3]; MAX_NODES];
            mesh.shape_gradients(index, xi, &mut slopes[..element.nodes.len()]);
            let entry = |k: usize| {
                element
                    .nodes
                    .iter()
                    .zip(&slopes)
                    .map(|(n, slope)| field[n * d + k / d] * slope[k % d])
                    .sum()
            };
            (corner, Gradient::from_fn(|k, _| if k < d * d { entry(k) } else { 0.0 }))
        })
    };
    let mut averages = vec![(Gradient::zeros(), 0.0); mesh.nodes.len()];
    for (corner, gradient) in (0..mesh.elements.len()).flat_map(at_corners) {
        averages[corner] = (averages[corner].0 + gradient, averages[corner].1 + 1.0);
    }
    // The error counts for as much as it is of the local stretch, so a singular corner does not take all.
    let error = |index: usize| {
        let departure = |(corner, gradient): (usize, Gradient)| {
            (gradient - averages[corner].0 / averages[corner].1).norm_squared()
                / (1.0 + gradient.norm_squared())
        };
        mesh.measure(index) * at_corners(index).map(departure).sum::<f64>()
    };
    let mut errors: Vec<(f64, usize)> =
        (0..mesh.elements.len()).map(|index| (error(index), index)).collect();
    errors.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut remaining = MARKED_ERROR * errors.iter().map(|error| error.0).sum::<f64>();
    let mut marked = vec![false; errors.len()];
    for (rank, &(error, index)) in errors.iter().enumerate() {
        marked[index] = remaining > 0.0 || (rank as f64) < LEAST_MARKED * errors.len() as f64;
        remaining -= error;
    }
    marked
}
