//! μ/2 (I1 − 3) − μ ln J + λ/2 (ln J)².

use super::linear;
use crate::law::Measure::{CoupledI1, I1, LogVolume};
use crate::law::{Form, Formula};

pub(super) fn terms(law: Formula, _: u8) -> Formula {
    let measure = if law.incompressible { I1 } else { CoupledI1 };
    law.with(0.5, linear(measure), &["mu"]).with(0.5, Form::power(LogVolume, 2), &["lambda"])
}
