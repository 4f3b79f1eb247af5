//! The log-normal distribution.

use rand_distr::StandardNormal;

use super::normal::{self, Normal, standard_inverse};
use crate::define::*;

distribution! {
    /// The exponential of a [`Normal`] with this location and scale.
    LogNormal(location: L in Real, scale: S in Positive)
}

formula!(impl LogNormal<3> = Body + Normaliser);

formula! {
    struct Body, "LogNormal";
    prepare [_, _, scale] => [inverse] = [scale.recip()];
    eval [x, location, _] => {
        let log = x.ln();
        let (value, [in_log, in_location, in_scale]) = normal::Body::eval([log, location, log], [inverse]);
        (excluding(x.less_or_equal(R::splat(0.0)), value - log), [(in_log - 1.0) / x, in_location, in_scale])
    }
}

formula! {
    struct Normaliser, "LogNormal";
    eval [_, _, scale] => { normal::Normaliser::at([scale; 3]) }
}

tails!(LogNormal, partials [x, location, scale], tail => {
    let (value, [in_log, in_location, in_scale]) = Normal::with_partials([x.ln(), location, scale], tail);
    (value, [in_log / x, in_location, in_scale])
});

impl Definition for LogNormal {
    const SUPPORT: Support = Support::POSITIVE;

    fn moments(&self) -> (f64, f64) {
        let spread = self.scale.square();
        ((self.location + spread / 2.0).exp(), -(-spread).exp_m1() * (2.0 * (self.location + spread)).exp())
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        (self.location + self.scale * rng.sample::<f64, _>(StandardNormal)).exp()
    }

    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        Some((self.location + self.scale * standard_inverse(tail, log_probability)?).exp())
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        Some(((x.ln() - self.location) * self.prepared.0[0] * tail.sign()).apply::<special::NormalCdf>())
    }

    #[inline]
    fn plain_quantile(&self, p: f64) -> Option<f64> {
        Some((self.location + self.scale * plausi_math::normal_quantile(p)).exp())
    }
}
