//! Sentences on where a fitted law is not to be trusted.

use crate::fit::{self, Extrapolation, Fit, ModeRange};

/// The responses that the data did not determine.
pub(super) fn extrapolations(fit: &Fit) -> Vec<String> {
    let open = |Extrapolation { mode, stretch, error }| {
        let error = error.map_or(String::new(), |error: f64| {
            format!(" (± {:.1}% at a stretch of {stretch:.2}, if its form is right)", 100.0 * error)
        });
        format!("The data do not determine the {mode} response: the law extrapolates it{error}.")
    };
    let found = fit::extrapolations(&fit.law, &fit.visited, fit.uncertainty.as_ref());
    found.into_iter().map(open).collect()
}

/// Any instability among the strains that the data saw.
pub(super) fn instabilities(ranges: &[ModeRange]) -> impl Iterator<Item = String> {
    ranges.iter().filter_map(|&ModeRange { mode, stable: [low, high], covered }| {
        covered.filter(|covered| covered[0] < low || covered[1] > high).map(|_| {
            format!("In {mode} loading the law is stable only from {low:.2} to {high:.2}, which is less than the data cover.")
        })
    })
}
