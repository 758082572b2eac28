//! Tables of deformation gradients, with or without the true energy and stress.

use crate::files::{self, Table};
use crate::law::Law;
use crate::physics::{Gradient, Kinematics, Material, Stress};
use crate::{Error, Result};
use nalgebra::Matrix3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// How far det F may be from one for an incompressible law.
const ISOCHORIC: f64 = 1e-3;

/// Deformations at which to evaluate a law.
#[derive(Debug, Clone, PartialEq)]
pub struct States {
    /// 2 or 3.
    pub dimension: usize,
    /// Each state's displacement gradient, F − I.
    pub gradients: Vec<Gradient>,
    /// The true W, if known.
    pub energies: Option<Vec<f64>>,
    /// The true P, if known.
    pub stresses: Option<Vec<Gradient>>,
}

/// A law's errors over some states, each as ‖error‖₂/‖truth‖₂.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The relative error of the energy, if the true energies are known.
    pub energy_error: Option<f64>,
    /// The relative error of the stress, if the true stresses are known.
    pub stress_error: Option<f64>,
    /// ‖W − W_true‖₂ itself, the paper's m_valid.
    pub m_valid: Option<f64>,
}

/// `F11`, `F12` and so on, row by row.
fn names(letter: char, dimension: usize) -> Vec<String> {
    (0..dimension.pow(2))
        .map(|k| format!("{letter}{}{}", k / dimension + 1, k % dimension + 1))
        .collect()
}

fn identity(dimension: usize, entry: usize) -> f64 {
    f64::from(entry < dimension * dimension && entry.is_multiple_of(dimension + 1))
}

/// A tensor in another dimension: cut to the plane, or padded with zeros.
fn resized(tensor: &Gradient, from: usize, to: usize) -> Gradient {
    std::array::from_fn(|k| {
        if k / to < from.min(to) && k % to < from { tensor[k / to * from + k % to] } else { 0.0 }
    })
}

fn deformation(gradient: &Gradient, dimension: usize) -> Matrix3<f64> {
    Matrix3::from_row_slice(&resized(gradient, dimension, 3)) + Matrix3::identity()
}

fn refuse<T>(state: usize, why: &str) -> Result<T> {
    Err(Error::input(format!("state {} {why}", state + 1)))
}

/// From the states of a table to those that a law takes, and from its stresses back.
pub(super) struct Completion {
    /// The dimensions of the table and of the kinematics that were asked for.
    dimensions: (usize, usize),
    /// Whether a pressure keeps the volume.
    constrained: bool,
    /// Those under which the law is read.
    pub kinematics: Kinematics,
}

impl Completion {
    pub fn new(states: &States, law: &Law, kinematics: Kinematics) -> Result<Self> {
        let (own, d) = (states.dimension, kinematics.dimension());
        let leaves_plane = |g: &Gradient| d < own && [2, 5, 6, 7].iter().any(|&k| g[k] != 0.0);
        if d > own {
            return Err(Error::input(
                "`solid` needs all nine components of F; add them, or choose a plane --kinematics",
            ));
        } else if let Some(state) = states.gradients.iter().position(leaves_plane) {
            return refuse(state, "shears out of the plane; use --kinematics solid");
        }
        let constrained = law.is_incompressible()
            && matches!(kinematics, Kinematics::PlaneStrain | Kinematics::Solid);
        Ok(Self {
            dimensions: (own, d),
            constrained,
            kinematics: if constrained { Kinematics::Solid } else { kinematics },
        })
    }

    pub fn gradient(&self, given: &Gradient) -> Gradient {
        let (own, d) = self.dimensions;
        resized(&resized(given, own, d), d, self.kinematics.dimension())
    }

    /// The table's P at a completed `gradient`, with any pressure that frees the z faces. It is
    /// linear in `piola`.
    pub fn piola(&self, gradient: &Gradient, piola: &Gradient) -> Gradient {
        let mut piola = *piola;
        if self.constrained {
            let (f, own) = (deformation(gradient, 3), Matrix3::from_row_slice(&piola));
            let pressure = f.try_inverse().unwrap_or_default() * (own * f.transpose())[(2, 2)];
            piola.copy_from_slice((own.transpose() - pressure).as_slice());
        }
        resized(&piola, self.kinematics.dimension(), self.dimensions.0)
    }
}

impl States {
    /// Reads the columns `F11,F12,F21,F22` or all nine, and `W` and `P11`… if they are there.
    pub fn read(path: &Path, with_truth: bool) -> Result<Self> {
        Self::from_table(&Table::read(path)?, with_truth)
    }

    /// The same, from a table that is read already.
    pub(crate) fn from_table(table: &Table, with_truth: bool) -> Result<Self> {
        let dimension =
            if ["F13", "F23", "F31", "F32"].iter().any(|name| table.has(name)) { 3 } else { 2 };
        let tensors = |letter: char, shift: f64| -> Result<Vec<Gradient>> {
            let columns = names(letter, dimension)
                .iter()
                .map(|name| table.column(name))
                .collect::<Result<Vec<_>>>()?;
            let entry = |row: usize, k: usize| {
                columns.get(k).map_or(0.0, |c| c[row] - shift * identity(dimension, k))
            };
            Ok((0..table.len()).map(|row| std::array::from_fn(|k| entry(row, k))).collect())
        };
        let gradients = tensors('F', 1.0)?;
        if let Some(row) =
            gradients.iter().position(|g| deformation(g, dimension).determinant() <= 0.0)
        {
            return Err(table.error(format!(
                "state {} has det F ≤ 0, which no material reaches; give F itself, not F − I",
                row + 1
            )));
        }
        let energies = (with_truth && table.has("W"))
            .then(|| table.column("W").map(<[f64]>::to_vec))
            .transpose()?;
        let stresses = (with_truth && table.has("P11")).then(|| tensors('P', 0.0)).transpose()?;
        Ok(Self { dimension, gradients, energies, stresses })
    }

    /// `gradients` with the energy and stress that `law` gives there as the truth.
    pub fn of(law: &Law, kinematics: Kinematics, gradients: Vec<Gradient>) -> Result<Self> {
        Self { dimension: kinematics.dimension(), gradients, energies: None, stresses: None }
            .with_truth(law, kinematics)
    }

    /// The same deformations, with `law` as the truth.
    pub(crate) fn with_truth(self, law: &Law, kinematics: Kinematics) -> Result<Self> {
        let (energies, stresses) =
            self.evaluate(law, kinematics)?.iter().map(|s| (s.energy, s.piola)).unzip();
        Ok(Self { energies: Some(energies), stresses: Some(stresses), ..self })
    }

    /// The kinematics in which to read these states for a law fitted under `fitted`.
    pub(crate) fn kinematics_for(&self, law: &Law, fitted: Kinematics) -> Kinematics {
        if self.dimension == 3 && !law.is_in_plane() { Kinematics::Solid } else { fitted }
    }

    /// W and P at each state. An incompressible law takes the pressure that frees the z faces.
    pub fn evaluate(&self, law: &Law, kinematics: Kinematics) -> Result<Vec<Stress>> {
        let completion = Completion::new(self, law, kinematics)?;
        let gradients: Vec<Gradient> =
            self.gradients.iter().map(|g| completion.gradient(g)).collect();
        let material = Material::new(law, completion.kinematics);
        let mut stresses: Vec<Stress> =
            gradients.par_chunks(4096).flat_map_iter(|chunk| material.stresses(chunk)).collect();
        for (state, (stress, gradient)) in stresses.iter_mut().zip(&gradients).enumerate() {
            if completion.constrained
                && (deformation(gradient, 3).determinant() - 1.0).abs() > ISOCHORIC
            {
                return refuse(
                    state,
                    "changes the volume, but the law is incompressible; give det F = 1, or use plane stress",
                );
            } else if !(stress.energy + stress.piola.iter().sum::<f64>()).is_finite() {
                return refuse(state, "lies beyond the strains at which the law is defined");
            }
            stress.piola = completion.piola(gradient, &stress.piola);
        }
        Ok(stresses)
    }

    /// The errors of `law` against the truth that these states carry.
    pub fn score(&self, law: &Law, kinematics: Kinematics) -> Result<Score> {
        let found = self.evaluate(law, kinematics)?;
        let norms = |pairs: &mut dyn Iterator<Item = (&f64, &f64)>| {
            pairs
                .fold([0.0; 2], |[error, size], (a, b)| [error + (a - b).powi(2), size + b * b])
                .map(f64::sqrt)
        };
        let energy = self
            .energies
            .as_ref()
            .map(|truth| norms(&mut found.iter().map(|s| &s.energy).zip(truth)));
        let stress = self
            .stresses
            .as_ref()
            .map(|truth| norms(&mut found.iter().flat_map(|s| &s.piola).zip(truth.as_flattened())));
        let relative = |[error, size]: [f64; 2]| error / size;
        Ok(Score {
            energy_error: energy.map(relative),
            stress_error: stress.map(relative),
            m_valid: energy.map(|norms| norms[0]),
        })
    }

    /// The table with the columns of F, then W and P where those are known.
    pub fn to_csv(&self) -> String {
        self.to_csv_with(None)
    }

    /// The same, followed by any standard errors of P.
    pub(crate) fn to_csv_with(&self, deviations: Option<&[Gradient]>) -> String {
        let (d, mut header) = (self.dimension, names('F', self.dimension));
        header.extend(
            self.energies
                .iter()
                .map(|_| "W".into())
                .chain(self.stresses.iter().flat_map(|_| names('P', d)))
                .chain(deviations.iter().flat_map(|_| names('P', d)).map(|name| name + "_std")),
        );
        let row = |(state, gradient): (usize, &Gradient)| {
            let energy = self.energies.iter().map(|energies| energies[state]);
            let stress = self
                .stresses
                .as_deref()
                .into_iter()
                .chain(deviations)
                .flat_map(|all| &all[state][..d * d])
                .copied();
            (0..d * d).map(|k| gradient[k] + identity(d, k)).chain(energy).chain(stress).collect()
        };
        files::csv(
            &header.iter().map(String::as_str).collect::<Vec<_>>(),
            self.gradients.iter().enumerate().map(row),
        )
    }
}
