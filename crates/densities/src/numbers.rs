//! The arguments whose numbers are always known.

use nalgebra::{DMatrix, DVector};
use plausi_math::Argument;

/// An [`Argument`] that is not an expression: a number, slice, array, `Vec`, vector or matrix.
pub trait Numbers: Argument + Send + Sync {
    /// The numbers, by columns.
    #[inline]
    fn elements(&self) -> &[f64] {
        self.numbers().map_or(&[], |(_, elements)| elements)
    }
}

impl Numbers for f64 {}
impl Numbers for [f64] {}
impl<const N: usize> Numbers for [f64; N] {}
impl Numbers for Vec<f64> {}
impl Numbers for DVector<f64> {}
impl Numbers for DMatrix<f64> {}
impl<A: Numbers + ?Sized> Numbers for &A {}
