//! What can go wrong in recording or running a graph.

use std::panic::Location;

use plausi_math::Shape;

/// A fault in a recorded expression. Operators cannot return errors, so the first fault is kept, with
/// the source line that caused it, until the recording ends.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // The messages document the variants.
pub enum GraphError {
    #[error("{at}: `{operation}` cannot combine {left} with {right}")]
    Mismatch { operation: &'static str, left: String, right: String, at: &'static Location<'static> },
    #[error("{at}: `{operation}` needs {needs}, but was given {got}")]
    Unfit { operation: &'static str, needs: String, got: String, at: &'static Location<'static> },
    #[error("{at}: index {index} is past the end of {of}; indices count from zero")]
    Index { index: usize, of: String, at: &'static Location<'static> },
    #[error("{at}: {element} is NaN; drop or fill in missing values first")]
    NotANumber { element: String, at: &'static Location<'static> },
    #[error("{at}: this expression was made for another model, or outside any")]
    Foreign { at: &'static Location<'static> },
    #[error("{at}: {shape} is too large; the limit is {} elements", u32::MAX)]
    TooLarge { shape: Shape, at: &'static Location<'static> },
    #[error("{what} has length {got}, but {expected} is needed")]
    Length { what: &'static str, expected: usize, got: usize },
}

impl GraphError {
    #[inline]
    pub(crate) fn check_length(what: &'static str, expected: usize, got: usize) -> Result<(), GraphError> {
        if expected == got { Ok(()) } else { Err(GraphError::Length { what, expected, got }) }
    }
}
