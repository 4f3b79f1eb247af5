//! The binomial distribution, for many trials in the saddle-point form of Loader (2000).

use plausi_math::Argument;
use special::{
    SMALL_COUNT, ln_small_factorial, log_incomplete_beta, log_share_ratios, stirling_excess_of_count,
};

use crate::define::*;

distribution! {
    /// The number of successes in independent trials.
    Binomial(trials: T in Count, probability: P in Probability)
}

impl Binomial {
    /// The same from the log odds, which never pass through a probability.
    pub fn logit<T: Argument, X: Argument>(
        trials: T,
        logit: X,
    ) -> Result<BinomialLogit<T, X>, ParameterError> {
        BinomialLogit::new(trials, logit)
    }
}

#[inline(always)]
fn log_mass<R: Real>(x: R, trials: R, chance: Chance<R>) -> R {
    let failures = trials - x;
    let value = piecewise!(
        R,
        trials.less_or_equal(R::splat(SMALL_COUNT)),
        {
            let ln_choose = ln_small_factorial(trials) - ln_small_factorial(x) - ln_small_factorial(failures);
            ln_choose + x.chain(chance.logs[0]) + failures.chain(chance.logs[1])
        },
        saddle_point(x, trials, chance)
    );
    excluding(uncountable(x) | uncountable(trials) | negative(failures), value)
}

#[inline(always)]
pub(super) fn saddle_point<R: Real>(x: R, trials: R, chance: Chance<R>) -> R {
    R::outlined(
        #[inline(always)]
        || {
            let failures = trials - x;
            let [first, second] = log_share_ratios(
                [x, failures],
                chance.shares,
                #[inline(always)]
                || chance.logs,
            );
            stirling_excess_of_count(trials)
                - stirling_excess_of_count(x)
                - stirling_excess_of_count(failures)
                + x.chain(first)
                + failures.chain(second)
        },
    )
}

formula! {
    impl Binomial, "Binomial";
    prepare [_, _, p] => [q, ln_p, ln_q] = {
        let Chance { shares, logs } = Chance::new(p);
        [shares[1], logs[0], logs[1]]
    };
    eval [x, trials, p] => {
        let value = log_mass(x, trials, Chance { shares: [p, q], logs: [ln_p, ln_q] });
        let slope = x.chain(p.recip()) - (trials - x).chain(q.recip());
        (requiring(!(negative(p) | negative(q)), value), [R::splat(0.0), R::splat(0.0), slope])
    }
}

#[inline(always)]
fn log_tail<R: Real>(x: R, trials: R, chance: Chance<R>, tail: Tail) -> R {
    log_incomplete_beta(x + 1.0, trials - x, chance, tail.opposite())
}

tails!(Binomial, value [x, trials, p], tail => log_tail(x, trials, Chance::new(p), tail));

pub(crate) fn draw_binomial<G: Rng + ?Sized>(trials: f64, p: f64, rng: &mut G) -> f64 {
    // rand_distr needs counts that fit an `i64`; inversion has no such limit.
    if trials < 1e15 {
        rand_distr::Binomial::new(trials as u64, p).map_or(f64::NAN, |binomial| rng.sample(binomial) as f64)
    } else {
        Binomial::new(trials, p)
            .map_or(f64::NAN, |binomial| binomial.quantile(rng.sample(rand_distr::Open01)))
    }
}

impl Definition for Binomial {
    const SUPPORT: Support = Support::counts_to(End::Parameter(0));

    fn moments(&self) -> (f64, f64) {
        let mean = self.trials * self.probability;
        (mean, mean * (1.0 - self.probability))
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        draw_binomial(self.trials, self.probability, rng)
    }
}

distribution! {
    /// A [`Binomial`] given by its log odds.
    BinomialLogit(trials: T in Count, logit: X in Real)
}

formula! {
    impl BinomialLogit, "Binomial (logit)";
    prepare [_, _, logit] => [p, q, ln_p, ln_q] = {
        let Chance { shares, logs } = Chance::from_logit(logit);
        [shares[0], shares[1], logs[0], logs[1]]
    };
    eval [x, trials, _] => {
        let value = log_mass(x, trials, Chance { shares: [p, q], logs: [ln_p, ln_q] });
        (value, [R::splat(0.0), R::splat(0.0), x * q - (trials - x) * p])
    }
    parts LnChoose, LogitBody
}

formula! {
    struct LnChoose, "Binomial (logit)";
    eval [x, trials, _] => {
        // At even odds every sequence of trials has the same mass.
        let ln_2 = std::f64::consts::LN_2;
        let even = Chance { shares: [R::splat(0.5); 2], logs: [R::splat(-ln_2); 2] };
        (R::outlined(#[inline(always)] move || log_mass(x, trials, even)) + trials * ln_2, [R::splat(0.0); 3])
    }
}

formula! {
    struct LogitBody, "Binomial (logit)";
    prepare [_, _, logit] => [p, q, ln_p, ln_q] = BinomialLogit::prepare([logit; 3]);
    eval [x, trials, _] => {
        let failures = trials - x;
        (x.chain(ln_p) + failures.chain(ln_q), [R::splat(0.0), R::splat(0.0), x * q - failures * p])
    }
}

tails!(BinomialLogit, value [x, trials, logit], tail => log_tail(x, trials, Chance::from_logit(logit), tail));

impl Definition for BinomialLogit {
    const SUPPORT: Support = Binomial::SUPPORT;

    fn moments(&self) -> (f64, f64) {
        let [p, q] = Chance::from_logit(self.logit).shares;
        (self.trials * p, self.trials * p * q)
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        let rarer = draw_binomial(self.trials, (-self.logit.abs()).sigmoid(), rng);
        if self.logit < 0.0 { rarer } else { self.trials - rarer }
    }
}
