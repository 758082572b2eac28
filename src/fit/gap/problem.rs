//! One loss over all tests of a fit.

use crate::law::Law;
use crate::loss::gap::{Balance, Landscape, Loss, LossOptions, Nodal};
use crate::loss::{Curve, CurveResiduals, Objective, Part, ReducedBasis, Span, Specimen};
use crate::numerics::array::{Array, HostArray};
use crate::numerics::random::generator;
use crate::physics::Space;
use crate::{Error, Result};

/// The most numbers that one set of draws may hold, and the most draws of a full covariance.
const MOST_DRAWN: (usize, usize) = (400_000_000, 4000);

/// The first stream of the draws, apart from those of starting values.
const STREAM: u64 = 2000;

/// The data of a fit, at the nodes.
pub struct GapData<'s> {
    pub specimens: &'s [Specimen],
    pub nodals: Vec<Nodal<'s>>,
    /// The standard deviation of each experiment's force readings.
    pub force_noises: Vec<f64>,
    pub curves: &'s [Curve],
}

/// The sum of the experiments' losses, with a pass over every mesh at each epoch.
pub struct GapProblem<'s> {
    pub losses: Vec<Loss<Balance<'s>>>,
    pub options: LossOptions,
    /// The law whose parameters are sought.
    pub law: Law,
    pub seed: u64,
    pub curves: &'s [Curve],
    /// The stress by which the curves' errors are divided.
    deviation: f64,
}

impl<'s> GapProblem<'s> {
    /// The loss `options` on `data`, for laws like `law` or, if `directional`, anisotropic ones.
    pub fn new(
        data: &'s GapData<'s>,
        (law, directional): (&Law, bool),
        options: &LossOptions,
        seed: u64,
    ) -> Result<Self> {
        let mut balances = Vec::new();
        for ((specimen, nodal), &noise) in
            data.specimens.iter().zip(&data.nodals).zip(&data.force_noises)
        {
            let drawn = options.draws * specimen.body.unknowns() * nodal.fields.len();
            if options.samples_noise()
                && (drawn > MOST_DRAWN.0 || options.is_full() && options.draws > MOST_DRAWN.1)
            {
                return Err(Error::input(format!(
                    "{} draws are too many for this mesh and covariance; lower `draws`",
                    options.draws
                )));
            }
            let space = Space { dimension: specimen.body.dimension(), directional };
            balances.push(Balance::new(specimen, nodal, noise, (law, space), options)?);
        }
        let squares: f64 = balances.iter().map(|balance| balance.layout.load_squares.data[0]).sum();
        if squares == 0.0 {
            return Err(Error::input(format!(
                "the {} loss needs a measured force on elements that the noise leaves standing; use the likelihood",
                options.label()
            )));
        }
        let steps = balances.iter().map(|balance| balance.layout.steps).sum();
        let loss = |mut balance: Balance<'s>| {
            (balance.layout.load_squares, balance.layout.steps) =
                (HostArray::row(vec![squares]), steps);
            Loss::new(balance, options)
        };
        let (losses, options) = (balances.into_iter().map(loss).collect(), options.clone());
        let mut problem =
            Self { losses, options, law: law.clone(), seed, curves: data.curves, deviation: 1.0 };
        problem.rewind();
        Ok(problem)
    }

    /// Starts the draws again from the seed.
    pub fn rewind(&mut self) {
        self.draw_from(STREAM);
    }

    /// Takes the draws from the seed's streams, the `first` for the first experiment.
    pub fn draw_from(&mut self, first: u64) {
        for (loss, stream) in self.losses.iter_mut().zip(first..) {
            loss.operator.generator = generator(self.seed, stream);
        }
    }

    /// Turns the shortcuts of the fast optimiser on or off.
    pub fn interpolate(&mut self, wanted: bool) {
        self.losses.iter_mut().for_each(|loss| loss.operator.interpolate(wanted));
    }

    /// The largest relative rms change of stress in an experiment, from `law` to `other`.
    pub fn change(&self, other: &Law, law: &Law) -> Option<f64> {
        let change = |Loss { operator, .. }: &Loss<Balance>| {
            let span = Span::Smooth { directional: false };
            Some(
                ReducedBasis::new(&operator.specimen.body, &operator.nodal.fields, law, span)?
                    .coefficients(other)?
                    .norm(),
            )
        };
        self.losses.iter().try_fold(0.0, |largest, loss| Some(change(loss)?.max(largest)))
    }

    /// Seeks the parameters of `law` from now on, and returns its own.
    pub fn adopt(&mut self, law: &Law) -> HostArray {
        self.law = law.clone();
        self.losses.iter_mut().for_each(|loss| loss.operator.adopt(law));
        HostArray::row(law.values())
    }

    /// Estimates the metric anew, for a law that has been trained or for the `first` one.
    pub fn refresh(&mut self, parameters: &HostArray, first: bool) {
        self.losses.iter_mut().for_each(|loss| loss.refresh(parameters, first));
        if !self.curves.is_empty() {
            self.weigh_curves(self.losses.iter().map(|loss| loss.of_loads().data[0]).sum());
        }
    }

    /// Weighs the curves so that a relative error costs as much in their stresses as in the forces,
    /// given the `cost` of missing those altogether.
    pub fn weigh_curves(&mut self, cost: f64) {
        let squares =
            |curve: &Curve| curve.readings.iter().map(|r| r.stress * r.stress).sum::<f64>();
        self.deviation = (self.curves.iter().map(squares).sum::<f64>() / cost).sqrt();
    }

    /// The curves' part of the loss, times `factor`.
    pub fn curves(&self, factor: f64) -> Objective<'s> {
        let deviation = self.deviation / factor.sqrt();
        let part = |curve| Part::Curve(CurveResiduals { curve, deviation });
        Objective { parts: self.curves.iter().map(part).collect(), constant: 0.0 }
    }

    /// The sum of the experiments' losses and gradients, with those of the curves.
    pub fn with_curves(
        &self,
        law: &Law,
        parts: Vec<(HostArray, HostArray)>,
    ) -> (HostArray, HostArray) {
        let curves = (!self.curves.is_empty()).then(|| match self.curves(1.0).evaluate(law) {
            Some(here) => {
                (here.cost(), (here.jacobian(law).tr_mul(&here.residuals) * 2.0).data.into())
            }
            None => (f64::NAN, vec![f64::NAN]),
        });
        let curves =
            curves.map(|(cost, gradient)| (HostArray::row(vec![cost]), HostArray::row(gradient)));
        let sum = parts.into_iter().chain(curves).reduce(|a, b| (a.0.plus(&b.0), a.1.plus(&b.1)));
        sum.unwrap_or_else(|| (HostArray::row(vec![0.0]), HostArray::row(vec![0.0])))
    }

    /// The mesh-wide loss of `law` under the current metric.
    pub fn value(&mut self, law: &Law) -> f64 {
        let (parameters, draws) = (self.adopt(law), self.options.draws);
        let fields =
            self.losses.iter_mut().map(|loss| loss.value(&parameters, draws).total.data[0]);
        fields.sum::<f64>() + self.curves(1.0).cost(law)
    }
}

impl Landscape for &mut GapProblem<'_> {
    type Array = HostArray;

    fn refresh(&mut self, parameters: &HostArray, first: bool) {
        GapProblem::refresh(self, parameters, first);
    }

    fn slope(&mut self, parameters: &HostArray) -> (HostArray, HostArray) {
        let parts = self.losses.iter_mut().map(|loss| loss.slope(parameters)).collect();
        self.with_curves(&self.law.with_values(&parameters.data), parts)
    }

    fn confine(&self, parameters: &mut HostArray) {
        if let Law::Formula(formula) = &self.law {
            parameters
                .data
                .iter_mut()
                .zip(&formula.parameters)
                .for_each(|(v, p)| *v = p.clamped(*v));
        }
    }
}
