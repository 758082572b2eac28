//! Quadratic elements from linear ones, with smooth boundaries curved.

mod curves;
mod mid_nodes;
mod quadric;
mod surfaces;

use rustc_hash::FxHashMap;

use super::vector::{step, times};
use super::{Mesh, Point};

/// A boundary that turns by more than this has a corner. A circle of seven edges turns by 51°.
const SHARP: f64 = 55f64.to_radians();

/// A boundary that turns by less than this is straight.
const STRAIGHT: f64 = 1e-6;

/// The least part of its straight Jacobian that a curved element keeps, everywhere.
const KEPT_JACOBIAN: f64 = 0.2;

/// How far each mid node of an edge moves from its chord.
type Offsets = FxHashMap<usize, Point>;

impl Mesh {
    /// Whether the elements have mid nodes.
    pub(crate) fn is_quadratic(&self) -> bool {
        self.elements.iter().any(|element| element.shape.is_quadratic())
    }

    /// This mesh with complete quadratic elements, whose mid nodes follow the boundary where it
    /// is smooth. Elements and existing nodes keep their indices. A quadratic mesh is unchanged.
    pub fn raised(&self) -> Self {
        if self.is_quadratic() {
            return self.clone();
        }
        let mut mesh = self.with_mid_nodes(|shape| shape.cell().quadratic);
        let sides = mesh.pair_sides(|_, _| ());
        let mut offsets = if self.dimension == 2 {
            let edge = |&side| {
                let mut nodes = mesh.side_nodes(side);
                [(); 3].map(|()| nodes.next().unwrap_or_default())
            };
            curves::offsets(&mesh.nodes, &sides.iter().map(edge).collect::<Vec<_>>())
        } else {
            surfaces::offsets(&mesh, &sides)
        };
        offsets.retain(|_, offset| *offset != [0.0; 3]);
        mesh.bend(self, offsets);
        mesh
    }

    /// Moves the mid nodes, backing off wherever that spoils an element of the `linear` mesh.
    fn bend(&mut self, linear: &Self, mut offsets: Offsets) {
        let moves = self.flags(offsets.keys().copied());
        let mut curved: Vec<_> = (0..self.elements.len()).collect();
        curved.retain(|&element| self.elements[element].nodes.iter().any(|&node| moves[node]));
        let straight = self.nodes.clone();
        let mut changed = moves;
        for round in 0.. {
            let touches =
                |&&element: &&usize| self.elements[element].nodes.iter().any(|&node| changed[node]);
            let touched: Vec<_> = curved.iter().filter(touches).copied().collect();
            if touched.is_empty() {
                break;
            }
            for &element in &touched {
                self.place_mid_nodes(element, &straight, &offsets);
            }
            changed.fill(false);
            for &element in touched.iter().filter(|&&element| self.is_spoilt(element, linear)) {
                for &node in &self.elements[element].nodes {
                    if !changed[node]
                        && let Some(offset) = offsets.remove(&node)
                    {
                        changed[node] = true;
                        offsets.extend((round < 8).then(|| (node, times(offset, 0.7))));
                    }
                }
            }
        }
    }

    /// Centres of faces and cells follow their edges, as in transfinite interpolation.
    fn place_mid_nodes(&mut self, element: usize, straight: &[Point], offsets: &Offsets) {
        let element = &self.elements[element];
        let nodes = element.nodes.iter().zip(&element.shape.layout().supports);
        for (&node, support) in nodes.clone().skip(element.shape.corner_count()) {
            self.nodes[node] = straight[node];
            for (edge, ends) in nodes.clone() {
                if ends.iter().all(|end| support.contains(end))
                    && let Some(&offset) = offsets.get(edge)
                {
                    self.nodes[node] = step(self.nodes[node], 2.0 / support.len() as f64, offset);
                }
            }
        }
    }

    fn is_spoilt(&self, element: usize, linear: &Self) -> bool {
        let shape = self.elements[element].shape;
        let inner = shape.quadrature().iter().map(|(xi, _)| xi);
        let sound = |&xi: &Point| {
            let straight = linear.jacobian(element, xi);
            self.jacobian(element, xi) >= straight.min(KEPT_JACOBIAN * straight)
        };
        !inner.chain(shape.reference_nodes()).all(sound)
    }
}
