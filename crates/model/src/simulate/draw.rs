//! Draws from a distribution whose arguments are numbers.

use nalgebra::{DMatrix, DVector};
use plausi_core::{Shape, Stream};
use plausi_densities::{
    Categorical, Chances, Description, Dirichlet, Lkj, Multinomial, MvNormal, MvStudentT, OrderedLogistic,
    ParameterError, Spread, Univariate, Weights, Wishart,
};
use rand::RngExt;

use super::MOST_TRIES;
use crate::array::Array;
use crate::law::{self, Law};

/// A draw, or why there is none.
type Drawn<T> = Result<T, String>;

fn valid<D>(distribution: Result<D, ParameterError>) -> Drawn<D> {
    distribution.map_err(|error| error.to_string())
}

/// Calls the constructor for the form that a matrix is in.
macro_rules! with_spread {
    ($type:ident($($argument:expr),*; $spread:expr)) => {{
        let Array { shape, values } = law::matrix_of($spread);
        let matrix = DMatrix::from_column_slice(shape.extents().0, shape.extents().1, values);
        // The density reads only the lower triangle.
        let symmetric = || matrix.lower_triangle() + matrix.lower_triangle().transpose() - DMatrix::from_diagonal(&matrix.diagonal());
        valid(match $spread {
            Spread::Covariance(_) => $type::new($($argument,)* symmetric()),
            Spread::Precision(_) => $type::precision($($argument,)* symmetric()),
            Spread::Cholesky(_) => $type::cholesky($($argument,)* matrix.lower_triangle()),
        })?
    }};
}

/// The elements of a value of this shape, by columns.
pub(super) fn from_law(law: &Law<Array>, shape: Shape, rng: &mut Stream) -> Drawn<Vec<f64>> {
    let (rows, length) = law::draws_and_length(shape);
    let by_columns =
        |draws: Vec<DVector<f64>>| (0..shape.size()).map(|at| draws[at % rows][at / rows]).collect();
    match law {
        Law::Markov { initial, transitions, emissions } => {
            let mut chances = initial.values.clone();
            let mut next = |rng: &mut Stream| -> Drawn<_> {
                let state = category(&chances, rng)?;
                chances = transitions.row(state);
                Ok(&emissions[state])
            };
            if emissions.iter().any(law::is_of_vectors) {
                (0..rows)
                    .map(|row| vector(next(rng)?, row, length, rng))
                    .collect::<Drawn<_>>()
                    .map(by_columns)
            } else {
                (0..shape.size()).map(|element| number(next(rng)?, Place { shape, element }, rng)).collect()
            }
        }
        Law::Independent(Description::Lkj { size, shape, cholesky }) => {
            let make = if *cholesky { Lkj::cholesky } else { Lkj::new };
            Ok(rng.sample(valid(make(*size, shape.values[0]))?).as_slice().to_vec())
        }
        Law::Independent(Description::Wishart { freedom, spread }) => {
            Ok(rng.sample(with_spread!(Wishart(freedom.values[0]; spread))).as_slice().to_vec())
        }
        Law::Independent(description) if law::is_of_vectors(description) => {
            (0..rows).map(|row| vector(description, row, length, rng)).collect::<Drawn<_>>().map(by_columns)
        }
        Law::Independent(description) | Law::RightCensored { description, .. } => {
            (0..shape.size()).map(|element| number(description, Place { shape, element }, rng)).collect()
        }
    }
}

/// One element of a variable.
#[derive(Clone, Copy)]
struct Place {
    shape: Shape,
    element: usize,
}

impl Place {
    fn of(self, argument: &Array) -> f64 {
        argument.beside(self.shape, self.element)
    }
}

fn category(probabilities: &[f64], rng: &mut Stream) -> Drawn<usize> {
    Ok(valid(Categorical::new(probabilities))?.draw(rng) as usize)
}

fn component<'a>(
    weights: &Weights<Array>,
    components: &'a [Description<Array>],
    place: Place,
    rng: &mut Stream,
) -> Drawn<&'a Description<Array>> {
    let weights = match weights {
        Weights::Together(weights) => weights.row(place.element),
        Weights::Apart(weights) => weights.iter().map(|weight| place.of(weight)).collect(),
    };
    Ok(&components[category(&weights, rng)?])
}

fn number(description: &Description<Array>, place: Place, rng: &mut Stream) -> Drawn<f64> {
    use Description::{Censored, Hurdle, Mixture, Truncated, ZeroInflated};
    match description {
        Description::Univariate { .. } => between(description, None, place, rng),
        Truncated { inner, lower, upper } => {
            between(inner, Some([place.of(lower), place.of(upper)]), place, rng)
        }
        Censored { inner, lower, upper } => {
            Ok(number(inner, place, rng)?.max(place.of(lower)).min(place.of(upper)))
        }
        Mixture { weights, components } => number(component(weights, components, place, rng)?, place, rng),
        ZeroInflated { zero, inner } | Hurdle { zero, inner } => {
            match category(&[place.of(zero), 1.0 - place.of(zero)], rng)? {
                0 => Ok(0.0),
                _ if matches!(description, Hurdle { .. }) && law::support::is_discrete(inner) => {
                    between(inner, Some([1.0, f64::INFINITY]), place, rng)
                }
                _ => number(inner, place, rng),
            }
        }
        Description::Categorical { chances } => Ok(valid(match chances {
            Chances::Probabilities(probabilities) => Categorical::new(probabilities.row(place.element)),
            Chances::Logits(logits) => Categorical::logit(logits.row(place.element)),
        })?
        .draw(rng)),
        Description::OrderedLogistic { location, cutpoints } => {
            Ok(valid(OrderedLogistic::new(place.of(location), &cutpoints.values[..]))?.draw(rng))
        }
        _ => Err("a distribution of vectors stands where one of numbers is needed".into()),
    }
}

fn between(
    description: &Description<Array>,
    range: Option<[f64; 2]>,
    place: Place,
    rng: &mut Stream,
) -> Drawn<f64> {
    let [lower, upper] = range.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
    if let Description::Univariate { family, parameters } = description {
        let values: Vec<f64> = parameters.iter().map(|parameter| place.of(parameter)).collect();
        let drawn = if range.is_some() {
            family.sample_between(&values, lower, upper, rng)
        } else {
            family.sample(&values, rng)
        };
        return drawn.ok_or_else(|| {
            format!("row {} has no draw from {} with arguments {values:?}", place.element, family.name())
        });
    }
    for _ in 0..MOST_TRIES {
        let value = number(description, place, rng)?;
        if (lower..=upper).contains(&value) {
            return Ok(value);
        }
    }
    Err(format!("none of {MOST_TRIES} draws for row {} fell from {lower} to {upper}", place.element))
}

fn vector(
    description: &Description<Array>,
    row: usize,
    length: usize,
    rng: &mut Stream,
) -> Drawn<DVector<f64>> {
    let place = Place { shape: Shape::Vector(row + 1), element: row };
    let location = |given: &Array| {
        if given.shape == Shape::Scalar { vec![given.values[0]; length] } else { given.row(row) }
    };
    Ok(match description {
        Description::MvNormal { mean, spread } => rng.sample(with_spread!(MvNormal(location(mean); spread))),
        Description::MvStudentT { freedom, location: given, spread } => {
            rng.sample(with_spread!(MvStudentT(place.of(freedom), location(given); spread)))
        }
        Description::Dirichlet { concentration } => {
            rng.sample(valid(Dirichlet::new(concentration.row(row)))?)
        }
        Description::Multinomial { trials, chances } => rng.sample(valid(match chances {
            Chances::Probabilities(probabilities) => {
                Multinomial::new(place.of(trials), probabilities.row(row))
            }
            Chances::Logits(logits) => Multinomial::logit(place.of(trials), logits.row(row)),
        })?),
        Description::Mixture { weights, components } => {
            vector(component(weights, components, place, rng)?, row, length, rng)?
        }
        _ => return Err("a distribution of numbers stands where one of vectors is needed".into()),
    })
}
