//! The models of the study, and their fits.

use crate::published;
use fieldlaw::fit::Optimiser;
use fieldlaw::fit::{Constraint, Options, identify};
use fieldlaw::law::Law;
use fieldlaw::loss::Data;

/// The strengths of the penalties, which the paper does not give.
pub const L1: f64 = 0.002;
pub const L2: f64 = 0.01;

/// Adam's epochs from each random start.
pub const EPOCHS: usize = 2000;

/// The special cases, with the nodes that they keep.
pub const SPECIAL: [(&str, &[usize]); 6] = [
    ("neo-hooke", &[1]),
    ("blatz-ko", &[7]),
    ("mooney-rivlin", &[1, 7]),
    ("demiray", &[2]),
    ("gent", &[3]),
    ("holzapfel", &[5]),
];

fn options(model: &str) -> Options {
    let mut options = Options::new(if model.starts_with("cann") { "cann" } else { model });
    options.details.l1 = if model == "cann-l1" { L1 } else { 0.0 };
    options.details.l2 = if model == "cann-l2" { L2 } else { 0.0 };
    options
}

/// `model` by the default optimiser.
pub fn fitted(data: &Data, model: &str) -> fieldlaw::Result<Law> {
    Ok(identify(data, &options(model), &|_| ())?.law)
}

/// R² of `model` as a network, trained by Adam from random weights. Zero if no node survives.
pub fn from_random_start(data: &Data, model: &str, seed: u64) -> [f64; 4] {
    let mut options = Options { law: "cann".into(), seed, ..options(model) };
    (options.loss.optimiser, options.loss.epochs) = (Optimiser::Adam, EPOCHS);
    for (_, kept) in SPECIAL.iter().filter(|special| special.0 == model) {
        let others = (1..=12).filter(|node| !kept.contains(node));
        options.details.parameters =
            others.map(|k| (format!("a{k}"), Constraint::Fixed(0.0))).collect();
    }
    identify(data, &options, &|_| ()).map_or([0.0; 4], |fit| published::r_squared(data, &fit.law))
}
