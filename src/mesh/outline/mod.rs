//! Meshing a plane specimen from its outline.

mod contour;
mod smooth;
mod triangulate;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Circle, Element, Mesh, Shape};
use crate::{Error, Result};
use contour::Contour;

/// The default size fills the area with this many triangles, before holes add their own.
const DEFAULT_TRIANGLES: f64 = 1300.0;

/// The most triangles that a size may ask for.
const MAX_TRIANGLES: f64 = 2e6;

/// The most holes, and the most points of one polygon.
const MAX_HOLES: usize = 1000;
const MAX_POINTS: usize = 10_000;

/// The area of an equilateral triangle with sides of one.
const EQUILATERAL: f64 = 0.4330127018922193;

/// A plane specimen, as the case file describes it.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Outline {
    /// The corners, in either sense.
    pub points: Vec<Vertex>,
    /// Their rims become the sets `hole-1`, `hole-2` and so on.
    #[serde(default)]
    pub holes: Vec<Hole>,
    /// The length of an element's edge.
    pub size: Option<f64>,
    /// Sets made of sides. Side 1 runs from the first corner to the second.
    #[serde(default)]
    pub edges: BTreeMap<String, Vec<usize>>,
}

/// An entry in a polygon's list of points.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a corner [x, y] or an arc { through = [x, y] }"
)]
pub enum Vertex {
    /// A corner at (x, y).
    Corner([f64; 2]),
    /// Makes the side between the corners before and after it a circular arc.
    Arc {
        /// A point on the arc.
        through: [f64; 2],
    },
}

/// A hole in an outline.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a hole { centre = [x, y], radius = r } or { points = [[x, y], ...] }"
)]
pub enum Hole {
    /// A round hole.
    Circle(Circle),
    /// A hole of any shape.
    Polygon {
        /// Its corners and arcs, in order.
        points: Vec<Vertex>,
    },
}

impl Outline {
    /// Linear triangles, smaller where the outline has fine detail.
    pub fn mesh(&self) -> Result<Mesh> {
        let mut contours = self.contours()?;
        check_nesting(&contours)?;
        let area = contours[0].area() - contours[1..].iter().map(Contour::area).sum::<f64>();
        let size = self.size.unwrap_or((area.abs() / (EQUILATERAL * DEFAULT_TRIANGLES)).sqrt());
        let perimeter: f64 = contours.iter().map(Contour::perimeter).sum();
        if !(size > 0.0 && size.is_finite()) {
            return Err(Error::input(format!(
                "the outline's size must be a positive length, not {size}"
            )));
        }
        let triangles = area.abs() / (EQUILATERAL * size * size) + 4.0 * perimeter / size;
        if triangles > MAX_TRIANGLES {
            return Err(Error::input(format!(
                "a size of {size} takes the outline past the limit of {MAX_TRIANGLES} triangles; set a larger `size`"
            )));
        }
        contours.iter_mut().for_each(|contour| contour.divide(size));
        let (mut nodes, triangles) = triangulate::fill(&mut contours, size, triangles as usize)?;
        let boundary = contours.iter().map(|contour| contour.nodes.len()).sum();
        smooth::relax(&mut nodes, &triangles, boundary);
        let element =
            |corners: &[usize; 3]| Element { shape: Shape::Triangle3, nodes: corners.to_vec() };
        Mesh::new(nodes, triangles.iter().map(element).collect(), self.sets(&contours)?)
    }

    fn contours(&self) -> Result<Vec<Contour>> {
        if self.holes.len() > MAX_HOLES {
            return Err(Error::input(format!(
                "the outline is past the limit of {MAX_HOLES} holes"
            )));
        }
        let holes = self.holes.iter().map(|hole| match hole {
            Hole::Circle(circle) => Contour::circle(*circle),
            Hole::Polygon { points } => Contour::polygon(points),
        });
        let contours = [Contour::polygon(&self.points)].into_iter().chain(holes).enumerate();
        contours.map(|(index, contour)| contour.map_err(|error| error.about(name(index)))).collect()
    }

    /// The contours' nodes come first in the mesh, in order.
    fn sets(&self, contours: &[Contour]) -> Result<BTreeMap<String, Vec<usize>>> {
        let mut sets = BTreeMap::new();
        let rim = &contours[0].nodes;
        let mut start = rim.len();
        for (hole, contour) in contours.iter().enumerate().skip(1) {
            sets.insert(format!("hole-{hole}"), (start..start + contour.nodes.len()).collect());
            start += contour.nodes.len();
        }
        let count = contours[0].side_count();
        for (name, sides) in &self.edges {
            if sides.is_empty() || sides.iter().any(|side| !(1..=count).contains(side)) {
                return Err(Error::input(format!(
                    "edge {name:?} lists the sides {sides:?}, but the outline's are 1 to {count}"
                )));
            }
            let starts = (0..rim.len()).filter(|&node| sides.contains(&(rim[node].side + 1)));
            sets.insert(
                name.clone(),
                starts.flat_map(|node| [node, (node + 1) % rim.len()]).collect(),
            );
        }
        Ok(sets)
    }
}

/// What messages call a contour.
fn name(contour: usize) -> String {
    match contour {
        0 => "the outline".to_owned(),
        _ => format!("hole {contour} of the outline"),
    }
}

fn check_nesting(contours: &[Contour]) -> Result<()> {
    for (hole, contour) in contours.iter().enumerate().skip(1) {
        let encloses =
            |other: usize| other != hole && contours[other].encloses(contour.nodes[0].position);
        let fault = match (1..contours.len()).find(|&other| encloses(other)) {
            Some(other) => format!("overlaps hole {other}"),
            None if !encloses(0) => "lies outside it or on its edge".to_owned(),
            None => continue,
        };
        return Err(Error::input(format!("{} {fault}; correct its position", name(hole))));
    }
    Ok(())
}
