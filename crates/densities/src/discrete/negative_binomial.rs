//! The negative binomial distribution, by its mean and shape.
//!
//! Every term that grows with the shape is cancelled on paper, so the Poisson limit is reached smoothly.

use plausi_math::Argument;
use special::{
    SMALL_COUNT, ln_1p_excess, ln_near_one, ln_rising_excess, ln_small_factorial, log_incomplete_beta,
    log_share_ratios, stirling_error, stirling_error_slope, stirling_excess,
};

use super::poisson::{self, draw_poisson};
use crate::continuous::draw_gamma;
use crate::define::*;

distribution! {
    /// A Poisson count whose rate has a gamma distribution of this mean and shape. Its variance is
    /// `mean + mean² / shape`.
    NegativeBinomial(mean: M in NonNegative, shape: K in Positive)
}

impl NegativeBinomial {
    /// The same from the log of the mean.
    pub fn log<X: Argument, K: Argument>(
        log_mean: X,
        shape: K,
    ) -> Result<NegativeBinomialLog<X, K>, ParameterError> {
        NegativeBinomialLog::new(log_mean, shape)
    }
}

/// `mean / (mean + shape)`.
#[inline(always)]
fn chance<R: Real>(mean: R, shape: R) -> Chance<R> {
    let total = mean + shape;
    let (p, q) = (mean / total, shape / total);
    let tiny = p.less(R::splat(f64::MIN_POSITIVE));
    let ln_p = ln_near_one(R::select(tiny, mean, p), -q) - piecewise!(R, tiny, total.ln(), R::splat(0.0));
    Chance { shares: [p, q], logs: [ln_p, ln_near_one(q, -p)] }
}

/// The same from the log of the mean. Subtracting the log of a huge shape would cost digits, so the
/// log odds are only for a mean that is out of range.
#[inline(always)]
fn chance_from_log<R: Real>(log_mean: R, shape: R) -> Chance<R> {
    R::outlined(
        #[inline(always)]
        || {
            let (mut near, far) = (chance(log_mean.exp(), shape), R::splat(600.0).less(log_mean.abs()));
            if R::any(far) {
                let odds = Chance::from_logit(log_mean - shape.ln());
                for k in 0..2 {
                    near.shares[k] = R::select(far, odds.shares[k], near.shares[k]);
                    near.logs[k] = R::select(far, odds.logs[k], near.logs[k]);
                }
            }
            near
        },
    )
}

#[inline(always)]
fn shared<R: Real>(Chance { shares, logs }: Chance<R>, shape: R) -> [R; 6] {
    [shares[0], shares[1], logs[0], logs[1], stirling_error(shape), stirling_error_slope(shape)]
}

/// The log mass, and its derivatives in the log of the mean and in the shape.
#[inline(always)]
fn log_mass<R: Real>(x: R, shape: R, [p, q, ln_p, ln_q, error, slope]: [R; 6]) -> [R; 3] {
    let (total, growth, gap) = (x + shape, x / shape, x * q - shape * p);
    let [value, second] = R::outlined(
        #[inline(always)]
        || {
            let [first, second] = log_share_ratios(
                [x, shape],
                [p, q],
                #[inline(always)]
                || [ln_p, ln_q],
            );
            let small = x.less_or_equal(R::splat(SMALL_COUNT));
            let count_excess =
                piecewise!(R, small, ln_small_factorial(x) - x.chain(x.ln()) + x, stirling_excess(x));
            let excess = (stirling_error(total) - error) - (growth + 1.0).ln() * 0.5 - count_excess;
            [excluding(uncountable(x), excess + x.chain(first) + shape * second), second]
        },
    );
    let slopes = (stirling_error_slope(total) - slope) + growth / total * 0.5;
    [value, gap, slopes + ln_1p_excess(gap / shape, second)]
}

formula! {
    impl NegativeBinomial, "NegativeBinomial";
    prepare [_, mean, shape] => [p, q, ln_p, ln_q, error, slope] = shared(chance(mean, shape), shape);
    eval [x, mean, shape] => {
        let [value, _, in_shape] = log_mass(x, shape, [p, q, ln_p, ln_q, error, slope]);
        (requiring(!negative(mean), value), [R::splat(0.0), (x.chain(mean.recip()) - 1.0) * q, in_shape])
    }
}

tails!(NegativeBinomial, value [x, mean, shape], tail => {
    log_incomplete_beta(x + 1.0, shape, chance(mean, shape), tail.opposite())
});

impl Definition for NegativeBinomial {
    const SUPPORT: Support = Support::COUNTS;

    fn moments(&self) -> (f64, f64) {
        (self.mean, self.mean + self.mean.square() / self.shape)
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        draw_poisson(self.mean * (draw_gamma(self.shape, rng) / self.shape), rng)
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        let (total, [p, q, ..]) = (x + self.shape, self.prepared);
        special::incomplete_beta_given(
            self.density(x) * total * p,
            x + 1.0,
            self.shape,
            [p, q],
            tail.opposite(),
        )
    }
}

distribution! {
    /// A [`NegativeBinomial`] given by the log of its mean.
    NegativeBinomialLog(log_mean: X in Real, shape: K in Positive)
}

formula! {
    impl NegativeBinomialLog, "NegativeBinomial (log)";
    prepare [_, log_mean, shape] => [p, q, ln_p, ln_q, error, slope] =
        shared(chance_from_log(log_mean, shape), shape);
    eval [x, _, shape] => {
        let [value, in_log_mean, in_shape] = log_mass(x, shape, [p, q, ln_p, ln_q, error, slope]);
        (value, [R::splat(0.0), in_log_mean, in_shape])
    }
    parts LnFactorial, Dispersion, LogBody
}

formula! {
    struct LnFactorial, "NegativeBinomial (log)";
    eval [x, _, _] => { (poisson::LnFactorial::at([x; 2]).0, [R::splat(0.0); 3]) }
}

formula! {
    struct Dispersion, "NegativeBinomial (log)";
    prepare [_, _, shape] => [error, slope] = [stirling_error(shape), stirling_error_slope(shape)];
    eval [x, _, shape] => {
        let (value, in_shape) = ln_rising_excess(shape, x, [error, slope]);
        (value, [R::splat(0.0), R::splat(0.0), in_shape])
    }
}

formula! {
    struct LogBody, "NegativeBinomial (log)";
    prepare [_, _, shape] => [ln_shape, inverse] = [shape.ln(), shape.recip()];
    eval [x, log_mean, shape] => {
        let Chance { shares: [p, q], logs: [_, ln_q] } = Chance::from_logit(log_mean - ln_shape);
        let in_shape = ln_1p_excess(-p, ln_q) + x * p * inverse;
        (x.chain(log_mean) + (x + shape) * ln_q, [R::splat(0.0), x * q - shape * p, in_shape])
    }
}

tails!(NegativeBinomialLog, value [x, log_mean, shape], tail => {
    log_incomplete_beta(x + 1.0, shape, chance_from_log(log_mean, shape), tail.opposite())
});

impl Definition for NegativeBinomialLog {
    const SUPPORT: Support = Support::COUNTS;

    fn moments(&self) -> (f64, f64) {
        let mean = self.log_mean.exp();
        (mean, mean + mean.square() / self.shape)
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        draw_poisson((self.log_mean + (draw_gamma(self.shape, rng) / self.shape).ln()).exp(), rng)
    }
}
