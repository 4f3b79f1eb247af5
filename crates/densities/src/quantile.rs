//! Quantiles by search, for distributions with no closed form.
//!
//! The search works on the log of the smaller tail, which is nearly linear far out. Newton's method
//! runs inside a bracket, and falls back on halving the count of floating-point numbers in it.

use std::f64::consts::LN_2;

use crate::univariate::before;
use crate::{Tail, Univariate};

/// Inverts a tail. `closed_form` is offered the smaller tail and its log probability first.
#[inline]
pub(crate) fn invert<D: Univariate + ?Sized>(
    distribution: &D,
    tail: Tail,
    log_probability: f64,
    closed_form: impl FnOnce(Tail, f64) -> Option<f64>,
) -> f64 {
    if log_probability.is_nan() || log_probability > 0.0 {
        return f64::NAN;
    }
    let smaller = if log_probability > -LN_2 { tail.opposite() } else { tail };
    let (range, target) = (distribution.range(), smaller.given(tail, log_probability));
    if target == f64::NEG_INFINITY {
        return if smaller == Tail::Lower { range.lower } else { range.upper };
    }
    // A probability that equals a step of the CDF must not be rounded past it.
    let slack = 1e-14 * (target.abs() + if smaller == tail { 0.0 } else { 1.0 });
    let eased = target - smaller.sign() * slack;
    let reaches = |x| smaller.sign() * (distribution.log_tail(smaller, x) - eased) >= 0.0;
    let atom = distribution.atoms().into_iter().find(|&x| reaches(x) && !reaches(before(distribution, x)));
    atom.or_else(|| closed_form(smaller, target)).unwrap_or_else(|| {
        if range.discrete {
            search_counts(distribution, smaller, eased)
        } else {
            search_line(distribution, smaller, target)
        }
    })
}

/// The quantile, by way of the log of the probability.
#[inline]
pub(crate) fn through_log<D: Univariate + ?Sized>(distribution: &D, probability: f64) -> f64 {
    // Near one, rounding a step of the CDF moves it far, next to the tail that is left.
    let rounded = distribution.range().discrete && probability < 1.0;
    distribution.inverse_log_tail(Tail::Lower, probability.ln() - f64::from(rounded) * f64::EPSILON)
}

/// Improves a quantile by Newton's method on the probability itself, for as long as that helps. Next
/// to an end with positive density, each step gains about sixteen digits.
pub(crate) fn polish(distribution: &impl Univariate, tail: Tail, probability: f64, start: f64) -> f64 {
    let range = distribution.range();
    let miss_at = |x| tail.sign() * (distribution.log_tail(tail, x).exp() - probability);
    let (mut x, mut miss) = (start, miss_at(start));
    for _ in 0..24 {
        let next = (x - miss / distribution.density(x)).max(range.lower).min(range.upper);
        match miss_at(next) {
            smaller if smaller.abs() < miss.abs() => (x, miss) = (next, smaller),
            _ => break,
        }
    }
    x
}

/// The float with as many others below it as above it, in the bracket.
fn halfway(low: f64, high: f64) -> f64 {
    // This map is its own inverse, and makes the order of the bits that of the numbers.
    let order = |bits: i64| if bits < 0 { i64::MIN - bits } else { bits };
    let middle = order(low.to_bits() as i64).midpoint(order(high.to_bits() as i64));
    f64::from_bits(order(middle) as u64)
}

fn search_line<D: Univariate + ?Sized>(distribution: &D, tail: Tail, target: f64) -> f64 {
    const NEWTON_STEPS: usize = 40;
    let range = distribution.range();
    let (mut low, mut high) = (range.lower, range.upper);
    let (centre, width) = distribution.bulk();
    let mut x = centre - tail.sign() * 0.5 * width;
    if !(low < x && x < high) {
        x = [centre, 1.0].into_iter().find(|&x| low < x && x < high).unwrap_or(halfway(low, high));
    }
    for iteration in 0..NEWTON_STEPS + 66 {
        // The plain probability is the cheaper, where it cannot underflow.
        let plain = (target > -30.0)
            .then(|| if tail == Tail::Lower { distribution.cdf(x) } else { distribution.survival(x) });
        let log_tail =
            plain.filter(|&plain| plain > 1e-30).map_or_else(|| distribution.log_tail(tail, x), f64::ln);
        let miss = tail.sign() * (log_tail - target);
        if miss.is_nan() {
            return f64::NAN;
        }
        *(if miss < 0.0 { &mut low } else { &mut high }) = x;
        let step = -miss * (log_tail - distribution.log_density(x)).exp();
        // Towards zero a tail is usually a power of x, which is linear in ln x.
        let next = if tail == Tail::Lower && range.lower == 0.0 { x * (step / x).exp() } else { x + step };
        if miss.abs() < 1e-9 && (low..=high).contains(&next) && next.is_finite() {
            return next;
        }
        x = if iteration < NEWTON_STEPS && low < next && next < high { next } else { halfway(low, high) };
        if x <= low || x >= high {
            break;
        }
    }
    high
}

fn search_counts<D: Univariate + ?Sized>(distribution: &D, tail: Tail, target: f64) -> f64 {
    let range = distribution.range();
    let (mut low, mut high) = (range.lower - 1.0, range.upper);
    let (centre, width) = distribution.bulk();
    let mut x = centre.round().max(range.lower).min(range.upper).min(f64::MAX);
    let mut stride = (0.5 * width).ceil().clamp(1.0, f64::MAX).max(1.0);
    // Strides double until they bracket the answer, and the bracket then halves.
    for _ in 0..2200 {
        let miss = tail.sign() * (distribution.log_tail(tail, x) - target);
        if miss.is_nan() {
            return f64::NAN;
        }
        let next = if miss < 0.0 { x + stride } else { x - stride };
        *(if miss < 0.0 { &mut low } else { &mut high }) = x;
        stride *= 2.0;
        x = if low < next && next < high { next } else { low.midpoint(high).floor() };
        if x <= low || x >= high {
            break;
        }
    }
    high
}
