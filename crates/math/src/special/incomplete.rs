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
const MOST_TERMS: u32 = 3_000_000;

const TOLERANCE: f64 = f64::EPSILON / 4.0;

/// `first + a(1) / (b(1) + a(2) / (b(2) + ...))` by Steed's method, in the `active` lanes.
///
/// `term(m)` gives `[factor, rest, b]` with `a = factor * rest`. At a whole shape `factor` reaches
/// zero and ends the fraction, but not its derivative, so with `smooth` convergence is judged as if
/// it did not.
#[inline(always)]
fn continued_fraction<R: Real>(
    mut active: R::Mask,
    smooth: bool,
    first: R,
    term: impl Fn(f64) -> [R; 3],
) -> R {
    let padded = |factor: R| if smooth { factor.abs().at_least(R::splat(1.0)) } else { factor };
    let [factor, rest, mut denominator] = term(1.0);
    let (mut step, mut bound) = (factor * rest / denominator, padded(factor) * rest / denominator);
    let (mut sum, mut inverse) = (first + step, denominator.recip());
    for m in 2..MOST_TERMS {
        active = active & (sum.abs() * TOLERANCE).less(bound.abs());
        if !R::any(active) {
            break;
        }
        let [factor, rest, b] = term(f64::from(m));
        let (carried, padded) = (factor * rest * inverse, padded(factor) * rest * inverse);
        denominator = b + carried;
        inverse = denominator.recip();
        step *= -carried * inverse;
        bound *= padded * inverse;
        sum = R::select(active, sum + step, sum);
    }
    R::select(active, R::splat(f64::NAN), sum)
}

/// What `x^a exp(-x) / Γ(a)` is divided by to give the `side` tail, which must be about the smaller.
#[inline(always)]
fn gamma_fraction<R: Real>(active: R::Mask, smooth: bool, a: R, x: R, side: Tail) -> R {
    let gap = x - a;
    if side == Tail::Upper {
        return continued_fraction(active, smooth, gap + 1.0, |m| {
            [a - m, R::splat(m), gap + (2.0 * m + 1.0)]
        });
    }
    continued_fraction(active, smooth, a * (-gap + 1.0) / (a + 1.0), |m| {
        let share = x / (a + (2.0 * m - 1.0));
        let b = share * m + m + (a + m) * (-gap + (2.0 * m + 1.0)) / (a + (2.0 * m + 1.0));
        [R::splat(m), (a + (m - 1.0)) * share.square(), b]
    })
}

/// What `x^a y^b / B(a, b)` is divided by to give `I_x(a, b)`, where [`is_below`] holds.
#[inline(always)]
fn beta_fraction<R: Real>(active: R::Mask, smooth: bool, a: R, b: R, [x, y]: [R; 2]) -> R {
    let (total, lead) = (a + b, a * y - b * x + 1.0);
    continued_fraction(active, smooth, a * lead / (a + 1.0), |m| {
        let share = x / (a + (2.0 * m - 1.0));
        let last = (a + m) * (lead + (y + 1.0) * m) / (a + (2.0 * m + 1.0));
        let rest = (a + (m - 1.0)) * share * ((total + (m - 1.0)) * share) * m;
        [b - m, rest, (b - m) * share * m + m + last]
    })
}

/// Whether `x < (a + 1) / (a + b + 2)`.
#[inline(always)]
fn is_below<R: Real>(a: R, b: R, [x, y]: [R; 2]) -> R::Mask {
    (x * (b + 1.0)).less(y * (a + 1.0))
}

/// The `wanted` tail from the `known` one, unless digits have underflowed or would cancel.
fn plain(prefactor: f64, known: Tail, probability: f64, wanted: Tail) -> Option<f64> {
    let sound = prefactor > 1e-280 && probability < if known == wanted { 2.0 } else { 0.99 };
    sound.then_some(if known == wanted { probability.min(1.0) } else { 1.0 - probability })
}

/// `P(a, x)` or `Q(a, x)` itself, for a caller that has `prefactor = x^a exp(-x) / Γ(a)` at hand.
/// It is `None` where only [`log_incomplete_gamma`] is accurate.
pub fn incomplete_gamma_given(prefactor: f64, a: f64, x: f64, tail: Tail) -> Option<f64> {
    let below = x < a + 1.0;
    if x < 25.0 && (below || tail == Tail::Lower && x < a + 8.0) {
        // No term waits for a division, so the power series beats the fraction here.
        let (mut term, mut sum, mut shape) = (1.0, 1.0, a);
        while term > TOLERANCE * sum {
            shape += 1.0;
            term *= x / shape;
            sum += term;
        }
        return plain(prefactor, Tail::Lower, prefactor * sum / a, tail);
    }
    let side = if x < a { Tail::Lower } else { Tail::Upper };
    plain(prefactor, side, prefactor / gamma_fraction(true, false, a, x, side), tail)
}

/// `I_x(a, b)` or its complement, for a caller that has `prefactor = x^a y^b / B(a, b)` at hand, with
/// `shares = [x, y]`. It is `None` where only [`log_incomplete_beta`] is accurate.
pub fn incomplete_beta_given(prefactor: f64, a: f64, b: f64, shares: [f64; 2], tail: Tail) -> Option<f64> {
    let below = is_below(a, b, shares);
    let (side, a, b, shares) =
        if below { (Tail::Lower, a, b, shares) } else { (Tail::Upper, b, a, [shares[1], shares[0]]) };
    plain(prefactor, side, prefactor / beta_fraction(true, false, a, b, shares), tail)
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
    let endless = x.equals(R::splat(f64::INFINITY));
    piecewise!(
        R,
        below,
        tail.given(Tail::Lower, prefactor - gamma_fraction(active & below, true, a, x, Tail::Lower).ln()),
        {
            let log = prefactor - gamma_fraction(active & !below, true, a, x, Tail::Upper).ln();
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
            let below = is_below(a, b, x.shares);
            piecewise!(
                R,
                below,
                tail.given(Tail::Lower, near_beta_tail(below, a, b, x)),
                tail.given(Tail::Upper, near_beta_tail(!below, b, a, x.complement()))
            )
        },
    )
}

/// `ln I_x(a, b)`, where [`is_below`] holds.
#[inline(always)]
fn near_beta_tail<R: Real>(active: R::Mask, a: R, b: R, chance: Chance<R>) -> R {
    R::outlined(
        #[inline(always)]
        move || {
            let (x, series) = (chance.shares[0], a.less(R::splat(1.0)));
            piecewise!(
                R,
                series,
                {
                    let sum = log_power_series(active & series, a, x, |n| -b + n);
                    a * chance.logs[0] + ln_rising(b, a) - ln_rising(R::splat(1.0), a) + sum
                },
                {
                    let (total, fraction) =
                        (a + b, beta_fraction(active & !series, true, a, b, chance.shares));
                    let [first, second] = log_share_ratios([a, b], chance.shares, || chance.logs);
                    let errors = stirling_error(total) - stirling_error(a) - stirling_error(b);
                    let width = (a * (b / total)).sqrt();
                    a * first + b * second + errors - super::LN_SQRT_2PI + (width / fraction).ln()
                }
            )
        },
    )
}
