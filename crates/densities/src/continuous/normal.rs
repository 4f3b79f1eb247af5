//! The normal distribution, and its positive half.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2};

use plausi_math::normal_quantile;
use rand_distr::StandardNormal;
use special::{Erf, NormalCdf, normal_log_cdf};

use super::shared::{located, symmetric_tails};
use crate::define::*;

distribution! {
    /// The normal distribution, with density `exp(-z² / 2) / (scale sqrt(2π))` at `z = (x - location) / scale`.
    Normal(location: L in Real, scale: S in Positive)
}

formula!(impl Normal<3> = Body + Normaliser);

formula! {
    struct Body, "Normal";
    prepare [_, _, scale] => [inverse] = [scale.recip()];
    eval [x, location, _] => {
        let z = (x - location) * inverse;
        located(z, inverse, (z * -0.5 * z, -z))
    }
}

formula! {
    struct Normaliser, "Normal";
    eval [_, _, scale] => { (-scale.ln() - LN_SQRT_2PI, [R::splat(0.0), R::splat(0.0), -scale.recip()]) }
}

symmetric_tails!(Normal, z => normal_log_cdf(z));

/// The standard normal's closed-form inverse, for probabilities that do not underflow.
pub(super) fn standard_inverse(tail: Tail, log_probability: f64) -> Option<f64> {
    (log_probability > -700.0).then(|| tail.sign() * normal_quantile(log_probability.exp()))
}

impl Definition for Normal {
    const SUPPORT: Support = Support::REAL;

    fn moments(&self) -> (f64, f64) {
        (self.location, self.scale.square())
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        self.location + self.scale * rng.sample::<f64, _>(StandardNormal)
    }

    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        Some(self.location + self.scale * standard_inverse(tail, log_probability)?)
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        Some(((x - self.location) * self.prepared.0[0] * tail.sign()).apply::<NormalCdf>())
    }

    #[inline]
    fn plain_quantile(&self, p: f64) -> Option<f64> {
        Some(self.location + self.scale * normal_quantile(p))
    }
}

distribution! {
    /// The absolute value of a [`Normal`] at zero.
    HalfNormal(scale: S in Positive)
}

formula!(impl HalfNormal<2> = HalfBody + HalfNormaliser);

formula! {
    struct HalfBody, "HalfNormal";
    prepare [_, scale] => [inverse] = [scale.recip()];
    eval [x, _] => {
        let (value, [in_x, _, in_scale]) = Body::eval([x, R::splat(0.0), R::splat(0.0)], [inverse]);
        (excluding(negative(x), value), [in_x, in_scale])
    }
}

formula! {
    struct HalfNormaliser, "HalfNormal";
    eval [_, scale] => { (-scale.ln() + (LN_2 - LN_SQRT_2PI), [R::splat(0.0), -scale.recip()]) }
}

tails!(HalfNormal, partials [x, scale], tail => {
    let z = x / scale;
    let (beyond, hazard) = normal_log_cdf(-z);
    let value = piecewise!(
        R,
        z.less(R::splat(0.7)),
        tail.given(Tail::Lower, (z * FRAC_1_SQRT_2).apply::<Erf>().ln()),
        tail.given(Tail::Upper, beyond + LN_2),
    );
    let slope = if tail == Tail::Upper { -hazard } else { (beyond + LN_2 - value).exp().chain(hazard) } / scale;
    (value, [slope, -slope.chain(z)])
});

impl Definition for HalfNormal {
    const SUPPORT: Support = Support::POSITIVE;

    fn moments(&self) -> (f64, f64) {
        (self.scale * FRAC_2_PI.sqrt(), self.scale.square() * (1.0 - FRAC_2_PI))
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        self.scale * rng.sample::<f64, _>(StandardNormal).abs()
    }
}
