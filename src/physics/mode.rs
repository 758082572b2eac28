//! Homogeneous deformations of a sheet with free faces.

use super::{Gradient, Material, Response, Strain};
use crate::law::State;
use crate::numerics::Jet;
use serde::{Deserialize, Serialize};

/// A standard homogeneous test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Stretch along x, with free sides.
    Uniaxial,
    /// The same stretch along x and y.
    Equibiaxial,
    /// Stretch along x, with y held.
    PureShear,
    /// F12 = γ.
    SimpleShear,
    /// Independent stretches along x and y.
    Biaxial,
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// Newton steps allowed for the free stretch of a uniaxial test.
const LATERAL_STEPS: usize = 40;

/// A sheet in a homogeneous test.
#[derive(Debug, Clone, Copy)]
pub struct Homogeneous {
    /// The displacement gradient.
    pub gradient: Gradient,
    pub(crate) response: Response,
    /// The nominal stress along x (P12 in simple shear) and along y.
    pub stresses: [f64; 2],
    /// The change of each stress with ∂W/∂z, with a free side left free.
    slopes: [Strain; 2],
}

impl Homogeneous {
    /// The direction v such that a change δW of the law changes the stress along `axis` by ∇δW · v.
    pub(crate) fn direction(&self, axis: usize) -> State {
        let rates = || self.slopes[axis].iter().zip(&self.response.directions);
        std::array::from_fn(|x| rates().map(|(slope, direction)| slope * direction[x]).sum())
    }

    /// The true stress over the nominal one, along x or y.
    pub(crate) fn true_over_nominal(&self, axis: usize) -> f64 {
        (1.0 + self.gradient[3 * axis]) / (1.0 + self.response.state[0])
    }
}

impl Mode {
    /// The modes with a single amount of deformation.
    pub(crate) const STANDARD: [Self; 4] =
        [Self::Uniaxial, Self::Equibiaxial, Self::PureShear, Self::SimpleShear];

    /// The state of a plane `material` at each pair of an amount (the stretch along x, or the
    /// shear) and a stretch along y, which only a biaxial test reads. Stresses are not finite where
    /// the law is undefined.
    pub fn deform(self, material: &Material, amounts: &[[f64; 2]]) -> Vec<Homogeneous> {
        let start = |&[x, y]: &[f64; 2]| -> Gradient {
            let [xx, xy, yy] = match self {
                Self::Uniaxial => [x, 0.0, x.sqrt().recip()],
                Self::Equibiaxial => [x, 0.0, x],
                Self::PureShear => [x, 0.0, 1.0],
                Self::SimpleShear => [1.0, x, 1.0],
                Self::Biaxial => [x, 0.0, y],
            };
            [xx - 1.0, xy, 0.0, yy - 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]
        };
        let mut gradients: Vec<Gradient> = amounts.iter().map(start).collect();
        let mut remaining = LATERAL_STEPS;
        loop {
            let strains: Vec<Strain> = gradients.iter().map(|g| material.space.strain(g)).collect();
            let (mut settled, mut jets) = (true, Vec::new());
            let state = |(response, gradient): (Response, &mut Gradient)| {
                jets.clear();
                material.space.push_jets::<4>(gradient, &mut jets);
                let (mut state, step) = self.read(*gradient, response, &jets);
                if step.abs() > 1e-12 {
                    settled = false;
                    gradient[3] +=
                        step.clamp(-0.2 * (1.0 + gradient[3]), 0.2 * (1.0 + gradient[3]));
                    state.stresses = [f64::NAN; 2];
                }
                state
            };
            let states =
                material.respond(&strains).into_iter().zip(&mut gradients).map(state).collect();
            remaining -= 1;
            if settled || remaining == 0 {
                return states;
            }
        }
    }

    /// The stresses at one state, and Newton's step on a free side's stretch.
    fn read(self, gradient: Gradient, response: Response, jets: &[Jet<4>]) -> (Homogeneous, f64) {
        let energy = response.in_deformation(jets);
        let loaded = usize::from(self == Self::SimpleShear);
        // P22 = 0 ties the side to the law, which changes P11 by −A1122/A2222 of what it changes P22.
        let free = self == Self::Uniaxial;
        let tie =
            if free && energy.hessian[3][3] != 0.0 { energy.hessian[3][3].recip() } else { 0.0 };
        let slope = |entry: usize| -> Strain {
            let tied =
                |z: &Jet<4>| z.gradient[entry] - z.gradient[3] * energy.hessian[entry][3] * tie;
            std::array::from_fn(|k| jets.get(k).map_or(0.0, tied))
        };
        let stresses = [loaded, 3]
            .map(|entry| if response.is_finite() { energy.gradient[entry] } else { f64::NAN });
        // A side far softer than the loaded axis is free once its stress is lost in rounding.
        let loose = stresses[1].abs() < 1e-12 * stresses[0].abs();
        (
            Homogeneous { gradient, response, stresses, slopes: [slope(loaded), slope(3)] },
            if loose { 0.0 } else { -energy.gradient[3] * tie.abs() },
        )
    }
}
