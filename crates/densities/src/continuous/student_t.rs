//! Student's t distribution, and its positive half.

use std::f64::consts::LN_2;

use special::{
    ln_1p_excess, ln_near_one, ln_rising_excess, log_incomplete_beta, stirling_error, stirling_error_slope,
};

use super::shared::{heavy_tail, located, normal_or_zero};
use crate::define::*;

distribution! {
    /// Student's t distribution, with density proportional to `(1 + z² / freedom)^(-(freedom + 1) / 2)`
    /// at `z = (x - location) / scale`.
    StudentT(freedom: F in Positive, location: L in Real, scale: S in Positive)
}

formula!(impl StudentT<4> = Body + Normaliser);

formula! {
    struct Body, "StudentT";
    prepare [_, freedom, _, scale] => [inverse, root, half_inverse] = {
        let root = freedom.sqrt().recip();
        [scale.recip(), root, root.square() * 0.5]
    };
    eval [x, freedom, location, _] => {
        let z = (x - location) * inverse;
        let reduced = z * root;
        let (log, pull) = heavy_tail!(reduced, ln_near_one(reduced.square() + 1.0, reduced.square()));
        let (power, share) = (-freedom - 1.0, pull * reduced);
        let (value, [in_x, in_location, in_scale]) = located(z, inverse, (log * (power * 0.5), pull * (power * root)));
        (value, [in_x, ln_1p_excess(-share, -log) * 0.5 + share * half_inverse, in_location, in_scale])
    }
}

/// The log of the standard density at zero, and its derivative.
#[inline(always)]
fn log_peak<R: Real>(freedom: R) -> [R; 2] {
    R::outlined(
        #[inline(always)]
        move || {
            let half = freedom * 0.5;
            let (value, slope) =
                ln_rising_excess(half, R::splat(0.5), [stirling_error(half), stirling_error_slope(half)]);
            [value - LN_SQRT_2PI, slope * 0.5]
        },
    )
}

formula! {
    struct Normaliser, "StudentT";
    prepare [_, freedom, _, _] => [peak, slope] = log_peak(freedom);
    eval [_, _, _, scale] => { (peak - scale.ln(), [R::splat(0.0), slope, R::splat(0.0), -scale.recip()]) }
}

/// Whether `|z|` is so small that [`central_mass`] is exact.
#[inline(always)]
fn is_central<R: Real>(z: R, freedom: R) -> R::Mask {
    (z.square() * (freedom + 1.0)).less(freedom * 1e-8)
}

/// The mass from zero to a small `z`. The beta function has a branch point there, which would spoil derivatives.
#[inline(always)]
fn central_mass<R: Real>(z: R, freedom: R) -> R {
    log_peak(freedom)[0].exp() * z * (-z.square() * (freedom + 1.0) / (freedom * 6.0) + 1.0)
}

/// A tail of `|Z|`, through `z² / (freedom + z²)`, which has a beta distribution.
#[inline(always)]
fn folded_tail<R: Real>(size: R, freedom: R, tail: Tail) -> R {
    let share = Chance::from_logit(special::ln_product(size, freedom.sqrt().recip()) * 2.0);
    log_incomplete_beta(R::splat(0.5), freedom * 0.5, share, tail)
}

tails!(StudentT, value [x, freedom, location, scale], tail => {
    let z = (x - location) / scale * tail.sign();
    piecewise!(R, is_central(z, freedom), (central_mass(z, freedom) + 0.5).ln(), {
        let beyond = folded_tail(z.abs(), freedom, Tail::Upper) - LN_2;
        piecewise!(R, negative(z), beyond, Tail::Lower.given(Tail::Upper, beyond))
    })
});

fn standard_variance(freedom: f64) -> f64 {
    if freedom > 2.0 { freedom / (freedom - 2.0) } else { f64::INFINITY }
}

fn standard_draw<G: Rng + ?Sized>(freedom: f64, rng: &mut G) -> f64 {
    rand_distr::StudentT::new(freedom).map_or(f64::NAN, |student| rng.sample(student))
}

impl Definition for StudentT {
    const SUPPORT: Support = Support::REAL;

    fn moments(&self) -> (f64, f64) {
        let variance = self.scale.square() * standard_variance(self.freedom);
        if self.freedom > 1.0 { (self.location, variance) } else { (f64::NAN, f64::NAN) }
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        self.location + self.scale * standard_draw(self.freedom, rng)
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        let (distance, freedom) = (x - self.location, self.freedom);
        let (prefactor, square) =
            (normal_or_zero(self.density(x)) * distance.abs(), (distance / self.scale).square());
        let shares = [square, freedom].map(|part| part / (square + freedom));
        let beyond =
            0.5 * special::incomplete_beta_given(prefactor, 0.5, freedom / 2.0, shares, Tail::Upper)?;
        Some(if distance * tail.sign() < 0.0 { beyond } else { 1.0 - beyond })
    }
}

distribution! {
    /// The absolute value of a [`StudentT`] at zero.
    HalfStudentT(freedom: F in Positive, scale: S in Positive)
}

formula!(impl HalfStudentT<3> = HalfBody + HalfNormaliser);

formula! {
    struct HalfBody, "HalfStudentT";
    prepare [_, freedom, scale] => [inverse, root, half_inverse] = Body::prepare([scale, freedom, scale, scale]);
    eval [x, freedom, _] => {
        let (value, [in_x, in_freedom, _, in_scale]) =
            Body::eval([x, freedom, R::splat(0.0), x], [inverse, root, half_inverse]);
        (excluding(negative(x), value), [in_x, in_freedom, in_scale])
    }
}

formula! {
    struct HalfNormaliser, "HalfStudentT";
    prepare [_, freedom, _] => [peak, slope] = log_peak(freedom);
    eval [_, _, scale] => { (peak + LN_2 - scale.ln(), [R::splat(0.0), slope, -scale.recip()]) }
}

tails!(HalfStudentT, value [x, freedom, scale], tail => folded_tail(x / scale, freedom, tail));

impl Definition for HalfStudentT {
    const SUPPORT: Support = Support::POSITIVE;

    fn moments(&self) -> (f64, f64) {
        let freedom = self.freedom;
        if freedom <= 1.0 {
            return (f64::INFINITY, f64::INFINITY);
        }
        let mean = 2.0 * log_peak(freedom)[0].exp() * freedom / (freedom - 1.0);
        (self.scale * mean, self.scale.square() * (standard_variance(freedom) - mean.square()))
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        self.scale * standard_draw(self.freedom, rng).abs()
    }
}
