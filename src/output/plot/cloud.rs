//! Scattered points, laid over the picture of a mesh.

use super::View;
use crate::mesh::Point;

/// Points, and the one that each pixel of a [`View`] shows.
#[derive(Debug)]
pub struct Cloud {
    /// The points' positions.
    pub points: Vec<Point>,
    /// Past the last point where none is near.
    pub(super) owners: Vec<u32>,
}

impl Cloud {
    /// Gives each pixel to the nearest of the `points` that it sees within about one spacing.
    pub fn new(view: &View, points: Vec<Point>) -> Self {
        let area = view.pixels.iter().filter(|pixel| pixel.triangle != u32::MAX).count() as f64;
        let in_sight = (points.len() as f64).powf(2.0 / view.dimension as f64);
        let radius = (area / in_sight).sqrt().max(1.0);
        let mut owners = vec![u32::MAX; view.pixels.len()];
        let mut nearest = vec![f32::MAX; owners.len()];
        for (index, &point) in points.iter().enumerate() {
            let centre = view.project(point);
            let [columns, rows] =
                view.window(centre.map(|x| x - radius), centre.map(|x| x + radius));
            let ([x, y, z], reach) = (centre.map(|x| x as f32), (radius * radius) as f32);
            for row in rows {
                for column in columns.clone() {
                    let at = row * view.size[0] + column;
                    let aside = (column as f32 - x).powi(2) + (row as f32 - y).powi(2);
                    // Off the mesh the depth, and so the distance, is infinite.
                    let distance = aside + (view.pixels[at].depth - z).powi(2);
                    if aside <= reach && distance < nearest[at] {
                        (nearest[at], owners[at]) = (distance, index as u32);
                    }
                }
            }
        }
        Self { points, owners }
    }
}
