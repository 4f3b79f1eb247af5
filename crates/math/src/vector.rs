//! Numbers that live in plain memory: a register of lanes, with or without tangents.

use std::cell::Cell;

use bytemuck::Pod;

use crate::{Dual, Level, Real, Unary};

/// A register of `f64` lanes. `f64` itself is the register of one lane; the wider ones can only be
/// named as the type parameter of a [`Task`](crate::Task).
pub trait Vector: Packed<Vector = Self> {
    /// The number of lanes.
    const WIDTH: usize;

    /// The instruction set that this type needs.
    fn level() -> Level;

    /// The lanes, in order.
    #[inline(always)]
    fn lanes(&self) -> &[f64] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }

    /// The lanes, to write to.
    #[inline(always)]
    fn lanes_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(std::slice::from_mut(self))
    }

    /// The mask of the first `count` lanes.
    #[inline(always)]
    fn first(count: usize) -> Self::Mask {
        Self::load(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]).less(Self::splat(count as f64))
    }

    /// The sum of the lanes.
    #[inline(always)]
    fn total(mut self) -> f64 {
        let lanes = self.lanes_mut();
        let mut half = Self::WIDTH / 2;
        while half > 0 {
            for lane in 0..half {
                lanes[lane] += lanes[lane + half];
            }
            half /= 2;
        }
        lanes[0]
    }

    /// Applies a scalar function to each lane, for what has no vector form.
    #[inline(always)]
    fn each(mut self, function: impl Fn(f64) -> f64) -> Self {
        for lane in self.lanes_mut() {
            *lane = function(*lane);
        }
        self
    }
}

/// A [`Vector`], or a [`Dual`] of one: what kernels and graphs compute with.
///
/// In memory it is one plane of values, then for a dual number one plane of tangents.
pub trait Packed: Real + Pod + Send + Sync {
    /// The register that makes up each plane.
    type Vector: Vector;

    /// One, or two for a dual number.
    const PLANES: usize;

    /// The number of `f64` that it takes in memory.
    const SIZE: usize = Self::PLANES * Self::Vector::WIDTH;

    /// A register as a constant.
    fn lift(vector: Self::Vector) -> Self;

    /// Applies a linear map to every plane.
    fn map_planes(self, map: impl Fn(Self::Vector) -> Self::Vector) -> Self;

    /// `self * factor + addend` for a constant `factor`.
    fn scale_add(self, factor: Self::Vector, addend: Self) -> Self;

    /// Zeroes all lanes but the first `count`.
    #[inline(always)]
    fn keep_first(self, count: usize) -> Self {
        let (mask, zero) = (Self::Vector::first(count), Self::Vector::splat(0.0));
        self.map_planes(
            #[inline(always)]
            |plane| Self::Vector::select(mask, plane, zero),
        )
    }

    /// Reads from the start of a slice of any alignment.
    ///
    /// # Panics
    /// If the slice is shorter than [`SIZE`](Packed::SIZE).
    #[inline(always)]
    fn load(source: &[f64]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&source[..Self::SIZE]))
    }

    /// Writes to the start of a slice of any alignment.
    ///
    /// # Panics
    /// If the slice is shorter than [`SIZE`](Packed::SIZE).
    #[inline(always)]
    fn store(self, target: &mut [f64]) {
        self.set(Cell::from_mut(target).as_slice_of_cells());
    }

    /// [`load`](Packed::load), from shared cells.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn get(source: &[Cell<f64>]) -> Self {
        let source = &source[..size_of::<Self>().div_ceil(8)];
        // SAFETY: the slice covers `Self`, which is valid for any bits. Reading cell by cell would
        // leave it to the optimiser to find the one vector load.
        unsafe { source.as_ptr().cast::<Self>().read_unaligned() }
    }

    /// [`store`](Packed::store), to shared cells.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn set(self, target: &[Cell<f64>]) {
        let target = &target[..size_of::<Self>().div_ceil(8)];
        // SAFETY: the slice covers `Self`, which has no padding, and cells may be written through a
        // shared reference.
        unsafe { target.as_ptr().cast::<Self>().cast_mut().write_unaligned(self) }
    }
}

/// The scalar path. Its elementary functions are the platform's, whose tables and branches beat a
/// branch-free polynomial when there is only one lane.
impl Real for f64 {
    type Mask = bool;

    #[inline(always)]
    fn splat(value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn less(self, other: f64) -> bool {
        self < other
    }

    #[inline(always)]
    fn less_or_equal(self, other: f64) -> bool {
        self <= other
    }

    #[inline(always)]
    fn equals(self, other: f64) -> bool {
        self == other
    }

    #[inline(always)]
    fn select(mask: bool, if_true: f64, if_false: f64) -> f64 {
        if mask { if_true } else { if_false }
    }

    #[inline(always)]
    fn any(mask: bool) -> bool {
        mask
    }

    #[inline(always)]
    fn apply<F: Unary>(self) -> f64 {
        F::value(self)
    }

    #[inline(never)]
    fn outlined<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    #[inline(always)]
    fn abs(self) -> f64 {
        f64::abs(self)
    }

    #[inline(always)]
    fn sqrt(self) -> f64 {
        f64::sqrt(self)
    }

    #[inline(always)]
    fn exp(self) -> f64 {
        f64::exp(self)
    }

    #[inline(always)]
    fn exp_m1(self) -> f64 {
        f64::exp_m1(self)
    }

    #[inline(always)]
    fn ln(self) -> f64 {
        f64::ln(self)
    }

    #[inline(always)]
    fn ln_1p(self) -> f64 {
        f64::ln_1p(self)
    }
}

impl Vector for f64 {
    const WIDTH: usize = 1;

    #[inline(always)]
    fn level() -> Level {
        Level::SCALAR
    }
}

impl<V: Vector> Packed for Dual<V> {
    type Vector = V;
    const PLANES: usize = 2;

    #[inline(always)]
    fn lift(vector: V) -> Self {
        Dual::constant(vector)
    }

    #[inline(always)]
    fn map_planes(self, map: impl Fn(V) -> V) -> Self {
        Dual { value: map(self.value), tangent: map(self.tangent) }
    }

    #[inline(always)]
    fn scale_add(self, factor: V, addend: Self) -> Self {
        Dual {
            value: self.value.mul_add(factor, addend.value),
            tangent: self.tangent.mul_add(factor, addend.tangent),
        }
    }
}

macro_rules! one_plane {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> $crate::Packed for $type {
            type Vector = Self;
            const PLANES: usize = 1;

            #[inline(always)]
            fn lift(vector: Self) -> Self {
                vector
            }

            #[inline(always)]
            fn map_planes(self, map: impl Fn(Self) -> Self) -> Self {
                map(self)
            }

            #[inline(always)]
            fn scale_add(self, factor: Self, addend: Self) -> Self {
                $crate::Real::mul_add(self, factor, addend)
            }
        }
    };
}
pub(crate) use one_plane;

one_plane!([] f64);
