//! Products with a constant matrix: `X b` forwards, `X' r` backwards, and `X' W X` for Hessians.

// Plain indices unroll, so that the accumulators stay in registers.
#![allow(clippy::needless_range_loop)]

use plausi_math::{Level, Packed, Task, Vector};

use super::movement::pooled;
use super::sweep::Window;
use crate::data::{PANEL, Panels};

/// The registers of rows that are worked on together.
const TILE: usize = 8;

/// The rows of a tile, in each column of their panel.
#[derive(Clone, Copy)]
struct Tile<'a> {
    panel: &'a [f64],
    height: usize,
    offset: usize,
}

impl<'a> Tile<'a> {
    #[inline(always)]
    fn new<V: Vector>(matrix: &'a Panels, window: Window, index: usize) -> Self {
        let row = window.first * window.lanes + index * TILE * V::WIDTH;
        let (panel, height) = matrix.panel(row - row % PANEL);
        Tile { panel, height, offset: row % PANEL }
    }

    #[inline(always)]
    fn column<V: Vector, const N: usize>(self, index: usize) -> [V; N] {
        let (column, mut registers) =
            (&self.panel[index * self.height + self.offset..][..N * V::WIDTH], [V::splat(0.0); N]);
        for k in 0..N {
            registers[k] = V::load(&column[k * V::WIDTH..]);
        }
        registers
    }
}

/// Runs `$body` with the constant `$name` equal to `$registers`, which is at most [`TILE`].
macro_rules! with_size {
    ($registers:expr, $name:ident => $body:block) => { with_size!($registers, $name => $body; 1 2 3 4 5 6 7) };
    ($registers:expr, $name:ident => $body:block; $($size:literal)*) => {
        match $registers {
            $($size => { const $name: usize = $size; $body })*
            _ => { const $name: usize = TILE; $body }
        }
    };
}

/// `rows = X b`, or with `ADD`, `rows += X b`. The coefficients are spread.
#[inline(always)]
pub(super) fn multiply<R: Packed, const ADD: bool>(
    matrix: &Panels,
    coefficients: &[R],
    rows: &mut [R],
    window: Window,
) {
    R::outlined(
        #[inline(always)]
        move || {
            for (index, rows) in rows[..window.registers::<R>()].chunks_mut(TILE).enumerate() {
                let tile = Tile::new::<R::Vector>(matrix, window, index);
                with_size!(rows.len(), N => {
                    let mut sums = [R::splat(0.0); N];
                    for (index, &coefficient) in coefficients.iter().enumerate() {
                        let column = tile.column::<R::Vector, N>(index);
                        for k in 0..N {
                            sums[k] = coefficient.scale_add(column[k], sums[k]);
                        }
                    }
                    for k in 0..N {
                        rows[k] = if ADD { rows[k] + sums[k] } else { sums[k] };
                    }
                });
            }
        },
    );
}

/// `sums += X' rows`, with each sum left in pieces across its register. The padding of `rows` must be finite.
#[inline(always)]
pub(super) fn add_transposed<R: Packed>(matrix: &Panels, sums: &mut [R], rows: &[R], window: Window) {
    R::outlined(
        #[inline(always)]
        move || {
            for (index, rows) in rows[..window.registers::<R>()].chunks(TILE).enumerate() {
                let tile = Tile::new::<R::Vector>(matrix, window, index);
                with_size!(rows.len(), N => {
                    let mut held = [R::splat(0.0); N];
                    held.copy_from_slice(&rows[..N]);
                    for (index, target) in sums.iter_mut().enumerate() {
                        let (column, mut sum) = (tile.column::<R::Vector, N>(index), *target);
                        for k in 0..N {
                            sum = held[k].scale_add(column[k], sum);
                        }
                        *target = sum;
                    }
                });
            }
        },
    );
}

#[inline(always)]
fn whole(matrix: &Panels) -> Window {
    Window { index: 0, first: 0, rows: matrix.rows, lanes: 1 }
}

#[inline(always)]
pub(super) fn wide_forward<R: Packed>(transposed: &Panels, coefficients: &mut [R], result: &mut [R]) {
    let last = coefficients.len() - 1;
    coefficients[last] = coefficients[last].keep_first(transposed.rows - last * R::Vector::WIDTH);
    result.fill(R::splat(0.0));
    add_transposed(transposed, result, coefficients, whole(transposed));
    for sum in result {
        *sum = pooled(*sum, 1);
    }
}

#[inline(always)]
pub(super) fn wide_back<R: Packed>(transposed: &Panels, coefficients: &mut [R], adjoint: &mut [R]) {
    for share in adjoint.iter_mut() {
        *share = pooled(*share, 1);
    }
    multiply::<R, true>(transposed, adjoint, coefficients, whole(transposed));
    // An infinite adjoint would leave NaN in the padding, which must stay zero.
    let last = coefficients.len() - 1;
    coefficients[last] = coefficients[last].keep_first(transposed.rows - last * R::Vector::WIDTH);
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
