//! What the macros of [`define`](crate::define) expand to. Nothing here is for direct use.

#![allow(missing_docs)]
// Plain indices unroll, and keep iterator calls out of the vector code.
#![allow(clippy::needless_range_loop)]

use std::marker::PhantomData;

pub use plausi_core::{DensityError, LayoutError, LogDensity};
pub use plausi_math::{Argument, Erased, Formula, Kernel, Real};
use plausi_math::{Dual, MAX_ARITY, Shape, slice};
pub use rand::Rng;
pub use rand::distr::Distribution;

pub use crate::define::Definition;
use crate::define::{Tails, excluding, nearest_count, requiring, uncountable};
use crate::error::{Named, check_limits};
pub use crate::univariate::as_log_density;
pub use crate::{
    Component, Describe, Description, Domain, Family, Numbers, ParameterError, Range, Tail, Univariate,
};
use crate::{End, Support, quantile};

pub trait Parametric<const N: usize>: Definition + Formula<N> + Tails<N> + Sized {
    const PARAMETERS: &'static [(&'static str, Domain)];

    fn from_parameters(parameters: &[f64]) -> Option<Self>;

    fn arguments(&self, x: f64) -> [f64; N];

    fn family() -> &'static dyn Family;
}

pub const fn either<const N: usize>(mut first: [bool; N], second: [bool; N]) -> [bool; N] {
    let mut k = 0;
    while k < N {
        first[k] |= second[k];
        k += 1;
    }
    first
}

#[inline(always)]
pub fn add<R: Real, const N: usize>(mut first: (R, [R; N]), second: (R, [R; N])) -> (R, [R; N]) {
    for k in 0..N {
        first.1[k] += second.1[k];
    }
    (first.0 + second.0, first.1)
}

#[inline]
pub fn flat_outside<const N: usize>((value, partials): (f64, [f64; N])) -> (f64, [f64; N]) {
    (value, if value == f64::NEG_INFINITY { [0.0; N] } else { partials })
}

#[inline]
pub fn scalar(argument: &impl Argument) -> Option<f64> {
    match argument.numbers() {
        Some((Shape::Scalar, &[value])) => Some(value),
        _ => None,
    }
}

pub fn boxed<D: Parametric<N>, const N: usize>(parameters: &[f64]) -> Option<Box<dyn Univariate>> {
    Some(Box::new(D::from_parameters(parameters)?))
}

/// Validates the known arguments, and does the shared work of those that are scalars.
#[inline]
pub fn checked<D: Parametric<N>, const N: usize>(
    known: [Option<(Shape, &[f64])>; N],
) -> Result<D::Prepared<f64>, ParameterError> {
    let mut arguments = [1.0; N];
    for (k, &(parameter, domain)) in D::PARAMETERS.iter().enumerate() {
        if let Some((_, values)) = known[k + 1] {
            Named(D::NAME, parameter).each_in(values, domain)?;
            arguments[k + 1] = values.first().copied().unwrap_or(1.0);
        }
    }
    if let (End::Parameter(lower), End::Parameter(upper)) = (D::SUPPORT.lower, D::SUPPORT.upper)
        && let (Some((_, lower)), Some((_, upper))) = (known[lower + 1], known[upper + 1])
    {
        check_limits(D::NAME, lower, upper, false)?;
    }
    Ok(D::prepare(arguments))
}

pub fn evaluate(family: &dyn Family, arguments: &[&[f64]], results: &mut [f64]) -> Result<(), LayoutError> {
    LayoutError::check_length("the slice of results", arguments[0].len(), results.len())?;
    for (argument, (name, _)) in arguments[1..].iter().zip(family.parameters()) {
        if argument.len() != 1 {
            LayoutError::check_length(name, results.len(), argument.len())?;
        }
    }
    // A short first block puts the stores of the rest on whole cache lines.
    let head = if results.len() < 1024 { 0 } else { results.as_ptr().align_offset(64) % 8 };
    for rows in [0..head, head..results.len()].into_iter().filter(|rows| !rows.is_empty()) {
        let mut block: [&[f64]; MAX_ARITY] = Default::default();
        for (part, &argument) in block.iter_mut().zip(arguments) {
            *part = if argument.len() == 1 { argument } else { &argument[rows.clone()] };
        }
        slice::evaluate(family.log_density(), &block[..arguments.len()], &mut results[rows], &mut []);
    }
    Ok(())
}

pub fn log_densities<D: Parametric<N>, const N: usize>(
    distribution: &D,
    values: &[f64],
    results: &mut [f64],
) -> Result<(), LayoutError> {
    const SPAN: usize = 1024;
    let (parameters, range) = (distribution.arguments(0.0), distribution.range());
    let run = |values: &[f64], results: &mut [f64]| {
        let arguments: [_; N] = std::array::from_fn(|k| if k == 0 { values } else { &parameters[k..=k] });
        evaluate(D::family(), &arguments, results)
    };
    // Many counts from a narrow distribution repeat, so each is evaluated once and then looked up.
    let repeat = D::SUPPORT.discrete && range.upper > 1.0 && values.len() >= 8 * SPAN;
    if !(repeat && values.len() == results.len() && distribution.standard_deviation() < SPAN as f64 / 8.0) {
        return run(values, results);
    }
    let start = (distribution.mean().round() - SPAN as f64 / 2.0).max(range.lower);
    let (counts, mut table): ([f64; SPAN], _) = (std::array::from_fn(|k| start + k as f64), [0.0; SPAN]);
    run(&counts, &mut table)?;
    for (result, &x) in results.iter_mut().zip(values) {
        // Adding 2^52 leaves a whole number in the low bits.
        let index = (x + ((1u64 << 52) as f64 - start)).to_bits() as usize % SPAN;
        *result = if counts[index] == x { table[index] } else { distribution.log_density(x) };
    }
    Ok(())
}

#[inline(always)]
fn locate<R: Real>(end: End, arguments: &[R]) -> R {
    match end {
        End::At(value) => R::splat(value),
        End::Parameter(index) => arguments[index + 1],
    }
}

#[inline]
pub fn range<D: Parametric<N>, const N: usize>(distribution: &D) -> Range {
    let (Support { lower, upper, discrete }, arguments) = (D::SUPPORT, distribution.arguments(0.0));
    Range { lower: locate(lower, &arguments), upper: locate(upper, &arguments), discrete }
}

#[inline]
pub fn inverse_log_tail<D: Definition>(distribution: &D, tail: Tail, log_probability: f64) -> f64 {
    quantile::invert(distribution, tail, log_probability, |tail, log| distribution.invert(tail, log))
}

/// Rounds a discrete variate down, and returns the lanes where the tail is empty and where it is whole.
#[inline(always)]
fn settle<R: Real>(support: Support, arguments: &mut [R], tail: Tail) -> (R::Mask, R::Mask) {
    let (x, lower) = (arguments[0], locate(support.lower, arguments));
    let below = if support.discrete { x.less(lower) } else { x.less_or_equal(lower) };
    let above = locate(support.upper, arguments).less_or_equal(x);
    if support.discrete {
        let nearest = nearest_count(x);
        arguments[0] = R::select(x.less(nearest), nearest - 1.0, nearest);
    }
    if tail == Tail::Lower { (below, above) } else { (above, below) }
}

#[inline(always)]
pub fn log_tail<D: Parametric<N>, const N: usize>(distribution: &D, tail: Tail, x: f64) -> f64 {
    let mut arguments = distribution.arguments(x);
    match settle(D::SUPPORT, &mut arguments, tail) {
        (true, _) => f64::NEG_INFINITY,
        (_, true) => 0.0,
        _ if x.is_nan() => x,
        _ => D::value(arguments, tail),
    }
}

#[inline(always)]
pub fn plain_tail<D: Parametric<N>, const N: usize>(distribution: &D, tail: Tail, x: f64) -> f64 {
    let (mut arguments, Range { lower, upper, discrete }) = (distribution.arguments(x), range(distribution));
    // NaN fails these comparisons too, so it needs no test of its own on the common path.
    if (if discrete { lower <= x } else { lower < x }) && x < upper {
        settle(D::SUPPORT, &mut arguments, tail);
        distribution.plain_tail(tail, arguments[0]).unwrap_or_else(|| distribution.log_tail(tail, x).exp())
    } else if x.is_nan() {
        x
    } else {
        f64::from((x < upper) == (tail == Tail::Upper))
    }
}

#[inline(always)]
pub fn quantile<D: Definition>(distribution: &D, probability: f64) -> f64 {
    #[inline(never)]
    fn otherwise<D: Definition>(distribution: &D, probability: f64) -> f64 {
        quantile::through_log(distribution, probability)
    }
    let plain =
        if 0.0 < probability && probability < 1.0 { distribution.plain_quantile(probability) } else { None };
    plain.unwrap_or_else(|| otherwise(distribution, probability))
}

#[inline(always)]
fn holds<R: Real>(domain: Domain, x: R) -> R::Mask {
    let zero = R::splat(0.0);
    let finite = x.abs().less(R::splat(f64::INFINITY));
    match domain {
        Domain::Real => finite,
        Domain::Positive => finite & zero.less(x),
        Domain::NonNegative => finite & zero.less_or_equal(x),
        Domain::Probability => zero.less_or_equal(x) & x.less_or_equal(R::splat(1.0)),
        Domain::Count => finite & !uncountable(x),
    }
}

/// Out of line, so that both tails and every loop of their kernels share one copy.
#[inline(always)]
pub fn log_tail_and_partials<R: Real, D: Parametric<N>, const N: usize>(
    mut arguments: [R; N],
    tail: Tail,
) -> (R, [R; N]) {
    R::outlined(
        #[inline(always)]
        || {
            let (zero, support) = (R::splat(0.0), D::SUPPORT);
            let mut valid = arguments[0].equals(arguments[0])
                & locate(support.lower, &arguments).less_or_equal(locate(support.upper, &arguments));
            for k in 1..N {
                valid = valid & holds(D::PARAMETERS[k - 1].1, arguments[k]);
            }
            let (empty, whole) = settle(support, &mut arguments, tail);
            let inside = valid & !(empty | whole);
            let (value, mut partials) =
                if R::any(inside) { D::with_partials(arguments, tail) } else { (zero, [zero; N]) };
            let moving = inside & R::splat(f64::NEG_INFINITY).less(value);
            for k in 0..N {
                partials[k] = R::select(moving, partials[k], zero);
            }
            (requiring(valid, excluding(empty, R::select(whole, zero, value))), partials)
        },
    )
}

/// One pass of dual numbers for each argument that is not a count.
#[inline(always)]
pub fn differentiate_tail<R: Real, D: Parametric<N>, const N: usize>(
    arguments: [R; N],
    tail: Tail,
) -> (R, [R; N]) {
    let (mut value, mut partials) = (None, [R::splat(0.0); N]);
    for k in 0..N {
        if !(if k == 0 { D::SUPPORT.discrete } else { D::PARAMETERS[k - 1].1 == Domain::Count }) {
            let mut duals = arguments.map(Dual::constant);
            duals[k] = Dual::variable(arguments[k]);
            let result = R::outlined(|| D::value(duals, tail));
            (value, partials[k]) = (Some(result.value), result.tangent);
        }
    }
    (value.unwrap_or_else(|| D::value(arguments, tail)), partials)
}

struct TailOf<D, const UPPER: bool>(PhantomData<D>);

impl<D: Parametric<N>, const N: usize, const UPPER: bool> Formula<N> for TailOf<D, UPPER> {
    const NAME: &'static str = D::NAME;
    const VECTORISED: bool = <D as Tails<N>>::VECTORISED;
    type Prepared<R: Real> = ();

    #[inline(always)]
    fn prepare<R: Real>(_: [R; N]) {}

    #[inline(always)]
    fn eval<R: Real>(arguments: [R; N], (): ()) -> (R, [R; N]) {
        log_tail_and_partials::<R, D, N>(arguments, if UPPER { Tail::Upper } else { Tail::Lower })
    }
}

pub struct FamilyOf<D, const N: usize>(PhantomData<fn() -> D>);

impl<D: Parametric<N>, const N: usize> FamilyOf<D, N> {
    pub const FAMILY: &'static dyn Family = &FamilyOf::<D, N>(PhantomData);
}

impl<D: Parametric<N>, const N: usize> Family for FamilyOf<D, N> {
    fn name(&self) -> &'static str {
        D::NAME
    }

    fn parameters(&self) -> &'static [(&'static str, Domain)] {
        D::PARAMETERS
    }

    fn support(&self) -> Support {
        D::SUPPORT
    }

    fn log_density(&self) -> &'static dyn Kernel {
        Erased::<D, N>::KERNEL
    }

    fn log_cdf(&self) -> Option<&'static dyn Kernel> {
        Some(Erased::<TailOf<D, false>, N>::KERNEL)
    }

    fn log_survival(&self) -> Option<&'static dyn Kernel> {
        Some(Erased::<TailOf<D, true>, N>::KERNEL)
    }

    fn sample(&self, parameters: &[f64], rng: &mut dyn Rng) -> Option<f64> {
        Some(D::from_parameters(parameters)?.draw(rng))
    }

    fn sample_between(&self, parameters: &[f64], lower: f64, upper: f64, rng: &mut dyn Rng) -> Option<f64> {
        D::from_parameters(parameters)?.sample_between(lower, upper, rng)
    }

    fn member(&self, parameters: &[f64]) -> Option<Box<dyn Univariate>> {
        boxed::<D, N>(parameters)
    }
}
