//! The beta distribution.
//!
//! The density is written in the ratios of `x` and `1 - x` to their means, so that no two terms of
//! the size of the shapes are subtracted.

use special::{log_incomplete_beta, log_share_ratios, stirling_error, stirling_error_slope};

use crate::define::*;

distribution! {
    /// The beta distribution, with density `x^(alpha - 1) (1 - x)^(beta - 1) / B(alpha, beta)`.
    Beta(alpha: A in Positive, beta: B in Positive)
}

formula!(impl Beta<3> = Body + Normaliser);

formula! {
    struct Body, "Beta";
    prepare [_, alpha, beta] => [tilt_alpha, tilt_beta] = {
        let shared = (alpha + beta).recip() * 2.0;
        [alpha.recip() - shared, beta.recip() - shared]
    };
    eval [x, alpha, beta] => {
        let y = -x + 1.0;
        let [first, second] = log_share_ratios([alpha, beta], [x, y], #[inline(always)] || {
            R::outlined(#[inline(always)] move || [x.ln(), y.ln()])
        });
        let (a, b) = (alpha - 1.0, beta - 1.0);
        let value = excluding(negative(x) | negative(y), a.chain(first) + b.chain(second) + x * 0.0);
        (value, [a.chain(x.recip()) - b.chain(y.recip()), first + tilt_alpha, second + tilt_beta])
    }
}

formula! {
    struct Normaliser, "Beta";
    eval [_, alpha, beta] => {
        let total = alpha + beta;
        let errors = stirling_error(total) - stirling_error(alpha) - stirling_error(beta);
        let value = errors + (total / alpha).ln() * 0.5 + (total / beta.sqrt()).ln() - LN_SQRT_2PI;
        let shared = stirling_error_slope(total) + total.recip() * 1.5;
        let in_alpha = shared - stirling_error_slope(alpha) - alpha.recip() * 0.5;
        (value, [R::splat(0.0), in_alpha, shared - stirling_error_slope(beta) - beta.recip() * 0.5])
    }
}

tails!(Beta, value [x, alpha, beta], tail => log_incomplete_beta(alpha, beta, Chance::new(x), tail));

impl Definition for Beta {
    const SUPPORT: Support = Support::between(End::At(0.0), End::At(1.0));

    fn moments(&self) -> (f64, f64) {
        let total = self.alpha + self.beta;
        (self.alpha / total, (self.alpha / total) * (self.beta / total) / (total + 1.0))
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        rand_distr::Beta::new(self.alpha, self.beta).map_or(f64::NAN, |beta| rng.sample(beta))
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        special::incomplete_beta_given(
            self.density(x) * x * (1.0 - x),
            self.alpha,
            self.beta,
            [x, 1.0 - x],
            tail,
        )
    }
}
