//! The toy bar: a rod of varying section and the law ε = a σ + b σ², under the same losses as a mesh.

use crate::Result;
use crate::fit::gap::{Adam, Trainer};
use crate::loss::gap::{Filter, Landscape, Layout, Loss, LossOptions, Operator};
use crate::numerics::array::{Array, HostArray};
use crate::numerics::random::{Generator, generator, normal};
use rand::RngExt;
use rayon::prelude::*;

/// The true a and b.
pub const TRUTH: [f64; 2] = [1.0, 0.75];

/// The standard deviation of a displacement.
pub const NOISE: f64 = 0.005;

/// Elements, each of unit length.
const ELEMENTS: usize = 2000;

/// A residual has each inner node's force, then the two ends' reactions.
const ENTRIES: usize = ELEMENTS + 1;

/// The stress of the law (a, b) at `strain`, and its stiffness there.
pub fn response([a, b]: [f64; 2], strain: f64) -> (f64, f64) {
    let root = (a * a + 4.0 * b * strain).max(1e-6).sqrt();
    (2.0 * strain / (a + root), root.recip())
}

/// S = |4 (2x/L − 1)| + 1.
fn section(element: usize) -> f64 {
    (4.0 * ((2 * element + 1) as f64 / ELEMENTS as f64 - 1.0)).abs() + 1.0
}

/// Independent measurements of the bar, one a run. Its parameters are ln a and ln b.
pub struct Bar {
    /// By run, step and element.
    strains: HostArray,
    /// What the last draw added to the strains, and the last parameters.
    draw: HostArray,
    parameters: HostArray,
    noise: f64,
    filter: Filter,
    layout: Layout<HostArray>,
    /// The source of the draws.
    pub(crate) generator: Generator,
}

/// Takes a law, its run and step, and their strains, and fills some numbers.
type Visit<'a> = &'a (dyn Fn([f64; 2], [usize; 2], &[f64], &mut [f64]) + Sync);

/// The strains of white noise on the nodes.
fn noisy_strains(shape: [usize; 3], noise: f64, random: &mut Generator) -> HostArray {
    let mut strains = HostArray::zeros([shape[0], shape[1], shape[2], ELEMENTS]);
    for row in strains.data.chunks_mut(ELEMENTS) {
        let nodes: Vec<f64> = (0..=ELEMENTS).map(|_| noise * normal(random)).collect();
        row.iter_mut().zip(nodes.windows(2)).for_each(|(strain, ends)| *strain = ends[1] - ends[0]);
    }
    strains
}

impl Bar {
    /// `runs` measurements with `noise`, of `steps` equal steps up to a unit force.
    pub fn new(
        runs: usize,
        steps: usize,
        noise: f64,
        options: &LossOptions,
        seed: u64,
    ) -> Result<Self> {
        let force = |step: usize| (step + 1) as f64 / steps as f64;
        let exact = |k: usize| {
            let stress = force(k / ELEMENTS) / section(k % ELEMENTS);
            (TRUTH[0] + TRUTH[1] * stress) * stress
        };
        let exact =
            HostArray::new([1, steps, 1, ELEMENTS], (0..steps * ELEMENTS).map(exact).collect());
        let mut generator = generator(seed, 0);
        let strains = exact.plus(&noisy_strains([runs, steps, 1], noise, &mut generator));
        let free = |entry: usize| f64::from(entry < ELEMENTS - 1);
        let is_free = HostArray::new(
            [1, steps, 1, ENTRIES],
            (0..steps * ENTRIES).map(|k| free(k % ENTRIES)).collect(),
        );
        let forces = HostArray::new([1, steps, 1, 1], (0..steps).map(force).collect());
        let is_reaction = is_free.affine(-1.0, 1.0);
        let (loads, drawn) = (is_reaction.times(&forces), noise.max(1e-3 * NOISE));
        let layout = Layout {
            free: ELEMENTS - 1,
            sensor: HostArray::row(vec![0.0]),
            noise_share: HostArray::row(vec![(noise / drawn).powi(2)]),
            load_squares: HostArray::row(vec![loads.data.iter().map(|load| load * load).sum()]),
            is_free,
            is_reaction,
            loads,
            steps,
        };
        let nodes: Vec<_> = (1..ELEMENTS).map(|node| (0, [node as f64, 0.0, 0.0])).collect();
        let (filter, none) = (Filter::new(&nodes, options.alpha)?, HostArray::row(vec![0.0]));
        Ok(Self {
            strains,
            draw: none.clone(),
            parameters: none,
            noise: drawn,
            filter,
            layout,
            generator,
        })
    }

    /// Calls `visit` with the law and the strains of each run, step and row, and `size` numbers to fill.
    fn each(&self, strains: &HostArray, size: usize, visit: Visit) -> HostArray {
        let [runs, steps, rows, _] = strains.shape();
        let mut out = HostArray::zeros([runs.max(self.parameters.shape()[0]), steps, rows, size]);
        out.data.par_chunks_mut(size).enumerate().for_each(|(k, out)| {
            let (run, step) = (k / rows / steps, k / rows % steps);
            let law = [0, 1].map(|p| self.parameters.matrix(run, 0)[p].exp());
            visit(
                law,
                [run, step],
                &strains.matrix(run, step)[k % rows * ELEMENTS..][..ELEMENTS],
                out,
            );
        });
        out
    }

    fn forces(&mut self, parameters: &HostArray, added: &HostArray) -> HostArray {
        self.parameters = parameters.clone();
        self.each(&self.strains.plus(added), ENTRIES, &|law, _, strains, entries| {
            let force = |(element, &strain)| section(element) * response(law, strain).0;
            let forces: Vec<f64> = strains.iter().enumerate().map(force).collect();
            entries
                .iter_mut()
                .zip(forces.windows(2))
                .for_each(|(entry, pair)| *entry = pair[0] - pair[1]);
            entries[ELEMENTS - 1..].copy_from_slice(&[forces[0], forces[ELEMENTS - 1]]);
        })
    }

    /// ∂σ/∂a = −k σ and ∂σ/∂b = −k σ², with the stiffness k.
    fn pull(&self, strains: &HostArray, entries: &HostArray) -> HostArray {
        let by_step = self.each(strains, 2, &|law, [run, step], strains, gradient| {
            let entries = entries.matrix(run, step);
            for (element, &strain) in strains.iter().enumerate() {
                let ahead = entries[if element + 1 == ELEMENTS { ELEMENTS } else { element }];
                let behind =
                    if element == 0 { entries[ELEMENTS - 1] } else { -entries[element - 1] };
                let (stress, stiffness) = response(law, strain);
                let rate = -(ahead + behind) * section(element) * stiffness * stress;
                gradient[0] += rate * law[0];
                gradient[1] += rate * law[1] * stress;
            }
        });
        by_step.sum(crate::numerics::array::Axis::Step)
    }
}

impl Operator for Bar {
    type Array = HostArray;

    fn layout(&self) -> &Layout<HostArray> {
        &self.layout
    }

    fn residuals(&mut self, parameters: &HostArray) -> HostArray {
        self.forces(parameters, &HostArray::row(vec![0.0])).minus(&self.layout.loads)
    }

    fn disturbed(&mut self, parameters: &HostArray) -> HostArray {
        self.draw = noisy_strains([1; 3], self.noise, &mut self.generator);
        self.forces(parameters, &self.draw.clone()).minus(&self.layout.loads)
    }

    fn pull_back(&self, measured: &HostArray, disturbed: Option<&HostArray>) -> HostArray {
        let moved = disturbed.map(|entries| self.pull(&self.strains.plus(&self.draw), entries));
        moved.iter().fold(self.pull(&self.strains, measured), |sum, part| sum.plus(part))
    }

    fn perturbations(
        &mut self,
        parameters: &HostArray,
        draws: usize,
        linearised: bool,
    ) -> HostArray {
        let factor = if linearised { 1e-3 } else { 1.0 };
        let added = noisy_strains([1, 1, draws], factor * self.noise, &mut self.generator);
        let measured = self.forces(parameters, &HostArray::row(vec![0.0]));
        self.forces(parameters, &added).minus(&measured).scaled(factor.recip())
    }

    fn filter(&self, residuals: &HostArray, transposed: bool) -> HostArray {
        self.filter.apply(residuals, transposed)
    }
}

fn logarithms(laws: &[[f64; 2]]) -> HostArray {
    HostArray::new([laws.len(), 1, 1, 2], laws.as_flattened().iter().map(|p| p.ln()).collect())
}

/// The loss of each of `laws` on a `bar` of one run: the free nodes' part, the ends' part, and
/// their sum. Any covariance is that of the true law.
pub fn landscape(bar: Bar, options: &LossOptions, laws: &[[f64; 2]]) -> Vec<[f64; 3]> {
    let mut loss = Loss::new(bar, options);
    loss.refresh(&logarithms(&[TRUTH]), false);
    let draws = loss.operator.generator.clone();
    let score = |&law: &[f64; 2]| {
        loss.operator.generator = draws.clone();
        let score = loss.value(&logarithms(&[law]), options.draws);
        let (total, ends) = (score.total.data[0], score.reactions.data[0]);
        [total - ends, ends, total]
    };
    laws.iter().map(score).collect()
}

/// The law (a, b) of each run of `bar`, by Adam from a random start within a factor of two of one.
pub fn identify(mut bar: Bar, options: &LossOptions) -> Vec<[f64; 2]> {
    let start = |_| [(); 2].map(|()| bar.generator.random_range(-1.0..1.0_f64).exp2());
    let starts: Vec<[f64; 2]> = (0..bar.strains.shape()[0]).map(start).collect();
    let mut adam =
        Adam::new(Loss::new(bar, options), logarithms(&starts), HostArray::row(vec![1.0]), options);
    let ends = adam.advance(&[(1..=options.epochs).map(|epoch| options.rate(epoch)).collect()]);
    ends.into_iter().map(|(_, law)| [law[0].exp(), law[1].exp()]).collect()
}
