//! A frame's first field, from its points alone.

use super::weights::Weights;
use crate::loss::Specimen;
use crate::numerics::dense::quantile;
use crate::physics::Space;
use crate::{Error, Result};

/// The first width of the smoothing, in elements, and the factor by which it grows. The tries reach
/// past the extent of any mesh.
const WIDTHS: (f64, f64) = (2.0, 2.5);
const TRIES: usize = 12;

/// No point's volume may be below this share of the median, which leaves room for the first steps.
const LEAST_VOLUME: f64 = 0.4;

/// A weight that falls to this share marks an outlier that has bent the smoothed field.
const DISCARDED: f32 = 0.1;

/// The field and weights of `frame`: smoothed just enough that no element is near collapse.
pub fn smoothed(
    specimen: &Specimen,
    prior: &Weights,
    frame: usize,
) -> Result<(Vec<f64>, Vec<f32>)> {
    let (body, mut weights) = (&specimen.body, prior.points[frame].clone());
    let (space, mut width) = (Space { dimension: body.dimension(), directional: false }, WIDTHS.0);
    let mut field = specimen.smoothed(frame, &weights, width)?;
    for _ in 0..TRIES {
        let judged = prior.judged(frame, &specimen.residuals(frame, &field), true);
        let mut volumes: Vec<f64> =
            body.gradients(&field).iter().map(|g| 1.0 + space.strain(g)[0]).collect();
        let [least, median] = [0.0, 0.5].map(|fraction| quantile(&mut volumes, fraction));
        if judged.iter().zip(&weights).any(|(new, old)| *new < DISCARDED * old) {
            weights = judged;
        } else if least > LEAST_VOLUME * median.abs() {
            break;
        } else {
            width *= WIDTHS.1;
        }
        field = specimen.smoothed(frame, &weights, width)?;
    }
    let name = &specimen.experiment.measurement.frames[frame].name;
    (body.least_volume(&field) > 0.0).then_some((field, weights)).ok_or_else(|| {
        Error::input(format!("{name}: the displacements turn the specimen inside out; check their unit, sign and columns"))
    })
}
