//! Monte-Carlo draws of the forces of an isotropic sheet, with the law read from a table and
//! several draws in each vector instruction.

use crate::numerics::add_scaled;
use crate::physics::fixed::{COLLAPSED, Lattice, Prepared};
use crate::physics::{Body, Kinematics, Space, Strain};
use multiversion::multiversion;
use std::array::from_fn;
use std::ops::Range;

/// Draws that are computed together.
pub const LANES: usize = 8;

/// Elements that are computed together.
const BATCH: usize = 32;

/// Nodes along j − 1 and along the distortion √(tr C/j − 2).
const NODES: [usize; 2] = [48, 32];

/// One number of each draw.
pub type Lanes = [f32; LANES];

/// The variables that a table suits.
pub const SHEET: Space = Space { dimension: 2, directional: false };

/// An even lattice over the visited strains, extrapolated linearly.
pub struct Table {
    lattice: Lattice,
    low: f64,
    spacing: [f64; 2],
}

/// A law's ∂W/∂z on a [`Table`].
pub struct Tabulated {
    /// For each cell, both gradients' bilinear coefficients of 1, y, x and x y, over `unit`.
    cells: Vec<Lanes>,
    low: f32,
    densities: [f32; 2],
    pub unit: f64,
}

impl Table {
    /// The table that holds `strains`, with a margin for noise that moves a strain by `margin`.
    pub fn new<'s>(
        strains: impl Iterator<Item = &'s Strain>,
        margin: f64,
        kinematics: Kinematics,
    ) -> Self {
        let (low, high, distortion) = strains.fold((0.0_f64, 0.0_f64, 0.0_f64), |bounds, z| {
            (bounds.0.min(z[0]), bounds.1.max(z[0]), bounds.2.max(z[1].sqrt()))
        });
        let low = (low - margin).max(COLLAPSED - 1.0);
        let spacing = [
            (high + margin - low) / (NODES[0] - 1) as f64,
            (distortion + margin) / (NODES[1] - 1) as f64,
        ];
        let knots = vec![
            (0..NODES[0]).map(|i| low + i as f64 * spacing[0]).collect(),
            (0..NODES[1]).map(|j| (j as f64 * spacing[1]).powi(2)).collect(),
        ];
        Self { lattice: Lattice::new(knots, SHEET, kinematics), low, spacing }
    }

    /// `None` if the law is undefined at a node.
    pub fn of(&mut self, law: &Prepared) -> Option<Tabulated> {
        let values = self.lattice.nodes.gradients(law);
        let unit = values.iter().map(|g| g.abs()).sum::<f64>() / values.len() as f64;
        let cell = |n: usize| -> Lanes {
            from_fn(|lane| {
                let [a, b, c, d] =
                    [0, 1, NODES[0], NODES[0] + 1].map(|k| values[2 * (n + k) + lane % 2]);
                ([a, c - a, b - a, a - b - c + d][lane / 2] / unit) as f32
            })
        };
        let cells = (0..NODES[0] * (NODES[1] - 1) - 1).map(cell).collect();
        let densities = self.spacing.map(|spacing| spacing.recip() as f32);
        unit.is_normal().then_some(Tabulated { cells, low: self.low as f32, densities, unit })
    }
}

/// The forces f(u + b) in units of the table, by node and axis, for the draws b = `noise`.
/// A point that a draw collapses keeps its measured strain.
#[multiversion(targets("x86_64+avx2"))]
pub fn forces(
    law: &Tabulated,
    body: &Body,
    field: &[f64],
    noise: &[[Lanes; 2]],
) -> Vec<[Lanes; 2]> {
    let mut forces = vec![[[0.0; LANES]; 2]; noise.len()];
    let (mut batch, total) = (Batch::default(), body.mesh.elements.len());
    for first in (0..total).step_by(BATCH) {
        let elements = first..total.min(first + BATCH);
        batch.gather(body, elements.clone(), field, noise);
        batch.place(law);
        batch.look_up(law);
        batch.stress();
        batch.scatter(body, elements, &mut forces);
    }
    forces
}

/// Some points under each draw. Every stage is a loop of its own, which the compiler vectorises.
#[derive(Default)]
struct Batch {
    /// ∇u of the measured field.
    measured: [Vec<Lanes>; 4],
    /// ∇b, then ∇(u + b), then P.
    tensors: [Vec<Lanes>; 4],
    /// The coordinates in the table, then ∂W/∂z there.
    pairs: [Vec<Lanes>; 2],
}

#[inline(always)]
fn growth(h: [f32; 4]) -> f32 {
    h[0] + h[3] + h[0] * h[3] - h[1] * h[2]
}

/// 1/j and tr C/j − 2.
#[inline(always)]
fn distortion(h: [f32; 4]) -> (f32, f32) {
    let (area, least) = (1.0 + growth(h), COLLAPSED as f32);
    let inverse = 1.0 / if area > least { area } else { least };
    (inverse, ((h[0] - h[3]) * (h[0] - h[3]) + (h[1] + h[2]) * (h[1] + h[2])) * inverse)
}

/// Equally long slices, which need no checks of their bounds.
#[inline(always)]
fn flat<const N: usize>(arrays: &mut [Vec<Lanes>; N], length: usize) -> [&mut [f32]; N] {
    arrays.each_mut().map(|array| &mut array.as_flattened_mut()[..length])
}

impl Batch {
    #[inline(always)]
    fn gather(&mut self, body: &Body, elements: Range<usize>, field: &[f64], noise: &[[Lanes; 2]]) {
        self.measured.iter_mut().chain(&mut self.tensors).for_each(Vec::clear);
        for element in elements {
            for shapes in body.slopes(element) {
                let (mut measured, mut added) = ([0.0; 4], [[0.0; LANES]; 4]);
                for (&node, shape) in body.mesh.elements[element].nodes.iter().zip(shapes) {
                    let (u, b) = (&field[2 * node..][..2], &noise[node]);
                    for e in 0..4 {
                        measured[e] += u[e / 2] * shape[e % 2];
                        add_scaled(false, &mut added[e], shape[e % 2] as f32, &b[e / 2]);
                    }
                }
                for e in 0..4 {
                    self.measured[e].push([measured[e] as f32; LANES]);
                    self.tensors[e].push(added[e]);
                }
            }
        }
        self.pairs.iter_mut().for_each(|pair| pair.resize(self.tensors[0].len(), [0.0; LANES]));
    }

    #[inline(always)]
    fn place(&mut self, law: &Tabulated) {
        let (count, low, densities) = (LANES * self.pairs[0].len(), law.low, law.densities);
        let ([m0, m1, m2, m3], [h0, h1, h2, h3]) =
            (flat(&mut self.measured, count), flat(&mut self.tensors, count));
        let [x, y] = flat(&mut self.pairs, count);
        for i in 0..count {
            let (own, moved) = ([m0[i], m1[i], m2[i], m3[i]], [h0[i], h1[i], h2[i], h3[i]]);
            let sum = |part: f32| {
                [
                    own[0] + part * moved[0],
                    own[1] + part * moved[1],
                    own[2] + part * moved[2],
                    own[3] + part * moved[3],
                ]
            };
            let h = sum(f32::from(1.0 + growth(sum(1.0)) > COLLAPSED as f32));
            [h0[i], h1[i], h2[i], h3[i]] = h;
            (x[i], y[i]) =
                ((growth(h) - low) * densities[0], distortion(h).1.sqrt() * densities[1]);
        }
    }

    #[inline(always)]
    fn look_up(&mut self, law: &Tabulated) {
        let count = LANES * self.pairs[0].len();
        let [x, y] = flat(&mut self.pairs, count);

        let [cells, ..] = flat(&mut self.measured, count);
        for i in 0..count {
            let corner = |x: f32, nodes: usize| {
                let (x, last) = (if x > 0.0 { x } else { 0.0 }, (nodes - 2) as f32);
                (if x < last { x } else { last }).floor()
            };
            let (column, row) = (corner(x[i], NODES[0]), corner(y[i], NODES[1]));
            // Adding 2²³ leaves a whole number in the last bits.
            (cells[i], x[i], y[i]) =
                (column + row * NODES[0] as f32 + 8_388_608.0, x[i] - column, y[i] - row);
        }
        for i in 0..count {
            let (c, across, up) = (&law.cells[(cells[i].to_bits() & 0xffff) as usize], x[i], y[i]);
            let edges: [f32; 4] = from_fn(|k| c[k] + across * c[k + 4]);
            (x[i], y[i]) = (edges[0] + up * edges[2], edges[1] + up * edges[3]);
        }
    }

    /// P = g₀ cof F + g₁ (2 (F − cof F) − z₁ cof F)/j.
    #[inline(always)]
    fn stress(&mut self) {
        let count = LANES * self.pairs[0].len();
        let ([h0, h1, h2, h3], [g0, g1]) =
            (flat(&mut self.tensors, count), flat(&mut self.pairs, count));
        for i in 0..count {
            let h = [h0[i], h1[i], h2[i], h3[i]];
            let (inverse, distortion) = distortion(h);
            let (pressure, shear) = (g0[i] - g1[i] * inverse * distortion, 2.0 * g1[i] * inverse);
            let (difference, sum) = (shear * (h[0] - h[3]), shear * (h[1] + h[2]));
            (h0[i], h1[i]) = (pressure * (1.0 + h[3]) + difference, sum - pressure * h[2]);
            (h2[i], h3[i]) = (sum - pressure * h[1], pressure * (1.0 + h[0]) - difference);
        }
    }

    #[inline(always)]
    fn scatter(&self, body: &Body, elements: Range<usize>, forces: &mut [[Lanes; 2]]) {
        let first = body.points(elements.start).start;
        for element in elements {
            for (point, shapes) in body.points(element).zip(body.slopes(element)) {
                let (volume, [a, b, c, d]) = (body.volumes()[point], &self.tensors);
                let stress =
                    [a[point - first], b[point - first], c[point - first], d[point - first]];
                for (&node, shape) in body.mesh.elements[element].nodes.iter().zip(shapes) {
                    let mut force = forces[node];
                    for e in 0..4 {
                        add_scaled(
                            false,
                            &mut force[e / 2],
                            (shape[e % 2] * volume) as f32,
                            &stress[e],
                        );
                    }
                    forces[node] = force;
                }
            }
        }
    }
}
