//! The number abstraction that every formula is written over.

use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, MulAssign, Neg, Not, Sub, SubAssign};

use crate::Vector;
use crate::functions::{Exp, ExpM1, Ln, Ln1p, Sigmoid, Softplus, Sqrt, Tanh};

/// A real number, or several side by side.
///
/// Code over `Real` cannot branch on a value, because lanes may disagree: it computes a
/// [`Mask`](Real::Mask) and calls [`select`](Real::select). Mark such functions `#[inline(always)]`,
/// or wrap their body in [`outlined`](Real::outlined), so that they are compiled with the vector
/// instructions enabled. Closures need the same attribute. Without it they are correct but slow.
pub trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    /// One truth value per lane.
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask> + Not<Output = Self::Mask>;

    /// A constant, in every lane.
    fn splat(value: f64) -> Self;

    /// `self < other`; false for NaN.
    fn less(self, other: Self) -> Self::Mask;

    /// `self <= other`; false for NaN.
    fn less_or_equal(self, other: Self) -> Self::Mask;

    /// `self == other`; false for NaN.
    fn equals(self, other: Self) -> Self::Mask;

    /// Chooses lane by lane. The branch not taken may be NaN.
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;

    /// False only if no lane is set. Use it to skip work whose result would be selected away: a
    /// lane's result must never depend on its neighbours.
    fn any(mask: Self::Mask) -> bool;

    /// Applies a function that brings its own derivative.
    fn apply<F: Unary>(self) -> Self;

    /// Runs `body` out of line with this type's vector instructions enabled. Mark the closure
    /// `#[inline(always)]`. It keeps a large function from being compiled into each of its callers.
    #[inline(always)]
    fn outlined<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    /// `self * factor + addend`, fused where that is fast.
    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }

    /// One step of the chain rule: `self * partial`, but zero wherever `self` is, even if `partial`
    /// is infinite or NaN. A branch that was not taken so contributes nothing to a derivative.
    #[inline(always)]
    fn chain(self, partial: Self) -> Self {
        let zero = Self::splat(0.0);
        Self::select(self.equals(zero), zero, self * partial)
    }

    /// `self * self`.
    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }

    /// `1 / self`.
    #[inline(always)]
    fn recip(self) -> Self {
        Self::splat(1.0) / self
    }

    /// The absolute value. Its derivative at zero is that of the right side.
    #[inline(always)]
    fn abs(self) -> Self {
        Self::select(self.less(Self::splat(0.0)), -self, self)
    }

    /// The greater of the two, or `self` if either is NaN.
    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        Self::select(self.less(other), other, self)
    }

    /// The lesser of the two, or `self` if either is NaN.
    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        Self::select(other.less(self), other, self)
    }

    /// The square root.
    #[inline(always)]
    fn sqrt(self) -> Self {
        self.apply::<Sqrt>()
    }

    /// The exponential.
    #[inline(always)]
    fn exp(self) -> Self {
        self.apply::<Exp>()
    }

    /// `exp(self) - 1`, accurate near zero.
    #[inline(always)]
    fn exp_m1(self) -> Self {
        self.apply::<ExpM1>()
    }

    /// The natural logarithm.
    #[inline(always)]
    fn ln(self) -> Self {
        self.apply::<Ln>()
    }

    /// `ln(1 + self)`, accurate near zero.
    #[inline(always)]
    fn ln_1p(self) -> Self {
        self.apply::<Ln1p>()
    }

    /// `ln(1 + exp(self))`, without overflow.
    #[inline(always)]
    fn softplus(self) -> Self {
        self.apply::<Softplus>()
    }

    /// The logistic function, `1 / (1 + exp(-self))`.
    #[inline(always)]
    fn sigmoid(self) -> Self {
        self.apply::<Sigmoid>()
    }

    /// The hyperbolic tangent.
    #[inline(always)]
    fn tanh(self) -> Self {
        self.apply::<Tanh>()
    }

    /// `ln(sigmoid(self))`.
    #[inline(always)]
    fn log_sigmoid(self) -> Self {
        -(-self).softplus()
    }

    /// `ln(self / (1 - self))`, the inverse of [`sigmoid`](Real::sigmoid).
    #[inline(always)]
    fn logit(self) -> Self {
        // Near one half the ratio is near one, and its distance from one is known exactly.
        let complement = -self + 1.0;
        let low = self.less(Self::splat(0.25));
        Self::select(low, (self / complement).ln(), ((self * 2.0 - 1.0) / complement).ln_1p())
    }

    /// `ln(1 - exp(self))` for `self <= 0`, switching forms at `-ln 2` (Mächler, 2012).
    #[inline(always)]
    fn log_1m_exp(self) -> Self {
        let far = self.less(Self::splat(-std::f64::consts::LN_2));
        Self::select(far, (-self.exp()).ln_1p(), (-self.exp_m1()).ln())
    }

    /// `ln(exp(self) + exp(other))`.
    #[inline(always)]
    fn log_add_exp(self, other: Self) -> Self {
        let swap = self.less(other);
        let (high, low) = (Self::select(swap, other, self), Self::select(swap, self, other));
        // Two equal infinities have no difference.
        let infinite = low.equals(high) & high.abs().equals(Self::splat(f64::INFINITY));
        Self::select(infinite, high, high + (low - high).exp().ln_1p())
    }

    /// `ln(exp(self) - exp(other))` for `self >= other`.
    #[inline(always)]
    fn log_sub_exp(self, other: Self) -> Self {
        let nothing = other.equals(Self::splat(f64::NEG_INFINITY));
        Self::select(nothing, self, self + (other - self).log_1m_exp())
    }
}

/// A function of one variable with a rule for its derivative, so that [`Real::apply`] never
/// differentiates through the approximation that computes it.
pub trait Unary: 'static {
    /// The name that error messages use.
    const NAME: &'static str;

    /// The function itself.
    fn value<V: Vector>(x: V) -> V;

    /// Its derivative at `x`, where it takes `value`.
    fn derivative<R: Real>(x: R, value: R) -> R;
}

/// The polynomial with these coefficients, lowest power first.
///
/// Even and odd powers run as two Horner chains, which halves the wait for each result.
#[inline(always)]
pub fn polynomial<R: Real, const N: usize>(x: R, coefficients: &[f64; N]) -> R {
    const { assert!(N >= 2) };
    let square = x * x;
    let mut chains = [R::splat(0.0); 2];
    chains[(N - 1) % 2] = R::splat(coefficients[N - 1]);
    chains[N % 2] = R::splat(coefficients[N - 2]);
    let mut power = N - 2;
    while power > 0 {
        power -= 1;
        chains[power % 2] = chains[power % 2].mul_add(square, R::splat(coefficients[power]));
    }
    chains[1].mul_add(x, chains[0])
}

/// Derives the operators with an `f64` on the right, and the assigning ones, from the plain four.
macro_rules! derive_operators {
    ([$($generics:tt)*] $type:ty) => {
        $crate::real::derive_operators!(@one [$($generics)*] $type, Add add AddAssign add_assign);
        $crate::real::derive_operators!(@one [$($generics)*] $type, Sub sub SubAssign sub_assign);
        $crate::real::derive_operators!(@one [$($generics)*] $type, Mul mul MulAssign mul_assign);
        $crate::real::derive_operators!(@one [$($generics)*] $type, Div div DivAssign div_assign);
    };
    (@one [$($generics:tt)*] $type:ty, $trait:ident $method:ident $assign_trait:ident $assign:ident) => {
        impl<$($generics)*> std::ops::$trait<f64> for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                std::ops::$trait::$method(self, <Self as $crate::Real>::splat(other))
            }
        }

        impl<$($generics)*> std::ops::$assign_trait for $type {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                *self = std::ops::$trait::$method(*self, other);
            }
        }
    };
}
pub(crate) use derive_operators;
