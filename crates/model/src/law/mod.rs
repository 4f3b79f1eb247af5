//! Distributions inside a model: their shapes, supports and log densities, as expressions.

pub(crate) mod check;
mod multivariate;
pub(crate) mod support;
mod univariate;

use plausi_autodiff::Expr;
use plausi_core::Shape;
use plausi_densities::{Chances, Describe, Description, Family, ParameterError, Spread, Weights};

pub(crate) use multivariate::{columns, factor};
pub(crate) use univariate::{log_density, log_density_inside, weighted_components};

use crate::error::Fault;

/// What generates the rows of one statement.
pub(crate) enum Law<A> {
    Independent(Description<A>),
    Markov { initial: A, transitions: A, emissions: Vec<Description<A>> },
}

/// A [`Law`] that can cross the public interface without being part of it.
pub struct Sealed(pub(crate) Result<Law<Expr>, ParameterError>);

/// What data can be observed through: any distribution, or a [`HiddenMarkov`] model.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a distribution that a model can use")]
pub trait Likelihood {
    #[doc(hidden)]
    fn law(self) -> Sealed;
}

impl<D: Describe<Expr>> Likelihood for D {
    fn law(self) -> Sealed {
        Sealed(self.describe().map(Law::Independent))
    }
}

/// A series whose distribution switches with a hidden Markov chain. The states are summed out;
/// [`Model::state_probabilities`](crate::Model::state_probabilities) and
/// [`Model::most_likely_states`](crate::Model::most_likely_states) bring them back.
///
/// Its pointwise log likelihood is that of each step given the steps before.
pub struct HiddenMarkov(Sealed);

impl HiddenMarkov {
    /// `initial` holds the probability of each state at the first step. Row `i` of `transitions` holds the
    /// probabilities of moving from state `i`. `emissions` has a distribution for each state, whose
    /// arguments may vary by step.
    #[track_caller]
    pub fn new(
        initial: impl Into<Expr>,
        transitions: impl Into<Expr>,
        emissions: impl IntoIterator<Item = impl Describe<Expr>>,
    ) -> Self {
        let (initial, transitions) = (initial.into(), transitions.into());
        let emissions: Result<_, _> = emissions.into_iter().map(Describe::describe).collect();
        HiddenMarkov(Sealed(emissions.map(|emissions| Law::Markov { initial, transitions, emissions })))
    }
}

impl Likelihood for HiddenMarkov {
    fn law(self) -> Sealed {
        self.0
    }
}

impl<A> Law<A> {
    pub(crate) fn convert<B>(&self, change: &mut dyn FnMut(&A) -> B) -> Law<B> {
        match self {
            Law::Independent(description) => Law::Independent(convert(description, change)),
            Law::Markov { initial, transitions, emissions } => Law::Markov {
                initial: change(initial),
                transitions: change(transitions),
                emissions: emissions.iter().map(|emission| convert(emission, change)).collect(),
            },
        }
    }
}

impl Law<Expr> {
    /// The shape of a draw, as far as the arguments tell.
    pub(crate) fn natural_shape(&self) -> Shape {
        match self {
            Law::Independent(description) => natural_shape(description),
            Law::Markov { emissions, .. } => widest(emissions.iter().map(natural_shape)),
        }
    }

    /// The log density of each row, and something cheaper with the same sum.
    pub(crate) fn log_density(&self, value: Expr) -> Result<[Expr; 2], Fault> {
        match self {
            Law::Independent(description) => Ok([univariate::log_density(description, value)?; 2]),
            Law::Markov { initial, transitions, emissions } => {
                let forward =
                    Expr::markov_forward(initial.ln(), transitions.ln(), log_emissions(emissions, value)?);
                let (so_far, steps) = (forward.log_sum_exp(), forward.shape().extents().0);
                let before = Expr::concatenate([0.0.into(), so_far]).slice(..steps);
                Ok([so_far - before, forward.row(steps.saturating_sub(1)).log_sum_exp()])
            }
        }
    }
}

/// A column for each state.
pub(crate) fn log_emissions(emissions: &[Description<Expr>], value: Expr) -> Result<Expr, Fault> {
    let columns: Result<Vec<Expr>, Fault> =
        emissions.iter().map(|emission| univariate::log_density(emission, value)).collect();
    Ok(Expr::from_columns(columns?))
}

/// The family of a distribution of this crate's own choosing.
pub(crate) fn family_of(distribution: impl Describe<f64>) -> &'static dyn Family {
    match distribution.describe() {
        Ok(Description::Univariate { family, .. }) => family,
        _ => unreachable!("only called with valid univariate distributions"),
    }
}

pub(crate) fn standard_normal(z: Expr) -> Expr {
    Expr::kernel(
        family_of(plausi_densities::Normal::new(0.0, 1.0)).log_density(),
        &[z, 0.0.into(), 1.0.into()],
    )
}

pub(crate) fn convert<A, B>(description: &Description<A>, change: &mut dyn FnMut(&A) -> B) -> Description<B> {
    use Description::*;
    let chances = |chances: &Chances<A>, change: &mut dyn FnMut(&A) -> B| match chances {
        Chances::Probabilities(values) => Chances::Probabilities(change(values)),
        Chances::Logits(values) => Chances::Logits(change(values)),
    };
    let spread = |spread: &Spread<A>, change: &mut dyn FnMut(&A) -> B| match spread {
        Spread::Covariance(matrix) => Spread::Covariance(change(matrix)),
        Spread::Precision(matrix) => Spread::Precision(change(matrix)),
        Spread::Cholesky(matrix) => Spread::Cholesky(change(matrix)),
    };
    match description {
        Univariate { family, parameters } => {
            Univariate { family: *family, parameters: parameters.iter().map(change).collect() }
        }
        Truncated { inner, lower, upper } => {
            Truncated { inner: convert(inner, change).into(), lower: change(lower), upper: change(upper) }
        }
        Censored { inner, lower, upper } => {
            Censored { inner: convert(inner, change).into(), lower: change(lower), upper: change(upper) }
        }
        Mixture { weights, components } => Mixture {
            weights: match weights {
                Weights::Together(weights) => Weights::Together(change(weights)),
                Weights::Apart(weights) => Weights::Apart(weights.iter().map(&mut *change).collect()),
            },
            components: components.iter().map(|component| convert(component, change)).collect(),
        },
        ZeroInflated { zero, inner } => {
            ZeroInflated { zero: change(zero), inner: convert(inner, change).into() }
        }
        Hurdle { zero, inner } => Hurdle { zero: change(zero), inner: convert(inner, change).into() },
        Categorical { chances: given } => Categorical { chances: chances(given, change) },
        Multinomial { trials, chances: given } => {
            Multinomial { trials: change(trials), chances: chances(given, change) }
        }
        OrderedLogistic { location, cutpoints } => {
            OrderedLogistic { location: change(location), cutpoints: change(cutpoints) }
        }
        MvNormal { mean, spread: given } => MvNormal { mean: change(mean), spread: spread(given, change) },
        MvStudentT { freedom, location, spread: given } => {
            MvStudentT { freedom: change(freedom), location: change(location), spread: spread(given, change) }
        }
        Dirichlet { concentration } => Dirichlet { concentration: change(concentration) },
        Lkj { size, shape, cholesky } => Lkj { size: *size, shape: change(shape), cholesky: *cholesky },
        Wishart { freedom, spread: given } => {
            Wishart { freedom: change(freedom), spread: spread(given, change) }
        }
    }
}

/// Every argument, those of inner distributions included.
pub(crate) fn arguments<A: Copy>(description: &Description<A>) -> Vec<A> {
    let mut found = Vec::new();
    convert(description, &mut |argument| found.push(*argument));
    found
}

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

pub(crate) fn chances_of<A>(chances: &Chances<A>) -> &A {
    let (Chances::Probabilities(values) | Chances::Logits(values)) = chances;
    values
}

pub(crate) fn matrix_of<A>(spread: &Spread<A>) -> &A {
    let (Spread::Covariance(matrix) | Spread::Precision(matrix) | Spread::Cholesky(matrix)) = spread;
    matrix
}

fn widest(shapes: impl IntoIterator<Item = Shape>) -> Shape {
    shapes.into_iter().max_by_key(|shape| (*shape != Shape::Scalar, shape.size())).unwrap_or(Shape::Scalar)
}

/// The shape of a draw, as far as the arguments tell.
pub(crate) fn natural_shape(description: &Description<Expr>) -> Shape {
    use Description::*;
    // A vector of chances is shared, and a matrix has a row for each draw.
    let per_row = |values: &Expr| {
        if let Shape::Matrix(rows, _) = values.shape() { Shape::Vector(rows) } else { Shape::Scalar }
    };
    match description {
        Univariate { parameters, .. } => widest(parameters.iter().map(|parameter| parameter.shape())),
        Truncated { inner, lower, upper } | Censored { inner, lower, upper } => {
            widest([natural_shape(inner), lower.shape(), upper.shape()])
        }
        ZeroInflated { zero, inner } | Hurdle { zero, inner } => widest([natural_shape(inner), zero.shape()]),
        Mixture { components, .. } if is_of_vectors(description) => {
            widest(components.iter().map(natural_shape))
        }
        Mixture { weights: Weights::Together(weights), components } => {
            widest(components.iter().map(natural_shape).chain([per_row(weights)]))
        }
        Mixture { weights: Weights::Apart(weights), components } => {
            widest(components.iter().map(natural_shape).chain(weights.iter().map(|weight| weight.shape())))
        }
        Categorical { chances } => per_row(chances_of(chances)),
        OrderedLogistic { location, .. } => location.shape(),
        Multinomial { trials, chances } => match (trials.shape(), chances_of(chances).shape()) {
            (Shape::Vector(rows), Shape::Vector(columns)) => Shape::Matrix(rows, columns),
            (_, shape) => shape,
        },
        MvNormal { mean: location, spread } | MvStudentT { location, spread, .. } => match location.shape() {
            Shape::Scalar => Shape::Vector(matrix_of(spread).shape().extents().0),
            shape => shape,
        },
        Dirichlet { concentration } => concentration.shape(),
        Lkj { size, .. } => Shape::Matrix(*size, *size),
        Wishart { spread, .. } => matrix_of(spread).shape(),
    }
}
