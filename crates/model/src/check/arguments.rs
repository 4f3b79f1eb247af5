//! The shapes of a distribution's arguments, and the values of those that are constant.

use plausi_autodiff::Expr;
use plausi_core::Shape;
use plausi_densities::{Chances, Description, Domain, Spread, Weights};

use super::offender;
use crate::error::{Fault, invalid};
use crate::law::support::{is_discrete, is_infinite};
use crate::law::{self, chances_of, matrix_of};

pub(super) fn expect(what: &str, argument: Expr, allowed: &[Shape]) -> Result<(), Fault> {
    match allowed.last() {
        Some(needed) if !allowed.contains(&argument.shape()) => {
            invalid(format!("{what} is {}, where {needed} is needed", argument.shape()))
        }
        _ => Ok(()),
    }
}

pub(super) fn in_domain(parameter: &str, owner: &str, argument: Expr, domain: Domain) -> Result<(), Fault> {
    let Some((index, value)) = offender(argument, |value| domain.contains(value)) else { return Ok(()) };
    invalid(format!(
        "the {} of {owner} is {value}, but must be {domain}",
        argument.shape().element_name(parameter, index)
    ))
}

/// An argument with one number for each element of the variate, or one that is repeated to fill it.
pub(super) fn elementwise(what: &str, argument: Expr, shape: Shape) -> Result<(), Fault> {
    let (rows, columns) = shape.extents();
    let stretched =
        [Shape::Vector(rows), Shape::Matrix(rows, 1), Shape::Matrix(1, columns), Shape::Scalar, shape];
    expect(what, argument, &stretched[if let Shape::Matrix(..) = shape { 0 } else { 3 }..])
}

pub(crate) fn limits(lower: Expr, upper: Expr, shape: Shape) -> Result<(), Fault> {
    elementwise("the lower limit", lower, shape)?;
    elementwise("the upper limit", upper, shape)?;
    let crossed = Expr::from(lower.greater(upper));
    offender(crossed, |crossed| crossed == 0.0).map_or(Ok(()), |(index, _)| {
        invalid(format!("the lower {} is above the upper", crossed.shape().element_name("limit", index)))
    })
}

/// A vector with an element for each of `count` outcomes, or a matrix with such a row for each draw.
fn per_outcome(what: &str, argument: Expr, draws: Shape, count: usize) -> Result<(), Fault> {
    match (draws, argument.shape()) {
        (Shape::Scalar | Shape::Vector(_), Shape::Matrix(..)) => {
            expect(what, argument, &[(draws.size(), count).into()])
        }
        _ => expect(what, argument, &[count.into()]),
    }
}

fn spread(spread: &Spread<Expr>, size: usize) -> Result<(), Fault> {
    expect("the matrix", *matrix_of(spread), &[Shape::Matrix(size, size)])?;
    let pivots = matrix_of(spread).is_constant().then(|| law::factor(spread).diagonal());
    pivots
        .and_then(|pivots| offender(pivots, |pivot| pivot > 0.0))
        .map_or(Ok(()), |_| invalid("the matrix is not positive definite"))
}

/// Distributions between which a row chooses. A mass and a density cannot be weighed against each other.
pub(super) fn alternatives(descriptions: &[Description<Expr>], shape: Shape) -> Result<(), Fault> {
    let kind = |description| (is_discrete(description), law::is_of_vectors(description));
    if descriptions.iter().any(|other| kind(other) != kind(&descriptions[0])) {
        return invalid(
            "the components must be all discrete or all continuous, and all of numbers or all of vectors",
        );
    }
    if descriptions.iter().any(|other| atoms(other) != atoms(&descriptions[0])) {
        return invalid(
            "the components must put mass on the same points; censor them alike, or give all a hurdle",
        );
    }
    descriptions.iter().try_for_each(|description| arguments(description, shape))
}

/// The points, by row, on which an otherwise continuous distribution puts mass.
fn atoms(description: &Description<Expr>) -> Vec<Option<Vec<f64>>> {
    match description {
        _ if is_discrete(description) => Vec::new(),
        Description::Hurdle { .. } => vec![Some(vec![0.0])],
        Description::Censored { lower, upper, .. } => [lower, upper]
            .into_iter()
            .filter(|&&limit| !is_infinite(limit))
            .map(|limit| limit.inspect(<[f64]>::to_vec))
            .collect(),
        Description::Mixture { components, .. } => components.first().map(atoms).unwrap_or_default(),
        _ => Vec::new(),
    }
}

/// Checks the arguments of a distribution whose variate has this shape.
pub(crate) fn arguments(description: &Description<Expr>, shape: Shape) -> Result<(), Fault> {
    use Description::*;
    let (rows, length) = law::draws_and_length(shape);
    let per_draw = if let Shape::Matrix(..) = shape { Shape::Vector(rows) } else { Shape::Scalar };
    let finite_logits = |chances: &Chances<Expr>| match chances {
        Chances::Logits(logits) if offender(*logits, |logit| logit < f64::INFINITY).is_some() => {
            invalid("a logit is infinite")
        }
        _ => Ok(()),
    };
    if law::is_of_vectors(description) && (shape == Shape::Scalar || length == 0) {
        return invalid(
            "a distribution of vectors needs a vector that is not empty, or a matrix with one in each row",
        );
    }
    match description {
        Univariate { family, parameters } => {
            for (argument, (parameter, domain)) in parameters.iter().zip(family.parameters()) {
                if argument.shape() != Shape::Scalar {
                    elementwise(&format!("the {parameter} of {}", family.name()), *argument, shape)?;
                }
                in_domain(parameter, family.name(), *argument, *domain)?;
            }
            Ok(())
        }
        Truncated { inner, lower, upper } | Censored { inner, lower, upper } => {
            if matches!(description, Censored { .. }) && !(super::is_data(*lower) && super::is_data(*upper)) {
                return invalid("the limits of censoring must be data");
            }
            limits(*lower, *upper, shape)?;
            arguments(inner, shape)
        }
        ZeroInflated { inner, .. } if !is_discrete(inner) => {
            invalid("the distribution of ZeroInflated must be discrete; Hurdle takes a continuous one")
        }
        Hurdle { inner, .. } if !atoms(inner).is_empty() => invalid(
            "the distribution of Hurdle cannot itself put mass on single points, unless it is discrete",
        ),
        ZeroInflated { zero, inner } | Hurdle { zero, inner } => {
            elementwise("the probability of zero", *zero, shape)?;
            in_domain("probability", "zero", *zero, Domain::Probability)?;
            arguments(inner, shape)
        }
        Mixture { weights, components } => {
            let draws = if law::is_of_vectors(description) { per_draw } else { shape };
            match weights {
                Weights::Together(weights) => {
                    per_outcome("the list of weights", *weights, draws, components.len())?
                }
                Weights::Apart(weights) => {
                    weights.iter().try_for_each(|&weight| elementwise("a weight", weight, draws))?
                }
            }
            alternatives(components, shape)
        }
        Categorical { chances } => {
            per_outcome("the list of chances", *chances_of(chances), shape, categories(description).max(1))?;
            finite_logits(chances)
        }
        Multinomial { trials, chances } => {
            expect("the number of trials", *trials, &[Shape::Scalar, per_draw])?;
            in_domain("number", "trials", *trials, Domain::Count)?;
            expect("the list of chances", *chances_of(chances), &[shape, length.into()])?;
            finite_logits(chances)
        }
        OrderedLogistic { location, cutpoints } => {
            expect("the location", *location, &[Shape::Scalar, shape])?;
            expect("the list of cutpoints", *cutpoints, &[cutpoints.len().max(1).into()])?;
            let increasing = cutpoints.inspect(|all| all.is_sorted_by(|a, b| a < b));
            if increasing == Some(false) { invalid("the cutpoints do not increase") } else { Ok(()) }
        }
        MvNormal { mean: location, spread: given } | MvStudentT { location, spread: given, .. } => {
            if let MvStudentT { freedom, .. } = description {
                expect("the degrees of freedom", *freedom, &[per_draw, Shape::Scalar])?;
                in_domain("freedom", "MvStudentT", *freedom, Domain::Positive)?;
            }
            expect("the location", *location, &[Shape::Scalar, shape, length.into()])?;
            spread(given, length)
        }
        Dirichlet { concentration } => {
            expect("the concentration", *concentration, &[shape, length.into()])?;
            in_domain("concentration", "Dirichlet", *concentration, Domain::Positive)
        }
        Lkj { shape: scalar, .. } | Wishart { freedom: scalar, .. } => {
            if shape != law::natural_shape(description) {
                return invalid(format!(
                    "this is a distribution of {}, not of {shape}",
                    law::natural_shape(description)
                ));
            }
            if length == 0 {
                return invalid("the matrix is empty");
            }
            expect("the first argument", *scalar, &[Shape::Scalar])?;
            in_domain("first argument", "this distribution", *scalar, Domain::Positive)?;
            let Wishart { spread: given, .. } = description else { return Ok(()) };
            match offender(*scalar, |freedom| freedom > length as f64 - 1.0) {
                Some((_, freedom)) => {
                    invalid(format!("the freedom of Wishart is {freedom}, but must be above {}", length - 1))
                }
                None => spread(given, length),
            }
        }
    }
}

pub(super) fn categories(description: &Description<Expr>) -> usize {
    match description {
        Description::Categorical { chances } => match chances_of(chances).shape() {
            Shape::Matrix(_, columns) => columns,
            shape => shape.size(),
        },
        Description::OrderedLogistic { cutpoints, .. } => cutpoints.len() + 1,
        _ => 0,
    }
}
