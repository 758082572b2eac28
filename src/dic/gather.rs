//! Frames in any row order become one measurement with its points in a canonical order.

use super::{Frame, Measurement, quantile, sample};
use crate::mesh::Point;
use crate::mesh::vector::distance;
use crate::{Error, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::cmp::Ordering;

/// One frame's name, and each point's position at rest with its displacement.
pub type Rows = (String, Vec<(Point, Point)>);

/// The share of a frame's points that may stand twice, as where two regions of interest overlap.
const MOST_REPEATED: f64 = 0.1;

impl Measurement {
    /// The measurement of these frames, with its points sorted by x, then y, then z.
    /// Points of different frames that agree to rounding stand once.
    pub(crate) fn gather(mut frames: Vec<Rows>) -> Result<Self> {
        let sorted: Vec<_> = frames.par_iter_mut().map(sort_rows).collect();
        sorted.into_iter().collect::<Result<()>>()?;
        let mut known = KnownPoints::default();
        let mut gathered: Vec<Frame> = Vec::new();
        for (name, rows) in frames {
            let positions = rows.iter().map(|row| row.0);
            let is_same =
                |last: &&Frame| last.rows(&known.points).map(|r| r.0).eq(positions.clone());
            let seen = match gathered.last().filter(is_same) {
                Some(last) => last.seen.clone(),
                None => known.indices(positions.collect()),
            };
            let displacements = rows.iter().map(|row| row.1).collect();
            gathered.push(Frame { name, seen, displacements });
        }
        let measurement = Self { points: known.points, frames: gathered };
        let points = measurement.points.iter().copied().map(Some).collect();
        Ok(measurement.with_points(points))
    }

    /// Drops the frames that are zero but for rounding, and gives the former index and the name of
    /// each. Programs export their reference image so. It has no noise, and would make the noise of
    /// the others look smaller.
    pub(crate) fn without_rest(mut self) -> (Self, Vec<(usize, String)>) {
        let rounding = 1e-11 * largest(&self.points);
        let (mut is_seen, mut dropped) = (vec![false; self.points.len()], Vec::new());
        for (index, frame) in std::mem::take(&mut self.frames).into_iter().enumerate() {
            if frame.displacements.iter().flatten().all(|u| u.abs() <= rounding) {
                dropped.push((index, frame.name));
            } else {
                frame.seen.iter().for_each(|&point| is_seen[point as usize] = true);
                self.frames.push(frame);
            }
        }
        let points = self
            .points
            .iter()
            .zip(is_seen)
            .map(|(&point, is_seen)| is_seen.then_some(point))
            .collect();
        (self.with_points(points), dropped)
    }

    /// The same measurement with each point moved or dropped, in canonical order again.
    pub(super) fn with_points(mut self, points: Vec<Option<Point>>) -> Self {
        let mut ranks = vec![None; points.len()];
        let numbered = points.into_iter().enumerate();
        let mut kept: Vec<_> = numbered.filter_map(|(old, p)| Some((tidy(p?), old))).collect();
        kept.sort_by(|a, b| order(&a.0, &b.0));
        for (new, (_, old)) in (0u32..).zip(&kept) {
            ranks[*old] = Some(new);
        }
        self.points = kept.into_iter().map(|(point, _)| point).collect();
        // Rounding can put a frame's rows in another order than the points that they stand for.
        if ranks.iter().zip(0..).all(|(&rank, index)| rank == Some(index))
            && self.frames.iter().all(|frame| frame.seen.is_sorted())
        {
            return self;
        }
        self.frames.par_iter_mut().for_each(|frame| {
            let rows = frame.seen.iter().zip(&frame.displacements);
            let mut rows: Vec<_> =
                rows.filter_map(|(&i, &u)| Some((ranks[i as usize]?, u))).collect();
            rows.sort_by_key(|row| row.0);
            (frame.seen, frame.displacements) = rows.into_iter().unzip();
        });
        self
    }
}

/// Adding zero turns -0 into 0, which would sort apart.
fn tidy(point: Point) -> Point {
    point.map(|value| value + 0.0)
}

pub(super) fn order(a: &Point, b: &Point) -> Ordering {
    let axis = |axis: usize| a[axis].total_cmp(&b[axis]);
    axis(0).then_with(|| axis(1)).then_with(|| axis(2))
}

/// Sorts the rows. A repeated row stands once, and a point with two displacements is lost.
fn sort_rows((name, rows): &mut Rows) -> Result<()> {
    rows.iter_mut().for_each(|row| row.0 = tidy(row.0));
    rows.sort_unstable_by(|a, b| order(&a.0, &b.0).then_with(|| order(&a.1, &b.1)));
    rows.dedup();
    if let Some(pair) = rows.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        let groups = rows.chunk_by(|a, b| a.0 == b.0);
        let single: Vec<_> =
            groups.filter(|group| group.len() == 1).map(|group| group[0]).collect();
        if (single.len() as f64) < (1.0 - MOST_REPEATED) * rows.len() as f64 {
            return Err(Error::input(format!(
                "{name}: many points, such as {:?}, stand twice with different displacements; \
                 give one file for each load step",
                pair[0].0
            )));
        }
        *rows = single;
    }
    Ok(())
}

/// The points of the frames so far, hashed by cells much larger than the tolerance.
#[derive(Default)]
struct KnownPoints {
    points: Vec<Point>,
    cells: FxHashMap<[i64; 3], Vec<u32>>,
    /// How many of the points are in the cells. Frames on one grid never need them.
    hashed: usize,
    tolerance: f64,
}

impl KnownPoints {
    /// The index of each position of one more frame. No two of them share a point.
    fn indices(&mut self, positions: Vec<Point>) -> Vec<u32> {
        if self.points.is_empty() {
            self.points = positions;
            return (0..self.points.len() as u32).collect();
        }
        if self.hashed == 0 {
            self.tolerance = tolerance(&self.points);
        }
        for index in self.hashed..self.points.len() {
            let cell = self.points[index].map(|value| self.cell(value));
            self.cells.entry(cell).or_default().push(index as u32);
        }
        self.hashed = self.points.len();
        let nearest: Vec<_> = positions.par_iter().map(|&p| self.nearest(p)).collect();
        let mut is_taken = vec![false; self.points.len()];
        let index = |(position, nearest): (Point, Option<u32>)| match nearest {
            Some(index) if !std::mem::replace(&mut is_taken[index as usize], true) => index,
            _ => {
                self.points.push(position);
                self.points.len() as u32 - 1
            }
        };
        positions.into_iter().zip(nearest).map(index).collect()
    }

    fn cell(&self, coordinate: f64) -> i64 {
        (coordinate / (16.0 * self.tolerance)).round() as i64
    }

    fn nearest(&self, position: Point) -> Option<u32> {
        let reach =
            |value: f64| self.cell(value - self.tolerance)..=self.cell(value + self.tolerance);
        let [xs, ys, zs] = position.map(reach);
        let mut best = (self.tolerance, None);
        for x in xs {
            for y in ys.clone() {
                for &index in zs.clone().filter_map(|z| self.cells.get(&[x, y, z])).flatten() {
                    let gap = distance(position, self.points[index as usize]);
                    if gap <= best.0 {
                        best = (gap, Some(index));
                    }
                }
            }
        }
        best.1
    }
}

/// What rounding to five digits can do to a position, but far less than the points' spacing.
fn tolerance(points: &[Point]) -> f64 {
    let to_neighbour = |&point: &Point| {
        let gaps = points.iter().map(|&other| distance(point, other));
        gaps.filter(|&gap| gap > 0.0).fold(f64::INFINITY, f64::min)
    };
    let spacing = quantile(sample(points.iter(), 15).map(to_neighbour), 0.5);

    (0.02 * spacing).min(1e-4 * largest(points)).max(1e-100)
}

fn largest(points: &[Point]) -> f64 {
    points.iter().flatten().fold(0.0, |size, value| value.abs().max(size))
}
