//! Distributions of one real number.

mod beta;
mod cauchy;
mod exponential;
mod gamma;
mod gumbel;
mod inverse_gamma;
mod laplace;
mod log_normal;
mod logistic;
mod normal;
mod pareto;
mod shared;
mod student_t;
mod uniform;
mod weibull;

pub use beta::Beta;
pub use cauchy::{Cauchy, HalfCauchy};
pub use exponential::Exponential;
pub use gamma::{ChiSquared, Gamma};
pub(crate) use gamma::{draw_gamma, draw_log_gamma};
pub use gumbel::Gumbel;
pub use inverse_gamma::InverseGamma;
pub use laplace::Laplace;
pub use log_normal::LogNormal;
pub use logistic::Logistic;
pub use normal::{HalfNormal, Normal};
pub use pareto::{Lomax, Pareto};
pub use student_t::{HalfStudentT, StudentT};
pub use uniform::Uniform;
pub use weibull::Weibull;
