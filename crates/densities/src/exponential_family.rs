//! Distributions in their natural parameters.

use plausi_math::Real;
use plausi_math::special::{LN_SQRT_2PI, ln_beta, ln_gamma};

use crate::{
    Bernoulli, Beta, Binomial, Categorical, Dirichlet, Exponential, Gamma, Multivariate, MvNormal, Normal,
    Numbers, Poisson,
};

/// A distribution whose log density is `natural · statistics(x) + log_base_measure(x) - log_partition`.
///
/// This is the form for algebra, and it cancels where [`statistics`](crate::statistics) and the log
/// densities do not. It takes `x` to be in the support.
pub trait ExponentialFamily {
    /// A number, or a slice.
    type Variate: ?Sized;

    /// The natural parameters.
    fn natural_parameters(&self) -> Vec<f64>;

    /// The sufficient statistics of one observation, in the same order.
    fn sufficient_statistics(&self, x: &Self::Variate) -> Vec<f64>;

    /// The log normaliser, whose gradient in the natural parameters is the mean of the statistics.
    fn log_partition(&self) -> f64;

    /// The part of the log density that is free of the parameters.
    fn log_base_measure(&self, x: &Self::Variate) -> f64 {
        let _ = x;
        0.0
    }
}

macro_rules! families {
    ($([$($generics:tt)*] $type:ty, |$this:ident, $x:ident: $variate:ty| {
        natural: $natural:expr, statistics: $statistics:expr, partition: $partition:expr, $(base: $base:expr,)?
    })*) => {$(
        impl<$($generics)*> ExponentialFamily for $type {
            type Variate = $variate;

            fn natural_parameters(&self) -> Vec<f64> {
                let $this = self;
                $natural.into_iter().collect()
            }

            #[allow(unused_variables)]
            fn sufficient_statistics(&self, $x: &$variate) -> Vec<f64> {
                let $this = self;
                $statistics.into_iter().collect()
            }

            #[allow(unused_variables)]
            fn log_partition(&self) -> f64 {
                let $this = self;
                $partition
            }

            $(#[allow(unused_variables)]
            fn log_base_measure(&self, $x: &$variate) -> f64 {
                let $this = self;
                $base
            })?
        }
    )*};
}

families! {
    [] Bernoulli, |this, x: f64| {
        natural: [this.probability().logit()],
        statistics: [*x],
        partition: -(-this.probability()).ln_1p(),
    }
    [] Binomial, |this, x: f64| {
        natural: [this.probability().logit()],
        statistics: [*x],
        partition: -this.trials() * (-this.probability()).ln_1p(),
        base: -this.trials().ln_1p() - ln_beta(x + 1.0, this.trials() - x + 1.0),
    }
    [] Poisson, |this, x: f64| {
        natural: [this.rate().ln()],
        statistics: [*x],
        partition: this.rate(),
        base: -ln_gamma(x + 1.0),
    }
    [] Exponential, |this, x: f64| {
        natural: [-this.rate()],
        statistics: [*x],
        partition: -this.rate().ln(),
    }
    [] Normal, |this, x: f64| {
        natural: [this.location() / this.scale().square(), -0.5 / this.scale().square()],
        statistics: [*x, x * x],
        partition: 0.5 * (this.location() / this.scale()).square() + this.scale().ln() + LN_SQRT_2PI,
    }
    [] Gamma, |this, x: f64| {
        natural: [this.shape() - 1.0, -this.rate()],
        statistics: [x.ln(), *x],
        partition: ln_gamma(this.shape()) - this.shape() * this.rate().ln(),
    }
    [] Beta, |this, x: f64| {
        natural: [this.alpha() - 1.0, this.beta() - 1.0],
        statistics: [x.ln(), (-x).ln_1p()],
        partition: ln_beta(this.alpha(), this.beta()),
    }
    [C: Numbers] Categorical<C>, |this, x: f64| {
        natural: this.log_probabilities().to_vec(),
        statistics: (0..this.log_probabilities().len()).map(|category| f64::from(category as f64 == *x)),
        partition: 0.0,
    }
    [C: Numbers] Dirichlet<C>, |this, x: [f64]| {
        natural: this.concentration().iter().map(|shape| shape - 1.0),
        statistics: x.iter().map(|x| x.ln()),
        partition: this.concentration().iter().copied().map(ln_gamma).sum::<f64>()
            - ln_gamma(this.concentration().iter().sum::<f64>()),
    }
    [M: Numbers, S: Numbers] MvNormal<M, S>, |this, x: [f64]| {
        natural: {
            let precision = this.precision_matrix();
            [(&precision * this.mean()).as_slice(), (precision * -0.5).as_slice()].concat()
        },
        statistics: x.iter().copied().chain(x.iter().flat_map(|a| x.iter().map(move |b| a * b))),
        partition: -this.log_density(&vec![0.0; this.shape().size()]).unwrap_or(f64::NAN),
    }
}
