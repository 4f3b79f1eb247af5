//! Why a run gave no posterior.

use plausi_core::{DensityError, Interruption, LayoutError};

use crate::{Checkpoint, Failure, Posterior};

/// Why a run gave no posterior that can be trusted.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting makes no sense, or does not fit the density.
    #[error("invalid {name}: {reason}")]
    Setting {
        /// The setting.
        name: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// The density failed. This is its own error.
    #[error(transparent)]
    Density(#[from] DensityError),
    /// No random start was in the support.
    #[error(
        "the density or its gradient was not finite at any of {tries} starts ({explanation}); mend it, or give starts"
    )]
    NowhereFinite {
        /// The positions tried.
        tries: usize,
        /// What is wrong at the centre of those.
        explanation: String,
    },
    /// A start that the caller gave cannot be used as it is.
    #[error("the start of chain {chain} cannot be used: {explanation}")]
    Start {
        /// The chain, counting from zero.
        chain: usize,
        /// What is wrong there.
        explanation: String,
    },
    /// The chains ran off without limit.
    #[error("the posterior may be improper: `{name}` keeps spreading without limit; give it a proper prior")]
    Improper {
        /// What spreads.
        name: String,
    },
    /// The draws still failed their checks when the budget was spent.
    #[error("{failure}")]
    Failed {
        /// The check, and the remedy.
        failure: Failure,
        /// The draws, for diagnosis.
        partial: Box<Posterior>,
    },
    /// The deadline passed, or the caller cancelled.
    #[error("{cause}, with {} unchecked draws in each chain", partial.draws().draws_per_chain())]
    Interrupted {
        /// Which of the two.
        cause: Interruption,
        /// The draws so far. There are none during warm-up.
        partial: Box<Posterior>,
        /// What [`Sampler::resume`](crate::Sampler::resume) goes on from.
        checkpoint: Box<Checkpoint>,
    },
}

impl Error {
    /// The draws that failed their checks, or that an interruption cut short.
    pub fn partial(&self) -> Option<&Posterior> {
        match self {
            Error::Failed { partial, .. } | Error::Interrupted { partial, .. } => Some(partial),
            _ => None,
        }
    }

    pub(crate) fn setting(name: &'static str, reason: impl ToString) -> Error {
        Error::Setting { name, reason: reason.to_string() }
    }
}

/// Shows the message, so that an error returned from `main` does not print every draw.
impl std::fmt::Debug for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}

/// Why [`Chains`](crate::Chains) stopped. A warm-up stage passes it on with `?`.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    /// The run can be resumed.
    #[error(transparent)]
    Interrupted(#[from] Interruption),
    /// It cannot.
    #[error(transparent)]
    Fatal(#[from] Error),
}

impl Halt {
    pub(crate) fn misuse(name: &'static str, reason: &str) -> Halt {
        Error::setting(name, reason).into()
    }
}

impl From<DensityError> for Halt {
    fn from(error: DensityError) -> Halt {
        Halt::Fatal(error.into())
    }
}

impl From<LayoutError> for Halt {
    fn from(error: LayoutError) -> Halt {
        DensityError::from(error).into()
    }
}
