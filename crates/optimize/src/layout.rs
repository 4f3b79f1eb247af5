//! Which variable each coordinate of a position belongs to.

use std::ops::Range;

use plausi_core::{Constraint, Role, Variable, coordinate_name};

/// One parameter, and its places in the position and among the reported values.
pub(crate) struct Block<'a> {
    pub variable: &'a Variable,
    pub constraint: Constraint<Option<f64>>,
    pub coordinates: Range<usize>,
    pub elements: Range<usize>,
}

/// The parameters among `variables`, in order.
pub(crate) fn blocks(variables: &[Variable]) -> impl Iterator<Item = Block<'_>> {
    let (mut coordinate, mut element) = (0, 0);
    variables.iter().filter_map(move |variable| {
        let elements = element..element + variable.shape.size();
        element = elements.end;
        let Role::Parameter(constraint) = variable.role else { return None };
        let coordinates = coordinate..coordinate + constraint.free_size(variable.shape);
        coordinate = coordinates.end;
        Some(Block { variable, constraint, coordinates, elements })
    })
}

impl Block<'_> {
    /// Whether the coordinate at this offset is a log or a logit. Such a coordinate has a natural
    /// unit, and reaches the edge of the support at infinity.
    pub fn is_logarithmic(&self, offset: usize) -> bool {
        match self.constraint {
            Constraint::Free | Constraint::SumToZero => false,
            Constraint::Ordered => offset > 0,
            // The diagonal ends each row of the triangle, so it falls on the triangular numbers.
            Constraint::CholeskyCovariance | Constraint::Covariance => {
                (8 * offset + 9).isqrt().pow(2) == 8 * offset + 9
            }
            _ => true,
        }
    }

    /// The element that a coordinate stands for, where there is one for each.
    pub fn element(&self, coordinate: usize) -> Option<usize> {
        (self.coordinates.contains(&coordinate) && self.coordinates.len() == self.elements.len())
            .then(|| self.elements.start + coordinate - self.coordinates.start)
    }
}

/// The coordinates below `dim` that are logs or logits.
pub(crate) fn logarithmic(variables: &[Variable], dim: usize) -> Vec<usize> {
    let of_block = |block: Block| {
        let start = block.coordinates.start;
        block.coordinates.clone().filter(|index| block.is_logarithmic(index - start)).collect::<Vec<_>>()
    };
    blocks(variables).flat_map(of_block).filter(|&coordinate| coordinate < dim).collect()
}

/// The names of the elements, or failing that the variables, that `coordinates` belong to, in declared order.
pub(crate) fn names(variables: &[Variable], coordinates: &[usize]) -> Vec<String> {
    let mut coordinates = coordinates.to_vec();
    coordinates.sort_unstable();
    let mut names: Vec<String> =
        coordinates.iter().filter_map(|&coordinate| coordinate_name(variables, coordinate)).collect();
    names.dedup();
    names
}
