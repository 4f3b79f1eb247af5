//! The Wishart distribution, drawn by Bartlett's decomposition (1933).

use nalgebra::DMatrix;
use plausi_core::LayoutError;
use plausi_math::{Argument, Dual, Real, Shape};
use rand::distr::Distribution;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::factor::Factor;
use super::{Multivariate, as_density, batch, column, flat_outside, outside};
use crate::continuous::draw_gamma;
use crate::error::Named;
use crate::{Describe, Description, Domain, Numbers, ParameterError, Spread, formulas};

/// The sum of the outer products of `freedom` normal vectors, whose covariance is the scale matrix.
#[derive(Clone, Debug)]
pub struct Wishart<F = f64, S = DMatrix<f64>> {
    freedom: F,
    spread: Spread<S>,
    factor: Factor,
}

impl<F: Argument, S: Argument> Wishart<F, S> {
    /// From a scale matrix, and degrees of freedom above its number of rows less one.
    pub fn new(freedom: F, scale: S) -> Result<Self, ParameterError> {
        Self::from_spread(freedom, Spread::Covariance(scale))
    }

    /// From the inverse of the scale matrix.
    pub fn precision(freedom: F, precision: S) -> Result<Self, ParameterError> {
        Self::from_spread(freedom, Spread::Precision(precision))
    }

    /// From the lower Cholesky factor of the scale matrix.
    pub fn cholesky(freedom: F, factor: S) -> Result<Self, ParameterError> {
        Self::from_spread(freedom, Spread::Cholesky(factor))
    }

    fn from_spread(freedom: F, spread: Spread<S>) -> Result<Self, ParameterError> {
        let (named, factor) =
            (Named("Wishart", "freedom"), Factor::checked(Named("Wishart", "scale"), &spread)?);
        named.within(&freedom, Domain::Positive)?;
        let enough =
            |(_, values): (_, &[f64])| values.iter().all(|&freedom| freedom > factor.size() as f64 - 1.0);
        named.require(freedom.numbers().is_none_or(enough), "exceed the number of rows less one")?;
        Ok(Wishart { freedom, spread, factor })
    }
}

impl<S: Numbers> Wishart<f64, S> {
    fn factorise(&self, x: &[f64]) -> Option<Factor> {
        Factor::of_covariance(DMatrix::from_column_slice(self.factor.size(), self.factor.size(), x))
    }

    fn at<R: Real>(&self, x: &Factor, freedom: R) -> R {
        let trace = (&self.factor.whitener * &x.lower).norm_squared();
        let [log_det_x, log_det_scale, trace] =
            [2.0 * x.log_det, 2.0 * self.factor.log_det, trace].map(R::splat);
        formulas::wishart(self.factor.size(), freedom, log_det_x, log_det_scale, trace)
    }
}

impl<S: Numbers> Multivariate for Wishart<f64, S> {
    fn shape(&self) -> Shape {
        self.factor.lower.shape().into()
    }

    fn log_density(&self, x: &(impl Numbers + ?Sized)) -> Result<f64, LayoutError> {
        let x = batch(self, x, 1)?;
        Ok(self.factorise(x).map_or_else(|| outside(x), |x| self.at(&x, self.freedom)))
    }

    fn partials(&self, x: &(impl Numbers + ?Sized)) -> Result<Vec<DMatrix<f64>>, LayoutError> {
        let (x, precision) = (batch(self, x, 1)?, self.factor.precision());
        let Some(x) = self.factorise(x) else {
            return Ok(flat_outside(outside(x), vec![precision.clone(), column([0.0]), precision]));
        };
        let in_x = (x.precision() * (self.freedom - x.size() as f64 - 1.0) - &precision) * 0.5;
        let in_scale = (&precision * x.covariance() * &precision - &precision * self.freedom) * 0.5;
        let in_freedom = column([self.at(&x, Dual::variable(self.freedom)).tangent]);
        Ok(vec![in_x, in_freedom, self.factor.restate(&self.spread, in_scale)])
    }

    fn mean(&self) -> DMatrix<f64> {
        self.factor.covariance() * self.freedom
    }

    fn variance(&self) -> DMatrix<f64> {
        let scale = self.factor.covariance();
        scale.map_with_location(|i, j, element| {
            self.freedom * (element * element + scale[(i, i)] * scale[(j, j)])
        })
    }
}

as_density!([S: Numbers] Wishart<f64, S>, |this, x| this.partials(x)?[0]);

impl<S: Numbers> Distribution<DMatrix<f64>> for Wishart<f64, S> {
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> DMatrix<f64> {
        let size = self.factor.size();
        let standard = DMatrix::from_fn(size, size, |row, column| match row.cmp(&column) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => (2.0 * draw_gamma((self.freedom - row as f64) / 2.0, rng)).sqrt(),
            std::cmp::Ordering::Greater => rng.sample(StandardNormal),
        });
        let factor = &self.factor.lower * standard;
        &factor * factor.transpose()
    }
}

impl<A, F: Into<A>, S: Into<A>> Describe<A> for Wishart<F, S> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        Ok(Description::Wishart { freedom: self.freedom.into(), spread: self.spread.convert() })
    }
}
