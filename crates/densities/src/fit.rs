//! Maximum-likelihood estimates from sufficient statistics.
//!
//! The gamma's iteration is that of Minka, "Estimating a gamma distribution" (2002).

use nalgebra::{Matrix2, Vector2};
use plausi_math::special::{log_share_ratios, stirling_error_slope};
use plausi_math::{Dual, Real};

use crate::statistics::{Counts, Durations, Moments, Positives, Proportions, Tally, Trials, VectorMoments};
use crate::{
    Bernoulli, Beta, Binomial, Categorical, DataError, Exponential, Gamma, MvNormal, Normal, Poisson,
};

const NO_DATA: &str = "there are no observations";
const NO_SPREAD: &str = "it needs two observations that differ";

fn no_estimate(reason: &'static str) -> DataError {
    DataError::Undetermined { result: "maximum-likelihood estimate", reason }
}

/// `value`, if it is above zero.
fn positive(value: f64, reason: &'static str) -> Result<f64, DataError> {
    if value > 0.0 { Ok(value) } else { Err(no_estimate(reason)) }
}

impl Bernoulli {
    /// The maximum-likelihood estimate.
    pub fn fit(data: &Trials) -> Result<Self, DataError> {
        Ok(Self::new(data.successes() / positive(data.successes() + data.failures(), NO_DATA)?)?)
    }
}

impl Binomial {
    /// The maximum-likelihood estimate of the probability, for this many trials.
    pub fn fit(trials: f64, data: &Trials) -> Result<Self, DataError> {
        Ok(Self::new(trials, Bernoulli::fit(data)?.probability())?)
    }
}

impl Poisson {
    /// The maximum-likelihood estimate, per unit of exposure.
    pub fn fit(data: &Counts) -> Result<Self, DataError> {
        Ok(Self::new(data.events() / positive(data.exposure(), NO_DATA)?)?)
    }
}

impl Exponential {
    /// The maximum-likelihood estimate.
    pub fn fit(data: &Durations) -> Result<Self, DataError> {
        Ok(Self::new(
            positive(data.events(), "no wait has ended")? / positive(data.time(), "no time has passed")?,
        )?)
    }
}

impl Normal {
    /// The maximum-likelihood estimate, whose variance has the count as its divisor.
    pub fn fit(data: &Moments) -> Result<Self, DataError> {
        Ok(Self::new(data.centre(), (positive(data.scatter(), NO_SPREAD)? / data.weight()).sqrt())?)
    }
}

impl MvNormal {
    /// The maximum-likelihood estimate, whose covariance has the count as its divisor.
    pub fn fit(data: &VectorMoments) -> Result<Self, DataError> {
        let (mean, covariance) = (data.mean().ok_or(no_estimate(NO_DATA))?, data.scatter() / data.weight());
        // Rounding can leave a singular matrix a pivot that is tiny but positive.
        let factor = covariance.clone().cholesky().map(|cholesky| cholesky.unpack().diagonal());
        let spans = factor.is_some_and(|pivots| {
            pivots.iter().enumerate().all(|(k, pivot)| pivot * pivot > 1e-13 * covariance[(k, k)])
        });
        if !spans {
            return Err(no_estimate("the observations lie in a plane, so their covariance is singular"));
        }
        Ok(Self::new(mean, covariance)?)
    }
}

impl Categorical {
    /// The maximum-likelihood estimate.
    pub fn fit(data: &Tally) -> Result<Self, DataError> {
        let total = positive(data.counts().iter().sum(), NO_DATA)?;
        Ok(Self::new(data.counts().iter().map(|count| count / total).collect())?)
    }
}

/// `ln x - ψ(x)`.
fn digamma_gap<R: Real>(x: R) -> R {
    x.recip() * 0.5 - stirling_error_slope(x)
}

/// The shape at which [`digamma_gap`] equals `target`, by Newton's method on its reciprocal.
fn gamma_shape(target: f64) -> f64 {
    let mut shape = (3.0 - target + ((target - 3.0).square() + 24.0 * target).sqrt()) / (12.0 * target);
    // The start is within 1.5%, and each step squares the error.
    for _ in 0..4 {
        let gap = digamma_gap(Dual { value: shape, tangent: shape });
        shape /= 1.0 + (gap.value - target) / gap.tangent;
    }
    shape
}

impl Gamma {
    /// The maximum-likelihood estimate.
    pub fn fit(data: &Positives) -> Result<Self, DataError> {
        let shape = gamma_shape(positive(data.log_mean_ratio(), NO_SPREAD)?);
        Ok(Self::new(shape, shape / data.moments().centre())?)
    }
}

impl Beta {
    /// The maximum-likelihood estimate.
    pub fn fit(data: &Proportions) -> Result<Self, DataError> {
        let means = data.sides().map(|side| side.moments().centre());
        let targets = data.sides().map(|side| side.log_mean_ratio());
        // The score, with the logs of the means cancelled on paper.
        let score = |shapes: [Dual<f64>; 2]| {
            let logs =
                log_share_ratios(shapes, means.map(Dual::splat), || means.map(|mean| Dual::splat(mean.ln())));
            [0, 1].map(|k| logs[k] + digamma_gap(shapes[k]) - digamma_gap(shapes[0] + shapes[1]) - targets[k])
        };
        let total = 0.5 / positive(means[0] * targets[0] + means[1] * targets[1], NO_SPREAD)?;
        let mut shapes = Vector2::from(means) * total;
        // Newton's method on the logs of the shapes, a factor of e at a time.
        for _ in 0..1000 {
            let [first, second] =
                [0, 1].map(|moved| {
                    score([0, 1].map(|k| Dual {
                        value: shapes[k],
                        tangent: if k == moved { shapes[k] } else { 0.0 },
                    }))
                });
            let jacobian =
                Matrix2::new(first[0].tangent, second[0].tangent, first[1].tangent, second[1].tangent);
            let Some(step) = jacobian.lu().solve(&Vector2::new(first[0].value, first[1].value)) else {
                break;
            };
            shapes.component_mul_assign(&(-step / step.amax().max(1.0)).map(f64::exp));
            if step.amax() < 1e-9 {
                return Ok(Self::new(shapes[0], shapes[1])?);
            }
        }
        Err(no_estimate("the observations are too close together for the shapes to be resolved"))
    }
}
