//! A distribution conditioned on a range.

use std::f64::consts::LN_2;

use plausi_core::LayoutError;
use plausi_math::{Argument, Real};
use rand::Rng;

use super::{as_density, check_known_limits};
use crate::error::Named;
use crate::plumbing::scalar;
use crate::univariate::after;
use crate::window::Window;
use crate::{
    Component, Describe, Description, IntoComponent, ParameterError, Range, Tail, Univariate, quantile,
};

/// A distribution, given that it lies from `lower` to `upper`, inclusive. Either may be infinite.
///
/// Its parameters are those of the inner distribution, then the two limits. Its moments are found
/// numerically.
#[derive(Clone, Copy, Debug)]
pub struct Truncated<D, L = f64, U = f64> {
    inner: D,
    lower: L,
    upper: U,
    window: Window,
}

impl<D: Component, L: Argument, U: Argument> Truncated<D, L, U> {
    /// Refuses limits that are out of order, that hold no mass, or whose mass is lost in rounding.
    pub fn new(inner: impl IntoComponent<Component = D>, lower: L, upper: U) -> Result<Self, ParameterError> {
        let (inner, mut window) = (inner.into_component()?, Window::UNKNOWN);
        check_known_limits("Truncated", &lower, &upper, true)?;
        if let (Some(inner), Some(lower), Some(upper)) = (inner.numeric(), scalar(&lower), scalar(&upper)) {
            window = Window::new(&inner, lower, upper);
            Named("Truncated", "limits")
                .require(window.log_mass.is_finite(), "have some mass between them")?;
            Named("Truncated", "limits").require(
                window.is_resolved(&inner),
                "hold more than 1e-10 of the mass on either side; truncate a mixture's components instead",
            )?;
        }
        Ok(Truncated { inner, lower, upper, window })
    }
}

impl<D: Univariate> Truncated<D> {
    /// The part of the range on one side of `x`, if there is mass on both.
    fn side(&self, tail: Tail, x: f64) -> Option<Window> {
        let Range { lower, upper, .. } = self.window.range;
        (lower <= x && x < upper).then(|| match tail {
            Tail::Lower => Window::new(&self.inner, self.lower, x),
            Tail::Upper => Window::new(&self.inner, after(&self.inner, x), self.upper),
        })
    }

    /// Subtracts the partials of the log mass from those of a numerator, or from nothing.
    fn normalised(&self, numerator: Option<Vec<f64>>) -> Vec<f64> {
        let (limits, inner) = self.window.partials(&self.inner);
        let denominator = inner.into_iter().chain(limits);
        match numerator {
            Some(numerator) => {
                numerator.into_iter().zip(denominator).map(|(above, below)| above - below).collect()
            }
            None => denominator.map(|_| 0.0).collect(),
        }
    }

    #[inline]
    fn conditioned(&self, x: f64, log_density: f64) -> f64 {
        if x < self.lower || x > self.upper { f64::NEG_INFINITY } else { log_density - self.window.log_mass }
    }
}

impl<D: Univariate> Univariate for Truncated<D> {
    fn range(&self) -> Range {
        self.window.range
    }

    #[inline]
    fn log_density(&self, x: f64) -> f64 {
        self.conditioned(x, self.inner.log_density(x))
    }

    fn log_densities(&self, values: &[f64], results: &mut [f64]) -> Result<(), LayoutError> {
        self.inner.log_densities(values, results)?;
        results.iter_mut().zip(values).for_each(|(result, &x)| *result = self.conditioned(x, *result));
        Ok(())
    }

    fn partials(&self, x: f64) -> Vec<f64> {
        let inside = self.log_density(x) != f64::NEG_INFINITY;
        self.normalised(inside.then(|| [self.inner.partials(x), vec![0.0; 2]].concat()))
    }

    fn log_tail(&self, tail: Tail, x: f64) -> f64 {
        let share = |tail| match self.side(tail, x) {
            Some(side) => side.log_mass - self.window.log_mass,
            None if x.is_nan() => x,
            None if (x < self.window.range.lower) == (tail == Tail::Lower) => f64::NEG_INFINITY,
            None => 0.0,
        };
        let direct = share(tail);
        if direct > -LN_2 { share(tail.opposite()).at_most(0.0).log_1m_exp() } else { direct }
    }

    fn log_tail_partials(&self, tail: Tail, x: f64) -> Vec<f64> {
        self.normalised(self.side(tail, x).filter(|side| side.log_mass.is_finite()).map(|side| {
            let (mut limits, mut partials) = side.partials(&self.inner);
            // One limit of the side is the variate.
            std::mem::swap(&mut partials[0], &mut limits[usize::from(tail == Tail::Lower)]);
            partials.extend(limits);
            partials
        }))
    }

    fn mean(&self) -> f64 {
        self.window.moments(&self.inner).0
    }

    fn variance(&self) -> f64 {
        self.window.moments(&self.inner).1
    }

    fn bulk(&self) -> (f64, f64) {
        (self.median(), self.inner.bulk().1)
    }

    fn atoms(&self) -> Vec<f64> {
        self.inner.atoms().into_iter().filter(|x| (self.lower..=self.upper).contains(x)).collect()
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.inner.sample_between(self.lower, self.upper, rng).unwrap_or(f64::NAN)
    }

    fn inverse_log_tail(&self, tail: Tail, log_probability: f64) -> f64 {
        quantile::invert(self, tail, log_probability, |tail, log| {
            let x = self.window.invert(&self.inner, tail, log);
            let rough = self.window.is_sliver(log) && log.exp().is_normal();
            Some(if rough { quantile::polish(self, tail, log.exp(), x) } else { x })
        })
    }
}

as_density!([D: Univariate] Truncated<D>);

impl<D: Component, L: Argument, U: Argument> Component for Truncated<D, L, U> {
    fn numeric(&self) -> Option<Box<dyn Univariate>> {
        let (lower, upper) = (scalar(&self.lower)?, scalar(&self.upper)?);
        Some(Box::new(Truncated { inner: self.inner.numeric()?, lower, upper, window: self.window }))
    }
}

impl<A, D: Describe<A>, L: Into<A>, U: Into<A>> Describe<A> for Truncated<D, L, U> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        let inner = Box::new(self.inner.describe()?);
        Ok(Description::Truncated { inner, lower: self.lower.into(), upper: self.upper.into() })
    }
}
