//! Hamiltonian Monte Carlo with a fixed number of steps (Duane, Kennedy, Pendleton and Roweth, 1987;
//! Neal, 2011).

use std::mem::swap;

use rand::RngExt;

use crate::tree::Coin;
use crate::{Context, Integrator, Leapfrog, Point, Report, Step, Transition};

/// Takes a fixed number of steps, and accepts or rejects where they end.
#[derive(Clone, Copy, Debug)]
pub struct FixedLength<I = Leapfrog> {
    /// What takes each step.
    pub integrator: I,
    /// How many it takes.
    pub steps: usize,
    /// Each transition scales the step size by a uniform factor within this much of one. A trajectory of
    /// one fixed duration can come back to its start, or to its mirror image, every time.
    pub jitter: f64,
}

impl<I: Integrator> FixedLength<I> {
    /// With a jitter of one half.
    pub fn new(integrator: I, steps: usize) -> Self {
        FixedLength { integrator, steps, jitter: 0.5 }
    }

    /// One transition with steps of exactly this size.
    pub async fn run(&self, point: &mut Point, step_size: f64, context: &mut Context<'_>) -> Report {
        point.refresh_momentum(&mut context.rng);
        let (mut proposal, mut report) = (context.copy(point), Report::default());
        let (mut alive, mut whole) = (true, 0);
        while alive && report.steps < self.steps {
            let step = self.integrator.step(&mut proposal, step_size, context).await;
            alive = report.count(step, proposal.energy() - point.energy());
            whole += usize::from(step == Step::Whole);
        }

        let probability = if alive { (point.energy() - proposal.energy()).exp().min(1.0) } else { 0.0 };
        if context.rng.toss(probability) {
            swap(point, &mut proposal);
        }
        context.recycle(proposal);
        // A step that had to be subdivided was too long, however well it ended.
        Report {
            acceptance: probability * whole as f64 / self.steps.max(1) as f64,
            energy: point.energy(),
            ..report
        }
    }
}

impl<I: Integrator> Transition for FixedLength<I> {
    type Scratch = ();

    async fn step(&self, point: &mut Point, (): &mut (), context: &mut Context<'_>) -> Report {
        let factor = 1.0 + self.jitter * (2.0 * context.rng.random::<f64>() - 1.0);
        self.run(point, factor * context.tuning.step_size, context).await
    }
}
