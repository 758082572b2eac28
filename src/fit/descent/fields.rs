//! Moving the fields without collapsing an element.

use super::Likelihood;
use crate::law::Law;
use crate::loss::likelihood::{Pass, Test};
use crate::physics::{SETTLED, Variations};
use nalgebra::DVector;
use rayon::prelude::*;

/// For each test and frame, a field.
pub(super) type Fields = Vec<Vec<Vec<f64>>>;

pub(super) fn imbalance(passes: &[Pass]) -> f64 {
    passes.iter().map(Pass::imbalance).fold(0.0, f64::max)
}

/// The changes of field that restore equilibrium under an unchanged law.
pub(super) fn corrections(passes: &[Pass]) -> Fields {
    passes
        .iter()
        .map(|pass| pass.field_changes(&DVector::zeros(pass.summary.count()), None))
        .collect()
}

impl Likelihood<'_, '_> {
    /// The fields `from` (by default the current ones) after a `fraction` of `changes`, or less of it
    /// in a frame where an element would come near collapse. A long move ends in the equilibrium of `law`.
    pub(super) fn moved(
        &self,
        from: Option<&Fields>,
        changes: &Fields,
        fraction: f64,
        law: &Law,
    ) -> Fields {
        let test = |(k, (test, changes)): (usize, (&Test, &Vec<Vec<f64>>))| {
            let body = &test.specimen.body;
            let frame = |(field, change): (&Vec<f64>, &Vec<f64>)| {
                let strain = body.strain_of(change, field);
                let least = body.least_volume(field);
                let lengths =
                    (0..20).map(|shrinks| fraction.min(strain.recip()) * 0.6_f64.powi(shrinks));
                let mut trials = lengths.map(|length| {
                    field.iter().zip(change).map(|(u, du)| u + length * du).collect::<Vec<_>>()
                });
                let trial = trials
                    .find(|trial| body.least_volume(trial) > 0.3 * least)
                    .unwrap_or_else(|| field.clone());
                (strain > 3.0 * SETTLED)
                    .then(|| test.relaxed(law, &trial))
                    .flatten()
                    .unwrap_or(trial)
            };
            from.map_or(&test.fields, |from| &from[k])
                .par_iter()
                .zip(changes)
                .with_min_len(test.frames_in_a_row())
                .map(frame)
                .collect()
        };
        self.tests.iter().zip(changes).enumerate().map(test).collect()
    }

    /// Makes `fields` the current ones, and returns those that were.
    pub(super) fn commit(&mut self, fields: Fields) -> Fields {
        self.tests
            .iter_mut()
            .zip(fields)
            .map(|(test, fields)| std::mem::replace(&mut test.fields, fields))
            .collect()
    }
}
