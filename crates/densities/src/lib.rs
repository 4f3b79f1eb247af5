//! Probability distributions that are right in the tails, with closed-form inference.

mod description;
mod error;
mod family;

pub use description::{Chances, Describe, Description, Spread, Weights};
pub use error::ParameterError;
pub use family::{Domain, End, Family, Support};
