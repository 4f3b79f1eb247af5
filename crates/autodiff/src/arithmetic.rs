//! The graph's own elementwise operations. They are too cheap to pay for a kernel call.

use plausi_math::Real;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `a * b + c`. Only lowering makes these.
    MultiplyAdd,
    /// `weight * value`, but zero where the weight is, whatever the value.
    Weigh,
    Negate,
    Square,
    Sqrt,
    Exp,
    Ln,
    Less,
    LessOrEqual,
    Equal,
    /// `if a != 0 { b } else { c }`.
    Select,
}

use Arithmetic::*;

impl Arithmetic {
    #[inline(always)]
    pub(crate) const fn arity(self) -> usize {
        match self {
            Negate | Square | Sqrt | Exp | Ln => 1,
            MultiplyAdd | Select => 3,
            _ => 2,
        }
    }

    /// Whether anything flows back to this operand.
    #[inline(always)]
    pub(crate) const fn is_differentiable_in(self, operand: usize) -> bool {
        operand < self.arity() && !matches!((self, operand), (Less | LessOrEqual | Equal, _) | (Select, 0))
    }

    /// Operands past the arity are ignored.
    #[inline(always)]
    pub(crate) fn value<R: Real>(self, [a, b, c]: [R; 3]) -> R {
        let (zero, one) = (R::splat(0.0), R::splat(1.0));
        match self {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            MultiplyAdd => a.mul_add(b, c),
            Weigh => a.chain(b),
            Negate => -a,
            Square => a * a,
            Sqrt => a.sqrt(),
            Exp => a.exp(),
            Ln => a.ln(),
            Less => R::select(a.less(b), one, zero),
            LessOrEqual => R::select(a.less_or_equal(b), one, zero),
            Equal => R::select(a.equals(b), one, zero),
            Select => R::select(a.equals(zero), c, b),
        }
    }

    /// What the `adjoint` of the `result` adds to that of a differentiable operand.
    #[inline(always)]
    pub(crate) fn pullback<R: Real>(self, operand: usize, [a, b, _]: [R; 3], result: R, adjoint: R) -> R {
        let zero = R::splat(0.0);
        match (self, operand) {
            (Add, _) | (Subtract, 0) | (MultiplyAdd, 2) => adjoint,
            (Subtract | Negate, _) => -adjoint,
            (Multiply | MultiplyAdd | Weigh, 0) => adjoint.chain(b),
            (Multiply | MultiplyAdd | Weigh, _) => adjoint.chain(a),
            (Divide, 0) => adjoint.chain(b.recip()),
            (Divide, _) => -adjoint.chain(result / b),
            (Square, _) => adjoint.chain(a + a),
            (Sqrt, _) => adjoint.chain(R::splat(0.5) / result),
            (Exp, _) => adjoint.chain(result),
            (Ln, _) => adjoint.chain(a.recip()),
            (Select, 1) => R::select(a.equals(zero), zero, adjoint),
            (Select, _) => R::select(a.equals(zero), adjoint, zero),
            (Less | LessOrEqual | Equal, _) => zero,
        }
    }
}

/// Runs `$body` with `$name` bound to `$operation` as a constant, so that each gets its own loop.
macro_rules! specialise {
    ($operation:expr, $name:ident => $body:expr) => {
        $crate::arithmetic::specialise!($operation, $name => $body; Add Subtract Multiply Divide MultiplyAdd Weigh
            Negate Square Sqrt Exp Ln Less LessOrEqual Equal Select)
    };
    ($operation:expr, $name:ident => $body:expr; $($variant:ident)*) => {
        match $operation {
            $($crate::arithmetic::Arithmetic::$variant => {
                const $name: $crate::arithmetic::Arithmetic = $crate::arithmetic::Arithmetic::$variant;
                $body
            })*
        }
    };
}
pub(crate) use specialise;
