//! Arguments as plain numbers, and how they line up with their variable.

use plausi_autodiff::{Expr, Handle, Interpreter};
use plausi_core::Shape;

/// An argument's value.
pub(crate) struct Array {
    pub(crate) shape: Shape,
    pub(crate) values: Vec<f64>,
}

impl Array {
    pub(crate) fn of(interpreter: &mut Interpreter<'_>, handle: Handle) -> Array {
        Array { shape: handle.shape(), values: interpreter.value(handle).to_vec() }
    }

    /// The numbers of an expression that depends on no parameter.
    pub(crate) fn constant(argument: Expr) -> Option<Array> {
        argument.inspect(|values| Array { shape: argument.shape(), values: values.to_vec() })
    }

    /// Its element beside that of a variable of `shape`, which it is repeated to fill.
    pub(crate) fn beside(&self, shape: Shape, element: usize) -> f64 {
        if self.values.len() == shape.size() || self.values.len() == 1 {
            return self.values.get(element.min(self.values.len().max(1) - 1)).copied().unwrap_or(f64::NAN);
        }
        let ((rows, columns), height) = (self.shape.extents(), shape.extents().0.max(1));
        let index = element % height % rows.max(1) + element / height % columns.max(1) * rows;
        self.values.get(index).copied().unwrap_or(f64::NAN)
    }

    /// The vector for one draw: the whole if it is shared, or that row of a matrix.
    pub(crate) fn row(&self, row: usize) -> Vec<f64> {
        match self.shape {
            Shape::Matrix(rows, _) => self.values.iter().skip(row).step_by(rows.max(1)).copied().collect(),
            _ => self.values.clone(),
        }
    }
}
