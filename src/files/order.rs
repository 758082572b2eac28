//! The order of files whose names hold numbers.

use super::units::{Quantity, unit};
use std::cmp::Ordering;

/// The names in the order of their numbers' values: `step-2` before `step-10`, `t_0.25s` before
/// `t_0.5s`, and `500ms` before `1s`.
///
/// In `1.2` and `1.10`, the digits after the point may count instead. They do where `1.1` stands
/// beside `1.10`. Otherwise such a last zero makes the order ambiguous.
pub(super) fn sorted(mut names: Vec<String>) -> Result<Vec<String>, String> {
    names.sort_by(|a, b| natord::compare_ignore_case(a, b).then_with(|| a.cmp(b)));
    let mut by_value: Vec<_> = names.iter().map(|name| (Key::new(name), name)).collect();
    if by_value.iter().all(|(key, _)| !key.has_measure) {
        return Ok(names);
    }
    by_value.sort_by(|a, b| a.0.compare(&b.0));
    let Some((measured, counted)) = by_value.iter().zip(&names).find(|(a, b)| a.1 != *b) else {
        return Ok(names);
    };
    if by_value.windows(2).any(|pair| pair[0].0.compare(&pair[1].0).is_eq()) {
        return Ok(names);
    }
    if by_value.iter().any(|(key, _)| key.has_last_zero) {
        return Err(format!(
            "{} comes first if the names hold decimals, but {counted} if the digits after the \
             point count; list the files in their order",
            measured.1
        ));
    }
    Ok(by_value.into_iter().map(|(_, name)| name.clone()).collect())
}

/// Whether the names stand as they would be sorted.
pub fn in_order(names: &[&str]) -> bool {
    sorted(names.iter().map(|&name| name.to_owned()).collect()).is_ok_and(|own| own == names)
}

/// A name as texts, each with the number after it.
#[derive(Default)]
struct Key {
    parts: Vec<(String, f64)>,
    /// Whether a number has decimals or a unit of time.
    has_measure: bool,
    /// Whether one without a unit has decimals such as .10.
    has_last_zero: bool,
}

impl Key {
    fn new(name: &str) -> Self {
        let (mut key, mut rest) = (Self::default(), name);
        while !rest.is_empty() {
            let text = take(&mut rest, |c| !c.is_ascii_digit()).to_lowercase();
            let whole = take(&mut rest, |c| c.is_ascii_digit());
            let mut decimals = "";
            if let Some(mut after) = rest.strip_prefix(['.', ',', 'p']) {
                let digits = take(&mut after, |c| c.is_ascii_digit());
                if !digits.is_empty() {
                    (decimals, rest) = (digits, after);
                }
            }
            let mut after = rest.trim_start_matches([' ', '_']);
            let seconds = match unit(take(&mut after, char::is_alphabetic)) {
                Some((Quantity::Time, size)) => Some(size),
                _ => None,
            };
            rest = if seconds.is_some() { after } else { rest };
            key.has_measure |= !decimals.is_empty() || seconds.is_some();
            key.has_last_zero |= decimals.len() > 1 && decimals.ends_with('0') && seconds.is_none();
            let value = format!("{whole}.{decimals}").parse().unwrap_or(-1.0);
            key.parts.push((text, value * seconds.unwrap_or(1.0)));
        }
        key
    }

    fn compare(&self, other: &Self) -> Ordering {
        let pairs = self.parts.iter().zip(&other.parts);
        let mut orders = pairs.map(|(a, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        orders.find(|order| order.is_ne()).unwrap_or(self.parts.len().cmp(&other.parts.len()))
    }
}

/// Cuts off the start of `text` whose characters pass the `test`.
fn take<'a>(text: &mut &'a str, test: impl Fn(char) -> bool) -> &'a str {
    let (start, rest) = text.split_at(text.find(|c| !test(c)).unwrap_or(text.len()));
    *text = rest;
    start
}
