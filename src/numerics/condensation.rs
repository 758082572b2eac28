//! Static condensation of a stiffness K, and of a misfit's metric A along with it.
//!
//! Let D extend values of the kept unknowns to the field with K D = 0 on all others. Condensing
//! gives Dᵀ K D and Dᵀ A D without forming D, for about four Cholesky factorisations of K. The
//! saddle-point system [A, K; K, 0] would cost eight, and four times the memory.

use super::Dissection;
use super::dense::{View, multiply, multiply_add};
use super::dissection::Front;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_unit_lower_triangular;
use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};
use nalgebra::DMatrix;

/// Substructures with more fronts than this condense their halves in parallel.
const PARALLEL_FRONTS: usize = 150;

/// A factorised stiffness. Its solves take one column for each unknown and one row for each field.
pub struct Condensed<'a> {
    dissection: &'a Dissection,
    factors: Vec<Factor>,
    /// Dᵀ K D.
    pub stiffness: DMatrix<f64>,
    /// Dᵀ A D, or empty if no metric was given.
    pub metric: DMatrix<f64>,
}

#[derive(Clone, Default)]
struct Factor {
    /// K₁₁⁻¹, where 1 marks the unknowns that the front eliminates and 2 the rest.
    inverse: Vec<f64>,
    /// X = K₂₁ K₁₁⁻¹.
    coupling: Vec<f64>,
    negative_pivots: usize,
}

/// Adds element `e`'s metric to a front: the arguments are `e`, the places of its unknowns, the
/// front's column-major matrix and its size.
type AddMetric<'a> = dyn Fn(usize, &[u32], &mut [f64], usize) + Sync + 'a;

/// The lower triangles of a front's stiffness and metric.
type Pair = [Vec<f64>; 2];

fn square(data: &mut [f64], size: usize) -> MatMut<'_, f64> {
    MatMut::from_column_major_slice_mut(data, size, size)
}

/// The lower triangle of `out` less a bᵀ.
fn subtract_lower(out: MatMut<f64>, a: MatRef<f64>, b: MatRef<f64>) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(out, lower, Accum::Add, a, full, b.transpose(), full, -1.0, Par::Seq);
}

/// Eliminates the first `inner` unknowns, leaving their Schur complements in the trailing blocks.
fn eliminate([stiffness, metric]: &mut Pair, size: usize, inner: usize) -> Option<Factor> {
    let outer = size - inner;
    let (mut k11, _, k21, k22) = square(stiffness, size).split_at_mut(inner, inner);
    let mut scratch =
        MemBuffer::new(cholesky_in_place_scratch::<f64>(inner, Par::Seq, Default::default()));
    let stack = MemStack::new(&mut scratch);
    cholesky_in_place(k11.rb_mut(), Default::default(), Par::Seq, stack, Default::default())
        .ok()?;

    // With K₁₁ = L D Lᵀ, Y = K₂₁ L⁻ᵀ and Z = Y D⁻¹: X = Z L⁻¹ and K₂₂ loses Z Yᵀ.
    let mut lower = vec![0.0; inner * inner];
    invert_unit_lower_triangular(square(&mut lower, inner), k11.rb(), Par::Seq);
    lower.iter_mut().step_by(inner + 1).for_each(|diagonal| *diagonal = 1.0);
    let inverse_pivots: Vec<f64> = (0..inner).map(|i| k11[(i, i)].recip()).collect();
    let over_pivots = |matrix: &[f64], rows: usize| -> Vec<f64> {
        let mut scaled = matrix.to_vec();
        for (column, inverse) in scaled.chunks_mut(rows.max(1)).zip(&inverse_pivots) {
            column.iter_mut().for_each(|entry| *entry *= inverse);
        }
        scaled
    };
    let tall = |data| MatRef::from_column_major_slice(data, outer, inner);
    let l = View::new(&lower, inner, inner);
    let mut y = vec![0.0; outer * inner];
    multiply(&mut y, View(k21.rb()), l.t());
    let z = over_pivots(&y, outer);
    subtract_lower(k22, tall(&z), tall(&y));
    let mut coupling = vec![0.0; outer * inner];
    multiply(&mut coupling, View::new(&z, outer, inner), l);
    let upper: Vec<f64> =
        (0..inner * inner).map(|at| lower[at % inner * inner + at / inner]).collect();
    let mut inverse = vec![0.0; inner * inner];
    multiply(&mut inverse, View::new(&over_pivots(&upper, inner), inner, inner), l);

    // With T = A₂₁ − ½ X A₁₁, A₂₂ loses T Xᵀ + X Tᵀ.
    if !metric.is_empty() {
        let (mut a11, _, mut a21, mut a22) = square(metric, size).split_at_mut(inner, inner);
        (0..inner).for_each(|j| (0..j).for_each(|i| a11[(i, j)] = a11[(j, i)]));
        let x = tall(&coupling);
        faer::linalg::matmul::matmul(a21.rb_mut(), Accum::Add, x, a11.rb(), -0.5, Par::Seq);
        subtract_lower(a22.rb_mut(), a21.rb(), x);
        subtract_lower(a22, x, a21.rb());
    }
    let negative_pivots = inverse_pivots.iter().filter(|&&inverse| inverse < 0.0).count();
    Some(Factor { inverse, coupling, negative_pivots })
}

/// Adds the trailing block of a child's matrix to its parent's.
fn extend_add(parent: &mut [f64], size: usize, child: &[f64], front: &Front, places: &[u32]) {
    let columns = child.chunks(front.unknowns.len().max(1)).skip(front.inner);
    for (j, column) in columns.enumerate() {
        let target = &mut parent[places[j] as usize * size..][..size];
        for (&place, entry) in places[j..].iter().zip(&column[front.inner + j..]) {
            target[place as usize] += entry;
        }
    }
}

/// Condenses the substructure whose fronts end at `index`. `factors` holds just those fronts'.
fn condense(
    dissection: &Dissection,
    index: usize,
    factors: &mut [Factor],
    elements: &[f64],
    add_metric: Option<&AddMetric>,
) -> Option<Pair> {
    let front = &dissection.fronts[index];
    let size = front.unknowns.len();
    let (own, below) = factors.split_last_mut()?;
    let zeros =
        || [size * size, add_metric.map_or(0, |_| size * size)].map(|count| vec![0.0; count]);
    let mut pair;
    if front.leaf {
        pair = zeros();
        for (element, places) in &front.parts {
            let matrix = &elements[dissection.offsets[*element]..];
            for (&j, column) in places.iter().zip(matrix.chunks(places.len())) {
                let target = &mut pair[0][j as usize * size..][..size];
                places.iter().zip(column).for_each(|(&i, entry)| target[i as usize] += entry);
            }
            add_metric.inspect(|add| add(*element, places, &mut pair[1], size));
        }
    } else {
        let (first, second) =
            below.split_at_mut(dissection.fronts[front.parts[0].0].descendants + 1);
        let half = |k: usize, factors| {
            condense(dissection, front.parts[k].0, factors, elements, add_metric)
        };
        let halves = if front.descendants > PARALLEL_FRONTS {
            rayon::join(|| half(0, first), || half(1, second))
        } else {
            (half(0, first), half(1, second))
        };
        pair = zeros();
        for (child, (part, places)) in [halves.0?, halves.1?].into_iter().zip(&front.parts) {
            for (parent, child) in pair.iter_mut().zip(&child) {
                extend_add(parent, size, child, &dissection.fronts[*part], places);
            }
        }
    }
    if front.inner > 0 {
        *own = eliminate(&mut pair, size, front.inner)?;
    }
    Some(pair)
}

fn gather(buffer: &mut Vec<f64>, fields: &DMatrix<f64>, unknowns: &[usize]) {
    let (rows, data) = (fields.nrows(), fields.as_slice());
    buffer.clear();
    unknowns.iter().for_each(|&u| buffer.extend_from_slice(&data[u * rows..][..rows]));
}

fn scatter(buffer: &[f64], fields: &mut DMatrix<f64>, unknowns: &[usize]) {
    let (rows, data) = (fields.nrows(), fields.as_mut_slice());
    for (&u, values) in unknowns.iter().zip(buffer.chunks(rows)) {
        data[u * rows..][..rows].copy_from_slice(values);
    }
}

impl<'a> Condensed<'a> {
    /// Factorises the sum of the symmetric element matrices, which stand one after another in
    /// `elements`. `metric` gives an element's matrix over its nodes, the same for each component.
    /// `None` if a pivot vanishes.
    pub fn new<'m>(
        dissection: &'a Dissection,
        elements: &[f64],
        metric: Option<&(dyn Fn(usize) -> &'m [f64] + Sync)>,
    ) -> Option<Self> {
        let add_metric = metric.map(|metric| {
            move |element: usize, places: &[u32], front: &mut [f64], size: usize| {
                let matrix = metric(element);
                let nodes = matrix.len().isqrt();
                let by_node = || places.chunks(places.len() / nodes);
                for (columns, entries) in by_node().zip(matrix.chunks(nodes)) {
                    for (rows, entry) in by_node().zip(entries) {
                        for (&i, &j) in rows.iter().zip(columns) {
                            front[j as usize * size + i as usize] += entry;
                        }
                    }
                }
            }
        });
        let root = dissection.fronts.len() - 1;
        let mut factors = vec![Factor::default(); root + 1];
        let add_metric = add_metric.as_ref().map(|add| add as &AddMetric);
        let Front { unknowns, inner, .. } = &dissection.fronts[root];
        let [stiffness, metric] = condense(dissection, root, &mut factors, elements, add_metric)?
            .map(|lower| {
                let kept = if lower.is_empty() { 0 } else { unknowns.len() - inner };
                let entry = |i: usize, j: usize| {
                    lower[(inner + i.min(j)) * unknowns.len() + inner + i.max(j)]
                };
                DMatrix::from_fn(kept, kept, entry)
            });
        Some(Self { dissection, factors, stiffness, metric })
    }

    /// Whether K is positive definite when the kept unknowns are held.
    pub fn is_stable(&self) -> bool {
        self.factors.iter().all(|factor| factor.negative_pivots == 0)
    }

    fn eliminations(&self) -> impl DoubleEndedIterator<Item = ((&[usize], &[usize]), &Factor)> {
        let fronts = self.dissection.fronts.iter().zip(&self.factors);
        fronts
            .filter(|(front, _)| front.inner > 0)
            .map(|(f, factor)| (f.unknowns.split_at(f.inner), factor))
    }

    /// Moves loads onto the kept unknowns and returns them there: Dᵀ f.
    /// `loads` is left ready for [`Self::solve_held`].
    pub fn reduce(&self, loads: &mut DMatrix<f64>) -> DMatrix<f64> {
        let (rows, mut near, mut far) = (loads.nrows(), Vec::new(), Vec::new());
        for ((inner, outer), factor) in self.eliminations() {
            gather(&mut near, loads, inner);
            gather(&mut far, loads, outer);
            let x = View::new(&factor.coupling, outer.len(), inner.len());
            multiply_add(&mut far, -1.0, View::new(&near, rows, inner.len()), x.t());
            scatter(&far, loads, outer);
        }
        loads.select_columns(self.dissection.kept())
    }

    /// Turns reduced loads into the fields that carry them and equal `kept` on the kept unknowns.
    pub fn solve_held(&self, reduced: &mut DMatrix<f64>, kept: &DMatrix<f64>) {
        self.substitute(reduced, kept, true);
    }

    /// D `kept`: the unloaded fields that equal `kept` on the kept unknowns.
    pub fn extend(&self, kept: &DMatrix<f64>, unknowns: usize) -> DMatrix<f64> {
        let mut fields = DMatrix::zeros(kept.nrows(), unknowns);
        self.substitute(&mut fields, kept, false);
        fields
    }

    fn substitute(&self, fields: &mut DMatrix<f64>, kept: &DMatrix<f64>, loaded: bool) {
        scatter(kept.as_slice(), fields, self.dissection.kept());
        let (rows, mut near, mut known) = (fields.nrows(), Vec::new(), Vec::new());
        for ((inner, outer), factor) in self.eliminations().rev() {
            near.clear();
            near.resize(rows * inner.len(), 0.0);
            if loaded {
                gather(&mut known, fields, inner);
                let inverse = View::new(&factor.inverse, inner.len(), inner.len());
                multiply(&mut near, View::new(&known, rows, inner.len()), inverse);
            }
            gather(&mut known, fields, outer);
            let x = View::new(&factor.coupling, outer.len(), inner.len());
            multiply_add(&mut near, -1.0, View::new(&known, rows, outer.len()), x);
            scatter(&near, fields, inner);
        }
    }
}
