//! A distribution whose values past a limit are recorded as that limit.

use plausi_core::LayoutError;
use plausi_math::{Argument, Real};
use rand::Rng;

use super::{check_known_limits, pooled_moments, sampled_by_draw};
use crate::error::Named;
use crate::plumbing::scalar;
use crate::univariate::{after, before};
use crate::window::Window;
use crate::{Component, Describe, Description, IntoComponent, ParameterError, Range, Tail, Univariate};

/// A distribution clamped to the range from `lower` to `upper`. Either may be infinite.
///
/// At a limit the log density is the log mass of the tail there. Its parameters are those of the
/// inner distribution, then the two limits. Its moments are found numerically.
#[derive(Clone, Copy, Debug)]
pub struct Censored<D, L = f64, U = f64> {
    inner: D,
    lower: L,
    upper: U,
}

impl<D: Component, L: Argument, U: Argument> Censored<D, L, U> {
    /// Refuses limits that are out of order, or that are not whole where the distribution is discrete.
    pub fn new(inner: impl IntoComponent<Component = D>, lower: L, upper: U) -> Result<Self, ParameterError> {
        let inner = inner.into_component()?;
        check_known_limits("Censored", &lower, &upper, false)?;
        if inner.numeric().is_some_and(|inner| inner.range().discrete) {
            let mut limits =
                [lower.numbers(), upper.numbers()].into_iter().flatten().flat_map(|(_, values)| values);
            let whole = limits.all(|limit| limit.floor() == *limit);
            Named("Censored", "limits")
                .require(whole, "be whole numbers, as its distribution is discrete")?;
        }
        Ok(Censored { inner, lower, upper })
    }
}

impl<D: Univariate> Censored<D> {
    /// The inner tail that holds the mass of `x`, and where to read it, if `x` is not strictly inside.
    /// Beyond a limit that tail is empty.
    fn lump(&self, x: f64) -> Option<(Tail, f64)> {
        if x < self.lower || x > self.upper {
            Some((Tail::Upper, f64::INFINITY))
        } else if x == self.lower {
            Some((Tail::Lower, x))
        } else {
            (x == self.upper).then(|| (Tail::Upper, before(&self.inner, x)))
        }
    }

    /// Where the inner tails equal these at `x`.
    fn unclamped(&self, x: f64) -> f64 {
        if x < self.lower {
            f64::NEG_INFINITY
        } else if x >= self.upper {
            f64::INFINITY
        } else {
            x
        }
    }

    fn clamped(&self, x: f64) -> f64 {
        x.at_least(self.lower).at_most(self.upper)
    }

    fn moments(&self) -> (f64, f64) {
        let inside =
            Window::new(&self.inner, after(&self.inner, self.lower), before(&self.inner, self.upper));
        let lumps = [self.lower, self.upper].map(|limit| (self.density(limit), (limit, 0.0)));
        let rest = inside.log_mass.is_finite().then(|| (inside.log_mass.exp(), inside.moments(&self.inner)));
        pooled_moments(lumps.into_iter().chain(rest))
    }
}

impl<D: Univariate> Univariate for Censored<D> {
    fn range(&self) -> Range {
        let inner = self.inner.range();
        Range { lower: self.clamped(inner.lower), upper: self.clamped(inner.upper), ..inner }
    }

    fn log_density(&self, x: f64) -> f64 {
        self.lump(x).map_or_else(|| self.inner.log_density(x), |(tail, at)| self.inner.log_tail(tail, at))
    }

    fn log_densities(&self, values: &[f64], results: &mut [f64]) -> Result<(), LayoutError> {
        self.inner.log_densities(values, results)?;
        let [at_lower, at_upper] = [self.lower, self.upper].map(|limit| self.log_density(limit));
        for (result, &x) in results.iter_mut().zip(values) {
            if x <= self.lower || x >= self.upper {
                *result = if x == self.lower {
                    at_lower
                } else if x == self.upper {
                    at_upper
                } else {
                    f64::NEG_INFINITY
                };
            }
        }
        Ok(())
    }

    fn partials(&self, x: f64) -> Vec<f64> {
        let mut limits = [0.0; 2];
        let partials = self.lump(x).map_or_else(
            || self.inner.partials(x),
            |(tail, at)| {
                // A censored value moves with its limit.
                let mut partials = self.inner.log_tail_partials(tail, at);
                std::mem::swap(&mut partials[0], &mut limits[usize::from(tail == Tail::Upper)]);
                partials
            },
        );
        [&partials[..], &limits].concat()
    }

    fn log_tail(&self, tail: Tail, x: f64) -> f64 {
        self.inner.log_tail(tail, self.unclamped(x))
    }

    fn log_tail_partials(&self, tail: Tail, x: f64) -> Vec<f64> {
        [self.inner.log_tail_partials(tail, self.unclamped(x)), vec![0.0; 2]].concat()
    }

    fn mean(&self) -> f64 {
        self.moments().0
    }

    fn variance(&self) -> f64 {
        self.moments().1
    }

    fn bulk(&self) -> (f64, f64) {
        self.inner.bulk()
    }

    fn atoms(&self) -> Vec<f64> {
        let limits = [self.lower, self.upper].into_iter();
        let lumps = limits.filter(|&x| !self.inner.range().discrete && self.log_density(x).is_finite());
        self.inner.atoms().into_iter().filter(|&x| self.lower < x && x < self.upper).chain(lumps).collect()
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.clamped(self.inner.draw(rng))
    }

    fn inverse_log_tail(&self, tail: Tail, log_probability: f64) -> f64 {
        self.clamped(self.inner.inverse_log_tail(tail, log_probability))
    }
}

sampled_by_draw!([D: Univariate] Censored<D>);

impl<D: Component, L: Argument, U: Argument> Component for Censored<D, L, U> {
    fn numeric(&self) -> Option<Box<dyn Univariate>> {
        Some(Box::new(Censored {
            inner: self.inner.numeric()?,
            lower: scalar(&self.lower)?,
            upper: scalar(&self.upper)?,
        }))
    }
}

impl<A, D: Describe<A>, L: Into<A>, U: Into<A>> Describe<A> for Censored<D, L, U> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        let inner = Box::new(self.inner.describe()?);
        Ok(Description::Censored { inner, lower: self.lower.into(), upper: self.upper.into() })
    }
}
