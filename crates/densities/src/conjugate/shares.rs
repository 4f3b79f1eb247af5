//! Beliefs about probabilities.

use plausi_core::LayoutError;

use super::{Conjugate, ln_rising};
use crate::statistics::{Tally, Trials};
use crate::{Beta, BetaBinomial, Categorical, DataError, Dirichlet, ParameterError, Univariate};

/// The mode of a Dirichlet, if it has just one.
fn simplex_mode(shapes: &[f64]) -> Option<Vec<f64>> {
    let excess: Vec<_> = match *shapes {
        // With two categories, a pole at one end is a mode.
        [a, b] if a.min(b) < 1.0 && a.max(b) >= 1.0 => vec![f64::from(a > b), f64::from(b > a)],
        _ => shapes.iter().map(|shape| shape - 1.0).collect(),
    };
    let total: f64 = excess.iter().sum();
    (total > 0.0 && excess.iter().all(|&part| part >= 0.0))
        .then(|| excess.iter().map(|part| part / total).collect())
}

fn log_sequence_evidence(shapes: &[f64], counts: &[f64]) -> f64 {
    let each: f64 = shapes.iter().zip(counts).map(|(&shape, &count)| ln_rising(shape, count)).sum();
    each - ln_rising(shapes.iter().sum(), counts.iter().sum())
}

/// A beta belief about the probability of success, for Bernoulli or binomial data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BetaBernoulli(Beta);

impl BetaBernoulli {
    /// From the shapes of the beta distribution.
    pub fn new(alpha: f64, beta: f64) -> Result<Self, ParameterError> {
        Beta::new(alpha, beta).map(Self)
    }

    /// The distribution of the probability.
    pub fn distribution(&self) -> Beta {
        self.0
    }

    /// The most probable value, if there is just one.
    pub fn mode(&self) -> Option<f64> {
        Some(simplex_mode(&[self.0.alpha(), self.0.beta()])?[0])
    }

    /// The credible interval of this level.
    pub fn interval(&self, level: f64) -> (f64, f64) {
        self.0.interval(level)
    }

    /// The number of successes in this many more trials.
    pub fn predictive(&self, trials: f64) -> Result<BetaBinomial, ParameterError> {
        BetaBinomial::new(trials, self.0.alpha(), self.0.beta())
    }
}

impl Conjugate for BetaBernoulli {
    type Data = Trials;

    fn posterior(&self, data: &Trials) -> Result<Self, DataError> {
        Ok(Self::new(self.0.alpha() + data.successes(), self.0.beta() + data.failures())?)
    }

    fn log_evidence(&self, data: &Trials) -> Result<f64, DataError> {
        Ok(data.log_base()
            + log_sequence_evidence(&[self.0.alpha(), self.0.beta()], &[data.successes(), data.failures()]))
    }
}

/// A Dirichlet belief about the probabilities of categories.
#[derive(Clone, Debug, PartialEq)]
pub struct DirichletCategorical(Dirichlet);

impl DirichletCategorical {
    /// From the concentration of each category.
    pub fn new(concentration: impl Into<Vec<f64>>) -> Result<Self, ParameterError> {
        Dirichlet::new(concentration.into()).map(Self)
    }

    /// The distribution of the probabilities.
    pub fn distribution(&self) -> &Dirichlet {
        &self.0
    }

    /// The most probable values, if there is just one such point.
    pub fn mode(&self) -> Option<Vec<f64>> {
        simplex_mode(self.0.concentration())
    }

    /// The credible interval of this level for each probability on its own.
    pub fn intervals(&self, level: f64) -> Vec<(f64, f64)> {
        let total: f64 = self.0.concentration().iter().sum();
        // A category with no others beside it is certain.
        let interval =
            |&shape: &f64| Beta::new(shape, total - shape).map_or((1.0, 1.0), |beta| beta.interval(level));
        self.0.concentration().iter().map(interval).collect()
    }

    /// The next category.
    pub fn predictive(&self) -> Result<Categorical, ParameterError> {
        Categorical::logit(self.0.concentration().iter().map(|shape| shape.ln()).collect())
    }

    fn counts<'a>(&self, data: &'a Tally) -> Result<&'a [f64], LayoutError> {
        LayoutError::check_length("the tally", self.0.concentration().len(), data.counts().len())?;
        Ok(data.counts())
    }
}

impl Conjugate for DirichletCategorical {
    type Data = Tally;

    fn posterior(&self, data: &Tally) -> Result<Self, DataError> {
        let shapes =
            self.0.concentration().iter().zip(self.counts(data)?).map(|(shape, count)| shape + count);
        Ok(Self::new(shapes.collect::<Vec<_>>())?)
    }

    fn log_evidence(&self, data: &Tally) -> Result<f64, DataError> {
        Ok(log_sequence_evidence(self.0.concentration(), self.counts(data)?))
    }
}
