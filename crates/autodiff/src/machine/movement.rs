//! Copying elements about, and summing them. All of it is linear, so tangents move like values.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use plausi_math::{Packed, Real, Vector};

use super::program::{Layout, address};
use super::sweep::Window;

/// Calls a function that is generic in the number of lanes.
macro_rules! with_lanes {
    ($lanes:expr, $function:ident($($argument:expr),*)) => {
        match $lanes {
            2 if const { R::Vector::WIDTH >= 2 } => $function::<R, 2>($($argument),*),
            4 if const { R::Vector::WIDTH >= 4 } => $function::<R, 4>($($argument),*),
            8 if const { R::Vector::WIDTH >= 8 } => $function::<R, 8>($($argument),*),
            _ => $function::<R, 1>($($argument),*),
        }
    };
}

/// Registers as *cells*: the lanes of one element in one plane.
#[inline(always)]
fn cells<R: Packed, const L: usize>(registers: &[R]) -> &[[f64; L]] {
    cast_slice::<R, f64>(registers).as_chunks().0
}

#[inline(always)]
fn cells_mut<R: Packed, const L: usize>(registers: &mut [R]) -> &mut [[f64; L]] {
    cast_slice_mut::<R, f64>(registers).as_chunks_mut().0
}

/// The cell of an element's value. Its tangent's is [`next_plane`] further on.
#[inline(always)]
fn cell<R: Packed, const L: usize>(element: usize) -> usize {
    address(R::Vector::WIDTH, R::PLANES, 0, element * L) / L
}

#[inline(always)]
fn next_plane<R: Packed, const L: usize>() -> usize {
    R::Vector::WIDTH / L
}

#[inline(always)]
fn add<const L: usize>(target: &mut [f64; L], amount: [f64; L]) {
    let mut sum = *target;
    for lane in 0..L {
        sum[lane] += amount[lane];
    }
    *target = sum;
}

/// Each lane's copies, added up.
#[inline(always)]
fn fold<V: Vector, const L: usize>(mut register: V) -> [f64; L] {
    let (copies, _) = register.lanes_mut().as_chunks_mut::<L>();
    let mut half = copies.len() / 2;
    while half > 0 {
        for index in 0..half {
            let other = copies[index + half];
            add(&mut copies[index], other);
        }
        half /= 2;
    }
    copies[0]
}

#[inline(always)]
fn repeat<V: Vector, const L: usize>(cell: [f64; L]) -> V {
    let mut register = V::splat(0.0);
    for (index, lane) in register.lanes_mut().iter_mut().enumerate() {
        *lane = cell[index % L];
    }
    register
}

/// Every copy of each lane becomes the sum of them all.
#[inline(always)]
pub(super) fn pooled<R: Packed>(register: R, lanes: usize) -> R {
    #[inline(always)]
    fn run<R: Packed, const L: usize>(register: R) -> R {
        register.map_planes(
            #[inline(always)]
            |plane| repeat(fold::<_, L>(plane)),
        )
    }
    with_lanes!(lanes, run(register))
}

/// The registers that hold `length` numbers, added up.
#[inline(always)]
pub(super) fn lane_sums<R: Packed>(source: &[R], length: usize) -> R {
    let whole = (length - 1) / R::Vector::WIDTH;
    let mut total = source[whole].keep_first(length - whole * R::Vector::WIDTH);
    for &register in &source[..whole] {
        total += register;
    }
    total
}

/// Adds to the first `length` numbers, and not to the padding.
#[inline(always)]
pub(super) fn add_to_all<R: Packed>(target: &mut [R], amount: R, length: usize) {
    let whole = (length - 1) / R::Vector::WIDTH;
    target[whole] += amount.keep_first(length - whole * R::Vector::WIDTH);
    for register in &mut target[..whole] {
        *register += amount;
    }
}

#[inline(always)]
pub(super) fn sum<R: Packed>(source: &[R], size: usize, lanes: usize) -> R {
    pooled(lane_sums(source, size * lanes), lanes)
}

/// Writes constants, each repeated `lanes` times. The last also fills the rest of its register.
#[inline(always)]
pub(super) fn fill<R: Packed>(target: &mut [R], elements: &[f64], lanes: usize) {
    #[inline(always)]
    fn run<R: Packed, const L: usize>(target: &mut [R], elements: &[f64]) {
        let pieces = elements.chunks_exact(R::Vector::WIDTH.div_ceil(L));
        let (rest, mut register) = (pieces.remainder(), R::Vector::splat(0.0));
        if !rest.is_empty() {
            for (index, lane) in register.lanes_mut().iter_mut().enumerate() {
                *lane = rest[(index / L).min(rest.len() - 1)];
            }
            target[pieces.len()] = R::lift(register);
        }
        for (target, piece) in target.iter_mut().zip(pieces) {
            for (index, lane) in register.lanes_mut().iter_mut().enumerate() {
                *lane = piece[index / L];
            }
            *target = R::lift(register);
        }
    }
    with_lanes!(lanes, run(target, elements));
}

#[inline(always)]
pub(super) fn spread<R: Packed>(source: &[R], first: usize, target: &mut [R], lanes: usize) {
    #[inline(always)]
    fn run<R: Packed, const L: usize>(source: &[R], first: usize, target: &mut [R]) {
        let (source, target) = (cells::<R, L>(source), cast_slice_mut::<R, R::Vector>(target));
        for (element, planes) in target.chunks_exact_mut(R::PLANES).enumerate() {
            for (plane, register) in planes.iter_mut().enumerate() {
                *register = repeat(source[cell::<R, L>(first + element) + plane * next_plane::<R, L>()]);
            }
        }
    }
    with_lanes!(lanes, run(source, first, target));
}

#[inline(always)]
pub(super) fn spread_back<R: Packed>(source: &mut [R], first: usize, adjoint: &[R], lanes: usize) {
    #[inline(always)]
    fn run<R: Packed, const L: usize>(source: &mut [R], first: usize, adjoint: &[R]) {
        let (source, adjoint) = (cells_mut::<R, L>(source), cast_slice::<R, R::Vector>(adjoint));
        for (element, planes) in adjoint.chunks_exact(R::PLANES).enumerate() {
            for (plane, &register) in planes.iter().enumerate() {
                add(
                    &mut source[cell::<R, L>(first + element) + plane * next_plane::<R, L>()],
                    fold(register),
                );
            }
        }
    }
    with_lanes!(lanes, run(source, first, adjoint));
}

/// For each element of a vector, the cell that it is copied from.
pub(super) enum Movement {
    Table(Vec<u32>),
    /// Slices, and indices sorted by group, move a register at a time. Block `b` has the runs in
    /// `blocks[b]`.
    Runs {
        runs: Vec<Run>,
        blocks: Vec<Range<usize>>,
    },
}

pub(super) struct Run {
    source: usize,
    count: usize,
    /// One cell again and again, and otherwise consecutive cells.
    repeats: bool,
}

impl Movement {
    pub(super) fn new(addresses: &[usize], block: usize, layout: Layout) -> Movement {
        let (mut runs, mut blocks) = (Vec::<Run>::new(), Vec::new());
        let cell = |address: &usize| address >> layout.lanes.ilog2();
        let most_runs = if layout.dual { 0 } else { addresses.len() / 8 };
        for piece in addresses.chunks(block) {
            let start = runs.len();
            for source in piece.iter().map(cell) {
                match runs[start..].last_mut() {
                    Some(run) if source == run.source && (run.repeats || run.count == 1) => {
                        (run.count, run.repeats) = (run.count + 1, true);
                    }
                    Some(run) if source == run.source + run.count && !run.repeats => run.count += 1,
                    _ => runs.push(Run { source, count: 1, repeats: false }),
                }
            }
            if runs.len() > most_runs {
                return Movement::Table(addresses.iter().map(|address| cell(address) as u32).collect());
            }
            blocks.push(start..runs.len());
        }
        Movement::Runs { runs, blocks }
    }

    #[inline(always)]
    pub(super) fn forward<R: Packed>(&self, known: &[R], target: &mut [R], window: Window) {
        #[inline(always)]
        fn run<R: Packed, const L: usize>(
            movement: &Movement,
            known: &[R],
            target: &mut [R],
            window: Window,
        ) {
            let (known, mut target) = (cells::<R, L>(known), cells_mut::<R, L>(target));
            match movement {
                Movement::Table(table) => {
                    for (element, &source) in table[window.first..][..window.rows].iter().enumerate() {
                        for plane in 0..R::PLANES {
                            let shift = plane * next_plane::<R, L>();
                            target[cell::<R, L>(element) + shift] = known[source as usize + shift];
                        }
                    }
                }
                Movement::Runs { runs, blocks } => {
                    for run in &runs[blocks[window.index].clone()] {
                        let piece;
                        (piece, target) = target.split_at_mut(run.count);
                        match run.repeats {
                            true => piece.fill(known[run.source]),
                            false => piece.copy_from_slice(&known[run.source..][..run.count]),
                        }
                    }
                }
            }
        }
        with_lanes!(window.lanes, run(self, known, target, window));
    }

    #[inline(always)]
    pub(super) fn back<R: Packed>(&self, earlier: &mut [R], adjoint: &[R], window: Window) {
        #[inline(always)]
        fn run<R: Packed, const L: usize>(
            movement: &Movement,
            earlier: &mut [R],
            adjoint: &[R],
            window: Window,
        ) {
            let (earlier, mut adjoint) = (cells_mut::<R, L>(earlier), cells::<R, L>(adjoint));
            match movement {
                Movement::Table(table) => {
                    for (element, &source) in table[window.first..][..window.rows].iter().enumerate() {
                        for plane in 0..R::PLANES {
                            let shift = plane * next_plane::<R, L>();
                            add(
                                &mut earlier[source as usize + shift],
                                adjoint[cell::<R, L>(element) + shift],
                            );
                        }
                    }
                }
                Movement::Runs { runs, blocks } => {
                    for run in &runs[blocks[window.index].clone()] {
                        let piece;
                        (piece, adjoint) = adjoint.split_at(run.count);
                        back_run::<R::Vector, L>(run, piece, &mut earlier[run.source..]);
                    }
                }
            }
        }
        with_lanes!(window.lanes, run(self, earlier, adjoint, window));
    }
}

#[inline(always)]
fn back_run<V: Vector, const L: usize>(run: &Run, adjoint: &[[f64; L]], target: &mut [[f64; L]]) {
    let registers = adjoint.as_flattened().chunks_exact(V::WIDTH);
    let done = registers.len() * V::WIDTH / L;
    if run.repeats {
        let mut total = V::splat(0.0);
        for register in registers {
            total += V::load(register);
        }
        let mut total = fold::<V, L>(total);
        for &cell in &adjoint[done..] {
            add(&mut total, cell);
        }
        add(&mut target[0], total);
    } else {
        for (target, register) in target.as_flattened_mut().chunks_exact_mut(V::WIDTH).zip(registers) {
            (V::load(target) + V::load(register)).store(target);
        }
        for (target, &cell) in target[done..].iter_mut().zip(&adjoint[done..]) {
            add(target, cell);
        }
    }
}
