//! Naive Bayes: features that are independent, given the class.

use plausi_core::LayoutError;
use plausi_math::Real;

use crate::error::Named;
use crate::statistics::{Moments, Statistics};
use crate::{Categorical, DataError, Domain, Normal, Numbers, ParameterError, Univariate};

/// A naive Bayes model before it has seen data. Its smoothing is its prior.
///
/// ```
/// use plausi_densities::NaiveBayes;
///
/// // Counts of three words in documents of two classes. The last word is never seen.
/// let documents = [([3.0, 0.0, 0.0], 0), ([0.0, 2.0, 0.0], 1)];
/// let classifier = NaiveBayes::multinomial(1.0)?.fit(2, documents)?;
/// assert!(classifier.predict([2.0, 0.0, 1.0])?.probabilities()[0] > 0.9);
/// # Ok::<(), plausi_densities::DataError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NaiveBayes {
    features: Features,
    class_concentration: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Features {
    Multinomial { concentration: f64 },
    Bernoulli { alpha: f64, beta: f64 },
    Gaussian { smoothing: f64 },
}

impl Features {
    fn check(self, row: &[f64], size: usize) -> Result<(), DataError> {
        LayoutError::check_length("a row of features", size, row.len())?;
        row.iter().try_for_each(|&x| match self {
            Features::Multinomial { .. } => DataError::check("a feature", x, Domain::NonNegative),
            Features::Bernoulli { .. } => DataError::unless(x == 0.0 || x == 1.0, "a feature", x, "0 or 1"),
            Features::Gaussian { .. } => DataError::check("a feature", x, Domain::Real),
        })
    }
}

fn positive(parameter: &'static str, value: f64) -> Result<f64, ParameterError> {
    Named("NaiveBayes", parameter).within(&value, Domain::Positive).map(|()| value)
}

impl NaiveBayes {
    fn new(features: Features) -> Self {
        NaiveBayes { features, class_concentration: 0.0 }
    }

    /// For counts. Each class's word probabilities have a symmetric Dirichlet prior, and prediction
    /// uses their posterior mean. A concentration of one is Laplace's smoothing.
    pub fn multinomial(concentration: f64) -> Result<Self, ParameterError> {
        Ok(Self::new(Features::Multinomial { concentration: positive("concentration", concentration)? }))
    }

    /// For features that are 0 or 1. Each probability of 1 has a `Beta(alpha, beta)` prior.
    pub fn bernoulli(alpha: f64, beta: f64) -> Result<Self, ParameterError> {
        Ok(Self::new(Features::Bernoulli { alpha: positive("alpha", alpha)?, beta: positive("beta", beta)? }))
    }

    /// For real features. With `floor` as `smoothing` times the largest variance of any feature, each
    /// variance `v` has the prior `exp(-floor / 2v)` per row, so its mode is the plain estimate plus `floor`.
    pub fn gaussian(smoothing: f64) -> Result<Self, ParameterError> {
        Ok(Self::new(Features::Gaussian { smoothing: positive("smoothing", smoothing)? }))
    }

    /// Gives the class probabilities a symmetric Dirichlet prior. Without one they are the observed shares.
    pub fn class_concentration(self, concentration: f64) -> Result<Self, ParameterError> {
        Ok(NaiveBayes { class_concentration: positive("class concentration", concentration)?, ..self })
    }

    /// Learns from pairs of features and class, in one pass. Classes count from zero, and there are
    /// at most a million.
    pub fn fit<X: Numbers>(
        &self,
        classes: usize,
        rows: impl IntoIterator<Item = (X, usize)>,
    ) -> Result<Classifier, DataError> {
        DataError::unless(
            classes <= 1_000_000,
            "the number of classes",
            classes as f64,
            "at most a million",
        )?;
        let mut rows = rows.into_iter().peekable();
        let size = rows.peek().map_or(0, |(row, _)| row.elements().len());
        if size == 0 {
            return Err(DataError::Undetermined {
                result: "classifier",
                reason: "there are no rows, or no features",
            });
        }
        let mut moments = vec![vec![Moments::default(); size]; classes];
        for (row, class) in rows {
            self.features.check(row.elements(), size)?;
            DataError::unless(class < classes, "a class", class as f64, format_args!("below {classes}"))?;
            moments[class].iter_mut().zip(row.elements()).try_for_each(|(moments, x)| moments.add(x))?;
        }
        let pooled = |k: usize| moments.iter().fold(Moments::default(), |all, class| all.merged(class[k]));
        let widest = (0..size).map(pooled).map(|all| all.scatter() / all.weight()).fold(0.0, f64::max);
        let classes =
            moments.iter().map(|moments| self.fit_class(moments, widest)).collect::<Result<_, _>>()?;
        Ok(Classifier { features: self.features, size, classes })
    }

    fn fit_class(&self, moments: &[Moments], widest: f64) -> Result<(f64, Likelihood), DataError> {
        let (rows, totals) =
            (moments[0].weight(), moments.iter().map(|moments| moments.weight() * moments.centre()));
        let log_prior = (rows + self.class_concentration).ln();
        let likelihood = match self.features {
            Features::Multinomial { concentration } => {
                let words: f64 = totals.clone().map(|total| total + concentration).sum();
                Likelihood::Linear(0.0, totals.map(|total| ((total + concentration) / words).ln()).collect())
            }
            Features::Bernoulli { alpha, beta } => {
                let logits: Vec<_> =
                    totals.map(f64::round).map(|ones| ((ones + alpha) / (rows - ones + beta)).ln()).collect();
                Likelihood::Linear(-logits.iter().map(|logit| logit.softplus()).sum::<f64>(), logits)
            }
            Features::Gaussian { .. } if widest == 0.0 || rows == 0.0 && log_prior.is_finite() => {
                let reason = "every class needs a row, and some feature must vary";
                return Err(DataError::Undetermined { result: "Gaussian classifier", reason });
            }
            Features::Gaussian { smoothing } => {
                let normal = |x: &Moments| {
                    Normal::new(x.centre(), (x.scatter() / rows.max(1.0) + smoothing * widest).sqrt())
                };
                Likelihood::Normal(moments.iter().map(normal).collect::<Result<_, _>>()?)
            }
        };
        Ok((log_prior, likelihood))
    }
}

/// The log likelihood of a row under one class, up to a term that all classes share.
#[derive(Clone, Debug, PartialEq)]
enum Likelihood {
    Linear(f64, Vec<f64>),
    Normal(Vec<Normal>),
}

/// A fitted [`NaiveBayes`] model.
#[derive(Clone, Debug, PartialEq)]
pub struct Classifier {
    features: Features,
    size: usize,
    /// Each class's log prior, up to a constant, and its likelihood.
    classes: Vec<(f64, Likelihood)>,
}

impl Classifier {
    /// The distribution of the class, given a row of features.
    pub fn predict(&self, row: impl Numbers) -> Result<Categorical, DataError> {
        let row = row.elements();
        self.features.check(row, self.size)?;
        let logit = |(log_prior, likelihood): &(f64, Likelihood)| match likelihood {
            Likelihood::Linear(base, slopes) => {
                log_prior + base + slopes.iter().zip(row).map(|(slope, x)| slope * x).sum::<f64>()
            }
            Likelihood::Normal(normals) => {
                log_prior + normals.iter().zip(row).map(|(normal, &x)| normal.log_density(x)).sum::<f64>()
            }
        };
        Ok(Categorical::logit(self.classes.iter().map(logit).collect())?)
    }
}
