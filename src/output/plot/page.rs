//! A self-contained HTML page of text, tables and figures. Whatever it is given stays text.

use super::{Figure, escape};
use rayon::prelude::*;

/// Lets nothing load from outside the page.
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// How far a result can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    /// All is well.
    Good,
    /// Something needs a look.
    Doubtful,
    /// Something is wrong.
    Bad,
}

#[derive(Debug, Clone)]
enum Block {
    Markup(String),
    /// A numbered figure's alternatives, each with its name, and the one that is shown at first.
    Figure {
        number: usize,
        steps: Vec<(String, Figure)>,
        shown: usize,
    },
}

/// A page in the making. Each method appends to it.
#[derive(Debug, Clone)]
pub struct Page {
    title: String,
    blocks: Vec<Block>,
    figures: usize,
}

/// Each of `items` as text inside its own `tag`.
fn each(tag: &str, items: &[impl AsRef<str>]) -> String {
    items.iter().map(|item| format!("<{tag}>{}</{tag}>", escape(item.as_ref()))).collect()
}

impl Page {
    /// A page with only its title.
    pub fn new(title: &str) -> Self {
        Self { title: escape(title), blocks: Vec::new(), figures: 0 }
    }

    fn markup(&mut self, markup: String) -> &mut Self {
        self.blocks.push(Block::Markup(markup));
        self
    }

    /// A coloured box with a headline and its reasons.
    pub fn verdict(&mut self, tone: Tone, headline: &str, reasons: &[String]) -> &mut Self {
        let (tone, headline) = (["good", "doubtful", "bad"][tone as usize], escape(headline));
        let reasons = each("li", reasons);
        self.markup(format!(
            r#"<div class="verdict {tone}"><b>{headline}</b><ul>{reasons}</ul></div>"#
        ))
    }

    /// A heading.
    pub fn section(&mut self, heading: &str) -> &mut Self {
        self.markup(each("h2", &[heading]))
    }

    /// A paragraph.
    pub fn paragraph(&mut self, text: &str) -> &mut Self {
        self.markup(each("p", &[text]))
    }

    /// A formula on a line of its own. The word or bracket after a `^` is raised.
    pub fn formula(&mut self, text: &str) -> &mut Self {
        let raised = |piece: &str| {
            let (power, rest) = match piece.strip_prefix('(') {
                Some(inside) => inside.split_once(')').unwrap_or((inside, "")),
                None => piece.split_at(piece.find([' ', ')', '/']).unwrap_or(piece.len())),
            };
            each("sup", &[power]) + &escape(rest)
        };
        // Lines break between terms.
        let term = |term: &str| {
            let mut pieces = term.split('^');
            let parts = pieces.next().map(escape).into_iter().chain(pieces.map(raised));
            format!("<span>{}</span>", parts.collect::<String>())
        };
        let terms: Vec<String> = text.split(" + ").map(term).collect();
        self.markup(format!(r#"<p class="formula">{}</p>"#, terms.join(" + ")))
    }

    /// A list, unless it is empty.
    pub fn list(&mut self, items: &[String]) -> &mut Self {
        self.markup(if items.is_empty() {
            String::new()
        } else {
            format!("<ul>{}</ul>", each("li", items))
        })
    }

    /// A table whose first column names the rows, unless there are none.
    pub fn table(&mut self, header: &[impl AsRef<str>], rows: &[Vec<String>]) -> &mut Self {
        if rows.is_empty() {
            return self;
        }
        let rows: String = rows.iter().map(|row| format!("<tr>{}</tr>", each("td", row))).collect();
        let header = each("th", header);
        self.markup(format!("<table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>"))
    }

    /// A numbered figure, with buttons that save its SVG and CSV.
    pub fn figure(&mut self, figure: Figure) -> &mut Self {
        self.slider(vec![(String::new(), figure)])
    }

    /// Named figures in one place, with a slider that picks among them. The last is shown first.
    pub fn slider(&mut self, steps: Vec<(String, Figure)>) -> &mut Self {
        self.slider_from(steps.len().saturating_sub(1), steps)
    }

    /// The same with the step at index `shown` first in view, and in print.
    pub fn slider_from(&mut self, shown: usize, steps: Vec<(String, Figure)>) -> &mut Self {
        if shown < steps.len() {
            self.figures += 1;
            self.blocks.push(Block::Figure { number: self.figures, steps, shown });
        }
        self
    }

    /// The whole page.
    pub fn html(&self) -> String {
        let render = |block: &Block| match block {
            Block::Markup(markup) => vec![markup.clone(), "\n".into()],
            Block::Figure { number, steps, shown } => figure(*number, steps, *shown),
        };
        let (title, style) = (&self.title, include_str!("page.css"));
        let mut parts = vec![format!(
            r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width,initial-scale=1">
<link rel="icon" href="data:,"><title>{title}</title><style>{style}</style></head>
<body><h1>{title}</h1>
"#
        )];
        parts.par_extend(self.blocks.par_iter().flat_map_iter(render));
        parts.push(format!("<script>{}</script></body></html>\n", include_str!("page.js")));
        parts.concat()
    }
}

fn figure(number: usize, steps: &[(String, Figure)], shown: usize) -> Vec<String> {
    let last = steps.len() - 1;
    let step = |(index, (label, figure)): (usize, &(String, Figure))| {
        let hidden = if index == shown { "" } else { " hidden" };
        let [label, name, csv] = [label, &figure.name, &figure.csv()].map(|text| escape(text));
        let attributes = format!(r#"class="step" data-label="{label}" data-name="{name}"{hidden}"#);
        format!("<div {attributes}>{}<template>{csv}</template></div>\n", figure.svg())
    };
    let mut parts = vec!["<figure>".to_owned()];
    parts.par_extend(steps.par_iter().enumerate().map(step));
    let slider = format!(
        r#"<input type="range" aria-label="Step" max="{last}" value="{shown}" autocomplete="off">"#
    );
    parts.push(format!(
        concat!(
            r#"<div class="tools">{}<output>{}</output><button data-save="svg">Save SVG</button>"#,
            r#"<button data-save="csv">Save CSV</button></div>"#,
            "<figcaption><b>Figure {}.</b> {}</figcaption></figure>\n"
        ),
        if last > 0 { &slider } else { "" },
        escape(&steps[shown].0),
        number,
        escape(&steps[shown].1.caption)
    ));
    parts
}
