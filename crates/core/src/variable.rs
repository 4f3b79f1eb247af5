//! Names for the numbers in a result.

use std::collections::HashSet;

use crate::{Constraint, LayoutError, Shape};

/// A named scalar, vector or matrix that a density reports.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Its extent.
    pub shape: Shape,
    /// Whether it is a parameter.
    pub role: Role,
}

/// What a [`Variable`] is to its density.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Role {
    /// It takes the next [`free_size`](Constraint::free_size) coordinates of the position. A bound is
    /// `None` where it is not one fixed number.
    Parameter(Constraint<Option<f64>>),
    /// A function of the parameters.
    Derived,
}

impl Variable {
    /// An unconstrained parameter of any shape.
    pub fn new(name: impl Into<String>, shape: impl Into<Shape>) -> Self {
        Variable { name: name.into(), shape: shape.into(), role: Role::Parameter(Constraint::Free) }
    }

    /// An unconstrained scalar parameter.
    pub fn scalar(name: impl Into<String>) -> Self {
        Variable::new(name, Shape::Scalar)
    }

    /// An unconstrained vector parameter.
    pub fn vector(name: impl Into<String>, length: usize) -> Self {
        Variable::new(name, length)
    }

    /// The same, as a parameter under this constraint.
    pub fn constrained(self, constraint: Constraint) -> Self {
        Variable { role: Role::Parameter(constraint.map(Some)), ..self }
    }

    /// The same, as a function of the parameters.
    pub fn derived(self) -> Self {
        Variable { role: Role::Derived, ..self }
    }

    /// The name of each element: `x`, `x[3]` or `x[1,2]`, counting from zero, by columns.
    pub fn element_names(&self) -> impl Iterator<Item = String> {
        (0..self.shape.size()).map(|element| self.shape.element_name(&self.name, element))
    }

    /// The element whose name this is.
    pub(crate) fn element_named(&self, name: &str) -> Option<usize> {
        let mut indices = name
            .strip_prefix(&self.name)?
            .split(['[', ',', ']'])
            .filter_map(|index| index.parse::<usize>().ok());
        let (row, column) = (indices.next().unwrap_or(0), indices.next().unwrap_or(0));
        let element = column.checked_mul(self.shape.extents().0)?.checked_add(row)?;
        (element < self.shape.size() && self.shape.element_name(&self.name, element) == name)
            .then_some(element)
    }

    /// Whether the constraint holds this element at one value, like the zeros above the diagonal of a
    /// Cholesky factor. Checks of convergence pass over such elements.
    pub fn is_fixed(&self, element: usize) -> bool {
        let rows = self.shape.extents().0.max(1);
        let (row, column) = (element % rows, element / rows);
        match self.role {
            Role::Parameter(Constraint::Simplex | Constraint::SumToZero) => rows == 1,
            Role::Parameter(Constraint::CholeskyCorrelation) => row < column || element == 0,
            Role::Parameter(Constraint::CholeskyCovariance) => row < column,
            Role::Parameter(Constraint::Correlation) => row == column,
            _ => false,
        }
    }
}

/// The name of the element that a coordinate of the position stands for, or of its whole variable where
/// they are not one to one. `None` past the last parameter.
pub fn coordinate_name(variables: &[Variable], mut coordinate: usize) -> Option<String> {
    for Variable { name, shape, role } in variables {
        let Role::Parameter(constraint) = role else { continue };
        match constraint.free_size(*shape) {
            size if coordinate >= size => coordinate -= size,
            size if size == shape.size() => return Some(shape.element_name(name, coordinate)),
            _ => return Some(name.clone()),
        }
    }
    None
}

/// Checks that the names differ, and returns the number of elements.
pub(crate) fn total_size(variables: &[Variable]) -> Result<usize, LayoutError> {
    let mut seen = HashSet::new();
    match variables.iter().find(|variable| !seen.insert(&variable.name)) {
        Some(variable) => Err(LayoutError::DuplicateName(variable.name.clone())),
        None => {
            Ok(variables.iter().fold(0usize, |total, variable| total.saturating_add(variable.shape.size())))
        }
    }
}
