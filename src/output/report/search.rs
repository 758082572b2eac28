//! How the law was found: its parameters' correlations, and the optimiser's steps.

use super::terms::acts;
use super::typeset::{capitalised, symbols};
use crate::fit::{Fit, Iteration};
use crate::law::Law;
use crate::output::plot::{Axis, Chart, Figure, Heat, Page, Scale, Series, Style};
use crate::study::Assessment;

/// The most steps that are drawn.
const DRAWN: usize = 600;

/// The correlation matrix of a formula's free parameters, if there are several.
pub fn add_correlations(page: &mut Page, fit: &Fit) {
    let (Law::Formula(formula), Some(covariance)) = (&fit.law, fit.covariance()) else { return };
    let is_free = |&k: &usize| covariance[k][k] > 0.0 && acts(formula, k);
    let free: Vec<usize> = (0..formula.parameters.len()).filter(is_free).collect();
    if free.len() < 2 {
        return;
    }
    let std = |k: usize| covariance[k][k].sqrt();
    let pairs = free.iter().flat_map(|&i| free.iter().map(move |&j| (i, j)));
    let places: Vec<f64> = (0..free.len()).map(|k| k as f64).collect();
    let heat = Heat {
        x: places.clone(),
        y: places,
        values: pairs.map(|(i, j)| covariance[i][j] / (std(i) * std(j))).collect(),
        scale: Scale::diverging("Correlation", [1.0]),
    };
    let axis = Axis::categories("", free.iter().map(|&k| symbols(&formula.parameters[k].name)));
    let side = (44.0 * free.len() as f64).clamp(140.0, 640.0);
    let figure = Figure::new("correlations", [Chart::new(axis.clone(), axis).heat(heat)]);
    page.section("Correlations").figure(figure.panel_size(side + 138.0, side + 44.0).caption(
        "Correlation of the parameters’ errors. Near ±1 the data fix a combination of two \
         parameters much better than either alone.",
    ));
}

/// The loss at each step, and what the step expected to gain.
pub fn add_convergence(page: &mut Page, assessment: &Assessment) {
    let history = &assessment.history;
    if history.len() < 2 {
        return;
    }
    let stride = history.len().div_ceil(DRAWN);
    let steps: Vec<(usize, &Iteration)> = history.iter().enumerate().step_by(stride).collect();
    let style = if steps.len() > 60 { Style::Line } else { Style::Joined };
    let chart = |up: Axis, of: fn(&Iteration) -> f64| {
        let stage = |steps: &[(usize, &Iteration)]| {
            let points = steps.iter().map(|(index, step)| [(index + 1) as f64, of(step)]);
            Series::new(&steps[0].1.stage, style, points)
        };
        let stages = steps.chunk_by(|a, b| a.1.stage == b.1.stage);
        Chart::new(Axis::counting("Step"), up).with_all(stages.map(stage))
    };
    let loss = match history.iter().all(|step| step.loss > 0.0) {
        true => Axis::logarithmic("Loss"),
        false => Axis::linear("Loss"),
    };
    let mut charts = vec![chart(loss, |step| step.loss)];
    if history.iter().any(|step| step.gain > 0.0) {
        charts.push(chart(Axis::logarithmic("Gain of the step"), |step| step.gain));
    }
    let figure = Figure::new("convergence", charts).panel_size(450.0, 220.0);
    page.section("Convergence").figure(figure.caption(format!(
        "The optimiser’s recorded steps. The loss may rise where the law, the mesh or the estimated noise \
         changes. {}.",
        capitalised(&assessment.stop)
    )));
}
