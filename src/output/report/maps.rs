//! Maps of one experiment over its load steps, within a budget of bytes.

use crate::fit::FieldFit;
use crate::mesh::Point;
use crate::numerics::dense::quantile;
use crate::output::plot::{Cloud, Field, Figure, Map, Page, Scale, View};
use crate::output::vtu::Snapshot;
use rayon::prelude::*;
use std::sync::Arc;

/// The most steps shown for one experiment, and for all of them.
const STEPS: [usize; 2] = [12, 20];

/// The pixels, and the rows of CSV, that one kind of map may have over all steps and experiments.
const PIXELS: usize = 1_000_000;
const ROWS: usize = 10_000;

/// The share of values beyond the ends of a colour scale, so that a corner's peak or an outlier
/// does not use it up.
const CLIPPED: f64 = 0.002;

/// The values that are mapped at one frame.
pub struct Step {
    frame: usize,
    /// The displacement's size, then the columns of [`Snapshot::nodal`].
    nodal: [Vec<f64>; 5],
    points: Vec<Point>,
    residuals: [Vec<f64>; 3],
}

/// The frames of an experiment that the slider runs through.
pub struct Maps<'a> {
    field: &'a FieldFit,
    experiments: usize,
    frames: Vec<usize>,
    /// The frame with the largest displacements.
    peak: usize,
    pub steps: Vec<Step>,
}

impl<'a> Maps<'a> {
    /// Picks evenly spaced frames and the peak, for one of `experiments` in a report.
    pub fn new(field: &'a FieldFit, experiments: usize) -> Self {
        let sizes: Vec<f64> = field.fields.iter().map(|u| u.iter().map(|u| u * u).sum()).collect();
        let peak = (0..sizes.len()).max_by(|&a, &b| sizes[a].total_cmp(&sizes[b])).unwrap_or(0);
        let count = (STEPS[1] / experiments).clamp(1, STEPS[0]).min(sizes.len());
        let mut frames: Vec<usize> = (1..=count).map(|k| k * sizes.len() / count - 1).collect();
        if let Some(nearest) = frames.iter_mut().min_by_key(|frame| frame.abs_diff(peak)) {
            *nearest = peak;
        }
        Self { field, experiments, frames, peak, steps: Vec::new() }
    }

    /// Whether `frame` is among those shown.
    pub fn shows(&self, frame: usize) -> bool {
        self.frames.contains(&frame)
    }

    /// What is kept of `snapshot` for its maps.
    pub fn step(&self, snapshot: Snapshot) -> Step {
        let Snapshot { frame, points, residuals, nodal, .. } = snapshot;
        let displacements = self.field.fields[frame].chunks(self.field.specimen.body.dimension());
        let size = displacements.map(|u| u.iter().map(|u| u * u).sum::<f64>().sqrt()).collect();
        let [a, b, c, d] = [0, 1, 2, 3].map(|k| nodal.iter().map(|values| values[k]).collect());
        let residuals = [0, 1, 2].map(|k| residuals.iter().map(|residual| residual[k]).collect());
        Step { frame, nodal: [size, a, b, c, d], points, residuals }
    }

    /// Limits that hold all but the clipped share of each step's `values`, and `rest`.
    fn limits(&self, rest: f64, values: &dyn Fn(&Step) -> Vec<f64>) -> [f64; 2] {
        self.steps.iter().map(values).fold([rest; 2], |[low, high], mut values| {
            values.retain(|value| value.is_finite());
            let [least, most] = [CLIPPED, 1.0 - CLIPPED].map(|share| quantile(&mut values, share));
            if values.is_empty() { [low, high] } else { [low.min(least), high.max(most)] }
        })
    }

    /// For each map on the nodes: its column, its title and its scale.
    fn nodal_maps(&self) -> Vec<(usize, &'static str, Scale)> {
        let rests = [0.0, 1.0, 1.0, 0.0, 0.0];
        let limits = [0, 1, 2, 3, 4].map(|k| self.limits(rests[k], &|step| step.nodal[k].clone()));
        // Sideways contraction in a tension test is at most the inverse of the stretch.
        let compressed = limits[1][1].powf(1.2) * limits[2][0] < 1.0;
        let all = [
            (0, "Displacement", "Magnitude"),
            if compressed {
                (2, "Least stretch", "Principal value")
            } else {
                (1, "Largest stretch", "Principal value")
            },
            (3, "True stress", "von Mises"),
            (4, "Strain energy", "Per volume"),
        ];
        let shown = all.into_iter().take(6 - self.field.specimen.body.dimension());
        shown.map(|(k, title, label)| (k, title, Scale::sequential(label, limits[k]))).collect()
    }

    /// Each step's points over `view`. Steps that see the same points share them.
    fn clouds(&self, view: &View) -> Vec<Arc<Cloud>> {
        let runs: Vec<&[Step]> = self.steps.chunk_by(|a, b| a.points == b.points).collect();
        let shared = |run: &&[Step]| {
            std::iter::repeat_n(Arc::new(Cloud::new(view, run[0].points.clone())), run.len())
        };
        runs.par_iter().flat_map_iter(shared).collect()
    }

    /// Adds the slider, with residuals if the fields are `balanced` rather than as measured.
    pub fn add(self, page: &mut Page, balanced: bool) {
        let (specimen, nodal_maps) = (&self.field.specimen, self.nodal_maps());
        let (mesh, frames) = (&specimen.body.mesh, &specimen.experiment.measurement.frames);
        let residuals = self.limits(0.0, &|step| step.residuals[..mesh.dimension].concat());
        let residuals = Scale::diverging("Measured − law", residuals);
        let pictures = (self.steps.len() * self.experiments).max(1);
        let view = Arc::new(View::new(mesh, (PIXELS / pictures).min(250_000)));
        let (caption, axes) =
            (caption(mesh.dimension, balanced), if balanced { mesh.dimension } else { 0 });
        let first = self.steps.iter().position(|step| step.frame == self.peak).unwrap_or(0);
        let clouds = self.clouds(&view);
        let figure =
            |(Step { frame, mut nodal, residuals: values, .. }, cloud): (Step, Arc<Cloud>)| {
                let on_nodes = nodal_maps.iter().map(|(k, title, scale)| {
                    Map::new(&view, Field::Nodes(std::mem::take(&mut nodal[*k])), scale.clone())
                        .title(*title)
                });
                let at_points = values.into_iter().zip(["x", "y", "z"]).map(|(values, axis)| {
                    let field = Field::Points(cloud.clone(), values);
                    Map::new(&view, field, residuals.clone())
                        .title(format!("Residual along {axis}"))
                });
                let maps = on_nodes.chain(at_points.take(axes));
                let maps = maps.map(|map| map.listing(ROWS / pictures));
                let figure =
                    Figure::new(format!("fields-step-{}", frame + 1), maps).caption(&caption);
                let label =
                    format!("Step {} of {}: {}", frame + 1, frames.len(), frames[frame].name);
                (label, if view.aspect() > 1.6 { figure.columns(2) } else { figure })
            };
        page.slider_from(first, self.steps.into_iter().zip(clouds).map(figure).collect());
    }
}

fn caption(dimension: usize, balanced: bool) -> String {
    let near = if dimension == 3 { " nearest the surface" } else { "" };
    let fields = match balanced {
        true => format!(
            "The field in equilibrium under the law that lies nearest to the measurements, on the \
             undeformed specimen, and the residual at the measured points{near}. A law that \
             explains the data leaves noise there and no pattern; grey has no data."
        ),
        false => "The field as measured, noise included, on the undeformed specimen, with the \
                  stress that the law gives for it."
            .into(),
    };
    format!(
        "{fields} Each scale holds for all steps and clips the outermost {}% of values.",
        100.0 * CLIPPED
    )
}
