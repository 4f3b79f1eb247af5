//! The beta-binomial distribution.
//!
//! By Bayes's rule its mass is likelihood times prior over posterior, at any probability. At the
//! posterior mean each of the three is in its saddle-point form.

use special::{ln_near_one, stirling_error, stirling_error_slope};

use super::binomial::{self, draw_binomial};
use crate::define::*;

distribution! {
    /// A [`Binomial`](crate::Binomial) whose probability has a [`Beta`](crate::Beta) distribution.
    ///
    /// Its tails are sums, whose time grows with the trials. Above a million trials they, and the
    /// quantiles, are NaN.
    BetaBinomial(trials: T in Count, alpha: A in Positive, beta: B in Positive)
}

const MOST_TRIALS: usize = 1_000_000;

#[inline(always)]
fn log_mass<R: Real>(x: R, trials: R, alpha: R, beta: R) -> R {
    R::outlined(
        #[inline(always)]
        move || {
            let (prior, a, b) = (alpha + beta, alpha + x, beta + (trials - x));
            let total = prior + trials;
            let (p, q) = (a / total, b / total);
            // The shares cannot underflow, so their logs are not needed.
            let chance = Chance { shares: [p, q], logs: [R::splat(f64::NEG_INFINITY); 2] };
            let gap = (beta * x - alpha * (trials - x)) / total;
            let (first, second) =
                (ln_near_one(prior * p / alpha, gap / alpha), ln_near_one(prior * q / beta, -gap / beta));
            let errors = (stirling_error(a) - stirling_error(alpha))
                + (stirling_error(b) - stirling_error(beta))
                - (stirling_error(total) - stirling_error(prior));
            // The ratio of the widths, by way of the side that has changed less.
            let fewer = x.less(trials - x);
            let widths = R::select(fewer, alpha / a, beta / b).ln() - R::select(fewer, second, first);
            let value = alpha * first + beta * second + errors + widths * 0.5;
            let outside = uncountable(x) | uncountable(trials) | trials.less(x);
            excluding(outside, value + binomial::saddle_point(x, trials, chance))
        },
    )
}

/// `ψ(start + steps) - ψ(start)`.
#[inline(always)]
fn digamma_gain<R: Real>(start: R, steps: R) -> R {
    R::outlined(
        #[inline(always)]
        move || {
            let (end, growth) = (start + steps, steps / start);
            (stirling_error_slope(end) - stirling_error_slope(start))
                + ln_near_one(growth + 1.0, growth)
                + growth / end * 0.5
        },
    )
}

/// The derivative in one shape, which has gained `count` while the `other` gained the `rest`.
#[inline(always)]
fn in_shape<R: Real>(shape: R, count: R, other: R, rest: R) -> R {
    // Four digammas, paired across the smaller gaps.
    let across = other.less(count);
    let first = digamma_gain(shape, R::select(across, other, count));
    first - digamma_gain(shape + R::select(across, count, other), R::select(across, other, count) + rest)
}

formula! {
    impl BetaBinomial, "BetaBinomial";
    eval [x, trials, alpha, beta] => {
        let (zero, failures) = (R::splat(0.0), trials - x);
        let partials = [zero, zero, in_shape(alpha, x, beta, failures), in_shape(beta, failures, alpha, x)];
        (log_mass(x, trials, alpha, beta), partials)
    }
}

/// `ln P(X <= x)`, by the ratio of each mass to the one before.
fn log_sum_to<R: Real>(x: R, trials: R, alpha: R, beta: R) -> R {
    const RESCALE: f64 = 1e100;
    let (mut log_unit, mut term, mut sum) = (log_mass(x, trials, alpha, beta), R::splat(1.0), R::splat(1.0));
    for step in 0..MOST_TRIALS {
        let k = x - step as f64;
        let active = R::splat(0.0).less(k);
        if !R::any(active) {
            break;
        }
        let ratio = k / (k - 1.0 + alpha) * ((trials - k + beta) / (trials - k + 1.0));
        term = R::select(active, term * ratio, R::splat(0.0));
        sum += term;
        // A new unit from the formula keeps the terms in range, and rounding from building up.
        let large = R::splat(RESCALE).less(term);
        if R::any(large) {
            log_unit = R::select(large, log_mass(k - 1.0, trials, alpha, beta), log_unit);
            (sum, term) = (R::select(large, sum / term, sum), R::select(large, R::splat(1.0), term));
        }
    }
    log_unit + sum.ln()
}

tails!(BetaBinomial, value [x, trials, alpha, beta], tail => {
    piecewise!(R, R::splat(MOST_TRIALS as f64).less(trials), R::splat(f64::NAN), {
        let lower = log_sum_to(x, trials, alpha, beta);
        piecewise!(
            R,
            lower.less(R::splat(-std::f64::consts::LN_2)),
            tail.given(Tail::Lower, lower),
            tail.given(Tail::Upper, log_sum_to(trials - x - 1.0, trials, beta, alpha)),
        )
    })
});

impl Definition for BetaBinomial {
    const SUPPORT: Support = Support::counts_to(End::Parameter(0));

    fn moments(&self) -> (f64, f64) {
        let total = self.alpha + self.beta;
        let mean = self.trials * (self.alpha / total);
        (mean, mean * (self.beta / total) * (total + self.trials) / (total + 1.0))
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        let p = crate::Beta::new(self.alpha, self.beta).map_or(f64::NAN, |beta| beta.generate(rng));
        draw_binomial(self.trials, p, rng)
    }
}
