//! The exponential distribution.

use super::shared::{hazard_at, hazard_tail, plain_hazard_tail};
use crate::define::*;

distribution! {
    /// The exponential distribution, with density `rate exp(-rate x)`.
    Exponential(rate: A in Positive)
}

formula!(impl Exponential<2> = Body + Normaliser);

formula! {
    struct Body, "Exponential";
    eval [x, rate] => { (excluding(negative(x), -rate * x), [-rate, -x]) }
}

formula! {
    struct Normaliser, "Exponential";
    eval [_, rate] => { (rate.ln(), [R::splat(0.0), rate.recip()]) }
}

tails!(Exponential, partials [x, rate], tail => {
    let hazard = rate * x;
    if tail == Tail::Upper {
        return (-hazard, [-rate, -x]);
    }
    let log_hazard = piecewise!(R, hazard.less(R::splat(1e-8)), special::ln_product(x, rate), hazard);
    let (value, slope) = hazard_tail(hazard, log_hazard, tail);
    (value, [slope / x, slope / rate])
});

impl Definition for Exponential {
    const SUPPORT: Support = Support::POSITIVE;

    fn moments(&self) -> (f64, f64) {
        (self.rate.recip(), self.rate.recip().square())
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        rng.sample::<f64, _>(rand_distr::Exp1) / self.rate
    }

    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        Some(-Tail::Upper.given(tail, log_probability) / self.rate)
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        Some(plain_hazard_tail(self.rate * x, tail))
    }

    #[inline]
    fn plain_quantile(&self, p: f64) -> Option<f64> {
        Some(hazard_at(p) / self.rate)
    }
}
