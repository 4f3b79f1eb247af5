//! An elementwise formula, and its compiled form behind one `dyn`.

use std::any::Any;
use std::cell::Cell;
use std::marker::PhantomData;

use crate::{Dual, Level, Packed, Real, Task, Unary, Vector};

/// The most arguments that a [`Formula`] can take.
pub const MAX_ARITY: usize = 6;

/// A function of `N` numbers with its partial derivatives. For a density the variate comes first.
///
/// Mark every method `#[inline(always)]`.
pub trait Formula<const N: usize>: 'static {
    /// The name that error messages use.
    const NAME: &'static str;

    /// The arguments that [`prepare`](Formula::prepare) reads. When those are the same for all
    /// rows, it runs once per block.
    const PREPARED_FROM: [bool; N] = [false; N];

    /// The arguments that the value depends on.
    const USES: [bool; N] = [true; N];

    /// False for a long iteration that is only compiled for one lane, and run lane by lane.
    const VECTORISED: bool = true;

    /// True if [`summand`](Formula::summand) is overridden.
    const DEFERS_LOG: bool = false;

    /// Work that rows can share.
    type Prepared<R: Real>: Copy;

    /// Does the shared work.
    fn prepare<R: Real>(arguments: [R; N]) -> Self::Prepared<R>;

    /// The value, and its partial derivative in each argument.
    fn eval<R: Real>(arguments: [R; N], prepared: Self::Prepared<R>) -> (R, [R; N]);

    /// `(rest, excess, partials)`, where the value is `rest - ln(1 + excess)` and `excess` lies in
    /// [0, 1]. A sum over rows then multiplies, and takes one logarithm for many.
    #[inline(always)]
    fn summand<R: Real>(arguments: [R; N], prepared: Self::Prepared<R>) -> (R, R, [R; N]) {
        let (value, partials) = Self::eval(arguments, prepared);
        (value, R::splat(0.0), partials)
    }

    /// Cheaper formulas of the same arguments that add up to this one, for use in sums. A graph
    /// evaluates a part that [uses](Formula::USES) only data just once, and one that uses only
    /// scalars once for all rows.
    fn parts() -> &'static [&'static dyn Kernel] {
        &[]
    }

    /// [`prepare`](Formula::prepare), then [`eval`](Formula::eval).
    #[inline(always)]
    fn at<R: Real>(arguments: [R; N]) -> (R, [R; N]) {
        Self::eval(arguments, Self::prepare(arguments))
    }
}

/// A [`Formula`] compiled for every instruction set, with and without tangents.
pub trait Kernel: Any + Send + Sync {
    /// See [`Formula::NAME`].
    fn name(&self) -> &'static str;

    /// See [`Formula::USES`]. Its length is the number of arguments.
    fn uses(&self) -> &'static [bool];

    /// See [`Formula::parts`].
    fn parts(&self) -> &'static [&'static dyn Kernel];

    /// Evaluates one block. [`slice::evaluate`](crate::slice::evaluate) is the way in for plain slices.
    ///
    /// # Panics
    /// If a slice is shorter than the call says.
    fn run(&self, call: &Call<'_>);
}

impl PartialEq for dyn Kernel {
    fn eq(&self, other: &Self) -> bool {
        // A kernel with no fields has no address of its own.
        Any::type_id(self) == Any::type_id(other)
            && (size_of_val(self) == 0 || std::ptr::addr_eq(self, other))
    }
}

/// One block of work for a [`Kernel`]. Every slice holds whole [`Packed`] numbers.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The register that the slices are laid out for.
    pub level: Level,
    /// Whether the numbers are [`Dual`].
    pub dual: bool,
    /// The number of lanes that count. The last register may be partly padding.
    pub length: usize,
    /// The arguments. One that holds a single register is repeated.
    pub arguments: &'a [&'a [f64]],
    /// Whether values are wanted one by one, or summed.
    pub output: Output,
    /// Where the values go.
    pub values: &'a [Cell<f64>],
    /// Where the partial derivatives go, per argument. One that is empty or absent is not wanted.
    pub partials: &'a [&'a [Cell<f64>]],
}

/// What a [`Call`] does with its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Overwrite the values and partials, register by register.
    Each,
    /// Add all values, lane by lane, to one register. Add each partial to its slice, which is as
    /// long as its argument.
    Sum,
}

/// The [`Kernel`] of a [`Formula`].
///
/// Name it in a function that is not generic, in the crate that defines the formula. It is then
/// compiled once, there, and not in each crate that uses it.
pub struct Erased<F, const N: usize>(PhantomData<fn() -> F>);

impl<F: Formula<N>, const N: usize> Erased<F, N> {
    /// The kernel.
    pub const KERNEL: &'static dyn Kernel = &Erased::<F, N>(PhantomData);
}

impl<F: Formula<N>, const N: usize> Kernel for Erased<F, N> {
    fn name(&self) -> &'static str {
        F::NAME
    }

    fn uses(&self) -> &'static [bool] {
        const { &F::USES }
    }

    fn parts(&self) -> &'static [&'static dyn Kernel] {
        F::parts()
    }

    fn run(&self, call: &Call<'_>) {
        const { assert!(N <= MAX_ARITY) };
        let block = Block::<F, N>(call, PhantomData);
        if const { F::VECTORISED } {
            call.level.dispatch(block);
        } else if call.level == Level::SCALAR {
            block.run::<f64>();
        } else {
            run_by_lane(self, call);
        }
    }
}

struct Block<'a, F, const N: usize>(&'a Call<'a>, PhantomData<F>);

impl<F: Formula<N>, const N: usize> Task for Block<'_, F, N> {
    type Output = ();

    // Each line below compiles the formula again, so only the hot cases get a loop of their own.
    #[inline(always)]
    fn run<V: Vector>(self) {
        let call = self.0;
        let summed = call.output == Output::Sum;
        if call.dual {
            rows::<Dual<V>, F, N, false>(call, summed, true);
        } else if const { V::WIDTH == 1 } {
            rows::<V, F, N, false>(call, summed, true);
        } else if summed {
            rows::<V, F, N, true>(call, true, true);
        } else if call.partials.is_empty() {
            rows::<V, F, N, false>(call, false, false);
        } else {
            rows::<V, F, N, false>(call, false, true);
        }
    }
}

/// A product of this many factors between one and two cannot overflow.
const FACTORS_PER_LOG: usize = 512;

#[inline(always)]
#[allow(clippy::needless_range_loop)] // Plain indices unroll, and keep iterator calls out of the vector code.
fn rows<R: Packed, F: Formula<N>, const N: usize, const DEFER: bool>(
    call: &Call<'_>,
    summed: bool,
    with_partials: bool,
) {
    let width = R::Vector::WIDTH;
    let count = call.length.div_ceil(width);
    let mut sources: [&[f64]; N] = [&[]; N];
    let mut targets: [&[Cell<f64>]; N] = [&[]; N];
    let mut strides = [0; N];
    let mut hoisted = true;
    for k in 0..N {
        sources[k] = call.arguments[k];
        targets[k] = call.partials.get(k).copied().unwrap_or_default();
        if sources[k].len() > R::SIZE {
            strides[k] = R::SIZE;
            hoisted &= !F::PREPARED_FROM[k];
        }
        assert!(
            sources[k].len() >= count.saturating_sub(1).saturating_mul(strides[k]).saturating_add(R::SIZE)
        );
    }

    let zero = R::splat(0.0);
    let (mut total, mut excess, mut repeated) = (zero, zero, [zero; N]);
    let mut row = 0;
    while row < count {
        let prepared = F::prepare(load::<R, N>(&sources, &strides, row));
        let end = if hoisted { count.min(row + FACTORS_PER_LOG) } else { row + 1 };
        while row < end {
            let arguments = load::<R, N>(&sources, &strides, row);
            let (mut value, mut factor, mut partials) = if const { DEFER && F::DEFERS_LOG } {
                F::summand(arguments, prepared)
            } else {
                let (value, partials) = F::eval(arguments, prepared);
                (value, zero, partials)
            };
            let at = row * R::SIZE;
            if summed {
                let left = call.length - row * width;
                if left < width {
                    (value, factor) = (value.keep_first(left), factor.keep_first(left));
                    for k in 0..N {
                        partials[k] = partials[k].keep_first(left);
                    }
                }
                total += value;
                // The product less one, which keeps its accuracy when every factor is near one.
                excess = excess.mul_add(factor + 1.0, factor);
                for k in 0..N {
                    repeated[k] += partials[k];
                    if strides[k] != 0 && !targets[k].is_empty() {
                        (R::get(&targets[k][at..]) + partials[k]).set(&targets[k][at..]);
                    }
                }
            } else {
                value.set(&call.values[at..]);
                for k in 0..N {
                    if with_partials && !targets[k].is_empty() {
                        partials[k].set(&targets[k][at..]);
                    }
                }
            }
            row += 1;
        }
        if const { DEFER && F::DEFERS_LOG } && (row == count || row % FACTORS_PER_LOG == 0) {
            total -= excess.ln_1p();
            excess = zero;
        }
    }
    if summed {
        (R::get(call.values) + total).set(call.values);
        for k in 0..N {
            if strides[k] == 0 && !targets[k].is_empty() {
                (R::get(targets[k]) + repeated[k]).set(targets[k]);
            }
        }
    }
}

#[inline(always)]
#[allow(unsafe_code, clippy::needless_range_loop)]
fn load<R: Packed, const N: usize>(sources: &[&[f64]; N], strides: &[usize; N], row: usize) -> [R; N] {
    let mut arguments = [R::splat(0.0); N];
    for k in 0..N {
        // SAFETY: `rows` asserts that each source reaches the end of the last row. For a cheap density
        // a bounds check per argument would cost as much as the arithmetic.
        arguments[k] = unsafe { sources[k].as_ptr().add(row * strides[k]).cast::<R>().read_unaligned() };
    }
    arguments
}

/// Feeds a kernel that has only a scalar form, one lane at a time.
fn run_by_lane(kernel: &dyn Kernel, call: &Call<'_>) {
    let (width, planes) = (call.level.width(), 1 + usize::from(call.dual));
    let arity = call.arguments.len();
    for lane in 0..call.length {
        let place = |length: usize, plane: usize| {
            let register = if length > width * planes { lane / width } else { 0 };
            (register * planes + plane) * width + lane % width
        };
        let mut inputs = [[0.0; 2]; MAX_ARITY];
        for (input, argument) in inputs.iter_mut().zip(call.arguments) {
            (0..planes).for_each(|plane| input[plane] = argument[place(argument.len(), plane)]);
        }
        let results: [[Cell<f64>; 2]; MAX_ARITY + 1] = Default::default();
        kernel.run(&Call {
            level: Level::SCALAR,
            length: 1,
            arguments: &inputs.each_ref().map(|input| &input[..planes])[..arity],
            output: Output::Each,
            values: &results[0],
            partials: &results.each_ref().map(|result| &result[..planes])[1..=call.partials.len()],
            ..*call
        });
        for (target, result) in std::iter::once(&call.values).chain(call.partials).zip(&results) {
            for plane in (0..planes).filter(|_| !target.is_empty()) {
                let cell = &target[place(target.len(), plane)];
                cell.set(result[plane].get() + if call.output == Output::Sum { cell.get() } else { 0.0 });
            }
        }
    }
}

/// A [`Unary`] function as a [`Formula`].
pub struct OfOne<F>(PhantomData<F>);

impl<F: Unary> Formula<1> for OfOne<F> {
    const NAME: &'static str = F::NAME;
    type Prepared<R: Real> = ();

    #[inline(always)]
    fn prepare<R: Real>(_: [R; 1]) {}

    #[inline(always)]
    fn eval<R: Real>([x]: [R; 1], (): ()) -> (R, [R; 1]) {
        let value = x.apply::<F>();
        (value, [F::derivative(x, value)])
    }
}
