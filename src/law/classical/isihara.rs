//! The Mooney-Rivlin law and c20 (Ī1 − 3)².

use super::{bulk, linear};
use crate::law::Measure::{I1, I2};
use crate::law::{Form, Formula};

pub(super) fn terms(law: Formula, _: u8) -> Formula {
    let law = law.with(1.0, linear(I1), &["c10"]).with(1.0, linear(I2), &["c01"]);
    bulk(law.with(1.0, Form::power(I1, 2), &["c20"]).signed())
}
