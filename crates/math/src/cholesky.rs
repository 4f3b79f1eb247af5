//! The Cholesky factorisation over any [`Real`], which no matrix library can do for lanes or tangents.

use crate::Real;

/// Replaces a symmetric matrix, stored by columns, with its lower Cholesky factor. Only the lower
/// triangle is read. If the matrix is not positive definite, the factor holds NaN.
///
/// # Panics
/// If `matrix` holds fewer than `size * size` elements.
#[inline(always)]
pub fn cholesky<R: Real>(matrix: &mut [R], size: usize) {
    let zero = R::splat(0.0);
    for pivot in 0..size {
        let (done, rest) = matrix.split_at_mut(pivot * size);
        let (above, column) = rest[..size].split_at_mut(pivot);
        above.fill(zero);
        for earlier in done.chunks_exact(size) {
            let weight = -earlier[pivot];
            for (element, &other) in column.iter_mut().zip(&earlier[pivot..]) {
                *element = other.mul_add(weight, *element);
            }
        }
        let scale = R::select(zero.less(column[0]), column[0], R::splat(f64::NAN)).sqrt().recip();
        for element in column {
            *element *= scale;
        }
    }
}
