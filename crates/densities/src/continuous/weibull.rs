//! The Weibull distribution.

use special::{ln_gamma, ln_product};

use super::shared::{hazard_at, hazard_tail, log_hazard_at, plain_hazard_tail};
use crate::define::*;

distribution! {
    /// The Weibull distribution, with survival function `exp(-(x / scale)^shape)`.
    Weibull(shape: K in Positive, scale: S in Positive)
}

formula!(impl Weibull<3> = Body + Normaliser);

formula! {
    struct Body, "Weibull";
    prepare [_, _, scale] => [inverse] = [scale.recip()];
    eval [x, shape, _] => {
        let log = ln_product(x, inverse);
        let hazard = (shape * log).exp();
        let in_log = shape - 1.0 - shape * hazard;
        let value = excluding(negative(x) | endless(hazard), (shape - 1.0).chain(log) - hazard);
        (value, [in_log / x, log - log * hazard, -in_log * inverse])
    }
}

formula! {
    struct Normaliser, "Weibull";
    prepare [_, shape, _] => [ln_shape, inverse] = [shape.ln(), shape.recip()];
    eval [_, _, scale] => { (ln_shape - scale.ln(), [R::splat(0.0), inverse, -scale.recip()]) }
}

tails!(Weibull, partials [x, shape, scale], tail => {
    let inverse = scale.recip();
    let log = ln_product(x, inverse);
    let (value, slope) = hazard_tail((shape * log).exp(), shape * log, tail);
    (value, [slope * shape / x, slope * log, -slope * shape * inverse])
});

impl Definition for Weibull {
    const SUPPORT: Support = Support::POSITIVE;

    fn moments(&self) -> (f64, f64) {
        let power = self.shape.recip();
        let log_mean = ln_gamma(1.0 + power);
        // At a large shape the difference cancels. Its series has the terms ζ(k) (2^k - 2) (-power)^k / k.
        let log_ratio = if power < 0.003 {
            const SERIES: [f64; 5] = [
                1.6449340668482264,
                -2.4041138063191885,
                3.788131317988984,
                -6.22156653086022,
                10.512544973839308,
            ];
            plausi_math::polynomial(power, &SERIES) * power.square()
        } else {
            ln_gamma(1.0 + 2.0 * power) - 2.0 * log_mean
        };
        let mean = self.scale * log_mean.exp();
        (mean, mean.square() * log_ratio.exp_m1())
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        rand_distr::Weibull::new(self.scale, self.shape).map_or(f64::NAN, |weibull| rng.sample(weibull))
    }

    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        Some(self.scale * (log_hazard_at(tail, log_probability) / self.shape).exp())
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        Some(plain_hazard_tail((self.shape * ln_product(x, self.prepared.0[0])).exp(), tail))
    }

    #[inline]
    fn plain_quantile(&self, p: f64) -> Option<f64> {
        Some(self.scale * hazard_at(p).powf(self.shape.recip()))
    }
}
