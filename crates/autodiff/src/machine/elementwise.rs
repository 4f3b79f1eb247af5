//! Arithmetic, kernels and terms.
//!
//! The padding at the end of a vector holds arbitrary values and zero adjoints. Every pullback is zero
//! where the adjoint is, so the padding never reaches a result.

// Plain indices unroll, and keep iterator calls out of the vector code.
#![allow(clippy::needless_range_loop)]

use std::cell::Cell;

use bytemuck::{cast_slice, cast_slice_mut};
use plausi_math::{Call, Kernel, MAX_ARITY, Output, Packed, Vector};

use super::movement::{add_to_all, lane_sums};
use super::program::{Operand, Slot, Step};
use super::sweep::{Sheet, Window};
use crate::arithmetic::{Arithmetic, specialise};

#[inline(always)]
fn fetch<R: Packed>(step: &Step, values: &[R], arity: usize) -> [R; 3] {
    let mut operands = [R::splat(0.0); 3];
    for place in 0..arity {
        operands[place] = values[step.operands[place] as usize];
    }
    operands
}

#[inline(always)]
pub(super) fn scalars<R: Packed>(steps: &[Step], values: &mut [R]) {
    for step in steps {
        values[step.result as usize] =
            specialise!(step.operation, OPERATION => OPERATION.value(fetch(step, values, OPERATION.arity())));
    }
}

#[inline(always)]
pub(super) fn scalars_back<R: Packed>(steps: &[Step], values: &[R], adjoints: &mut [R]) {
    for step in steps.iter().rev() {
        let (result, adjoint) = (values[step.result as usize], adjoints[step.result as usize]);
        specialise!(step.operation, OPERATION => {
            let operands = fetch(step, values, OPERATION.arity());
            for place in 0..OPERATION.arity() {
                if step.active[place] {
                    adjoints[step.operands[place] as usize] += OPERATION.pullback(place, operands, result, adjoint);
                }
            }
        });
    }
}

/// The states lie right after the `earlier` registers.
#[inline(always)]
pub(super) fn recurrence_back<R: Packed>(
    [first, factor]: [usize; 2],
    addends: &[u32],
    values: &[R],
    adjoint: &[R],
    earlier: &mut [R],
) {
    let (zero, slope, states) = (R::splat(0.0), values[factor], &values[earlier.len()..][..adjoint.len()]);
    let (mut carried, mut to_factor) = (zero, zero);
    for step in (0..adjoint.len()).rev() {
        let total = adjoint[step] + carried;
        earlier[addends[step] as usize] += total;
        to_factor += total.chain(if step == 0 { values[first] } else { states[step - 1] });
        carried = total.chain(slope);
    }
    earlier[first] += carried;
    earlier[factor] += to_factor;
}

/// Three operands, of which any may be a single register that is repeated.
struct Sources<'a, R> {
    slices: [&'a [R]; 3],
    masks: [usize; 3],
}

impl<'a, R: Packed> Sources<'a, R> {
    #[inline(always)]
    fn new(operands: &[Operand; 3], values: &'a [R]) -> Self {
        let (mut slices, mut masks): ([&[R]; 3], _) = ([&[]; 3], [0; 3]);
        for place in 0..3 {
            slices[place] = &values[operands[place].slot.range()];
            masks[place] = if slices[place].len() > 1 { usize::MAX } else { 0 };
        }
        Sources { slices, masks }
    }

    #[inline(always)]
    fn get(&self, index: usize, arity: usize) -> [R; 3] {
        let mut operands = [R::splat(0.0); 3];
        for place in 0..arity {
            operands[place] = self.slices[place][index & self.masks[place]];
        }
        operands
    }
}

#[inline(always)]
pub(super) fn vectors<R: Packed>(
    operation: Arithmetic,
    operands: &[Operand; 3],
    values: &[R],
    result: &mut [R],
) {
    let sources = Sources::new(operands, values);
    specialise!(operation, OPERATION => for index in 0..result.len() {
        result[index] = OPERATION.value(sources.get(index, OPERATION.arity()));
    });
}

/// Adds `share(index)` for each of `count` registers to an adjoint, which may be a repeated one.
#[inline(always)]
fn add_shares<R: Packed>(target: &mut [R], count: usize, share: impl Fn(usize) -> R) {
    if let [repeated] = target {
        let mut total = *repeated;
        for index in 0..count {
            total += share(index);
        }
        *repeated = total;
    } else {
        let target = &mut target[..count];
        for index in 0..count {
            target[index] += share(index);
        }
    }
}

#[inline(always)]
pub(super) fn vectors_back<R: Packed>(
    operation: Arithmetic,
    operands: &[Operand; 3],
    values: &[R],
    result: Slot,
    adjoint: &[R],
    earlier: &mut [R],
) {
    let (sources, result) = (Sources::new(operands, values), &values[result.range()][..adjoint.len()]);
    macro_rules! to_operands {
        ($operation:ident: $($place:literal)*) => {{$(
            if const { $operation.is_differentiable_in($place) } && operands[$place].active {
                add_shares(&mut earlier[operands[$place].slot.range()], adjoint.len(), #[inline(always)] |index| {
                    $operation.pullback($place, sources.get(index, $operation.arity()), result[index], adjoint[index])
                });
            }
        )*}};
    }
    specialise!(operation, OPERATION => to_operands!(OPERATION: 0 1 2));
}

#[inline(always)]
fn cells<R: Packed>(registers: &mut [R]) -> &[Cell<f64>] {
    Cell::from_mut(cast_slice_mut(registers)).as_slice_of_cells()
}

#[inline(always)]
pub(super) fn kernel<R: Packed>(
    kernel: &dyn Kernel,
    operands: &[(Operand, Slot)],
    result: Slot,
    sheet: &mut Sheet<R>,
    window: Window,
) {
    let (known, rest) = sheet.values.split_at_mut(result.start);
    let (known, rest): (&[f64], _) = (cast_slice(known), cells(rest));
    let mut arguments: [&[f64]; MAX_ARITY] = Default::default();
    let mut partials: [&[Cell<f64>]; MAX_ARITY] = Default::default();
    let mut wanted = 0;
    for (place, (operand, slot)) in operands.iter().enumerate() {
        arguments[place] = &known[operand.slot.scaled(R::SIZE)];
        if slot.registers > 0 {
            partials[place] = &rest[Slot { start: slot.start - result.start, ..*slot }.scaled(R::SIZE)];
            wanted = place + 1;
        }
    }
    kernel.run(&Call {
        level: R::Vector::level(),
        dual: R::PLANES == 2,
        // A scalar needs all its copies. So may the one row of a last block, harmlessly.
        length: if window.rows == 1 { R::Vector::WIDTH } else { window.length() },
        arguments: &arguments[..operands.len()],
        output: Output::Each,
        values: &rest[..result.registers * R::SIZE],
        partials: &partials[..wanted],
    });
}

#[inline(always)]
pub(super) fn kernel_back<R: Packed>(
    operands: &[(Operand, Slot)],
    values: &[R],
    adjoint: &[R],
    earlier: &mut [R],
) {
    for (operand, partials) in operands {
        if operand.active {
            let partials = &values[partials.range()][..adjoint.len()];
            add_shares(
                &mut earlier[operand.slot.range()],
                adjoint.len(),
                #[inline(always)]
                |index| adjoint[index].chain(partials[index]),
            );
        }
    }
}

#[inline(always)]
pub(super) fn term<R: Packed>(
    kernel: &dyn Kernel,
    operands: &[Operand],
    sheet: &mut Sheet<R>,
    window: Window,
) {
    let (values, adjoints): (&[f64], _) = (cast_slice(&sheet.values), cells(&mut sheet.adjoints));
    let mut arguments: [&[f64]; MAX_ARITY] = Default::default();
    let mut partials: [&[Cell<f64>]; MAX_ARITY] = Default::default();
    for (place, operand) in operands.iter().enumerate() {
        arguments[place] = &values[operand.slot.scaled(R::SIZE)];
        if operand.active {
            partials[place] = &adjoints[operand.slot.scaled(R::SIZE)];
        }
    }
    kernel.run(&Call {
        level: R::Vector::level(),
        dual: R::PLANES == 2,
        length: window.length(),
        arguments: &arguments[..operands.len()],
        output: Output::Sum,
        values: cells(std::slice::from_mut(&mut sheet.total)),
        partials: &partials[..operands.len()],
    });
}

#[inline(always)]
pub(super) fn total<R: Packed>(slot: Slot, weight: f64, sheet: &mut Sheet<R>, window: Window) {
    sheet.total += lane_sums(&sheet.values[slot.range()], window.length()) * weight;
    add_to_all(&mut sheet.adjoints[slot.range()], R::splat(weight), window.length());
}
