//! The way from a random start to the typical set.

use std::sync::Arc;

use super::sample::Moments;
use super::{Stage, StepSizeTuner, fisher};
use crate::{Chains, Halt, Kernel, Leapfrog, Metric, NoUTurn, Plan};

const ROUND: usize = 6;
const MOST_ROUNDS: usize = 40;

/// Runs short trajectories until no chain's log density is still rising.
///
/// Chains far from the posterior see very different curvatures, so each has a diagonal metric of its own,
/// refitted after every transition to its last few draws.
#[derive(Clone, Copy, Debug, Default)]
pub struct Climb;

#[derive(Clone)]
struct Climber {
    positions: Moments,
    gradients: Moments,
    tuner: StepSizeTuner,
    level: f64,
    last_level: f64,
    has_arrived: bool,
}

impl Stage for Climb {
    fn run(&self, chains: &mut Chains<'_>, _: &dyn Kernel) -> Result<(), Halt> {
        if chains.attempt() > 0 {
            return Ok(());
        }
        super::centring::start_noncentred(chains)?;
        let dim = chains.density().dim();
        chains.retune(|_, point, tuning| {
            // A gradient that happens to be near zero says nothing of the scale, hence the cap.
            let scale =
                point.gradient().iter().map(|partial| partial.abs().max(1.0).sqrt().recip()).collect();
            if let Ok(metric) = Metric::diagonal(point.position().to_vec(), scale) {
                (tuning.metric, tuning.step_size, tuning.plan) = (Arc::new(metric), 0.25, Plan::default());
            }
        })?;

        let climber = Climber {
            positions: Moments::new(dim),
            gradients: Moments::new(dim),
            tuner: StepSizeTuner::new(0.7, 0.0),
            level: 0.0,
            last_level: f64::NEG_INFINITY,
            has_arrived: false,
        };
        let mut climbers = vec![climber; chains.as_slice().len()];
        for round in 0..MOST_ROUNDS {
            let kernel = NoUTurn { integrator: Leapfrog, max_depth: (4 + round as u32 / 4).min(7) };
            chains.advance(&kernel, ROUND, &mut climbers, |climber, point, report, tuning| {
                climber.level += point.log_density() / ROUND as f64;
                climber.tuner.update(&kernel, report.acceptance, tuning);
                climber.positions.add(point.position(), 0.8);
                climber.gradients.add(point.gradient(), 0.8);
                let scale = fisher::scales(
                    &climber.positions.squares,
                    &climber.gradients.squares,
                    tuning.metric.scale(),
                );
                if let Ok(metric) = Metric::diagonal(climber.positions.mean.clone(), scale) {
                    tuning.metric = Arc::new(metric);
                }
            })?;
            for climber in &mut climbers {
                // In the typical set the log density has a standard deviation of about sqrt(dim / 2).
                climber.has_arrived |= climber.level < climber.last_level + (0.5 * dim as f64).sqrt();
                climber.last_level = std::mem::take(&mut climber.level);
                climber.tuner = StepSizeTuner::new(0.7, 2.0);
            }
            if climbers.iter().all(|climber| climber.has_arrived) {
                break;
            }
        }
        Ok(())
    }
}
