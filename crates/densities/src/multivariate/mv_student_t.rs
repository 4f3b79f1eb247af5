//! The multivariate Student t distribution.

use nalgebra::{DMatrix, DVector};
use plausi_core::LayoutError;
use plausi_math::{Argument, Dual, Real, Shape};
use rand::Rng;
use rand::distr::Distribution;

use super::factor::{Factor, in_centre};
use super::{Multivariate, as_density, batch, column, flat_outside};
use crate::continuous::draw_log_gamma;
use crate::error::Named;
use crate::{Describe, Description, Domain, Numbers, ParameterError, Spread, formulas};

/// A Student t vector. The location is a vector, or one number for every element.
#[derive(Clone, Debug)]
pub struct MvStudentT<F = f64, L = DVector<f64>, S = DMatrix<f64>> {
    freedom: F,
    location: L,
    spread: Spread<S>,
    centre: DVector<f64>,
    factor: Factor,
}

impl<F: Argument, L: Argument, S: Argument> MvStudentT<F, L, S> {
    /// From a scale matrix, which is the covariance times `(freedom - 2) / freedom`.
    pub fn new(freedom: F, location: L, scale: S) -> Result<Self, ParameterError> {
        Self::from_spread(freedom, location, Spread::Covariance(scale))
    }

    /// From the inverse of the scale matrix.
    pub fn precision(freedom: F, location: L, precision: S) -> Result<Self, ParameterError> {
        Self::from_spread(freedom, location, Spread::Precision(precision))
    }

    /// From the lower Cholesky factor of the scale matrix.
    pub fn cholesky(freedom: F, location: L, factor: S) -> Result<Self, ParameterError> {
        Self::from_spread(freedom, location, Spread::Cholesky(factor))
    }

    fn from_spread(freedom: F, location: L, spread: Spread<S>) -> Result<Self, ParameterError> {
        Named("MvStudentT", "freedom").within(&freedom, Domain::Positive)?;
        let factor = Factor::checked(Named("MvStudentT", "scale"), &spread)?;
        let centre = factor.centre(Named("MvStudentT", "location"), &location)?;
        Ok(MvStudentT { freedom, location, spread, centre, factor })
    }
}

impl<L: Numbers, S: Numbers> MvStudentT<f64, L, S> {
    /// The covariance matrix. It is finite for more than two degrees of freedom.
    pub fn covariance(&self) -> DMatrix<f64> {
        let inflation =
            if self.freedom > 1.0 { self.freedom / (self.freedom - 2.0).max(0.0) } else { f64::NAN };
        self.factor.covariance() * inflation
    }

    fn at_distance<R: Real>(&self, freedom: R, squared: f64) -> R {
        formulas::mv_student_t(self.factor.size(), freedom, R::splat(squared), R::splat(self.factor.log_det))
    }

    /// The weight that `x` has, next to a normal's.
    fn weight(&self, x: &[f64]) -> f64 {
        (self.freedom + x.len() as f64) / (self.freedom + self.factor.squared_distance(&self.centre, x))
    }
}

impl<L: Numbers, S: Numbers> Multivariate for MvStudentT<f64, L, S> {
    fn shape(&self) -> Shape {
        Shape::Vector(self.factor.size())
    }

    fn log_density(&self, x: &(impl Numbers + ?Sized)) -> Result<f64, LayoutError> {
        Ok(self.at_distance(self.freedom, self.factor.squared_distance(&self.centre, batch(self, x, 1)?)))
    }

    fn log_densities(
        &self,
        values: &(impl Numbers + ?Sized),
        results: &mut [f64],
    ) -> Result<(), LayoutError> {
        self.factor.squared_distances(&self.centre, batch(self, values, results.len())?, results);
        let (peak, power) =
            (self.at_distance(self.freedom, 0.0), (self.freedom + self.factor.size() as f64) / 2.0);
        results.iter_mut().for_each(|result| *result /= self.freedom);
        plausi_math::slice::ln_1p(results);
        results.iter_mut().for_each(|result| *result = peak - power * *result);
        Ok(())
    }

    fn partials(&self, x: &(impl Numbers + ?Sized)) -> Result<Vec<DMatrix<f64>>, LayoutError> {
        let x = batch(self, x, 1)?;
        let value =
            self.at_distance(Dual::variable(self.freedom), self.factor.squared_distance(&self.centre, x));
        let pull = self.factor.pull(&self.centre, x);
        let weighted = &pull * self.weight(x);
        let in_spread =
            self.factor.restate(&self.spread, (&weighted * pull.transpose() - self.factor.precision()) * 0.5);
        Ok(flat_outside(
            value.value,
            vec![-&weighted, column([value.tangent]), in_centre(&self.location, weighted), in_spread],
        ))
    }

    fn mean(&self) -> DMatrix<f64> {
        column(self.centre.iter().map(|&centre| if self.freedom > 1.0 { centre } else { f64::NAN }))
    }

    fn variance(&self) -> DMatrix<f64> {
        column(self.covariance().diagonal().iter().copied())
    }
}

as_density!([L: Numbers, S: Numbers] MvStudentT<f64, L, S>, |this, x| (this.factor.pull(&this.centre, x) * -this.weight(x)));

impl<L: Numbers, S: Numbers> Distribution<DVector<f64>> for MvStudentT<f64, L, S> {
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> DVector<f64> {
        let half = self.freedom / 2.0;
        self.factor.noise(rng) * (0.5 * (half.ln() - draw_log_gamma(half, rng))).exp() + &self.centre
    }
}

impl<A, F: Into<A>, L: Into<A>, S: Into<A>> Describe<A> for MvStudentT<F, L, S> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        let (freedom, location) = (self.freedom.into(), self.location.into());
        Ok(Description::MvStudentT { freedom, location, spread: self.spread.convert() })
    }
}
