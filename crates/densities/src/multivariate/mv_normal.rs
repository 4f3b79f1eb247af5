//! The multivariate normal distribution.

use nalgebra::{DMatrix, DVector};
use plausi_core::LayoutError;
use plausi_math::special::LN_SQRT_2PI;
use plausi_math::{Argument, Shape};
use rand::Rng;
use rand::distr::Distribution;

use super::factor::{Factor, in_centre};
use super::{Multivariate, as_density, batch, column, flat_outside};
use crate::error::Named;
use crate::{Describe, Description, Numbers, ParameterError, Spread};

/// A normal vector. The mean is a vector, or one number for every element.
#[derive(Clone, Debug)]
pub struct MvNormal<M = DVector<f64>, S = DMatrix<f64>> {
    mean: M,
    spread: Spread<S>,
    centre: DVector<f64>,
    factor: Factor,
}

impl<M: Argument, S: Argument> MvNormal<M, S> {
    /// From a covariance matrix.
    pub fn new(mean: M, covariance: S) -> Result<Self, ParameterError> {
        Self::from_spread(mean, Spread::Covariance(covariance))
    }

    /// From the inverse of the covariance matrix.
    pub fn precision(mean: M, precision: S) -> Result<Self, ParameterError> {
        Self::from_spread(mean, Spread::Precision(precision))
    }

    /// From the lower Cholesky factor of the covariance matrix.
    pub fn cholesky(mean: M, factor: S) -> Result<Self, ParameterError> {
        Self::from_spread(mean, Spread::Cholesky(factor))
    }

    fn from_spread(mean: M, spread: Spread<S>) -> Result<Self, ParameterError> {
        let factor = Factor::checked(Named("MvNormal", "covariance"), &spread)?;
        Ok(MvNormal { centre: factor.centre(Named("MvNormal", "mean"), &mean)?, mean, spread, factor })
    }
}

impl<M: Numbers, S: Numbers> MvNormal<M, S> {
    /// The covariance matrix.
    pub fn covariance(&self) -> DMatrix<f64> {
        self.factor.covariance()
    }

    /// The inverse of the covariance matrix.
    pub fn precision_matrix(&self) -> DMatrix<f64> {
        self.factor.precision()
    }

    fn at_distance(&self, squared: f64) -> f64 {
        -0.5 * squared - self.factor.log_det - self.factor.size() as f64 * LN_SQRT_2PI
    }
}

impl<M: Numbers, S: Numbers> Multivariate for MvNormal<M, S> {
    fn shape(&self) -> Shape {
        Shape::Vector(self.factor.size())
    }

    fn log_density(&self, x: &(impl Numbers + ?Sized)) -> Result<f64, LayoutError> {
        Ok(self.at_distance(self.factor.squared_distance(&self.centre, batch(self, x, 1)?)))
    }

    fn log_densities(
        &self,
        values: &(impl Numbers + ?Sized),
        results: &mut [f64],
    ) -> Result<(), LayoutError> {
        self.factor.squared_distances(&self.centre, batch(self, values, results.len())?, results);
        results.iter_mut().for_each(|result| *result = self.at_distance(*result));
        Ok(())
    }

    fn partials(&self, x: &(impl Numbers + ?Sized)) -> Result<Vec<DMatrix<f64>>, LayoutError> {
        let pull = self.factor.pull(&self.centre, batch(self, x, 1)?);
        let in_spread =
            self.factor.restate(&self.spread, (&pull * pull.transpose() - self.factor.precision()) * 0.5);
        Ok(flat_outside(self.log_density(x)?, vec![-&pull, in_centre(&self.mean, pull), in_spread]))
    }

    fn mean(&self) -> DMatrix<f64> {
        column(self.centre.iter().copied())
    }

    fn variance(&self) -> DMatrix<f64> {
        column(self.factor.lower.row_iter().map(|row| row.norm_squared()))
    }
}

as_density!([M: Numbers, S: Numbers] MvNormal<M, S>, |this, x| (-this.factor.pull(&this.centre, x)));

impl<M: Numbers, S: Numbers> Distribution<DVector<f64>> for MvNormal<M, S> {
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> DVector<f64> {
        self.factor.noise(rng) + &self.centre
    }
}

impl<A, M: Into<A>, S: Into<A>> Describe<A> for MvNormal<M, S> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        Ok(Description::MvNormal { mean: self.mean.into(), spread: self.spread.convert() })
    }
}
