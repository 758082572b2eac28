//! Σ cij (Ī1 − 3)ⁱ (Ī2 − 3)ʲ for 1 ≤ i + j ≤ order.

use super::{bulk, linear};
use crate::law::Measure::{I1, I2, Product};
use crate::law::{Form, Formula};

pub(super) fn terms(law: Formula, order: u8) -> Formula {
    let powers = (1..=order).flat_map(|degree| (0..=degree).map(move |j| (degree - j, j)));
    bulk(powers.fold(law, |law, (i, j)| {
        let form = match (i, j) {
            (_, 0) => Form::power(I1, i),
            (0, _) => Form::power(I2, j),
            _ => linear(Product(i, j)),
        };
        law.with(1.0, form, &[&format!("c{i}{j}")]).signed()
    }))
}
