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
    // Below this limit the series is exact, and above it the subtraction loses at most eight bits.
    const LIMIT: f64 = 1.0 / 256.0;
    const SERIES: [f64; 6] = [1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0];
    match tail {
        Tail::Upper => (-hazard).exp(),
        Tail::Lower if hazard < LIMIT => hazard * plausi_math::polynomial(-hazard, &SERIES),
        Tail::Lower => 1.0 - (-hazard).exp(),
    }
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
