//! The nearest stable equilibrium with the boundary held, from however poor a field.

use super::{Body, Constitutive, Tangent};
use crate::numerics::{Condensed, Dissection};
use nalgebra::DMatrix;

/// Newton steps allowed.
const STEPS: usize = 50;

/// The largest strain of a correction after which a linearisation is still trusted.
pub const SETTLED: f64 = 0.05;

impl Body {
    /// Lowers the energy of `field` over the unknowns that `dissection` eliminates, until Newton's
    /// step is a small strain. Where the tangent is indefinite, a convexified one gives the
    /// direction. `None` if the law is undefined at the start or no equilibrium is reached.
    pub fn relaxed(
        &self,
        material: &dyn Constitutive,
        dissection: &Dissection,
        field: &[f64],
    ) -> Option<Vec<f64>> {
        let (mut field, held) = (field.to_vec(), DMatrix::zeros(1, dissection.kept().len()));
        let newton = |field: &[f64], tangent: Tangent| {
            let assembly = self.assemble(material, field, None, tangent)?;
            let factors = Condensed::new(dissection, &assembly.stiffness, None)?;
            let mut step = -&assembly.forces;
            factors.reduce(&mut step);
            factors.solve_held(&mut step, &held);
            Some((assembly.energy, step.dot(&assembly.forces), step, factors.is_stable()))
        };
        let mut convex = false;
        for _ in 0..STEPS {
            let (mut energy, mut slope, mut step, stable) =
                newton(&field, if convex { Tangent::Convex } else { Tangent::Exact })?;
            let moved = |step: &DMatrix<f64>, length: f64| -> Vec<f64> {
                field.iter().zip(step).map(|(u, du)| u + length * du).collect()
            };
            if !convex
                && self.strain_of(step.as_slice(), &field) < SETTLED
                && self.least_volume(&moved(&step, 1.0)) > 0.5 * self.least_volume(&field)
            {
                return Some(moved(&step, 1.0));
            } else if !convex && !stable {
                (energy, slope, step, _) = newton(&field, Tangent::Convex)?;
            }
            let energy_at = |length: f64| {
                let assembly = self.assemble(material, &moved(&step, length), None, Tangent::None);
                assembly.map_or(f64::INFINITY, |assembly| assembly.energy)
            };
            let (strain, exact) = (self.strain_of(step.as_slice(), &field), stable && !convex);
            let lengths = (0..20)
                .map(|halvings| -slope.signum() * strain.recip().min(1.0) * 0.5_f64.powi(halvings));
            let mut tries = lengths.map(|length| (length, energy_at(length)));
            let (mut length, mut lowest) =
                tries.find(|&(length, lower)| lower <= energy + 1e-4 * length * slope)?;
            // A convexified tangent is too stiff, so its step may be worth more than its length.
            while !exact && length >= 1.0 && length * strain < 0.5 {
                let further = energy_at(2.0 * length);
                if further >= lowest {
                    break;
                }
                (length, lowest) = (2.0 * length, further);
            }
            convex = !exact && length * strain > 4.0 * SETTLED;
            field = moved(&step, length);
        }
        None
    }
}
