//! A prior: a distribution or none, and the constraint that goes with it.

use plausi_autodiff::Expr;
use plausi_core::{Constraint, Shape};
use plausi_densities::{Describe, Description, ParameterError, Weights};

use crate::check;
use crate::error::{Fault, invalid};
use crate::law::{self, support};

/// A prior that is constant over its support. Unless that is bounded it is improper: the model then
/// has no evidence and cannot be simulated from its prior.
///
/// `Flat` alone covers all numbers, and its methods narrow it. With bounds that depend on parameters
/// it is not renormalised, which is how it differs from `Uniform`.
#[derive(Clone, Copy, Debug)]
pub struct Flat;

/// What [`Builder::param`](crate::Builder::param) takes: any distribution, or [`Flat`], perhaps narrowed.
#[derive(Clone)]
pub struct Prior {
    description: Result<Option<Description<Expr>>, ParameterError>,
    bounds: [Option<Expr>; 2],
    structures: Vec<Constraint<Expr>>,
}

/// Anything that can be a [`Prior`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a prior",
    note = "give a distribution such as `Normal::new(0.0, 1.0)`, or `Flat`"
)]
pub trait IntoPrior: Sized {
    /// The prior.
    fn into_prior(self) -> Prior;

    /// The same prior, given that the vector increases. Over the positive numbers it stays positive.
    fn ordered(self) -> Prior {
        self.into_prior().given(Constraint::Ordered)
    }

    /// The same prior, given that the vector sums to zero.
    fn sum_to_zero(self) -> Prior {
        self.into_prior().given(Constraint::SumToZero)
    }
}

impl IntoPrior for Prior {
    fn into_prior(self) -> Prior {
        self
    }
}

impl IntoPrior for Flat {
    fn into_prior(self) -> Prior {
        Prior { description: Ok(None), bounds: [None; 2], structures: Vec::new() }
    }
}

impl<D: Describe<Expr>> IntoPrior for D {
    fn into_prior(self) -> Prior {
        Prior { description: self.describe().map(Some), ..Flat.into_prior() }
    }
}

impl Flat {
    /// Above a bound, which may be an expression.
    #[track_caller]
    pub fn above(self, lower: impl Into<Expr>) -> Prior {
        Prior { bounds: [Some(lower.into()), None], ..self.into_prior() }
    }

    /// Below a bound, which may be an expression.
    #[track_caller]
    pub fn below(self, upper: impl Into<Expr>) -> Prior {
        Prior { bounds: [None, Some(upper.into())], ..self.into_prior() }
    }

    /// Between two bounds, which may be expressions.
    #[track_caller]
    pub fn between(self, lower: impl Into<Expr>, upper: impl Into<Expr>) -> Prior {
        Prior { bounds: [Some(lower.into()), Some(upper.into())], ..self.into_prior() }
    }

    /// Over positive vectors that sum to one.
    pub fn simplex(self) -> Prior {
        self.into_prior().given(Constraint::Simplex)
    }

    /// Over the lower Cholesky factors of correlation matrices.
    pub fn cholesky_correlation(self) -> Prior {
        self.into_prior().given(Constraint::CholeskyCorrelation)
    }

    /// Over the lower Cholesky factors of covariance matrices.
    pub fn cholesky_covariance(self) -> Prior {
        self.into_prior().given(Constraint::CholeskyCovariance)
    }
}

/// A prior worked out for one variable.
#[derive(Clone)]
pub(crate) struct Resolved {
    pub(crate) description: Option<Description<Expr>>,
    pub(crate) constraint: Constraint<Expr>,
    pub(crate) restricted: bool,
    pub(crate) shape: Shape,
}

impl Prior {
    fn given(mut self, structure: Constraint<Expr>) -> Prior {
        self.structures.push(structure);
        self
    }

    /// The variable's shape. `asked` is that given to `params`. For a distribution of vectors, a length counts them.
    pub(crate) fn shape(&self, asked: Option<Shape>) -> Shape {
        let Ok(Some(description)) = &self.description else {
            return asked
                .unwrap_or_else(|| law::widest(self.bounds.iter().flatten().map(|bound| bound.shape())));
        };
        let natural = law::natural_shape(description);
        match asked {
            Some(Shape::Vector(count)) if law::is_of_vectors(description) => {
                Shape::Matrix(count, law::draws_and_length(natural).1)
            }
            _ => asked.unwrap_or(natural),
        }
    }

    pub(crate) fn resolve(self, shape: Shape) -> Result<Resolved, Fault> {
        let description = self.description?;
        if u32::try_from(shape.size()).is_err() {
            return invalid(format!("{shape} is too large; the limit is {} elements", u32::MAX));
        }
        description.iter().try_for_each(|description| check::arguments(description, shape))?;
        let of_vectors = description.as_ref().is_some_and(law::is_of_vectors);
        let own = match &description {
            Some(description) => support::constraint(description)?,
            None => support::bounded(self.bounds)?,
        };
        let mut fits = true;
        own.map(|bound| fits &= bound.shape() == Shape::Scalar || bound.shape() == shape);
        if !fits {
            return invalid(format!("a bound must be a scalar or, like the parameter, {shape}"));
        }
        let constraint = match (&self.structures[..], own) {
            ([], own) => own,
            (&[structure], Constraint::Free) if !of_vectors => structure,
            ([Constraint::Ordered], Constraint::Lower(bound))
                if bound.inspect(|all| all.iter().all(|&x| x == 0.0)) == Some(true) =>
            {
                Constraint::PositiveOrdered
            }
            _ => return invalid("this prior's support cannot be combined with that constraint"),
        };
        let restricted = !self.structures.is_empty() && description.is_some();
        Ok(Resolved { description, constraint, restricted, shape })
    }
}

/// The distribution of one row of a matrix, from that of the whole.
fn of_row(description: &Description<Expr>, row: usize) -> Description<Expr> {
    let of_vectors = law::is_of_vectors(description);
    let pick = &mut |argument: &Expr| match argument.shape() {
        Shape::Scalar => *argument,
        // A vector is a column, with a number for each row, unless a whole draw is a vector.
        Shape::Vector(_) if of_vectors => *argument,
        Shape::Vector(_) | Shape::Matrix(_, 1) if !of_vectors => {
            argument.entry(row.min(argument.len() - 1), 0)
        }
        shape => argument.row(row.min(shape.extents().0 - 1)),
    };
    match description {
        Description::Truncated { inner, lower, upper } => Description::Truncated {
            inner: of_row(inner, row).into(),
            lower: pick(lower),
            upper: pick(upper),
        },
        Description::Mixture { weights: Weights::Together(weights), components } => Description::Mixture {
            weights: Weights::Together(if of_vectors { pick(weights) } else { *weights }),
            components: components.iter().map(|component| of_row(component, row)).collect(),
        },
        _ => law::convert(description, pick),
    }
}

impl Resolved {
    /// The prior of one row of a matrix.
    pub(crate) fn row(&self, row: usize) -> Resolved {
        let description = self.description.as_ref().map(|description| of_row(description, row));
        Resolved { description, shape: self.shape.extents().1.into(), ..*self }
    }

    /// The log of the prior's mass on the narrowed support, which conditioning divides by. Where that is
    /// an unknown constant it is left out, which changes the evidence and nothing else.
    pub(crate) fn log_mass(&self) -> Result<Option<Expr>, Fault> {
        let Some(description) = self.description.as_ref().filter(|_| self.restricted) else {
            return Ok(None);
        };
        let (arguments, size) = (law::arguments(description), self.shape.size());
        match (self.constraint, description) {
            (Constraint::SumToZero, Description::Univariate { family, parameters })
                if family.name() == "Normal" =>
            {
                let (location, variance) =
                    (parameters[0].filled(size).sum(), parameters[1].square().filled(size).sum());
                Ok(Some(Expr::kernel(family.log_density(), &[0.0.into(), location, variance.sqrt()])))
            }
            // All orders of exchangeable elements are equally likely.
            (Constraint::Ordered | Constraint::PositiveOrdered, _)
                if law::natural_shape(description) == Shape::Scalar =>
            {
                Ok(Some(-Expr::from(size as f64 + 1.0).ln_gamma()))
            }
            _ if arguments.iter().all(|argument| argument.is_constant()) => Ok(None),
            _ => invalid(
                "the prior's mass under this constraint depends on other parameters and is not known; \
                 use a flat prior with the constraint, and `add_log_prior`",
            ),
        }
    }
}
