//! Learning the geometry in windows that grow, from all chains together.

use std::sync::Arc;

use super::sample::{Deviations, Trace, mean_squares};
use super::step_size::pool_step_sizes;
use super::{Stage, StepSizeTuner, centring, fisher, improper, plan};
use crate::{Blend, Chains, Halt, Kernel};

/// The remembered positions take about this many numbers.
const MOST_NUMBERS: usize = 1 << 23;

/// Chooses the centring weights, and one metric and [`Plan`](crate::Plan) for all chains. It ends once a window changes little.
#[derive(Clone, Copy, Debug)]
pub struct Windows {
    /// The most directions that the metric may stretch. Zero keeps it diagonal.
    pub max_rank: usize,
    /// The most windows. The first has 16 transitions on each chain, and each is half as long again as
    /// the one before. A repeated warm-up starts with longer ones, and plans with caution.
    pub max_windows: usize,
}

impl Default for Windows {
    fn default() -> Self {
        Windows { max_rank: usize::MAX, max_windows: 8 }
    }
}

impl Stage for Windows {
    fn escalates(&self) -> bool {
        true
    }

    fn run(&self, chains: &mut Chains<'_>, _: &dyn Kernel) -> Result<(), Halt> {
        let (count, dim) = (chains.as_slice().len(), chains.density().dim());
        let mut length = (64 / count.min(4)) << chains.attempt().min(5);
        let most_kept = (MOST_NUMBERS / (count * dim)).max(32);
        let (mut traces, mut seen) = (vec![Trace::default(); count], 0);
        for window in 0..self.max_windows {
            let tuner = StepSizeTuner::new(chains.target_acceptance(), 1.0);
            let mut learners: Vec<_> = traces.iter_mut().map(|trace| (trace, tuner, 0)).collect();
            let kernel = Blend { max_depth: (6 + window as u32 + 4 * chains.attempt()).min(10) };
            let before = chains.evaluations();
            chains.advance(
                &kernel,
                length,
                &mut learners,
                |(trace, tuner, blocked), point, report, tuning| {
                    if trace.log_densities.len() >= 2 * most_kept {
                        trace.keep_last(most_kept, dim);
                    }
                    trace.push(point);
                    *blocked += usize::from(report.blocked);
                    tuner.update(&kernel, report.acceptance, tuning);
                },
            )?;
            let blocked: usize = learners.iter().map(|(_, _, blocked)| blocked).sum();
            let steps = (chains.evaluations() - before) as f64 / (count * length) as f64;
            seen = (seen + length).min(2 * length);
            // The earliest draws may be from before the chains arrived.
            traces.iter_mut().for_each(|trace| trace.keep_last((2 * length).min(most_kept), dim));

            centring::improve(chains, &mut traces)?;
            let positions = Deviations::new(dim, traces.iter().map(|trace| trace.positions.as_slice()));
            let gradients = Deviations::new(dim, traces.iter().map(|trace| trace.gradients.as_slice()));
            let former = &chains.as_slice()[0].tuning().metric;
            let has_edge = 50 * blocked > count * length;
            let fit = has_edge.then(|| fisher::beside_edge(&positions, &gradients, former)).flatten();
            let Some(fit) = fit.or_else(|| fisher::fit(&positions, &gradients, former, self.max_rank, steps))
            else {
                continue;
            };
            improper::check(chains, &fit.metric)?;
            let (mut plan, misfit) = plan::choose(&fit.metric, &positions, &gradients, chains.attempt() > 0);
            // An edge costs a fixed trajectory all its steps, however small. NUTS keeps those before it.
            plan.duration = plan.duration.filter(|_| !has_edge);
            let metric = Arc::new(fit.metric);
            chains.retune(|_, _, tuning| (tuning.metric, tuning.plan) = (metric.clone(), plan))?;
            pool_step_sizes(chains)?;
            // A Gaussian is known from a few draws. Anything else has tails that take longer to see.
            let has_seen_enough = (seen * count) as f64 >= 2000.0 * misfit.min(0.3);
            if has_seen_enough && fit.gain < 1.1 && disagreement(&positions) < 0.5 {
                break;
            }
            length = (length + length / 2).min(1000.max(length));
        }
        Ok(())
    }
}

/// The greatest ratio, over coordinates, of the variance between chains to that within them.
fn disagreement(positions: &Deviations) -> f64 {
    let (between, within) = (positions.means.column_variance(), mean_squares(&positions.columns));
    between.iter().zip(&within).map(|(between, within)| between / within).fold(0.0, f64::max)
}
