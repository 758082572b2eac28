//! Strain, stress and residual at one frame.

use crate::fit::FieldFit;
use crate::law::{Law, State};
use crate::mesh::{MAX_NODES, Point, Shape, vector};
use crate::numerics::dense::Cholesky;
use crate::physics::Principal;
use crate::physics::{Body, Gradient, Kinematics, Material};
use nalgebra::{DMatrix, Matrix3};
use std::ops::Range;
use std::sync::LazyLock;

/// Quadrature points that go through the law together.
const BATCH: usize = 511;

/// A symmetric tensor in VTK's order: xx, yy, zz, xy, yz, xz.
type Tensor = [f64; 6];

/// One frame of a fitted experiment. Tensors and energies are means over each element.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    pub frame: usize,
    /// Green and Lagrange's strain.
    pub strains: Vec<Tensor>,
    /// Cauchy's stress.
    pub stresses: Vec<Tensor>,
    pub von_mises: Vec<f64>,
    /// Per unit of undeformed volume.
    pub energies: Vec<f64>,
    /// Where the frame's points lie at rest.
    pub points: Vec<Point>,
    /// Measured less fitted displacement, at each point.
    pub residuals: Vec<Point>,
    /// One for each node, if asked for.
    pub nodal: Vec<Nodal>,
}

/// The largest and least principal stretch, von Mises' stress and the energy at a node.
pub type Nodal = [f64; 4];

/// What holds at one quadrature point.
struct Local {
    strain: Tensor,
    stress: Tensor,
    energy: f64,
    state: State,
}

impl Snapshot {
    /// Frame `frame` of `field` under `law`, with values at the nodes if `at_nodes`.
    pub fn new(field: &FieldFit, law: &Law, frame: usize, at_nodes: bool) -> Self {
        let (specimen, displacements) = (&field.specimen, &field.fields[frame]);
        let (body, measurement) = (&specimen.body, &specimen.experiment.measurement);
        let residuals = specimen.residuals(frame, displacements).into_iter();
        let mut snapshot = Self {
            frame,
            points: measurement.frames[frame].rows(&measurement.points).map(|row| row.0).collect(),
            residuals: residuals.map(|residual| vector::times(residual, -1.0)).collect(),
            nodal: vec![[0.0; 4]; if at_nodes { body.mesh.nodes.len() } else { 0 }],
            ..Self::default()
        };
        let (count, mut shares) = (body.mesh.elements.len(), vec![0.0; snapshot.nodal.len()]);
        let per_batch = BATCH / body.points(0).len();
        for first in (0..count).step_by(per_batch) {
            let (batch, start) = (first..count.min(first + per_batch), body.points(first).start);
            let locals = locals(body, law, displacements, batch.clone());
            for element in batch {
                let points = body.points(element);
                let locals = &locals[points.start - start..points.end - start];
                snapshot.push_means(locals, &body.volumes()[points]);
                if at_nodes {
                    snapshot.add_to_nodes(body, element, locals, &mut shares);
                }
            }
        }
        for (values, share) in snapshot.nodal.iter_mut().zip(shares) {
            *values = values.map(|value| (value / share).max(0.0));
        }
        snapshot
    }

    fn push_means(&mut self, locals: &[Local], volumes: &[f64]) {
        let (mut strain, mut stress, mut energy) = ([0.0; 6], [0.0; 6], 0.0);
        let total: f64 = volumes.iter().sum();
        for (local, volume) in locals.iter().zip(volumes) {
            let share = volume / total;
            (0..6).for_each(|k| strain[k] += share * local.strain[k]);
            (0..6).for_each(|k| stress[k] += share * local.stress[k]);
            energy += share * local.energy;
        }
        self.strains.push(strain);
        self.stresses.push(stress);
        self.von_mises.push(von_mises(&stress));
        self.energies.push(energy);
    }

    fn add_to_nodes(&mut self, body: &Body, element: usize, locals: &[Local], shares: &mut [f64]) {
        let element = &body.mesh.elements[element];
        for (local, weights) in locals.iter().zip(extrapolation(element.shape).column_iter()) {
            let [largest, _, least] = Principal::of_invariants(&local.state).strains;
            let values = [largest.exp(), least.exp(), von_mises(&local.stress), local.energy];
            for (&node, weight) in element.nodes.iter().zip(&weights) {
                (0..4).for_each(|k| self.nodal[node][k] += weight * values[k]);
                shares[node] += weight;
            }
        }
    }
}

fn von_mises(&[xx, yy, zz, xy, yz, xz]: &Tensor) -> f64 {
    let normal = (xx - yy).powi(2) + (yy - zz).powi(2) + (zz - xx).powi(2);
    (0.5 * normal + 3.0 * (xy * xy + yz * yz + xz * xz)).sqrt()
}

/// The weights, by node and quadrature point, of the linear field that best fits the points.
fn extrapolation(shape: Shape) -> &'static DMatrix<f64> {
    fn weights(shape: Shape) -> DMatrix<f64> {
        let linear = |places: Vec<Point>| {
            DMatrix::from_fn(shape.corner_count(), places.len(), |corner, place| {
                let mut values = [0.0; MAX_NODES];
                shape.linear().values(places[place], &mut values);
                values[corner]
            })
        };
        let points = linear(shape.quadrature().iter().map(|point| point.0).collect());
        // The ridge makes the field constant where a single point leaves its slope open.
        let ridge = DMatrix::identity(points.nrows(), points.nrows()) * 1e-7;
        let normal = Cholesky::new(&(&points * points.transpose() + ridge));
        let fitted = normal.map_or(points.clone(), |normal| normal.solve(points));
        linear(shape.reference_nodes().to_vec()).transpose() * fitted
    }
    static ALL: LazyLock<[DMatrix<f64>; Shape::ALL.len()]> =
        LazyLock::new(|| Shape::ALL.map(weights));
    &ALL[shape as usize]
}

/// The values at every quadrature point of `elements`.
fn locals(body: &Body, law: &Law, field: &[f64], elements: Range<usize>) -> Vec<Local> {
    let (material, d) = (Material::new(law, body.kinematics), body.dimension());
    // A network is costly to read, and is no nearer to its material than this.
    let material = if matches!(law, Law::Network(_)) { material.rough() } else { material };
    let (mut strains, mut gradients) = (Vec::new(), Vec::new());
    for element in elements {
        body.push_strains(material.space, element, field, &mut strains);
        gradients.extend(body.element_gradients(element, field));
    }
    let embedded = |entries: &Gradient| {
        Matrix3::from_fn(|i, j| if i.max(j) < d { entries[i * d + j] } else { 0.0 })
    };
    let tensor = |m: Matrix3<f64>| [m.m11, m.m22, m.m33, m.m12, m.m23, m.m13];
    let held_flat = body.kinematics == Kinematics::PlaneStrain;
    let mut locals = Vec::with_capacity(strains.len());
    for (response, gradient) in material.respond(&strains).iter().zip(&gradients) {
        let mut f = embedded(gradient) + Matrix3::identity();
        if d == 2 && !held_flat {
            f.m33 = (1.0 + response.state[0]) / f.determinant();
        }
        let piola = embedded(&response.piola(&material.space.slopes(gradient)));
        locals.push(Local {
            strain: tensor((f.transpose() * f - Matrix3::identity()) * 0.5),
            stress: tensor(piola * f.transpose() / f.determinant()),
            energy: response.energy,
            state: response.state,
        });
    }
    if held_flat && !law.is_in_plane() {
        // The mean stress is ∂W/∂J, which gives the stress that keeps the thickness.
        let states: Vec<State> = locals.iter().map(|local| local.state).collect();
        for (Local { stress, .. }, energy) in locals.iter_mut().zip(law.energies::<1>(&states)) {
            stress[2] = 3.0 * energy.gradient[0] - stress[0] - stress[1];
        }
    }
    locals
}
