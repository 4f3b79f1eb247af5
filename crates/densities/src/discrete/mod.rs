//! Distributions of one whole number.

mod bernoulli;
mod beta_binomial;
mod binomial;
mod categorical;
mod negative_binomial;
mod ordered_logistic;
mod poisson;
mod table;

pub use bernoulli::{Bernoulli, BernoulliLogit};
pub use beta_binomial::BetaBinomial;
pub(crate) use binomial::draw_binomial;
pub use binomial::{Binomial, BinomialLogit};
pub use categorical::Categorical;
pub use negative_binomial::{NegativeBinomial, NegativeBinomialLog};
pub use ordered_logistic::OrderedLogistic;
pub use poisson::{Poisson, PoissonLog};
pub(crate) use table::Table;
