//! Linear regression under a normal-inverse-gamma prior, in square-root form.
//!
//! The prior acts as earlier rows, so updating is merging two triangular factors.

use nalgebra::{DMatrix, DVector};
use plausi_core::LayoutError;
use plausi_math::special::LN_SQRT_2PI;

use super::{Conjugate, log_gamma_evidence};
use crate::statistics::{LeastSquares, Statistics};
use crate::{
    DataError, InverseGamma, Multivariate, MvNormal, MvStudentT, Numbers, ParameterError, StudentT,
    Univariate,
};

/// A belief about the coefficients and the noise variance of a linear model: the variance is inverse
/// gamma, and given it the coefficients are normal, with `precision` over that variance.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearRegression {
    /// Rows that fit the centre exactly, and whose cross product is the precision.
    seen: LeastSquares,
    centre: DVector<f64>,
    variance: InverseGamma,
}

impl LinearRegression {
    /// From a guess at the coefficients, its precision, and the shape and scale of the variance.
    pub fn new(
        centre: impl Numbers,
        precision: &DMatrix<f64>,
        shape: f64,
        scale: f64,
    ) -> Result<Self, ParameterError> {
        let centre = MvNormal::precision(centre, precision)?.mean().column(0).into_owned();
        let mut seen = LeastSquares::new(centre.len());
        for row in nalgebra::Cholesky::new_unchecked(precision.clone()).unpack().column_iter() {
            seen.rotate_in(row.iter().copied().chain([row.dot(&centre)]).collect());
        }
        Ok(LinearRegression { seen, centre, variance: InverseGamma::new(shape, scale)? })
    }

    /// The lower Cholesky factor of the precision.
    fn factor(&self) -> nalgebra::DMatrixView<'_, f64> {
        self.seen.lower.view((0, 0), (self.centre.len(), self.centre.len()))
    }

    /// The distribution of `weights · coefficients`, plus this many noise variances.
    fn combination(&self, mut weights: DVector<f64>, noise: f64) -> Result<StudentT, ParameterError> {
        let location = weights.dot(&self.centre);
        self.factor().solve_lower_triangular_mut(&mut weights);
        let square = (weights.norm_squared() + noise) * self.variance.scale() / self.variance.shape();
        StudentT::new(2.0 * self.variance.shape(), location, square.sqrt())
    }

    /// The joint marginal distribution of the coefficients.
    pub fn coefficients(&self) -> Result<MvStudentT, ParameterError> {
        // The factor of the inverse, again by rotations, so that nothing is squared.
        let size = self.centre.len();
        let mut inverse =
            DMatrix::identity(size, size) * (self.variance.scale() / self.variance.shape()).sqrt();
        self.factor().solve_lower_triangular_mut(&mut inverse);
        let mut rotated = LeastSquares::new(size - 1);
        inverse.row_iter().for_each(|row| rotated.rotate_in(row.iter().copied().collect()));
        MvStudentT::cholesky(2.0 * self.variance.shape(), self.centre.clone(), rotated.lower)
    }

    /// The marginal distribution of the noise variance.
    pub fn variance(&self) -> InverseGamma {
        self.variance
    }

    /// The most probable coefficients and variance, taken together.
    pub fn mode(&self) -> (&DVector<f64>, f64) {
        (&self.centre, self.variance.scale() / (self.variance.shape() + 1.0 + self.centre.len() as f64 / 2.0))
    }

    /// The credible interval of this level for each coefficient on its own.
    pub fn intervals(&self, level: f64) -> Result<Vec<(f64, f64)>, ParameterError> {
        let unit = |k| DVector::from_fn(self.centre.len(), |row, _| f64::from(row == k));
        (0..self.centre.len()).map(|k| Ok(self.combination(unit(k), 0.0)?.interval(level))).collect()
    }

    /// The response at these predictors.
    pub fn predictive(&self, predictors: impl Numbers) -> Result<StudentT, DataError> {
        LayoutError::check_length("the list of predictors", self.centre.len(), predictors.elements().len())?;
        Ok(self.combination(DVector::from_column_slice(predictors.elements()), 1.0)?)
    }

    /// The merged rows, and the squared residual taken out of them.
    fn absorb(&self, data: &LeastSquares) -> Result<(LeastSquares, f64), DataError> {
        let (mut seen, last) = (self.seen.clone(), self.centre.len());
        seen.merge(data)?;
        let residual = std::mem::take(&mut seen.lower[(last, last)]);
        Ok((seen, residual * residual))
    }
}

impl Conjugate for LinearRegression {
    type Data = LeastSquares;

    fn posterior(&self, data: &LeastSquares) -> Result<Self, DataError> {
        let ((seen, scatter), size) = (self.absorb(data)?, self.centre.len());
        let mut centre = DVector::from_fn(size, |k, _| seen.lower[(size, k)]);
        seen.lower.view((0, 0), (size, size)).tr_solve_lower_triangular_mut(&mut centre);
        let variance = InverseGamma::new(
            self.variance.shape() + data.weight() / 2.0,
            self.variance.scale() + scatter / 2.0,
        )?;
        Ok(LinearRegression { seen, centre, variance })
    }

    fn log_evidence(&self, data: &LeastSquares) -> Result<f64, DataError> {
        let (seen, scatter) = self.absorb(data)?;
        let shrinkage: f64 =
            (0..self.centre.len()).map(|k| (self.seen.lower[(k, k)] / seen.lower[(k, k)]).ln()).sum();
        let spread = log_gamma_evidence(
            self.variance.shape(),
            self.variance.scale(),
            data.weight() / 2.0,
            scatter / 2.0,
        );
        Ok(shrinkage + spread - data.weight() * LN_SQRT_2PI)
    }
}
