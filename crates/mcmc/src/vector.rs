//! The loops that run at every step, on the widest registers that the processor has.
//!
//! Every slice here is padded with zeros to a whole number of the widest register, so no loop has a
//! remainder.

use aligned_vec::{AVec, ConstAlign};
use plausi_math::{Level, Task, Vector};

/// The most lanes in any register.
const WIDEST: usize = 8;

/// Storage in which no register straddles two cache lines.
pub(crate) type Buffer = AVec<f64, ConstAlign<64>>;

/// The length of a padded slice of `length` numbers.
#[inline]
pub(crate) fn padded(length: usize) -> usize {
    length.next_multiple_of(WIDEST)
}

pub(crate) fn zeros(length: usize) -> Buffer {
    let mut buffer = Buffer::with_capacity(0, length);
    buffer.resize(length, 0.0);
    buffer
}

pub(crate) fn pad(values: &[f64]) -> Buffer {
    let mut buffer = zeros(padded(values.len()));
    buffer[..values.len()].copy_from_slice(values);
    buffer
}

/// Defines functions whose bodies are generic over the register `V`, which is chosen at run time.
macro_rules! vectorised {
    ($($(#[$documentation:meta])* fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty $body:block)*) => {$(
        $(#[$documentation])*
        #[inline]
        pub(crate) fn $name<'a>($($argument: $type),*) -> $output {
            struct Work<'a> { $($argument: $type),* }
            impl Task for Work<'_> {
                type Output = $output;

                #[inline(always)]
                fn run<V: Vector>(self) -> $output {
                    let Work { $($argument),* } = self;
                    $body
                }
            }
            Level::best().dispatch(Work { $($argument),* })
        }
    )*};
}

#[inline(always)]
fn read<V: Vector>(values: &[f64]) -> impl Iterator<Item = V> {
    values.chunks_exact(V::WIDTH).map(V::load)
}

#[inline(always)]
fn write<V: Vector>(values: &mut [f64]) -> impl Iterator<Item = &mut [f64]> {
    values.chunks_exact_mut(V::WIDTH)
}

vectorised! {
    /// `target += factor * source`.
    fn add_scaled(target: &'a mut [f64], factor: f64, source: &'a [f64]) -> () {
        for (target, source) in write::<V>(target).zip(read::<V>(source)) {
            source.mul_add(V::splat(factor), V::load(target)).store(target);
        }
    }

    /// `momentum += time * gradient + pull * position`. Returns the new momentum's squared length.
    fn kick(momentum: &'a mut [f64], time: f64, gradient: &'a [f64], pull: f64, position: &'a [f64]) -> f64 {
        let mut squares = V::splat(0.0);
        for ((momentum, gradient), position) in write::<V>(momentum).zip(read::<V>(gradient)).zip(read::<V>(position)) {
            let kicked = gradient.mul_add(V::splat(time), position.mul_add(V::splat(pull), V::load(momentum)));
            squares = kicked.mul_add(kicked, squares);
            kicked.store(momentum);
        }
        squares.total()
    }

    /// Turns each pair of coordinates through an angle.
    fn rotate(position: &'a mut [f64], momentum: &'a mut [f64], sine: f64, cosine: f64) -> () {
        for (position, momentum) in write::<V>(position).zip(write::<V>(momentum)) {
            let (y, v) = (V::load(position), V::load(momentum));
            v.mul_add(V::splat(sine), y * cosine).store(position);
            y.mul_add(V::splat(-sine), v * cosine).store(momentum);
        }
    }

    /// `target = offset + scale * source`, elementwise.
    fn affine(target: &'a mut [f64], offset: &'a [f64], scale: &'a [f64], source: &'a [f64]) -> () {
        let terms = read::<V>(offset).zip(read::<V>(scale)).zip(read::<V>(source));
        for (target, ((offset, scale), source)) in write::<V>(target).zip(terms) {
            source.mul_add(scale, offset).store(target);
        }
    }

    /// `target = scale * source`, elementwise. Returns the sum, which is finite only if every term is.
    fn multiply(target: &'a mut [f64], scale: &'a [f64], source: &'a [f64]) -> f64 {
        let mut sum = V::splat(0.0);
        for ((target, scale), source) in write::<V>(target).zip(read::<V>(scale)).zip(read::<V>(source)) {
            let product = scale * source;
            sum += product;
            product.store(target);
        }
        sum.total()
    }

    /// `target = start + matrix * factors`, for padded columns as long as `target`. An empty `start` is zero.
    fn product(target: &'a mut [f64], start: &'a [f64], matrix: &'a [f64], factors: &'a [f64]) -> () {
        let mut row = 0;
        while row < target.len() {
            row += match (target.len() - row) / V::WIDTH {
                1 => rows_of_product::<V, 1>(target, start, matrix, factors, row),
                2 => rows_of_product::<V, 2>(target, start, matrix, factors, row),
                3 => rows_of_product::<V, 3>(target, start, matrix, factors, row),
                _ => rows_of_product::<V, 4>(target, start, matrix, factors, row),
            };
        }
    }

    /// Joins two stretches of a trajectory, each stored as its first momentum, its last, and the sum of
    /// all. Returns whether the whole, or either half with the other's nearest state, has turned back.
    fn join(earlier: [&'a mut [f64]; 3], later: [&'a [f64]; 3]) -> bool {
        let [first, last, sum] = earlier;
        let earlier = read::<V>(first).zip(write::<V>(last)).zip(write::<V>(sum));
        let later = read::<V>(later[0]).zip(read::<V>(later[1])).zip(read::<V>(later[2]));
        let mut products = [V::splat(0.0); 6];
        for (((first, last), sum), ((later_first, later_last), later_sum)) in earlier.zip(later) {
            let (earlier_last, earlier_sum) = (V::load(last), V::load(sum));
            let stretches = [
                (first, earlier_sum + later_sum, later_last),
                (first, earlier_sum + later_first, later_first),
                (earlier_last, earlier_last + later_sum, later_last),
            ];
            for (index, (start, sum, end)) in stretches.into_iter().enumerate() {
                products[2 * index] = start.mul_add(sum, products[2 * index]);
                products[2 * index + 1] = end.mul_add(sum, products[2 * index + 1]);
            }
            later_last.store(last);
            stretches[0].1.store(sum);
        }
        let mut turned = false;
        for product in products {
            turned |= product.total() <= 0.0;
        }
        turned
    }
}

/// Computes `N` registers of [`product`] from `row` on, and returns how many rows that is.
#[inline(always)]
fn rows_of_product<V: Vector, const N: usize>(
    target: &mut [f64],
    start: &[f64],
    matrix: &[f64],
    factors: &[f64],
    row: usize,
) -> usize {
    let (height, rows) = (target.len(), N * V::WIDTH);
    // Even and odd columns have their own sums, so that each waits half as long for the one before.
    let (mut sums, mut others) = ([V::splat(0.0); N], [V::splat(0.0); N]);
    if !start.is_empty() {
        for index in 0..N {
            sums[index] = V::load(&start[row + index * V::WIDTH..]);
        }
    }
    for (column, &factor) in factors.iter().enumerate() {
        let column = &matrix[column * height + row..][..rows];
        for index in 0..N {
            let sum = V::load(&column[index * V::WIDTH..]).mul_add(V::splat(factor), sums[index]);
            (sums[index], others[index]) = (others[index], sum);
        }
    }
    for index in 0..N {
        (sums[index] + others[index]).store(&mut target[row + index * V::WIDTH..]);
    }
    rows
}
