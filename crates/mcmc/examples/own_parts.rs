//! Swaps an integrator and a warm-up stage into NUTS, from outside the crate.

use std::sync::Arc;

use plausi_mcmc::warmup::Stage;
use plausi_mcmc::{
    Chains, Context, Error, Halt, Integrator, Kernel, Metric, NoUTurn, Point, Sampler, Step, from_fn,
};

/// The two-stage integrator of Blanes, Casas and Sanz-Serna (2014).
struct TwoStage;

impl Integrator for TwoStage {
    async fn step(&self, point: &mut Point, time: f64, context: &mut Context<'_>) -> Step {
        const OUTER: f64 = 0.21178;
        for kick in [OUTER, 1.0 - 2.0 * OUTER] {
            point.kick(kick * time);
            point.drift(0.5 * time);
            context.evaluate(point).await;
        }
        point.kick(OUTER * time);
        Step::Whole
    }
}

/// Uses scales that are known beforehand as the metric, with a step size that suits them.
struct KnownScales(Vec<f64>);

impl Stage for KnownScales {
    fn run(&self, chains: &mut Chains<'_>, _: &dyn Kernel) -> Result<(), Halt> {
        let metric = Arc::new(Metric::diagonal(vec![0.0; self.0.len()], self.0.clone())?);
        chains.retune(|_, _, tuning| (tuning.metric, tuning.step_size) = (metric.clone(), 0.9))
    }
}

fn main() -> Result<(), Error> {
    let scales = [1.0, 30.0, 1000.0];
    let density = from_fn(scales.len(), |position, gradient| {
        for ((partial, x), scale) in gradient.iter_mut().zip(position).zip(scales) {
            *partial = -x / (scale * scale);
        }
        position.iter().zip(gradient).map(|(x, partial)| 0.5 * x * *partial).sum()
    });

    let sampler = Sampler::with(NoUTurn::new(TwoStage)).warm_up(vec![Arc::new(KnownScales(scales.to_vec()))]);
    println!("{}", sampler.seed(1).sample(&density)?);
    Ok(())
}
