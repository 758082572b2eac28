//! The strains that the data covered.

use crate::law::{Law, State};
use crate::output::plot::{Axis, Chart, Colour, Figure, Page, Series, Style};
use crate::physics::Principal;

/// The most states of one cloud that are drawn.
const DRAWN: usize = 2000;

/// The standard tests, each with the power of the largest isochoric stretch that the middle one is.
const PATHS: [(&str, f64); 3] = [
    ("Uniaxial tension", -0.5),
    ("Pure or simple shear", 0.0),
    ("Equibiaxial tension or uniaxial compression", 1.0),
];

/// The largest and the middle isochoric stretch.
fn stretches(state: &State) -> [f64; 2] {
    let [largest, middle, _] = Principal::of_invariants(state).strains;
    [largest, middle].map(|strain| (strain - state[0].ln_1p() / 3.0).exp())
}

/// Ī1 − 3 and Ī2 − 3 of those stretches.
fn invariants([a, b]: [f64; 2]) -> [f64; 2] {
    let squares = [a * a, b * b, (a * b).powi(-2)];
    [squares.iter().sum::<f64>() - 3.0, squares.iter().map(|x| x.recip()).sum::<f64>() - 3.0]
}

/// Named clouds of states, among the paths of the standard tests.
pub fn add(page: &mut Page, law: &Law, clouds: &[(&str, &[State])]) {
    let states = || clouds.iter().flat_map(|cloud| cloud.1);
    if states().next().is_none() {
        return;
    }
    let dots = |place: &dyn Fn(&State) -> [f64; 2]| -> Vec<Series> {
        let cloud = |(index, (label, states)): (usize, &(&str, &[State]))| {
            let drawn = states.iter().step_by(states.len().div_ceil(DRAWN).max(1));
            Series::new(*label, Style::Dots, drawn.map(place))
                .colour(if index + 1 == clouds.len() { Colour::BLACK } else { Colour::nth(4) })
        };
        clouds.iter().enumerate().filter(|cloud| !cloud.1.1.is_empty()).map(cloud).collect()
    };
    let reach = states().map(|state| stretches(state)[0]).fold(1.0001, f64::max).powf(1.08);
    let paths = |place: fn([f64; 2]) -> [f64; 2], reach: f64| {
        PATHS.into_iter().enumerate().map(move |(index, (label, power))| {
            let stretches = (0..=40).map(|k| reach.powf(f64::from(k) / 40.0));
            let points = stretches.map(|stretch| place([stretch, stretch.powf(power)]));
            Series::new(label, Style::Dashed, points).colour(Colour::nth(index))
        })
    };
    let top = |k: usize| 1.15 * states().map(|state| state[k]).fold(1e-12, f64::max);
    let largest = || Axis::linear("Largest isochoric stretch");
    let mut charts = vec![
        Chart::new(largest(), Axis::linear("Middle isochoric stretch"))
            .with_all(paths(|stretches| stretches, reach))
            .with_all(dots(&stretches)),
        Chart::new(
            Axis::linear("Ī₁ − 3").limits(0.0, top(1)),
            Axis::linear("Ī₂ − 3").limits(0.0, top(2)),
        )
        .with_all(paths(invariants, reach * reach))
        .with_all(dots(&|state| [state[1], state[2]])),
    ];
    if !law.is_incompressible() {
        let volumes = dots(&|state| [stretches(state)[0], 1.0 + state[0]]);
        charts.push(Chart::new(largest(), Axis::linear("Volume ratio J")).with_all(volumes));
    }
    let sheet = if law.is_in_plane() {
        " This law sees only the plane, so the thickness counts as unchanged."
    } else {
        ""
    };
    page.section("Strains covered").figure(Figure::new("states", charts).caption(format!(
        "States spread over all but the rarest that occurred. Every possible strain lies \
         between the outer dashed paths; away from the dots the law is an extrapolation.{sheet}"
    )));
}
