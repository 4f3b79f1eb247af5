//! Tuning the step size by stochastic approximation (Robbins and Monro, 1951).
//!
//! The gain falls only when the error changes sign (Kesten, 1958), so a step size that is wrong by orders
//! of magnitude is corrected at full speed. Dual averaging needs a hundred transitions to stop swinging;
//! this is usable after ten.

use super::Stage;
use crate::{Chains, Halt, Kernel, Tuning};

/// Steers one chain's step size towards a mean acceptance.
#[derive(Clone, Copy, Debug)]
pub struct StepSizeTuner {
    target: f64,
    reversals: f64,
    last_error: f64,
}

impl StepSizeTuner {
    /// `confidence` is roughly the number of transitions that the present step size is worth.
    pub fn new(target: f64, confidence: f64) -> Self {
        StepSizeTuner { target, reversals: 0.5 * confidence, last_error: 0.0 }
    }

    /// Learns from the acceptance of one transition of this kernel.
    pub fn update(&mut self, kernel: &dyn Kernel, acceptance: f64, tuning: &mut Tuning) {
        // The rate of rejection goes as the square of the step size, so half its relative error is
        // Newton's step on the log scale.
        let error = 0.5 * (acceptance - self.target) / (1.0 - self.target);
        self.reversals += f64::from(error * self.last_error < 0.0);
        self.last_error = error;
        let change = (error / (1.0 + 2.0 * self.reversals)).max(-1.0);
        tuning.step_size =
            (tuning.step_size * change.exp()).min(kernel.longest_step(tuning)).clamp(1e-100, 1e100);
    }
}

/// Tunes one step size for all chains, under the transition that will make the kept draws.
#[derive(Clone, Copy, Debug)]
pub struct StepSize {
    /// The transitions spent, over all chains. Higher targets of acceptance get more.
    pub transitions: usize,
}

impl Default for StepSize {
    fn default() -> Self {
        StepSize { transitions: 120 }
    }
}

impl Stage for StepSize {
    fn run(&self, chains: &mut Chains<'_>, kernel: &dyn Kernel) -> Result<(), Halt> {
        let (count, target) = (chains.as_slice().len(), chains.target_acceptance());
        let effort = (0.2 / (1.0 - target)).sqrt().clamp(1.0, 10.0);
        let length = (self.transitions as f64 * effort / count.min(4) as f64) as usize;
        // The chains pool what they have learned part of the way through, and go on from there.
        for (length, confidence) in [(length / 3, 1.0), (length - length / 3, length as f64 / 3.0)] {
            let mut tuners = vec![StepSizeTuner::new(target, confidence); count];
            chains.advance(kernel, length, &mut tuners, |tuner, _, report, tuning| {
                tuner.update(kernel, report.acceptance, tuning)
            })?;
            pool_step_sizes(chains)?;
        }
        Ok(())
    }
}

/// Gives every chain the geometric mean of their step sizes.
pub(super) fn pool_step_sizes(chains: &mut Chains<'_>) -> Result<(), Halt> {
    let logs = chains.as_slice().iter().map(|chain| chain.tuning().step_size.ln());
    let mean = logs.sum::<f64>() / chains.as_slice().len() as f64;
    chains.retune(|_, _, tuning| tuning.step_size = mean.exp())
}
