//! The map from reference elements to space, and a mesh's dimensions.

use super::boxes::Bounds;
use super::vector::{combine, distance, invert, minus, step, times};
use super::{Mesh, Point};

impl Mesh {
    /// The position of `xi` relative to the element's first node, and its derivatives along
    /// each reference axis. In the plane the third is the unit normal.
    pub(super) fn map(&self, element: usize, xi: Point) -> (Point, [Point; 3]) {
        let element = &self.elements[element];
        let origin = self.nodes[element.nodes[0]];
        let (mut offset, mut tangents) = ([0.0; 3], [[0.0; 3]; 3]);
        element.shape.evaluate(xi, |node, value, gradient| {
            let position = minus(self.nodes[element.nodes[node]], origin);
            offset = step(offset, value, position);
            for (tangent, slope) in tangents.iter_mut().zip(gradient) {
                *tangent = step(*tangent, slope, position);
            }
        });
        if self.dimension == 2 {
            tangents[2] = [0.0, 0.0, 1.0];
        }
        (offset, tangents)
    }

    /// The ratio of volume in space to reference volume at `xi`.
    pub(crate) fn jacobian(&self, element: usize, xi: Point) -> f64 {
        invert(self.map(element, xi).1).1
    }

    /// Writes each shape function's gradient in space to the start of `out`, and returns the
    /// Jacobian determinant.
    pub(crate) fn shape_gradients(&self, element: usize, xi: Point, out: &mut [Point]) -> f64 {
        let (inverse, determinant) = invert(self.map(element, xi).1);
        let shape = self.elements[element].shape;
        shape.evaluate(xi, |node, _, gradient| out[node] = combine(&gradient, inverse));
        determinant
    }

    /// The point of `element` at reference coordinates `xi`.
    pub(crate) fn position(&self, element: usize, xi: Point) -> Point {
        let origin = self.nodes[self.elements[element].nodes[0]];
        step(origin, 1.0, self.map(element, xi).0)
    }

    /// The image of the element's reference centroid.
    pub fn centre(&self, element: usize) -> Point {
        self.position(element, self.elements[element].shape.reference_centre())
    }

    /// The area or volume of `element`.
    pub fn measure(&self, element: usize) -> f64 {
        let rule = self.elements[element].shape.quadrature().iter();
        rule.map(|&(xi, weight)| weight * self.jacobian(element, xi)).sum()
    }

    /// The mean distance between the ends of the elements' edges.
    pub fn element_size(&self) -> f64 {
        let (mut total, mut count) = (0.0, 0.0);
        for element in &self.elements {
            for ends in element.shape.cell().edges {
                let [a, b] = ends.map(|end| self.nodes[element.nodes[end]]);
                total += distance(a, b);
                count += 1.0;
            }
        }
        total / count
    }

    /// The lowest and highest corners of the bounding box.
    pub fn bounds(&self) -> [Point; 2] {
        let Bounds { low, high } = Bounds::around(self.nodes.iter().copied());
        [low, high]
    }

    /// The diagonal of the bounding box.
    pub(crate) fn extent(&self) -> f64 {
        let [low, high] = self.bounds();
        distance(low, high)
    }

    /// Multiplies every coordinate by a positive `factor`.
    pub fn scale(&mut self, factor: f64) {
        for node in &mut self.nodes {
            *node = times(*node, factor);
        }
    }
}
