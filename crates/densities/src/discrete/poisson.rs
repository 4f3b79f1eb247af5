//! The Poisson distribution, at large counts in the saddle-point form of Loader (2000).

use plausi_math::Argument;
use special::{
    SMALL_COUNT, incomplete_gamma_given, ln_gamma, ln_small_factorial, log_incomplete_gamma, stirling_excess,
};

use crate::define::*;

distribution! {
    /// The Poisson distribution, with mass `rate^x exp(-rate) / x!`.
    Poisson(rate: A in NonNegative)
}

impl Poisson {
    /// The same from the log of the rate.
    pub fn log<X: Argument>(log_rate: X) -> Result<PoissonLog<X>, ParameterError> {
        PoissonLog::new(log_rate)
    }
}

#[inline(always)]
fn log_mass<R: Real>(x: R, rate: R, ln_rate: R) -> R {
    let small = x.less_or_equal(R::splat(SMALL_COUNT));
    let value =
        piecewise!(R, small, x.chain(ln_rate) - rate - ln_small_factorial(x), saddle_point(x, rate, ln_rate));
    excluding(uncountable(x) | endless(rate), value)
}

#[inline(always)]
fn saddle_point<R: Real>(x: R, rate: R, ln_rate: R) -> R {
    R::outlined(
        #[inline(always)]
        || {
            // Both terms come from the rounded ratio, so that its error cancels.
            let ratio = rate / x;
            let log = piecewise!(R, ratio.less(R::splat(f64::MIN_POSITIVE)), ln_rate - x.ln(), ratio.ln());
            x * (log - (ratio - 1.0)) - stirling_excess(x)
        },
    )
}

formula! {
    impl Poisson, "Poisson";
    prepare [_, rate] => [ln_rate] = [rate.ln()];
    eval [x, rate] => {
        (requiring(!negative(rate), log_mass(x, rate, ln_rate)), [R::splat(0.0), x.chain(rate.recip()) - 1.0])
    }
    parts LnFactorial, Body
}

formula! {
    struct LnFactorial, "Poisson";
    eval [x, _] => { (excluding(uncountable(x), -ln_gamma(x + 1.0)), [R::splat(0.0); 2]) }
}

formula! {
    struct Body, "Poisson";
    prepare [_, rate] => [log, inverse] = [rate.ln(), rate.recip()];
    eval [x, rate] => { (requiring(!negative(rate), x.chain(log) - rate), [R::splat(0.0), x.chain(inverse) - 1.0]) }
}

tails!(Poisson, value [x, rate], tail => log_incomplete_gamma(x + 1.0, rate, rate.ln(), tail.opposite()));

pub(super) fn draw_poisson<G: Rng + ?Sized>(rate: f64, rng: &mut G) -> f64 {
    match rand_distr::Poisson::new(rate) {
        Ok(poisson) if rate < 1e12 => rng.sample(poisson),
        // The rejection test loses its digits at such rates, where the skew is below 1e-6.
        _ if rate > 0.0 && rate.is_finite() => {
            let z: f64 = rng.sample(rand_distr::StandardNormal);
            (rate + rate.sqrt() * z + (z * z - 1.0) / 6.0).round()
        }
        _ => rate,
    }
}

impl Definition for Poisson {
    const SUPPORT: Support = Support::COUNTS;

    fn moments(&self) -> (f64, f64) {
        (self.rate, self.rate)
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        draw_poisson(self.rate, rng)
    }

    #[inline]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        incomplete_gamma_given(self.density(x) * self.rate, x + 1.0, self.rate, tail.opposite())
    }
}

distribution! {
    /// A [`Poisson`] given by the log of its rate.
    PoissonLog(log_rate: X in Real)
}

formula! {
    impl PoissonLog, "Poisson (log)";
    prepare [_, log_rate] => [rate] = [log_rate.exp()];
    eval [x, log_rate] => { (log_mass(x, rate, log_rate), [R::splat(0.0), x - rate]) }
    parts LnFactorial, LogBody
}

formula! {
    struct LogBody, "Poisson (log)";
    prepare [_, log_rate] => [rate] = [log_rate.exp()];
    eval [x, log_rate] => { (x.chain(log_rate) - rate, [R::splat(0.0), x - rate]) }
}

tails!(PoissonLog, value [x, log_rate], tail => log_incomplete_gamma(x + 1.0, log_rate.exp(), log_rate, tail.opposite()));

impl Definition for PoissonLog {
    const SUPPORT: Support = Support::COUNTS;

    fn moments(&self) -> (f64, f64) {
        (self.log_rate.exp(), self.log_rate.exp())
    }

    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        draw_poisson(self.log_rate.exp(), rng)
    }
}
