//! μ/2 (I2/J² + 2 J − 5), whose Poisson's ratio is ¼, with κ/2 (J − 1)² for any higher one.

use super::{bulk, linear};
use crate::law::Formula;
use crate::law::Measure::{BlatzKo, I2};

pub(super) fn terms(law: Formula, _: u8) -> Formula {
    let measure = if law.incompressible { I2 } else { BlatzKo };
    bulk(law.with(0.5, linear(measure), &["mu"]))
}
