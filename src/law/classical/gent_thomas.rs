//! c1 (Ī1 − 3) + c2 ln(Ī2/3).

use super::{bulk, linear};
use crate::law::Formula;
use crate::law::Measure::{I1, LogI2};

pub(super) fn terms(law: Formula, _: u8) -> Formula {
    bulk(law.with(1.0, linear(I1), &["c1"]).with(1.0, linear(LogI2), &["c2"]))
}
