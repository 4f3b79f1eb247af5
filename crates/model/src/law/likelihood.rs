//! What data can be observed through.

use plausi_autodiff::Expr;
use plausi_densities::{Describe, ParameterError};

use super::Law;

/// A [`Law`] that can cross the public interface without being part of it.
pub struct Sealed(pub(crate) Result<Law<Expr>, ParameterError>);

/// What data can be observed through: any distribution, [`RightCensored`] or [`HiddenMarkov`].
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
    /// arguments may vary by step. The series is a vector, or under distributions of vectors a matrix with
    /// a step in each row.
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

/// Times to an event, of which some are only known to be longer than the time recorded.
///
/// Simulation gives the times themselves, uncensored, as the data do not say when the others would have
/// been cut off. For limits that are known for every row, such as a detector's, use `Censored`.
pub struct RightCensored(Sealed);

impl RightCensored {
    /// `events` is one where the event was seen at the time recorded, and zero where it had not yet happened.
    #[track_caller]
    pub fn new(distribution: impl Describe<Expr>, events: impl Into<Expr>) -> Self {
        let events = events.into();
        RightCensored(Sealed(
            distribution.describe().map(|description| Law::RightCensored { description, events }),
        ))
    }
}

impl Likelihood for RightCensored {
    fn law(self) -> Sealed {
        self.0
    }
}
