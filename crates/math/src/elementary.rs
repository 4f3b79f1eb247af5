//! Branch-free exponentials and logarithms for SIMD registers.
//!
//! Each reduces its argument by a power of two (Cody and Waite, 1980) and evaluates a Chebyshev
//! interpolant on what is left.

use std::f64::consts::{LOG2_E, SQRT_2};

use crate::pack::{Instructions, Pack};
use crate::{Real, polynomial};

/// `ln 2` in two parts. The first has 40 bits, so its product with any exponent is exact.
const LN_2_HIGH: f64 = 0.6931471805592082;
const LN_2_LOW: f64 = 7.371002565167799e-13;

/// `(exp(r) - 1 - r) / r^2` for `|r| <= ln(2) / 2`, to 2e-18.
const EXP_TAIL: [f64; 11] = [
    0.5,
    0.1666666666666667,
    0.04166666666666667,
    0.008333333333326136,
    0.0013888888888883748,
    0.00019841269874820627,
    2.4801587325547743e-5,
    2.7557255400206422e-6,
    2.75572736431103e-7,
    2.5105217004720745e-8,
    2.0914686968086876e-9,
];

/// `(2 atanh(s) / s - 2) / s^2` as a polynomial in `s^2`, for `|s| <= 0.1716`, to 4e-16.
const ATANH_TAIL: [f64; 7] = [
    0.666666666666667,
    0.39999999999899444,
    0.2857142862600327,
    0.22222211130259878,
    0.18182889455674947,
    0.15331710618210773,
    0.14616585424888623,
];

/// Returns `(excess, power)` such that `exp(x) = (1 + excess) 2^power`.
#[inline(always)]
fn reduce<S: Instructions>(x: Pack<S>) -> (Pack<S>, Pack<S>) {
    // Past these limits the result is already zero or infinite.
    let x = x.at_least(Pack::splat(-750.0)).at_most(Pack::splat(710.0));
    let power = (x * LOG2_E).round();
    let rest = power.mul_add(Pack::splat(-LN_2_LOW), power.mul_add(Pack::splat(-LN_2_HIGH), x));
    (polynomial(rest, &EXP_TAIL).mul_add(rest * rest, rest), power)
}

#[inline(always)]
pub(crate) fn exp<S: Instructions>(x: Pack<S>) -> Pack<S> {
    let (excess, power) = reduce(x);
    S::scale(excess + 1.0, power)
}

#[inline(always)]
pub(crate) fn exp_m1<S: Instructions>(x: Pack<S>) -> Pack<S> {
    let (excess, power) = reduce(x);
    // The subtracted one stops mattering long before 2^power can overflow.
    let capped = power.at_most(Pack::splat(100.0));
    let unit = S::scale(Pack::splat(1.0), capped);
    S::scale(excess.mul_add(unit, unit - 1.0), power - capped)
}

/// `ln(x) + correction`, for a correction of about one rounding error of `x`, relative to `x`.
#[inline(always)]
fn corrected_ln<S: Instructions>(x: Pack<S>, correction: Pack<S>) -> Pack<S> {
    let (mantissa, exponent) = S::split(x);
    let high = Pack::splat(SQRT_2).less(mantissa);
    let excess = Pack::select(high, mantissa * 0.5, mantissa) - 1.0;
    let exponent = Pack::select(high, exponent + 1.0, exponent);

    // ln(1 + f) = 2 atanh(s) = f - f^2/2 + s (f^2/2 + s^2 tail), with s = f / (2 + f). The exact f
    // leads, and every rounding falls on a smaller term.
    let ratio = excess / (excess + 2.0);
    let square = ratio * ratio;
    let half_square = excess * excess * 0.5;
    let tail = polynomial(square, &ATANH_TAIL).mul_add(square, half_square);
    let small = ratio.mul_add(tail, exponent.mul_add(Pack::splat(LN_2_LOW), correction));
    let value = exponent.mul_add(Pack::splat(LN_2_HIGH), excess - (half_square - small));

    let (zero, infinity) = (Pack::splat(0.0), Pack::splat(f64::INFINITY));
    let value = Pack::select(x.less(infinity), value, x);
    Pack::select(zero.less(x), value, Pack::select(x.equals(zero), -infinity, Pack::splat(f64::NAN)))
}

#[inline(always)]
pub(crate) fn ln<S: Instructions>(x: Pack<S>) -> Pack<S> {
    corrected_ln(x, Pack::splat(0.0))
}

#[inline(always)]
pub(crate) fn ln_1p<S: Instructions>(x: Pack<S>) -> Pack<S> {
    let sum = x + 1.0;
    corrected_ln(sum, (x - (sum - 1.0)) / sum)
}
