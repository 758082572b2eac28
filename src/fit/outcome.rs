//! What a fit returns.

use super::uncertainty::natural_sizes;
use super::{Discovery, Estimate, Uncertainty};
use crate::law::{Law, REST, State};
use crate::loss::Specimen;
use crate::loss::likelihood::{Levels, Pass, Test};
use nalgebra::DMatrix;
use serde::Serialize;

/// An identified law with all that is needed to judge it.
pub struct Fit<'a> {
    pub law: Law,
    pub converged: bool,
    /// Why the fit stopped.
    pub stop: String,
    /// `None` for a loss that gives no errors.
    pub uncertainty: Option<Uncertainty>,
    /// The other formulas that were weighed, if the terms were chosen.
    pub discovery: Option<Discovery>,
    /// One for each experiment.
    pub fields: Vec<FieldFit<'a>>,
    /// States spread over those that the data visited, all but the rarest.
    pub visited: Vec<State>,
    pub history: Vec<Iteration>,
    /// Anything to distrust, in sentences.
    pub warnings: Vec<String>,
}

/// One step of a fit.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Iteration {
    /// The law and mesh being fitted.
    pub stage: String,
    pub loss: f64,
    /// What the step expected to take off the loss.
    pub gain: f64,
}

/// One experiment as the law explains it.
pub struct FieldFit<'a> {
    /// The experiment on the mesh that was last used.
    pub specimen: Specimen<'a>,
    /// Each frame's displacements at the nodes.
    pub fields: Vec<Vec<f64>>,
    /// For each resultant and frame, the force that the law gives for the measured displacements.
    pub forces: Vec<Vec<f64>>,
    pub misfit: Misfit,
}

/// How well a law explains one experiment's displacements.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Misfit {
    /// The rms residual of one displacement component, outliers aside.
    pub displacement: f64,
    /// The noise as stated or as the static frames show it.
    pub noise: Option<f64>,
    /// The force readings' standard deviation, as stated or as they scatter.
    pub force_noise: f64,
    /// The factor by which correlated residuals raise the variance of a smooth average.
    pub correlation: f64,
    /// The part of that factor due to residuals that persist over the frames.
    pub persistence: f64,
    pub outliers: usize,
}

impl<'a> FieldFit<'a> {
    /// The test at the end of a likelihood fit.
    pub(super) fn new(test: Test<'a>, pass: &Pass, levels: &Levels, law: &Law) -> Self {
        let predicted = pass.predicted_forces(law).unwrap_or_default();
        let forces = (0..test.specimen.resultants.len())
            .map(|r| predicted.iter().map(|frame| frame[r]).collect())
            .collect();
        let values: usize =
            test.weights.iter().map(Vec::len).sum::<usize>() * test.specimen.body.dimension();
        let misfit = Misfit {
            displacement: test.spectrum.deviation()
                * (values as f64 / pass.freedom().max(1.0)).sqrt(),
            noise: test.known_noise,
            force_noise: levels.force,
            correlation: test.spectrum.inflation(),
            persistence: test.spectrum.persistence(),
            outliers: test.outliers(),
        };
        Self { specimen: test.specimen, fields: test.fields, forces, misfit }
    }
}

impl Fit<'_> {
    /// A formula's parameters by name; for a network, its fibres' angles.
    pub fn parameters(&self) -> Vec<(String, Estimate)> {
        let std = |k: usize| {
            self.uncertainty.as_ref().map(|uncertainty| uncertainty.factor.row(k).norm())
        };
        match &self.law {
            Law::Formula(formula) => {
                let sized = formula
                    .parameters
                    .iter()
                    .zip(natural_sizes(formula, &self.visited))
                    .enumerate();
                let skew = |k: usize| {
                    let volumetric = formula
                        .terms
                        .iter()
                        .any(|term| term.modulus == k && term.form.is_volumetric());
                    if volumetric { self.bulk_skew() } else { 1.0 }
                };
                sized
                    .map(|(k, (p, size))| {
                        (
                            p.name.clone(),
                            Estimate::new(p.value, std(k).map(|std| std * skew(k)), size),
                        )
                    })
                    .collect()
            }
            Law::Network(network) => {
                let first = network.parameters.len() - network.angles().len();
                let angles = ["angle", "angle_b"].into_iter().zip(network.angles()).enumerate();
                angles
                    .map(|(k, (name, &angle))| {
                        (name.into(), Estimate::new(angle, std(first + k), 30.0))
                    })
                    .collect()
            }
        }
    }

    /// The standard error of a μ + b κ at rest, for `weights` (a, b).
    fn moduli_deviation(&self, [shear, bulk]: [f64; 2]) -> Option<f64> {
        /// The change of volume across which the pressure is differenced.
        const STEP: f64 = 1e-5;
        let along = |length: f64| -> State { [length, 0.0, 0.0, 0.0, 0.0, 0.0] };
        let directions = [[0.0, 2.0, 2.0, 0.0, 0.0, 0.0], along(0.5 / STEP), along(0.5 / STEP)];
        let slopes = self.law.sensitivities(&[REST, along(STEP), along(-STEP)], &directions);
        Some(
            self.uncertainty
                .as_ref()?
                .deviations(&(DMatrix::from_row_slice(1, 3, &[shear, bulk, -bulk]) * slopes))[0],
        )
    }

    /// Fields respond to 1/(κ + 4μ/3), so a bulk modulus is less certain upwards than its slope says.
    /// This factor makes 3.5 standard errors reach as far up as they do in that compliance.
    fn bulk_skew(&self) -> f64 {
        let moduli = self.law.moduli();
        let relative = self.moduli_deviation([0.0, 1.0]).unwrap_or(0.0)
            / (moduli.bulk + 4.0 / 3.0 * moduli.shear);
        (1.0 - 3.5 * relative.abs()).max(1e-3).recip()
    }

    /// The shear and bulk moduli, Young's modulus and Poisson's ratio at rest, fibres aside.
    pub fn moduli(&self) -> Vec<(String, Estimate)> {
        let (law, moduli) = (&self.law, self.law.moduli());
        let estimate = |name: &str, value: f64, weights: [f64; 2]| {
            (name.into(), Estimate::new(value, self.moduli_deviation(weights), 0.0))
        };
        let (mu, kappa) = (moduli.shear, moduli.bulk);
        let (mut all, sum) = (vec![estimate("shear_modulus", mu, [1.0, 0.0])], 3.0 * kappa + mu);
        if law.is_incompressible() {
            all.push(estimate("youngs_modulus", 3.0 * mu, [3.0, 0.0]));
        } else if !law.is_in_plane() && sum > 0.0 {
            let over = |slopes: [f64; 2]| slopes.map(|slope| slope / (sum * sum));
            all.push(estimate("bulk_modulus", kappa, [0.0, self.bulk_skew()]));
            all.push(estimate(
                "youngs_modulus",
                9.0 * kappa * mu / sum,
                over([27.0 * kappa * kappa, 9.0 * mu * mu]),
            ));
            all.push(estimate(
                "poissons_ratio",
                (1.5 * kappa - mu) / sum,
                over([-4.5 * kappa, 4.5 * mu]),
            ));
        }
        all
    }
}
