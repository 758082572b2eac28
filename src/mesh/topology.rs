//! Which elements meet, and where the boundary is.

use rustc_hash::FxHashMap;

use super::vector::{combine, cross, minus, unit};
use super::{Mesh, Point};

/// An edge of a plane element or a face of a solid one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Facet {
    /// The element that it bounds.
    pub element: usize,
    /// Corners first, anticlockwise as seen from outside (in the plane, with the element on the
    /// left); then mid nodes in the same turn, then the centre.
    pub nodes: Vec<usize>,
}

/// Up to `N` nodes in a form that does not depend on their order.
pub(super) fn key<const N: usize>(nodes: impl IntoIterator<Item = usize>) -> [u32; N] {
    let mut key = [u32::MAX; N];
    for (slot, node) in key.iter_mut().zip(nodes) {
        *slot = node as u32;
    }
    key.sort_unstable();
    key
}

/// The nodes made so far at the centres of edges and faces, so that neighbours share them.
#[derive(Default)]
pub(super) struct Centres(FxHashMap<[u32; 4], u32>);

impl Centres {
    /// The node at the centre of the `support` among `corners`, which is created on first use.
    pub fn of(
        &mut self,
        corners: &[usize],
        support: &[usize],
        create: impl FnOnce() -> usize,
    ) -> usize {
        if support.len() > 4 {
            return create();
        }
        let key = key(support.iter().map(|&corner| corners[corner]));
        *self.0.entry(key).or_insert_with(|| create() as u32) as usize
    }
}

/// One side of one element.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Side {
    pub element: usize,
    /// Which of the element's facets it is.
    pub index: usize,
}

/// Where two sides of a quadratic mesh meet.
pub(super) struct Ridge {
    /// The ends, in the first side's turn, and the mid node. In the plane they are one node.
    pub nodes: [usize; 3],
    /// The places of the two sides in their list.
    pub sides: [usize; 2],
    /// The mid node's index within each side's element.
    pub middles: [usize; 2],
}

impl Mesh {
    /// The facets that belong to one element only, in the order of their elements.
    pub(crate) fn boundary_facets(&self) -> Vec<Facet> {
        let facet =
            |side: Side| Facet { element: side.element, nodes: self.side_nodes(side).collect() };
        self.pair_sides(|_, _| ()).into_iter().map(facet).collect()
    }

    /// The sides on the boundary, in order. `meet` sees each pair of sides that coincide.
    pub(super) fn pair_sides(&self, mut meet: impl FnMut(Side, Side)) -> Vec<Side> {
        let mut open = FxHashMap::<[u32; 4], Side>::default();
        for (element, member) in self.elements.iter().enumerate() {
            for index in 0..member.shape.cell().facets.len() {
                let side = Side { element, index };
                let key = key(self.side_corners(side));
                match open.remove(&key) {
                    Some(other) => meet(other, side),
                    None => _ = open.insert(key, side),
                }
            }
        }
        let mut sides: Vec<_> = open.into_values().collect();
        sides.sort_unstable();
        sides
    }

    /// The outward unit normal of a side at the element's reference coordinates `xi`.
    pub(super) fn normal(&self, side: Side, xi: Point) -> Point {
        let shape = self.elements[side.element].shape;
        let corners = shape.cell().facets[side.index];
        let tangents = self.map(side.element, xi).1;
        let towards = |place: usize| {
            let [from, to] = [0, place].map(|place| shape.reference_nodes()[corners[place]]);
            combine(&minus(to, from), tangents)
        };
        unit(cross(towards(1), if self.dimension == 2 { tangents[2] } else { towards(2) }))
    }

    /// Where exactly two of `sides` meet: at a node in the plane, or along an edge of a solid.
    pub(super) fn ridges(&self, sides: &[Side]) -> Vec<Ridge> {
        let mut halves = Vec::new();
        for (place, side) in sides.iter().enumerate() {
            let element = &self.elements[side.element];
            let nodes = &element.shape.layout().facets[side.index];
            let count = element.shape.cell().facets[side.index].len();
            for corner in 0..count {
                let locals = match self.dimension {
                    2 => [nodes[corner]; 3],
                    _ => [nodes[corner], nodes[(corner + 1) % count], nodes[count + corner]],
                };
                halves.push((element.nodes[locals[2]], place, locals));
            }
        }
        halves.sort_unstable();
        let pairs = halves.chunk_by(|a, b| a.0 == b.0).filter(|pair| pair.len() == 2);
        let ridges = pairs.map(|pair| Ridge {
            nodes: pair[0].2.map(|local| self.elements[sides[pair[0].1].element].nodes[local]),
            sides: [pair[0].1, pair[1].1],
            middles: [pair[0].2[2], pair[1].2[2]],
        });
        ridges.collect()
    }

    pub(super) fn side_corners(&self, side: Side) -> impl Iterator<Item = usize> + Clone {
        let element = &self.elements[side.element];
        let corners = element.shape.cell().facets[side.index];
        corners.iter().map(|&corner| element.nodes[corner])
    }

    pub(super) fn side_nodes(&self, side: Side) -> impl Iterator<Item = usize> + Clone {
        let element = &self.elements[side.element];
        let nodes = &element.shape.layout().facets[side.index];
        nodes.iter().map(|&node| element.nodes[node])
    }
}
