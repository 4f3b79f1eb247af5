//! How well resampling the momentum moves Hamiltonian Monte Carlo between energy levels.
//!
//! Betancourt (2016), "Diagnosing suboptimal cotangent disintegrations in Hamiltonian Monte Carlo".

use crate::column::Column;
use crate::{Estimate, Undefined};

/// The estimated Bayesian fraction of missing information of one chain: the mean squared change in
/// its energy, over the variance of its energy. Below about 0.3, the chain explores the tails poorly.
pub fn e_bfmi(energies: &[f64]) -> Estimate {
    let moments = Column::new(energies, 1)?.moments();
    let variance = moments.variance()?;
    if variance == 0.0 {
        return Err(Undefined::Constant);
    }
    let changes = energies.windows(2).map(|pair| moments.deviation(pair[1]) - moments.deviation(pair[0]));
    Ok(changes.map(|change| change * change).sum::<f64>() / (moments.count - 1.0) / variance)
}
