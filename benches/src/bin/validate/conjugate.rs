//! NUTS and HMC on posteriors that are known in closed form. The quantiles are SciPy's.

use anyhow::Result;
use plausi::mcmc::{Constrained, Constraint, Hmc, LogDensity, Nuts, Sampler, Transition, Variable, from_fn};
use plausi_benches::validation::Validation;

use crate::known::{Expectation, hold};

pub fn run(validation: &mut Validation) {
    cases(validation, "nuts", Nuts::new());
    cases(validation, "reference-nuts", Nuts::reference());
    cases(validation, "hmc", Hmc::new(5));
}

fn cases(validation: &mut Validation, engine: &str, sampler: Sampler<impl Transition + Clone>) {
    let mut case = |name: &str, draws, target: fn() -> Result<Target>| {
        validation.case(&format!("{engine}/{name}"), |validation| {
            let (density, known) = target()?;
            hold(
                validation,
                sampler.clone().seed(validation.seed).draws(draws).sample(&density)?.draws(),
                known,
            )
        });
    };
    case("beta-bernoulli", 25_000, beta_bernoulli);
    case("gamma-poisson", 25_000, gamma_poisson);
    case("normal-mean-variance", 25_000, normal_mean_variance);
    case("correlated-gaussian", 5_000, correlated_gaussian);
}

type Target = (Box<dyn LogDensity>, fn(usize) -> Vec<Expectation>);

/// Two successes in 19 trials under a Beta(2, 2) prior: Beta(4, 19).
fn beta_bernoulli() -> Result<Target> {
    let density = from_fn(1, |chance, gradient| {
        gradient[0] = 3.0 / chance[0] - 18.0 / (1.0 - chance[0]);
        3.0 * chance[0].ln() + 18.0 * (-chance[0]).ln_1p()
    });
    let density =
        Constrained::new(density, [Variable::scalar("chance").constrained(Constraint::Interval(0.0, 1.0))])?;
    let quantiles = |_| {
        Expectation::marginal(
            4.0 / 23.0,
            76.0 / (23.0 * 23.0 * 24.0),
            [0.03942985589980923, 0.38872695678400354],
        )
    };
    Ok((Box::new(density), quantiles))
}

/// Five counts that sum to 11 under a Gamma(2, 1) prior: Gamma(13, 6).
fn gamma_poisson() -> Result<Target> {
    let density = from_fn(1, |rate, gradient| {
        gradient[0] = 12.0 / rate[0] - 6.0;
        12.0 * rate[0].ln() - 6.0 * rate[0]
    });
    let density = Constrained::new(density, [Variable::scalar("rate").constrained(Constraint::Lower(0.0))])?;
    Ok((Box::new(density), |_| {
        Expectation::marginal(13.0 / 6.0, 13.0 / 36.0, [1.016512243625466, 3.8034735555235972])
    }))
}

/// 12 observations with mean 10 and squared deviations that sum to 6, under the prior 1 / variance. The mean
/// is Student's t with 11 degrees of freedom, and the variance InverseGamma(5.5, 3).
fn normal_mean_variance() -> Result<Target> {
    let density = from_fn(2, |parameters, gradient| {
        let (offset, variance) = (parameters[0] - 10.0, parameters[1]);
        let half_squares = 3.0 + 6.0 * offset * offset;
        gradient[0] = -12.0 * offset / variance;
        gradient[1] = (half_squares / variance - 7.0) / variance;
        -7.0 * variance.ln() - half_squares / variance
    });
    let variables =
        [Variable::scalar("mean"), Variable::scalar("variance").constrained(Constraint::Lower(0.0))];
    let known = |column| match column {
        0 => {
            let reach = 2.7180791838138623 * (6.0f64 / (11.0 * 12.0)).sqrt();
            Expectation::marginal(10.0, 6.0 / (9.0 * 12.0), [10.0 - reach, 10.0 + reach])
        }
        _ => Expectation::marginal(
            3.0 / 4.5,
            9.0 / (4.5 * 4.5 * 3.5),
            [3.0 / 12.362485155659138, 3.0 / 1.52674205332034],
        ),
    };
    Ok((Box::new(Constrained::new(density, variables)?), known))
}

/// A stationary autoregression of 100 steps with correlation 0.9, whose element `i` has mean `i`.
fn correlated_gaussian() -> Result<Target> {
    const CORRELATION: f64 = 0.9;
    let density = from_fn(100, |position, gradient| {
        let deviation = |index: usize| position[index] - index as f64;
        let mut value = -0.5 * deviation(0).powi(2);
        gradient[0] = -deviation(0);
        for index in 1..position.len() {
            let innovation = deviation(index) - CORRELATION * deviation(index - 1);
            gradient[index] = -innovation / (1.0 - CORRELATION * CORRELATION);
            gradient[index - 1] -= CORRELATION * gradient[index];
            value += 0.5 * innovation * gradient[index];
        }
        value
    });
    Ok((Box::new(density), |column| Expectation::normal(column as f64, 1.0)))
}
