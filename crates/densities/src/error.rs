//! Why a distribution cannot be made.

use crate::Domain;

/// An argument that a constructor refuses.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // The messages document the variants.
pub enum ParameterError {
    #[error("the {parameter} of {distribution} is {value}, but must be {domain}")]
    OutsideDomain { distribution: &'static str, parameter: &'static str, value: f64, domain: Domain },
}
