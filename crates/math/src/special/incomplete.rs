//! The regularised incomplete gamma and beta functions, as logs of either tail.
//!
//! The smaller tail is a saddle-point prefactor over a continued fraction, in the contracted form of
//! DiDonato and Morris, "Significant digit computation of the incomplete beta function ratios" (1992).
//! A shape below one uses the power series, arranged so that both tails keep their digits.
//!
//! Dual numbers pass through the iterations, which gives derivatives in the shapes.

use super::gamma::ASYMPTOTIC;
use super::{Chance, ln_near_one, log_share_ratios, stirling_error, stirling_excess};
use crate::{Real, piecewise};

/// One side of a distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// `P(X <= x)`.
    Lower,
    /// `P(X > x)`.
    Upper,
}

impl Tail {
    /// The other side.
    #[inline(always)]
    pub fn opposite(self) -> Tail {
        if self == Tail::Lower { Tail::Upper } else { Tail::Lower }
    }

    /// One for the tail that rises with `x`, and minus one for the tail that falls.
    #[inline(always)]
    pub fn sign(self) -> f64 {
        if self == Tail::Lower { 1.0 } else { -1.0 }
    }

    /// The log of this tail, given the log of the `known` one.
    #[inline(always)]
    pub fn given<R: Real>(self, known: Tail, log: R) -> R {
        if self == known {
            return log;
        }
        let log = log.at_most(R::splat(0.0));
        let far = log.less(R::splat(-std::f64::consts::LN_2));
        piecewise!(R, far, (-log.exp()).ln_1p(), (-log.exp_m1()).ln())
    }
}

/// At the mean, a fraction takes about ten times the cube root of the smaller shape in terms. This
/// many reach shapes of 1e16.
const MOST_TERMS: usize = 3_000_000;

const TOLERANCE: f64 = f64::EPSILON / 4.0;

/// `first + a(1) / (b(1) + a(2) / (b(2) + ...))` by Steed's method, in the `active` lanes.
///
/// `term(m)` gives `[factor, rest, b]` with `a = factor * rest`. At a whole shape `factor` reaches
/// zero and ends the fraction, but not its derivative, so convergence is judged as if it did not.
#[inline(always)]
fn continued_fraction<R: Real>(mut active: R::Mask, first: R, term: impl Fn(f64) -> [R; 3]) -> R {
    let [factor, rest, b] = term(1.0);
    let mut inverse = b.recip();
    let mut step = factor * rest * inverse;
    let mut bound = factor.abs().at_least(R::splat(1.0)) * rest * inverse;
    let mut sum = first + step;
    for m in 2..MOST_TERMS {
        active = active & (sum.abs() * TOLERANCE).less(bound.abs());
        if !R::any(active) {
            break;
        }
        let [factor, rest, b] = term(m as f64);
        let carried = rest * inverse;
        inverse = (b + factor * carried).recip();
        step *= -factor * carried * inverse;
        bound *= factor.abs().at_least(R::splat(1.0)) * carried * inverse;
        sum = R::select(active, sum + step, sum);
    }
    R::select(active, R::splat(f64::NAN), sum)
}

/// `ln(1 + a Σ t(n) / (a + n))` over `n >= 1`, where `t(n) = t(n - 1) factor(n) x / n`.
#[inline(always)]
fn log_power_series<R: Real>(mut active: R::Mask, a: R, x: R, factor: impl Fn(f64) -> R) -> R {
    let (mut term, mut bound, mut sum) = (R::splat(1.0), R::splat(1.0), R::splat(0.0));
    // The terms fall at least as fast as (2/3)^n.
    for n in 1..200 {
        let (factor, shrink) = (factor(n as f64), x / n as f64);
        term *= factor * shrink;
        bound *= factor.abs().at_least(R::splat(1.0)) * shrink;
        sum = R::select(active, sum + term / (a + n as f64), sum);
        active = active & R::splat(TOLERANCE).less(bound);
        if !R::any(active) {
            break;
        }
    }
    (a * sum).ln_1p()
}

/// `ln Γ(x + step) - ln Γ(x)`, with an error in proportion to a small `step`.
#[inline(always)]
fn ln_rising<R: Real>(x: R, step: R) -> R {
    let mut excess = R::splat(0.0);
    for shift in 0..ASYMPTOTIC {
        let growth = step / (x + shift as f64);
        excess = excess.mul_add(growth + 1.0, growth);
    }
    let (start, end) = (x + ASYMPTOTIC as f64, x + step + ASYMPTOTIC as f64);
    let errors = stirling_error(end) - stirling_error(start);
    (start - 0.5) * (step / start).ln_1p() + step * (end.ln() - 1.0) + errors - excess.ln_1p()
}

/// The log of `P(a, x)` or `Q(a, x)`: one tail of a gamma variate of shape `a` and unit rate.
///
/// `ln_x` is the log of `x`, and counts where `x` has underflowed.
#[inline(always)]
pub fn log_incomplete_gamma<R: Real>(a: R, x: R, ln_x: R, tail: Tail) -> R {
    R::outlined(
        #[inline(always)]
        move || {
            let series = a.less(R::splat(1.0)) & x.less(R::splat(1.5));
            piecewise!(
                R,
                series,
                {
                    let sum = log_power_series(series, a, x, |_| R::splat(-1.0));
                    tail.given(Tail::Lower, a * ln_x - ln_rising(R::splat(1.0), a) + sum)
                },
                gamma_by_fraction(!series, a, x, ln_x, tail)
            )
        },
    )
}

#[inline(always)]
fn gamma_by_fraction<R: Real>(active: R::Mask, a: R, x: R, ln_x: R, tail: Tail) -> R {
    let (ratio, gap, ln_a) = (x / a, x - a, a.ln());
    let in_range = R::splat(f64::MIN_POSITIVE).less(ratio) & ratio.less(R::splat(f64::MAX));
    let log_ratio = piecewise!(R, in_range, ln_near_one(ratio, gap / a), ln_x - ln_a);
    let prefactor = a * log_ratio - gap + ln_a - stirling_excess(a);
    let below = x.less(a + 0.5);
    piecewise!(
        R,
        below,
        {
            let fraction = continued_fraction(active & below, a * (-gap + 1.0) / (a + 1.0), |m| {
                let share = x / (a + (2.0 * m - 1.0));
                let b = share * m + m + (a + m) * (-gap + (2.0 * m + 1.0)) / (a + (2.0 * m + 1.0));
                [R::splat(m), (a + (m - 1.0)) * share.square(), b]
            });
            tail.given(Tail::Lower, prefactor - fraction.ln())
        },
        {
            let term = |m: f64| [a - m, R::splat(m), gap + (2.0 * m + 1.0)];
            let log = prefactor - continued_fraction(active & !below, gap + 1.0, term).ln();
            let endless = x.equals(R::splat(f64::INFINITY));
            tail.given(Tail::Upper, R::select(endless, R::splat(f64::NEG_INFINITY), log))
        }
    )
}

/// The log of `I_x(a, b)` or of its complement: one tail of a beta variate.
#[inline(always)]
pub fn log_incomplete_beta<R: Real>(a: R, b: R, x: Chance<R>, tail: Tail) -> R {
    R::outlined(
        #[inline(always)]
        move || {
            let below = (x.shares[0] * (b + 1.0)).less(x.shares[1] * (a + 1.0));
            piecewise!(
                R,
                below,
                tail.given(Tail::Lower, near_beta_tail(below, a, b, x)),
                tail.given(Tail::Upper, near_beta_tail(!below, b, a, x.complement()))
            )
        },
    )
}

/// `ln I_x(a, b)` for `x <= (a + 1) / (a + b + 2)`.
#[inline(always)]
fn near_beta_tail<R: Real>(active: R::Mask, a: R, b: R, chance: Chance<R>) -> R {
    R::outlined(
        #[inline(always)]
        move || {
            let ([x, y], series) = (chance.shares, a.less(R::splat(1.0)));
            piecewise!(
                R,
                series,
                {
                    let sum = log_power_series(active & series, a, x, |n| -b + n);
                    a * chance.logs[0] + ln_rising(b, a) - ln_rising(R::splat(1.0), a) + sum
                },
                {
                    let (total, lead) = (a + b, a * y - b * x + 1.0);
                    let fraction = continued_fraction(active & !series, a * lead / (a + 1.0), |m| {
                        let share = x / (a + (2.0 * m - 1.0));
                        let last = (a + m) * (lead + (y + 1.0) * m) / (a + (2.0 * m + 1.0));
                        let rest = (a + (m - 1.0)) * share * ((total + (m - 1.0)) * share) * m;
                        [b - m, rest, (b - m) * share * m + m + last]
                    });
                    let [first, second] = log_share_ratios([a, b], chance.shares, || chance.logs);
                    let errors = stirling_error(total) - stirling_error(a) - stirling_error(b);
                    let width = (a * (b / total)).sqrt();
                    a * first + b * second + errors - super::LN_SQRT_2PI + (width / fraction).ln()
                }
            )
        },
    )
}
