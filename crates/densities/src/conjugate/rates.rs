//! Gamma beliefs about the rate of events.

use super::{Conjugate, log_gamma_evidence};
use crate::error::Named;
use crate::statistics::{Counts, Durations};
use crate::{DataError, Domain, Gamma, Lomax, NegativeBinomial, ParameterError, Univariate};

macro_rules! gamma_belief {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name(Gamma);

        impl $name {
            /// From the shape and rate of the gamma distribution.
            pub fn new(shape: f64, rate: f64) -> Result<Self, ParameterError> {
                Gamma::new(shape, rate).map(Self)
            }

            /// The distribution of the rate.
            pub fn distribution(&self) -> Gamma {
                self.0
            }

            /// The most probable rate.
            pub fn mode(&self) -> f64 {
                (self.0.shape() - 1.0).max(0.0) / self.0.rate()
            }

            /// The credible interval of this level.
            pub fn interval(&self, level: f64) -> (f64, f64) {
                self.0.interval(level)
            }
        }
    };
}

gamma_belief! {
    /// A gamma belief about the rate of Poisson counts.
    GammaPoisson
}

impl GammaPoisson {
    /// The count in this much more exposure.
    pub fn predictive(&self, exposure: f64) -> Result<NegativeBinomial, ParameterError> {
        Named("GammaPoisson", "exposure").within(&exposure, Domain::NonNegative)?;
        NegativeBinomial::new(exposure * self.0.mean(), self.0.shape())
    }
}

impl Conjugate for GammaPoisson {
    type Data = Counts;

    fn posterior(&self, data: &Counts) -> Result<Self, DataError> {
        Ok(Self::new(self.0.shape() + data.events(), self.0.rate() + data.exposure())?)
    }

    fn log_evidence(&self, data: &Counts) -> Result<f64, DataError> {
        if data.log_base().is_nan() {
            return Err(DataError::Undetermined {
                result: "evidence",
                reason: "it needs the counts, and not only their mean",
            });
        }
        Ok(data.log_base()
            + log_gamma_evidence(self.0.shape(), self.0.rate(), data.events(), data.exposure()))
    }
}

gamma_belief! {
    /// A gamma belief about the rate of exponential waits.
    GammaExponential
}

impl GammaExponential {
    /// The next wait.
    pub fn predictive(&self) -> Result<Lomax, ParameterError> {
        Lomax::new(self.0.rate(), self.0.shape())
    }
}

impl Conjugate for GammaExponential {
    type Data = Durations;

    fn posterior(&self, data: &Durations) -> Result<Self, DataError> {
        Ok(Self::new(self.0.shape() + data.events(), self.0.rate() + data.time())?)
    }

    fn log_evidence(&self, data: &Durations) -> Result<f64, DataError> {
        Ok(log_gamma_evidence(self.0.shape(), self.0.rate(), data.events(), data.time()))
    }
}
