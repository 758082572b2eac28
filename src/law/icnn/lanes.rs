//! The loops of a network, over blocks of samples that fill vector registers.
//!
//! An array holds each block in turn, and in a block each neuron in turn.

use crate::numerics::{Float, add_product, add_scaled};
use multiversion::{multiversion, target::target_cfg_f};

/// The samples in a block.
pub const LANES: usize = 16;

/// Those in one vector register of single precision.
const HALF: usize = LANES / 2;

/// Outputs that are summed together.
const TILE: usize = 4;

/// One neuron's values in one block.
pub type Lanes<T> = [T; LANES];

/// Half of them.
pub type Half<T> = [T; HALF];

/// A matrix, stored in the order in which [`Packed::apply`] reads it.
#[derive(Debug, Clone)]
pub struct Packed<T> {
    inputs: usize,
    outputs: usize,
    /// For each tile of outputs: its biases, then its weights from each input.
    tiles: Vec<[T; TILE]>,
}

impl<T: Float> Packed<T> {
    /// The map with `weight(input, output)`, and `biases` unless they are empty.
    pub fn new(
        inputs: usize,
        outputs: usize,
        weight: impl Fn(usize, usize) -> T,
        biases: &[T],
    ) -> Self {
        let mut tiles = vec![[T::of(0.0); TILE]; outputs.div_ceil(TILE) * (inputs + 1)];
        for output in 0..outputs {
            let tile = &mut tiles[output / TILE * (inputs + 1)..][..=inputs];
            tile[0][output % TILE] = biases.get(output).copied().unwrap_or(T::of(0.0));
            tile[1..]
                .iter_mut()
                .enumerate()
                .for_each(|(i, w)| w[output % TILE] = weight(i, output));
        }
        Self { inputs, outputs, tiles }
    }

    /// Makes `to` as long as the map of `from`.
    fn fitted<'a>(&self, from: &[Lanes<T>], to: &'a mut Vec<Lanes<T>>) -> &'a mut [Half<T>] {
        to.resize(from.len() / self.inputs * self.outputs, [T::of(0.0); LANES]);
        to.as_flattened_mut().as_chunks_mut().0
    }

    /// Writes the map of `from` to `to`, with the biases if `biased`.
    pub fn apply(&self, from: &[Lanes<T>], biased: bool, to: &mut Vec<Lanes<T>>) {
        let to = self.fitted(from, to);
        apply(
            self,
            from,
            T::of(biased.into()),
            #[inline(always)]
            |at, sums| to[at] = sums,
        );
    }

    /// Writes the linear map of `from`, times `slopes`, to `to`.
    pub fn apply_gated(&self, from: &[Lanes<T>], slopes: &[Lanes<T>], to: &mut Vec<Lanes<T>>) {
        let (to, slopes) = (self.fitted(from, to), halves(slopes));
        apply(
            self,
            from,
            T::of(0.0),
            #[inline(always)]
            |at, sums| to[at] = times(sums, slopes[at]),
        );
    }

    /// The same, with the map itself written to `ungated`.
    pub fn apply_both(
        &self,
        from: &[Lanes<T>],
        slopes: &[Lanes<T>],
        [ungated, to]: [&mut Vec<Lanes<T>>; 2],
    ) {
        let (ungated, to) = (self.fitted(from, ungated), self.fitted(from, to));
        let slopes = halves(slopes);
        apply(
            self,
            from,
            T::of(0.0),
            #[inline(always)]
            |at, sums| {
                (ungated[at], to[at]) = (sums, times(sums, slopes[at]));
            },
        );
    }

    /// Writes δ̇ = ė σ + δ (1 − σ) ȧ to `to`, where ė is the linear map of `from`, and `layer` holds
    /// δ, σ and ȧ.
    pub fn pull(&self, from: &[Lanes<T>], layer: [&[Lanes<T>]; 3], to: &mut Vec<Lanes<T>>) {
        let (to, [adjoints, slopes, outputs]) = (self.fitted(from, to), layer.map(halves));
        apply(
            self,
            from,
            T::of(0.0),
            #[inline(always)]
            |at, rates| {
                let (bends, slopes) = (times(adjoints[at], outputs[at]), slopes[at]);
                let mut sums = bends;
                (0..HALF).for_each(|k| sums[k] += (rates[k] - bends[k]) * slopes[k]);
                to[at] = sums;
            },
        );
    }
}

#[inline(always)]
fn halves<T>(blocks: &[Lanes<T>]) -> &[Half<T>] {
    blocks.as_flattened().as_chunks().0
}

#[inline(always)]
fn times<T: Float>(mut a: Half<T>, b: Half<T>) -> Half<T> {
    (0..HALF).for_each(|k| a[k] *= b[k]);
    a
}

/// Hands each half of each output to `finish`, with its place, while it is still in a register.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2+fma"))]
fn apply<T: Float, F: FnMut(usize, Half<T>)>(
    matrix: &Packed<T>,
    from: &[Lanes<T>],
    bias: T,
    mut finish: F,
) {
    let (fused, outputs) = (target_cfg_f!(target_feature = "fma"), matrix.outputs);
    for (block, from) in from.chunks(matrix.inputs).enumerate() {
        for (index, tile) in matrix.tiles.chunks(matrix.inputs + 1).enumerate() {
            let place = (2 * (block * outputs + index * TILE), outputs - index * TILE);
            // The sums must fit in eight registers.
            if size_of::<T>() == 4 {
                apply_tile::<T, LANES, 0>(fused, tile, from, bias, place, &mut finish);
            } else {
                apply_tile::<T, HALF, 0>(fused, tile, from, bias, place, &mut finish);
                apply_tile::<T, HALF, HALF>(fused, tile, from, bias, place, &mut finish);
            }
        }
    }
}

/// `N` lanes from the `FIRST` of a tile that starts at `place`, of whose outputs `count` are real.
#[inline(always)]
fn apply_tile<T: Float, const N: usize, const FIRST: usize>(
    fused: bool,
    tile: &[[T; TILE]],
    from: &[Lanes<T>],
    bias: T,
    (place, count): (usize, usize),
    finish: &mut impl FnMut(usize, Half<T>),
) {
    let start = |k: usize| [tile[0][k] * bias; N];
    let (mut a, mut b, mut c, mut d) = (start(0), start(1), start(2), start(3));
    for (weights, values) in tile[1..].iter().zip(from) {
        let values = &values[FIRST..FIRST + N];
        add_scaled(fused, &mut a, weights[0], values);
        add_scaled(fused, &mut b, weights[1], values);
        add_scaled(fused, &mut c, weights[2], values);
        add_scaled(fused, &mut d, weights[3], values);
    }
    for (k, sums) in [a, b, c, d].iter().enumerate() {
        for (half, &sums) in sums.as_chunks().0.iter().enumerate() {
            if k < count {
                finish(place + 2 * k + FIRST / HALF + half, sums);
            }
        }
    }
}

/// Adds h δ̇ + ḣ δ to the `sums` of a layer's weights, and δ̇ to those of its biases, which follow.
/// `below` holds h and ḣ, and `above` δ̇ and δ.
#[multiversion(targets("x86_64+avx2+fma"))]
pub fn add_outer<T: Float>(
    sums: &mut [Half<T>],
    inputs: usize,
    below: [&[Lanes<T>]; 2],
    above: [&[Lanes<T>]; 2],
) {
    let (fused, outputs) = (target_cfg_f!(target_feature = "fma"), sums.len() / (inputs + 1));
    let (weights, biases) = sums.split_at_mut(inputs * outputs);
    for block in 0..below[0].len() / inputs {
        let [values, dots] = below.map(|array| &array[block * inputs..][..inputs]);
        let [rates, adjoints] = above.map(|array| &array[block * outputs..][..outputs]);
        for (bias, rate) in biases.iter_mut().zip(rates) {
            let mut added = *bias;
            (0..HALF).for_each(|k| added[k] += rate[k] + rate[k + HALF]);
            *bias = added;
        }
        // Two outputs at a time share their loads.
        for (pair, rows) in weights.chunks_mut(2 * inputs).enumerate() {
            let (first, second) = rows.split_at_mut(inputs);
            let factors = |output: usize| [rates[output], adjoints[output]];
            let (own, next) = (factors(2 * pair), factors((2 * pair + 1).min(outputs - 1)));
            let inputs = first.iter_mut().zip(values.iter().zip(dots));
            if second.is_empty() {
                inputs.for_each(|(sum, (h, dot))| *sum = added(fused, *sum, [*h, *dot], &own));
                continue;
            }
            for ((sum, (h, dot)), other) in inputs.zip(second) {
                // Keeps the compiler from vectorising across inputs rather than lanes.
                std::hint::black_box(());
                let input = [*h, *dot];
                (*sum, *other) =
                    (added(fused, *sum, input, &own), added(fused, *other, input, &next));
            }
        }
    }
}

/// `sum` plus the products of `a` and `b`, folded into half their lanes.
#[inline(always)]
fn added<T: Float>(fused: bool, mut sum: Half<T>, a: [Lanes<T>; 2], b: &[Lanes<T>; 2]) -> Half<T> {
    for (k, sum) in sum.iter_mut().enumerate() {
        for lane in [k, k + HALF] {
            *sum = add_product(fused, a[0][lane], b[0][lane], *sum);
            *sum = add_product(fused, a[1][lane], b[1][lane], *sum);
        }
    }
    sum
}

/// sum += δ (1 − σ) a b, the softplus's share of a second derivative.
#[multiversion(targets("x86_64+avx2+fma"))]
pub fn add_bend<T: Float>(sum: &mut [T], adjoints: &[T], slopes: &[T], a: &[T], b: &[T]) {
    for ((((sum, &adjoint), &slope), &a), &b) in
        sum.iter_mut().zip(adjoints).zip(slopes).zip(a).zip(b)
    {
        *sum += adjoint * (T::of(1.0) - slope) * a * b;
    }
}

/// The blocks of a column-major matrix with `columns` neurons, padded with zeros.
pub fn blocks<T: Float>(matrix: &[T], columns: usize) -> Vec<Lanes<T>> {
    let samples = matrix.len() / columns;
    let mut blocks = vec![[T::of(0.0); LANES]; samples.div_ceil(LANES) * columns];
    for (k, column) in matrix.chunks(samples).enumerate() {
        let (whole, rest) = column.as_chunks::<LANES>();
        whole.iter().enumerate().for_each(|(block, lanes)| blocks[block * columns + k] = *lanes);
        if !rest.is_empty() {
            blocks[whole.len() * columns + k][..rest.len()].copy_from_slice(rest);
        }
    }
    blocks
}

/// The inverse of [`blocks`].
pub fn columns<T: Float>(blocks: &[Lanes<T>], samples: usize) -> Vec<T> {
    let count = blocks.len() / samples.div_ceil(LANES);
    let mut matrix = Vec::with_capacity(blocks.len() * LANES);
    for k in 0..count {
        blocks[k..].iter().step_by(count).for_each(|lanes| matrix.extend_from_slice(lanes));
        matrix.truncate((k + 1) * samples);
    }
    matrix
}
