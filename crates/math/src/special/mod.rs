//! Special functions over any [`Real`](crate::Real), on the log scale wherever a tail can underflow.
//!
//! The unit structs are [`Unary`](crate::Unary) functions: `x.apply::<LnGamma>()`. The gamma
//! family is defined on the positive numbers, and is NaN below zero.

mod gamma;
mod incomplete;
mod logarithm;
mod normal;

pub use gamma::{
    Digamma, LnGamma, SMALL_COUNT, digamma, ln_beta, ln_gamma, ln_rising_excess, ln_small_factorial,
    stirling_error, stirling_error_slope, stirling_excess, stirling_excess_of_count, trigamma,
};
pub use incomplete::{
    Tail, incomplete_beta_given, incomplete_gamma_given, log_incomplete_beta, log_incomplete_gamma,
};
pub use logarithm::{Chance, ln_1p_excess, ln_near_one, ln_product, log_share_ratios};
pub use normal::{Erf, NormalCdf, NormalLogCdf, normal_log_cdf};

/// `ln(sqrt(2 pi))`.
pub const LN_SQRT_2PI: f64 = 0.9189385332046728;

/// [`Real::select`](crate::Real::select) that skips a branch which no lane takes:
/// `piecewise!(R, mask, if_true, if_false)`.
#[macro_export]
macro_rules! piecewise {
    ($real:ty, $mask:expr, $if_true:expr, $if_false:expr $(,)?) => {{
        let (mask, unused) = ($mask, <$real as $crate::Real>::splat(0.0));
        let if_true = if <$real as $crate::Real>::any(mask) { $if_true } else { unused };
        let if_false = if <$real as $crate::Real>::any(!mask) { $if_false } else { unused };
        <$real as $crate::Real>::select(mask, if_true, if_false)
    }};
}
