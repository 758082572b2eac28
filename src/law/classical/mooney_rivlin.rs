//! c10 (Ī1 − 3) + c01 (Ī2 − 3).

use super::{bulk, linear};
use crate::law::Formula;
use crate::law::Measure::{I1, I2};

pub(super) fn terms(law: Formula, _: u8) -> Formula {
    bulk(law.with(1.0, linear(I1), &["c10"]).with(1.0, linear(I2), &["c01"]))
}
