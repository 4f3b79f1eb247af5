//! The errors that cross from a density to the caller of an engine.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

/// A fatal failure inside a density. Engines stop, and hand it to their caller intact.
///
/// A position outside the support is not an error: return minus infinity for that.
#[derive(Clone, Debug)]
pub struct DensityError(Arc<dyn Error + Send + Sync>);

impl DensityError {
    /// Wraps any error, or a message.
    pub fn new(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        DensityError(cause.into().into())
    }

    /// The wrapped error, if it is of this type.
    pub fn downcast_ref<E: Error + 'static>(&self) -> Option<&E> {
        self.0.downcast_ref()
    }
}

impl fmt::Display for DensityError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Error for DensityError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.source()
    }
}

/// Numbers that do not fit the variables they are given for.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // The messages document the variants.
pub enum LayoutError {
    #[error("{what} has length {got}, but {expected} is needed")]
    Length { what: String, expected: usize, got: usize },
    #[error("two variables are named `{0}`")]
    DuplicateName(String),
    #[error("no variable is named `{0}`")]
    UnknownName(String),
    #[error("`{name}` cannot be constrained: {reason}")]
    Constraint { name: String, reason: String },
    #[error("`{name}` is not strictly inside its support, {support}")]
    OutsideSupport { name: String, support: String },
    #[error("there are no chains")]
    NoChains,
}

impl LayoutError {
    /// Checks that `count` positions and their gradients each take `dim` numbers.
    #[inline]
    pub fn check_batch(
        dim: usize,
        positions: &[f64],
        count: usize,
        gradients: &[f64],
    ) -> Result<(), LayoutError> {
        LayoutError::check_length("the position", dim.saturating_mul(count), positions.len())?;
        LayoutError::check_length("the gradient", positions.len(), gradients.len())
    }

    /// Checks that a slice has the length it should.
    #[inline]
    pub fn check_length(what: &str, expected: usize, got: usize) -> Result<(), LayoutError> {
        if expected == got {
            Ok(())
        } else {
            Err(LayoutError::Length { what: what.to_owned(), expected, got })
        }
    }
}

impl From<LayoutError> for DensityError {
    fn from(error: LayoutError) -> Self {
        DensityError::new(error)
    }
}
