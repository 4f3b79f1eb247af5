//! What can be known to be wrong before any parameter has a value: shapes, constant arguments, and data
//! outside a support.

use plausi_autodiff::Expr;
use plausi_core::{Constraint, Shape};
use plausi_densities::{Chances, Description, Domain, End, Family, Spread, Weights};
use plausi_math::slice;

use super::{Law, chances_of, columns, matrix_of};
use crate::ModelError;
use crate::error::{Fault, invalid};
use crate::recorded::Recorded;

/// Sums of probabilities that were typed or rounded are held to this.
const TOLERANCE: f64 = 1e-8;

pub(crate) fn statement(law: &Law<Expr>, value: Expr) -> Result<(), Fault> {
    match law {
        Law::Independent(description) => {
            arguments(description, value.shape())?;
            data(description, value)
        }
        Law::Markov { initial, transitions, emissions } => {
            let states = emissions.len();
            expect("the vector of initial probabilities", *initial, &[states.into()])?;
            expect("the matrix of transitions", *transitions, &[(states, states).into()])?;
            if states == 0 || value.is_empty() {
                return invalid("a hidden Markov model needs at least one state and one step");
            }
            probabilities("initial probabilities", &columns(*initial))?;
            probabilities("transition probabilities from a state", &columns(*transitions))?;
            emissions.iter().try_for_each(|emission| arguments(emission, value.shape()))?;
            in_any(emissions, value)
        }
    }
}

pub(crate) fn weights(law: &Law<Expr>, weights: Expr, pointwise: Expr) -> Result<(), Fault> {
    if matches!(law, Law::Markov { .. }) || !weights.is_constant() {
        return invalid("weights must be data, for observations that are independent");
    }
    expect("the list of weights", weights, &[Shape::Scalar, pointwise.shape()])?;
    in_domain("weight", "an observation", weights, Domain::NonNegative)
}

fn expect(what: &str, argument: Expr, allowed: &[Shape]) -> Result<(), Fault> {
    match allowed.last() {
        Some(needed) if !allowed.contains(&argument.shape()) => {
            invalid(format!("{what} is {}, where {needed} is needed", argument.shape()))
        }
        _ => Ok(()),
    }
}

/// The first element of a constant that fails a test.
fn offender(values: Expr, passes: impl Fn(usize, f64) -> bool) -> Option<(usize, f64)> {
    values.inspect(|all| all.iter().copied().enumerate().find(|&(index, value)| !passes(index, value)))?
}

fn in_domain(parameter: &str, owner: &str, argument: Expr, domain: Domain) -> Result<(), Fault> {
    let Some((index, value)) = offender(argument, |_, value| domain.contains(value)) else { return Ok(()) };
    invalid(format!(
        "the {} of {owner} is {value}, but must be {domain}",
        argument.shape().element_name(parameter, index)
    ))
}

/// `parts` has the probability of each outcome, for one row or many.
fn probabilities(what: &str, parts: &[Expr]) -> Result<(), Fault> {
    parts.iter().try_for_each(|&part| in_domain("probability", "an outcome", part, Domain::Probability))?;
    if parts.iter().all(|part| part.is_constant())
        && let Some((_, total)) =
            offender(parts.iter().copied().sum(), |_, total| (total - 1.0).abs() <= TOLERANCE)
    {
        return invalid(format!("the {what} sum to {total}, not to one"));
    }
    Ok(())
}

/// Checks the arguments of a distribution whose variate has this shape.
fn arguments(description: &Description<Expr>, shape: Shape) -> Result<(), Fault> {
    use Description::*;
    let (rows, length) =
        if let Shape::Matrix(rows, columns) = shape { (rows, columns) } else { (1, shape.size()) };
    let elementwise = |what: &str, argument: &Expr| {
        let stretched =
            [Shape::Vector(rows), Shape::Matrix(rows, 1), Shape::Matrix(1, length), Shape::Scalar, shape];
        expect(what, *argument, &stretched[if let Shape::Matrix(..) = shape { 0 } else { 3 }..])
    };
    let per_draw = if let Shape::Matrix(..) = shape { Shape::Vector(rows) } else { Shape::Scalar };
    let chances = |chances: &Chances<Expr>, allowed: &[Shape]| {
        expect("the list of chances", *chances_of(chances), allowed)?;
        if let Chances::Probabilities(given) = chances {
            probabilities("probabilities", &columns(*given))
        } else {
            Ok(())
        }
    };
    let spread = |spread: &Spread<Expr>| {
        let matrix = *matrix_of(spread);
        expect("the matrix", matrix, &[Shape::Matrix(length, length)])?;
        if !matrix.is_constant() {
            return Ok(());
        }
        let size = matrix.diagonal().abs().sqrt();
        let skew = (matrix - matrix.transpose()).abs() - size * size.transpose() * TOLERANCE;
        if !matches!(spread, Spread::Cholesky(_)) && offender(skew, |_, excess| excess <= 0.0).is_some() {
            return invalid("the matrix is not symmetric");
        }
        offender(super::factor(spread).diagonal(), |_, x| x > 0.0)
            .map_or(Ok(()), |_| invalid("the matrix is not positive definite"))
    };
    if super::is_of_vectors(description) && shape == Shape::Scalar {
        return invalid("a distribution of vectors needs a vector, or a matrix with one in each row");
    }
    match description {
        Univariate { family, parameters } => {
            for (argument, (parameter, domain)) in parameters.iter().zip(family.parameters()) {
                if argument.shape() != Shape::Scalar {
                    elementwise(&format!("the {parameter} of {}", family.name()), argument)?;
                }
                in_domain(parameter, family.name(), *argument, *domain)?;
            }
            Ok(())
        }
        Truncated { inner, lower, upper } | Censored { inner, lower, upper } => {
            elementwise("the lower limit", lower)?;
            elementwise("the upper limit", upper)?;
            arguments(inner, shape)
        }
        ZeroInflated { zero, inner } | Hurdle { zero, inner } => {
            elementwise("the probability of zero", zero)?;
            in_domain("probability", "zero", *zero, Domain::Probability)?;
            arguments(inner, shape)
        }
        Mixture { weights, components } => {
            let draws = if super::is_of_vectors(description) { per_draw } else { shape };
            match weights {
                Weights::Together(weights) => {
                    expect(
                        "the list of weights",
                        *weights,
                        &[(draws.size(), components.len()).into(), components.len().into()],
                    )?;
                    probabilities("weights", &columns(*weights))?;
                }
                Weights::Apart(weights) => {
                    weights
                        .iter()
                        .try_for_each(|&weight| expect("a weight", weight, &[Shape::Scalar, draws]))?;
                    probabilities("weights", weights)?;
                }
            }
            components.iter().try_for_each(|component| arguments(component, shape))
        }
        Categorical { chances: given } => {
            let count = categories(description);
            chances(given, &[count.into(), (shape.size(), count).into()])
        }
        Multinomial { trials, chances: given } => {
            expect("the number of trials", *trials, &[Shape::Scalar, per_draw])?;
            chances(given, &[shape, length.into()])
        }
        OrderedLogistic { location, cutpoints } => {
            expect("the location", *location, &[Shape::Scalar, shape])?;
            expect("the list of cutpoints", *cutpoints, &[cutpoints.len().into()])?;
            let increasing = cutpoints.inspect(|all| all.is_sorted_by(|a, b| a < b));
            if increasing == Some(false) { invalid("the cutpoints do not increase") } else { Ok(()) }
        }
        MvNormal { mean: location, spread: given } | MvStudentT { location, spread: given, .. } => {
            if let MvStudentT { freedom, .. } = description {
                expect("the degrees of freedom", *freedom, &[per_draw, Shape::Scalar])?;
                in_domain("freedom", "MvStudentT", *freedom, Domain::Positive)?;
            }
            expect("the location", *location, &[Shape::Scalar, shape, length.into()])?;
            spread(given)
        }
        Dirichlet { concentration } => {
            expect("the concentration", *concentration, &[shape, length.into()])?;
            in_domain("concentration", "Dirichlet", *concentration, Domain::Positive)
        }
        Lkj { shape: scalar, .. } | Wishart { freedom: scalar, .. } => {
            if shape != super::natural_shape(description) {
                return invalid(format!(
                    "this is a distribution of {}, not of {shape}",
                    super::natural_shape(description)
                ));
            }
            expect("the first argument", *scalar, &[Shape::Scalar])?;
            if let Wishart { spread: given, .. } = description { spread(given) } else { Ok(()) }
        }
    }
}

fn categories(description: &Description<Expr>) -> usize {
    match description {
        Description::Categorical { chances } => match chances_of(chances).shape() {
            Shape::Matrix(_, columns) => columns,
            shape => shape.size(),
        },
        Description::OrderedLogistic { cutpoints, .. } => cutpoints.len() + 1,
        _ => 0,
    }
}

fn require(
    value: Expr,
    passes: impl Fn(usize, f64) -> bool,
    requirement: impl FnOnce(usize) -> String,
) -> Result<(), Fault> {
    offender(value, passes).map_or(Ok(()), |(element, value)| {
        Err(Fault::OutsideSupport { element, value, requirement: requirement(element) })
    })
}

/// Where a limit is data, that no value lies beyond it.
fn within(value: Expr, [lower, upper]: [Expr; 2], what: &str) -> Result<(), Fault> {
    for (limit, sign, side) in [(lower, 1.0, "below"), (upper, -1.0, "above")] {
        let limit = if limit.is_constant() && limit.len() > 1 { limit.filled(value.shape()) } else { limit };
        limit
            .inspect(|limits| {
                let at = |row: usize| limits[row.min(limits.len() - 1)];
                require(
                    value,
                    |row, x| sign * x >= sign * at(row),
                    |row| format!("{what} has nothing {side} {}", at(row)),
                )
            })
            .unwrap_or(Ok(()))?;
    }
    Ok(())
}

/// Checks that constant values can have come from a distribution.
fn data(description: &Description<Expr>, value: Expr) -> Result<(), Fault> {
    use Description::*;
    if !value.is_constant() {
        return Ok(());
    }
    require(value, |_, x| x.is_finite(), |_| "data must be finite".into())?;
    let with_structure =
        |constraint: Constraint, values: Expr| match values.inspect(|all| constraint.unconstrain(all)) {
            Some(None) => invalid(format!("the data are not strictly among {constraint}")),
            _ => Ok(()),
        };
    match description {
        Univariate { family, parameters } => in_family(*family, parameters, value),
        Truncated { inner, lower, upper } => {
            within(value, [*lower, *upper], "the truncated distribution").and(data(inner, value))
        }
        // A value at a limit is not a draw, and may be what the inner distribution cannot give.
        Censored { inner, lower, upper } => {
            within(value, [*lower, *upper], "the censored distribution")?;
            except(inner, value, value.less_or_equal(lower) | value.greater_or_equal(upper))
        }
        ZeroInflated { inner, .. } | Hurdle { inner, .. } => except(inner, value, value.equals(0.0)),
        Mixture { components, .. } => in_any(components, value),
        Categorical { .. } | OrderedLogistic { .. } => {
            let count = categories(description) as f64;
            require(
                value,
                |_, x| Domain::Count.contains(x) && x < count,
                |_| format!("the categories are 0 to {}", count - 1.0),
            )
        }
        Multinomial { trials, .. } => {
            require(
                value,
                |_, x| Domain::Count.contains(x),
                |_| "counts are whole numbers, zero or more".into(),
            )?;
            let surplus =
                offender(columns(value).into_iter().sum::<Expr>() - trials, |_, surplus| surplus == 0.0);
            surplus.map_or(Ok(()), |(row, _)| {
                invalid(format!("the counts in row {row} do not sum to the number of trials"))
            })
        }
        Dirichlet { .. } => {
            require(value, |_, x| x > 0.0, |_| "Dirichlet has only positive shares".into())?;
            probabilities("shares", &columns(value))
        }
        Lkj { cholesky: true, .. } => with_structure(Constraint::CholeskyCorrelation, value),
        Lkj { .. } => with_structure(Constraint::Correlation, value),
        Wishart { .. } => with_structure(Constraint::Covariance, value),
        MvNormal { .. } | MvStudentT { .. } => Ok(()),
    }
}

/// Checks the rows where `exempt` does not hold.
fn except(
    description: &Description<Expr>,
    value: Expr,
    exempt: plausi_autodiff::Condition,
) -> Result<(), Fault> {
    let kept =
        Expr::from(exempt).inspect(|all| (0..all.len()).filter(|&row| all[row] == 0.0).collect::<Vec<_>>());
    let (Some(kept), Description::Univariate { family, parameters }) = (kept, description) else {
        return Ok(());
    };
    let pick = |argument: &Expr| match argument.is_constant() && argument.len() > 1 {
        true => argument.filled(value.shape()).flatten().index_by(&kept),
        false => *argument,
    };
    let parameters: Vec<Expr> = parameters.iter().map(pick).collect();
    in_family(*family, &parameters, value.flatten().index_by(&kept)).map_err(|fault| match fault {
        Fault::OutsideSupport { element, value, requirement } => {
            Fault::OutsideSupport { element: kept[element], value, requirement }
        }
        fault => fault,
    })
}

/// Components may cover different ranges, so only a value that all of them refuse is certainly wrong.
fn in_any(components: &[Description<Expr>], value: Expr) -> Result<(), Fault> {
    let mut faults = components.iter().map(|component| data(component, value).err());
    let place =
        |fault: &Fault| if let Fault::OutsideSupport { element, .. } = fault { Some(*element) } else { None };
    match faults.next().flatten() {
        Some(first) if faults.all(|other| other.is_some_and(|other| place(&other) == place(&first))) => {
            Err(first)
        }
        _ => Ok(()),
    }
}

fn in_family(family: &dyn Family, parameters: &[Expr], value: Expr) -> Result<(), Fault> {
    let (support, name) = (family.support(), family.name());
    if support.discrete {
        require(value, |_, x| x.fract() == 0.0, |_| format!("{name} gives only whole numbers"))?;
    }
    if [support.lower, support.upper] == [End::At(f64::NEG_INFINITY), End::At(f64::INFINITY)] {
        return Ok(());
    }
    let end = |end| match end {
        End::At(number) => Expr::from(number),
        End::Parameter(index) => parameters[index],
    };
    within(value, [end(support.lower), end(support.upper)], name)?;

    // At an end the density is often zero or infinite for all but special parameters, like a log-normal's at zero.
    let usable = |x: f64| {
        let generic = |parameter: &Expr| {
            parameter.inspect(|all| all.first().copied().filter(|_| all.len() == 1)).flatten().unwrap_or(0.7)
        };
        let arguments: Vec<[f64; 1]> =
            [x].into_iter().chain(parameters.iter().map(generic)).map(|x| [x]).collect();
        let mut result = [0.0];
        slice::evaluate(
            family.log_density(),
            &arguments.iter().map(|x| &x[..]).collect::<Vec<_>>(),
            &mut result,
            &mut [],
        );
        result[0].is_finite()
    };
    let varies = parameters.iter().any(|parameter| parameter.is_constant() && parameter.len() > 1);
    let on_edge =
        |x: f64| !support.discrete && !varies && [support.lower, support.upper].contains(&End::At(x));
    require(
        value,
        |_, x| !on_edge(x) || usable(x),
        |_| format!("the density of {name} is zero or infinite there"),
    )
}

/// A flat prior on an unbounded range, that no term depends on, makes the posterior improper.
pub(crate) fn flat_parameters_are_used(recorded: &Recorded) -> Result<(), ModelError> {
    let statements = &recorded.statements;
    let improper = statements.parameters.iter().filter(|parameter| {
        let bounded = matches!(
            parameter.constraint,
            Constraint::Interval(..) | Constraint::Simplex | Constraint::CholeskyCorrelation
        );
        parameter.prior.is_none() && !bounded
    });
    // A model without outcomes is for prediction, and takes its parameters from draws.
    let unobserved = statements.observations.iter().flat_map(|observation| &observation.statements);
    if improper.clone().next().is_none()
        || unobserved.clone().any(|statement| statement.log_density.shape().size() == 0)
    {
        return Ok(());
    }
    let priors = statements.parameters.iter().flat_map(|parameter| &parameter.prior);
    let terms = priors.chain(statements.penalties.iter().flat_map(|penalty| &penalty.statements));
    let used =
        recorded.graph.inputs_used_by(terms.map(|term| term.log_density).chain([recorded.log_likelihood]));
    for parameter in improper {
        let (used, variable) = (&used[parameter.inputs.clone()], &parameter.variable);
        let unused = used
            .iter()
            .position(|used| !used)
            .filter(|_| parameter.constraint.is_elementwise() || !used.contains(&true));
        if let Some(element) = unused {
            return Err(ModelError::Unused {
                element: variable.shape.element_name(&variable.name, element),
                at: parameter.at,
            });
        }
    }
    Ok(())
}
