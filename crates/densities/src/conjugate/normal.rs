//! Beliefs about the mean of normal data. A prior acts as earlier observations, so updating is merging.

use plausi_math::special::LN_SQRT_2PI;

use super::{Conjugate, log_gamma_evidence};
use crate::error::Named;
use crate::statistics::Moments;
use crate::{DataError, Domain, InverseGamma, Normal, ParameterError, StudentT, Univariate};

/// The merged moments, the scatter that the data added, and the part of the log evidence that is
/// free of the variance. `prior` has no scatter of its own.
fn absorb(prior: Moments, data: &Moments) -> (Moments, f64, f64) {
    let merged = prior.merged(*data);
    let constant = -data.weight() * LN_SQRT_2PI - 0.5 * (data.weight() / prior.weight()).ln_1p();
    (merged.without_scatter(), merged.scatter(), constant)
}

/// A normal belief about the mean of normal data whose standard deviation is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NormalNormal {
    belief: Normal,
    seen: Moments,
    noise: f64,
}

impl NormalNormal {
    /// From the location and scale of the belief, and the standard deviation of the data.
    pub fn new(location: f64, scale: f64, noise: f64) -> Result<Self, ParameterError> {
        let (belief, weight) = (Normal::new(location, scale)?, (noise / scale).powi(2));
        Named("NormalNormal", "noise").within(&noise, Domain::Positive)?;
        Named("NormalNormal", "squared ratio of noise to scale").within(&weight, Domain::Positive)?;
        Ok(NormalNormal { belief, seen: Moments::new(weight, location, 0.0), noise })
    }

    /// The distribution of the mean.
    pub fn distribution(&self) -> Normal {
        self.belief
    }

    /// The most probable mean.
    pub fn mode(&self) -> f64 {
        self.belief.location()
    }

    /// The credible interval of this level.
    pub fn interval(&self, level: f64) -> (f64, f64) {
        self.belief.interval(level)
    }

    /// The next observation.
    pub fn predictive(&self) -> Result<Normal, ParameterError> {
        Normal::new(self.mode(), self.belief.scale().hypot(self.noise))
    }
}

impl Conjugate for NormalNormal {
    type Data = Moments;

    fn posterior(&self, data: &Moments) -> Result<Self, DataError> {
        let (seen, ..) = absorb(self.seen, data);
        Ok(NormalNormal {
            belief: Normal::new(seen.centre(), self.noise / seen.weight().sqrt())?,
            seen,
            ..*self
        })
    }

    fn log_evidence(&self, data: &Moments) -> Result<f64, DataError> {
        let (_, scatter, constant) = absorb(self.seen, data);
        Ok(constant - data.weight() * self.noise.ln() - 0.5 * scatter / self.noise / self.noise)
    }
}

/// A belief about both the mean and the variance of normal data: the variance is inverse gamma, and
/// given it the mean is normal with that variance over `weight`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NormalInverseGamma {
    seen: Moments,
    mean: StudentT,
    variance: InverseGamma,
}

impl NormalInverseGamma {
    /// From a guess at the mean, its weight in observations, and the shape and scale of the variance.
    pub fn new(location: f64, weight: f64, shape: f64, scale: f64) -> Result<Self, ParameterError> {
        Named("NormalInverseGamma", "location").within(&location, Domain::Real)?;
        Named("NormalInverseGamma", "weight").within(&weight, Domain::Positive)?;
        Self::after(Moments::new(weight, location, 0.0), shape, scale)
    }

    fn after(seen: Moments, shape: f64, scale: f64) -> Result<Self, ParameterError> {
        let variance = InverseGamma::new(shape, scale)?;
        let mean = StudentT::new(2.0 * shape, seen.centre(), (scale / shape / seen.weight()).sqrt())?;
        Ok(NormalInverseGamma { seen, mean, variance })
    }

    /// The marginal distribution of the mean.
    pub fn mean(&self) -> StudentT {
        self.mean
    }

    /// The marginal distribution of the variance.
    pub fn variance(&self) -> InverseGamma {
        self.variance
    }

    /// The most probable mean and variance, taken together.
    pub fn mode(&self) -> (f64, f64) {
        (self.mean.location(), self.variance.scale() / (self.variance.shape() + 1.5))
    }

    /// The credible interval of this level for the mean.
    pub fn interval(&self, level: f64) -> (f64, f64) {
        self.mean.interval(level)
    }

    /// The next observation.
    pub fn predictive(&self) -> Result<StudentT, ParameterError> {
        StudentT::new(
            self.mean.freedom(),
            self.mean.location(),
            self.mean.scale() * (self.seen.weight() + 1.0).sqrt(),
        )
    }
}

impl Conjugate for NormalInverseGamma {
    type Data = Moments;

    fn posterior(&self, data: &Moments) -> Result<Self, DataError> {
        let (seen, scatter, _) = absorb(self.seen, data);
        Ok(Self::after(
            seen,
            self.variance.shape() + data.weight() / 2.0,
            self.variance.scale() + scatter / 2.0,
        )?)
    }

    fn log_evidence(&self, data: &Moments) -> Result<f64, DataError> {
        let (_, scatter, constant) = absorb(self.seen, data);
        Ok(constant
            + log_gamma_evidence(
                self.variance.shape(),
                self.variance.scale(),
                data.weight() / 2.0,
                scatter / 2.0,
            ))
    }
}
