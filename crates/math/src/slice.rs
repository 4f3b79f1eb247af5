//! Functions over slices, on the widest registers that the processor has.

use std::cell::Cell;

use crate::{Call, Kernel, Level, MAX_ARITY, Output, Task, Vector};

/// The most lanes in any register.
const WIDEST: usize = 8;

/// Replaces each register of `values` by its image, padding the last.
#[inline(always)]
pub fn map<V: Vector>(values: &mut [f64], function: impl Fn(V) -> V) {
    let mut chunks = values.chunks_exact_mut(V::WIDTH);
    for chunk in &mut chunks {
        function(V::load(chunk)).store(chunk);
    }
    let rest = chunks.into_remainder();
    if let Some(&first) = rest.first() {
        let image = function(padded(rest, first));
        rest.copy_from_slice(&image.lanes()[..rest.len()]);
    }
}

/// Folds the registers of `values`, filling the last with `padding`.
#[inline(always)]
pub fn fold<V: Vector, T>(values: &[f64], padding: f64, start: T, step: impl Fn(T, V) -> T) -> T {
    let mut chunks = values.chunks_exact(V::WIDTH);
    let mut state = start;
    for chunk in &mut chunks {
        state = step(state, V::load(chunk));
    }
    match chunks.remainder() {
        [] => state,
        rest => step(state, padded(rest, padding)),
    }
}

#[inline(always)]
fn padded<V: Vector>(values: &[f64], padding: f64) -> V {
    let mut register = V::splat(padding);
    register.lanes_mut()[..values.len()].copy_from_slice(values);
    register
}

macro_rules! in_place {
    ($($(#[$documentation:meta])* $name:ident)*) => {$(
        $(#[$documentation])*
        pub fn $name(values: &mut [f64]) {
            struct InPlace<'a>(&'a mut [f64]);
            impl Task for InPlace<'_> {
                type Output = ();

                #[inline(always)]
                fn run<V: Vector>(self) {
                    map(self.0, #[inline(always)] |x: V| x.$name());
                }
            }
            Level::best().dispatch(InPlace(values));
        }
    )*};
}

in_place! {
    /// Replaces each value by its exponential, within 2 ulp.
    exp
    /// Replaces each value by its natural logarithm, within 2 ulp.
    ln
    /// Replaces each value `x` by `ln(1 + x)`, within 2 ulp.
    ln_1p
    /// Replaces each value `x` by `ln(1 + exp(x))`, within 2 ulp.
    softplus
}

/// `ln(sum(exp(values)))`, without overflow. It is minus infinity for no values, and NaN if any is.
pub fn log_sum_exp(values: &[f64]) -> f64 {
    let (highest, rest) = Level::best().dispatch(LogSumExp(values));
    highest + rest
}

/// `ln(mean(exp(values)))`, without overflow. It is NaN for no values.
pub fn log_mean_exp(values: &[f64]) -> f64 {
    log_sum_exp(values) - (values.len() as f64).ln()
}

/// Shifts log weights so that the weights sum to one, and returns the log of their former sum.
pub fn log_softmax(values: &mut [f64]) -> f64 {
    let (highest, rest) = Level::best().dispatch(LogSumExp(values));
    values.iter_mut().for_each(|value| *value = (*value - highest) - rest);
    highest + rest
}

/// Turns log weights into weights that sum to one, and returns the log of their former sum.
pub fn softmax(values: &mut [f64]) -> f64 {
    let log_total = log_softmax(values);
    exp(values);
    log_total
}

/// Returns the greatest value and what the others add to it, apart, as their sum would round.
struct LogSumExp<'a>(&'a [f64]);

impl Task for LogSumExp<'_> {
    type Output = (f64, f64);

    #[inline(always)]
    fn run<V: Vector>(self) -> (f64, f64) {
        let lowest = f64::NEG_INFINITY;
        let highest = fold(
            self.0,
            lowest,
            V::splat(lowest),
            #[inline(always)]
            |highest, x| highest.at_least(x),
        );
        let highest = highest.lanes().iter().copied().fold(lowest, f64::max);
        // The greatest values are counted apart, so that a tiny rest is not rounded away against one.
        let (zero, top) = (V::splat(0.0), V::splat(highest));
        let (ties, rest) = fold(
            self.0,
            lowest,
            (zero, zero),
            #[inline(always)]
            |(ties, rest), x: V| {
                let tied = x.equals(top);
                (ties + V::select(tied, V::splat(1.0), zero), rest + V::select(tied, zero, (x - top).exp()))
            },
        );
        (highest, (ties.total() - 1.0 + rest.total()).ln_1p())
    }
}

/// Evaluates a kernel row by row. An argument of length one is repeated; every other slice is as
/// long as `values`. `partials` is empty, or has one slice per argument, empty where unwanted.
///
/// # Panics
/// If the lengths do not agree in that way.
pub fn evaluate(kernel: &dyn Kernel, arguments: &[&[f64]], values: &mut [f64], partials: &mut [&mut [f64]]) {
    evaluate_at(Level::best(), kernel, arguments, values, partials);
}

/// [`evaluate`], on a chosen instruction set.
pub fn evaluate_at(
    level: Level,
    kernel: &dyn Kernel,
    arguments: &[&[f64]],
    values: &mut [f64],
    partials: &mut [&mut [f64]],
) {
    let (length, width, arity) = (values.len(), level.width(), arguments.len());
    assert!(arguments.iter().all(|argument| argument.len() == 1 || argument.len() == length));
    let whole = length - length % width;

    // The last register of each argument, padded. For a repeated argument that is all there is.
    let mut tails = [[1.0; WIDEST]; MAX_ARITY];
    let mut sources: [&[f64]; MAX_ARITY] = Default::default();
    for ((tail, source), &argument) in tails.iter_mut().zip(&mut sources).zip(arguments) {
        match argument {
            [repeated] => tail.fill(*repeated),
            _ => tail[..length - whole].copy_from_slice(&argument[whole..]),
        }
        *source = &argument[..whole.min(argument.len())];
    }
    let tails = tails.each_ref().map(|tail| &tail[..width]);
    (0..arity).filter(|&k| arguments[k].len() == 1).for_each(|k| sources[k] = tails[k]);

    let wanted = partials.len();
    let mut targets: [&[Cell<f64>]; MAX_ARITY + 1] = Default::default();
    for (target, slice) in
        targets.iter_mut().zip([values].into_iter().chain(partials.iter_mut().map(|p| &mut **p)))
    {
        *target = Cell::from_mut(slice).as_slice_of_cells();
    }
    let run = |length, arguments: &[&[f64]], targets: &[&[Cell<f64>]]| {
        let (values, partials) = (targets[0], &targets[1..=wanted]);
        kernel.run(&Call { level, dual: false, length, arguments, output: Output::Each, values, partials });
    };
    if whole > 0 {
        run(whole, &sources[..arity], &targets);
    }
    if whole < length {
        let results: [[Cell<f64>; WIDEST]; MAX_ARITY + 1] = Default::default();
        run(length - whole, &tails[..arity], &results.each_ref().map(|result| &result[..width]));
        for (target, result) in targets.iter().zip(&results) {
            target.iter().skip(whole).zip(result).for_each(|(cell, result)| cell.set(result.get()));
        }
    }
}
