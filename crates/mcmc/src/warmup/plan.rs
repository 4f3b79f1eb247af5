//! Choosing the integrator and the duration of trajectories from a window's draws.

use nalgebra::DMatrix;

use super::sample::Deviations;
use crate::blend::TURN;
use crate::{Metric, Plan};

/// Where the metric leaves a direction this wide, no one duration is trusted, and NUTS finds its own.
const WIDEST_SPREAD: f64 = 100.0;

/// Above this misfit leapfrog does better, as the spring that the exact-normal integrator takes out pulls
/// too hard in the tails.
const NEARLY_NORMAL: f64 = 0.15;

/// The plan that suits these draws under this metric, and their misfit: the share of the squared gradient
/// that a standard normal's would leave unexplained.
pub(super) fn choose(
    metric: &Metric,
    positions: &Deviations,
    gradients: &Deviations,
    cautious: bool,
) -> (Plan, f64) {
    let offsets = metric.whiten(positions.means.clone()) + metric.pull_columns(gradients.means.clone());
    let whitened = metric.whiten_columns(positions.columns.clone());
    let gradients = metric.pull_columns(gradients.columns.clone());
    let residuals = &whitened + &gradients;
    // Chains in different modes can each look normal, but not about the metric's centre.
    let misfit = (residuals.norm_squared()
        + offsets.norm_squared() * (whitened.ncols() / offsets.ncols()) as f64)
        / gradients.norm_squared();
    let spread = widest_variance(&whitened, &residuals).sqrt();
    let duration = (spread < WIDEST_SPREAD).then_some(TURN * spread);
    (Plan { exact_normal: !cautious && misfit < NEARLY_NORMAL, duration, cautious }, misfit)
}

/// The greatest variance along a coordinate or the principal axis, and at least one.
///
/// By Stein's identity a variance is one plus the mean of `y (y + g)`, which has no noise at all where
/// the target is standard normal.
fn widest_variance(whitened: &DMatrix<f64>, residuals: &DMatrix<f64>) -> f64 {
    let count = whitened.ncols();
    let along_coordinates = whitened.component_mul(residuals).column_mean().max();

    // The axis is sought in one half of the draws and measured in the other, or it would be mere noise.
    let (first, second) = (whitened.columns(0, count / 2), count / 2..count);
    let mut axis = first.column_sum();
    for _ in 0..8 {
        axis = (first * first.tr_mul(&axis)).normalize();
    }
    let [along, residual] =
        [whitened, residuals].map(|part| part.columns_range(second.clone()).tr_mul(&axis));
    1.0 + along_coordinates.max(along.dot(&residual) / second.len() as f64).max(0.0)
}
