//! Closures as densities.

use crate::density::OneByOne;
use crate::differences::central_difference;
use crate::{DensityError, Evaluator, LogDensity};

/// A density from a closure that takes a position, overwrites the gradient, and returns the log density.
pub fn from_fn(dim: usize, function: impl Fn(&[f64], &mut [f64]) -> f64 + Sync) -> impl LogDensity {
    with_scratch(dim, || (), move |(), position, gradient| function(position, gradient))
}

/// Like [`from_fn`], for a closure that needs mutable scratch space. Each evaluator makes its own.
pub fn with_scratch<S: Send + 'static>(
    dim: usize,
    scratch: impl Fn() -> S + Sync,
    function: impl Fn(&mut S, &[f64], &mut [f64]) -> f64 + Sync,
) -> impl LogDensity {
    Closure { dim, scratch, function }
}

/// A density from a closure that has no gradient.
///
/// The gradient is taken by central differences, at `2 dim + 1` calls each and about ten digits, if
/// the coordinates are of roughly unit scale. Its error slows a sampler, but does not bias it.
pub fn from_value_fn(dim: usize, function: impl Fn(&[f64]) -> f64 + Sync) -> impl LogDensity {
    with_scratch(
        dim,
        move || vec![0.0; dim],
        move |moved, position, gradient| {
            let value = function(position);
            moved.copy_from_slice(position);
            for (coordinate, partial) in gradient.iter_mut().enumerate().filter(|_| value.is_finite()) {
                // The cube root of the precision balances truncation against rounding.
                let mut step = f64::EPSILON.cbrt() * position[coordinate].abs().max(1.0);
                *partial = central_difference(&function, moved, coordinate, step);
                // Beside an end of the support, a step that crosses it must not cost the point its place.
                while !partial.is_finite() && step > 0.0 {
                    step *= 1e-3;
                    *partial = central_difference(&function, moved, coordinate, step);
                }
            }
            value
        },
    )
}

struct Closure<M, F> {
    dim: usize,
    scratch: M,
    function: F,
}

impl<S, M, F> LogDensity for Closure<M, F>
where
    S: Send + 'static,
    M: Fn() -> S + Sync,
    F: Fn(&mut S, &[f64], &mut [f64]) -> f64 + Sync,
{
    fn dim(&self) -> usize {
        self.dim
    }

    fn value_and_gradient(&self, position: &[f64], gradient: &mut [f64]) -> Result<f64, DensityError> {
        crate::LayoutError::check_batch(self.dim, position, 1, gradient)?;
        Ok((self.function)(&mut (self.scratch)(), position, gradient))
    }

    fn evaluator(&self, _: usize) -> Box<dyn Evaluator + Send + '_> {
        let mut scratch = (self.scratch)();
        Box::new(OneByOne::new(self.dim, move |position, gradient| {
            Ok((self.function)(&mut scratch, position, gradient))
        }))
    }
}
