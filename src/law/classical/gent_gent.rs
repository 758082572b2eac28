//! Gent's law and c2 ln(Ī2/3).

use super::{bulk, linear, stiffening};
use crate::law::Activation::Logarithmic;
use crate::law::Formula;
use crate::law::Measure::LogI2;

pub(super) fn terms(law: Formula, _: u8) -> Formula {
    bulk(law.with(0.5, stiffening(1, Logarithmic), &["mu", "beta"]).with(
        1.0,
        linear(LogI2),
        &["c2"],
    ))
}
