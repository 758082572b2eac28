//! The units that lab files name.

use Quantity::*;
use serde::Deserialize;

/// What a unit measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    /// In newtons.
    Force,
    /// In millimetres.
    Length,
    Pixels,
    /// In plain numbers.
    Ratio,
    /// In megapascals.
    Stress,
    /// In seconds.
    Time,
    /// In volts.
    Voltage,
}

const POUND: f64 = 4.4482216152605;
const INCH: f64 = 25.4;
const FOOT: f64 = 12.0 * INCH;

/// Each unit's size and spellings. The first spelling is its name.
const UNITS: &[(Quantity, f64, &[&str])] = &[
    (Force, 1.0, &["N", "newton", "newtons"]),
    (Force, 1e3, &["kN", "kilonewton", "kilonewtons"]),
    (Force, 1e6, &["MN"]),
    (Force, 10.0, &["daN"]),
    (Force, 1e-2, &["cN"]),
    (Force, 1e-3, &["mN", "millinewton", "millinewtons"]),
    (Force, 1e-6, &["µN", "uN"]),
    (Force, 1e-5, &["dyn", "dyne", "dynes"]),
    (Force, 9.80665, &["kgf", "kg", "kp"]),
    (Force, 9.80665e-3, &["gf", "g", "grams"]),
    (Force, 9806.65, &["tf", "tonne", "tonnes"]),
    (Force, POUND, &["lbf", "lb", "lbs", "pound", "pounds"]),
    (Force, POUND / 16.0, &["ozf", "oz"]),
    (Force, POUND * 1e3, &["kip", "kips", "klbf", "klb"]),
    (Length, 1.0, &["mm", "millimetre", "millimetres", "millimeter", "millimeters"]),
    (Length, 1e3, &["m", "metre", "metres", "meter", "meters"]),
    (Length, 10.0, &["cm"]),
    (Length, 1e-3, &["µm", "um", "micron", "microns"]),
    (Length, 1e-6, &["nm"]),
    (Length, INCH, &["in", "inch", "inches"]),
    (Length, INCH / 1e3, &["mil", "mils"]),
    (Length, FOOT, &["ft"]),
    (Pixels, 1.0, &["px", "pix", "pixel", "pixels", "voxel", "voxels"]),
    (Ratio, 1.0, &["S", "ε"]),
    (Ratio, 1e-2, &["%", "％", "percent", "percentage", "pct", "perc", "prozent"]),
    (Ratio, 1e-3, &["‰", "permille", "mε", "millistrain"]),
    (Ratio, 1e-6, &["µε", "µe", "ue", "µstrain", "ustrain", "microstrain", "ppm"]),
    (Stress, 1.0, &["MPa"]),
    (Stress, 1e3, &["GPa"]),
    (Stress, 1e-3, &["kPa"]),
    (Stress, 1e-6, &["Pa"]),
    (Stress, 0.1, &["bar"]),
    (Stress, 1e-4, &["mbar", "hPa"]),
    (Stress, 1.33322387415e-4, &["mmHg"]),
    (Stress, POUND / (INCH * INCH), &["psi"]),
    (Stress, 1e3 * POUND / (INCH * INCH), &["ksi"]),
    (Stress, POUND / (FOOT * FOOT), &["psf"]),
    (Stress, 1e-2, &["N/cm²"]),
    (Stress, 1e6, &["TPa"]),
    (Time, 1.0, &["s", "sec", "secs", "second", "seconds"]),
    (Time, 1e-3, &["ms", "msec", "milliseconds"]),
    (Time, 1e-6, &["µs", "us"]),
    (Time, 60.0, &["min", "mins", "minutes"]),
    (Time, 3600.0, &["h", "hr", "hrs", "hours"]),
    (Voltage, 1.0, &["V", "volt", "volts"]),
    (Voltage, 1e-3, &["mV", "mV/V"]),
];

/// Spellings that mean something else in another case.
const CASED: [&str; 4] = ["mN", "MN", "S", "nm"];

/// How far a size may be from a unit's and still be that unit, as with a factor of 0.0394.
const ROUNDING: f64 = 2e-3;

/// The quantity that `symbol` measures, and the unit's size in that quantity's base unit.
pub fn unit(symbol: &str) -> Option<(Quantity, f64)> {
    // The Greek letter and the micro sign look alike.
    let symbol = symbol.replace('μ', "µ").replace(' ', "");
    listed(&symbol).or_else(|| quotient(&symbol))
}

fn listed(symbol: &str) -> Option<(Quantity, f64)> {
    let fits =
        |own: &&str| *own == symbol || (own.eq_ignore_ascii_case(symbol) && !CASED.contains(own));
    UNITS.iter().find(|unit| unit.2.iter().any(fits)).map(|unit| (unit.0, unit.1))
}

/// A length over a length, or a force over a length squared.
fn quotient(symbol: &str) -> Option<(Quantity, f64)> {
    let (above, below) = symbol.split_once('/')?;
    let root = ["^2", "**2", "²", "2"].iter().find_map(|power| below.strip_suffix(power));
    match (listed(above)?, listed(root.unwrap_or(below))?, root) {
        ((Length, above), (Length, below), None) => Some((Ratio, above / below)),
        ((Force, force), (Length, side), Some(_)) => Some((Stress, force / (side * side))),
        _ => None,
    }
}

/// A unit that has a name.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit {
    pub name: &'static str,
    /// In its quantity's base unit.
    pub size: f64,
}

impl Unit {
    /// The unit of `quantity` that has this size.
    pub fn of(quantity: Quantity, size: f64) -> Option<Self> {
        let unit = UNITS.iter().find(|u| u.0 == quantity && (size / u.1 - 1.0).abs() < ROUNDING)?;
        Some(Self { name: unit.2[0], size: unit.1 })
    }

    /// Whether this length or force is a US customary one.
    pub fn is_customary(self) -> bool {
        ["in", "mil", "ft", "lbf", "ozf", "kip"].contains(&self.name)
    }
}

/// The units of one test. The unit of length, where it is known, chooses the others.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct System {
    pub length: Option<Unit>,
}

impl System {
    /// The system whose unit of length has this size in millimetres.
    pub fn with_length(size: Option<f64>) -> Self {
        Self { length: size.and_then(|size| Unit::of(Length, size)) }
    }

    /// Pounds go with inches and feet, and newtons with everything else.
    pub fn force(self) -> Unit {
        if self.length.is_some_and(Unit::is_customary) {
            Unit { name: "lbf", size: POUND }
        } else {
            Unit { name: "N", size: 1.0 }
        }
    }

    /// That force over the length squared.
    pub fn stress(self) -> Option<Unit> {
        Unit::of(Stress, self.force().size / self.length?.size.powi(2))
    }
}

impl TryFrom<String> for System {
    type Error = String;

    fn try_from(symbol: String) -> Result<Self, String> {
        match unit(&symbol) {
            Some((Length, size)) => Ok(Self::with_length(Some(size))),
            _ => Err(format!("`{symbol}` is not a unit of length, such as mm, m or in")),
        }
    }
}
