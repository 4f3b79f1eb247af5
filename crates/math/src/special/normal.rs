//! The normal distribution function, from one polynomial for the Mills ratio.
//!
//! The change of variable is that of Shepherd and Laframboise, "Chebyshev approximation of
//! (1 + 2x) exp(x²) erfc x in 0 ≤ x < ∞" (1981).

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::gamma::outlined_unary;
use crate::{Real, Unary, Vector, piecewise, polynomial};

/// The standard normal density at zero.
const PEAK: f64 = 0.3989422804014327;

/// A Chebyshev interpolant of `(z + 5) Φ(-z) exp(z² / 2)` in `(z - 5) / (z + 5)`, for `z >= 0`.
const SCALED_TAIL: [f64; 24] = [
    0.769193049750063,
    -0.6653825028900568,
    0.49530561596998063,
    -0.31353315667128584,
    0.16502036617018967,
    -0.06911863870695671,
    0.02079506680331947,
    -0.002993376760347635,
    -0.0007978694284287862,
    0.0005448989774454366,
    -5.9375585163440916e-05,
    -4.976236467507681e-05,
    1.6680843519640492e-05,
    3.979457180792049e-06,
    -2.768861633372941e-06,
    -3.337060350835977e-07,
    4.334561019475754e-07,
    3.87533092243584e-08,
    -6.740161179772032e-08,
    -7.068045653980906e-09,
    9.268659037027118e-09,
    1.322102962781694e-09,
    -7.842796363635921e-10,
    -1.4191921893580604e-10,
];

outlined_unary! {
    ScaledTail, "scaled_normal_tail",
    |z| {
        let inverse = (z + 5.0).recip();
        polynomial(inverse.mul_add(V::splat(-10.0), V::splat(1.0)), &SCALED_TAIL) * inverse
    },
    // Far out the difference cancels, and the asymptotic series takes over.
    piecewise!(R, z.less(R::splat(100.0)), z * z.apply::<ScaledTail>() - PEAK, {
        let small = z.square().recip();
        polynomial(small, &[-1.0, 3.0, -15.0, 105.0, -945.0]) * small * PEAK
    })
}

/// `ln Φ(z)` and its derivative, for the standard normal distribution function `Φ`.
#[inline(always)]
pub fn normal_log_cdf<R: Real>(z: R) -> (R, R) {
    let (left, exponent) = (z.less(R::splat(0.0)), z * -0.5 * z);
    let scaled = z.abs().apply::<ScaledTail>();
    let bell = piecewise!(R, left, R::splat(1.0), exponent.exp());
    let beyond = scaled * bell;
    let mass = R::select(left, scaled, -beyond + 1.0);
    let log = super::ln_near_one(mass, R::select(left, R::splat(1.0), -beyond));
    (R::select(left, exponent + log, log), bell * PEAK / mass)
}

outlined_unary! {
    /// `ln Φ(z)`, the log of the standard normal distribution function.
    pub NormalLogCdf, "normal_log_cdf", |z| normal_log_cdf(z).0, normal_log_cdf(z).1
}

outlined_unary! {
    /// `Φ(z)`, the standard normal distribution function.
    pub NormalCdf, "normal_cdf",
    |z| if V::WIDTH == 1 {
        // One lane can branch, and near the centre needs no exponential.
        (z * -FRAC_1_SQRT_2).each(libm::erfc) * 0.5
    } else {
        let beyond = z.abs().apply::<ScaledTail>() * (z * -0.5 * z).exp();
        V::select(z.less(V::splat(0.0)), beyond, -beyond + 1.0)
    },
    (z * -0.5 * z).exp() * PEAK
}

outlined_unary! {
    /// The error function.
    pub Erf, "erf", |x| x.each(libm::erf), (-x.square()).exp() * FRAC_2_SQRT_PI
}
