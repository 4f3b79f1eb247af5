//! The Pareto distribution.

use super::shared::hazard_tail;
use crate::define::*;

distribution! {
    /// The Pareto distribution, with survival function `(scale / x)^shape` from `scale` up.
    Pareto(scale: S in Positive, shape: K in Positive)
}

/// `ln(x / scale)`, with all its digits next to the end of the support.
#[inline(always)]
fn log_excess<R: Real>(x: R, scale: R, inverse: R) -> R {
    let excess = (x - scale) * inverse;
    piecewise!(
        R,
        endless(excess),
        R::outlined(
            #[inline(always)]
            move || x.ln() - scale.ln()
        ),
        special::ln_near_one(excess + 1.0, excess)
    )
}

formula! {
    impl Pareto, "Pareto";
    prepare [_, scale, shape] => [inverse, constant] = [scale.recip(), shape.ln() - scale.ln()];
    eval [x, scale, shape] => {
        let log = log_excess(x, scale, inverse);
        let value = excluding(x.less(scale), constant - (shape + 1.0) * log);
        (value, [-(shape + 1.0) / x, shape * inverse, shape.recip() - log])
    }
}

tails!(Pareto, partials [x, scale, shape], tail => {
    let inverse = scale.recip();
    let log = log_excess(x, scale, inverse);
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
}
