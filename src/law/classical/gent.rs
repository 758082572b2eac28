//! −μ/(2 β) ln(1 − β (Ī1 − 3)), where β = 1/Jₘ.

use super::{bulk, stiffening};
use crate::law::Activation::Logarithmic;
use crate::law::Formula;

pub(super) fn terms(law: Formula, _: u8) -> Formula {
    bulk(law.with(0.5, stiffening(1, Logarithmic), &["mu", "beta"]))
}
