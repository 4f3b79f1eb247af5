//! The Cauchy distribution, and its positive half.

use std::f64::consts::{FRAC_1_PI, FRAC_2_PI, FRAC_PI_2, PI};

use plausi_math::{Unary, Vector};

use super::shared::{heavy_tail, located, symmetric_tails};
use crate::define::*;

distribution! {
    /// The Cauchy distribution, with density `1 / (π scale (1 + z²))` at `z = (x - location) / scale`.
    Cauchy(location: L in Real, scale: S in Positive)
}

formula!(impl Cauchy<3> = Body + Normaliser);

formula! {
    struct Body, "Cauchy";
    prepare [_, _, scale] => [inverse] = [scale.recip()];
    eval [x, location, _] => {
        let z = (x - location) * inverse;
        let (log, pull) = heavy_tail!(z, (z * z + 1.0).ln());
        located(z, inverse, (-log, pull * -2.0))
    }
}

formula! {
    struct Normaliser, "Cauchy";
    eval [_, _, scale] => { (-(scale * PI).ln(), [R::splat(0.0), R::splat(0.0), -scale.recip()]) }
}

/// The angle from `atan(z)` up to a right angle, which keeps its digits for large `z`.
struct Arccotangent;

impl Unary for Arccotangent {
    const NAME: &'static str = "acot";

    #[inline(always)]
    fn value<V: Vector>(z: V) -> V {
        z.each(|z| if z > 16.0 { z.recip().atan() } else { FRAC_PI_2 - z.atan() })
    }

    #[inline(always)]
    fn derivative<R: Real>(z: R, _: R) -> R {
        -(z * z + 1.0).recip()
    }
}

/// The log of the mass `weight * acot(z)` and of its complement, as `upper` chooses, and the size
/// of its slope, for `z >= 0`.
#[inline(always)]
fn angle_tail<R: Real>(z: R, weight: f64, upper: R::Mask) -> (R, R) {
    let beyond = z.apply::<Arccotangent>() * weight;
    let mass = R::select(upper, beyond, -beyond + 1.0);
    let log = special::ln_near_one(mass, R::select(upper, R::splat(1.0), -beyond));
    (log, (mass * z * z + mass).recip() * weight)
}

symmetric_tails!(Cauchy, z => angle_tail(z.abs(), FRAC_1_PI, negative(z)));

/// How far out the standard distribution has a tail of `p`, which is at most one half.
#[inline]
fn standard_distance(p: f64) -> f64 {
    if p < 0.25 { (PI * p).tan().recip() } else { (PI * (0.5 - p)).tan() }
}

impl Definition for Cauchy {
    const SUPPORT: Support = Support::REAL;

    fn moments(&self) -> (f64, f64) {
        (f64::NAN, f64::NAN)
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        rand_distr::Cauchy::new(self.location, self.scale).map_or(f64::NAN, |cauchy| rng.sample(cauchy))
    }

    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        Some(self.location - tail.sign() * self.scale * standard_distance(log_probability.exp()))
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        Some(Arccotangent::value((self.location - x) * self.prepared.0[0] * tail.sign()) * FRAC_1_PI)
    }

    #[inline]
    fn plain_quantile(&self, p: f64) -> Option<f64> {
        let distance = standard_distance(p.min(1.0 - p));
        Some(self.location + self.scale * distance.copysign(p - 0.5))
    }
}

distribution! {
    /// The absolute value of a [`Cauchy`] at zero.
    HalfCauchy(scale: S in Positive)
}

formula!(impl HalfCauchy<2> = HalfBody + HalfNormaliser);

formula! {
    struct HalfBody, "HalfCauchy";
    prepare [_, scale] => [inverse] = [scale.recip()];
    eval [x, _] => {
        let (value, [in_x, _, in_scale]) = Body::eval([x, R::splat(0.0), x], [inverse]);
        (excluding(negative(x), value), [in_x, in_scale])
    }
}

formula! {
    struct HalfNormaliser, "HalfCauchy";
    eval [_, scale] => { (-(scale * FRAC_PI_2).ln(), [R::splat(0.0), -scale.recip()]) }
}

tails!(HalfCauchy, partials [x, scale], tail => {
    // The reciprocal has the same distribution, so the small tail is always an upper one.
    let far = scale.less(x);
    let z = R::select(far, x / scale, scale / x);
    let (value, slope) = angle_tail(z, FRAC_2_PI, if tail == Tail::Upper { far } else { !far });
    let in_log = slope * z * tail.sign();
    (value, [in_log / x, -in_log / scale])
});

impl Definition for HalfCauchy {
    const SUPPORT: Support = Support::POSITIVE;

    fn moments(&self) -> (f64, f64) {
        (f64::INFINITY, f64::INFINITY)
    }

    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        let tangent = (FRAC_PI_2 * log_probability.exp()).tan();
        Some(if tail == Tail::Lower { self.scale * tangent } else { self.scale / tangent })
    }
}
