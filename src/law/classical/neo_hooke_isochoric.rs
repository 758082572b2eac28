//! μ/2 (Ī1 − 3).

use super::{bulk, linear};
use crate::law::Formula;
use crate::law::Measure::I1;

pub(super) fn terms(law: Formula, _: u8) -> Formula {
    bulk(law.with(0.5, linear(I1), &["mu"]))
}
