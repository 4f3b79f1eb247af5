//! Why a model cannot be built, or cannot do what was asked.

use std::panic::Location;

use plausi_autodiff::GraphError;
use plausi_core::{DensityError, LayoutError, Shape};
use plausi_densities::ParameterError;

/// A fault in a model or its data. Elements and rows count from zero.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // The messages document the variants.
pub enum ModelError {
    #[error(transparent)]
    Expression(#[from] GraphError),
    #[error("{at}: two variables are named `{name}`")]
    DuplicateName { name: String, at: &'static Location<'static> },
    #[error("{at}: in `{name}`, {cause}")]
    Distribution { name: String, cause: ParameterError, at: &'static Location<'static> },
    #[error("{at}: `{element}` is {value}, but {requirement}")]
    OutsideSupport { element: String, value: f64, requirement: String, at: &'static Location<'static> },
    #[error("{at}: in `{name}`, {reason}")]
    Invalid { name: String, reason: String, at: &'static Location<'static> },
    #[error(
        "{at}: `{element}` has a flat prior and nothing depends on it, so there is no posterior; remove it, or give it a proper prior"
    )]
    Unused { element: String, at: &'static Location<'static> },
    #[error("`{name}` cannot be simulated: {reason}")]
    Simulation { name: String, reason: String },
    #[error("the draws do not fit this model: {0}")]
    Mismatch(String),
    #[error("`{0}` is not observed through a mixture or a hidden Markov model, so it has no states")]
    NoStates(String),
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error(transparent)]
    Density(#[from] DensityError),
}

/// A fault in one statement, before the statement's name and line are added.
pub(crate) enum Fault {
    Distribution(ParameterError),
    OutsideSupport { element: usize, value: f64, requirement: String },
    Invalid(String),
}

impl From<ParameterError> for Fault {
    fn from(cause: ParameterError) -> Fault {
        Fault::Distribution(cause)
    }
}

pub(crate) fn invalid<T>(reason: impl Into<String>) -> Result<T, Fault> {
    Err(Fault::Invalid(reason.into()))
}

impl Fault {
    /// The error for the statement of this name and line, whose variable has this shape.
    pub(crate) fn in_statement(
        self,
        name: String,
        shape: Shape,
        at: &'static Location<'static>,
    ) -> ModelError {
        match self {
            Fault::Distribution(cause) => ModelError::Distribution { name, cause, at },
            Fault::Invalid(reason) => ModelError::Invalid { name, reason, at },
            Fault::OutsideSupport { element, value, requirement } => ModelError::OutsideSupport {
                element: shape.element_name(&name, element),
                value,
                requirement,
                at,
            },
        }
    }
}
