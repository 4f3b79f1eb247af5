//! Distributions built from others.

mod censored;
mod either;
mod mixture;
mod truncated;
mod zero_modified;

pub use censored::Censored;
pub use either::Either;
pub use mixture::{Components, Mixture, MixtureWeights};
use plausi_math::Argument;
pub use truncated::Truncated;
pub use zero_modified::{Hurdle, ZeroInflated, ZeroModified};

use crate::error::check_limits;
use crate::{ParameterError, Univariate};

/// A distribution of one number that others can be built from. Its parameters may be expressions.
pub trait Component {
    /// The same distribution, if every parameter is a known scalar.
    fn numeric(&self) -> Option<Box<dyn Univariate>>;
}

/// A [`Component`], or the result of its constructor, so that constructors nest without `?`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a distribution of one number")]
pub trait IntoComponent {
    /// The distribution.
    type Component: Component;

    /// Passes on the constructor's error, if there is one.
    fn into_component(self) -> Result<Self::Component, ParameterError>;
}

impl<D: Component> IntoComponent for D {
    type Component = D;

    fn into_component(self) -> Result<D, ParameterError> {
        Ok(self)
    }
}

impl<D: Component> IntoComponent for Result<D, ParameterError> {
    type Component = D;

    fn into_component(self) -> Self {
        self
    }
}

/// Checks the limits that are numbers, each against the other or against the end of the line.
fn check_known_limits(
    name: &'static str,
    lower: &impl Argument,
    upper: &impl Argument,
    closed: bool,
) -> Result<(), ParameterError> {
    let lower = lower.numbers().map_or(&[f64::NEG_INFINITY][..], |(_, values)| values);
    check_limits(name, lower, upper.numbers().map_or(&[f64::INFINITY][..], |(_, values)| values), closed)
}

/// The mean and variance of a mixture, from each part's weight, mean and variance.
fn pooled_moments(parts: impl IntoIterator<Item = (f64, (f64, f64))>) -> (f64, f64) {
    let parts: Vec<_> = parts.into_iter().filter(|(weight, _)| *weight != 0.0).collect();
    let mean: f64 = parts.iter().map(|(weight, (mean, _))| weight * mean).sum();
    let variance =
        parts.iter().map(|(weight, (centre, variance))| weight * (variance + (centre - mean).powi(2)));
    (mean, if mean.is_infinite() { f64::INFINITY } else { variance.sum() })
}

/// Implements rand's `Distribution` for a `Univariate`.
macro_rules! sampled_by_draw {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> rand::distr::Distribution<f64> for $type {
            fn sample<G: rand::Rng + ?Sized>(&self, mut rng: &mut G) -> f64 {
                self.draw(&mut rng)
            }
        }
    };
}
pub(crate) use sampled_by_draw;

/// Implements `Distribution` and `LogDensity` for a `Univariate`.
macro_rules! as_density {
    ([$($generics:tt)*] $type:ty) => {
        $crate::composite::sampled_by_draw!([$($generics)*] $type);

        impl<$($generics)*> plausi_core::LogDensity for $type {
            fn dim(&self) -> usize {
                1
            }

            fn value_and_gradient(&self, position: &[f64], gradient: &mut [f64]) -> Result<f64, plausi_core::DensityError> {
                let at = |x| (self.log_density(x), self.partials(x)[0]);
                $crate::univariate::as_log_density(self.range(), position, gradient, at)
            }

            fn start(&self) -> Option<Vec<f64>> {
                Some(vec![self.median()])
            }
        }
    };
}
use as_density;
