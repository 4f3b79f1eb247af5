//! Means and spreads, merged by the pairwise rule of Chan, Golub and LeVeque (1979).

use plausi_math::special::{ln_1p_excess, ln_near_one};

use super::{Accumulate, Statistics};
use crate::{DataError, Domain};

/// The weight, mean and scatter of real numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    weight: f64,
    /// The mean is `origin + offset`, and `offset` is what rounding would drop from it.
    origin: f64,
    offset: f64,
    scatter: f64,
}

/// A sum, and what rounding dropped from it (Knuth's two-sum).
#[inline]
fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let kept = sum - a;
    (sum, (a - (sum - kept)) + (b - kept))
}

impl Moments {
    /// From a count, a mean, and the sample variance, whose divisor is `count - 1`.
    pub fn from_summary(count: f64, mean: f64, variance: f64) -> Result<Self, DataError> {
        DataError::check("the count", count, Domain::NonNegative)?;
        DataError::check("the mean", mean, Domain::Real)?;
        DataError::check("the variance", variance, Domain::NonNegative)?;
        Ok(Moments::new(count, mean, variance * (count - 1.0).max(0.0)))
    }

    pub(crate) fn new(weight: f64, mean: f64, scatter: f64) -> Self {
        Moments { weight, origin: mean, offset: 0.0, scatter }
    }

    /// The number of observations, or the sum of their weights.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// The mean, if there are observations.
    pub fn mean(&self) -> Option<f64> {
        (self.weight > 0.0).then_some(self.origin)
    }

    /// The sum of squared distances from the mean.
    pub fn scatter(&self) -> f64 {
        self.scatter
    }

    /// The sample variance, if the weight is above one.
    pub fn variance(&self) -> Option<f64> {
        (self.weight > 1.0).then(|| self.scatter / (self.weight - 1.0))
    }

    /// The mean, or zero for no data.
    pub(crate) fn centre(&self) -> f64 {
        self.origin
    }

    pub(crate) fn without_scatter(self) -> Self {
        Moments { scatter: 0.0, ..self }
    }

    /// The other's mean less this one's.
    #[inline]
    pub(crate) fn gap_to(&self, other: &Self) -> f64 {
        (other.origin - self.origin) + (other.offset - self.offset)
    }

    #[inline]
    pub(crate) fn merged(self, other: Self) -> Self {
        // From the heavier side the mean moves least, and so rounds least.
        let (heavy, light) = if other.weight > self.weight { (other, self) } else { (self, other) };
        if light.weight == 0.0 {
            return heavy;
        }
        let (weight, gap) = (heavy.weight + light.weight, heavy.gap_to(&light));
        let shift = gap * (light.weight / weight);
        let (origin, offset) = exact_sum(heavy.origin, heavy.offset + shift);
        Moments {
            weight,
            origin,
            offset,
            scatter: heavy.scatter + light.scatter + heavy.weight * shift * gap,
        }
    }
}

impl Statistics for Moments {
    fn merge(&mut self, other: &Self) -> Result<(), DataError> {
        let merged = self.merged(*other);
        DataError::check("the sum of squared distances from the mean", merged.scatter, Domain::Real)?;
        *self = merged;
        Ok(())
    }
}

impl Accumulate<f64> for Moments {
    #[inline]
    fn accumulate(&mut self, x: f64, weight: f64) -> Result<(), DataError> {
        DataError::check("an observation", x, Domain::Real)?;
        self.merge(&Moments::new(weight, x, 0.0))
    }
}

/// The arithmetic and geometric means of positive numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Positives {
    moments: Moments,
    /// The sum of `t - 1 - ln t` over the ratios `t` to the mean. No term is negative.
    deviance: f64,
}

impl Positives {
    /// The weight, mean and scatter.
    pub fn moments(&self) -> &Moments {
        &self.moments
    }

    /// The log of the arithmetic mean over the geometric mean, or zero for no data.
    pub fn log_mean_ratio(&self) -> f64 {
        if self.deviance == 0.0 { 0.0 } else { self.deviance / self.moments.weight }
    }
}

impl Statistics for Positives {
    fn merge(&mut self, other: &Self) -> Result<(), DataError> {
        let whole = self.moments.merged(other.moments);
        for part in [self.moments, other.moments].iter().filter(|part| part.weight > 0.0) {
            let (ratio, excess) = (part.origin / whole.origin, whole.gap_to(part) / whole.origin);
            let log = if ratio.is_normal() {
                ln_near_one(ratio, excess)
            } else {
                part.origin.ln() - whole.origin.ln()
            };
            self.deviance -= part.weight * ln_1p_excess(excess, log);
        }
        *self = Positives { moments: whole, deviance: self.deviance + other.deviance };
        Ok(())
    }
}

impl Accumulate<f64> for Positives {
    fn accumulate(&mut self, x: f64, weight: f64) -> Result<(), DataError> {
        DataError::check("an observation", x, Domain::Positive)?;
        self.merge(&Positives { moments: Moments::new(weight, x, 0.0), deviance: 0.0 })
    }
}

/// The statistics of numbers strictly between zero and one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Proportions([Positives; 2]);

impl Proportions {
    /// The statistics of `x`, then of `1 - x`.
    pub fn sides(&self) -> &[Positives; 2] {
        &self.0
    }
}

impl Statistics for Proportions {
    fn merge(&mut self, other: &Self) -> Result<(), DataError> {
        self.0.iter_mut().zip(&other.0).try_for_each(|(side, other)| side.merge(other))
    }
}

impl Accumulate<f64> for Proportions {
    fn accumulate(&mut self, x: f64, weight: f64) -> Result<(), DataError> {
        DataError::unless(0.0 < x && x < 1.0, "an observation", x, "strictly between 0 and 1")?;
        self.0.iter_mut().zip([x, 1.0 - x]).try_for_each(|(side, x)| side.accumulate(x, weight))
    }
}
