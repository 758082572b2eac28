//! A column's heading, taken apart into its name and its unit.

use crate::files::units::{Quantity, unit};
use std::ops::Range;

/// What stands in brackets or in a row of units without being a unit.
#[rustfmt::skip]
const NO_UNITS: &[&str] = &[
    "", "1", "2", "3", "x", "y", "z", "xx", "yy", "xy", "11", "22", "12",
    "nominal", "engineering", "eng", "true", "unitless", "dimensionless", "none", "ratio",
];

/// Names that a unit may follow without brackets or a space.
const QUANTITIES: [&str; 4] = ["force", "load", "stress", "strain"];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Heading {
    /// As it is written.
    pub name: String,
    /// The name without its unit.
    pub bare: String,
    /// The unit as it is written, which may be one that is not known.
    pub symbol: String,
    pub unit: Option<(Quantity, f64)>,
    /// The name for loose comparison, with and without its unit.
    pub full_key: String,
    pub key: String,
}

impl Heading {
    pub fn new(name: &str, units_row: &str) -> Self {
        let name = name.trim_start_matches('#').trim();
        let (span, suffix) = find_unit(name).unwrap_or((0..0, ""));
        let bare = format!("{}{}", &name[..span.start], &name[span.end..]);
        let bare = bare.trim_matches([' ', '_', '/', ',', '.', '-']);
        let bare = bare.strip_suffix(" in").unwrap_or(bare);
        let below = units_row.trim_matches(['(', ')', '[', ']', ' ']);
        let below = below.strip_prefix("in ").unwrap_or(below);
        let is_symbol = |symbol: &&str| {
            let word = symbol.trim_matches(['-', '–', '—', '/', '.']);
            !NO_UNITS.iter().any(|known| word.eq_ignore_ascii_case(known))
        };
        let symbol = [below, suffix].into_iter().find(is_symbol).unwrap_or("");
        Self {
            name: name.to_owned(),
            bare: bare.to_owned(),
            symbol: symbol.to_owned(),
            unit: unit(symbol),
            full_key: key(name),
            key: key(bare),
        }
    }

    /// The same for headings that differ only in how they are spelt.
    pub fn meaning(&self) -> String {
        match self.unit {
            Some(unit) => format!("{} {unit:?}", self.key),
            None => format!("{} {}", self.key, self.symbol),
        }
    }
}

/// Lower-case letters and digits.
pub(super) fn key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The part of `name` that gives its unit, and the symbol in it. Failing a known unit, it is
/// whatever stands where a unit would.
fn find_unit(name: &str) -> Option<(Range<usize>, &str)> {
    let groups = bracketed(name);
    let known = groups.iter().rfind(|group| unit(group.1).is_some()).cloned();
    let is_outside = |word: &(Range<usize>, _)| !groups.iter().any(|g| g.0.contains(&word.0.start));
    let known = known.or_else(|| per_cent(name)).or_else(|| unit_word(name).filter(is_outside));
    known.or_else(|| groups.last().cloned()).or_else(|| unknown_word(name))
}

/// As in "Force [kN] Ch1" and "Force (in kN)".
fn bracketed(name: &str) -> Vec<(Range<usize>, &str)> {
    let (mut groups, mut open) = (Vec::new(), None);
    for (at, mark) in name.char_indices() {
        let after = at + mark.len_utf8();
        if "[({<（".contains(mark) {
            open = Some((at, after));
        } else if "])}>）".contains(mark)
            && let Some((start, inside)) = open.take()
        {
            let text = name[inside..at].trim();
            groups.push((start..after, text.strip_prefix("in ").unwrap_or(text)));
        }
    }
    groups
}

/// As in "Strain%" and "% Strain". Before any other name, the sign starts a MATLAB comment.
fn per_cent(name: &str) -> Option<(Range<usize>, &str)> {
    let (at, sign) = name.rmatch_indices(['%', '％', '‰']).next()?;
    let is_strain = || ["strain", "elong", "ext", "shear"].iter().any(|w| key(name).contains(w));
    (at > 0 || is_strain()).then_some((at..at + sign.len(), sign))
}

/// As in "Force / N", "Force_kN_1", "Stress N/mm2" and "LoadLbf".
fn unit_word(name: &str) -> Option<(Range<usize>, &str)> {
    let mut end = name.len();
    for word in name.rsplit([' ', '_', ',', ':', '.', '-']) {
        let start = end - word.len();
        let after_slash = word.split_once('/').map(|(_, rest)| rest);
        let glued = QUANTITIES.iter().find_map(|stem| {
            let (head, rest) = word.split_at_checked(stem.len())?;
            head.eq_ignore_ascii_case(stem).then_some(rest)
        });
        let is_last = end == name.len();
        let symbols = [
            Some(word)
                .filter(|word| is_unit(word, is_last && start > 0) && (start > 0 || *word != "N")),
            after_slash.filter(|rest| is_unit(rest, is_last)),
            glued.filter(|rest| is_unit(rest, false)),
        ];
        if let Some(symbol) = symbols.into_iter().flatten().next() {
            return Some((end - symbol.len()..end, symbol));
        }
        end = start.saturating_sub(1);
    }
    None
}

/// As in "Force / stone", "Load in stone" and "Load_tons", whose size depends on the country.
fn unknown_word(name: &str) -> Option<(Range<usize>, &str)> {
    let (head, word) = name.rsplit_once([' ', '_', '/'])?;
    let stem = head.trim_end().strip_suffix(['/']).or(head.strip_suffix(" in"));
    let stem = stem.or(name[head.len()..].starts_with('/').then_some(head));
    let is_unit = stem.is_some_and(|stem| QUANTITIES.contains(&key(stem).as_str()))
        || ["ton", "tons", "tonf"].contains(&key(word).as_str());
    is_unit.then_some((name.len() - word.len()..name.len(), word))
}

/// Whether a word of a name is its unit. Most single letters are axes, and words such as "in" and
/// "min" are units only at the end.
fn is_unit(word: &str, is_last: bool) -> bool {
    let is_letter = word.chars().nth(1).is_none();
    match unit(word) {
        Some((Quantity::Force | Quantity::Stress, _)) => !is_letter || word == "N",
        Some((Quantity::Ratio, _)) => !is_letter,
        Some(_) => is_last && (!is_letter || word == "s" || word == "m"),
        None => false,
    }
}
