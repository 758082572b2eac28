//! Nested dissection of a mesh into substructures.
//!
//! Elements are halved again and again along short cuts. An unknown is eliminated in the smallest
//! substructure that holds all its elements. Kept unknowns are never eliminated.

/// A substructure of at most this many element unknowns, counted with repeats, is not cut.
const LEAF_UNKNOWNS: usize = 110;

/// The normals along which cuts are tried.
const DIRECTIONS: [[f64; 3]; 5] =
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 0.0, 1.0]];

/// The order of elimination for one mesh, shared by all its matrices.
#[derive(Clone)]
pub struct Dissection {
    /// Children come before their parents.
    pub(super) fronts: Vec<Front>,
    /// Element `e`'s square matrix starts at `offsets[e]`.
    pub(super) offsets: Vec<usize>,
    kept: Vec<usize>,
}

/// One substructure.
#[derive(Clone)]
pub(super) struct Front {
    /// In the order of elimination. The first `inner` are eliminated here.
    pub unknowns: Vec<usize>,
    pub inner: usize,
    /// Whether `parts` are elements rather than fronts.
    pub leaf: bool,
    /// Each part, and where its remaining unknowns stand in `unknowns`.
    pub parts: Vec<(usize, Vec<u32>)>,
    /// The number of fronts below this one.
    pub descendants: usize,
}

struct Cutter<'a> {
    elements: &'a [&'a [usize]],
    centres: &'a [[f64; 3]],
    per_node: usize,
    /// Scratch: the first and last position at which each node occurs.
    spans: Vec<(usize, usize)>,
    /// Elements for a leaf, else the two halves.
    groups: Vec<(bool, Vec<usize>)>,
}

impl Cutter<'_> {
    fn cut(&mut self, members: Vec<usize>) -> usize {
        let unknowns: usize = members.iter().map(|&e| self.elements[e].len() * self.per_node).sum();
        let group = if members.len() < 2 || unknowns <= LEAF_UNKNOWNS {
            (true, members)
        } else {
            let cuts = DIRECTIONS.iter().map(|normal| self.best_cut(&members, normal));
            let (_, mut first, at) = cuts.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
            let second = first.split_off(at);
            (false, vec![self.cut(first), self.cut(second)])
        };
        self.groups.push(group);
        self.groups.len() - 1
    }

    /// The cost, order and position of the best cut across `normal`: few shared nodes, and halves
    /// of like size.
    fn best_cut(&mut self, members: &[usize], normal: &[f64; 3]) -> (f64, Vec<usize>, usize) {
        let height = |e: usize| (0..3).map(|i| self.centres[e][i] * normal[i]).sum::<f64>();
        let mut keyed: Vec<(f64, usize)> = members.iter().map(|&e| (height(e), e)).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let order: Vec<usize> = keyed.into_iter().map(|(_, e)| e).collect();
        let count = order.len();
        for (position, &e) in order.iter().enumerate() {
            for &node in self.elements[e] {
                self.spans[node] = (self.spans[node].0.min(position), position);
            }
        }
        let mut change = vec![0i32; count];
        for &node in order.iter().flat_map(|&e| self.elements[e]) {
            let (first, last) = std::mem::replace(&mut self.spans[node], (usize::MAX, 0));
            if first != usize::MAX {
                change[first] += 1;
                change[last] -= 1;
            }
        }
        let (mut shared, mut best) = (0, (f64::INFINITY, count / 2));
        for at in 1..count {
            shared += change[at - 1];
            let cost = f64::from(shared + 1) / (at * (count - at)) as f64;
            if 4 * at.min(count - at) >= count && cost < best.0 {
                best = (cost, at);
            }
        }
        (best.0, order, best.1)
    }
}

impl Dissection {
    /// Orders the unknowns `node * per_node + component` of `elements`, leaving `kept` to the last.
    pub fn new(
        elements: &[&[usize]],
        centres: &[[f64; 3]],
        per_node: usize,
        kept: &[usize],
    ) -> Self {
        let nodes = elements.iter().flat_map(|e| e.iter()).max().map_or(0, |last| last + 1);
        let spans = vec![(usize::MAX, 0); nodes];
        let mut cutter = Cutter { elements, centres, per_node, spans, groups: Vec::new() };
        cutter.cut((0..elements.len()).collect());
        let groups = cutter.groups;

        // Fronts are numbered children first, so a node's first and last leaves fix its owner.
        let mut parents = vec![usize::MAX; groups.len()];
        let mut leaves = cutter.spans;
        for (index, (leaf, parts)) in groups.iter().enumerate() {
            for &part in parts {
                if *leaf {
                    elements[part]
                        .iter()
                        .for_each(|&n| leaves[n] = (leaves[n].0.min(index), index));
                } else {
                    parents[part] = index;
                }
            }
        }
        let owner = |(mut front, last): (usize, usize)| {
            while front < last {
                front = parents[front];
            }
            front
        };
        let mut stage: Vec<usize> =
            leaves.iter().flat_map(|&span| std::iter::repeat_n(owner(span), per_node)).collect();
        for (position, &unknown) in kept.iter().enumerate() {
            stage[unknown] = groups.len() + position;
        }

        let mut fronts: Vec<Front> = Vec::with_capacity(groups.len());
        let mut position = vec![0; stage.len()];
        for (index, (leaf, parts)) in groups.into_iter().enumerate() {
            let remaining = |&part: &usize| -> Vec<usize> {
                if leaf {
                    elements[part].iter().flat_map(|n| n * per_node..(n + 1) * per_node).collect()
                } else {
                    fronts[part].unknowns[fronts[part].inner..].to_vec()
                }
            };
            let lists: Vec<Vec<usize>> = parts.iter().map(remaining).collect();
            let mut unknowns = lists.concat();
            unknowns.sort_unstable_by_key(|&unknown| (stage[unknown], unknown));
            unknowns.dedup();
            unknowns.iter().enumerate().for_each(|(at, &unknown)| position[unknown] = at as u32);
            let places = lists.iter().map(|list| list.iter().map(|&u| position[u]).collect());
            let below = |&part: &usize| if leaf { 0 } else { fronts[part].descendants + 1 };
            fronts.push(Front {
                inner: unknowns.partition_point(|&unknown| stage[unknown] == index),
                descendants: parts.iter().map(below).sum(),
                parts: parts.into_iter().zip(places).collect(),
                unknowns,
                leaf,
            });
        }
        let mut offsets = vec![0];
        for nodes in elements {
            offsets.push(offsets[offsets.len() - 1] + (nodes.len() * per_node).pow(2));
        }
        Self { fronts, offsets, kept: kept.to_vec() }
    }

    /// The unknowns that are never eliminated.
    pub fn kept(&self) -> &[usize] {
        &self.kept
    }

    /// Roughly the bytes that one condensation holds at its peak.
    pub fn bytes(&self) -> usize {
        let factors: usize =
            self.fronts.iter().map(|front| front.inner * front.unknowns.len()).sum();
        let widest = self.fronts.iter().map(|front| front.unknowns.len()).max().unwrap_or(0);
        8 * (factors + 6 * widest * widest + self.offsets[self.offsets.len() - 1])
    }

    /// Roughly the floating-point operations of one factorisation, with the kept block's.
    pub fn operations(&self) -> f64 {
        let cube = |size: usize| (size as f64).powi(3) / 3.0;
        let front = |f: &Front| cube(f.unknowns.len()) - cube(f.unknowns.len() - f.inner);
        self.fronts.iter().map(front).sum::<f64>() + cube(self.kept.len())
    }
}
