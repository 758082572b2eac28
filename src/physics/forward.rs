//! Newton's method for a specimen held by rigid grips.

use super::{Body, Constitutive, Tangent};
use crate::numerics::{Condensed, Dissection};
use crate::{Error, Result};
use nalgebra::{DMatrix, DVector};

/// Newton steps for one increment, before it is halved.
const NEWTON_STEPS: usize = 25;

/// The smallest increment, as a fraction of a load step.
const SMALLEST_INCREMENT: f64 = 1.0 / 1024.0;

/// Nodes that move together along one axis.
#[derive(Debug, Clone, PartialEq)]
pub struct Grip {
    pub nodes: Vec<usize>,
    pub axis: usize,
    pub control: Control,
    /// The displacement or force at each load step.
    pub values: Vec<f64>,
}

/// What is prescribed at a grip.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Control {
    /// The displacement is given.
    Displacement,
    /// The total force is given.
    Force,
}

/// Equilibrium at one load step.
#[derive(Debug, Clone)]
pub struct Solution {
    pub field: Vec<f64>,
    /// The force that each grip applies.
    pub forces: Vec<f64>,
}

struct Problem<'a> {
    body: &'a Body,
    material: &'a dyn Constitutive,
    grips: &'a [Grip],
    dissection: Dissection,
    /// One row for each gripped unknown, with a one in its grip's column.
    membership: DMatrix<f64>,
}

/// The equilibrium at each load step, reached in as many increments as it takes.
/// An unknown in two grips follows the first. `begins` is told of each step, and may end the solve.
pub fn solve(
    body: &Body,
    material: &dyn Constitutive,
    grips: &[Grip],
    begins: impl Fn(usize) -> Result<()>,
) -> Result<Vec<Solution>> {
    let mut owners = std::collections::BTreeMap::new();
    for (index, grip) in grips.iter().enumerate().rev() {
        owners.extend(grip.nodes.iter().map(|node| (node * body.dimension() + grip.axis, index)));
    }
    let (kept, owners): (Vec<usize>, Vec<usize>) = owners.into_iter().unzip();
    let membership =
        DMatrix::from_fn(kept.len(), grips.len(), |row, grip| f64::from(owners[row] == grip));
    let problem = Problem {
        body,
        material,
        grips,
        dissection: body.dissection(body.dimension(), &kept),
        membership,
    };
    let mut state = Solution { field: vec![0.0; body.unknowns()], forces: vec![0.0; grips.len()] };
    let mut solutions = Vec::new();
    for step in 0..grips.iter().map(|grip| grip.values.len()).min().unwrap_or(0) {
        begins(step)?;
        let (mut done, mut increment) = (0.0, 1.0_f64);
        while done < 1.0 {
            let fraction = f64::min(done + increment, 1.0);
            let target = |grip: &Grip| {
                let before = step.checked_sub(1).map_or(0.0, |step| grip.values[step]);
                before * (1.0 - fraction) + fraction * grip.values[step]
            };
            match problem.newton(&state.field, &grips.iter().map(target).collect::<Vec<_>>()) {
                Some(reached) => (state, done, increment) = (reached, fraction, 1.5 * increment),
                None if increment > SMALLEST_INCREMENT => increment = 0.5 * (fraction - done),
                None => {
                    return Err(Error::NoConvergence(format!(
                        "no stable equilibrium beyond {:.0}% of load step {}; lower the load, or check that the grips hold the specimen",
                        100.0 * done,
                        step + 1
                    )));
                }
            }
        }
        solutions.push(state.clone());
    }
    Ok(solutions)
}

impl Problem<'_> {
    fn newton(&self, start: &[f64], targets: &[f64]) -> Option<Solution> {
        let mut field = DMatrix::from_row_slice(1, start.len(), start);
        let kept = self.dissection.kept();
        for _ in 0..NEWTON_STEPS {
            let assembly =
                self.body.assemble(self.material, field.as_slice(), None, Tangent::Exact)?;
            let factors = Condensed::new(&self.dissection, &assembly.stiffness, None)?;
            let mut change = -assembly.forces;
            let forces = -(factors.reduce(&mut change) * &self.membership).transpose();
            let stiffness = self.membership.tr_mul(&factors.stiffness) * &self.membership;
            let positions = field.select_columns(kept) * &self.membership;
            let (mut system, mut shortfall) =
                (stiffness.clone(), DVector::from_column_slice(targets) - &forces);
            for (g, _) in self
                .grips
                .iter()
                .enumerate()
                .filter(|(_, grip)| grip.control == Control::Displacement)
            {
                system.row_mut(g).fill(0.0);
                system[(g, g)] = 1.0;
                shortfall[g] = targets[g] - positions[g] / self.membership.column(g).sum().max(1.0);
            }
            let motion = system.lu().solve(&shortfall)?;
            factors.solve_held(
                &mut change,
                &DMatrix::from_row_slice(1, kept.len(), (&self.membership * &motion).as_slice()),
            );
            field += &change;
            // Newton's next step would be the square of this one.
            if change.norm() <= 1e-8 * field.norm() + 1e-14 * self.body.mesh.extent() {
                let forces = (forces + stiffness * motion).data.into();
                return factors.is_stable().then(|| Solution { field: field.data.into(), forces });
            }
        }
        None
    }
}
