//! Priors whose posteriors have a closed form.
//!
//! Each type is a belief, before or after data: [`posterior`](Conjugate::posterior) returns another of
//! the same type. Each has a mode, an equal-tailed credible interval and a predictive distribution.
//!
//! ```
//! use plausi_densities::conjugate::{BetaBernoulli, Conjugate};
//! use plausi_densities::statistics::{Statistics, Trials};
//!
//! let posterior = BetaBernoulli::new(2.0, 2.0)?.posterior(&Trials::of([true; 3])?)?;
//! assert_eq!(posterior.mode(), Some(0.8));
//! # Ok::<(), plausi_densities::DataError>(())
//! ```

mod normal;
mod rates;
mod regression;
mod shares;

pub use normal::{NormalInverseGamma, NormalNormal};
use plausi_math::special::{ln_gamma, ln_rising_excess, stirling_error};
pub use rates::{GammaExponential, GammaPoisson};
pub use regression::LinearRegression;
pub use shares::{BetaBernoulli, DirichletCategorical};

use crate::DataError;
use crate::statistics::Statistics;

/// A belief about parameters that keeps its form when data arrive.
pub trait Conjugate: Sized {
    /// The summary of data that it learns from.
    type Data: Statistics;

    /// The belief after these data.
    fn posterior(&self, data: &Self::Data) -> Result<Self, DataError>;

    /// The log marginal likelihood of the observations in their order, with every constant.
    fn log_evidence(&self, data: &Self::Data) -> Result<f64, DataError>;
}

/// `ln(Γ(x + steps) / Γ(x))`, which stays accurate under a prior of any strength.
fn ln_rising(x: f64, steps: f64) -> f64 {
    if x < 1.0 {
        return ln_gamma(x + steps) - ln_gamma(x);
    }
    ln_rising_excess(x, steps, [stirling_error(x), 0.0]).0 + steps * x.ln()
}

/// `ln E[r^events exp(-r exposure)]` for `r ~ Gamma(shape, rate)`.
fn log_gamma_evidence(shape: f64, rate: f64, events: f64, exposure: f64) -> f64 {
    let ratio = exposure / rate;
    let growth = if ratio.is_finite() { ratio.ln_1p() } else { exposure.ln() - rate.ln() };
    ln_rising(shape, events) - shape * growth - events * (rate + exposure).ln()
}
