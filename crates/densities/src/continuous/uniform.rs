//! The uniform distribution.

use crate::define::*;

distribution! {
    /// The uniform distribution on a closed interval.
    Uniform(lower: L in Real, upper: U in Real)
}

/// Half of `high - low`, which cannot overflow.
#[inline(always)]
fn half_gap<R: Real>(low: R, high: R) -> R {
    high * 0.5 - low * 0.5
}

formula! {
    impl Uniform, "Uniform";
    prepare [_, lower, upper] => [inverse, constant] = {
        let half = half_gap(lower, upper);
        [half.recip() * 0.5, requiring(lower.less(upper), -half.ln() - std::f64::consts::LN_2)]
    };
    eval [x, lower, upper] => {
        let value = excluding(x.less(lower) | upper.less(x), constant + x * 0.0);
        (value, [R::splat(0.0), inverse, -inverse])
    }
}

tails!(Uniform, partials [x, lower, upper], tail => {
    let (below, above, whole) = (half_gap(lower, x), half_gap(x, upper), half_gap(lower, upper));
    let (within, beyond) = if tail == Tail::Lower { (below, above) } else { (above, below) };
    let (share, rest) = (within / whole, beyond / whole);
    let slope = within.recip() * (0.5 * tail.sign());
    (special::ln_near_one(share, -rest), [slope, -slope * (above / whole), -slope * (below / whole)])
});

impl Definition for Uniform {
    const SUPPORT: Support = Support::between(End::Parameter(0), End::Parameter(1));

    fn moments(&self) -> (f64, f64) {
        (self.lower.midpoint(self.upper), half_gap(self.lower, self.upper).square() / 3.0)
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        let step = half_gap(self.lower, self.upper) * rng.random::<f64>();
        (self.lower + step + step).min(self.upper)
    }

    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        let distance = half_gap(self.lower, self.upper) * (2.0 * log_probability.exp());
        Some(if tail == Tail::Lower { self.lower + distance } else { self.upper - distance })
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        let within = if tail == Tail::Lower { half_gap(self.lower, x) } else { half_gap(x, self.upper) };
        Some(2.0 * self.prepared[0] * within)
    }

    #[inline]
    fn plain_quantile(&self, p: f64) -> Option<f64> {
        Some((self.lower * (1.0 - p) + self.upper * p).at_least(self.lower).at_most(self.upper))
    }
}
