//! Where a distribution's variate lies, and so which constraint a parameter under it gets.

use plausi_autodiff::Expr;
use plausi_core::Constraint;
use plausi_densities::{Description, End};

use crate::error::{Fault, invalid};

pub(crate) fn is_discrete<A>(description: &Description<A>) -> bool {
    use Description::*;
    match description {
        Univariate { family, .. } => family.support().discrete,
        Truncated { inner, .. }
        | Censored { inner, .. }
        | ZeroInflated { inner, .. }
        | Hurdle { inner, .. } => is_discrete(inner),
        Mixture { components, .. } => components.iter().all(is_discrete),
        _ => matches!(description, Categorical { .. } | Multinomial { .. } | OrderedLogistic { .. }),
    }
}

/// Whether a bound is infinite in every row.
pub(crate) fn is_infinite(bound: Expr) -> bool {
    bound.inspect(|all| all.iter().all(|x| x.is_infinite())) == Some(true)
}

/// The least and greatest value of a distribution of single numbers.
pub(crate) fn ends(description: &Description<Expr>) -> [Expr; 2] {
    // Taking the greater of a parameter and an infinity would hide from the optimiser that it is the parameter.
    let tighter = |a: Expr, b: Expr, pick: fn(Expr, Expr) -> Expr| match (is_infinite(a), is_infinite(b)) {
        (true, false) => b,
        (false, true) => a,
        _ => pick(a, b),
    };
    let looser = |a: Expr, b: Expr, pick: fn(Expr, Expr) -> Expr| {
        [a, b].into_iter().find(|&x| is_infinite(x)).unwrap_or_else(|| pick(a, b))
    };
    match description {
        Description::Univariate { family, parameters } => [family.support().lower, family.support().upper]
            .map(|end| match end {
                End::At(number) => number.into(),
                End::Parameter(index) => parameters[index],
            }),
        Description::Truncated { inner, lower, upper } => {
            let [least, greatest] = ends(inner);
            [tighter(least, *lower, Expr::max), tighter(greatest, *upper, Expr::min)]
        }
        Description::Mixture { components, .. } if !components.is_empty() => components[1..]
            .iter()
            .map(ends)
            .fold(ends(&components[0]), |[a, b], [c, d]| [looser(a, c, Expr::min), looser(b, d, Expr::max)]),
        _ => [f64::NEG_INFINITY.into(), f64::INFINITY.into()],
    }
}

pub(crate) fn constraint(description: &Description<Expr>) -> Result<Constraint<Expr>, Fault> {
    use Description::*;
    match description {
        _ if is_discrete(description) => invalid(
            "a parameter cannot be discrete, as it has no gradient; sum it out with `Mixture` or `HiddenMarkov`",
        ),
        Censored { .. } | ZeroInflated { .. } | Hurdle { .. } => {
            invalid("a prior cannot put mass on single points")
        }
        Mixture { components, .. } if !components.is_empty() => {
            let constraints: Vec<_> = components.iter().map(constraint).collect::<Result<_, _>>()?;
            match constraints[0] {
                first if first.is_elementwise() => bounded(ends(description).map(Some)),
                first => Ok(first),
            }
        }
        Dirichlet { .. } => Ok(Constraint::Simplex),
        Lkj { cholesky: true, .. } => Ok(Constraint::CholeskyCorrelation),
        Lkj { .. } => Ok(Constraint::Correlation),
        Wishart { .. } => Ok(Constraint::Covariance),
        _ => bounded(ends(description).map(Some)),
    }
}

/// The constraint for these bounds, without those that are infinite.
pub(crate) fn bounded([lower, upper]: [Option<Expr>; 2]) -> Result<Constraint<Expr>, Fault> {
    let empty =
        lower.unwrap_or(f64::NEG_INFINITY.into()).greater_or_equal(upper.unwrap_or(f64::INFINITY.into()));
    if Expr::from(empty).inspect(|all| all.contains(&1.0)) == Some(true) {
        return invalid("the lower bound is not below the upper bound");
    }
    let bounds = [lower, upper].map(|bound| bound.filter(|&bound| !is_infinite(bound)));
    if bounds
        .iter()
        .flatten()
        .any(|bound| bound.inspect(|all| all.iter().any(|x| x.is_infinite())) == Some(true))
    {
        return invalid("a bound is infinite for only some elements; make those a parameter of their own");
    }
    Ok(match bounds {
        [None, None] => Constraint::Free,
        [Some(lower), None] => Constraint::Lower(lower),
        [None, Some(upper)] => Constraint::Upper(upper),
        [Some(lower), Some(upper)] => Constraint::Interval(lower, upper),
    })
}
