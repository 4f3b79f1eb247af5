//! The change of coordinates that makes a target look standard normal.
//!
//! Sampling `y` with unit mass, where `x = centre + A y`, is sampling `x` with inverse mass `A A'`
//! (Neal, 2011, section 4.1). Stated this way, integrators and trees need not know of the metric.

use nalgebra::{DMatrix, DMatrixView, DVector, DVectorView};

use crate::vector::{self, Buffer, pad, padded};
use crate::{Error, Point};

/// The map `x = centre + scale * (y + V (stretch - 1) V' y)` from whitened coordinates to positions.
///
/// The columns of `V` are orthonormal directions. With none the metric is diagonal, with a few it has
/// low rank, and with as many as there are coordinates it is any dense metric.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Definition", into = "Definition"))]
pub struct Metric {
    definition: Definition,
    centre: Buffer,
    scale: Buffer,
    form: Form,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Definition {
    centre: Vec<f64>,
    scale: Vec<f64>,
    directions: Vec<f64>,
    stretches: Vec<f64>,
}

/// The symmetric matrix `I + V (stretch - 1) V'`, in its cheapest form, with padded columns.
#[derive(Clone, Debug, PartialEq)]
enum Form {
    Identity,
    LowRank { project: Buffer, expand: Buffer },
    Dense(Buffer),
}

impl Metric {
    /// Leaves the coordinates as they are.
    pub fn identity(dim: usize) -> Metric {
        Metric::build(vec![0.0; dim], vec![1.0; dim], Vec::new(), Vec::new())
    }

    /// From each coordinate's centre and scale, such as its mean and standard deviation.
    pub fn diagonal(centre: Vec<f64>, scale: Vec<f64>) -> Result<Metric, Error> {
        Metric::new(centre, scale, Vec::new(), Vec::new())
    }

    /// A diagonal metric with a further stretch along each of some orthonormal directions, laid end to end.
    pub fn new(
        centre: Vec<f64>,
        scale: Vec<f64>,
        directions: Vec<f64>,
        stretches: Vec<f64>,
    ) -> Result<Metric, Error> {
        let (dim, rank) = (centre.len(), stretches.len());
        let refuse = |reason: &str| Err(Error::Setting { name: "metric", reason: reason.into() });
        if scale.len() != dim || rank > dim || directions.len() != dim * rank {
            return refuse("the lengths of its parts do not agree");
        }
        if !scale.iter().chain(&stretches).all(|factor| factor.is_normal() && *factor > 0.0) {
            return refuse("its scales and stretches must be positive and finite");
        }
        if !centre.iter().chain(&directions).all(|value| value.is_finite()) {
            return refuse("its centre and directions must be finite");
        }
        let basis = DMatrixView::from_slice(&directions, dim, rank);
        if !(basis.transpose() * basis).is_identity(1e-6) {
            return refuse("its directions must be orthonormal");
        }
        Ok(Metric::build(centre, scale, directions, stretches))
    }

    fn build(centre: Vec<f64>, scale: Vec<f64>, directions: Vec<f64>, stretches: Vec<f64>) -> Metric {
        let (dim, rank) = (centre.len(), stretches.len());
        let basis = DMatrixView::from_slice(&directions, dim, rank);
        let mut expand = basis.into_owned();
        expand.column_iter_mut().zip(&stretches).for_each(|(mut column, stretch)| column *= stretch - 1.0);
        let pad_columns = |matrix: DMatrix<f64>| {
            let height = padded(matrix.nrows());
            pad(matrix.resize_vertically(height, 0.0).as_slice())
        };
        let form = match rank {
            0 => Form::Identity,
            _ if Metric::work(dim, rank) < Metric::work(dim, dim) => {
                Form::LowRank { project: pad_columns(basis.transpose()), expand: pad_columns(expand) }
            }
            _ => Form::Dense(pad_columns(expand * basis.transpose() + DMatrix::identity(dim, dim))),
        };
        let (padded_centre, padded_scale) = (pad(&centre), pad(&scale));
        let definition = Definition { centre, scale, directions, stretches };
        Metric { definition, centre: padded_centre, scale: padded_scale, form }
    }

    /// The number of coordinates.
    pub fn dim(&self) -> usize {
        self.definition.centre.len()
    }

    /// The number of stretched directions.
    pub fn rank(&self) -> usize {
        self.definition.stretches.len()
    }

    /// The position whose whitened coordinates are zero.
    pub fn centre(&self) -> &[f64] {
        &self.definition.centre
    }

    /// The diagonal factor.
    pub fn scale(&self) -> &[f64] {
        &self.definition.scale
    }

    /// The multiplications in one product with a metric of this rank.
    pub(crate) fn work(dim: usize, rank: usize) -> usize {
        (padded(rank) * dim + rank * padded(dim)).min(dim * padded(dim))
    }

    /// The same shape about another centre.
    pub(crate) fn moved_to(&self, centre: &[f64]) -> Metric {
        let mut moved = self.clone();
        moved.definition.centre.copy_from_slice(centre);
        moved.centre = pad(centre);
        moved
    }

    /// Maps columns of whitened displacements to displacements of the position.
    pub(crate) fn colour_columns(&self, whitened: DMatrix<f64>) -> DMatrix<f64> {
        self.rescaled(self.stretched(whitened, 1), 1)
    }

    /// Maps columns of displacements of the position to whitened ones.
    pub(crate) fn whiten_columns(&self, displacements: DMatrix<f64>) -> DMatrix<f64> {
        self.stretched(self.rescaled(displacements, -1), -1)
    }

    /// Maps columns of gradients to whitened ones.
    pub(crate) fn pull_columns(&self, gradients: DMatrix<f64>) -> DMatrix<f64> {
        self.stretched(self.rescaled(gradients, 1), 1)
    }

    fn rescaled(&self, mut columns: DMatrix<f64>, power: i32) -> DMatrix<f64> {
        let factors = DVector::from_iterator(self.dim(), self.scale().iter().map(|scale| scale.powi(power)));
        columns.column_iter_mut().for_each(|mut column| column.component_mul_assign(&factors));
        columns
    }

    fn stretched(&self, mut columns: DMatrix<f64>, power: i32) -> DMatrix<f64> {
        if self.rank() > 0 {
            let basis = DMatrixView::from_slice(&self.definition.directions, self.dim(), self.rank());
            let mut along = basis.transpose() * &columns;
            for (mut row, stretch) in along.row_iter_mut().zip(&self.definition.stretches) {
                row *= stretch.powi(power) - 1.0;
            }
            columns.gemm(1.0, &basis, &along, 1.0);
        }
        columns
    }

    /// Maps columns of positions to whitened ones.
    pub(crate) fn whiten(&self, mut positions: DMatrix<f64>) -> DMatrix<f64> {
        let centre = DVectorView::from(self.centre());
        positions.column_iter_mut().for_each(|mut position| position -= centre);
        self.whiten_columns(positions)
    }

    /// Sets a point's whitened position and gradient from the density's own.
    pub(crate) fn adopt(&self, point: &mut Point) {
        let dim = self.dim();
        let whitened = self.whiten(DMatrix::from_column_slice(dim, 1, point.position()));
        let gradient = self.pull_columns(DMatrix::from_column_slice(dim, 1, point.gradient()));
        point.whitened_mut().copy_from_slice(whitened.as_slice());
        point.parts().whitened_gradient[..dim].copy_from_slice(gradient.as_slice());
    }

    /// Space for [`place`](Metric::place) and [`pull`](Metric::pull) to work in.
    pub(crate) fn scratch(dim: usize) -> Buffer {
        vector::zeros(2 * padded(dim))
    }

    /// Sets a point's position from its whitened one.
    #[inline]
    pub(crate) fn place(&self, point: &mut Point, scratch: &mut [f64]) {
        let parts = point.parts();
        if matches!(self.form, Form::Identity) {
            return vector::affine(parts.position, &self.centre, &self.scale, parts.whitened);
        }
        let (stretched, along) = scratch.split_at_mut(self.scale.len());
        self.stretch(stretched, parts.whitened, along);
        vector::affine(parts.position, &self.centre, &self.scale, stretched);
    }

    /// Sets a point's whitened gradient from the density's. Returns a number that is finite if that is.
    #[inline]
    pub(crate) fn pull(&self, point: &mut Point, scratch: &mut [f64]) -> f64 {
        let parts = point.parts();
        if matches!(self.form, Form::Identity) {
            return vector::multiply(parts.whitened_gradient, &self.scale, parts.gradient);
        }
        let (scaled, along) = scratch.split_at_mut(self.scale.len());
        let sum = vector::multiply(scaled, &self.scale, parts.gradient);
        self.stretch(parts.whitened_gradient, scaled, along);
        sum
    }

    #[inline]
    fn stretch(&self, target: &mut [f64], source: &[f64], along: &mut [f64]) {
        match &self.form {
            Form::Identity => target.copy_from_slice(source),
            Form::LowRank { project, expand } => {
                vector::product(&mut along[..padded(self.rank())], &[], project, &source[..self.dim()]);
                vector::product(target, source, expand, &along[..self.rank()]);
            }
            Form::Dense(matrix) => vector::product(target, &[], matrix, &source[..self.dim()]),
        }
    }
}

impl TryFrom<Definition> for Metric {
    type Error = Error;

    fn try_from(Definition { centre, scale, directions, stretches }: Definition) -> Result<Metric, Error> {
        Metric::new(centre, scale, directions, stretches)
    }
}

impl From<Metric> for Definition {
    fn from(metric: Metric) -> Definition {
        metric.definition
    }
}
