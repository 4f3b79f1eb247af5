//! The shape of a draw, as far as a distribution's arguments tell.

use plausi_autodiff::Expr;
use plausi_core::Shape;
use plausi_densities::{Description, Weights};

use super::{chances_of, matrix_of};

/// Whether one draw is a vector, so that a matrix holds a draw in each row.
pub(crate) fn is_of_vectors<A>(description: &Description<A>) -> bool {
    use Description::*;
    match description {
        Mixture { components, .. } => components.iter().any(is_of_vectors),
        _ => {
            matches!(description, Multinomial { .. } | MvNormal { .. } | MvStudentT { .. } | Dirichlet { .. })
        }
    }
}

/// Under a distribution of vectors, how many draws a value of this shape holds, and the length of each.
pub(crate) fn draws_and_length(shape: Shape) -> (usize, usize) {
    if let Shape::Matrix(rows, columns) = shape { (rows, columns) } else { (1, shape.size()) }
}

/// The shape that all are repeated to fill. Where they disagree the first counts, and checks refuse the others.
pub(crate) fn widest(shapes: impl IntoIterator<Item = Shape>) -> Shape {
    let stretch = |first: usize, second: usize| if first == 1 { second } else { first };
    shapes.into_iter().fold(Shape::Scalar, |a, b| match (a, b) {
        (Shape::Scalar, other) | (other, Shape::Scalar) | (other @ Shape::Vector(_), Shape::Vector(_)) => {
            other
        }
        _ => Shape::Matrix(stretch(a.extents().0, b.extents().0), stretch(a.extents().1, b.extents().1)),
    })
}

pub(crate) fn natural_shape(description: &Description<Expr>) -> Shape {
    shape_of(description, &|argument| argument.shape())
}

/// `shape` gives that of an argument.
pub(crate) fn shape_of<A>(description: &Description<A>, shape: &dyn Fn(&A) -> Shape) -> Shape {
    use Description::*;
    // A vector of chances is shared, and a matrix has a row for each draw.
    let per_row = |values: &A| {
        if let Shape::Matrix(rows, _) = shape(values) { Shape::Vector(rows) } else { Shape::Scalar }
    };
    match description {
        Univariate { parameters, .. } => widest(parameters.iter().map(shape)),
        Truncated { inner, lower, upper } | Censored { inner, lower, upper } => {
            widest([shape_of(inner, shape), shape(lower), shape(upper)])
        }
        ZeroInflated { zero, inner } | Hurdle { zero, inner } => {
            widest([shape_of(inner, shape), shape(zero)])
        }
        Mixture { components, .. } if is_of_vectors(description) => {
            widest(components.iter().map(|component| shape_of(component, shape)))
        }
        Mixture { weights: Weights::Together(weights), components } => {
            widest(components.iter().map(|component| shape_of(component, shape)).chain([per_row(weights)]))
        }
        Mixture { weights: Weights::Apart(weights), components } => widest(
            components.iter().map(|component| shape_of(component, shape)).chain(weights.iter().map(shape)),
        ),
        Categorical { chances } => per_row(chances_of(chances)),
        OrderedLogistic { location, .. } => shape(location),
        Multinomial { trials, chances } => match (shape(trials), shape(chances_of(chances))) {
            (Shape::Vector(rows), Shape::Vector(columns)) => Shape::Matrix(rows, columns),
            (_, other) => other,
        },
        MvNormal { mean: location, spread } | MvStudentT { location, spread, .. } => match shape(location) {
            Shape::Scalar => Shape::Vector(shape(matrix_of(spread)).extents().0),
            other => other,
        },
        Dirichlet { concentration } => shape(concentration),
        Lkj { size, .. } => Shape::Matrix(*size, *size),
        Wishart { spread, .. } => shape(matrix_of(spread)),
    }
}
