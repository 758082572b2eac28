//! A stable law from the data alone, which every other law starts from.

use super::calibration::Calibration;
use super::descent::Likelihood;
use crate::law::{Form, Formula, Law, Measure};
use crate::loss::likelihood::Test;
use crate::loss::{Basis, Curve};
use crate::{Error, Result};
use rayon::prelude::*;

/// A sum of terms that are stable whatever their non-negative moduli, and between them come near
/// most materials. It starts as neo-Hooke with a Poisson's ratio of 0.3, and keeps some of that.
fn flexible(mu: f64, incompressible: bool) -> Formula {
    let mut formula = Formula::new("first estimate", incompressible)
        .with(0.5, Form::power(Measure::CoupledI1, 1), &["mu"])
        .with(0.5, Form::power(Measure::Volume, 2), &["kappa"])
        .with(1.0, Form::power(Measure::I1, 2), &["c20"])
        .with(1.0, Form::power(Measure::I2, 1), &["c01"]);
    (formula.parameters[0].value, formula.parameters[0].lower) = (mu, Some(1e-3 * mu));
    if incompressible {
        return formula;
    }
    formula.parameters[1].value = 1.5 * mu;
    formula.with(1.0, Form::power(Measure::I1, 1), &["c10"])
}

/// Measured forces or stresses beside those of the law with μ = 1.
struct Comparison {
    name: String,
    /// Σ measured × predicted, Σ predicted² and Σ measured².
    sums: [f64; 3],
}

impl Comparison {
    fn new(name: String, pairs: impl Iterator<Item = (f64, f64)>) -> Self {
        Self {
            name,
            sums: pairs.fold([0.0; 3], |[mp, pp, mm], (m, p)| [mp + m * p, pp + p * p, mm + m * m]),
        }
    }

    fn of_curve(curve: &Curve, law: &Law) -> Self {
        let measured = curve.readings.iter().map(|reading| reading.stress);
        Self::new(format!("{}: the stresses", curve.name), measured.zip(curve.predicted(law)))
    }

    /// Those resultants of a test that are large beside its largest.
    fn of_test(test: &Test, law: &Law) -> Vec<Self> {
        let predicted: Vec<_> =
            test.fields.par_iter().map(|field| test.specimen.forces(law, field)).collect();
        let compare = |(row, resultant): (usize, &crate::loss::Resultant)| {
            let name =
                format!("{}: the forces on `{}`", test.specimen.experiment.name, resultant.name);
            Self::new(
                name,
                resultant
                    .values
                    .iter()
                    .zip(&predicted)
                    .filter_map(|(&measured, forces)| Some((measured, forces.as_ref()?[row]))),
            )
        };
        let mut all: Vec<Self> = test.specimen.resultants.iter().enumerate().map(compare).collect();
        let largest = all.iter().fold(0.0, |largest, comparison| comparison.sums[2].max(largest));
        all.retain(|comparison| comparison.sums[2] > 0.01 * largest);
        all
    }

    /// The shear modulus that makes the two agree.
    fn modulus(&self) -> Result<f64> {
        let [product, predicted, measured] = self.sums;
        let cosine = product / (predicted.sqrt() * measured.sqrt());
        if cosine < -0.3 {
            return Err(Error::input(format!(
                "{} have a sign that contradicts the deformation. A force is the one applied to the specimen, \
                 positive along its axis, so a grip that pulls upwards has a positive force_y; flip the sign, or check the set and the axis",
                self.name
            )));
        }
        (cosine > 0.3).then_some(product / predicted).ok_or_else(|| {
            Error::input(format!(
                "{} do not follow the deformation; check that they belong to these frames, this set and this axis, and that the specimen deforms by more than the noise",
                self.name
            ))
        })
    }
}

impl Likelihood<'_, '_> {
    /// A neo-Hooke-like law whose forces have the measured size, with the fields near its
    /// equilibrium. Forces that no stable law could give are an error.
    pub fn first_guess(&mut self, incompressible: bool) -> Result<Law> {
        let law = |mu: f64| Law::Formula(flexible(mu, incompressible));
        let unit = law(1.0);
        self.tests.iter_mut().for_each(|test| test.settle(&unit, 0.0));
        let tests = self.tests.iter().flat_map(|test| Comparison::of_test(test, &unit));
        let curves = self.curves.iter().map(|curve| Comparison::of_curve(curve, &unit));
        let moduli: Vec<f64> =
            tests.chain(curves).map(|comparison| comparison.modulus()).collect::<Result<_>>()?;
        if moduli.is_empty() {
            return Err(Error::input(
                "every measured force is zero, so nothing sets the law's scale; give the forces of the loaded frames",
            ));
        }

        Ok(law((moduli.iter().map(|mu| mu.ln()).sum::<f64>() / moduli.len() as f64).exp()))
    }

    /// From the first `guess`, a law near enough to the material for one pass to lead to any other.
    pub fn pilot(&mut self, guess: Law, seeks_fibres: bool) -> Result<Law> {
        let Law::Formula(formula) = guess.clone() else { return Ok(guess) };
        // On a mesh that is kept, the last pass serves the next law too, if that is isotropic.
        let basis = if self.will_raise() || seeks_fibres {
            Basis::Parameters
        } else {
            Basis::Smooth { directional: false }
        };
        self.approach(guess, &mut Calibration { formula, basis, seed: 0 })
    }
}
