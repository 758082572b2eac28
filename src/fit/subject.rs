//! What a law's name and options ask to be fitted.

use super::cann::{Cann, Penalty};
use super::selection::Selector;
use super::{Discovery, FibreChoice, Fit, LawOptions, Options};
use crate::law::{Architecture, Form, Formula, Law, cann};
use crate::loss::Data;
use crate::loss::gap::Optimiser;
use crate::{Error, Result};

/// The most terms of Ogden's law, unless it is told.
const OGDEN_TERMS: u8 = 3;

/// Where fibres start, in degrees, if nothing is known of them.
const ANGLES: [f64; 2] = [30.0, -60.0];

/// Families closer than this, in degrees, are one.
const PARALLEL: f64 = 2.0;

/// The kinds of thing to fit.
#[derive(Debug, Clone)]
pub enum Subject {
    /// Given terms.
    Formula(Formula),
    /// Terms that the data choose.
    Terms(Selector),
    /// A PANN, with its fibres' starting angles.
    Network(Architecture, Vec<f64>),
}

/// `details` with the fibres of a `surveyed` law where they were left open, and each one's angle.
fn with_fibres(details: &LawOptions, surveyed: Option<&Law>) -> (LawOptions, Vec<f64>) {
    let (mut details, mut angles, mut mirrored) = (details.clone(), Vec::new(), false);
    if let Some(Law::Formula(formula)) = surveyed {
        for term in &formula.terms {
            let Form::Fibre { fibres, .. } = term.form else { continue };
            let angle = formula.value(term.angle);
            angles.extend([angle, -angle].into_iter().take(1 + usize::from(fibres.mirrored)));
            mirrored = fibres.mirrored;
            details.tension_only |= fibres.tension_only && details.fibres == FibreChoice::Auto;
        }
    }
    angles.dedup_by(|a, b| !mirrored && (*a - *b).to_radians().sin().abs() < PARALLEL.to_radians());
    details.fibres = match (details.fibres, angles.len()) {
        (FibreChoice::Auto, 0) => FibreChoice::None,
        (FibreChoice::Auto, 1) => FibreChoice::One,
        (FibreChoice::Auto, _) if mirrored => FibreChoice::Mirrored,
        (FibreChoice::Auto, _) => FibreChoice::Two,
        (stated, _) => stated,
    };
    let first = angles.first().copied().unwrap_or(ANGLES[0]);
    let angles = match details.fibres {
        FibreChoice::None | FibreChoice::Auto => Vec::new(),
        FibreChoice::One => vec![first],
        FibreChoice::Mirrored => vec![first, -first],
        FibreChoice::Two => {
            vec![first, angles.get(1).copied().unwrap_or(first + ANGLES[1] - ANGLES[0])]
        }
    };
    (details, angles)
}

/// The CANN that `details` describe, with its fibres at `angles`, less the nodes fixed at zero.
fn cann_of(data: &Data, options: &Options, details: &LawOptions, angles: &[f64]) -> Result<Cann> {
    let mut whole = details.formula(cann::NAME, data.is_incompressible())?;
    for (name, &angle) in ["angle", "angle_b"].into_iter().zip(angles) {
        _ = whole.set(name, angle).map(|parameter| parameter.value = parameter.clamped(angle));
    }
    let network = whole.only(|node| whole.parameters[node.modulus].range() != (0.0, 0.0));
    let penalty = Penalty { l1: details.l1, l2: details.l2 };
    let by_adam = options.loss.optimiser == Optimiser::Adam && data.experiments.is_empty();
    let is_held = |name: &String| !name.starts_with("angle") && network.index(name).is_some();
    match details.parameters.keys().find(|name| is_held(name)) {
        Some(name) if by_adam || !penalty.is_none() => Err(Error::input(format!(
            "`l1`, `l2` and Adam act on a CANN's weights, so `{name}` cannot be bounded, or fixed at anything but zero; drop one or the other"
        ))),
        _ if network.terms.is_empty() => Err(Error::input("every node is fixed at zero; free one")),
        _ => Ok(Cann {
            network,
            penalty,
            adam: by_adam.then(|| (options.loss.clone(), options.seed)),
        }),
    }
}

impl Subject {
    /// What `options` ask for, with the fibres of a `surveyed` law if there is one.
    pub fn new(data: &Data, options: &Options, surveyed: Option<&Law>) -> Result<Self> {
        let (name, incompressible) = (options.law.as_str(), data.is_incompressible());
        let (details, angles) = with_fibres(&options.details, surveyed);
        details.check()?;
        let subject = match name {
            "auto" => Self::Terms(Selector::Auto(options.details.clone())),
            "pann" | "pann-paper" => Self::Network(
                details.architecture(name == "pann-paper", data.is_planar(), incompressible)?,
                angles,
            ),
            cann::NAME => Self::Terms(Selector::Cann(cann_of(data, options, &details, &angles)?)),
            "ogden" if details.terms.is_none() => {
                let with = |count| {
                    LawOptions { terms: Some(count), ..details.clone() }
                        .formula(name, incompressible)
                };
                // A constraint on a later term rules out the shorter laws.
                let mut formulas: Vec<_> = (1..OGDEN_TERMS).flat_map(with).collect();
                formulas.push(with(OGDEN_TERMS)?);
                Self::Terms(Selector::Among(formulas, options.seed))
            }
            _ => Self::Formula(details.formula(name, incompressible)?),
        };
        subject.check_points(data).map(|()| subject)
    }

    /// Whether the data choose the law's form, rather than only its values or its length.
    pub fn is_flexible(&self) -> bool {
        !matches!(self, Self::Formula(_) | Self::Terms(Selector::Among(..)))
    }

    /// Refuses curves that leave no point over from which to estimate a formula's errors.
    fn check_points(&self, data: &Data) -> Result<()> {
        let Self::Formula(formula) = self else { return Ok(()) };
        let fitted = data.curves.iter().filter(|curve| !curve.held_out);
        let points = fitted.flat_map(|curve| &curve.readings).filter(|r| r.stress != 0.0).count();
        let free = formula.parameters.iter().filter(|parameter| !parameter.is_fixed()).count();
        if data.experiments.is_empty() && points <= free {
            return Err(Error::input(format!(
                "the curves have too few points: {points} under load, for the {free} parameters of {}; add points, fix parameters or choose a shorter law",
                formula.name
            )));
        }
        Ok(())
    }

    /// The search that has to find the fibres first: which there are, or where a network's start.
    pub fn survey(&self, details: &LawOptions) -> Option<Selector> {
        let needed = match self {
            Self::Terms(Selector::Auto(_)) => false,
            Self::Terms(Selector::Cann(_)) | Self::Network(..) => {
                details.fibres != FibreChoice::None
            }
            _ => details.fibres == FibreChoice::Auto,
        };
        let mut details = details.clone();
        details.parameters.retain(|name, _| name.starts_with("angle"));
        needed.then_some(Selector::Auto(details))
    }
}

impl Fit<'_> {
    /// The fit with its angles as they are reported, and with what a choice of terms found.
    pub(super) fn chosen(mut self, discovery: Option<Discovery>, details: &LawOptions) -> Self {
        let before = self.law.values();
        self.law.normalise_angles();
        if let Some(uncertainty) = &mut self.uncertainty {
            for (k, (before, after)) in before.into_iter().zip(self.law.values()).enumerate() {
                // An angle that was mirrored, and not just turned by half turns, errs the other way.
                if (before - after).to_radians().sin().abs() > 1e-9 {
                    uncertainty.factor.row_mut(k).neg_mut();
                }
            }
            uncertainty.rivals = discovery.iter().flat_map(Discovery::weighted_rivals).collect();
        }
        if let (Law::Formula(formula), Some(_)) = (&self.law, &discovery) {
            let idle = details.parameters.keys().filter(|name| formula.index(name).is_none());
            self.warnings.extend(idle.map(|name| {
                format!("The chosen formula has no `{name}`, so that constraint does not bind it; name a law to impose it.")
            }));
        }
        Self { discovery, ..self }
    }
}
