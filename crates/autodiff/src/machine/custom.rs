//! Runs a [`CustomOperation`], which knows plain numbers only, once per lane.

use bytemuck::{cast_slice, cast_slice_mut};
use plausi_math::{Packed, Vector};

use crate::CustomOperation;

/// The copies of one lane, in each of these spread registers.
fn copies<R: Packed>(
    registers: &[R],
    lane: usize,
    lanes: usize,
) -> impl Iterator<Item = impl Iterator<Item = f64>> {
    let numbers: &[f64] = cast_slice(registers);
    numbers
        .chunks_exact(R::SIZE)
        .map(move |register| register[lane..R::Vector::WIDTH].iter().copied().step_by(lanes))
}

fn read<R: Packed>(registers: &[R], lane: usize, target: &mut [f64]) {
    let numbers: &[f64] = cast_slice(registers);
    target.iter_mut().zip(numbers.chunks_exact(R::SIZE)).for_each(|(x, register)| *x = register[lane]);
}

pub(super) fn forward<R: Packed>(
    operation: &dyn CustomOperation,
    operand: &[R],
    result: &mut [R],
    lanes: usize,
    scratch: &mut [f64],
) {
    let (input, output) = scratch[..operand.len() + result.len()].split_at_mut(operand.len());
    for lane in 0..lanes {
        read(operand, lane, input);
        operation.value(input, output);
        for (register, &value) in cast_slice_mut::<R, f64>(result).chunks_exact_mut(R::SIZE).zip(&*output) {
            register[lane..R::Vector::WIDTH].iter_mut().step_by(lanes).for_each(|copy| *copy = value);
        }
    }
}

pub(super) fn back<R: Packed>(
    operation: &dyn CustomOperation,
    [operand, result, adjoint]: [&[R]; 3],
    target: &mut [R],
    lanes: usize,
    scratch: &mut [f64],
) {
    let (values, adjoints) =
        scratch[..2 * (operand.len() + result.len())].split_at_mut(operand.len() + result.len());
    let (input, output) = values.split_at_mut(operand.len());
    let (input_adjoint, output_adjoint) = adjoints.split_at_mut(operand.len());
    for lane in 0..lanes {
        output_adjoint.iter_mut().zip(copies(adjoint, lane, lanes)).for_each(|(x, copies)| *x = copies.sum());
        // In a branch that was not taken, the pullback may be NaN.
        if output_adjoint.iter().all(|&x| x == 0.0) {
            continue;
        }
        read(operand, lane, input);
        read(result, lane, output);
        input_adjoint.fill(0.0);
        operation.pullback(input, output, output_adjoint, input_adjoint);
        for (register, share) in
            cast_slice_mut::<R, f64>(target).chunks_exact_mut(R::SIZE).zip(&*input_adjoint)
        {
            register[lane] += share;
        }
    }
}
