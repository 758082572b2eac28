//! The likelihood linearised about one law and one set of fields.

use super::{Fields, Likelihood, no_equilibrium};
use crate::Result;
use crate::law::Law;
use crate::loss::likelihood::{Levels, Pass};
use crate::loss::{Basis, Objective, Part, WeighedCurve};
use nalgebra::DVector;

/// The likelihood about one law and one set of fields, with the noise that it shows.
pub struct Model<'a> {
    pub passes: Vec<Pass>,
    pub levels: Vec<Levels>,
    pub curves: Vec<WeighedCurve<'a>>,
}

impl Model<'_> {
    /// χ² in the law alone, plus `damping` times the squared change of its shape.
    pub fn objective(&self, damping: f64) -> Objective<'_> {
        self.weighing(&self.passes, damping)
    }

    /// The objective of other passes, under this model's noise.
    pub(super) fn weighing<'s>(&'s self, passes: &'s [Pass], damping: f64) -> Objective<'s> {
        let fields =
            passes.iter().zip(&self.levels).map(|(pass, levels)| pass.anchored(levels, damping));
        let (fields, constants): (Vec<_>, Vec<f64>) = fields.unzip();
        let parts =
            fields.into_iter().map(Part::Field).chain(self.curves.iter().copied().map(Part::Curve));
        Objective { parts: parts.collect(), constant: constants.iter().sum() }
    }

    pub(super) fn coefficients(&self, law: &Law) -> Option<Vec<DVector<f64>>> {
        self.passes.iter().map(|pass| pass.coefficients(law)).collect()
    }
}

impl<'a> Likelihood<'a, '_> {
    /// A pass over every test about `fields`, and those fields as it relaxed them.
    pub(super) fn passes(
        &self,
        law: &Law,
        basis: Basis,
        mut fields: Fields,
    ) -> Option<(Vec<Pass>, Fields)> {
        let passes = self
            .tests
            .iter()
            .zip(&mut fields)
            .map(|(test, fields)| Pass::new(test, fields, law, basis));
        Some((passes.collect::<Option<_>>()?, fields))
    }

    /// `passes` with the noise that they and the curves show about `law`.
    pub fn model(&self, passes: Vec<Pass>, law: &Law) -> Model<'a> {
        let levels = self
            .tests
            .iter()
            .zip(&passes)
            .map(|(test, pass)| Levels::estimate(test, pass))
            .collect();
        let (mut sum, mut count, mut peak) = (0.0, 0.0, 0.0_f64);
        for curve in &self.curves {
            let errors = curve
                .predicted(law)
                .into_iter()
                .zip(&curve.readings)
                .map(|(stress, r)| stress - r.stress);
            sum += curve.weight
                * errors.filter(|error| error.is_finite()).map(|error| error * error).sum::<f64>();
            (count, peak) = (count + curve.readings.len() as f64, peak.max(curve.peak()));
        }
        let fitted = match law {
            _ if !self.tests.is_empty() => 0.0,
            Law::Formula(formula) => {
                formula.parameters.iter().filter(|p| !p.is_fixed() && p.value != 0.0).count() as f64
            }
            Law::Network(_) => (count / 3.0).min(8.0),
        };
        let deviation = (sum / (count - fitted).max(1.0)).sqrt().max(1e-6 * peak);
        Model {
            passes,
            levels,
            curves: self.curves.iter().map(|&curve| WeighedCurve { curve, deviation }).collect(),
        }
    }

    /// The model about `law` and the current fields.
    pub fn start(&mut self, law: &Law, basis: Basis) -> Result<Model<'a>> {
        if let Some((.., passes)) =
            self.ready.take().filter(|ready| (&ready.0, ready.1) == (law, basis))
        {
            return Ok(self.model(passes, law));
        }
        let fields = self.tests.iter().map(|test| test.fields.clone()).collect();
        let (passes, fields) = self.passes(law, basis, fields).ok_or_else(no_equilibrium)?;
        self.commit(fields);
        Ok(self.model(passes, law))
    }
}
