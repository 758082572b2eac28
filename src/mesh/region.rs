//! Picking nodes by position.

use serde::{Deserialize, Serialize};

use super::{Mesh, Point};
use crate::{Error, Result};

/// The default tolerance, as a part of the mean edge length.
const TOLERANCE: f64 = 1e-3;

/// The nodes that meet every condition given, as in `{ x = [0, 10], y = "max" }`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Region {
    pub x: Option<Coordinate>,
    pub y: Option<Coordinate>,
    pub z: Option<Coordinate>,
    /// The rim of a circle, or in a solid the wall of a cylinder along z.
    pub circle: Option<Circle>,
    /// The tolerance of every condition; a thousandth of the element size if left out.
    pub within: Option<f64>,
}

/// A condition on one coordinate.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a number, a range such as [0, 10], \"min\" or \"max\"")]
pub enum Coordinate {
    At(f64),
    Between([f64; 2]),
    End(End),
}

/// The least or greatest value that a coordinate takes on the mesh.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum End {
    Min,
    Max,
}

/// A circle in the xy plane.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Circle {
    /// The centre (x, y).
    #[serde(alias = "center")]
    pub centre: [f64; 2],
    /// The radius.
    pub radius: f64,
}

impl Region {
    /// The nodes of `mesh` in this region, in order. It is an error if there are none.
    pub fn select(&self, mesh: &Mesh) -> Result<Vec<usize>> {
        let conditions = [self.x, self.y, self.z];
        if conditions == [None; 3] && self.circle.is_none() {
            return Err(Error::input("`where` needs x, y, z or circle, as in { y = \"max\" }"));
        }
        if self.z.is_some() && mesh.dimension == 2 {
            return Err(Error::input("`where` names z, but the mesh is plane; use x and y"));
        }
        let within = self.within.unwrap_or_else(|| TOLERANCE * mesh.element_size());
        if !(within >= 0.0 && within.is_finite()) {
            return Err(Error::input(format!("`within` is a distance, and cannot be {within}")));
        }
        let [low, high] = mesh.bounds();
        let on_axis = |node: Point, axis: usize| {
            let [a, b] = match conditions[axis] {
                None => return true,
                Some(Coordinate::At(value)) => [value; 2],
                Some(Coordinate::Between([a, b])) => {
                    if a > b {
                        [b, a]
                    } else {
                        [a, b]
                    }
                }
                Some(Coordinate::End(End::Min)) => [low[axis]; 2],
                Some(Coordinate::End(End::Max)) => [high[axis]; 2],
            };
            (a - within..=b + within).contains(&node[axis])
        };
        let holds = |&node: &usize| {
            let node = mesh.nodes[node];
            (0..3).all(|axis| on_axis(node, axis))
                && self.circle.is_none_or(|Circle { centre, radius }| {
                    ((node[0] - centre[0]).hypot(node[1] - centre[1]) - radius).abs() <= within
                })
        };
        let nodes: Vec<_> = (0..mesh.nodes.len()).filter(holds).collect();
        if nodes.is_empty() {
            let [low, high] =
                [low, high].map(|corner| corner.map(|x| x as f32)[..mesh.dimension].to_vec());
            return Err(Error::input(format!(
                "`where` picks no node within {}; the mesh runs from {low:?} to {high:?}, \
                 so correct the position or widen `within`",
                within as f32
            )));
        }
        Ok(nodes)
    }
}
