//! What is known about the noise of displacements, and draws of it.

mod correlated;
mod empirical;
mod spec;
mod speckle;

pub use spec::NoiseSpec;
pub use speckle::Speckle;

use super::Measurement;
use crate::Result;
use crate::mesh::vector::times;
use crate::mesh::{Mesh, Point};
use crate::numerics::random::{Generator, normal};
use rstar::RTree;
use rstar::primitives::GeomWithData;

/// What is known about the noise before the fit. What is `None` is estimated.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Noise {
    /// Standard deviation of one displacement component.
    pub displacement: Option<f64>,
    /// Standard deviation of one force reading.
    pub force: Option<f64>,
    /// Whether each force channel's reading at no load is unknown, and so fitted with the law.
    pub fits_force_zero: bool,
    /// Each point's standard deviation over the typical one, where the points differ.
    pub relative: Option<Vec<f64>>,
    /// Repeated acquisitions of the unloaded specimen.
    pub static_frames: Option<Measurement>,
    /// The l of a correlation exp(−d²/(2 l²)) between points.
    pub correlation_length: Option<f64>,
    /// The reference image of a global DIC on the experiment's mesh.
    pub speckle: Option<Speckle>,
}

impl Noise {
    /// The model that this describes, at the measurement's `points`. Its level is `displacement`,
    /// or else that of the static frames, or else `sigma`.
    pub(crate) fn model(&self, mesh: &Mesh, points: &[Point], sigma: f64) -> Result<NoiseModel> {
        let level = self.displacement.unwrap_or(sigma);
        if let Some(frames) = &self.static_frames {
            let model = NoiseModel::empirical(frames, points, mesh.dimension);
            return Ok(if self.displacement.is_some() { model.with_level(level) } else { model });
        }
        if let Some(speckle) = &self.speckle {
            return Ok(NoiseModel::speckle(speckle, 1.0, mesh, points)?.with_level(level));
        }
        let deviations = match &self.relative {
            Some(relative) => relative.iter().map(|ratio| ratio * level).collect(),
            None => vec![level; points.len()],
        };
        Ok(match self.correlation_length {
            Some(length) => NoiseModel::correlated(deviations, points, length, mesh.dimension),
            None => NoiseModel::independent(deviations, mesh.dimension),
        })
    }
}

/// Zero-mean Gaussian noise on the displacements of a fixed list of points.
#[derive(Debug, Clone)]
pub struct NoiseModel {
    dimension: usize,
    deviations: Vec<f64>,
    /// Has unit variance at each point, on average over the components.
    field: Field,
}

#[derive(Debug, Clone)]
enum Field {
    Independent,
    Correlated(correlated::Lattice),
    Empirical(empirical::Samples),
    Speckle(speckle::Nodal),
}

impl NoiseModel {
    /// Independent points, each with its own standard deviation.
    pub fn independent(deviations: Vec<f64>, dimension: usize) -> Self {
        Self { dimension, deviations, field: Field::Independent }
    }

    /// Each component has the correlation exp(−d²/(2 `length`²)) between points d apart.
    pub fn correlated(
        deviations: Vec<f64>,
        points: &[Point],
        length: f64,
        dimension: usize,
    ) -> Self {
        let field = Field::Correlated(correlated::Lattice::new(points, length, dimension));
        Self { dimension, deviations, field }
    }

    /// The sample covariance of static frames, each taken about its mean shift.
    /// A point gets the noise of the nearest one in the frames.
    pub(crate) fn empirical(
        static_frames: &Measurement,
        points: &[Point],
        dimension: usize,
    ) -> Self {
        let (samples, deviations) = empirical::Samples::new(static_frames, points, dimension);
        Self { dimension, deviations, field: Field::Empirical(samples) }
    }

    /// The covariance 2σ²(SᵀS)⁻¹ of global DIC on `mesh`, where σ is `grey_noise`.
    pub(crate) fn speckle(
        speckle: &Speckle,
        grey_noise: f64,
        mesh: &Mesh,
        points: &[Point],
    ) -> Result<Self> {
        let (nodal, deviations) = speckle::Nodal::new(speckle, mesh, points)?;
        let deviations = deviations.iter().map(|d| d * grey_noise * 2f64.sqrt()).collect();
        Ok(Self { dimension: 2, deviations, field: Field::Speckle(nodal) })
    }

    /// The same pattern of noise with this [`level`](Self::level).
    pub(crate) fn with_level(mut self, level: f64) -> Self {
        let own = self.level();
        for deviation in &mut self.deviations {
            *deviation = if own > 0.0 { *deviation / own * level } else { level };
        }
        if own == 0.0 && matches!(self.field, Field::Empirical(_)) {
            self.field = Field::Independent;
        }
        self
    }

    /// The rms of the points' standard deviations.
    pub(crate) fn level(&self) -> f64 {
        let variance: f64 = self.deviations.iter().map(|d| d * d).sum();
        (variance / self.deviations.len().max(1) as f64).sqrt()
    }

    /// Each point's standard deviation, as the rms over its components.
    #[cfg(test)]
    pub(crate) fn deviations(&self) -> Vec<f64> {
        self.deviations.clone()
    }

    /// One draw: a vector for each point.
    pub(crate) fn draw(&self, generator: &mut Generator) -> Vec<Point> {
        let mut field = match &self.field {
            Field::Independent => white(self.deviations.len(), self.dimension, generator),
            Field::Correlated(lattice) => lattice.draw(generator),
            Field::Empirical(samples) => samples.draw(generator),
            Field::Speckle(nodal) => nodal.draw(generator),
        };
        for (vector, &deviation) in field.iter_mut().zip(&self.deviations) {
            *vector = times(*vector, deviation);
        }
        field
    }
}

/// Vectors of standard normal components.
fn white(count: usize, dimension: usize, generator: &mut Generator) -> Vec<Point> {
    let mut vectors = vec![[0.0; 3]; count];
    for vector in &mut vectors {
        vector[..dimension].fill_with(|| normal(generator));
    }
    vectors
}

/// For each of `points`, the index of the nearest of `sites`, which must not be empty.
fn nearest(sites: &[Point], points: &[Point]) -> Vec<usize> {
    if sites == points {
        return (0..points.len()).collect();
    }
    let items = sites.iter().zip(0..).map(|(&site, index)| GeomWithData::new(site, index));
    let tree = RTree::bulk_load(items.collect());
    let find = |&point| tree.nearest_neighbor(point).map_or(0, |site| site.data);
    points.iter().map(find).collect()
}
