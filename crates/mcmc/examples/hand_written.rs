//! Samples a hand-written density with this crate alone: the mean and spread of ten measurements.

use plausi_mcmc::{Constrained, Constraint, Nuts, Variable, check_gradient, from_fn};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let measurements = [9.6, 10.4, 10.1, 9.2, 11.0, 10.3, 9.9, 10.8, 9.5, 10.2];

    // A normal likelihood, with a flat prior on the mean and on the log of the standard deviation.
    let log_posterior = from_fn(2, |parameters, gradient| {
        let (mean, sd) = (parameters[0], parameters[1]);
        let residuals = measurements.map(|measurement| (measurement - mean) / sd);
        let squares: f64 = residuals.iter().map(|residual| residual * residual).sum();
        let power = measurements.len() as f64 + 1.0;
        gradient[0] = residuals.iter().sum::<f64>() / sd;
        gradient[1] = (squares - power) / sd;
        -0.5 * squares - power * sd.ln()
    });
    let variables = [Variable::scalar("mean"), Variable::scalar("sd").constrained(Constraint::Lower(0.0))];
    let density = Constrained::new(log_posterior, variables)?;
    check_gradient(&density, &[9.0, 0.5])?;

    let posterior = Nuts::new().seed(1).sample(&density)?;
    println!("{posterior}");

    let means = posterior.draws().column("mean")?;
    let above = means.iter().filter(|&&mean| mean > 10.0).count();
    println!("P(mean > 10) = {:.2}", above as f64 / means.len() as f64);
    Ok(())
}
