//! What every distribution of one number can do.

use std::f64::consts::LN_2;

use plausi_core::{DensityError, LayoutError};
use rand::{Rng, RngExt};
use rand_distr::Open01;

use crate::window::Window;
use crate::{Tail, quantile};

/// The smallest closed range that holds a variate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// Its lower end, which may be infinite.
    pub lower: f64,
    /// Its upper end, which may be infinite.
    pub upper: f64,
    /// Whether it holds only whole numbers.
    pub discrete: bool,
}

/// A distribution of one number, with known parameters. Counts are whole `f64` values.
///
/// A variate outside the support has a log density of minus infinity. A variate that is NaN, or a
/// probability outside [0, 1], gives NaN.
pub trait Univariate: Send + Sync {
    /// Where the variate lies.
    fn range(&self) -> Range;

    /// The log density, or log mass.
    fn log_density(&self, x: f64) -> f64;

    /// The derivatives of the log density in `x`, then in each parameter in the constructor's order.
    /// Those in counts are zero, and so are all outside the support.
    fn partials(&self, x: f64) -> Vec<f64>;

    /// The log probability of one tail.
    fn log_tail(&self, tail: Tail, x: f64) -> f64;

    /// The derivatives of [`log_tail`](Univariate::log_tail), in the order of [`partials`](Univariate::partials).
    fn log_tail_partials(&self, tail: Tail, x: f64) -> Vec<f64>;

    /// The mean. It is infinite or NaN if its integral diverges.
    fn mean(&self) -> f64;

    /// The variance. It is infinite or NaN if its integral diverges.
    fn variance(&self) -> f64;

    /// One draw. rand's `Distribution::sample` does the same without the dynamic call.
    fn draw(&self, rng: &mut dyn Rng) -> f64;

    /// The least `x` at which a tail has reached this log probability.
    fn inverse_log_tail(&self, tail: Tail, log_probability: f64) -> f64 {
        quantile::invert(self, tail, log_probability, |_, _| None)
    }

    /// A point in the bulk and a rough width, for searches to start from. Worth overriding where
    /// the moments are slow.
    fn bulk(&self) -> (f64, f64) {
        (self.mean(), self.standard_deviation())
    }

    /// The points that have a mass of their own, in a distribution that is otherwise continuous. At
    /// them [`log_density`](Univariate::log_density) is the log of that mass.
    #[inline]
    fn atoms(&self) -> Vec<f64> {
        Vec::new()
    }

    /// The log density at each of `values`, on the widest registers that the processor has.
    ///
    /// # Errors
    /// If the lengths differ.
    fn log_densities(&self, values: &[f64], results: &mut [f64]) -> Result<(), LayoutError> {
        LayoutError::check_length("the slice of results", values.len(), results.len())?;
        results.iter_mut().zip(values).for_each(|(result, &x)| *result = self.log_density(x));
        Ok(())
    }

    /// The sum of the log densities of `values`.
    fn log_likelihood(&self, values: &[f64]) -> f64 {
        let mut buffer = [0.0; 512];
        let block = |values: &[f64]| {
            let results = &mut buffer[..values.len()];
            self.log_densities(values, results).map_or(f64::NAN, |()| results.iter().sum())
        };
        values.chunks(512).map(block).sum()
    }

    /// The density, or mass.
    #[inline]
    fn density(&self, x: f64) -> f64 {
        self.log_density(x).exp()
    }

    /// `ln P(X <= x)`.
    #[inline]
    fn log_cdf(&self, x: f64) -> f64 {
        self.log_tail(Tail::Lower, x)
    }

    /// `ln P(X > x)`.
    #[inline]
    fn log_survival(&self, x: f64) -> f64 {
        self.log_tail(Tail::Upper, x)
    }

    /// `P(X <= x)`.
    #[inline]
    fn cdf(&self, x: f64) -> f64 {
        self.log_cdf(x).exp()
    }

    /// `P(X > x)`.
    #[inline]
    fn survival(&self, x: f64) -> f64 {
        self.log_survival(x).exp()
    }

    /// The least `x` with `P(X <= x) >= probability`.
    #[inline]
    fn quantile(&self, probability: f64) -> f64 {
        quantile::through_log(self, probability)
    }

    /// The quantile of one half.
    fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The standard deviation.
    fn standard_deviation(&self) -> f64 {
        self.variance().sqrt()
    }

    /// The interval that holds this much probability, and leaves equal tails.
    fn interval(&self, level: f64) -> (f64, f64) {
        let log_tail = if level >= 0.0 { (-level).ln_1p() - LN_2 } else { f64::NAN };
        (self.inverse_log_tail(Tail::Lower, log_tail), self.inverse_log_tail(Tail::Upper, log_tail))
    }

    /// `ln P(lower <= X <= upper)`, from whichever tail keeps its digits.
    fn log_mass_between(&self, lower: f64, upper: f64) -> f64 {
        Window::new(self, lower, upper).log_mass
    }

    /// One draw given `lower <= X <= upper`, however far out in a tail that is, or `None` if the
    /// range has no mass.
    fn sample_between(&self, lower: f64, upper: f64, rng: &mut dyn Rng) -> Option<f64> {
        // A draw is much cheaper than a quantile, and most ranges hold much of the mass.
        (0..4).map(|_| self.draw(rng)).find(|x| (lower..=upper).contains(x)).or_else(|| {
            let window = Window::new(self, lower, upper);
            let share: f64 = rng.sample(Open01);
            (window.log_mass > f64::NEG_INFINITY).then(|| window.invert(self, Tail::Lower, share.ln()))
        })
    }
}

/// The point whose tails are `P(X < x)` and `P(X >= x)`. For a discrete variate `x` is whole.
pub(crate) fn before<D: Univariate + ?Sized>(distribution: &D, x: f64) -> f64 {
    if distribution.atoms().contains(&x) {
        x.next_down()
    } else {
        x - f64::from(distribution.range().discrete)
    }
}

/// Where a closed range must start to hold the mass of `X > x`.
pub(crate) fn after<D: Univariate + ?Sized>(distribution: &D, x: f64) -> f64 {
    if distribution.range().discrete {
        x.floor() + 1.0
    } else if distribution.atoms().contains(&x) {
        x.next_up()
    } else {
        x
    }
}

/// The body of `LogDensity::value_and_gradient` for a distribution of one number.
#[doc(hidden)]
#[inline]
pub fn as_log_density(
    range: Range,
    position: &[f64],
    gradient: &mut [f64],
    value_and_slope: impl FnOnce(f64) -> (f64, f64),
) -> Result<f64, DensityError> {
    LayoutError::check_batch(1, position, 1, gradient)?;
    if range.discrete {
        return Err(DensityError::new("a discrete distribution has no gradient for an engine to follow"));
    }
    let value;
    (value, gradient[0]) = value_and_slope(position[0]);
    Ok(value)
}

/// Implements [`Univariate`] by passing `self` and each call to the macro `$forward`.
macro_rules! forward_univariate {
    ($forward:ident) => {
        $crate::univariate::forward_univariate!(@each $forward;
            range() -> $crate::Range;
            log_density(x: f64) -> f64;
            partials(x: f64) -> Vec<f64>;
            log_tail(tail: $crate::Tail, x: f64) -> f64;
            log_tail_partials(tail: $crate::Tail, x: f64) -> Vec<f64>;
            mean() -> f64;
            variance() -> f64;
            bulk() -> (f64, f64);
            atoms() -> Vec<f64>;
            log_mass_between(lower: f64, upper: f64) -> f64;
            cdf(x: f64) -> f64;
            survival(x: f64) -> f64;
            draw(rng: &mut dyn rand::Rng) -> f64;
            inverse_log_tail(tail: $crate::Tail, log_probability: f64) -> f64;
            log_densities(values: &[f64], results: &mut [f64]) -> Result<(), plausi_core::LayoutError>;
        );
    };
    (@each $forward:ident; $($method:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        fn $method(&self $(, $argument: $type)*) -> $output {
            $forward!(self, $method($($argument),*))
        }
    )*};
}
pub(crate) use forward_univariate;

macro_rules! through_box {
    ($this:ident, $($call:tt)*) => { (**$this).$($call)* };
}

impl<D: Univariate + ?Sized> Univariate for Box<D> {
    forward_univariate!(through_box);
}
