//! Distributions with a mass of their own at zero (Mullahy, 1986; Lambert, 1992).

use std::f64::consts::LN_2;

use plausi_core::LayoutError;
use plausi_math::{Argument, Real};
use rand::{Rng, RngExt};

use super::{pooled_moments, sampled_by_draw};
use crate::error::Named;
use crate::plumbing::scalar;
use crate::univariate::after;
use crate::window::Window;
use crate::{
    Component, Describe, Description, Domain, IntoComponent, ParameterError, Range, Tail, Univariate,
};

/// Zero with some probability, and otherwise a count, which may itself be zero.
pub type ZeroInflated<D, Z = f64> = ZeroModified<D, Z, false>;

/// Zero with some probability, and otherwise a count or a positive number, given that it is not zero.
pub type Hurdle<D, Z = f64> = ZeroModified<D, Z, true>;

/// [`ZeroInflated`] or [`Hurdle`]. Its parameters are the probability of zero, then those of the
/// inner distribution.
#[derive(Clone, Copy, Debug)]
pub struct ZeroModified<D, Z, const HURDLE: bool> {
    zero: Z,
    inner: D,
    /// The log of the whole mass at zero.
    log_zero: f64,
    /// The log of the factor on the inner density above zero.
    log_weight: f64,
}

impl<D: Component, Z: Argument, const HURDLE: bool> ZeroModified<D, Z, HURDLE> {
    /// From the probability of the added zero, and a distribution with no mass below zero.
    pub fn new(zero: Z, inner: impl IntoComponent<Component = D>) -> Result<Self, ParameterError> {
        let (inner, name) = (inner.into_component()?, if HURDLE { "Hurdle" } else { "ZeroInflated" });
        Named(name, "probability of zero").within(&zero, Domain::Probability)?;
        let (mut log_zero, mut log_weight) = (f64::NAN, f64::NAN);
        if let Some(inner) = inner.numeric() {
            let (named, range, above) = (Named(name, "distribution"), inner.range(), inner.log_survival(0.0));
            named.require(range.lower >= 0.0, "have no mass below zero")?;
            named.require(HURDLE || range.discrete, "be discrete; Hurdle takes a continuous one")?;
            named.require(!HURDLE || above.is_finite(), "have some mass above zero")?;
            let zero = scalar(&zero).unwrap_or(f64::NAN);
            log_weight = (-zero).ln_1p() - if HURDLE { above } else { 0.0 };
            log_zero = match log_weight + above {
                _ if HURDLE => zero.ln(),
                rest if rest < -LN_2 => rest.log_1m_exp(),
                _ => zero.ln().log_add_exp(log_weight + inner.log_density(0.0)),
            };
        }
        Ok(ZeroModified { zero, inner, log_zero, log_weight })
    }
}

impl<D: Univariate, const HURDLE: bool> ZeroModified<D, f64, HURDLE> {
    fn modified(&self, x: f64, log_density: impl FnOnce() -> f64) -> f64 {
        if x == 0.0 { self.log_zero } else { self.log_weight + log_density() }
    }

    /// The partials of `value`, the log of the weight times something with these `inner` partials.
    fn weighted(&self, value: f64, mut inner: Vec<f64>) -> Vec<f64> {
        if HURDLE {
            let above = self.inner.log_tail_partials(Tail::Upper, 0.0);
            inner.iter_mut().zip(above).skip(1).for_each(|(partial, above)| *partial -= above);
        }
        inner.insert(1, (self.zero - 1.0).recip());
        if value == f64::NEG_INFINITY { vec![0.0; inner.len()] } else { inner }
    }

    fn moments(&self) -> (f64, f64) {
        // The inner moments, less the zero that a hurdle takes out.
        let (above, mean) = (if HURDLE { self.inner.survival(0.0) } else { 1.0 }, self.inner.mean());
        let rest = if above < 0.5 {
            Window::new(&self.inner, after(&self.inner, 0.0), f64::INFINITY).moments(&self.inner)
        } else {
            (mean / above, (self.inner.variance() - mean * mean * (1.0 - above) / above) / above)
        };
        pooled_moments([(self.zero, (0.0, 0.0)), (1.0 - self.zero, rest)])
    }
}

impl<D: Univariate, const HURDLE: bool> Univariate for ZeroModified<D, f64, HURDLE> {
    fn range(&self) -> Range {
        Range { lower: 0.0, ..self.inner.range() }
    }

    fn log_density(&self, x: f64) -> f64 {
        self.modified(x, || self.inner.log_density(x))
    }

    fn log_densities(&self, values: &[f64], results: &mut [f64]) -> Result<(), LayoutError> {
        self.inner.log_densities(values, results)?;
        results.iter_mut().zip(values).for_each(|(result, &x)| *result = self.modified(x, || *result));
        Ok(())
    }

    fn partials(&self, x: f64) -> Vec<f64> {
        if x == 0.0 {
            self.log_tail_partials(Tail::Lower, x)
        } else {
            self.weighted(self.log_density(x), self.inner.partials(x))
        }
    }

    fn log_tail(&self, tail: Tail, x: f64) -> f64 {
        let upper = if x < 0.0 { 0.0 } else { self.log_weight + self.inner.log_survival(x) };
        if x >= 0.0 && upper > -LN_2 {
            let first = after(&self.inner, 0.0);
            let lower = self.log_zero.log_add_exp(self.log_weight + self.inner.log_mass_between(first, x));
            return tail.given(Tail::Lower, lower);
        }
        tail.given(Tail::Upper, upper)
    }

    fn log_tail_partials(&self, tail: Tail, x: f64) -> Vec<f64> {
        let [lower, upper] = [Tail::Lower, Tail::Upper].map(|tail| self.log_tail(tail, x));
        let mut partials = self.weighted(lower + upper, self.inner.log_tail_partials(Tail::Upper, x));
        if tail == Tail::Lower {
            partials.iter_mut().for_each(|partial| *partial = partial.chain(-(upper - lower).exp()));
        }
        partials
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

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        let first = after(&self.inner, 0.0);
        if rng.random_bool(self.zero) {
            0.0
        } else if HURDLE && first > 0.0 {
            self.inner.sample_between(first, f64::INFINITY, rng).unwrap_or(f64::NAN)
        } else {
            self.inner.draw(rng)
        }
    }

    fn atoms(&self) -> Vec<f64> {
        let own = (self.zero > 0.0 && !self.inner.range().discrete).then_some(0.0);
        self.inner.atoms().into_iter().filter(|&x| x > 0.0 && self.zero < 1.0).chain(own).collect()
    }
}

sampled_by_draw!([D: Univariate, const HURDLE: bool] ZeroModified<D, f64, HURDLE>);

impl<D: Component, Z: Argument, const HURDLE: bool> Component for ZeroModified<D, Z, HURDLE> {
    fn numeric(&self) -> Option<Box<dyn Univariate>> {
        let (zero, inner, log_zero, log_weight) =
            (scalar(&self.zero)?, self.inner.numeric()?, self.log_zero, self.log_weight);
        Some(Box::new(ZeroModified::<_, _, HURDLE> { zero, inner, log_zero, log_weight }))
    }
}

impl<A, D: Describe<A>, Z: Into<A>, const HURDLE: bool> Describe<A> for ZeroModified<D, Z, HURDLE> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        let (zero, inner) = (self.zero.into(), Box::new(self.inner.describe()?));
        Ok(if HURDLE {
            Description::Hurdle { zero, inner }
        } else {
            Description::ZeroInflated { zero, inner }
        })
    }
}
