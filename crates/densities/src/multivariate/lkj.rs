//! The distribution of correlation matrices of Lewandowski, Kurowicka and Joe (2009).
//!
//! The rows of the Cholesky factor are independent: each is a point on the upper half of the unit sphere.

use nalgebra::DMatrix;
use plausi_core::LayoutError;
use plausi_math::special::ln_beta;
use plausi_math::{Argument, Dual, Real, Shape};
use rand::distr::Distribution;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::factor::Factor;
use super::{Multivariate, as_density, batch, column, flat_outside, outside};
use crate::continuous::draw_gamma;
use crate::error::{Named, SLACK};
use crate::{Describe, Description, Domain, Numbers, ParameterError, formulas};

/// A correlation matrix with density proportional to `det^(shape - 1)`, or its lower Cholesky factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lkj<K = f64> {
    size: usize,
    shape: K,
    cholesky: bool,
}

impl<K: Argument> Lkj<K> {
    /// The distribution of the matrix, which has from 1 to 10,000 rows.
    pub fn new(size: usize, shape: K) -> Result<Self, ParameterError> {
        Named("Lkj", "size").require((1..=10_000).contains(&size), "be from 1 to 10,000")?;
        Named("Lkj", "shape").within(&shape, Domain::Positive)?;
        Ok(Lkj { size, shape, cholesky: false })
    }

    /// The distribution of its lower Cholesky factor.
    pub fn cholesky(size: usize, shape: K) -> Result<Self, ParameterError> {
        Ok(Lkj { cholesky: true, ..Self::new(size, shape)? })
    }
}

impl Lkj {
    fn factorise(&self, x: &[f64]) -> Option<Factor> {
        let matrix = DMatrix::from_column_slice(self.size, self.size, x);
        let factor = if self.cholesky { Factor::of_cholesky(matrix) } else { Factor::of_covariance(matrix) };
        factor.filter(|factor| factor.lower.row_iter().all(|row| (row.norm_squared() - 1.0).abs() <= SLACK))
    }

    fn at<R: Real>(&self, factor: &Factor, shape: R) -> R {
        let logs: Vec<_> = factor.lower.diagonal().iter().map(|element| R::splat(element.ln())).collect();
        formulas::lkj(self.size, &logs, shape, self.cholesky)
    }

    /// The square of a diagonal element of the factor is beta, with this shape and `row / 2`.
    fn diagonal_shape(&self, row: usize) -> f64 {
        self.shape + (self.size - 1 - row) as f64 / 2.0
    }

    /// The mean square of an element off the diagonal, of the matrix or of its factor.
    fn spread(&self) -> f64 {
        (2.0 * self.shape + (self.size - 1) as f64).recip()
    }
}

impl Multivariate for Lkj {
    fn shape(&self) -> Shape {
        Shape::Matrix(self.size, self.size)
    }

    fn log_density(&self, x: &(impl Numbers + ?Sized)) -> Result<f64, LayoutError> {
        let x = batch(self, x, 1)?;
        Ok(self.factorise(x).map_or_else(|| outside(x), |factor| self.at(&factor, self.shape)))
    }

    fn partials(&self, x: &(impl Numbers + ?Sized)) -> Result<Vec<DMatrix<f64>>, LayoutError> {
        let (x, mut in_x) = (batch(self, x, 1)?, DMatrix::zeros(self.size, self.size));
        let Some(factor) = self.factorise(x) else {
            return Ok(flat_outside(outside(x), vec![in_x, column([0.0])]));
        };
        if self.cholesky {
            for row in 1..self.size {
                in_x[(row, row)] = (self.diagonal_shape(row) - 1.0) * 2.0 / factor.lower[(row, row)];
            }
        } else {
            in_x = factor.precision() * (self.shape - 1.0);
        }
        Ok(vec![in_x, column([self.at(&factor, Dual::variable(self.shape)).tangent])])
    }

    fn mean(&self) -> DMatrix<f64> {
        let mut mean = DMatrix::identity(self.size, self.size);
        for row in (1..self.size).filter(|_| self.cholesky) {
            let (a, b) = (self.diagonal_shape(row), row as f64 / 2.0);
            mean[(row, row)] = (ln_beta(a + 0.5, b) - ln_beta(a, b)).exp();
        }
        mean
    }

    fn variance(&self) -> DMatrix<f64> {
        self.mean().map_with_location(|row, column, mean| match self.cholesky {
            true if row == column => 1.0 - row as f64 * self.spread() - mean * mean,
            true if row < column => 0.0,
            _ if row == column => 0.0,
            _ => self.spread(),
        })
    }
}

as_density!([] Lkj, |this, x| this.partials(x)?[0]);

impl Distribution<DMatrix<f64>> for Lkj {
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> DMatrix<f64> {
        let mut factor = DMatrix::identity(self.size, self.size);
        for row in 1..self.size {
            (0..row).for_each(|column| factor[(row, column)] = rng.sample(StandardNormal));
            factor[(row, row)] =
                (2.0 * draw_gamma(self.diagonal_shape(row), rng)).max(f64::MIN_POSITIVE).sqrt();
            factor.row_mut(row).normalize_mut();
        }
        if self.cholesky {
            return factor;
        }
        let mut matrix = &factor * factor.transpose();
        matrix.fill_diagonal(1.0);
        matrix
    }
}

impl<A, K: Into<A>> Describe<A> for Lkj<K> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        Ok(Description::Lkj { size: self.size, shape: self.shape.into(), cholesky: self.cholesky })
    }
}
