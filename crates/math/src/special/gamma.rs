//! The log-gamma function, its derivatives, and what is left of it after Stirling's formula.
//!
//! Densities are built on the remainders, whose large terms have been cancelled on paper
//! (Loader, "Fast and accurate computation of binomial probabilities", 2000).

use std::sync::LazyLock;

use super::{LN_SQRT_2PI, ln_1p_excess, ln_near_one};
use crate::{Real, Unary, Vector, piecewise, polynomial};

/// From here up, Stirling's series is exact to rounding.
pub(super) const ASYMPTOTIC: usize = 10;

/// `B(2k) / (2k (2k - 1))`, for the Bernoulli numbers `B`.
const STIRLING: [f64; 8] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
    -691.0 / 360360.0,
    1.0 / 156.0,
    -3617.0 / 122400.0,
];

/// The coefficients of the series' derivative of this order, without its sign.
const fn differentiated(order: usize) -> [f64; 8] {
    let mut coefficients = STIRLING;
    let mut index = 0;
    while index < 8 * order {
        coefficients[index % 8] *= (2 * (index % 8) + 1 + index / 8) as f64;
        index += 1;
    }
    coefficients
}

/// A Chebyshev interpolant of `ln Γ(2 + w) / w` for `|w| <= 1/2`.
const NEAR_TWO: [f64; 19] = [
    0.42278433509846713,
    0.32246703342411326,
    -0.0673523010531981,
    0.02058080842778038,
    -0.0073855510286719986,
    0.002890510331034267,
    -0.0011927539118428156,
    0.0005096695154115458,
    -0.00022315475400520507,
    9.945767355819498e-05,
    -4.49263133791557e-05,
    2.0505590755833454e-05,
    -9.438715099211532e-06,
    4.38470440459836e-06,
    -2.0439048107029907e-06,
    9.200527894968101e-07,
    -4.3252393445604814e-07,
    2.78740805211359e-07,
    -1.3219945666117874e-07,
];

#[inline(always)]
fn is_small<R: Real>(x: R) -> R::Mask {
    x.less(R::splat(ASYMPTOTIC as f64))
}

#[inline(always)]
fn series<R: Real>(x: R) -> R {
    let inverse = x.recip();
    polynomial(inverse.square(), &STIRLING) * inverse
}

#[inline(always)]
fn series_slope<R: Real>(inverse: R) -> R {
    -polynomial(inverse.square(), &const { differentiated(1) }) * inverse.square()
}

#[inline(always)]
fn series_curvature<R: Real>(inverse: R) -> R {
    polynomial(inverse.square(), &const { differentiated(2) }) * inverse.square() * inverse
}

#[inline(always)]
fn nan_below_zero<R: Real>(x: R, value: R) -> R {
    R::select(x.less(R::splat(0.0)), R::splat(f64::NAN), value)
}

/// `ln Γ(x)` for small `x`, by the recurrence to the nearest point around two.
#[inline(always)]
fn small_ln_gamma<V: Vector>(x: V) -> V {
    const NO_FRACTION: f64 = (1u64 << 52) as f64;
    let nearest = x + NO_FRACTION - NO_FRACTION;
    let (offset, low) = (x - nearest, nearest.less(V::splat(2.0)));
    // Two products, which halves the wait.
    let mut products =
        [V::select(low, x, V::splat(1.0)), V::select(nearest.less(V::splat(1.0)), x + 1.0, V::splat(1.0))];
    for step in 2..ASYMPTOTIC {
        products[step % 2] *=
            V::select(V::splat(step as f64).less(nearest), offset + step as f64, V::splat(1.0));
    }
    let log = (products[0] * products[1]).ln();
    nan_below_zero(x, polynomial(offset, &NEAR_TWO).mul_add(offset, V::select(low, -log, log)))
}

/// Returns `(X, sum)` with `X` in the asymptotic range and `ψ(x) = ψ(X) - sum`.
#[inline(always)]
fn shift<V: Vector>(x: V) -> (V, V) {
    let sum = piecewise!(
        V,
        is_small(x),
        {
            // One fraction, for one division.
            let (mut numerator, mut denominator) = (V::splat(1.0), x);
            for step in 1..ASYMPTOTIC {
                numerator = numerator.mul_add(x + step as f64, denominator);
                denominator *= x + step as f64;
            }
            nan_below_zero(x, numerator / denominator)
        },
        V::splat(0.0)
    );
    (V::select(is_small(x), x + ASYMPTOTIC as f64, x), sum)
}

/// Defines a [`Unary`] whose value is compiled once per register, and not into each caller.
macro_rules! outlined_unary {
    ($(#[$meta:meta])* $visibility:vis $type:ident, $name:literal, |$x:ident| $value:expr, $slope:expr) => {
        $(#[$meta])*
        $visibility struct $type;

        impl Unary for $type {
            const NAME: &'static str = $name;

            #[inline(always)]
            fn value<V: Vector>($x: V) -> V {
                V::outlined(#[inline(always)] || $value)
            }

            #[inline(always)]
            fn derivative<R: Real>($x: R, _: R) -> R {
                $slope
            }
        }
    };
}
pub(super) use outlined_unary;

outlined_unary! {
    /// `ln Γ(x)`.
    pub LnGamma, "ln_gamma",
    |x| piecewise!(V, is_small(x), small_ln_gamma(x), {
        (x - 0.5).mul_add(x.ln() - 1.0, series(x) + (LN_SQRT_2PI - 0.5))
    }),
    digamma(x)
}

outlined_unary! {
    /// `ψ(x)`, the derivative of `ln Γ(x)`.
    pub Digamma, "digamma",
    |x| {
        let (shifted, sum) = shift(x);
        let inverse = shifted.recip();
        shifted.ln() + (series_slope(inverse) - inverse * 0.5) - sum
    },
    trigamma(x)
}

outlined_unary! {
    StirlingError, "stirling_error",
    |x| piecewise!(V, is_small(x), small_ln_gamma(x) - (x - 0.5) * x.ln() + x - LN_SQRT_2PI, series(x)),
    stirling_error_slope(x)
}

outlined_unary! {
    StirlingExcess, "stirling_excess",
    |x| {
        let log = x.ln();
        piecewise!(V, is_small(x), small_ln_gamma(x) - (x - 1.0) * log + x, series(x) + log * 0.5 + LN_SQRT_2PI)
    },
    stirling_error_slope(x) + x.recip() * 0.5
}

/// Inline, so that a caller that wants no derivatives does not pay for it.
struct StirlingErrorSlope;

impl Unary for StirlingErrorSlope {
    const NAME: &'static str = "stirling_error_slope";

    #[inline(always)]
    fn value<V: Vector>(x: V) -> V {
        let (shifted, sum) = shift(x);
        let (inverse, near) = (shifted.recip(), x.recip());
        let shifts =
            piecewise!(V, is_small(x), (shifted * near).ln() + (near - inverse) * 0.5 - sum, V::splat(0.0));
        series_slope(inverse) + shifts
    }

    #[inline(always)]
    fn derivative<R: Real>(x: R, _: R) -> R {
        let inverse = x.recip();
        piecewise!(R, is_small(x), trigamma(x) - inverse - inverse.square() * 0.5, series_curvature(inverse))
    }
}

/// `ln Γ(x)`.
#[inline(always)]
pub fn ln_gamma<R: Real>(x: R) -> R {
    x.apply::<LnGamma>()
}

/// `ψ(x)`, the derivative of `ln Γ(x)`.
#[inline(always)]
pub fn digamma<R: Real>(x: R) -> R {
    x.apply::<Digamma>()
}

/// `ψ'(x)`, the second derivative of `ln Γ(x)`.
#[inline(always)]
pub fn trigamma<R: Real>(x: R) -> R {
    R::outlined(
        #[inline(always)]
        move || {
            let inverse = (x + ASYMPTOTIC as f64).recip();
            let mut sum = inverse + inverse.square() * 0.5 + series_curvature(inverse);
            for step in (0..ASYMPTOTIC).rev() {
                sum += (x + step as f64).square().recip();
            }
            nan_below_zero(x, sum)
        },
    )
}

/// `δ(x) = ln Γ(x) - (x - 1/2) ln x + x - ln sqrt(2 pi)`, which falls like `1 / 12x`.
#[inline(always)]
pub fn stirling_error<R: Real>(x: R) -> R {
    x.apply::<StirlingError>()
}

/// The derivative of [`stirling_error`]: `ψ(x) - ln x + 1 / 2x`.
#[inline(always)]
pub fn stirling_error_slope<R: Real>(x: R) -> R {
    x.apply::<StirlingErrorSlope>()
}

/// `ln x! - x ln x + x` for `x > 0`, which grows like `ln sqrt(2 pi x)`.
#[inline(always)]
pub fn stirling_excess<R: Real>(x: R) -> R {
    x.apply::<StirlingExcess>()
}

/// [`stirling_excess`] of a whole number, which may be zero.
#[inline(always)]
pub fn stirling_excess_of_count<R: Real>(count: R) -> R {
    R::select(count.equals(R::splat(0.0)), R::splat(0.0), stirling_excess(count))
}

/// The largest count in the table of [`ln_small_factorial`]. Up to here, a few log factorials can be
/// subtracted with an error below 1e-12.
pub const SMALL_COUNT: f64 = 255.0;

/// `ln count!` from a table, for a whole number up to [`SMALL_COUNT`]. For any other the result means nothing.
#[inline(always)]
pub fn ln_small_factorial<R: Real>(count: R) -> R {
    count.apply::<SmallFactorial>()
}

struct SmallFactorial;

impl Unary for SmallFactorial {
    const NAME: &'static str = "ln_factorial";

    #[inline(always)]
    fn value<V: Vector>(count: V) -> V {
        const SIZE: usize = SMALL_COUNT as usize + 1;
        static TABLE: LazyLock<[f64; SIZE]> =
            LazyLock::new(|| std::array::from_fn(|k| libm::lgamma(k as f64 + 1.0)));
        let table = &*TABLE;
        // Adding 2^52 leaves a whole number in the low bits.
        (count + (1u64 << 52) as f64).each(
            #[inline(always)]
            |shifted| table[shifted.to_bits() as usize % SIZE],
        )
    }

    #[inline(always)]
    fn derivative<R: Real>(count: R, _: R) -> R {
        digamma(count + 1.0)
    }
}

/// `ln(Γ(x + steps) / (Γ(x) x^steps))`, and its derivative in `x`. Both vanish as `x` grows, and
/// stay accurate there. `at_x` is the [`stirling_error`] of `x`, then its slope.
#[inline(always)]
pub fn ln_rising_excess<R: Real>(x: R, steps: R, at_x: [R; 2]) -> (R, R) {
    let (end, growth) = (x + steps, steps / x);
    let log = ln_near_one(growth + 1.0, growth);
    let excess = ln_1p_excess(growth, log);
    let value = (stirling_error(end) - at_x[0]) + x * excess + (steps - 0.5) * log;
    (value, (stirling_error_slope(end) - at_x[1]) + excess + growth / end * 0.5)
}

/// `ln B(a, b)`.
#[inline(always)]
pub fn ln_beta<R: Real>(a: R, b: R) -> R {
    let errors = stirling_error(a) + stirling_error(b) - stirling_error(a + b);
    errors + LN_SQRT_2PI - (a - 0.5) * (b / a).ln_1p() - (b - 0.5) * (a / b).ln_1p() - (a + b).ln() * 0.5
}
