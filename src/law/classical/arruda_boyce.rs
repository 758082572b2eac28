//! The eight-chain law, where β = 1/λₘ², with the volumetric part that solvers give it.

use super::linear;
use crate::law::Measure::SimoTaylor;
use crate::law::{Form, Formula};

pub(super) fn terms(law: Formula, _: u8) -> Formula {
    let mut law = law.with(1.0, Form::ArrudaBoyce, &["mu", "beta"]);
    law.parameters[1].upper = Some(1.0);
    law.with(0.5, linear(SimoTaylor), &["kappa"])
}
