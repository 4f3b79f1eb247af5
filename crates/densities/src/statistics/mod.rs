//! Sufficient statistics, which take one observation at a time, take weights, and merge.
//!
//! None subtracts large sums, so data near 1e9 with unit spread keep their variance.
//!
//! ```
//! use plausi_densities::Normal;
//! use plausi_densities::statistics::{Moments, Statistics};
//!
//! let mut moments = Moments::of([1e9 - 1.0, 1e9 + 1.0])?;
//! moments.merge(&Moments::from_summary(2.0, 1e9, 2.0)?)?;
//! assert_eq!(Normal::fit(&moments)?.scale(), 1.0);
//! # Ok::<(), plausi_densities::DataError>(())
//! ```

mod moments;
mod sums;
mod vectors;

pub use moments::{Moments, Positives, Proportions};
pub use sums::{Counts, Durations, Tally, Trials};
pub use vectors::{LeastSquares, VectorMoments};

use crate::{DataError, Domain};

/// A summary of data that holds all they say about some family's parameters.
pub trait Statistics: Sized {
    /// Adds the data that `other` summarises.
    fn merge(&mut self, other: &Self) -> Result<(), DataError>;

    /// Adds one observation.
    fn add<X>(&mut self, observation: X) -> Result<(), DataError>
    where
        Self: Accumulate<X>,
    {
        self.accumulate(observation, 1.0)
    }

    /// Adds an observation as if it had been seen `weight` times.
    fn add_weighted<X>(&mut self, observation: X, weight: f64) -> Result<(), DataError>
    where
        Self: Accumulate<X>,
    {
        DataError::check("a weight", weight, Domain::NonNegative)?;
        self.accumulate(observation, weight)
    }

    /// These statistics, with the observations added.
    fn with<X>(mut self, observations: impl IntoIterator<Item = X>) -> Result<Self, DataError>
    where
        Self: Accumulate<X>,
    {
        observations.into_iter().try_for_each(|observation| self.add(observation))?;
        Ok(self)
    }

    /// The statistics of these observations.
    fn of<X>(observations: impl IntoIterator<Item = X>) -> Result<Self, DataError>
    where
        Self: Accumulate<X> + Default,
    {
        Self::default().with(observations)
    }
}

/// The kinds of observation that some [`Statistics`] take.
pub trait Accumulate<X> {
    /// Checks an observation, and adds it with a weight that the caller has checked. After an error
    /// nothing has changed.
    fn accumulate(&mut self, observation: X, weight: f64) -> Result<(), DataError>;
}

/// Lets statistics of numbers take the items of a slice.
macro_rules! by_reference {
    ($($type:ty: $observation:ty),*) => {$(
        impl Accumulate<&$observation> for $type {
            #[inline]
            fn accumulate(&mut self, observation: &$observation, weight: f64) -> Result<(), DataError> {
                self.accumulate(*observation, weight)
            }
        }
    )*};
}

by_reference!(Moments: f64, Positives: f64, Proportions: f64, Counts: f64, Durations: f64, Trials: bool, Tally: usize);
