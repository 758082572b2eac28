//! How far a law holds in each standard mode, and how far the data went.

use crate::fit::Uncertainty;
use crate::law::{Law, State};
use crate::physics::{Kinematics, Material, Mode, Principal};
use serde::Serialize;

/// The least and the greatest size of ln λ that is looked at.
const SCANNED: (f64, f64) = (1e-3, std::f64::consts::LN_10);

/// Steps over that range, and halvings of the last one.
const STEPS: (i32, usize) = (32, 10);

/// Strains whose Lode angles differ by less than this many degrees are of one kind.
const ALIKE: f64 = 10.0;

/// The relative standard error of a stress that counts as not determined.
const VAGUE: f64 = 0.1;

/// Stretches, or amounts of simple shear, between which something holds in one mode.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct ModeRange {
    /// The mode.
    pub mode: Mode,
    /// Where the law is defined and stable in Drucker's sense, looked for from 0.1 to 10 and for
    /// shears up to 9.9.
    pub stable: [f64; 2],
    /// Where the data hold an isochoric strain of the same kind and at least the same size.
    pub covered: Option<[f64; 2]>,
}

/// The stretch or shear whose larger principal stretch in the plane has the logarithm `strain`.
fn amount(mode: Mode, strain: f64) -> f64 {
    if mode == Mode::SimpleShear { 2.0 * strain.sinh() } else { strain.exp() }
}

/// The deformation and the stress at `amount`, where the law has them.
fn deformed(law: &Law, mode: Mode, amount: f64) -> Option<(Principal, f64)> {
    let sheet = mode.deform(&Material::new(law, Kinematics::PlaneStress), &[[amount, 1.0]])[0];
    sheet.stresses[0].is_finite().then(|| (Principal::of_sheet(&sheet), sheet.stresses[0]))
}

/// The amount up to which `holds` does, on the way from rest to the side of `sign`.
fn reach(law: &Law, mode: Mode, sign: f64, holds: &dyn Fn(&Principal) -> bool) -> f64 {
    let holds = |size: f64| {
        deformed(law, mode, amount(mode, sign * size)).is_some_and(|state| holds(&state.0))
    };
    let ratio = (SCANNED.1 / SCANNED.0).powf(f64::from(STEPS.0).recip());
    let size = |step: i32| SCANNED.0 * ratio.powi(step);
    let good = match (0..=STEPS.0).find(|&step| !holds(size(step))) {
        None => SCANNED.1,
        Some(0) => 0.0,
        Some(step) => {
            let halve = |(good, bad): (f64, f64), _| match 0.5 * (good + bad) {
                middle if holds(middle) => (middle, bad),
                middle => (good, middle),
            };
            (0..STEPS.1).fold((size(step - 1), size(step)), halve).0
        }
    };
    amount(mode, sign * good) + 0.0
}

/// The size and the kind of each strain.
fn kinds(visited: &[State]) -> Vec<(f64, f64)> {
    visited.iter().map(Principal::of_invariants).map(|p| (p.intensity(), p.lode_angle())).collect()
}

fn covers(kinds: &[(f64, f64)], strain: &Principal, share: f64) -> bool {
    let (size, angle) = (share * strain.intensity(), strain.lode_angle());
    kinds.iter().any(|kind| kind.0 >= size && (kind.1 - angle).abs() < ALIKE)
}

/// For each standard mode, the range in which `law` is stable and the range that `visited` cover.
pub fn ranges(law: &Law, visited: &[State]) -> Vec<ModeRange> {
    let kinds = kinds(visited);
    // A sheet that collapses keeps a small isochoric strain, so its volume is bounded too.
    let volumes = || visited.iter().map(|state| state[0].ln_1p());
    let (least, most) = (volumes().fold(0.0, f64::min), volumes().fold(0.0, f64::max));
    let slack = 0.1 * (most - least) + 1e-6;
    let volumes = least - slack..=most + slack;
    let range = |mode: Mode| {
        let both = |holds: &dyn Fn(&Principal) -> bool| {
            [-1.0, 1.0].map(|sign| reach(law, mode, sign, holds))
        };
        let covered = both(&|strain| {
            covers(&kinds, strain, 1.0) && volumes.contains(&strain.strains.iter().sum())
        });
        ModeRange {
            mode,
            stable: both(&|strain| strain.is_stable(law)),
            covered: (covered[0] < covered[1]).then_some(covered),
        }
    };
    Mode::STANDARD.map(range).into()
}

/// A response, at the size of strain that the data reached, which they did not determine.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Extrapolation {
    pub mode: Mode,
    pub stretch: f64,
    /// The stress's standard error over the stress, given the law's form.
    pub error: Option<f64>,
}

/// The modes in which the data went less than half as far as elsewhere, or leave the stress vague.
pub fn extrapolations(
    law: &Law,
    visited: &[State],
    uncertainty: Option<&Uncertainty>,
) -> Vec<Extrapolation> {
    let kinds = kinds(visited);
    let largest = kinds.iter().fold(0.0, |largest, kind| kind.0.max(largest));
    let examine = |mode: Mode| {
        let stretch = reach(law, mode, 1.0, &|strain| strain.intensity() <= largest);
        let (strain, stress) = deformed(law, mode, stretch).filter(|_| stretch > 1.0)?;
        let error = uncertainty
            .map(|known| known.stress_deviations(law, mode, &[[stretch, 1.0]])[0] / stress.abs());
        (!covers(&kinds, &strain, 0.5) || error > Some(VAGUE)).then_some(Extrapolation {
            mode,
            stretch,
            error,
        })
    };
    [Mode::Uniaxial, Mode::PureShear, Mode::Equibiaxial].into_iter().filter_map(examine).collect()
}
