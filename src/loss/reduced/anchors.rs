//! A few strains that stand for all those a test visited.

use super::chebyshev::Chebyshev;
use crate::numerics::dense::quantile;
use crate::physics::{Body, Gradient, Space, Strain};
use rayon::prelude::*;

/// Candidates for each anchor.
const CANDIDATES: usize = 30;
/// The share of a field's points, at each end of each variable, that are not typical.
const RARE: f64 = 0.002;
/// The share of the weight that is spread evenly over the anchors, so that rare strains count too.
const EVEN: f64 = 0.2;

/// Strains spread evenly over the visited ones, the extremes included.
#[derive(Debug, Clone)]
pub struct Anchors {
    pub space: Space,
    pub strains: Vec<Strain>,
    /// The displacement gradient behind each strain.
    pub gradients: Vec<Gradient>,
    /// The share of the specimen and the frames that each stands for.
    pub shares: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Candidate {
    strain: Strain,
    gradient: Gradient,
    volume: f64,
}

fn stands(strain: &Strain) -> bool {
    1.0 + strain[0] > crate::physics::fixed::COLLAPSED
}

/// About `count` of a field's points, and those at which a variable is least or greatest. A
/// `trimmed` share at each end of each variable is passed over.
fn candidates(
    body: &Body,
    space: Space,
    field: &[f64],
    (count, trimmed): (usize, f64),
    offset: usize,
) -> Vec<Candidate> {
    let mut strains = Vec::with_capacity(body.volumes().len());
    (0..body.mesh.elements.len())
        .for_each(|element| body.push_strains(space, element, field, &mut strains));
    let mut kept: Vec<usize> =
        (0..strains.len()).filter(|&point| stands(&strains[point])).collect();
    for k in (0..space.count()).filter(|_| trimmed > 0.0) {
        let mut values: Vec<f64> = kept.iter().map(|&point| strains[point][k]).collect();
        let [low, high] = [trimmed, 1.0 - trimmed].map(|share| quantile(&mut values, share));
        kept.retain(|&point| (low..=high).contains(&strains[point][k]));
    }
    let stride = (strains.len() / count.max(1)).max(1) | 1;
    let mut chosen: Vec<usize> =
        kept.iter().copied().skip(offset % stride).step_by(stride).collect();
    let ends = |k: usize| {
        let order = |a: &&usize, b: &&usize| strains[**a][k].total_cmp(&strains[**b][k]);
        [kept.iter().min_by(order), kept.iter().max_by(order)]
    };
    chosen.extend((0..space.count()).flat_map(ends).flatten());

    let candidate = |point: usize| Candidate {
        strain: strains[point],
        gradient: body.gradient_at(point, field),
        volume: body.volumes()[point],
    };
    chosen.into_iter().map(candidate).collect()
}

impl Anchors {
    /// At most `count` anchors for `fields`, each as far as possible from those before it.
    pub fn new(body: &Body, space: Space, fields: &[Vec<f64>], count: usize) -> Self {
        Self::trimmed(body, space, fields, count, 0.0)
    }

    /// The same without the rarest strains, which are those of slivers and singular corners.
    pub fn typical(body: &Body, space: Space, fields: &[Vec<f64>], count: usize) -> Self {
        Self::trimmed(body, space, fields, count, RARE)
    }

    fn trimmed(body: &Body, space: Space, fields: &[Vec<f64>], count: usize, share: f64) -> Self {
        let each = (CANDIDATES * count).div_ceil(fields.len().max(1));
        let sample = |(frame, field): (usize, &Vec<f64>)| {
            candidates(body, space, field, (each, share), frame)
        };
        let pool: Vec<Candidate> = fields.par_iter().enumerate().flat_map_iter(sample).collect();
        let strains: Vec<Strain> = pool.iter().map(|candidate| candidate.strain).collect();
        let frame = Chebyshev::new(space, &strains, 1);
        let places: Vec<Strain> = strains.iter().map(|strain| frame.coordinates(strain)).collect();
        let extreme = |k: usize, sign: f64| {
            (0..pool.len())
                .max_by(|&a, &b| (sign * strains[a][k]).total_cmp(&(sign * strains[b][k])))
        };
        let mut extremes: Vec<usize> = (0..space.count())
            .flat_map(|k| [extreme(k, 1.0), extreme(k, -1.0)])
            .flatten()
            .collect();
        // For each candidate, the squared distance to its nearest anchor, and that anchor.
        let mut nearest = vec![(f64::INFINITY, 0); pool.len()];
        let (mut chosen, mut farthest) = (Vec::new(), 0);
        while chosen.len() < count {
            let next = extremes.pop().unwrap_or(farthest);
            if nearest[next].0 == 0.0 && extremes.is_empty() && next == farthest {
                break;
            }
            let mut reach = -1.0;
            for (index, (near, place)) in nearest.iter_mut().zip(&places).enumerate() {
                let distance = place.iter().zip(&places[next]).map(|(a, b)| (a - b).powi(2)).sum();
                if distance < near.0 {
                    *near = (distance, chosen.len());
                }
                if near.0 > reach {
                    (reach, farthest) = (near.0, index);
                }
            }
            chosen.push(pool[next]);
        }
        let total: f64 = pool.iter().map(|candidate| candidate.volume).sum();
        let mut shares = vec![EVEN / chosen.len() as f64; chosen.len()];
        pool.iter().zip(&nearest).for_each(|(candidate, near)| {
            shares[near.1] += (1.0 - EVEN) * candidate.volume / total
        });
        let (strains, gradients) =
            chosen.iter().map(|anchor| (anchor.strain, anchor.gradient)).unzip();
        Self { space, strains, gradients, shares }
    }
}
