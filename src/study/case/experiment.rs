//! An `[[experiment]]` table.

use super::boundary::{self, BoundarySpec};
use super::forces::{Forces, ForcesSpec};
use super::frames::Frames;
use super::positive;
use super::steps::Selection;
use crate::dic::{Columns, Coordinates, Format, NoiseSpec, PlacementSpec};
use crate::files::{Either, Inputs, Paths};
use crate::loss::{Discretisation, Experiment};
use crate::mesh::{self, Mesh, Outline};
use crate::physics::Kinematics;
use crate::{Error, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ExperimentSpec {
    pub name: Option<String>,
    mesh: Option<Either<String, MeshTables>>,
    outline: Option<Outline>,
    pub scale: Option<f64>,
    kinematics: Kinematics,
    thickness: Option<f64>,
    #[serde(default)]
    discretisation: Discretisation,
    pub displacements: Paths,
    pub frames: Option<Selection>,
    columns: Option<Columns>,
    array: Option<String>,
    pub coordinates: Option<Coordinates>,
    pub reference: Option<String>,
    #[serde(default)]
    pub placement: PlacementSpec,
    forces: Option<Either<String, ForcesSpec>>,
    #[serde(default)]
    noise: NoiseSpec,
    #[serde(default)]
    boundary: Vec<BoundarySpec>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MeshTables {
    nodes: String,
    elements: String,
}

impl ExperimentSpec {
    pub fn read(
        &self,
        name: &str,
        inputs: &mut Inputs,
        notes: &mut Vec<String>,
    ) -> Result<Experiment> {
        let thickness = self.thickness()?;
        let mut mesh = self.mesh(inputs, notes)?;
        let mut boundaries = boundary::held(&self.boundary, &mut mesh)?;

        let log = self.forces.clone().map(ForcesSpec::from);
        let format = Format {
            dimension: mesh.dimension,
            columns: self.columns.clone(),
            array: self.array.clone(),
            time: log.as_ref().and_then(ForcesSpec::time_column_of_frames),
        };
        let (frames, measurement) = Frames::read(self, &format, &mesh, inputs, notes)?;
        let forces = Forces::open(log, &frames.steps, inputs, notes)?;
        for (spec, boundary) in self.boundary.iter().zip(&mut boundaries) {
            let read = spec.forces(&forces, notes);
            boundary.forces = read.map_err(|e| e.about(format!("boundary `{}`", boundary.set)))?;
        }

        let (measurement, at_rest) = measurement.without_rest();
        if measurement.frames.is_empty() {
            return Err(Error::input(
                "nothing moves in any frame; check `displacements`, and `columns` if their names are unusual",
            ));
        }

        for (index, name) in at_rest.into_iter().rev() {
            boundary::drop_unloaded(&mut boundaries, index).map_err(|error| error.about(&name))?;
            notes.push(format!("{name} is zero everywhere, and is left out with its forces"));
        }

        let read_static = |inputs: &mut Inputs, names: &[String]| {
            let format = Format { time: None, ..format };
            frames.read_alike(names, &format, &mesh, inputs).map_err(|e| e.about("static frames"))
        };
        let noise = self.noise.read_with(inputs, &mesh, &measurement.points, read_static)?;
        Ok(Experiment {
            name: name.to_owned(),
            mesh,
            kinematics: self.kinematics,
            thickness,
            discretisation: self.discretisation,
            measurement,
            noise,
            boundaries,
        })
    }

    fn thickness(&self) -> Result<f64> {
        match (self.kinematics, self.thickness) {
            (Kinematics::Solid, Some(_)) => {
                Err(Error::input("a solid has no `thickness`; remove it"))
            }
            (_, Some(thickness)) => positive("thickness", thickness),
            (Kinematics::Solid | Kinematics::PlaneStrain, None) => Ok(1.0),
            (_, None) => Err(Error::input("plane stress needs the specimen's `thickness`")),
        }
    }

    fn mesh(&self, inputs: &mut Inputs, notes: &mut Vec<String>) -> Result<Mesh> {
        let mut mesh = match (&self.mesh, &self.outline) {
            (Some(Either::Short(name)), None) => mesh::read_input(inputs, name, notes)?,
            (Some(Either::Long(MeshTables { nodes, elements })), None) => {
                Mesh::from_tables(&inputs.table(nodes)?.rows()?, &inputs.table(elements)?.rows()?)
                    .map_err(|error| error.about(format!("{nodes} and {elements}")))?
            }
            (None, Some(outline)) => outline.mesh()?,
            _ => return Err(Error::input("give either a `mesh` or an `outline`")),
        };
        if let Some(scale) = self.scale {
            mesh.scale(positive("scale", scale)?);
            positive("scale", mesh.element_size().powi(4)).map_err(|_| {
                Error::input(format!("a `scale` of {scale:e} puts the mesh out of range"))
            })?;
        }
        if mesh.dimension != self.kinematics.dimension() {
            return Err(Error::input(format!(
                "`kinematics = \"{}\"` needs a mesh in {} dimensions, but this one is in {}",
                self.kinematics,
                self.kinematics.dimension(),
                mesh.dimension
            )));
        }
        Ok(mesh)
    }
}
