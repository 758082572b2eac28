//! Strong ellipticity: a·Q(n) a > 0 for the acoustic tensor Qᵢₖ = ∂²W/∂Fᵢⱼ∂Fₖₗ nⱼ nₗ.

use super::{Gradient, Response, Space};
use nalgebra::{SMatrix, SVector};

/// The normals n that are tried, in the plane and in a solid.
const NORMALS: [u8; 2] = [12, 30];

/// Whether the material with this `response` to `gradient` resists a shear band of any direction.
pub fn is_elliptic(space: Space, gradient: &Gradient, response: &Response) -> bool {
    match space.dimension {
        2 => holds::<2, 4>(space, gradient, response),
        _ => holds::<3, 9>(space, gradient, response),
    }
}

fn holds<const D: usize, const Q: usize>(
    space: Space,
    gradient: &Gradient,
    response: &Response,
) -> bool {
    let mut jets = Vec::new();
    space.push_jets::<Q>(gradient, &mut jets);
    let (tangent, count) = (response.in_deformation(&jets).hessian, NORMALS[D - 2]);
    (0..count).map(f64::from).all(|index| {
        // Even steps round half a circle, or a golden spiral over half a sphere.
        let share = (index + 0.5) / f64::from(count);
        let (turn, z) =
            if D == 2 { (std::f64::consts::PI * share, 0.0) } else { (2.4 * index, share) };
        let radius = (1.0 - z * z).sqrt();
        let n = SVector::<f64, D>::from_fn(|j, _| [radius * turn.cos(), radius * turn.sin(), z][j]);
        let acoustic = SMatrix::<f64, D, D>::from_fn(|i, k| {
            n.dot(&(SMatrix::<f64, D, D>::from_fn(|j, l| tangent[i * D + j][k * D + l]) * n))
        });
        acoustic.cholesky().is_some()
    })
}
