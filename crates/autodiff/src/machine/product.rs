//! Products with a constant matrix: `X b` forwards, `X' r` backwards, and `X' W X` for Hessians.

// Plain indices unroll, so that the accumulators stay in registers.
#![allow(clippy::needless_range_loop)]

use plausi_math::{Level, Packed, Task, Vector};

use super::sweep::Window;
use crate::data::{PANEL, Panels};

/// The registers of rows that are worked on together.
const TILE: usize = 8;

/// Calls `$function` for each tile of the window: the panel, its height, the tile's offset in each
/// column, and its registers among the `$rows`.
macro_rules! for_each_tile {
    ($matrix:expr, $window:expr, $rows:ident.$chunks:ident, $function:ident($other:expr)) => {{
        let (width, first) = (R::Vector::WIDTH, $window.first * $window.lanes);
        for (index, tile) in $rows[..$window.registers::<R>()].$chunks(TILE).enumerate() {
            let row = first + index * TILE * width;
            let ((panel, height), offset) = ($matrix.panel(row - row % PANEL), row % PANEL);
            for_each_tile!(@sized tile, $function(panel, height, offset, $other), 1 2 3 4 5 6 7);
        }
    }};
    (@sized $tile:ident, $function:ident($panel:expr, $height:expr, $offset:expr, $other:expr), $($size:literal)*) => {
        match $tile.len() {
            $($size => $function::<R, $size>($panel, $height, $offset, $other, $tile),)*
            _ => $function::<R, TILE>($panel, $height, $offset, $other, $tile),
        }
    };
}

#[inline(always)]
pub(super) fn forward<R: Packed>(matrix: &Panels, coefficients: &[R], result: &mut [R], window: Window) {
    R::outlined(
        #[inline(always)]
        move || for_each_tile!(matrix, window, result.chunks_mut, multiply(coefficients)),
    );
}

#[inline(always)]
pub(super) fn back<R: Packed>(matrix: &Panels, coefficients: &mut [R], adjoint: &[R], window: Window) {
    R::outlined(
        #[inline(always)]
        move || for_each_tile!(matrix, window, adjoint.chunks, multiply_back(coefficients)),
    );
}

#[inline(always)]
fn multiply<R: Packed, const N: usize>(
    panel: &[f64],
    height: usize,
    offset: usize,
    coefficients: &[R],
    result: &mut [R],
) {
    let width = R::Vector::WIDTH;
    let mut sums = [R::splat(0.0); N];
    for (index, &coefficient) in coefficients.iter().enumerate() {
        let column = &panel[index * height + offset..][..N * width];
        for k in 0..N {
            sums[k] = coefficient.scale_add(R::Vector::load(&column[k * width..]), sums[k]);
        }
    }
    result[..N].copy_from_slice(&sums);
}

#[inline(always)]
fn multiply_back<R: Packed, const N: usize>(
    panel: &[f64],
    height: usize,
    offset: usize,
    coefficients: &mut [R],
    adjoint: &[R],
) {
    let width = R::Vector::WIDTH;
    let mut residuals = [R::splat(0.0); N];
    residuals.copy_from_slice(&adjoint[..N]);
    for (index, coefficient) in coefficients.iter_mut().enumerate() {
        let column = &panel[index * height + offset..][..N * width];
        let mut sum = *coefficient;
        for k in 0..N {
            sum = residuals[k].scale_add(R::Vector::load(&column[k * width..]), sum);
        }
        *coefficient = sum;
    }
}

/// `X' diag(weights) X[:, chosen]`, by columns.
pub(crate) fn weighted_cross_products(matrix: &Panels, weights: &[f64], chosen: &[usize]) -> Vec<f64> {
    let mut products = vec![0.0; matrix.columns * chosen.len()];
    // With every column chosen in order, the upper triangle follows from the lower.
    let symmetric = chosen.iter().copied().eq(0..matrix.columns);
    Level::best().dispatch(CrossProducts { matrix, weights, chosen, symmetric, products: &mut products });
    for column in (0..chosen.len()).filter(|_| symmetric) {
        (0..column).for_each(|row| {
            products[row + column * matrix.columns] = products[column + row * matrix.columns]
        });
    }
    products
}

struct CrossProducts<'a> {
    matrix: &'a Panels,
    weights: &'a [f64],
    chosen: &'a [usize],
    symmetric: bool,
    products: &'a mut [f64],
}

/// The rows that are multiplied between two horizontal sums.
const BAND: usize = 8 * PANEL;
/// The columns on each side of a square of accumulators.
const SIDE: usize = 4;

impl Task for CrossProducts<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let CrossProducts { matrix, weights, chosen, symmetric, products } = self;
        let (columns, per_band, zero) = (matrix.columns, BAND / V::WIDTH, V::splat(0.0));
        let mut weighted = vec![[zero; SIDE]; per_band * chosen.len().div_ceil(SIDE)];
        for band in (0..matrix.rows).step_by(BAND) {
            let firsts = (band..matrix.rows.min(band + BAND)).step_by(PANEL);
            for first in firsts.clone() {
                let ((panel, height), mut padded) = (matrix.panel(first), [0.0; PANEL]);
                let count = PANEL.min(matrix.rows - first);
                padded[..count].copy_from_slice(&weights[first..][..count]);
                for (place, &column) in chosen.iter().enumerate() {
                    let target = &mut weighted[place / SIDE * per_band + (first - band) / V::WIDTH..];
                    for (target, at) in target.iter_mut().zip((0..height).step_by(V::WIDTH)) {
                        target[place % SIDE] =
                            V::load(&panel[column * height + at..]) * V::load(&padded[at..]);
                    }
                }
            }
            for left in (0..columns).step_by(SIDE) {
                for right in (0..if symmetric { left + 1 } else { chosen.len() }).step_by(SIDE) {
                    let mut sums = [[zero; SIDE]; SIDE];
                    for first in firsts.clone() {
                        let (panel, height) = matrix.panel(first);
                        let weighted = &weighted[right / SIDE * per_band + (first - band) / V::WIDTH..];
                        let mut sources: [&[f64]; SIDE] = Default::default();
                        for i in 0..SIDE {
                            sources[i] = &panel[(left + i).min(columns - 1) * height..][..height];
                        }
                        for (step, weighted) in weighted[..height / V::WIDTH].iter().enumerate() {
                            for i in 0..SIDE {
                                let x = V::load(&sources[i][step * V::WIDTH..]);
                                for j in 0..SIDE {
                                    sums[i][j] = x.mul_add(weighted[j], sums[i][j]);
                                }
                            }
                        }
                    }
                    for i in 0..SIDE {
                        for j in 0..SIDE {
                            if left + i < columns && right + j < chosen.len() {
                                products[left + i + (right + j) * columns] += sums[i][j].total();
                            }
                        }
                    }
                }
            }
        }
    }
}
