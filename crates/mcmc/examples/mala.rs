//! Adds a whole new transition, which gets chains, warm-up, checks and draws from the sampler.

use plausi_mcmc::rand::RngExt;
use plausi_mcmc::{Context, Error, Point, Report, Sampler, Transition, from_fn};

/// The Metropolis-adjusted Langevin algorithm (Roberts and Tweedie, 1996), in whitened coordinates.
struct Langevin;

/// The log density of proposing `to` from `from`, up to a constant.
fn log_proposal(from: &Point, to: &Point, step: f64) -> f64 {
    let means = from.whitened().iter().zip(from.whitened_gradient()).map(|(y, g)| y + 0.5 * step * step * g);
    means.zip(to.whitened()).map(|(mean, y)| -0.5 * ((y - mean) / step).powi(2)).sum()
}

impl Transition for Langevin {
    type Scratch = ();

    async fn step(&self, point: &mut Point, (): &mut (), context: &mut Context<'_>) -> Report {
        let (step, mut proposal) = (context.tuning.step_size, context.copy(point));
        for (y, g) in proposal.whitened_mut().iter_mut().zip(point.whitened_gradient()) {
            *y += 0.5 * step * step * g + step * context.rng.sample::<f64, _>(rand_distr::StandardNormal);
        }
        context.evaluate(&mut proposal).await;

        let forth = point.log_density() + log_proposal(point, &proposal, step);
        let back = proposal.log_density() + log_proposal(&proposal, point, step);
        let acceptance = if back.is_finite() { (back - forth).exp().min(1.0) } else { 0.0 };
        if context.rng.random_bool(acceptance) {
            std::mem::swap(point, &mut proposal);
        }
        context.recycle(proposal);
        Report { acceptance, steps: 1, ..Report::default() }
    }
}

fn main() -> Result<(), Error> {
    // x ~ Normal(0, 1) and y ~ Normal(10 x, 1), so that y has a standard deviation of 10.05.
    let density = from_fn(2, |position, gradient| {
        let (x, residual) = (position[0], position[1] - 10.0 * position[0]);
        gradient.copy_from_slice(&[10.0 * residual - x, -residual]);
        -0.5 * (x * x + residual * residual)
    });
    println!("{}", Sampler::with(Langevin).target_acceptance(0.574).seed(1).sample(&density)?);
    Ok(())
}
