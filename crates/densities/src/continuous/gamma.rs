//! The gamma distribution, and the chi-squared.
//!
//! The density is written in the ratio of the variate to its mean, so that no two terms of the size
//! of the shape are subtracted.

use super::shared::normal_or_zero;
use special::{
    incomplete_gamma_given, ln_product, log_incomplete_gamma, stirling_error_slope, stirling_excess,
};

use crate::define::*;

distribution! {
    /// The gamma distribution, with density `rate^shape x^(shape - 1) exp(-rate x) / Γ(shape)`.
    Gamma(shape: K in Positive, rate: A in Positive)
}

formula!(impl Gamma<3> = Body + Normaliser);

formula! {
    struct Body, "Gamma";
    prepare [_, shape, rate] => [over_shape, over_rate] = [shape.recip(), rate.recip()];
    eval [x, shape, rate] => {
        let over_mean = rate * over_shape;
        let (ratio, log) = (x * over_mean, ln_product(x, over_mean));
        let (power, excess) = (shape - 1.0, shape * (ratio - 1.0));
        let value = excluding(negative(x) | endless(ratio), power.chain(log) - excess);
        (value, [power.chain(x.recip()) - rate, log + over_shape, (-excess - 1.0) * over_rate])
    }
}

formula! {
    struct Normaliser, "Gamma";
    prepare [_, shape, _] => [excess, slope] = [stirling_excess(shape), stirling_error_slope(shape) + shape.recip() * 0.5];
    eval [_, _, rate] => { (rate.ln() - excess, [R::splat(0.0), -slope, rate.recip()]) }
}

tails!(Gamma, value [x, shape, rate], tail => log_incomplete_gamma(shape, x * rate, ln_product(x, rate), tail));

/// A draw at unit rate.
pub(crate) fn draw_gamma<G: Rng + ?Sized>(shape: f64, rng: &mut G) -> f64 {
    rand_distr::Gamma::new(shape, 1.0).map_or(f64::NAN, |gamma| rng.sample(gamma))
}

/// The log of a draw at unit rate. At a small shape the draw itself underflows.
pub(crate) fn draw_log_gamma<G: Rng + ?Sized>(shape: f64, rng: &mut G) -> f64 {
    draw_gamma(shape + 1.0, rng).ln() - rng.sample::<f64, _>(rand_distr::Exp1) / shape
}

impl Definition for Gamma {
    const SUPPORT: Support = Support::POSITIVE;

    fn moments(&self) -> (f64, f64) {
        (self.shape / self.rate, self.shape / self.rate / self.rate)
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        draw_gamma(self.shape, rng) / self.rate
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        incomplete_gamma_given(normal_or_zero(self.density(x)) * x, self.shape, x * self.rate, tail)
    }
}

distribution! {
    /// The chi-squared distribution: a [`Gamma`] of shape `freedom / 2` and rate `1 / 2`.
    ChiSquared(freedom: F in Positive)
}

formula! {
    impl ChiSquared, "ChiSquared";
    prepare [_, freedom] => [over_shape, constant, slope] = {
        let (constant, [_, slope, _]) = Normaliser::at([freedom, freedom * 0.5, R::splat(0.5)]);
        [freedom.recip() * 2.0, constant, slope]
    };
    eval [x, freedom] => {
        let (value, [in_x, in_shape, _]) = Body::eval([x, freedom * 0.5, R::splat(0.5)], [over_shape, R::splat(2.0)]);
        (value + constant, [in_x, (in_shape + slope) * 0.5])
    }
}

tails!(ChiSquared, value [x, freedom], tail => <Gamma as Tails<3>>::value([x, freedom * 0.5, R::splat(0.5)], tail));

impl Definition for ChiSquared {
    const SUPPORT: Support = Support::POSITIVE;

    fn moments(&self) -> (f64, f64) {
        (self.freedom, 2.0 * self.freedom)
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        2.0 * draw_gamma(self.freedom / 2.0, rng)
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        incomplete_gamma_given(normal_or_zero(self.density(x)) * x, self.freedom / 2.0, x / 2.0, tail)
    }
}
