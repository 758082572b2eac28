//! A PANN under the likelihood: polyconvex, unless the data show that to be wrong.

use super::LawOptions;
use super::calibration::polish;
use super::descent::{LEAST_DAMPING, Learner, Likelihood, Minimum};
use super::discovery::Ranking;
use super::least_squares::Effort;
use super::refinement::Remainder;
use super::training::Training;
use crate::Result;
use crate::law::{Architecture, Law, Moduli, Network, Scales};
use crate::loss::Objective;

/// The gain of χ² below which a step is the last. A network has many directions to gain in.
const TOLERANCE: f64 = 1.0;

/// The formula `law` at its nearest minimum.
fn polished(objective: &Objective, law: &Law) -> Law {
    let Law::Formula(formula) = law else { return law.clone() };
    Law::Formula(polish(objective, formula, Effort::ROUGH).1)
}

/// The formula that fits `objective` most closely, which was made about `law`. One with fibres has
/// been sought already, and curves alone need none.
fn closest_formula(objective: &Objective, law: &Law) -> Law {
    if !objective.has_fields() {
        return law.clone();
    } else if law.has_fibres() {
        return polished(objective, law);
    }
    let ranking = Ranking::discover(objective, law, &LawOptions::default());
    ranking.closest().cloned().map_or_else(|| law.clone(), Law::Formula)
}

impl<'a> Likelihood<'a, '_> {
    fn scales(&self, law: &Law) -> Scales {
        let visited = self.visited(law, true);
        // A law that stiffens sharply is better described by its mean stiffness than by that at rest.
        let energies = law.energies::<3>(&visited);
        let shear: f64 = energies.iter().map(|w| 2.0 * (w.gradient[1] + w.gradient[2])).sum();
        Scales::new(Moduli { shear: shear / visited.len() as f64, ..law.moduli() }, &visited)
    }

    /// The network of this layout and these starting angles of its fibres, from the formula `law`.
    pub(super) fn train(
        &mut self,
        (architecture, angles): (Architecture, &[f64]),
        law: Law,
        seed: u64,
    ) -> Result<(Minimum<'a>, Remainder)> {
        let random = Network::random(architecture, &self.scales(&law), angles, seed);
        let basis = Training::new(random.clone()).basis();
        let start = self.start(&law, basis)?;
        let objective = start.objective(LEAST_DAMPING);
        let formula = closest_formula(&objective, &law);
        let mut learner = Training::centred(random.clone(), &objective, &formula);
        self.ready = Some((law.clone(), basis, start.passes));
        let minimum = self.converge(law, &mut learner, TOLERANCE)?;
        let (mut minimum, mut remainder) = self.refine(minimum, &mut learner, TOLERANCE)?;

        // Residuals that persist may be the constraint's doing, so they must not excuse it.
        for (test, levels) in self.tests.iter().zip(&mut minimum.model.levels) {
            levels.inflation = (levels.inflation / test.spectrum.persistence()).max(1.0);
        }
        let (objective, discrepancy) =
            (minimum.model.objective(0.0), self.discrepancy(&minimum.model));
        let freed =
            || Training::centred(random.relaxed(), &objective, &polished(&objective, &formula));
        let Some(mut learner) = learner.relaxed(&objective, &minimum.law, discrepancy, freed)
        else {
            return Ok((minimum, remainder));
        };
        let fields: Vec<_> = self.tests.iter().map(|test| test.fields.clone()).collect();
        let relaxed = self.converge(minimum.law.clone(), &mut learner, TOLERANCE);
        let Some(relaxed) = relaxed.ok().filter(|relaxed| relaxed.converged) else {
            self.tests.iter_mut().zip(fields).for_each(|(test, fields)| test.fields = fields);
            return Ok((minimum, remainder));
        };
        remainder.shift = None;
        remainder.warnings.push("No polyconvex network explains the data, so its first layer takes either sign. Check where it is stable.".into());
        Ok((relaxed, remainder))
    }
}
