//! A family of univariate distributions, with its parameters left open.
//!
//! This is how a model, whose parameters are expressions, uses a distribution without knowing its type.

use plausi_math::Kernel;
use rand::Rng;

/// A family of distributions of one number.
///
/// Every kernel takes the variate, then the parameters. It gives minus infinity for a variate outside
/// the support, and NaN or minus infinity for parameters outside their domains.
pub trait Family: Send + Sync {
    /// The name that error messages use, such as `"Normal"`.
    fn name(&self) -> &'static str;

    /// The name and domain of each parameter.
    fn parameters(&self) -> &'static [(&'static str, Domain)];

    /// Where the variate lies.
    fn support(&self) -> Support;

    /// The log density, or log mass, with all its constants.
    fn log_density(&self) -> &'static dyn Kernel;

    /// The log of `P(X <= x)`, if the family has it.
    fn log_cdf(&self) -> Option<&'static dyn Kernel>;

    /// The log of `P(X > x)`, if the family has it.
    fn log_survival(&self) -> Option<&'static dyn Kernel>;

    /// One draw, or `None` if the parameters are invalid.
    fn sample(&self, parameters: &[f64], rng: &mut dyn Rng) -> Option<f64>;

    /// One draw given `lower <= X <= upper`, however far out in a tail that is, or `None` if the
    /// parameters are invalid or the range has no mass.
    fn sample_between(&self, parameters: &[f64], lower: f64, upper: f64, rng: &mut dyn Rng) -> Option<f64>;

    /// The distribution with these parameters, if they are valid and the family can make one.
    fn member(&self, parameters: &[f64]) -> Option<Box<dyn crate::Univariate>> {
        let _ = parameters;
        None
    }
}

/// The values that a parameter may take. None includes NaN or an infinity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Domain {
    /// Any number.
    Real,
    /// Above zero.
    Positive,
    /// Zero or above.
    NonNegative,
    /// From zero to one, inclusive.
    Probability,
    /// A whole number, zero or above.
    Count,
}

impl Domain {
    /// Whether it holds `value`.
    #[inline]
    pub fn contains(self, value: f64) -> bool {
        value.is_finite()
            && match self {
                Domain::Real => true,
                Domain::Positive => value > 0.0,
                Domain::NonNegative => value >= 0.0,
                Domain::Probability => (0.0..=1.0).contains(&value),
                Domain::Count => value >= 0.0 && value.fract() == 0.0,
            }
    }
}

impl std::fmt::Display for Domain {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Domain::Real => "finite",
            Domain::Positive => "positive and finite",
            Domain::NonNegative => "zero or more, and finite",
            Domain::Probability => "between 0 and 1",
            Domain::Count => "a whole number, zero or more",
        })
    }
}

/// The range of a variate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Support {
    /// Its lower end.
    pub lower: End,
    /// Its upper end.
    pub upper: End,
    /// Whether it holds only whole numbers.
    pub discrete: bool,
}

impl Support {
    /// The whole line.
    pub const REAL: Support = Support::between(End::At(f64::NEG_INFINITY), End::At(f64::INFINITY));

    /// From zero up.
    pub const POSITIVE: Support = Support::between(End::At(0.0), End::At(f64::INFINITY));

    /// 0, 1, 2, ...
    pub const COUNTS: Support = Support::counts_to(End::At(f64::INFINITY));

    /// An interval.
    pub const fn between(lower: End, upper: End) -> Support {
        Support { lower, upper, discrete: false }
    }

    /// The whole numbers from zero to `upper`.
    pub const fn counts_to(upper: End) -> Support {
        Support { lower: End::At(0.0), upper, discrete: true }
    }
}

/// One end of a [`Support`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// This number, which may be infinite.
    At(f64),
    /// The value of the parameter with this index.
    Parameter(usize),
}
