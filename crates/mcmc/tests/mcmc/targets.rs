//! Densities and stages that several tests share.

use std::sync::Arc;

use plausi_diagnostics::mcse_mean;
use plausi_mcmc::warmup::{Stage, Stages};
use plausi_mcmc::{Chains, Halt, Kernel, LogDensity, from_fn};

pub fn standard_normal(dim: usize) -> impl LogDensity {
    from_fn(dim, |position, gradient| {
        gradient.iter_mut().zip(position).for_each(|(partial, x)| *partial = -x);
        -0.5 * position.iter().map(|x| x * x).sum::<f64>()
    })
}

/// The logs of independent Gamma variables with shapes 2, 3, ... and rate one.
pub fn log_gammas(dim: usize) -> impl LogDensity {
    from_fn(dim, |position, gradient| {
        let mut value = 0.0;
        for (index, (partial, x)) in gradient.iter_mut().zip(position).enumerate() {
            let shape = index as f64 + 2.0;
            *partial = shape - x.exp();
            value += shape * x - x.exp();
        }
        value
    })
}

/// A warm-up that only sets the step size.
pub fn step_size(size: f64) -> Stages {
    struct Set(f64);
    impl Stage for Set {
        fn run(&self, chains: &mut Chains<'_>, _: &dyn Kernel) -> Result<(), Halt> {
            chains.retune(|_, _, tuning| tuning.step_size = self.0)
        }
    }
    vec![Arc::new(Set(size))]
}

/// Holds the mean of a function of four chains' draws to within five Monte Carlo standard errors.
#[track_caller]
pub fn assert_mean(draws: &[f64], function: impl Fn(f64) -> f64, expected: f64) {
    let values: Vec<f64> = draws.iter().map(|&draw| function(draw)).collect();
    let (mean, error) = (values.iter().sum::<f64>() / values.len() as f64, mcse_mean(&values, 4).unwrap());
    assert!((mean - expected).abs() < 5.0 * error, "{mean} is not {expected}, with an error of {error}");
}
