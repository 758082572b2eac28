//! The strains over which an export is checked, refitted and given its bulk modulus.

use crate::physics::Mode;
use crate::study::ModeRange;

/// The logarithmic strain that stands for the data's where a law has no record of any.
const NOMINAL_STRAIN: f64 = 0.8;

/// The least and the greatest stretch, or amount of shear, in one mode.
#[derive(Debug, Clone, Copy)]
pub struct Range {
    pub mode: Mode,
    pub ends: [f64; 2],
    /// The part that the data covered, or all of it if there is no record of any data.
    pub covered: Option<[f64; 2]>,
}

/// In each mode, what the data covered. Where that is less than half of their largest strain, the
/// range goes on to that half for as long as the law is stable, since a part is loaded in every mode.
pub fn working(ranges: &[ModeRange]) -> Vec<Range> {
    let stretches = ranges.iter().filter(|range| range.mode != Mode::SimpleShear);
    // An equibiaxial stretch λ is the uniaxial one 1/λ².
    let pace = |mode: Mode| if mode == Mode::Equibiaxial { 2.0 } else { 1.0 };
    let strains = stretches.flat_map(|range| {
        range.covered.into_iter().flatten().map(|x| pace(range.mode) * x.ln().abs())
    });
    let largest = strains.reduce(f64::max);
    let half = 0.5 * largest.unwrap_or(NOMINAL_STRAIN);
    let range = |&ModeRange { mode, stable, covered }: &ModeRange| {
        let amount = |strain: f64| match mode {
            Mode::SimpleShear => 2.0 * strain.sinh(),
            _ => (strain / pace(mode)).exp(),
        };
        let [low, high] = covered.unwrap_or([amount(0.0); 2]);
        let ends = [amount(-half).max(stable[0]).min(low), amount(half).min(stable[1]).max(high)];
        Range { mode, ends, covered: largest.map_or(Some(ends), |_| covered) }
    };
    ranges.iter().map(range).collect()
}
