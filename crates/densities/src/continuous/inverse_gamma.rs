//! The inverse gamma distribution.

use super::shared::normal_or_zero;
use special::{incomplete_gamma_given, ln_product, log_incomplete_gamma};

use super::gamma::{self, draw_gamma};
use crate::define::*;

distribution! {
    /// The reciprocal of a [`Gamma`](crate::Gamma) whose rate is `scale`.
    InverseGamma(shape: K in Positive, scale: S in Positive)
}

formula!(impl InverseGamma<3> = Body + Normaliser);

formula! {
    struct Body, "InverseGamma";
    prepare [_, shape, scale] => [over_shape, over_scale] = [shape.recip(), scale.recip()];
    eval [x, shape, scale] => {
        let (inverse, factor) = (x.recip(), scale * over_shape);
        let (ratio, log) = (inverse * factor, ln_product(inverse, factor));
        let excess = shape * (ratio - 1.0);
        let value = excluding(x.less_or_equal(R::splat(0.0)) | endless(ratio), (shape + 1.0) * log - excess);
        (value, [(excess - 1.0) * inverse, log - over_shape, (-excess + 1.0) * over_scale])
    }
}

formula! {
    struct Normaliser, "InverseGamma";
    prepare [_, shape, _] => [constant, slope] = {
        let [excess, slope] = gamma::Normaliser::prepare([shape; 3]);
        [shape.ln() * 2.0 - excess, shape.recip() * 2.0 - slope]
    };
    eval [_, _, scale] => { (constant - scale.ln(), [R::splat(0.0), slope, -scale.recip()]) }
}

tails!(InverseGamma, value [x, shape, scale], tail => {
    log_incomplete_gamma(shape, scale / x, -ln_product(x, scale.recip()), tail.opposite())
});

impl Definition for InverseGamma {
    const SUPPORT: Support = Support::POSITIVE;

    fn moments(&self) -> (f64, f64) {
        let mean = self.scale / (self.shape - 1.0).max(0.0);
        (mean, mean.square() / (self.shape - 2.0).max(0.0))
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        self.scale / draw_gamma(self.shape, rng)
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        incomplete_gamma_given(
            normal_or_zero(self.density(x)) * x,
            self.shape,
            self.scale / x,
            tail.opposite(),
        )
    }
}
