//! A network's loss through its values at a few anchors.
//!
//! The network is replaced by its projection on polynomials, whose loss is a small quadratic form.

use super::GapProblem;
use crate::law::Law;
use crate::loss::gap::{Balance, Expansion, Forms, Landscape, Loss, Operator};
use crate::loss::{Anchors, ReducedBasis};
use crate::numerics::array::{Array, HostArray};
use crate::physics::fixed::{PATIENCE, Prepared, Sites};
use crate::physics::{Space, Variations};

/// The number of anchors, which fills whole vectors, and the polynomials' degree.
fn richness(space: Space) -> (usize, usize) {
    match space.count() {
        2 => (63, 7),
        3 => (127, 6),
        _ => (254, 4),
    }
}

/// A [`GapProblem`] on reduced bases of its experiments.
pub struct Reduced<'p, 's> {
    problem: &'p mut GapProblem<'s>,
    experiments: Vec<ReducedLoss>,
}

/// One experiment's reduced basis.
pub(super) struct ReducedLoss {
    pub reduced: ReducedBasis,
    sites: Sites,
    /// From ∂W/∂z at the anchors to the coefficients, with a last row of zeros.
    pub projection: HostArray,
    pub columns: HostArray,
    forms: Option<Forms<HostArray>>,
}

impl ReducedLoss {
    pub fn new(loss: &mut Loss<Balance>, law: &Law) -> Option<Self> {
        let balance = &mut loss.operator;
        let (body, space) = (&balance.specimen.body, balance.space());
        let (count, degree) = richness(space);
        let mut fields = balance.nodal.fields.clone();
        for step in 0..if loss.options.subtracts_draws() { 2 * fields.len() } else { 0 } {
            let noise = balance.nodal.draw(&mut balance.generator, 1.0);
            let field = &balance.nodal.fields[step / 2];
            fields.push(field.iter().zip(noise).map(|(u, b)| u + b).collect());
        }
        let anchors = Anchors::new(body, space, &fields, count);
        let mut sites = Sites::new(anchors.strains.clone(), space, body.kinematics);
        sites.patience = PATIENCE;
        let reduced = ReducedBasis::polynomial(anchors, body.kinematics, law, degree)?;
        let rows = reduced.projection.clone().insert_row(reduced.count(), 0.0);
        let projection =
            HostArray::new([1, 1, rows.nrows(), rows.ncols()], rows.transpose().data.into());
        let columns = Expansion::new(&reduced, None).columns(balance, &balance.measured);
        Some(Self { reduced, sites, projection, columns, forms: None })
    }

    /// The coefficients, then a one.
    fn coefficients(&mut self, law: &Prepared) -> HostArray {
        let mut coefficients = HostArray::row(self.sites.gradients(law)).inner(&self.projection);
        coefficients.data[self.reduced.count()] = 1.0;
        coefficients
    }

    /// The squared error of the reduced basis's weighed residuals, over their own squares.
    fn error(&mut self, loss: &mut Loss<Balance>, law: &Prepared) -> f64 {
        let exact = loss.operator.residuals(&HostArray::row(law.law.values()));
        let error = self.coefficients(law).product(&self.columns).minus(&exact);
        let [error, exact] =
            [error, exact].map(|r| loss.weigh(&r).data.iter().map(|e| e * e).sum::<f64>());
        error / exact
    }
}

impl<'p, 's> Reduced<'p, 's> {
    /// `None` if the problem's law is undefined at the measured strains.
    pub fn new(problem: &'p mut GapProblem<'s>) -> Option<Self> {
        let experiments =
            problem.losses.iter_mut().map(|loss| ReducedLoss::new(loss, &problem.law));
        Some(Self { experiments: experiments.collect::<Option<_>>()?, problem })
    }
}

impl Landscape for Reduced<'_, '_> {
    type Array = HostArray;

    fn refresh(&mut self, parameters: &HostArray, first: bool) {
        GapProblem::refresh(self.problem, parameters, first);
        for (own, loss) in self.experiments.iter_mut().zip(&mut self.problem.losses) {
            if loss.options.whitens() || own.forms.is_none() {
                own.forms = Some(Expansion::new(&own.reduced, None).forms(loss, &own.columns));
            }
        }
    }

    fn slope(&mut self, parameters: &HostArray) -> (HostArray, HostArray) {
        let law = Prepared::new(self.problem.law.with_values(&parameters.data));
        let part = |own: &mut ReducedLoss| {
            let coefficients = own.coefficients(&law);
            let (score, slope) = own.forms.as_ref()?.slope(&coefficients);
            let gradient = own.sites.pull_back(&law, &slope.product(&own.projection).data);
            Some((score.total, HostArray::row(gradient)))
        };
        let parts = self.experiments.iter_mut().filter_map(part).collect();
        self.problem.with_curves(&law.law, parts)
    }

    fn errors(&mut self, parameters: &HostArray) -> Vec<f64> {
        let law = Prepared::new(self.problem.law.with_values(&parameters.data));
        let pairs = self.experiments.iter_mut().zip(&mut self.problem.losses);
        pairs
            .map(|(own, loss)| own.error(loss, &law).sqrt())
            .max_by(f64::total_cmp)
            .into_iter()
            .collect()
    }
}
