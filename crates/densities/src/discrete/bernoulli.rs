//! The Bernoulli distribution.

use plausi_math::Argument;

use crate::define::*;

distribution! {
    /// One with this probability, and otherwise zero.
    Bernoulli(probability: P in Probability)
}

impl Bernoulli {
    /// The same from the log odds, which never pass through a probability.
    pub fn logit<X: Argument>(logit: X) -> Result<BernoulliLogit<X>, ParameterError> {
        BernoulliLogit::new(logit)
    }
}

#[inline(always)]
fn not_binary<R: Real>(x: R) -> R::Mask {
    R::splat(0.0).less((x * (x - 1.0)).abs())
}

formula! {
    impl Bernoulli, "Bernoulli";
    prepare [_, p] => [ln_p, ln_q] = {
        let (logs, valid) = (Chance::new(p).logs, !(negative(p) | R::splat(1.0).less(p)));
        [requiring(valid, logs[0]), requiring(valid, logs[1])]
    };
    eval [x, p] => {
        let failure = x.equals(R::splat(0.0));
        let value = excluding(not_binary(x), R::select(failure, ln_q, ln_p * x));
        (value, [R::splat(0.0), R::select(failure, p - 1.0, p).recip()])
    }
}

tails!(Bernoulli, value [_, p], tail => Chance::new(p).logs[usize::from(tail == Tail::Lower)]);

impl Definition for Bernoulli {
    const SUPPORT: Support = Support::counts_to(End::At(1.0));

    fn moments(&self) -> (f64, f64) {
        (self.probability, self.probability * (1.0 - self.probability))
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        f64::from(rng.random_bool(self.probability))
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, _: f64) -> Option<f64> {
        Some(if tail == Tail::Lower { 1.0 - self.probability } else { self.probability })
    }

    #[inline]
    fn plain_quantile(&self, p: f64) -> Option<f64> {
        Some(f64::from(p > 1.0 - self.probability))
    }
}

distribution! {
    /// A [`Bernoulli`] given by its log odds.
    BernoulliLogit(logit: X in Real)
}

formula! {
    impl BernoulliLogit, "Bernoulli (logit)";
    summand [x, logit] => {
        let sign = x * 2.0 - 1.0;
        let margin = sign * logit;
        let (wrong, small) = (negative(margin), (-margin.abs()).exp());
        let rest = excluding(not_binary(x), R::select(wrong, margin, R::splat(0.0)));
        let small = R::select(not_binary(x), R::splat(0.0), small);
        (rest, small, [R::splat(0.0), R::select(wrong, sign, sign * small) / (small + 1.0)])
    }
}

tails!(BernoulliLogit, value [_, logit], tail => (logit * -tail.sign()).log_sigmoid());

impl Definition for BernoulliLogit {
    const SUPPORT: Support = Bernoulli::SUPPORT;

    fn moments(&self) -> (f64, f64) {
        let [p, q] = Chance::from_logit(self.logit).shares;
        (p, p * q)
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        f64::from(rng.random_bool(self.logit.sigmoid()))
    }
}
