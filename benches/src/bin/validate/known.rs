//! Holds draws to what is known exactly of their distribution, within their own Monte Carlo error.

use anyhow::{Context, Result, ensure};
use plausi::core::Draws;
use plausi::diagnostics::mcse_mean;
use plausi_benches::validation::Validation;

/// A right answer is this many standard errors out once in 25 million times. The cases make some 25,000
/// comparisons, so about one seed in a thousand raises a false alarm, if the errors are estimated well.
pub const STANDARD_ERRORS: f64 = 5.5;

/// A function of one draw, and its expectation.
pub struct Expectation {
    name: String,
    function: Box<dyn Fn(f64) -> f64>,
    value: f64,
}

impl Expectation {
    pub fn mean(mean: f64) -> Self {
        Expectation { name: "mean".into(), function: Box::new(|draw| draw), value: mean }
    }

    pub fn variance(mean: f64, variance: f64) -> Self {
        Expectation {
            name: "variance".into(),
            function: Box::new(move |draw| (draw - mean).powi(2)),
            value: variance,
        }
    }

    /// A quantile is judged by the share of draws below it, whose error exists however heavy the tails.
    pub fn quantile(probability: f64, quantile: f64) -> Self {
        let function = Box::new(move |draw| f64::from(draw < quantile));
        Expectation {
            name: format!("share below the {probability:.4} quantile"),
            function,
            value: probability,
        }
    }

    /// The mean, the variance, and the quantiles at 1% and 99%.
    pub fn marginal(mean: f64, variance: f64, [lower, upper]: [f64; 2]) -> Vec<Self> {
        vec![
            Self::mean(mean),
            Self::variance(mean, variance),
            Self::quantile(0.01, lower),
            Self::quantile(0.99, upper),
        ]
    }

    pub fn normal(mean: f64, sd: f64) -> Vec<Self> {
        Self::marginal(mean, sd * sd, [-2.326347874040841, 2.326347874040841].map(|z| mean + z * sd))
    }
}

/// Holds each column to its expectations, and reports the worst column for each kind of expectation.
pub fn hold(
    validation: &mut Validation,
    draws: &Draws,
    known: impl Fn(usize) -> Vec<Expectation>,
) -> Result<()> {
    let mut worst = std::collections::BTreeMap::new();
    for (index, (column_name, column)) in draws.names().zip(draws.columns()).enumerate() {
        for Expectation { name, function, value } in known(index) {
            let values: Vec<f64> = column.iter().map(|&draw| function(draw)).collect();
            let got = values.iter().sum::<f64>() / values.len() as f64;
            let error =
                mcse_mean(&values, draws.chains()).with_context(|| format!("{name} of {column_name}"))?;
            let candidate =
                ((got - value).abs() / error, format!("{column_name}, {name}"), value, got, error);
            // Few columns each get their own lines.
            let key = (if draws.columns().len() <= 2 { index } else { 0 }, name);
            let entry = worst.entry(key).or_insert_with(|| candidate.clone());
            if candidate.0 > entry.0 {
                *entry = candidate;
            }
        }
    }
    ensure!(!worst.is_empty(), "nothing is known of these draws");
    for (_, quantity, expected, got, error) in worst.into_values() {
        validation.check(&quantity, expected, got, STANDARD_ERRORS * error);
    }
    Ok(())
}
