//! ∂W/∂z at many strains, interpolated from a lattice that is fine where they are dense.

use super::{Lattice, Prepared};
use crate::physics::{Kinematics, Space, Strain};

/// The knots along each variable, for two variables and for three.
const KNOTS: [&[usize]; 2] = [&[63, 12], &[18, 9, 7]];

/// The readings for which a thickness under plane stress is kept.
pub const PATIENCE: usize = 10;

/// A multilinear interpolation. It can follow a kink of the law, as no polynomial can.
pub struct Interpolant {
    lattice: Lattice,
    /// Each strain's first node, and how far it lies towards the next.
    places: Vec<(u32, [f32; 3])>,
}

/// Ascending knots, spaced half by the rank and half by the size of `values`.
fn knots(mut values: Vec<f64>, count: usize) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let (low, high, last) = (values[0], values[values.len() - 1], (values.len() - 1) as f64);
    let span = (high - low).max(1e-9);
    let heights: Vec<f64> =
        values.iter().zip(0..).map(|(v, k)| (v - low) / span + f64::from(k) / last).collect();
    let knot = |k: usize| {
        let share = k as f64 / (count - 1) as f64;
        let rank = heights.partition_point(|&height| height < 2.0 * share - 1e-9);
        // The slope keeps equal values apart.
        values[rank.min(values.len() - 1)] + 1e-6 * span * share
    };
    (0..count).map(knot).collect()
}

impl Interpolant {
    /// `None` if a lattice would not be much smaller than `strains`.
    pub fn new(strains: &[Strain], space: Space, kinematics: Kinematics) -> Option<Self> {
        let counts = *KNOTS.get(space.count() - 2)?;
        let total: usize = counts.iter().product();
        (strains.len() > 3 * total).then_some(())?;
        let along =
            |(k, &count): (usize, &usize)| knots(strains.iter().map(|z| z[k]).collect(), count);
        let mut lattice =
            Lattice::new(counts.iter().enumerate().map(along).collect(), space, kinematics);
        lattice.nodes.patience = PATIENCE;
        let place = |z: &Strain| {
            let (mut first, mut fractions) = (0, [0.0; 3]);
            for (k, knots) in lattice.knots.iter().enumerate() {
                let cell = knots[1..knots.len() - 1].partition_point(|&knot| knot <= z[k]);
                first += cell * lattice.stride(k);
                fractions[k] = ((z[k] - knots[cell]) / (knots[cell + 1] - knots[cell])) as f32;
            }
            (first as u32, fractions)
        };
        Some(Self { places: strains.iter().map(place).collect(), lattice })
    }

    /// Calls `visit` with each strain, and the `C` nodes around it with their weights.
    #[inline(always)]
    fn each<const N: usize, const C: usize>(
        &self,
        mut visit: impl FnMut(usize, [(usize, f64); C]),
    ) {
        let strides: [usize; N] = std::array::from_fn(|k| self.lattice.stride(k));
        for (site, &(first, fractions)) in self.places.iter().enumerate() {
            let mut corners = [(first as usize, 1.0); C];
            for k in 0..N {
                for c in 0..1 << k {
                    let ((node, weight), fraction) = (corners[c], f64::from(fractions[k]));
                    corners[c + (1 << k)] = (node + strides[k], weight * fraction);
                    corners[c].1 = weight - weight * fraction;
                }
            }
            visit(site, corners);
        }
    }

    fn spread<const N: usize, const C: usize>(&self, values: &[[f64; N]]) -> Vec<f64> {
        let mut spread = Vec::with_capacity(self.places.len());
        self.each::<N, C>(|_, corners| {
            let add = |sum: [f64; N], (node, weight): (usize, f64)| {
                std::array::from_fn(|k| sum[k] + weight * values[node][k])
            };
            spread.push(corners.into_iter().fold([0.0; N], add));
        });
        spread.into_flattened()
    }

    fn collect<const N: usize, const C: usize>(&self, values: &[[f64; N]]) -> Vec<f64> {
        let mut sums = vec![[0.0; N]; KNOTS[N - 2].iter().product()];
        self.each::<N, C>(|site, corners| {
            let values = values[site];
            for (node, weight) in corners {
                (0..N).for_each(|k| sums[node][k] += weight * values[k]);
            }
        });
        sums.into_flattened()
    }

    /// As [`Sites::gradients`](super::Sites::gradients).
    pub fn gradients(&mut self, law: &Prepared) -> Vec<f64> {
        let values = self.lattice.nodes.gradients(law);
        match self.lattice.knots.len() {
            2 => self.spread::<2, 4>(values.as_chunks().0),
            _ => self.spread::<3, 8>(values.as_chunks().0),
        }
    }

    /// As [`Sites::pull_back`](super::Sites::pull_back).
    pub fn pull_back(&self, law: &Prepared, weights: &[f64]) -> Vec<f64> {
        let weights = match self.lattice.knots.len() {
            2 => self.collect::<2, 4>(weights.as_chunks().0),
            _ => self.collect::<3, 8>(weights.as_chunks().0),
        };
        self.lattice.nodes.pull_back(law, &weights)
    }
}
