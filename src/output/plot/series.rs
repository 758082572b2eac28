//! One set of points, and the ways to draw it.

use super::Colour;
use super::svg::{Area, Svg};

/// Outlines of markers about the origin: circle, square, triangle and diamond.
const MARKERS: [&str; 4] = [
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "m-2.7-2.7h5.4v5.4h-5.4z",
    "m0-3.8l3.5 6.2h-7z",
    "m0-3.8l3.8 3.8l-3.8 3.8l-3.8-3.8z",
];

/// How a series is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A solid line.
    Line,
    /// For extrapolations and references.
    Dashed,
    /// Filled markers.
    Markers,
    /// Open markers.
    Hollow,
    /// Markers on a line.
    Joined,
    /// Small translucent dots, for clouds of points.
    Dots,
    /// An area on top of the chart's earlier stacked series, which have the same x.
    Stacked,
    /// Bars at x = 0, 1, 2, ..., beside those of the chart's other series.
    Bars,
}

/// Points (x, y). A point that is not finite breaks a line.
///
/// Within a figure, series with the same label share a colour and an entry in the legend. One
/// without a label has no entry and takes the colour of the series before it.
#[derive(Debug, Clone)]
pub struct Series {
    pub(super) label: String,
    pub(super) style: Style,
    pub(super) points: Vec<[f64; 2]>,
    pub(super) bounds: Vec<[f64; 2]>,
    pub(super) colour: Option<Colour>,
}

impl Series {
    /// A series in the figure's next free colour.
    pub fn new(
        label: impl Into<String>,
        style: Style,
        points: impl IntoIterator<Item = [f64; 2]>,
    ) -> Self {
        let points = points.into_iter().collect();
        Self { label: label.into(), style, points, bounds: Vec::new(), colour: None }
    }

    /// The same with a lower and an upper y for each point: a band about a line, else error bars.
    pub fn bounds(self, bounds: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self { bounds: bounds.into_iter().take(self.points.len()).collect(), ..self }
    }

    /// The same in a given colour.
    pub fn colour(self, colour: Colour) -> Self {
        Self { colour: Some(colour), ..self }
    }
}

/// A series in the page's coordinates.
pub(super) struct Trace {
    pub style: Style,
    pub colour: Colour,
    pub points: Vec<[f64; 2]>,
    pub bounds: Vec<[f64; 2]>,
    /// For areas and bars, the y from which each point rises.
    pub floor: Vec<f64>,
    pub bar_width: f64,
}

impl Trace {
    /// The sample of a series that a legend shows, centred on `x` and `y`.
    pub fn sample(style: Style, colour: Colour, [x, y]: [f64; 2]) -> Self {
        let points = match style {
            Style::Line | Style::Dashed => vec![[x - 11.0, y], [x + 11.0, y]],
            Style::Stacked => vec![[x - 8.0, y - 5.0], [x + 8.0, y - 5.0]],
            Style::Bars => vec![[x, y - 5.0]],
            Style::Dots => vec![[x - 4.0, y + 2.0], [x, y - 2.0], [x + 4.0, y + 1.0]],
            _ => vec![[x, y]],
        };
        Self { style, colour, points, bounds: vec![], floor: vec![y + 5.0; 2], bar_width: 16.0 }
    }

    /// Draws what lies beneath all series: areas and bands.
    pub fn draw_under(&self, svg: &mut Svg) {
        let (edges, opacity): (Vec<[f64; 3]>, _) = match self.style {
            Style::Stacked => {
                (self.points.iter().zip(&self.floor).map(|(p, &y)| [p[0], y, p[1]]).collect(), 0.7)
            }
            Style::Line | Style::Dashed => (
                self.points.iter().zip(&self.bounds).map(|(p, b)| [p[0], b[0], b[1]]).collect(),
                0.2,
            ),
            _ => return,
        };
        let fill = format!(r#"fill="{}" fill-opacity="{opacity}""#, self.colour);
        for run in edges.split(|[x, a, b]| !(x + a + b).is_finite()).filter(|run| run.len() > 1) {
            let back = run.iter().rev().map(|edge| [edge[0], edge[2]]);
            svg.path(&run.iter().map(|e| [e[0], e[1]]).chain(back).collect::<Vec<_>>(), &fill);
        }
    }

    /// Draws lines, bars and markers.
    pub fn draw(&self, svg: &mut Svg) {
        let (colour, style) = (self.colour, self.style);
        let line = format!(r#"fill="none" stroke="{colour}" stroke-linejoin="round" stroke-width"#);
        match style {
            Style::Stacked => return,
            Style::Line => return svg.path(&self.points, &format!(r#"{line}="1.7""#)),
            Style::Dashed => {
                return svg.path(&self.points, &format!(r#"{line}="1.4" stroke-dasharray="5 3""#));
            }
            Style::Dots => {
                let dots = format!(r#"{line}="4" stroke-linecap="round" stroke-opacity="0.6""#);
                return svg.stamps(&self.points, "h0", &dots);
            }
            Style::Joined => svg.path(&self.points, &format!(r#"{line}="1.4""#)),
            Style::Bars => {
                let (half, fill) = (0.46 * self.bar_width, format!(r#"fill="{colour}""#));
                for (&[x, y], &floor) in self.points.iter().zip(&self.floor) {
                    if (x + y).is_finite() {
                        svg.rectangle(Area::between([x - half, y], [x + half, floor]), &fill);
                    }
                }
            }
            Style::Markers | Style::Hollow => {}
        }
        self.draw_error_bars(svg, if style == Style::Bars { Colour::BLACK } else { colour });
        if style != Style::Bars {
            // The shape follows the colour, so that series stay apart in black and white.
            let shape = (0..12).position(|k| Colour::nth(k) == colour).unwrap_or(0) % MARKERS.len();
            let fill = if style == Style::Hollow { "#fff".into() } else { colour.to_string() };
            svg.stamps(
                &self.points,
                MARKERS[shape],
                &format!(r#"fill="{fill}" stroke="{colour}""#),
            );
        }
    }

    fn draw_error_bars(&self, svg: &mut Svg, colour: Colour) {
        let stroke = format!(r#"fill="none" stroke="{colour}""#);
        let bars = || self.points.iter().zip(&self.bounds);
        let stems: Vec<_> = bars()
            .flat_map(|(&[x, _], &[low, high])| [[x, low], [x, high], [f64::NAN; 2]])
            .collect();
        if !stems.is_empty() {
            svg.path(&stems, &stroke);
            svg.stamps(&stems, "m-2.5 0h5", &stroke);
        }
    }
}
