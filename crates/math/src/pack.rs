//! A SIMD register as a [`Real`], over pulp's instruction sets.

// A constant must be made without a pulp token in hand, so `Instructions::token` conjures one.
#![allow(unsafe_code)]

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

use crate::level::Set;
use crate::real::derive_operators;
use crate::vector::one_plane;
use crate::{Level, Real, Unary, Vector, elementary};

/// An instruction set, with the few operations that pulp does not offer for all of them.
pub(crate) trait Instructions: Simd {
    const SET: Set;

    /// Sound because `Pack` is private and enters generic code only in `Level::dispatch`, and a
    /// `Level` exists only for a set that the processor has.
    fn token() -> Self;

    fn enter<T>(body: impl FnOnce() -> T) -> T;

    #[inline(always)]
    fn any(mask: Self::m64s) -> bool {
        Self::token().first_true_m64s(mask) < Self::F64_LANES
    }

    /// Combines two masks with a bitwise operation. pulp's own forms for masks and floats lack
    /// `inline(always)`, and cost several times the whole formula when the compiler leaves them out of line.
    #[inline(always)]
    fn combine(a: Self::m64s, b: Self::m64s, operation: Bitwise) -> Self::m64s {
        let bits = operation.apply::<Self>(bytemuck::cast(a), bytemuck::cast(b));
        const { assert!(size_of::<Self::m64s>() == size_of::<Self::u64s>()) };
        // SAFETY: the sizes agree, and lanes of all ones or all zeros combine to such lanes.
        unsafe { std::mem::transmute_copy(&bits) }
    }

    /// `x * 2^power`, for a whole `power` between -2044 and 2046.
    #[inline(always)]
    fn scale(x: Pack<Self>, power: Pack<Self>) -> Pack<Self> {
        // Two factors, as one cannot reach the subnormals or the top binade.
        let half = (power * 0.5).round();
        x * half.power_of_two() * (power - half).power_of_two()
    }

    /// The mantissa in [1, 2) and the exponent of a positive, finite `x`.
    #[inline(always)]
    fn split(x: Pack<Self>) -> (Pack<Self>, Pack<Self>) {
        let simd = Self::token();
        let subnormal = x.less(Pack::splat(f64::MIN_POSITIVE));
        let x = Pack::select(subnormal, x * (1u64 << 54) as f64, x);
        let fraction = x.with_bits(Bitwise::And, (1 << 52) - 1);
        let field = x.with_bits(Bitwise::And, f64::INFINITY.to_bits());
        let units = simd.wrapping_dyn_shr_u32s(bytemuck::cast(field.0), simd.splat_u32s(20));
        let biased = Pack::<Self>(bytemuck::cast(units)).with_bits(Bitwise::Or, UNITS_AT_BIT_32.to_bits());
        let bias = Pack::select(subnormal, Pack::splat(1077.0), Pack::splat(1023.0));
        (fraction.with_bits(Bitwise::Or, 1f64.to_bits()), biased - UNITS_AT_BIT_32 - bias)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Bitwise {
    And,
    Or,
    Xor,
}

impl Bitwise {
    #[inline(always)]
    fn apply<S: Instructions>(self, a: S::u64s, b: S::u64s) -> S::u64s {
        match self {
            Bitwise::And => S::token().and_u64s(a, b),
            Bitwise::Or => S::token().or_u64s(a, b),
            Bitwise::Xor => S::token().xor_u64s(a, b),
        }
    }
}

const SIGN: u64 = 1 << 63;

/// Added to a small whole number, this puts its units at bit 32, where a 32-bit shift can move them
/// to and from the exponent field. pulp has no portable 64-bit shift.
const UNITS_AT_BIT_32: f64 = (1u64 << 20) as f64;

macro_rules! instructions {
    ($type:ty, $set:ident, { $($overrides:item)* }) => {
        impl Instructions for $type {
            const SET: Set = Set::$set;

            #[inline(always)]
            fn token() -> Self {
                // SAFETY: see `Instructions::token`.
                unsafe { Self::new_unchecked() }
            }

            #[inline(always)]
            fn enter<T>(body: impl FnOnce() -> T) -> T {
                Self::token().vectorize(body)
            }

            $($overrides)*
        }
    };
}

#[cfg(target_arch = "aarch64")]
instructions!(pulp::aarch64::Neon, Neon, {});

#[cfg(target_arch = "x86_64")]
instructions!(pulp::x86::V3, Avx2, {
    #[inline(always)]
    fn any(mask: Self::m64s) -> bool {
        Self::token().avx._mm256_movemask_pd(bytemuck::cast(mask)) != 0
    }
});

#[cfg(target_arch = "x86_64")]
instructions!(pulp::x86::V4, Avx512, {
    #[inline(always)]
    fn any(mask: Self::m64s) -> bool {
        mask.0 != 0
    }

    #[inline(always)]
    fn combine(a: Self::m64s, b: Self::m64s, operation: Bitwise) -> Self::m64s {
        pulp::b8(match operation {
            Bitwise::And => a.0 & b.0,
            Bitwise::Or => a.0 | b.0,
            Bitwise::Xor => a.0 ^ b.0,
        })
    }

    #[inline(always)]
    fn scale(x: Pack<Self>, power: Pack<Self>) -> Pack<Self> {
        use bytemuck::cast;
        Pack(cast(Self::token().avx512f._mm512_scalef_pd(cast(x.0), cast(power.0))))
    }

    #[inline(always)]
    fn split(x: Pack<Self>) -> (Pack<Self>, Pack<Self>) {
        use bytemuck::cast;
        use std::arch::x86_64::{_MM_MANT_NORM_1_2, _MM_MANT_SIGN_SRC};
        let simd = Self::token().avx512f;
        let mantissa = simd._mm512_getmant_pd::<_MM_MANT_NORM_1_2, _MM_MANT_SIGN_SRC>(cast(x.0));
        (Pack(cast(mantissa)), Pack(cast(simd._mm512_getexp_pd(cast(x.0)))))
    }
});

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Pack<S: Simd>(S::f64s);

// SAFETY: the one field is `Pod`.
unsafe impl<S: Simd> Zeroable for Pack<S> {}
// SAFETY: the one field is `Pod`.
unsafe impl<S: Simd> Pod for Pack<S> {}

#[derive(Clone, Copy)]
pub(crate) struct Mask<S: Simd>(S::m64s);

impl<S: Instructions> Pack<S> {
    /// The nearest whole number, for sizes below 2^51.
    #[inline(always)]
    pub(crate) fn round(self) -> Self {
        const NO_FRACTION: f64 = (3u64 << 51) as f64;
        self + NO_FRACTION - NO_FRACTION
    }

    #[inline(always)]
    fn with_bits(self, operation: Bitwise, bits: u64) -> Self {
        Pack(bytemuck::cast(operation.apply::<S>(bytemuck::cast(self.0), S::token().splat_u64s(bits))))
    }

    #[inline(always)]
    fn power_of_two(self) -> Self {
        let simd = S::token();
        let biased = self + (UNITS_AT_BIT_32 + 1023.0);
        Pack(bytemuck::cast(simd.wrapping_dyn_shl_u32s(bytemuck::cast(biased.0), simd.splat_u32s(20))))
    }
}

macro_rules! operators {
    ($($type:ident: $trait:ident $method:ident |$a:ident $(, $b:ident)?| $result:expr;)*) => {$(
        impl<S: Instructions> $trait for $type<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self $(, $b: Self)?) -> Self {
                let $a = self;
                $result
            }
        }
    )*};
}

operators! {
    Pack: Add add |a, b| Pack(S::token().add_f64s(a.0, b.0));
    Pack: Sub sub |a, b| Pack(S::token().sub_f64s(a.0, b.0));
    Pack: Mul mul |a, b| Pack(S::token().mul_f64s(a.0, b.0));
    Pack: Div div |a, b| Pack(S::token().div_f64s(a.0, b.0));
    Pack: Neg neg |a| a.with_bits(Bitwise::Xor, SIGN);
    Mask: BitAnd bitand |a, b| Mask(S::combine(a.0, b.0, Bitwise::And));
    Mask: BitOr bitor |a, b| Mask(S::combine(a.0, b.0, Bitwise::Or));
    Mask: Not not |a| Mask(S::combine(a.0, Pack::<S>::splat(0.0).equals(Pack::splat(0.0)).0, Bitwise::Xor));
}
derive_operators!([S: Instructions] Pack<S>);
one_plane!([S: Instructions] Pack<S>);

impl<S: Instructions> Real for Pack<S> {
    type Mask = Mask<S>;

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Pack(S::token().splat_f64s(value))
    }

    #[inline(always)]
    fn less(self, other: Self) -> Mask<S> {
        Mask(S::token().less_than_f64s(self.0, other.0))
    }

    #[inline(always)]
    fn less_or_equal(self, other: Self) -> Mask<S> {
        Mask(S::token().less_than_or_equal_f64s(self.0, other.0))
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Mask<S> {
        Mask(S::token().equal_f64s(self.0, other.0))
    }

    #[inline(always)]
    fn select(mask: Mask<S>, if_true: Self, if_false: Self) -> Self {
        Pack(bytemuck::cast(S::token().select_u64s(
            mask.0,
            bytemuck::cast(if_true.0),
            bytemuck::cast(if_false.0),
        )))
    }

    #[inline(always)]
    fn any(mask: Mask<S>) -> bool {
        S::any(mask.0)
    }

    #[inline(always)]
    fn apply<F: Unary>(self) -> Self {
        F::value(self)
    }

    #[inline(never)]
    fn outlined<T>(body: impl FnOnce() -> T) -> T {
        S::enter(body)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Pack(S::token().mul_add_f64s(self.0, factor.0, addend.0))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.with_bits(Bitwise::And, !SIGN)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Pack(S::token().sqrt_f64s(self.0))
    }

    #[inline(always)]
    fn exp(self) -> Self {
        elementary::exp(self)
    }

    #[inline(always)]
    fn exp_m1(self) -> Self {
        elementary::exp_m1(self)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        elementary::ln(self)
    }

    #[inline(always)]
    fn ln_1p(self) -> Self {
        elementary::ln_1p(self)
    }
}

impl<S: Instructions> Vector for Pack<S> {
    const WIDTH: usize = S::F64_LANES;

    #[inline(always)]
    fn level() -> Level {
        Level(S::SET)
    }
}
