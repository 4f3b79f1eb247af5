//! The Pareto distribution, and the Lomax.

use super::shared::{hazard_at, hazard_tail, plain_hazard_tail};
use crate::define::*;

distribution! {
    /// The Pareto distribution, with survival function `(scale / x)^shape` from `scale` up.
    Pareto(scale: S in Positive, shape: K in Positive)
}

/// `ln(1 + gap / scale)`, with all its digits next to the end of the support.
#[inline(always)]
fn log_growth<R: Real>(gap: R, scale: R, inverse: R) -> R {
    let excess = gap * inverse;
    piecewise!(
        R,
        endless(excess),
        R::outlined(
            #[inline(always)]
            move || gap.ln() - scale.ln()
        ),
        special::ln_near_one(excess + 1.0, excess)
    )
}

formula! {
    impl Pareto, "Pareto";
    prepare [_, scale, shape] => [inverse, constant] = [scale.recip(), shape.ln() - scale.ln()];
    eval [x, scale, shape] => {
        let log = special::ln_product(x, inverse);
        let value = excluding(x.less(scale), constant - (shape + 1.0) * log);
        (value, [-(shape + 1.0) / x, shape * inverse, shape.recip() - log])
    }
}

tails!(Pareto, partials [x, scale, shape], tail => {
    let inverse = scale.recip();
    let log = log_growth(x - scale, scale, inverse);
    let (value, slope) = hazard_tail(shape * log, (shape * log).ln(), tail);
    (value, [slope / log / x, -slope / log * inverse, slope / shape])
});

impl Definition for Pareto {
    const SUPPORT: Support = Support::between(End::Parameter(0), End::At(f64::INFINITY));

    fn moments(&self) -> (f64, f64) {
        let mean = self.scale * self.shape / (self.shape - 1.0).max(0.0);
        (mean, mean.square() / (self.shape * (self.shape - 2.0).max(0.0)))
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        rand_distr::Pareto::new(self.scale, self.shape).map_or(f64::NAN, |pareto| rng.sample(pareto))
    }

    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        Some(self.scale * (-Tail::Upper.given(tail, log_probability) / self.shape).exp())
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        Some(plain_hazard_tail(self.shape * log_growth(x - self.scale, self.scale, self.prepared[0]), tail))
    }

    #[inline]
    fn plain_quantile(&self, p: f64) -> Option<f64> {
        Some(self.scale * (hazard_at(p) / self.shape).exp())
    }
}

distribution! {
    /// A [`Pareto`] moved to start at zero: an exponential whose rate has a gamma distribution.
    Lomax(scale: S in Positive, shape: K in Positive)
}

formula! {
    impl Lomax, "Lomax";
    prepare [_, scale, shape] => [inverse, constant] = Pareto::prepare([scale, scale, shape]);
    eval [x, scale, shape] => {
        let (log, near) = (log_growth(x, scale, inverse), (x + scale).recip());
        let value = excluding(negative(x), constant - (shape + 1.0) * log);
        (value, [-(shape + 1.0) * near, (shape * (x * near) - scale * near) * inverse, shape.recip() - log])
    }
}

tails!(Lomax, partials [x, scale, shape], tail => {
    let log = log_growth(x, scale, scale.recip());
    let (value, slope) = hazard_tail(shape * log, (shape * log).ln(), tail);
    let (in_log, end) = (slope / log, x + scale);
    (value, [in_log / end, -in_log * (x / end) / scale, slope / shape])
});

impl Definition for Lomax {
    const SUPPORT: Support = Support::POSITIVE;

    fn moments(&self) -> (f64, f64) {
        let mean = self.scale / (self.shape - 1.0).max(0.0);
        (mean, mean.square() * self.shape / (self.shape - 2.0).max(0.0))
    }

    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        Some(self.scale * (-Tail::Upper.given(tail, log_probability) / self.shape).exp_m1())
    }
}
