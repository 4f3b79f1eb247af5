//! The logistic distribution.

use super::shared::{located, symmetric_tails};
use crate::define::*;

distribution! {
    /// The logistic distribution, with CDF `1 / (1 + exp(-z))` at `z = (x - location) / scale`.
    Logistic(location: L in Real, scale: S in Positive)
}

formula! {
    impl Logistic, "Logistic";
    prepare [_, _, scale] => [inverse, constant] = [scale.recip(), -scale.ln()];
    eval [x, location, _] => {
        let z = (x - location) * inverse;
        let Chance { shares: [below, above], logs } = Chance::from_logit(z);
        let slope = (above - below) * inverse;
        (logs[0] + logs[1] + constant, [slope, -slope, -slope * z - inverse])
    }
}

symmetric_tails!(Logistic, z => {
    let chance = Chance::from_logit(z);
    (chance.logs[0], chance.shares[1])
});

impl Definition for Logistic {
    const SUPPORT: Support = Support::REAL;

    fn moments(&self) -> (f64, f64) {
        (self.location, (std::f64::consts::PI * self.scale).square() / 3.0)
    }

    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        let logit = log_probability - Tail::Upper.given(Tail::Lower, log_probability);
        Some(self.location + tail.sign() * self.scale * logit)
    }
}
