//! The Gumbel distribution.

use std::f64::consts::PI;

use super::shared::{hazard_tail, located, log_hazard_at, plain_hazard_tail};
use crate::define::*;

distribution! {
    /// The Gumbel distribution of maxima, with CDF `exp(-exp(-z))` at `z = (x - location) / scale`.
    Gumbel(location: L in Real, scale: S in Positive)
}

formula! {
    impl Gumbel, "Gumbel";
    prepare [_, _, scale] => [inverse, constant] = [scale.recip(), -scale.ln()];
    eval [x, location, _] => {
        let z = (x - location) * inverse;
        let hazard = (-z).exp();
        let slope = (hazard - 1.0) * inverse;
        (excluding(endless(hazard), constant - z - hazard), [slope, -slope, -slope * z - inverse])
    }
}

tails!(Gumbel, partials [x, location, scale], tail => {
    let inverse = scale.recip();
    let z = (x - location) * inverse;
    let (value, slope) = hazard_tail((-z).exp(), -z, tail.opposite());
    located(z, inverse, (value, -slope))
});

impl Definition for Gumbel {
    const SUPPORT: Support = Support::REAL;

    fn moments(&self) -> (f64, f64) {
        (self.location - special::digamma(1.0) * self.scale, (PI * self.scale).square() / 6.0)
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        rand_distr::Gumbel::new(self.location, self.scale).map_or(f64::NAN, |gumbel| rng.sample(gumbel))
    }

    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        Some(self.location - self.scale * log_hazard_at(tail.opposite(), log_probability))
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        Some(plain_hazard_tail(((self.location - x) * self.prepared[0]).exp(), tail.opposite()))
    }

    #[inline]
    fn plain_quantile(&self, p: f64) -> Option<f64> {
        Some(self.location - self.scale * (-p.ln()).ln())
    }
}
