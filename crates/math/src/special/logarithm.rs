//! Logarithms of ratios, for where the ratio is near one or out of range.

use crate::{Real, piecewise, polynomial};

/// `ln(ratio)`, given also `excess = ratio - 1` computed without cancellation.
#[inline(always)]
pub fn ln_near_one<R: Real>(ratio: R, excess: R) -> R {
    let near = excess.abs().less(R::splat(0.5));
    let rounded = excess + 1.0;
    // What the sum lost, over the sum. A rough reciprocal will do for so small a term.
    let lost = (excess - (rounded - 1.0)) * (-excess + 1.0);
    R::select(near, rounded, ratio).ln() + R::select(near, lost, R::splat(0.0))
}

/// `ln(1 + x) - x`, given `log = ln(1 + x)`, to a relative 1e-13.
#[inline(always)]
pub fn ln_1p_excess<R: Real>(x: R, log: R) -> R {
    const SERIES: [f64; 7] =
        [-1.0 / 2.0, 1.0 / 3.0, -1.0 / 4.0, 1.0 / 5.0, -1.0 / 6.0, 1.0 / 7.0, -1.0 / 8.0];
    R::select(x.abs().less(R::splat(0.01)), polynomial(x, &SERIES) * x.square(), log - x)
}

/// `ln(a * b)` for positive numbers, even if the product is out of range.
#[inline(always)]
pub fn ln_product<R: Real>(a: R, b: R) -> R {
    let product = a * b;
    let extreme = product.less(R::splat(f64::MIN_POSITIVE)) | R::splat(f64::MAX).less(product);
    piecewise!(
        R,
        extreme,
        R::outlined(
            #[inline(always)]
            move || a.ln() + b.ln()
        ),
        product.ln()
    )
}

/// A probability and its complement, each to full relative accuracy, with logs that hold where they underflow.
#[derive(Clone, Copy, Debug)]
pub struct Chance<R> {
    /// `p`, then `1 - p`.
    pub shares: [R; 2],
    /// `ln p`, then `ln(1 - p)`.
    pub logs: [R; 2],
}

impl<R: Real> Chance<R> {
    /// From `p`.
    #[inline(always)]
    pub fn new(p: R) -> Self {
        let q = -p + 1.0;
        Chance { shares: [p, q], logs: [p.ln(), ln_near_one(q, -p)] }
    }

    /// From `ln(p / (1 - p))`.
    #[inline(always)]
    pub fn from_logit(logit: R) -> Self {
        let (zero, one) = (R::splat(0.0), R::splat(1.0));
        let (negative, small) = (logit.less(zero), (-logit.abs()).exp());
        let (larger, log) = ((small + 1.0).recip(), ln_near_one(small + 1.0, small));
        Chance {
            shares: [R::select(negative, small, one) * larger, R::select(negative, one, small) * larger],
            logs: [R::select(negative, logit, zero) - log, R::select(negative, zero, -logit) - log],
        }
    }

    /// The same with `p` and `1 - p` exchanged.
    #[inline(always)]
    pub fn complement(self) -> Self {
        Chance { shares: [self.shares[1], self.shares[0]], logs: [self.logs[1], self.logs[0]] }
    }
}

/// `[ln(n p / a), ln(n q / b)]` with `n = a + b`, for `shares = [p, q]` that sum to one.
///
/// Both come from the one difference `n p - a`, so that their rounding errors cancel in the sum
/// weighted by `a` and `b`. `logs` gives `[ln p, ln q]`, and is called only if a share is tiny.
#[inline(always)]
pub fn log_share_ratios<R: Real>([a, b]: [R; 2], [p, q]: [R; 2], logs: impl FnOnce() -> [R; 2]) -> [R; 2] {
    let (total, gap) = (a + b, b * p - a * q);
    let (over_a, over_b) = (a.recip(), b.recip());
    let first = ln_near_one(total * over_a * p, gap * over_a);
    let second = ln_near_one(total * over_b * q, -gap * over_b);
    let (tiny_p, tiny_q) = (p.less(R::splat(f64::MIN_POSITIVE)), q.less(R::splat(f64::MIN_POSITIVE)));
    if !R::any(tiny_p | tiny_q) {
        return [first, second];
    }
    let [ln_p, ln_q] = logs();
    R::outlined(
        #[inline(always)]
        move || {
            let (far_first, far_second) = (ln_p + (total * over_a).ln(), ln_q + (total * over_b).ln());
            [R::select(tiny_p, far_first, first), R::select(tiny_q, far_second, second)]
        },
    )
}
