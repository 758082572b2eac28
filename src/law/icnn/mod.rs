//! An input-convex network N(y) of dense softplus layers, evaluated for a batch of samples.
//!
//! Arguments and results are column-major matrices with one row a sample. A dot marks a derivative
//! along a direction ẏ of the inputs.

mod lanes;

use crate::numerics::{Float, softplus};
use lanes::{Half, LANES, Lanes, Packed, add_bend, add_outer, blocks, columns};

/// One affine map.
#[derive(Debug, Clone)]
pub struct Layer<T> {
    pub inputs: usize,
    pub outputs: usize,
    /// inputs × outputs.
    pub weights: Vec<T>,
    pub biases: Vec<T>,
    forward: Packed<T>,
    backward: Packed<T>,
}

/// The layers, with a softplus after each but the last, which has one output.
#[derive(Debug, Clone)]
pub struct Icnn<T> {
    pub layers: Vec<Layer<T>>,
}

/// What one pass through the network and back leaves behind.
#[derive(Default)]
pub struct Tape<T> {
    samples: usize,
    /// Each layer's input h.
    activations: Vec<Vec<Lanes<T>>>,
    /// The slope σ of each hidden layer's softplus.
    slopes: Vec<Vec<Lanes<T>>>,
    /// δ = ∂N/∂a for each layer's output a, before its softplus.
    adjoints: Vec<Vec<Lanes<T>>>,
    /// N.
    pub values: Vec<T>,
    /// ∂N/∂y.
    pub gradients: Vec<T>,
}

/// The derivatives of a pass along one direction.
#[derive(Default)]
pub struct Tangent<T> {
    /// ḣ for each layer.
    activations: Vec<Vec<Lanes<T>>>,
    /// ȧ for each hidden layer.
    outputs: Vec<Vec<Lanes<T>>>,
}

impl<T: Float> Layer<T> {
    /// The map with these `weights` into each output in turn.
    pub fn new(weights: Vec<T>, biases: Vec<T>) -> Self {
        let (inputs, outputs) = (weights.len() / biases.len(), biases.len());
        let forward = Packed::new(inputs, outputs, |i, o| weights[o * inputs + i], &biases);
        let backward = Packed::new(outputs, inputs, |o, i| weights[o * inputs + i], &[]);
        Self { inputs, outputs, weights, biases, forward, backward }
    }
}

impl<T: Float> Icnn<T> {
    /// N and its gradient at `inputs`, of which there is at least one.
    pub fn evaluate(&self, inputs: Vec<T>) -> Tape<T> {
        let mut tape = Tape::default();
        self.replay(&inputs, &mut tape);
        tape
    }

    /// [`Self::evaluate`] in the memory of an earlier pass.
    pub fn replay(&self, inputs: &[T], tape: &mut Tape<T>) {
        let (hidden, mut scratch) = (self.layers.len() - 1, Vec::new());
        tape.samples = inputs.len() / self.layers[0].inputs;
        tape.activations.resize(hidden + 1, Vec::new());
        tape.slopes.resize(hidden, Vec::new());
        tape.adjoints.resize(hidden + 1, Vec::new());
        tape.activations[0] = blocks(inputs, self.layers[0].inputs);
        tape.adjoints[hidden].resize(tape.samples.div_ceil(LANES), [T::of(1.0); LANES]);
        for (l, slopes) in tape.slopes.iter_mut().enumerate() {
            let (inputs, outputs) = tape.activations.split_at_mut(l + 1);
            self.layers[l].forward.apply(&inputs[l], true, &mut outputs[0]);
            slopes.resize(outputs[0].len(), [T::of(0.0); LANES]);
            softplus(outputs[0].as_flattened_mut(), slopes.as_flattened_mut());
        }
        self.layers[hidden].forward.apply(&tape.activations[hidden], true, &mut scratch);
        tape.values = columns(&scratch, tape.samples);
        for l in (0..hidden).rev() {
            let (below, above) = tape.adjoints.split_at_mut(l + 1);
            self.layers[l + 1].backward.apply_gated(&above[0], &tape.slopes[l], &mut below[l]);
        }
        self.layers[0].backward.apply(&tape.adjoints[0], false, &mut scratch);
        tape.gradients = columns(&scratch, tape.samples);
    }

    /// The pass differentiated along ẏ = `directions`.
    pub fn tangent(&self, tape: &Tape<T>, directions: Vec<T>) -> Tangent<T> {
        let mut tangent = Tangent::default();
        self.turn(tape, &directions, &mut tangent);
        tangent
    }

    /// [`Self::tangent`] in the memory of an earlier one.
    pub fn turn(&self, tape: &Tape<T>, directions: &[T], tangent: &mut Tangent<T>) {
        let Tangent { activations, outputs } = tangent;
        activations.resize(self.layers.len(), Vec::new());
        outputs.resize(tape.slopes.len(), Vec::new());
        activations[0] = blocks(directions, self.layers[0].inputs);
        for (l, slopes) in tape.slopes.iter().enumerate() {
            let (below, above) = activations.split_at_mut(l + 1);
            self.layers[l].forward.apply_both(&below[l], slopes, [&mut outputs[l], &mut above[0]]);
        }
    }

    /// uᵀ ∇²N v for each sample.
    pub fn curvature(&self, tape: &Tape<T>, u: &Tangent<T>, v: &Tangent<T>) -> Vec<T> {
        let mut by_neuron = vec![[T::of(0.0); LANES]; tape.slopes[0].len()];
        for (l, slopes) in tape.slopes.iter().enumerate() {
            let [adjoints, slopes, u, v] =
                [&tape.adjoints[l], slopes, &u.outputs[l], &v.outputs[l]].map(|a| a.as_flattened());
            add_bend(by_neuron.as_flattened_mut(), adjoints, slopes, u, v);
        }
        let add = |a: Lanes<T>, b: &Lanes<T>| std::array::from_fn(|lane| a[lane] + b[lane]);
        let sum = |block: &[Lanes<T>]| block.iter().fold([T::of(0.0); LANES], add);
        by_neuron.chunks(self.layers[0].outputs).flat_map(sum).take(tape.samples).collect()
    }

    /// Visits δ̇ of each layer, from the last. Then ∂(∇N · ẏ)/∂W = hᵀ δ̇ + ḣᵀ δ and ∂(∇N · ẏ)/∂b = δ̇.
    fn adjoint_tangents(
        &self,
        tape: &Tape<T>,
        tangent: &Tangent<T>,
        visit: &mut dyn FnMut(usize, &[Lanes<T>]),
    ) {
        let (mut rates, mut below) =
            (vec![[T::of(0.0); LANES]; tape.samples.div_ceil(LANES)], Vec::new());
        for (l, slopes) in tape.slopes.iter().enumerate().rev() {
            visit(l + 1, &rates);
            let layer = [&tape.adjoints[l][..], slopes, &tangent.outputs[l]];
            self.layers[l + 1].backward.pull(&rates, layer, &mut below);
            std::mem::swap(&mut rates, &mut below);
        }
        visit(0, &rates);
    }

    /// ∂(∇N · ẏ)/∂θ for each sample, as a samples × parameters matrix. θ is each layer's weights,
    /// then its biases.
    pub fn sensitivities(&self, tape: &Tape<T>, tangent: &Tangent<T>) -> Vec<T> {
        let (n, mut rates) = (tape.samples, vec![Vec::new(); self.layers.len()]);
        self.adjoint_tangents(tape, tangent, &mut |l, own| rates[l] = columns(own, n));
        let count: usize =
            self.layers.iter().map(|layer| layer.weights.len() + layer.outputs).sum();
        let mut matrix = Vec::with_capacity(n * count);
        for (l, rates) in rates.iter().enumerate() {
            let [adjoints, inputs, dots] =
                [&tape.adjoints[l], &tape.activations[l], &tangent.activations[l]]
                    .map(|a| columns(a, n));
            for (rate, adjoint) in rates.chunks(n).zip(adjoints.chunks(n)) {
                for (h, dot) in inputs.chunks(n).zip(dots.chunks(n)) {
                    let pairs = h.iter().zip(rate).zip(dot.iter().zip(adjoint));
                    matrix.extend(
                        pairs.map(|((&h, &rate), (&dot, &adjoint))| h * rate + dot * adjoint),
                    );
                }
            }
            matrix.extend_from_slice(rates);
        }
        matrix
    }

    /// Adds [`Self::sensitivities`] to `sums`, where each parameter has eight partial sums over
    /// the samples. The padding of a block adds nothing, since its ẏ is zero.
    pub fn add_gradient(&self, tape: &Tape<T>, tangent: &Tangent<T>, sums: &mut [Half<T>]) {
        let mut end = sums.len();
        self.adjoint_tangents(tape, tangent, &mut |l, rates| {
            let Layer { inputs, outputs, .. } = self.layers[l];
            end -= (inputs + 1) * outputs;
            let below = [&tape.activations[l][..], &tangent.activations[l]];
            add_outer(
                &mut sums[end..][..(inputs + 1) * outputs],
                inputs,
                below,
                [rates, &tape.adjoints[l]],
            );
        });
    }
}
