//! Forward-mode differentiation.

use std::ops::{Add, Div, Mul, Neg, Sub};

use bytemuck::{Pod, Zeroable};

use crate::real::derive_operators;
use crate::{Real, Unary};

/// A value with its derivative along one direction. Running a gradient on dual numbers gives an
/// exact Hessian-vector product.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Dual<R> {
    /// The value.
    pub value: R,
    /// Its derivative.
    pub tangent: R,
}

// SAFETY: two `Pod` fields of one type leave no padding.
#[allow(unsafe_code)]
unsafe impl<R: Pod> Zeroable for Dual<R> {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl<R: Pod> Pod for Dual<R> {}

impl<R: Real> Dual<R> {
    /// A value that does not move.
    #[inline(always)]
    pub fn constant(value: R) -> Self {
        Dual { value, tangent: R::splat(0.0) }
    }

    /// The variable to differentiate by.
    #[inline(always)]
    pub fn variable(value: R) -> Self {
        Dual { value, tangent: R::splat(1.0) }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident $(, $b:ident)?| $result:expr;)*) => {$(
        impl<R: Real> $trait for Dual<R> {
            type Output = Self;

            #[inline(always)]
            fn $method(self $(, $b: Self)?) -> Self {
                let $a = self;
                let (value, tangent) = $result;
                Dual { value, tangent }
            }
        }
    )*};
}

operators! {
    Neg neg |a| (-a.value, -a.tangent);
    Add add |a, b| (a.value + b.value, a.tangent + b.tangent);
    Sub sub |a, b| (a.value - b.value, a.tangent - b.tangent);
    Mul mul |a, b| (a.value * b.value, a.tangent.chain(b.value) + b.tangent.chain(a.value));
    Div div |a, b| {
        let quotient = a.value / b.value;
        let (numerator, zero) = (a.tangent - b.tangent.chain(quotient), R::splat(0.0));
        // The reciprocal of a tiny divisor overflows where the quotient need not.
        let tangent = numerator / b.value;
        (quotient, R::select(b.value.equals(zero), numerator.chain(R::splat(f64::INFINITY)), tangent))
    };
}
derive_operators!([R: Real] Dual<R>);

impl<R: Real> Real for Dual<R> {
    type Mask = R::Mask;

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Dual::constant(R::splat(value))
    }

    #[inline(always)]
    fn less(self, other: Self) -> R::Mask {
        self.value.less(other.value)
    }

    #[inline(always)]
    fn less_or_equal(self, other: Self) -> R::Mask {
        self.value.less_or_equal(other.value)
    }

    #[inline(always)]
    fn equals(self, other: Self) -> R::Mask {
        self.value.equals(other.value)
    }

    #[inline(always)]
    fn select(mask: R::Mask, if_true: Self, if_false: Self) -> Self {
        Dual {
            value: R::select(mask, if_true.value, if_false.value),
            tangent: R::select(mask, if_true.tangent, if_false.tangent),
        }
    }

    #[inline(always)]
    fn any(mask: R::Mask) -> bool {
        R::any(mask)
    }

    #[inline(always)]
    fn apply<F: Unary>(self) -> Self {
        // One copy per function: second derivatives are rare next to gradients, and their code is large.
        R::outlined(
            #[inline(always)]
            move || {
                let value = self.value.apply::<F>();
                Dual { value, tangent: self.tangent.chain(F::derivative(self.value, value)) }
            },
        )
    }

    #[inline(always)]
    fn outlined<T>(body: impl FnOnce() -> T) -> T {
        R::outlined(body)
    }

    // A zero value can still have a tangent, so each part is guarded on its own.
    #[inline(always)]
    fn chain(self, partial: Self) -> Self {
        Dual {
            value: self.value.chain(partial.value),
            tangent: self.tangent.chain(partial.value) + self.value.chain(partial.tangent),
        }
    }
}
