//! A loss for the laws near a reduced basis's reference, at a cost that does not depend on the mesh.

use super::balance::RECYCLED;
use super::{Balance, Forms, LoadSteps, Loss, LossOptions};
use crate::law::Law;
use crate::loss::ReducedBasis;
use crate::numerics::array::{Array, HostArray};
use crate::physics::{Strain, Variations};

/// The draws behind the bias of eq. 38, where they are kept and where each refresh of Adam draws anew.
const BIAS_DRAWS: (usize, usize) = (RECYCLED, 2);

/// Residuals that are linear in a reduced basis's coefficients, followed by a one.
pub struct Expansion<'a> {
    reduced: &'a ReducedBasis,
    /// The law that the coefficients are added to, if any.
    reference: Option<&'a Law>,
}

impl<'a> Expansion<'a> {
    /// The laws `reference` + `reduced`'s functions.
    pub fn new(reduced: &'a ReducedBasis, reference: Option<&'a Law>) -> Self {
        Self { reduced, reference }
    }

    /// The residuals at `steps`: a row for each coefficient, then that of the reference.
    pub fn columns(&self, balance: &Balance, steps: &LoadSteps) -> HostArray {
        let (count, variables) = (self.reduced.count(), self.reduced.anchors.space.count());
        let gradients = |strains: &[Strain]| {
            let responses = self.reference.map(|law| self.reduced.material(law).respond(strains));
            let responses = responses.unwrap_or_default();
            let mut rows = self.reduced.gradients(strains, &responses).insert_row(count, 0.0);
            let own = responses.iter().flat_map(|response| &response.gradient[..variables]);
            rows.row_mut(count).iter_mut().zip(own).for_each(|(entry, g)| *entry = *g);
            let mut rows: Vec<f64> = rows.data.into();
            // Only a draw can pass a pole of the reference.
            rows.iter_mut().filter(|g| !g.is_finite()).for_each(|g| *g = 0.0);
            rows
        };
        let mut columns = balance.columns(steps, count + 1, &gradients);
        let entries = balance.equations.len();
        let loads = balance.layout.loads.data.chunks(entries);
        for (rows, loads) in columns.data.chunks_mut((count + 1) * entries).zip(loads) {
            rows[count * entries..].iter_mut().zip(loads).for_each(|(force, load)| *force -= load);
        }
        columns
    }

    /// The draws behind the bias in the forms of the loss `options`, which are `renewed` at each refresh or not.
    pub fn bias_draws(options: &LossOptions, renewed: bool) -> usize {
        let draws = if renewed && options.whitens() { BIAS_DRAWS.1 } else { BIAS_DRAWS.0 };
        if options.subtracts_draws() { draws.min(options.draws) } else { 0 }
    }

    /// `loss` under its current metric, given the [`Self::columns`] of the measured fields.
    pub fn forms(&self, loss: &mut Loss<Balance>, columns: &HostArray) -> Forms<HostArray> {
        let draws = Self::bias_draws(&loss.options, self.reference.is_none());
        let bias = (0..draws).map(|_| {
            let steps = loss.operator.draw(1.0);
            loss.bias(&loss.weigh(&self.columns(&loss.operator, &steps).minus(columns)))
        });
        let bias =
            bias.reduce(|sum, bias| sum.plus(&bias)).map(|sum| sum.scaled(1.0 / draws as f64));
        loss.forms(columns, bias.as_ref())
    }
}
