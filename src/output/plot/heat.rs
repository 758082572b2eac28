//! Values on a grid, as colours behind a chart.

use super::axis::Ruler;
use super::colour::index;
use super::svg::{Anchor, Area, Svg};
use super::{Colour, Scale};

/// The most cells that are drawn one by one rather than as an image.
const VECTOR_CELLS: usize = 400;

/// A value for each pair of an x and a y. Both ascend, evenly spaced along their axes.
#[derive(Debug, Clone)]
pub struct Heat {
    /// The cells' centres along x.
    pub x: Vec<f64>,
    /// The cells' centres along y.
    pub y: Vec<f64>,
    /// With x running fastest.
    pub values: Vec<f64>,
    /// The colours of the values.
    pub scale: Scale,
}

impl Heat {
    /// The cells' positions and values.
    pub(super) fn cells(&self) -> impl Iterator<Item = [f64; 3]> {
        let positions = self.y.iter().flat_map(|&y| self.x.iter().map(move |&x| [x, y]));
        positions.zip(&self.values).map(|([x, y], &value)| [x, y, value])
    }

    /// Draws the cells, with their values if there is room.
    pub(super) fn draw(&self, svg: &mut Svg, [across, up]: &[Ruler; 2]) {
        let (Some(first), Some(last)) = (self.cells().next(), self.cells().last()) else {
            return;
        };
        let half = |ruler: &Ruler, values: &[f64]| match values {
            [a, b, ..] => 0.5 * (ruler.place(*b) - ruler.place(*a)),
            _ => 0.5 * (ruler.ends[1] - ruler.ends[0]),
        };
        let (dx, dy) = (half(across, &self.x), half(up, &self.y));
        let span = |from: [f64; 3], to: [f64; 3]| {
            let start = [across.place(from[0]) - dx, up.place(from[1]) - dy];
            Area::between(start, [across.place(to[0]) + dx, up.place(to[1]) + dy])
        };
        let (level, palette) = (self.scale.leveller(), self.scale.palette());
        if self.values.len() > VECTOR_CELLS {
            let mut rows: Vec<&[f64]> = self.values.chunks_exact(self.x.len()).collect();
            if dy < 0.0 {
                rows.reverse();
            }
            let pixels: Vec<u8> = rows.concat().iter().map(level).map(index).collect();
            return svg.image(span(first, last), &pixels, self.x.len(), &palette);
        }
        for cell in self.cells() {
            let (area, colour) = (span(cell, cell), palette[usize::from(index(level(&cell[2])))]);
            svg.rectangle(area, &format!(r#"fill="{colour}" shape-rendering="crispEdges""#));
            if area.width() > 32.0 && area.height() > 16.0 && cell[2].abs() < 100.0 {
                let ink = if colour.0[1] < 125 { Colour([255; 3]) } else { Colour::BLACK };
                let text = format!("{:.2}", cell[2]).replace("-0.00", "0.00").replace('-', "−");
                svg.text(area.centre(), Anchor::Middle, &text, &format!(r#"fill="{ink}""#));
            }
        }
    }
}
