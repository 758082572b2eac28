//! Figures: their ticks, colours and numbers, and text that must stay text.

use crate::random::generator;
use base64::Engine;
use fieldlaw::mesh::{Mesh, Shape};
use fieldlaw::output::plot::*;
use rand::seq::IndexedRandom;
use std::sync::Arc;

fn chart(x: Axis, y: Axis, series: Series) -> Figure {
    Figure::new("test", [Chart::new(x, y).with(series)])
}

/// The contents of each text element.
fn texts(svg: &str) -> Vec<String> {
    let elements = svg.split("<text").skip(1).map(|rest| rest.split("</text>").next().unwrap());
    let plain = |element: &str| element.split(['<', '>']).skip(1).step_by(2).collect::<String>();
    elements.map(plain).filter(|text| !text.is_empty()).collect()
}

/// The palette indices of the first image, and its width.
fn picture(svg: &str) -> (Vec<u8>, usize) {
    let code = svg.split("base64,").nth(1).unwrap().split('"').next().unwrap();
    let bytes = base64::prelude::BASE64_STANDARD.decode(code).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut pixels).unwrap().width;
    (pixels, width as usize)
}

#[test]
fn ticks_are_round_numbers() {
    let line = Series::new("", Style::Line, [[-0.13, 2e-7], [0.31, 3e-4]]);
    let labels = texts(&chart(Axis::linear(""), Axis::logarithmic(""), line).svg());
    assert_eq!(
        labels[..9],
        ["−0.10", "−0.05", "0", "0.05", "0.10", "0.15", "0.20", "0.25", "0.30"]
    );
    assert_eq!(labels[9..], ["10−6", "10−5", "10−4"]);
}

#[test]
fn the_csv_holds_each_series_with_its_bounds() {
    let bars = Series::new("a, b", Style::Bars, [[0.0, 1.5], [1.0, f64::NAN]]).bounds([[1.0, 2.0]]);
    let figure = chart(Axis::categories("Law", ["=one", "two"]), Axis::linear("Error"), bars);
    let header = r#""a, b: Law","a, b: Error","a, b: lower","a, b: upper""#;
    assert_eq!(figure.csv(), format!("{header}\n'=one,1.5,1.0,2.0\ntwo,,,\n"));
}

#[test]
fn any_numbers_give_finite_coordinates() {
    use Style::*;
    let values = [0.0, 1.0, 1.0 + 1e-15, -3.0, 1e-300, 4e-9, 7e12, 1e308, f64::INFINITY, f64::NAN];
    let random = &mut generator(1, 0);
    for round in 0..600 {
        let mut pairs = || -> Vec<[f64; 2]> {
            (0..round % 4).map(|_| [0; 2].map(|_| *values.choose(random).unwrap())).collect()
        };
        let (points, bounds) = (pairs(), pairs());
        let style = *[Line, Dashed, Markers, Joined, Dots, Stacked, Bars].choose(random).unwrap();
        let axes = [Axis::linear("x"), Axis::logarithmic("y"), Axis::counting("n")];
        let [x, y] = [0; 2].map(|_| axes.choose(random).unwrap().clone());
        let svg = chart(x, y, Series::new("s", style, points).bounds(bounds)).svg();
        assert!(!svg.contains("NaN") && !svg.contains("inf") && svg.len() < 20_000, "{svg}");
    }
}

#[test]
fn a_map_shows_each_value_where_it_belongs() {
    for shape in Shape::ALL.into_iter().filter(|shape| shape.dimension() == 2) {
        let mesh = Mesh::block(shape, [2.0, 1.0, 0.0], [20, 10, 0]);
        let view = Arc::new(View::new(&mesh, 20_000));
        let ramp = |point: &[f64; 3]| point[0] + 2.0 * point[1];
        let at_nodes: Vec<f64> = mesh.nodes.iter().map(ramp).collect();
        let cloud = Arc::new(Cloud::new(&view, mesh.nodes.clone()));
        let centres = (0..mesh.elements.len()).map(|element| ramp(&mesh.centre(element)));
        // Constant pieces are off by up to half an element, which is ten colours.
        for (field, tolerance) in [
            (Field::Nodes(at_nodes.clone()), 1.0),
            (Field::Elements(centres.collect()), 14.0),
            (Field::Points(cloud, at_nodes), 11.0),
        ] {
            let map = Map::new(&view, field, Scale::sequential("", [0.0, 4.0]));
            let (pixels, width) = picture(&Figure::new("map", [map]).svg());
            for (row, column) in (2..99).flat_map(|row| (2..199).map(move |column| (row, column))) {
                let point = [(column as f64 - 0.5) / 100.0, (100.5 - row as f64) / 100.0, 0.0];
                let miss =
                    f64::from(pixels[row * width + column]) - (2.5 + 253.0 * ramp(&point) / 4.0);
                assert!(miss.abs() <= tolerance, "{shape:?} at {point:?}: {miss}");
            }
        }
    }
}

#[test]
fn a_page_keeps_markup_as_text() {
    let odd = "<b>\"&\u{1}</template>^<b>";
    let series = Series::new(odd, Style::Bars, [[0.0, 1.0]]);
    let chart = Chart::new(Axis::categories(odd, [odd]), Axis::linear(odd)).with(series).title(odd);
    let figure = Figure::new(odd, [chart.shade(odd, [0.0, 1.0], Colour::GREY)]).caption(odd);
    let page = |text: &str, figure: Figure| {
        let list = [text.to_owned()];
        let mut page = Page::new(text);
        page.verdict(Tone::Bad, text, &list)
            .section(text)
            .paragraph(text)
            .formula(text)
            .list(&list);
        page.table(&list, &[list.to_vec()]).slider(vec![(text.into(), figure); 2]).html()
    };
    let html = page(odd, figure);
    // The verdict's headline and the figure's number are bold, and each step has its numbers.
    assert_eq!([html.matches("<b>").count(), html.matches("</template>").count()], [2, 2]);
    assert!(html.contains("&lt;b&gt;&quot;&amp;\u{fffd}") && !html.contains('\u{1}'));
}
