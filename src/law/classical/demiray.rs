//! a/(2 b) (exp(b (Ī1 − 3)) − 1).

use super::{bulk, stiffening};
use crate::law::Activation::Exponential;
use crate::law::Formula;

pub(super) fn terms(law: Formula, _: u8) -> Formula {
    bulk(law.with(0.5, stiffening(1, Exponential), &["a", "b"]))
}
