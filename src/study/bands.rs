//! The standard error of a stored law's stress at any deformation.

use super::states::Completion;
use super::{LawFile, States};
use crate::law::{Law, State};
use crate::physics::{Gradient, Kinematics, Material};
use crate::{Error, Result};
use rayon::prelude::*;

/// The states whose derivatives in the parameters are held at once.
const BATCH: usize = 64;

impl States {
    /// The standard error of each entry of P at each state, with the spread of the law's rivals.
    pub fn stress_deviations(
        &self,
        stored: &LawFile,
        kinematics: Kinematics,
    ) -> Result<Vec<Gradient>> {
        let (law, entries) = (&stored.law, self.dimension.pow(2));
        let uncertainty = stored.uncertainty.as_ref().ok_or_else(|| {
            Error::input("the law has no errors stored, so it gives no bands; fit it again with the default loss")
        })?;
        let completion = Completion::new(self, law, kinematics)?;
        let batch = |given: &[Gradient]| {
            let gradients: Vec<Gradient> =
                given.iter().map(|gradient| completion.gradient(gradient)).collect();
            let stresses = |law: &Law| -> Vec<f64> {
                let each = Material::new(law, completion.kinematics)
                    .stresses(&gradients)
                    .into_iter()
                    .zip(&gradients);
                each.flat_map(|(stress, gradient)| {
                    completion.piola(gradient, &stress.piola).into_iter().take(entries)
                })
                .collect()
            };
            // P = Σ ∂W/∂z ∂z/∂F, so each entry is the slope of W along one direction of the state.
            let material = Material::new(law, completion.kinematics).precise();
            let responses = material
                .respond(&gradients.iter().map(|g| material.space.strain(g)).collect::<Vec<_>>());
            let directions = responses.iter().zip(&gradients).flat_map(|(response, gradient)| {
                let slopes =
                    material.space.slopes(gradient).map(|slope| completion.piola(gradient, &slope));
                let along = move |entry: usize| -> State {
                    std::array::from_fn(|x| {
                        slopes.iter().zip(&response.directions).map(|(s, v)| s[entry] * v[x]).sum()
                    })
                };
                (0..entries).map(along)
            });
            let states: Vec<State> = responses.iter().map(|response| response.state).collect();
            let slopes = law.sensitivities(&states, &directions.collect::<Vec<_>>());
            let deviations = uncertainty.band(&stresses(law), &slopes, stresses);
            let padded = |own: &[f64]| std::array::from_fn(|k| own.get(k).copied().unwrap_or(0.0));
            deviations.chunks(entries).map(padded).collect::<Vec<Gradient>>()
        };
        Ok(self.gradients.par_chunks(BATCH).flat_map_iter(batch).collect())
    }
}
