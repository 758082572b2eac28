//! A law's ∂W/∂z on a lattice of strains, between whose nodes it is multilinear.
//!
//! An [`Interpolant`](super::Interpolant) reads it at fixed strains, with its transpose. The
//! gap losses' table reads it at the strains of many draws in each vector instruction.

use super::Sites;
use crate::physics::{Kinematics, Space};

/// The product of some knots along each variable, with the first variable fastest.
pub struct Lattice {
    pub knots: Vec<Vec<f64>>,
    pub nodes: Sites,
}

fn stride(knots: &[Vec<f64>], variable: usize) -> usize {
    knots[..variable].iter().map(Vec::len).product()
}

impl Lattice {
    /// The lattice of ascending `knots` in a test with these `kinematics`.
    pub fn new(knots: Vec<Vec<f64>>, space: Space, kinematics: Kinematics) -> Self {
        let node = |n: usize| {
            std::array::from_fn(|k| {
                knots.get(k).map_or(0.0, |own| own[n / stride(&knots, k) % own.len()])
            })
        };
        let nodes =
            Sites::new((0..stride(&knots, knots.len())).map(node).collect(), space, kinematics);
        Self { knots, nodes }
    }

    /// The step from a node to the next along `variable`.
    pub fn stride(&self, variable: usize) -> usize {
        stride(&self.knots, variable)
    }
}
