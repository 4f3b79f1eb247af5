//! What can be known to be wrong before an engine runs.

mod arguments;
mod data;
mod structure;
mod usage;

use arguments::{alternatives, elementwise, expect, in_domain};
pub(crate) use arguments::{arguments, limits};
use plausi_autodiff::Expr;
use plausi_core::Shape;
use plausi_densities::{Description, Domain};
pub(crate) use structure::of_constants as structure;

use crate::ModelError;
use crate::error::{Fault, invalid};
use crate::law::{Law, is_of_vectors};
use crate::recorded::Recorded;

/// What only the whole model shows.
pub(crate) fn model(recorded: &Recorded) -> Result<(), ModelError> {
    structure::at_a_point(recorded)?;
    usage::flat_parameters_are_used(recorded)
}

/// Checks `value ~ law`.
pub(crate) fn statement(law: &Law<Expr>, value: Expr) -> Result<(), Fault> {
    self::law(law, value.shape())?;
    if let Law::RightCensored { events, .. } = law {
        elementwise("the list of events", *events, value.shape())?;
        if !is_data(*events) {
            return invalid("the events must be data");
        }
        if let Some((index, event)) = offender(*events, |event| event == 0.0 || event == 1.0) {
            let name = events.shape().element_name("events", index);
            return invalid(format!(
                "{name} is {event}, but must be 1 for an event or 0 for a censored time"
            ));
        }
    }
    data::in_support(law, value)
}

/// Checks a law whose variate has this shape.
pub(crate) fn law(law: &Law<Expr>, shape: Shape) -> Result<(), Fault> {
    if let Law::Markov { initial, transitions, emissions } = law {
        let states = emissions.len();
        if states == 0 || shape.size() == 0 {
            return invalid("a hidden Markov model needs at least one state and one step");
        }
        expect("the vector of initial probabilities", *initial, &[states.into()])?;
        expect("the matrix of transitions", *transitions, &[(states, states).into()])?;
        if matches!(shape, Shape::Matrix(..)) && !emissions.iter().all(is_of_vectors)
            || emissions
                .iter()
                .any(|emission| matches!(emission, Description::Lkj { .. } | Description::Wishart { .. }))
        {
            return invalid("a hidden Markov model takes one series; observe each under a name of its own");
        }
    }
    alternatives(law.descriptions(), shape)?;
    structure(law)
}

pub(crate) fn weights(law: &Law<Expr>, weights: Expr, pointwise: Expr) -> Result<(), Fault> {
    if matches!(law, Law::Markov { .. }) || !is_data(weights) {
        return invalid("weights must be data, for observations that are independent");
    }
    expect("the list of weights", weights, &[Shape::Scalar, pointwise.shape()])?;
    in_domain("weight", "an observation", weights, Domain::NonNegative)
}

/// Whether it depends on no parameter. An expression of another model is recorded as that fault.
pub(crate) fn is_data(expression: Expr) -> bool {
    expression.handle();
    expression.is_constant()
}

/// The first element of a constant that fails a test.
fn offender(values: Expr, passes: impl Fn(f64) -> bool) -> Option<(usize, f64)> {
    values.inspect(|all| all.iter().copied().enumerate().find(|&(_, value)| !passes(value)))?
}
