//! Statistics that are sums of terms of one sign.

use plausi_core::LayoutError;
use plausi_math::special::{ln_beta, ln_gamma};

use super::{Accumulate, Statistics};
use crate::{DataError, Domain};

/// Declares statistics that merge by adding each field.
macro_rules! sums {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $visibility:vis $field:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name {
            $($field: f64,)*
        }

        impl $name {
            $($(#[$field_meta])* $visibility fn $field(&self) -> f64 {
                self.$field
            })*

            fn add_scaled(&mut self, other: Self, weight: f64) -> Result<(), DataError> {
                $(self.$field += weight * other.$field;)*
                Ok(())
            }
        }

        impl Statistics for $name {
            fn merge(&mut self, other: &Self) -> Result<(), DataError> {
                self.add_scaled(*other, 1.0)
            }
        }
    };
}

/// The total that a count and a mean imply.
fn total(count: f64, mean: f64, domain: Domain) -> Result<f64, DataError> {
    DataError::check("the count", count, Domain::NonNegative)?;
    DataError::check("the mean", mean, domain)?;
    Ok(count * mean)
}

sums! {
    /// Successes and failures. An observation is a `bool`, or `(successes, trials)`.
    Trials {
        /// The number of successes.
        pub successes,
        /// The number of failures.
        pub failures,
        /// The sum of the log binomial coefficients.
        pub(crate) log_base,
    }
}

impl Trials {
    /// From a count of single trials, and the share that succeeded.
    pub fn from_summary(count: f64, mean: f64) -> Result<Self, DataError> {
        Ok(Trials {
            successes: total(count, mean, Domain::Probability)?,
            failures: count * (1.0 - mean),
            log_base: 0.0,
        })
    }
}

impl Accumulate<bool> for Trials {
    fn accumulate(&mut self, success: bool, weight: f64) -> Result<(), DataError> {
        self.add_scaled(
            Trials { successes: success.into(), failures: (!success).into(), log_base: 0.0 },
            weight,
        )
    }
}

impl Accumulate<(f64, f64)> for Trials {
    fn accumulate(&mut self, (successes, trials): (f64, f64), weight: f64) -> Result<(), DataError> {
        DataError::check("a number of trials", trials, Domain::Count)?;
        DataError::check("a number of successes", successes, Domain::Count)?;
        DataError::unless(
            successes <= trials,
            "a number of successes",
            successes,
            "at most the number of trials",
        )?;
        let failures = trials - successes;
        let log_base = -trials.ln_1p() - ln_beta(successes + 1.0, failures + 1.0);
        self.add_scaled(Trials { successes, failures, log_base }, weight)
    }
}

sums! {
    /// Counts of events. An observation is a count, or `(count, exposure)`.
    Counts {
        /// The number of events.
        pub events,
        /// The total exposure, which is one for each plain count.
        pub exposure,
        /// The sum of `ln(exposure^count / count!)`. NaN if it is not known.
        pub(crate) log_base,
    }
}

impl Counts {
    /// From the number of counts and their mean. That gives a fit and a posterior, but no evidence.
    pub fn from_summary(count: f64, mean: f64) -> Result<Self, DataError> {
        Ok(Counts { events: total(count, mean, Domain::NonNegative)?, exposure: count, log_base: f64::NAN })
    }
}

impl Accumulate<f64> for Counts {
    fn accumulate(&mut self, count: f64, weight: f64) -> Result<(), DataError> {
        self.accumulate((count, 1.0), weight)
    }
}

impl Accumulate<(f64, f64)> for Counts {
    fn accumulate(&mut self, (events, exposure): (f64, f64), weight: f64) -> Result<(), DataError> {
        DataError::check("a count", events, Domain::Count)?;
        DataError::check("an exposure", exposure, Domain::Positive)?;
        self.add_scaled(
            Counts { events, exposure, log_base: events * exposure.ln() - ln_gamma(events + 1.0) },
            weight,
        )
    }
}

sums! {
    /// Waiting times. An observation is a time, or `(time, ended)`, where `false` marks one cut short.
    Durations {
        /// The number of waits that ended.
        pub events,
        /// The total time waited.
        pub time,
    }
}

impl Durations {
    /// From the number of waits and their mean.
    pub fn from_summary(count: f64, mean: f64) -> Result<Self, DataError> {
        Ok(Durations { events: count, time: total(count, mean, Domain::NonNegative)? })
    }
}

impl Accumulate<f64> for Durations {
    fn accumulate(&mut self, time: f64, weight: f64) -> Result<(), DataError> {
        self.accumulate((time, true), weight)
    }
}

impl Accumulate<(f64, bool)> for Durations {
    fn accumulate(&mut self, (time, ended): (f64, bool), weight: f64) -> Result<(), DataError> {
        DataError::check("a duration", time, Domain::NonNegative)?;
        self.add_scaled(Durations { events: ended.into(), time }, weight)
    }
}

/// How often each category was seen. An observation is a category, counting from zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Tally(Vec<f64>);

impl Tally {
    /// No observations of this many categories.
    pub fn new(categories: usize) -> Self {
        Tally(vec![0.0; categories])
    }

    /// From the count of each category.
    pub fn from_counts(counts: Vec<f64>) -> Result<Self, DataError> {
        counts.iter().try_for_each(|&count| DataError::check("a count", count, Domain::NonNegative))?;
        Ok(Tally(counts))
    }

    /// The count of each category.
    pub fn counts(&self) -> &[f64] {
        &self.0
    }
}

impl Statistics for Tally {
    fn merge(&mut self, other: &Self) -> Result<(), DataError> {
        LayoutError::check_length("the other tally", self.0.len(), other.0.len())?;
        self.0.iter_mut().zip(&other.0).for_each(|(count, other)| *count += other);
        Ok(())
    }
}

impl Accumulate<usize> for Tally {
    fn accumulate(&mut self, category: usize, weight: f64) -> Result<(), DataError> {
        let size = self.0.len();
        DataError::unless(category < size, "a category", category as f64, format_args!("below {size}"))?;
        self.0[category] += weight;
        Ok(())
    }
}
