//! Why a distribution cannot be made, and the checks that constructors share.

use plausi_math::{Argument, Shape};

use crate::Domain;

/// An argument that a constructor refuses.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // The messages document the variants.
pub enum ParameterError {
    #[error("the {parameter} of {distribution} is {value}, but must be {domain}")]
    OutsideDomain { distribution: &'static str, parameter: &'static str, value: f64, domain: Domain },
    #[error("the {parameter} of {distribution} is {value:e}, which is too close to zero to divide by")]
    Subnormal { distribution: &'static str, parameter: &'static str, value: f64 },
    #[error("the {parameter} of {distribution} is {got}, but must be {expected}")]
    Shape { distribution: &'static str, parameter: &'static str, got: Shape, expected: String },
    #[error("the {parameter} of {distribution} sum to {sum}, but must sum to 1")]
    NotNormalised { distribution: &'static str, parameter: &'static str, sum: f64 },
    #[error("the lower limit of {distribution} is {lower}, but must be below its upper limit, {upper}")]
    Limits { distribution: &'static str, lower: f64, upper: f64 },
    #[error("the {parameter} of {distribution} must {requirement}")]
    Unmet { distribution: &'static str, parameter: &'static str, requirement: &'static str },
}

/// Data that an estimate, an update or a classifier cannot use.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // The messages document the variants.
pub enum DataError {
    #[error("{what} is {value}, but must be {requirement}")]
    Invalid { what: &'static str, value: f64, requirement: String },
    #[error("there is no {result}: {reason}")]
    Undetermined { result: &'static str, reason: &'static str },
    #[error(transparent)]
    Layout(#[from] plausi_core::LayoutError),
    #[error(transparent)]
    Parameter(#[from] ParameterError),
}

impl DataError {
    pub(crate) fn unless(
        met: bool,
        what: &'static str,
        value: f64,
        requirement: impl std::fmt::Display,
    ) -> Result<(), DataError> {
        if met {
            Ok(())
        } else {
            Err(DataError::Invalid { what, value, requirement: requirement.to_string() })
        }
    }

    pub(crate) fn check(what: &'static str, value: f64, domain: Domain) -> Result<(), DataError> {
        Self::unless(domain.contains(value), what, value, domain)
    }
}

/// How far from one a sum of probabilities may be, and how far from symmetric a matrix.
pub(crate) const SLACK: f64 = 1e-8;

/// A parameter of a distribution, by their names, for the checks to report.
#[derive(Clone, Copy)]
pub(crate) struct Named(pub &'static str, pub &'static str);

impl Named {
    #[inline]
    pub(crate) fn each_in(self, values: &[f64], domain: Domain) -> Result<(), ParameterError> {
        let Named(distribution, parameter) = self;
        values.iter().try_for_each(|&value| {
            if !domain.contains(value) {
                Err(ParameterError::OutsideDomain { distribution, parameter, value, domain })
            } else if domain == Domain::Positive && value.is_subnormal() {
                Err(ParameterError::Subnormal { distribution, parameter, value })
            } else {
                Ok(())
            }
        })
    }

    /// Checks an argument, if its numbers are known.
    pub(crate) fn within(self, argument: &impl Argument, domain: Domain) -> Result<(), ParameterError> {
        argument.numbers().map_or(Ok(()), |(_, values)| self.each_in(values, domain))
    }

    /// The numbers of an argument that must be a vector, if they are known.
    pub(crate) fn vector(self, argument: &impl Argument) -> Result<Option<&[f64]>, ParameterError> {
        match argument.numbers() {
            None => Ok(None),
            Some((Shape::Vector(1..) | Shape::Matrix(1.., 1), values)) => Ok(Some(values)),
            Some((got, _)) => Err(self.misshapen(got, "a vector that is not empty")),
        }
    }

    pub(crate) fn simplex(self, values: &[f64]) -> Result<(), ParameterError> {
        self.each_in(values, Domain::Probability)?;
        let sum: f64 = values.iter().sum();
        if (sum - 1.0).abs() > SLACK {
            return Err(ParameterError::NotNormalised { distribution: self.0, parameter: self.1, sum });
        }
        Ok(())
    }

    pub(crate) fn require(self, met: bool, requirement: &'static str) -> Result<(), ParameterError> {
        if met { Ok(()) } else { Err(self.unmet(requirement)) }
    }

    pub(crate) fn unmet(self, requirement: &'static str) -> ParameterError {
        ParameterError::Unmet { distribution: self.0, parameter: self.1, requirement }
    }

    pub(crate) fn misshapen(self, got: Shape, expected: impl ToString) -> ParameterError {
        ParameterError::Shape { distribution: self.0, parameter: self.1, got, expected: expected.to_string() }
    }

    /// Checks that a slice has this many elements.
    pub(crate) fn length(self, got: usize, expected: usize) -> Result<(), ParameterError> {
        if got == expected { Ok(()) } else { Err(self.misshapen(got.into(), Shape::Vector(expected))) }
    }
}

/// Checks pairs of limits, repeating a single one. `closed` allows the two to be equal.
pub(crate) fn check_limits(
    distribution: &'static str,
    lower: &[f64],
    upper: &[f64],
    closed: bool,
) -> Result<(), ParameterError> {
    let mut pairs = lower.iter().cycle().zip(upper.iter().cycle()).take(lower.len().max(upper.len()));
    match pairs.find(|(lower, upper)| !(lower < upper || closed && lower == upper)) {
        Some((&lower, &upper)) => Err(ParameterError::Limits { distribution, lower, upper }),
        None => Ok(()),
    }
}
