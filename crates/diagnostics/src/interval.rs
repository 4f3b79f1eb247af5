//! Quantiles and credible intervals.

use crate::column::Column;
use crate::order::Order;
use crate::{Estimate, Undefined};

/// A kind of credible interval, with the probability that it holds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Interval {
    /// Between two [`quantile`]s, with equal probability left out on each side.
    Central(f64),
    /// The shortest interval between two draws (Chen and Shao, 1999). It is one piece even where the
    /// region of highest density is several.
    HighestDensity(f64),
}

impl Interval {
    /// The lower and upper ends for these draws.
    pub fn of(self, draws: &[f64]) -> Result<(f64, f64), Undefined> {
        checked(self.level())?;
        Ok(self.of_sorted(&Order::of(Column::new(draws, 1)?).values))
    }

    /// The probability that it holds.
    pub fn level(self) -> f64 {
        let (Interval::Central(level) | Interval::HighestDensity(level)) = self;
        level
    }

    pub(crate) fn of_sorted(self, sorted: &[f64]) -> (f64, f64) {
        match self {
            Interval::Central(level) => {
                (quantile_of_sorted(sorted, 0.5 - 0.5 * level), quantile_of_sorted(sorted, 0.5 + 0.5 * level))
            }
            Interval::HighestDensity(level) => {
                let span = ((level * sorted.len() as f64) as usize).min(sorted.len() - 1);
                // Halved, so that no width overflows.
                let width = |(lower, upper): (f64, f64)| 0.5 * upper - 0.5 * lower;
                let candidates = sorted.iter().copied().zip(sorted[span..].iter().copied());
                candidates.fold((sorted[0], sorted[span]), |best, next| {
                    if width(next) < width(best) { next } else { best }
                })
            }
        }
    }
}

/// The quantile that interpolates linearly between order statistics: type 7 of Hyndman and Fan (1996),
/// the default of R and NumPy.
pub fn quantile(draws: &[f64], probability: f64) -> Estimate {
    Ok(quantile_of_sorted(&Order::of(Column::new(draws, 1)?).values, checked(probability)?))
}

pub(crate) fn quantile_of_sorted(sorted: &[f64], probability: f64) -> f64 {
    let position = position(sorted, probability);
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    let fraction = position.fract();
    ((1.0 - fraction) * below + fraction * above).clamp(below, above)
}

/// The fractional index of a quantile.
pub(crate) fn position(sorted: &[f64], probability: f64) -> f64 {
    (sorted.len() - 1) as f64 * probability
}

pub(crate) fn checked(probability: f64) -> Result<f64, Undefined> {
    if (0.0..=1.0).contains(&probability) { Ok(probability) } else { Err(Undefined::InvalidProbability) }
}
