//! A minimal reverse-mode tape, for short scalar functions with many inputs, such as a constraint.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::real::derive_operators;
use crate::{Real, Unary};

/// Records operations on [`Traced`] numbers. Once grown, it is reused without allocating.
#[derive(Debug, Default)]
pub struct Tape {
    entries: RefCell<Vec<Entry>>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    adjoint: f64,
    /// Earlier entries, each with the partial derivative in it.
    operands: [Option<(usize, f64)>; 2],
}

/// A number that remembers, on a [`Tape`], how it was computed. Do not mix numbers of two tapes.
#[derive(Clone, Copy, Debug)]
pub struct Traced<'tape> {
    /// The value.
    pub value: f64,
    entry: Option<(&'tape Tape, usize)>,
}

impl Tape {
    /// Forgets everything recorded.
    pub fn clear(&mut self) {
        self.entries.get_mut().clear();
    }

    /// Adds an input.
    pub fn variable(&self, value: f64) -> Traced<'_> {
        self.push(value, [None, None])
    }

    /// Carries the weights given by [`Traced::seed`] back to every input.
    pub fn reverse(&self) {
        let mut entries = self.entries.borrow_mut();
        for index in (0..entries.len()).rev() {
            let Entry { adjoint, operands } = entries[index];
            for (operand, partial) in operands.into_iter().flatten() {
                entries[operand].adjoint += adjoint.chain(partial);
            }
        }
    }

    fn push(&self, value: f64, operands: [Option<(usize, f64)>; 2]) -> Traced<'_> {
        let mut entries = self.entries.borrow_mut();
        entries.push(Entry { adjoint: 0.0, operands });
        Traced { value, entry: Some((self, entries.len() - 1)) }
    }
}

impl Traced<'_> {
    /// Adds `weight` times this number to the sum that [`Tape::reverse`] differentiates.
    pub fn seed(self, weight: f64) {
        if let Some((tape, index)) = self.entry {
            tape.entries.borrow_mut()[index].adjoint += weight;
        }
    }

    /// After [`Tape::reverse`], the derivative of that sum in this number.
    pub fn adjoint(self) -> f64 {
        self.entry.map_or(0.0, |(tape, index)| tape.entries.borrow()[index].adjoint)
    }

    fn derived(value: f64, operands: [(Self, f64); 2]) -> Self {
        match operands[0].0.entry.or(operands[1].0.entry) {
            Some((tape, _)) => {
                tape.push(value, operands.map(|(operand, partial)| Some((operand.entry?.1, partial))))
            }
            None => Traced::splat(value),
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $first:expr, $second:expr;)*) => {$(
        impl $trait for Traced<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.value, other.value);
                Traced::derived($a.$method($b), [(self, $first), (other, $second)])
            }
        }
    )*};
}

operators! {
    Add add |a, b| 1.0, 1.0;
    Sub sub |a, b| 1.0, -1.0;
    Mul mul |a, b| b, a;
    Div div |a, b| 1.0 / b, -a / b / b;
}
derive_operators!([] Traced<'_>);

impl Neg for Traced<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

impl Real for Traced<'_> {
    type Mask = bool;

    fn splat(value: f64) -> Self {
        Traced { value, entry: None }
    }

    fn less(self, other: Self) -> bool {
        self.value < other.value
    }

    fn less_or_equal(self, other: Self) -> bool {
        self.value <= other.value
    }

    fn equals(self, other: Self) -> bool {
        self.value == other.value
    }

    fn select(mask: bool, if_true: Self, if_false: Self) -> Self {
        if mask { if_true } else { if_false }
    }

    fn any(mask: bool) -> bool {
        mask
    }

    fn apply<F: Unary>(self) -> Self {
        let value = F::value(self.value);
        Traced::derived(value, [(self, F::derivative(self.value, value)), (Traced::splat(0.0), 0.0)])
    }
}
