//! Pieces that several continuous distributions have in common.

use crate::define::*;

/// A function of `z = (x - location) * inverse`, given with its slope in `z`, and its partials in `x`,
/// the location and the scale.
#[inline(always)]
pub(super) fn located<R: Real>(z: R, inverse: R, (value, slope): (R, R)) -> (R, [R; 3]) {
    let slope = slope * inverse;
    (value, [slope, -slope, -slope * z])
}

/// The tail of a symmetric location-scale family, as the standard lower tail `$lower` at `$z`.
macro_rules! symmetric_tails {
    ($name:ident, $z:ident => $lower:expr) => {
        tails!($name, partials [x, location, scale], tail => {
            let inverse = scale.recip();
            let z = (x - location) * inverse;
            let $z = z * tail.sign();
            let (value, slope) = $lower;
            located(z, inverse, (value, slope * tail.sign()))
        });
    };
}
pub(super) use symmetric_tails;

/// The log of a tail whose upper side is `exp(-hazard)`, and its derivative in `log_hazard`.
#[inline(always)]
pub(super) fn hazard_tail<R: Real>(hazard: R, log_hazard: R, tail: Tail) -> (R, R) {
    if tail == Tail::Upper {
        return (-hazard, -hazard);
    }
    let (tiny, half) = (hazard.less(R::splat(1e-9)), hazard * 0.5);
    let slope = hazard.at_most(R::splat(f64::MAX)) / hazard.exp_m1();
    (
        piecewise!(R, tiny, log_hazard - half, tail.given(Tail::Upper, -hazard)),
        R::select(tiny, -half + 1.0, slope),
    )
}

/// Zero for a density that has lost digits to underflow, so that its tail is taken in logs.
#[inline]
pub(super) fn normal_or_zero(density: f64) -> f64 {
    if density.is_normal() { density } else { 0.0 }
}

/// Such a tail itself.
#[inline]
pub(super) fn plain_hazard_tail(hazard: f64, tail: Tail) -> f64 {
    match tail {
        Tail::Upper => (-hazard).exp(),
        Tail::Lower => one_minus_decay(hazard),
    }
}

/// `1 - exp(-hazard)` to a few ulps, from a table at sixteenths and a series for the rest. `exp_m1` is
/// as accurate, at several times the cost.
#[inline]
fn one_minus_decay(hazard: f64) -> f64 {
    /// From this many sixteenths on, the result rounds to one.
    const LAST: usize = 608;
    static TABLE: [f64; LAST + 1] = {
        let (mut table, mut index) = ([0.0; LAST + 1], 0);
        while index <= LAST {
            // `exp(x) - 1` by Horner's rule, since `exp` cannot run at compile time.
            let (mut growth, mut power) = (0.0, 120.0);
            while power > 0.0 {
                growth = (growth + 1.0) * (index as f64 / 16.0) / power;
                power -= 1.0;
            }
            table[index] = if growth < 1.0 { growth / (growth + 1.0) } else { 1.0 - 1.0 / (growth + 1.0) };
            index += 1;
        }
        table
    };
    const SERIES: [f64; 7] = [1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
    // Adding 2^48 rounds to sixteenths, and leaves their count in the low bits.
    const SHIFT: f64 = (1u64 << 48) as f64;
    let shifted = hazard + SHIFT;
    let index = usize::try_from(shifted.to_bits().wrapping_sub(SHIFT.to_bits()));
    let Some(&near) = index.ok().and_then(|index| TABLE.get(index)) else {
        return hazard.at_most(1.0);
    };
    let excess = (shifted - SHIFT) - hazard;
    near + (near - 1.0) * excess * plausi_math::polynomial(excess, &SERIES)
}

/// The hazard at which the lower tail is `p`.
#[inline]
pub(super) fn hazard_at(p: f64) -> f64 {
    -special::ln_near_one(1.0 - p, -p)
}

/// The log of the hazard at which such a tail has this log probability.
pub(super) fn log_hazard_at(tail: Tail, log_probability: f64) -> f64 {
    if tail == Tail::Lower && log_probability < -40.0 {
        log_probability
    } else {
        (-Tail::Upper.given(tail, log_probability)).ln()
    }
}

/// `ln(1 + z²)`, which `$log` computes unless the square overflows, then `z / (1 + z²)`.
macro_rules! heavy_tail {
    ($z:ident, $log:expr) => {{
        let huge = R::splat(1e150).less($z.abs());
        let log = piecewise!(
            R,
            huge,
            R::outlined(
                #[inline(always)]
                move || $z.abs().ln() * 2.0
            ),
            $log
        );
        (log, R::select(huge, R::splat(1.0), $z) / R::select(huge, $z, $z * $z + 1.0))
    }};
}
pub(super) use heavy_tail;
