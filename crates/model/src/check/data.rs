//! Data that their distribution cannot have given.

use plausi_autodiff::Expr;
use plausi_core::{Constraint, Shape};
use plausi_densities::{Description, Domain, End, Family};
use plausi_math::slice;

use super::arguments::categories;
use super::offender;
use super::structure::TOLERANCE;
use crate::array::Array;
use crate::error::{Fault, invalid};
use crate::law::{Law, columns};

/// Given an element's index and value, says why it is impossible whatever the parameters.
type Objection = Box<dyn Fn(usize, f64) -> Option<String>>;

/// Checks that constant values can have come from a law.
pub(super) fn in_support(law: &Law<Expr>, value: Expr) -> Result<(), Fault> {
    if !value.is_constant() {
        return Ok(());
    }
    let (shape, mut object) = (value.shape(), of_all(law.descriptions(), value.shape()));
    if let Law::RightCensored { events, .. } = law {
        let event = known(*events, shape);
        object = Box::new(move |element, x| (event(element) == 1.0).then(|| object(element, x))?);
    }
    let fault = |(element, &value): (usize, &f64)| {
        let requirement =
            if value.is_finite() { object(element, value)? } else { "data must be finite".into() };
        Some(Fault::OutsideSupport { element, value, requirement })
    };
    value.inspect(|all| all.iter().enumerate().find_map(fault)).flatten().map_or(Ok(()), Err)?;
    if let [only] = law.descriptions() { as_a_whole(only, value) } else { Ok(()) }
}

/// An argument's number for each element. It is NaN, which fails every comparison, if it depends on parameters.
fn known(argument: Expr, shape: Shape) -> impl Fn(usize) -> f64 {
    let array = Array::constant(argument);
    move |element| array.as_ref().map_or(f64::NAN, |array| array.beside(shape, element))
}

/// Alternatives may cover different ranges, so only a value that all of them refuse is certainly wrong.
fn of_all(alternatives: &[Description<Expr>], shape: Shape) -> Objection {
    let mut each: Vec<Objection> =
        alternatives.iter().map(|alternative| objection(alternative, shape)).collect();
    if each.len() == 1 {
        return each.remove(0);
    }
    Box::new(move |element, x| each.iter().rev().try_fold(String::new(), |_, object| object(element, x)))
}

fn objection(description: &Description<Expr>, shape: Shape) -> Objection {
    use Description::*;
    match description {
        Univariate { family, parameters } => of_family(*family, parameters, shape),
        Truncated { inner, lower, upper } => {
            let (outside, inner) =
                (beyond([*lower, *upper], "the truncated distribution", shape), objection(inner, shape));
            Box::new(move |element, x| outside(element, x).or_else(|| inner(element, x)))
        }
        // A value at a limit is not a draw, and may be what the inner distribution cannot give.
        Censored { inner, lower, upper } => {
            let (outside, inner) =
                (beyond([*lower, *upper], "the censored distribution", shape), objection(inner, shape));
            let (lower, upper) = (known(*lower, shape), known(*upper, shape));
            Box::new(move |element, x| {
                if lower(element) < x && x < upper(element) { inner(element, x) } else { outside(element, x) }
            })
        }
        ZeroInflated { inner, .. } | Hurdle { inner, .. } => {
            let inner = objection(inner, shape);
            Box::new(move |element, x| (x != 0.0).then(|| inner(element, x))?)
        }
        Mixture { components, .. } => of_all(components, shape),
        Categorical { .. } | OrderedLogistic { .. } => {
            let last = categories(description) as f64 - 1.0;
            Box::new(move |_, x| {
                (!Domain::Count.contains(x) || x > last).then(|| format!("the categories are 0 to {last}"))
            })
        }
        Multinomial { .. } => Box::new(|_, x| {
            (!Domain::Count.contains(x)).then(|| "counts are whole numbers, zero or more".into())
        }),
        Dirichlet { .. } => Box::new(|_, x| (x <= 0.0).then(|| "Dirichlet has only positive shares".into())),
        MvNormal { .. } | MvStudentT { .. } | Lkj { .. } | Wishart { .. } => Box::new(|_, _| None),
    }
}

fn beyond(limits: [Expr; 2], what: &'static str, shape: Shape) -> impl Fn(usize, f64) -> Option<String> {
    let [lower, upper] = limits.map(|limit| known(limit, shape));
    move |element, x| match (lower(element), upper(element)) {
        (lower, _) if x < lower => Some(format!("{what} has nothing below {lower}")),
        (_, upper) => (x > upper).then(|| format!("{what} has nothing above {upper}")),
    }
}

fn of_family(family: &'static dyn Family, parameters: &[Expr], shape: Shape) -> Objection {
    let (support, name) = (family.support(), family.name());
    let ends = [support.lower, support.upper];
    if !support.discrete && ends == [End::At(f64::NEG_INFINITY), End::At(f64::INFINITY)] {
        return Box::new(|_, _| None);
    }
    let limits = ends.map(|end| match end {
        End::At(number) => Expr::from(number),
        End::Parameter(index) => parameters[index],
    });
    let outside = beyond(limits, name, shape);
    let parameters: Vec<_> = parameters.iter().map(|&parameter| known(parameter, shape)).collect();

    // At an end the density is often zero or infinite for all but special parameters, like a log-normal's
    // at zero. So any ordinary number can stand in for a parameter that is not known.
    let usable = move |element: usize, x: f64| {
        let numbers =
            parameters.iter().map(|parameter| parameter(element)).map(|x| if x.is_nan() { 0.7 } else { x });
        let (arguments, mut result): (Vec<f64>, _) = ([x].into_iter().chain(numbers).collect(), [0.0]);
        slice::evaluate(family.log_density(), &arguments.chunks(1).collect::<Vec<_>>(), &mut result, &mut []);
        result[0].is_finite()
    };
    Box::new(move |element, x| {
        if support.discrete && x.fract() != 0.0 {
            Some(format!("{name} gives only whole numbers"))
        } else if !support.discrete && ends.contains(&End::At(x)) && !usable(element, x) {
            Some(format!("the density of {name} is zero or infinite there"))
        } else {
            outside(element, x)
        }
    })
}

/// What no single element shows.
fn as_a_whole(description: &Description<Expr>, value: Expr) -> Result<(), Fault> {
    let among = |constraint: Constraint| match value.inspect(|all| constraint.unconstrain(all)) {
        Some(None) => invalid(format!("the data are not strictly among {constraint}")),
        _ => Ok(()),
    };
    let summing_to = |total: Expr, what: &str| {
        let surplus = columns(value).into_iter().sum::<Expr>() - total;
        offender(surplus, |surplus| surplus.abs() <= TOLERANCE)
            .map_or(Ok(()), |(row, _)| invalid(format!("the data in row {row} do not sum to {what}")))
    };
    match description {
        Description::Multinomial { trials, .. } => summing_to(*trials, "the number of trials"),
        Description::Dirichlet { .. } => summing_to(1.0.into(), "one"),
        Description::Lkj { cholesky: true, .. } => among(Constraint::CholeskyCorrelation),
        Description::Lkj { .. } => among(Constraint::Correlation),
        Description::Wishart { .. } => among(Constraint::Covariance),
        _ => Ok(()),
    }
}
