//! Σ 2 μᵢ/αᵢ² (λ̄1^αᵢ + λ̄2^αᵢ + λ̄3^αᵢ − 3).

use super::bulk;
use crate::law::{Form, Formula};

pub(super) fn terms(law: Formula, terms: u8) -> Formula {
    bulk(
        (1..=terms).fold(law, |law, i| {
            law.with(1.0, Form::Ogden, &[&format!("mu{i}"), &format!("alpha{i}")])
        }),
    )
}
