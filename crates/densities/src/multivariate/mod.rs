//! Distributions of a vector or a matrix.

mod dirichlet;
mod factor;
mod lkj;
mod multinomial;
mod mv_normal;
mod mv_student_t;
mod wishart;

pub use dirichlet::Dirichlet;
pub use lkj::Lkj;
pub use multinomial::Multinomial;
pub use mv_normal::MvNormal;
pub use mv_student_t::MvStudentT;
use nalgebra::DMatrix;
use plausi_core::LayoutError;
use plausi_math::Shape;
pub use wishart::Wishart;

use crate::Numbers;

/// A distribution of a vector or a matrix, with known parameters.
///
/// A variate is a slice, an array, a `Vec` or a nalgebra type; a matrix is read by columns. One of the
/// wrong length is an error, and one outside the support has a log density of minus infinity.
pub trait Multivariate: Send + Sync {
    /// The extent of the variate.
    fn shape(&self) -> Shape;

    /// The log density, or log mass.
    fn log_density(&self, x: &(impl Numbers + ?Sized)) -> Result<f64, LayoutError>;

    /// The derivatives of the log density in `x`, then in each parameter in the constructor's order,
    /// each in the shape of its argument. Those in a symmetric matrix are symmetric. Those in counts
    /// are zero, and so are all outside the support.
    fn partials(&self, x: &(impl Numbers + ?Sized)) -> Result<Vec<DMatrix<f64>>, LayoutError>;

    /// The mean of each element.
    fn mean(&self) -> DMatrix<f64>;

    /// The variance of each element.
    fn variance(&self) -> DMatrix<f64>;

    /// The log density of each of several variates, laid end to end: the columns of a matrix, say.
    fn log_densities(
        &self,
        values: &(impl Numbers + ?Sized),
        results: &mut [f64],
    ) -> Result<(), LayoutError> {
        let variates = batch(self, values, results.len())?.chunks_exact(self.shape().size());
        for (result, x) in results.iter_mut().zip(variates) {
            *result = self.log_density(x)?;
        }
        Ok(())
    }
}

/// The elements of `count` variates.
fn batch<'a>(
    distribution: &(impl Multivariate + ?Sized),
    values: &'a (impl Numbers + ?Sized),
    count: usize,
) -> Result<&'a [f64], LayoutError> {
    let expected = distribution.shape().size().saturating_mul(count);
    LayoutError::check_length("the variate", expected, values.elements().len())?;
    Ok(values.elements())
}

/// The log density of a variate that is not in the support.
fn outside(x: &[f64]) -> f64 {
    if x.iter().any(|x| x.is_nan()) { f64::NAN } else { f64::NEG_INFINITY }
}

/// Zeroes the partials where the log density is minus infinity.
fn flat_outside(value: f64, mut partials: Vec<DMatrix<f64>>) -> Vec<DMatrix<f64>> {
    if !value.is_finite() {
        partials.iter_mut().for_each(|partial| partial.fill(if value < 0.0 { 0.0 } else { f64::NAN }));
    }
    partials
}

fn column(elements: impl IntoIterator<Item = f64>) -> DMatrix<f64> {
    let elements: Vec<_> = elements.into_iter().collect();
    DMatrix::from_vec(elements.len(), 1, elements)
}

/// Implements `LogDensity` over the elements of the variate. `$slope` is the gradient at `$x`.
macro_rules! as_density {
    ([$($generics:tt)*] $type:ty, |$this:ident, $x:ident| $slope:expr) => {
        impl<$($generics)*> plausi_core::LogDensity for $type {
            fn dim(&self) -> usize {
                self.shape().size()
            }

            fn value_and_gradient(&self, $x: &[f64], gradient: &mut [f64]) -> Result<f64, plausi_core::DensityError> {
                LayoutError::check_batch(self.shape().size(), $x, 1, gradient)?;
                let $this = self;
                gradient.copy_from_slice($slope.as_slice());
                Ok(self.log_density($x)?)
            }
        }
    };
}
use as_density;
