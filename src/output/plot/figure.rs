//! A grid of panels with one legend beneath.

use super::chart::Span;
use super::colour::BAR_ROOM;
use super::map::FOOT;
use super::series::Trace;
use super::sheet::Sheet;
use super::svg::{Anchor, Area, FONT, Svg, escape, shorten, width};
use super::{Chart, Colour, Map, Style};

/// The width of a figure that fills a page.
const WIDTH: f64 = 900.0;
const LEGEND_ROW: f64 = 18.0;

/// One cell of a figure.
#[derive(Debug, Clone)]
pub enum Panel {
    /// Series against two axes.
    Chart(Box<Chart>),
    /// A field over a specimen.
    Map(Box<Map>),
}

impl From<Chart> for Panel {
    fn from(chart: Chart) -> Self {
        Self::Chart(Box::new(chart))
    }
}

impl From<Map> for Panel {
    fn from(map: Map) -> Self {
        Self::Map(Box::new(map))
    }
}

impl Panel {
    fn title(&self) -> &str {
        match self {
            Self::Chart(chart) => &chart.title,
            Self::Map(map) => &map.title,
        }
    }

    /// The height that suits this width.
    fn height(&self, width: f64) -> f64 {
        match self {
            Self::Chart(_) => (0.64 * width).clamp(230.0, 320.0),
            Self::Map(map) => ((width - BAR_ROOM) / map.view.aspect()).clamp(110.0, 310.0) + FOOT,
        }
    }
}

/// What an entry of the legend stands for.
#[derive(Debug, Clone)]
enum Key {
    Series(Style, Colour),
    Span(Span),
}

/// Panels in rows.
#[derive(Debug, Clone)]
pub struct Figure {
    pub(super) name: String,
    pub(super) caption: String,
    panels: Vec<Panel>,
    columns: usize,
    shares_scale: bool,
    size: Option<[f64; 2]>,
    legend: Vec<(String, Vec<Key>)>,
}

impl Figure {
    /// `panels` in up to three columns. `name` is the stem of the files that it is saved as.
    pub fn new(
        name: impl Into<String>,
        panels: impl IntoIterator<Item = impl Into<Panel>>,
    ) -> Self {
        let panels: Vec<Panel> = panels.into_iter().map(Into::into).collect();
        let columns = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
        let (name, caption) = (name.into(), String::new());
        Self { name, caption, panels, columns, shares_scale: false, size: None, legend: Vec::new() }
            .with_legend()
    }

    /// The stem of the files that it is saved as.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same with the text that a page prints beneath it.
    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    /// The same with this many panels in a row.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns: columns.max(1), ..self }
    }

    /// The same for maps of one mesh on one scale: only the last of each row shows its bars.
    pub fn sharing_scale(self) -> Self {
        Self { shares_scale: true, ..self }
    }

    /// The same with panels of this size, in pixels. Text is 12 pixels high.
    pub fn panel_size(self, width: f64, height: f64) -> Self {
        Self { size: Some([width, height]), ..self }
    }

    /// Gives every series its colour, and every label its entry.
    fn with_legend(mut self) -> Self {
        let mut coloured: Vec<String> = Vec::new();
        for panel in &mut self.panels {
            let Panel::Chart(chart) = panel else { continue };
            let (mut previous, mut keys) = (Colour::nth(0), Vec::new());
            for series in &mut chart.series {
                if series.colour.is_none() && !series.label.is_empty() {
                    let known = coloured.iter().position(|label| *label == series.label);
                    series.colour = Some(Colour::nth(known.unwrap_or(coloured.len())));
                    coloured.extend(known.is_none().then(|| series.label.clone()));
                }
                previous = *series.colour.get_or_insert(previous);
                keys.push((&series.label, Key::Series(series.style, previous)));
                if series.style == Style::Joined {
                    keys.push((&series.label, Key::Series(Style::Line, previous)));
                }
            }
            keys.extend(chart.spans.iter().map(|span| (&span.label, Key::Span(span.clone()))));
            let earlier = self.legend.len();
            for (label, key) in keys.into_iter().filter(|key| !key.0.is_empty()) {
                match self.legend.iter().position(|entry| entry.0 == *label) {
                    Some(entry) if entry >= earlier => self.legend[entry].1.push(key),
                    Some(_) => {}
                    None => self.legend.push((label.clone(), vec![key])),
                }
            }
        }
        self
    }

    /// The figure as a standalone SVG file.
    pub fn svg(&self) -> String {
        // With one scale, each map's room for a colour bar lies over the next cell.
        let overlap = if self.shares_scale { BAR_ROOM } else { 0.0 };
        let [width, height] = self.size.unwrap_or_else(|| {
            let width = ((WIDTH - overlap) / self.columns as f64).clamp(220.0, 560.0);
            [
                width,
                self.panels.iter().map(|panel| panel.height(width + overlap)).fold(0.0, f64::max),
            ]
        });
        let head =
            if self.panels.iter().all(|panel| panel.title().is_empty()) { 10.0 } else { 28.0 };
        let mut svg = Svg::default();
        for (index, panel) in self.panels.iter().enumerate() {
            let (row, column) = (index / self.columns, index % self.columns);
            let (left, top) = (column as f64 * width, row as f64 * (head + height));
            let cell = Area::between([left, top + head], [left + width, top + head + height]);
            let frame = match panel {
                Panel::Chart(chart) => chart.draw(&mut svg, cell),
                Panel::Map(map) => {
                    let ends_row = column + 1 == self.columns || index + 1 == self.panels.len();
                    let cell = Area { right: cell.right + overlap, ..cell };
                    map.draw(&mut svg, cell, ends_row || !self.shares_scale)
                }
            };
            let title = shorten(
                panel.title(),
                1.8 * (frame.centre()[0] - left).min(left + width - frame.centre()[0]),
            );
            svg.text(
                [frame.centre()[0], top + 14.0],
                Anchor::Middle,
                &title,
                r#"font-weight="bold""#,
            );
        }
        let width = (width * self.columns as f64 + overlap).ceil();
        let top = self.panels.len().div_ceil(self.columns) as f64 * (head + height);
        let height = self.draw_legend(&mut svg, width, top).ceil();
        format!(
            concat!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" "#,
                r#"width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" aria-label="{2}" "#,
                r##"font-family="Helvetica,Arial,sans-serif" font-size="{3}" fill="#222">"##,
                r##"<rect width="{0}" height="{1}" fill="#fff"/>{4}</svg>"##,
            ),
            width,
            height,
            escape(&self.name),
            FONT,
            svg.0
        )
    }

    /// Draws centred rows of entries from `top` down, and returns where they end.
    fn draw_legend(&self, svg: &mut Svg, room: f64, mut top: f64) -> f64 {
        let labels: Vec<_> = self.legend.iter().map(|e| shorten(&e.0, room - 60.0)).collect();
        let length = |entries: &[String]| entries.iter().map(|e| width(e) + 44.0).sum::<f64>();
        let mut first = 0;
        while first < labels.len() {
            let fits = |&end: &usize| length(&labels[first..end]) <= room;
            let end = (first + 2..=labels.len()).take_while(fits).last().unwrap_or(first + 1);
            let (mut x, y) = (0.5 * (room - length(&labels[first..end])) + 8.0, top + 10.0);
            for entry in first..end {
                for key in &self.legend[entry].1 {
                    match key {
                        Key::Span(span) => {
                            span.draw(svg, Area::between([x, y - 6.0], [x + 22.0, y + 6.0]))
                        }
                        Key::Series(style, colour) => {
                            let sample = Trace::sample(*style, *colour, [x + 11.0, y]);
                            sample.draw_under(svg);
                            sample.draw(svg);
                        }
                    }
                }
                svg.text([x + 28.0, y], Anchor::Start, &labels[entry], "");
                x += length(&labels[entry..=entry]);
            }
            (first, top) = (end, top + LEGEND_ROW);
        }
        top + 4.0
    }

    /// The figure's numbers: for each series or map, its columns side by side.
    pub fn csv(&self) -> String {
        let mut sheet = Sheet::default();
        for panel in &self.panels {
            match panel {
                Panel::Chart(chart) => chart.tabulate(&mut sheet),
                Panel::Map(map) => map.tabulate(&mut sheet),
            }
        }
        sheet.text()
    }
}
