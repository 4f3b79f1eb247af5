//! The effective sample size and Monte Carlo standard error of a mean, a standard deviation or a quantile.
//!
//! Vehtari et al. (2021), "Rank-normalization, folding, and localization", sections 3.2, 4.3 and 4.4.

use crate::column::{Column, Moments, sum};
use crate::halves::Halves;
use crate::interval::{checked, position};
use crate::order::Order;
use crate::{Estimate, Undefined};

/// The effective sample size of the mean. It means nothing unless the variance is finite.
pub fn ess_mean(draws: &[f64], chains: usize) -> Estimate {
    let column = Column::new(draws, chains)?;
    ess_of_moment::<1>(&mut Halves::default(), column, column.moments())
}

/// The effective sample size of the standard deviation, which is that of the squared deviations.
pub fn ess_sd(draws: &[f64], chains: usize) -> Estimate {
    let column = Column::new(draws, chains)?;
    ess_of_moment::<2>(&mut Halves::default(), column, column.moments())
}

/// The effective sample size of a quantile, which is that of the indicator of being at or below it.
///
/// Where the quantile is the greatest draw, so that this always holds, the indicator is of being below.
pub fn ess_quantile(draws: &[f64], chains: usize, probability: f64) -> Estimate {
    let column = Column::new(draws, chains)?;
    ess_of_quantile(&mut Halves::default(), column, &Order::of(column).values, checked(probability)?)
}

/// The Monte Carlo standard error of the mean.
pub fn mcse_mean(draws: &[f64], chains: usize) -> Estimate {
    let column = Column::new(draws, chains)?;
    mcse_of_mean(&mut Halves::default(), column, column.moments())
}

/// The Monte Carlo standard error of the standard deviation. It does not assume normality.
pub fn mcse_sd(draws: &[f64], chains: usize) -> Estimate {
    let column = Column::new(draws, chains)?;
    mcse_of_sd(&mut Halves::default(), column, column.moments())
}

fn ess_of_moment<const POWER: i32>(halves: &mut Halves, column: Column, moments: Moments) -> Estimate {
    halves.load(column.draws, column.chains, |draw| moments.deviation(draw).powi(POWER))?.ess()
}

pub(crate) fn mcse_of_mean(halves: &mut Halves, column: Column, moments: Moments) -> Estimate {
    Ok((moments.variance()? / ess_of_moment::<1>(halves, column, moments)?).sqrt() * moments.unit)
}

/// The error of the variance, carried through the square root by the delta method.
pub(crate) fn mcse_of_sd(halves: &mut Halves, column: Column, moments: Moments) -> Estimate {
    let ess = ess_of_moment::<2>(halves, column, moments)?;
    let spread = sum(column.draws, |draw| (moments.deviation(draw).powi(2) - moments.second).powi(2));
    Ok((spread / moments.count / ess / (4.0 * moments.second)).sqrt() * moments.unit)
}

pub(crate) fn ess_of_quantile(
    halves: &mut Halves,
    column: Column,
    sorted: &[f64],
    probability: f64,
) -> Estimate {
    // No draw lies between the quantile and the order statistic below it, which has no rounding error.
    let threshold = sorted[position(sorted, probability) as usize].min(column.greatest.next_down());
    match halves.load(column.draws, column.chains, |draw| if draw <= threshold { 1.0 } else { 0.0 }) {
        // The only draws on one side were the middle ones that splitting leaves out.
        Err(Undefined::Constant) if column.least < column.greatest => Err(Undefined::TooFewDraws),
        loaded => loaded?.ess(),
    }
}
