//! Probability distributions that are right in the tails, with closed-form inference.
//!
//! ```
//! use plausi_densities::{Gamma, Normal, Truncated, Univariate};
//!
//! // Forty standard deviations out, where the probability itself underflows.
//! assert!((Normal::new(40.0, 1.0)?.log_cdf(0.0) + 804.6084420137538).abs() < 1e-10);
//!
//! let waiting = Truncated::new(Gamma::new(2.0, 0.5), 1.0, f64::INFINITY)?;
//! assert!(waiting.median() > 3.0);
//! # Ok::<(), plausi_densities::ParameterError>(())
//! ```
//!
//! A constructor takes numbers, slices or a model's expressions. With plain numbers the result is
//! [`Univariate`] or [`Multivariate`]. [`define`] shows how to add a distribution.

mod composite;
pub mod conjugate;
mod continuous;
pub mod define;
mod description;
mod discrete;
mod error;
mod exponential_family;
mod family;
mod fit;
mod formula;
pub mod formulas;
mod multivariate;
mod naive_bayes;
mod numbers;
#[doc(hidden)]
pub mod plumbing;
mod quantile;
pub mod statistics;
mod univariate;
mod window;

pub use composite::*;
pub use continuous::*;
pub use description::{Chances, Describe, Description, Spread, Weights};
pub use discrete::*;
pub use error::{DataError, ParameterError};
pub use exponential_family::ExponentialFamily;
pub use family::{Domain, End, Family, Support};
pub use multivariate::*;
pub use naive_bayes::{Classifier, NaiveBayes};
pub use numbers::Numbers;
pub use plausi_math::special::Tail;
pub use univariate::{Range, Univariate};
pub use {nalgebra, rand};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
