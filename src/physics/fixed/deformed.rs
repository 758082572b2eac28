//! Fields that do not change, and the linear map from ∂W/∂z at their points to nodal forces.

use crate::physics::{Body, Gradient, Space, Strain};
use multiversion::multiversion;
use std::array::from_fn;
use std::ops::Range;

/// A point whose volume ratio is below this has collapsed under the noise.
pub const COLLAPSED: f64 = 0.1;

/// One field's quadrature points.
#[derive(Debug, Clone)]
pub struct Deformed {
    pub space: Space,
    /// At rest where a point has collapsed.
    pub strains: Vec<Strain>,
    /// The elements that have a collapsed point, and so no force.
    pub collapsed: Vec<usize>,
    /// The volume times ∂z/∂F, by point, variable and entry of F.
    slopes: Vec<f64>,
}

impl Deformed {
    /// The points of `field`. One that has collapsed takes its strain from `fallback`.
    pub fn new(body: &Body, space: Space, field: &[f64], fallback: Option<&[f64]>) -> Self {
        let (count, size, points) = (space.count(), space.dimension.pow(2), body.volumes().len());
        let mut slopes = Vec::with_capacity(points * count * size);
        let (mut strains, mut collapsed) = (Vec::with_capacity(points), Vec::new());
        let standing = |gradient: Gradient| {
            Some((gradient, space.strain(&gradient))).filter(|point| 1.0 + point.1[0] > COLLAPSED)
        };
        for element in 0..body.mesh.elements.len() {
            for (point, gradient) in
                body.points(element).zip(body.element_gradients(element, field))
            {
                let found =
                    standing(gradient).or_else(|| standing(body.gradient_at(point, fallback?)));
                if found.is_none() && collapsed.last() != Some(&element) {
                    collapsed.push(element);
                }
                let ((gradient, strain), volume) =
                    found.map_or((Default::default(), 0.0), |found| (found, body.volumes()[point]));
                strains.push(strain);
                for slope in &space.slopes(&gradient)[..count] {
                    slopes.extend(slope[..size].iter().map(|entry| entry * volume));
                }
            }
        }
        Self { space, strains, collapsed, slopes }
    }

    /// Calls `visit` with each point, its nodes with their shape gradients, and its slopes.
    #[inline(always)]
    fn each_point(
        &self,
        body: &Body,
        elements: Range<usize>,
        mut visit: impl FnMut(usize, &[usize], &[[f64; 3]], &[f64]),
    ) {
        let size = self.space.count() * self.space.dimension.pow(2);
        for element in elements {
            for (point, shapes) in body.points(element).zip(body.slopes(element)) {
                visit(
                    point,
                    &body.mesh.elements[element].nodes,
                    shapes,
                    &self.slopes[point * size..][..size],
                );
            }
        }
    }

    /// The nodal forces of ∂W/∂z = `gradients`, by point and variable.
    pub fn forces(&self, body: &Body, gradients: &[f64]) -> Vec<f64> {
        match body.dimension() {
            2 => self.forces_in::<2, 4>(body, gradients),
            _ => self.forces_in::<3, 9>(body, gradients),
        }
    }

    fn forces_in<const D: usize, const Q: usize>(
        &self,
        body: &Body,
        gradients: &[f64],
    ) -> Vec<f64> {
        let (mut forces, count) = (vec![[0.0; D]; body.mesh.nodes.len()], self.space.count());
        self.each_point(body, 0..body.mesh.elements.len(), |point, nodes, shapes, slopes| {
            let pairs = slopes.as_chunks::<Q>().0.iter().zip(&gradients[point * count..]);
            let stress = pairs.fold([0.0; Q], |sum, (slope, g)| from_fn(|e| sum[e] + g * slope[e]));
            for (&node, shape) in nodes.iter().zip(shapes) {
                let force = &mut forces[node];
                (0..Q).for_each(|e| force[e / D] += stress[e] * shape[e % D]);
            }
        });
        forces.into_flattened()
    }

    /// The transpose of [`Self::forces`], written to `gradients`.
    pub fn pull_back(&self, body: &Body, forces: &[f64], gradients: &mut [f64]) {
        match body.dimension() {
            2 => self.pull_back_in::<2, 4>(body, forces.as_chunks().0, gradients),
            _ => self.pull_back_in::<3, 9>(body, forces.as_chunks().0, gradients),
        }
    }

    fn pull_back_in<const D: usize, const Q: usize>(
        &self,
        body: &Body,
        forces: &[[f64; D]],
        gradients: &mut [f64],
    ) {
        let count = self.space.count();
        self.each_point(body, 0..body.mesh.elements.len(), |point, nodes, shapes, slopes| {
            let strain = nodes.iter().zip(shapes).fold([0.0; Q], |sum, (&node, shape)| {
                from_fn(|e| sum[e] + forces[node][e / D] * shape[e % D])
            });
            for (slope, g) in slopes.as_chunks::<Q>().0.iter().zip(&mut gradients[point * count..])
            {
                *g = (0..Q).map(|e| slope[e] * strain[e]).sum();
            }
        });
    }

    /// [`Self::forces`] of `width` laws at once, which stand together at each unknown.
    /// `gradients` gives theirs for some strains, in the same way.
    pub fn forces_of_many(
        &self,
        body: &Body,
        width: usize,
        gradients: &dyn Fn(&[Strain]) -> Vec<f64>,
    ) -> Vec<f64> {
        let (mut forces, total) = (vec![0.0; body.unknowns() * width], body.mesh.elements.len());
        let (batch, d) = (128_usize.div_ceil(body.points(0).len()), body.dimension());
        for elements in (0..total).step_by(batch).map(|first| first..total.min(first + batch)) {
            let points = body.points(elements.start).start..body.points(elements.end - 1).end;
            let gradients = gradients(&self.strains[points.clone()]);
            self.each_point(body, elements, |point, nodes, shapes, slopes| {
                let gradients = &gradients[(point - points.start) * self.space.count() * width..];
                for (&node, shape) in nodes.iter().zip(shapes) {
                    spread(
                        &mut forces[node * d * width..][..d * width],
                        &shape[..d],
                        slopes,
                        gradients,
                    );
                }
            });
        }
        forces
    }
}

/// Adds one point's share to the forces of one node, for many laws.
#[multiversion(targets("x86_64+avx2"))]
fn spread(forces: &mut [f64], shape: &[f64], slopes: &[f64], gradients: &[f64]) {
    let (d, width) = (shape.len(), forces.len() / shape.len());
    for (slope, gradients) in slopes.chunks(d * d).zip(gradients.chunks(width)) {
        for (row, forces) in slope.chunks(d).zip(forces.chunks_mut(width)) {
            let rate: f64 = row.iter().zip(shape).map(|(a, b)| a * b).sum();
            forces.iter_mut().zip(gradients).for_each(|(force, g)| *force += rate * g);
        }
    }
}
