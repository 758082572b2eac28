//! The Gaussian filter G of the free nodal forces (eq. 25).

use crate::mesh::{Point, vector};
use crate::numerics::add_scaled;
use crate::numerics::array::{Array, HostArray};
use crate::{Error, Result};
use multiversion::{multiversion, target::target_cfg_f};
#[cfg(feature = "torch")]
use nalgebra_sparse::CsrMatrix;
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;
use std::collections::BTreeMap;

/// The kernel is cut at this many widths, where it has fallen to 10⁻⁴.
const REACH: f64 = 3.0;

/// The most weights that a filter may have.
const MOST_WEIGHTS: usize = 200_000_000;

/// Residuals that are filtered together.
const LANES: usize = 12;

/// Neighbouring entries that are filtered together, since they read nearly the same others.
const ROWS: usize = 4;

/// A row-normalised kernel exp(−d²/width²) within each group of entries.
#[derive(Debug, Clone)]
pub struct Filter {
    /// The symmetric kernel K in G = N⁻¹ K, and its row sums N.
    kernel: Vec<Band>,
    sums: Vec<f64>,
}

/// Up to [`ROWS`] rows of the kernel.
#[derive(Debug, Clone)]
struct Band {
    rows: Vec<usize>,
    columns: Vec<u32>,
    weights: Vec<[f64; ROWS]>,
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn convolve(kernel: &[Band], values: &[[f64; LANES]]) -> Vec<[f64; LANES]> {
    let fused = target_cfg_f!(target_feature = "fma");
    let mut out = vec![[0.0; LANES]; values.len()];
    for band in kernel {
        let [mut a, mut b, mut c, mut d] = [[0.0; LANES]; ROWS];
        for (&column, weights) in band.columns.iter().zip(&band.weights) {
            let values = &values[column as usize];
            add_scaled(fused, &mut a, weights[0], values);
            add_scaled(fused, &mut b, weights[1], values);
            add_scaled(fused, &mut c, weights[2], values);
            add_scaled(fused, &mut d, weights[3], values);
        }
        band.rows.iter().zip([a, b, c, d]).for_each(|(&row, sums)| out[row] = sums);
    }
    out
}

impl Band {
    /// Each row, column and weight.
    fn triplets(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let pairs = self.columns.iter().zip(&self.weights);
        pairs.flat_map(|(&j, weights)| {
            self.rows.iter().zip(weights).map(move |(&i, &weight)| (i, j as usize, weight))
        })
    }
}

impl Filter {
    /// The filter of the first entries of a residual, which have these groups and positions.
    pub fn new(entries: &[(usize, Point)], width: f64) -> Result<Self> {
        let items = entries.iter().zip(0..).map(|(entry, index)| GeomWithData::new(entry.1, index));
        let tree: RTree<GeomWithData<Point, usize>> = RTree::bulk_load(items.collect());
        // The tree lists neighbours together.
        let mut order: Vec<usize> = tree.iter().map(|item| item.data).collect();
        order.sort_by_key(|&entry| entries[entry].0);
        let groups = order.chunk_by(|&a, &b| entries[a].0 == entries[b].0);

        let (mut kernel, mut count) = (Vec::new(), 0);
        for rows in groups.flat_map(|group| group.chunks(ROWS)) {
            let mut weights = BTreeMap::<u32, [f64; ROWS]>::new();
            for (k, &row) in rows.iter().enumerate() {
                let (group, centre) = entries[row];
                let near = tree.locate_within_distance(centre, (REACH * width).powi(2));
                for other in near.filter(|other| entries[other.data].0 == group) {
                    // At zero width a node's distance from itself is not a number.
                    let scaled = (vector::distance(centre, *other.geom()) / width).max(0.0);
                    weights.entry(other.data as u32).or_default()[k] = (-scaled * scaled).exp();
                }
            }
            count += ROWS * weights.len();
            if count > MOST_WEIGHTS {
                return Err(Error::input(format!(
                    "the filter would have over {MOST_WEIGHTS} weights; lower `alpha` or coarsen the mesh"
                )));
            }
            let (columns, weights) = weights.into_iter().unzip();
            kernel.push(Band { rows: rows.to_vec(), columns, weights });
        }
        let mut sums = vec![0.0; entries.len()];
        kernel.iter().flat_map(Band::triplets).for_each(|(i, _, weight)| sums[i] += weight);
        Ok(Self { kernel, sums })
    }

    /// G for a residual of so many `entries`.
    #[cfg(feature = "torch")]
    pub fn matrix(&self, entries: usize) -> CsrMatrix<f64> {
        let mut matrix = nalgebra_sparse::CooMatrix::new(entries, entries);
        let triplets = self.kernel.iter().flat_map(Band::triplets).filter(|entry| entry.2 > 0.0);
        triplets.for_each(|(i, j, weight)| matrix.push(i, j, weight / self.sums[i]));
        (self.sums.len()..entries).for_each(|i| matrix.push(i, i, 1.0));
        CsrMatrix::from(&matrix)
    }

    /// G r or Gᵀ r.
    pub fn apply(&self, residuals: &HostArray, transposed: bool) -> HostArray {
        let (mut out, entries) = (residuals.clone(), residuals.shape()[3]);
        let normalise = |lanes: &mut [[f64; LANES]]| {
            lanes
                .iter_mut()
                .zip(&self.sums)
                .for_each(|(lanes, sum)| *lanes = lanes.map(|v| v / sum));
        };
        out.data.par_chunks_mut(LANES * entries).for_each(|rows| {
            let mut lanes = vec![[0.0; LANES]; self.sums.len()];
            for (lane, row) in rows.chunks(entries).enumerate() {
                lanes.iter_mut().zip(row).for_each(|(lanes, &value)| lanes[lane] = value);
            }
            if transposed {
                normalise(&mut lanes);
            }
            lanes = convolve(&self.kernel, &lanes);
            if !transposed {
                normalise(&mut lanes);
            }
            for (lane, row) in rows.chunks_mut(entries).enumerate() {
                row.iter_mut().zip(&lanes).for_each(|(value, lanes)| *value = lanes[lane]);
            }
        });
        out
    }
}
