//! The default sampler on targets that are hard for NUTS, and whose answers are known.

use anyhow::{Result, bail};
use plausi::diagnostics::mcse_mean;
use plausi::mcmc::{Draws, Error, LogDensity, Nuts, Posterior, Variable, check, from_fn};
use plausi::prelude::{InverseGamma, Model, Normal, Truncated};
use plausi_benches::validation::Validation;

use crate::known::{Expectation, STANDARD_ERRORS, hold};

/// The probability that Normal(0, 3) is below -5.
const NECK: f64 = 0.0477903522728147;

pub fn run(validation: &mut Validation) {
    let nuts = Nuts::new().seed(validation.seed);

    validation.case("hard/student-t3", |validation| {
        let density = from_fn(5, |position, gradient| {
            gradient.iter_mut().zip(position).for_each(|(partial, x)| *partial = -4.0 * x / (3.0 + x * x));
            position.iter().map(|x| -2.0 * (x * x / 3.0).ln_1p()).sum()
        });
        let distribution = |x: f64| {
            0.5 + ((x / 3f64.sqrt()).atan() + 3f64.sqrt() * x / (3.0 + x * x)) / std::f64::consts::PI
        };
        let known =
            |_| [-10.0, -4.0, 0.0, 4.0, 10.0].map(|x| Expectation::quantile(distribution(x), x)).into();
        hold(validation, nuts.clone().draws(50_000).sample(&density)?.draws(), known)
    });

    // Haario, Saksman and Tamminen (1999): x ~ Normal(0, 10) and y ~ Normal(0.03 (x^2 - 100), 1).
    validation.case("hard/banana", |validation| {
        let density = from_fn(2, |position, gradient| {
            let (x, residual) = (position[0], position[1] - 0.03 * (position[0].powi(2) - 100.0));
            gradient.copy_from_slice(&[0.06 * x * residual - x / 100.0, -residual]);
            -0.5 * (x * x / 100.0 + residual * residual)
        });
        let known = |column| match column {
            0 => Expectation::normal(0.0, 10.0),
            // The shares below these values of y are by SciPy's quadrature.
            _ => [(0.04614064697132135, -4.0), (0.6672805453328648, 0.0), (0.961866291122597, 10.0)]
                .map(|(share, y)| Expectation::quantile(share, y))
                .into_iter()
                .chain([Expectation::mean(0.0)])
                .collect(),
        };
        hold(validation, nuts.clone().draws(25_000).sample(&density)?.draws(), known)
    });

    validation.case("hard/scales-1e-6-to-1e6", |validation| {
        let sd = |index: usize| 10f64.powf(index as f64 / 2.0 - 6.0);
        let posterior = nuts.clone().draws(5_000).sample(&independent_normals(25, sd))?;
        hold(validation, posterior.draws(), |column| Expectation::normal(1.0, sd(column)))
    });

    validation.case("hard/10000-dimensions", |validation| {
        let sd = |index: usize| 1.0 + (index % 10) as f64;
        let posterior = nuts.sample(&independent_normals(10_000, sd))?;
        let known = |column| vec![Expectation::mean(1.0), Expectation::variance(1.0, sd(column).powi(2))];
        hold(validation, posterior.draws(), known)
    });

    // Each chain stays in its own mode, so the shares of the modes cannot be known.
    validation.case("hard/two-modes", |validation| {
        let density = from_fn(1, |position, gradient| {
            let offset = position[0] - 20f64.copysign(position[0]);
            gradient[0] = -offset;
            -0.5 * offset * offset
        });
        let outcome = nuts.clone().starts([[-20.0], [20.0], [20.0], [20.0]]).sample(&density);
        right_or_refused(validation, outcome, |_| vec![Expectation::quantile(0.5, 0.0)])
    });

    validation.case("hard/funnel", |validation| {
        let model = Model::build(|m| {
            let v = m.param("v", Normal::new(0.0, 3.0));
            m.params("x", 9, Normal::new(0.0, (0.5 * v).exp()));
        })?;
        hold(validation, nuts.clone().draws(10_000).sample(&model)?.draws(), funnel)
    });

    // 3 / s is Gamma(2, 1), which exceeds 3 with probability 4 / e^3. Given s, the mean of v is s sqrt(2 / pi).
    validation.case("hard/truncated-under-inverse-gamma", |validation| {
        let model = Model::build(|m| {
            let s = m.param("s", InverseGamma::new(2.0, 3.0));
            m.param("v", Truncated::new(Normal::new(0.0, s), 0.0, f64::INFINITY));
        })?;
        let draws = nuts.clone().draws(5_000).sample(&model)?.into_draws();
        let (s, v) = (draws.column("s")?, draws.column("v")?);
        let columns = [s.to_vec(), v.iter().zip(s).map(|(v, s)| v / s).collect()];
        let draws = Draws::from_columns(
            vec![Variable::scalar("s"), Variable::scalar("v / s")],
            draws.chains(),
            columns,
        )?;
        let known = |column| match column {
            0 => vec![Expectation::quantile(4.0 * (-3f64).exp(), 1.0)],
            _ => vec![Expectation::mean(std::f64::consts::FRAC_2_PI.sqrt())],
        };
        hold(validation, &draws, known)
    });

    validation.case("hard/funnel-bare", |validation| {
        let density = from_fn(10, |position, gradient| {
            let (v, precision) = (position[0], (-position[0]).exp());
            let half_squares = 0.5 * precision * position[1..].iter().map(|x| x * x).sum::<f64>();
            gradient.iter_mut().zip(position).for_each(|(partial, x)| *partial = -precision * x);
            gradient[0] = half_squares - v / 9.0 - 4.5;
            -half_squares - v * v / 18.0 - 4.5 * v
        });
        right_or_refused(validation, nuts.sample(&density), funnel)?;

        // One run's own error is too wide to show a neck that is a third short, so more are pooled.
        let (mut shares, mut variance) = (Vec::new(), 0.0);
        for run in 1..=12 {
            let posterior = match nuts.clone().seed(validation.seed.wrapping_add(run << 32)).sample(&density)
            {
                Err(Error::Failed { .. }) => continue,
                outcome => outcome?,
            };
            let below: Vec<f64> =
                posterior.draws().column("x[0]")?.iter().map(|&v| f64::from(v < -5.0)).collect();
            shares.push(below.iter().sum::<f64>() / below.len() as f64);
            variance += mcse_mean(&below, posterior.draws().chains())?.powi(2);
        }
        let count = shares.len() as f64;
        let tolerance = STANDARD_ERRORS * f64::sqrt(variance) / count;
        validation.check(
            &format!("share in the neck over {count} runs"),
            NECK,
            shares.iter().sum::<f64>() / count,
            tolerance,
        );
        Ok(())
    });

    for (dim, runs) in [(3, 300), (1000, 100)] {
        validation
            .case(&format!("hard/false-alarms-{dim}"), |validation| false_alarms(validation, dim, runs));
    }
}

/// What is known of Neal's funnel, whose first column is v ~ Normal(0, 3).
fn funnel(column: usize) -> Vec<Expectation> {
    match column {
        0 => vec![Expectation::mean(0.0), Expectation::variance(0.0, 9.0), Expectation::quantile(NECK, -5.0)],
        _ => vec![Expectation::quantile(0.5, 0.0)],
    }
}

/// For a target on which an error is a fair outcome, and a clean wrong answer is not.
fn right_or_refused(
    validation: &mut Validation,
    outcome: Result<Posterior, Error>,
    known: impl Fn(usize) -> Vec<Expectation>,
) -> Result<()> {
    match outcome {
        Err(Error::Failed { failure, partial }) => {
            let is_grounded =
                check(partial.draws()).is_some() || partial.reports().iter().any(|report| report.divergent);
            println!("     refused: {failure}");
            validation.check("the refused draws are faulty", 1.0, f64::from(is_grounded), 0.0);
            Ok(())
        }
        outcome => hold(validation, outcome?.draws(), known),
    }
}

/// Normals with mean one and these standard deviations.
fn independent_normals(dim: usize, sd: impl Fn(usize) -> f64) -> impl LogDensity {
    let precisions: Vec<f64> = (0..dim).map(|index| sd(index).powi(-2)).collect();
    from_fn(dim, move |position, gradient| {
        let mut value = 0.0;
        for ((partial, x), precision) in gradient.iter_mut().zip(position).zip(&precisions) {
            *partial = (1.0 - x) * precision;
            value += 0.5 * *partial * (x - 1.0);
        }
        value
    })
}

/// A well-behaved posterior, the logs of Gamma(20) variables, fails in under one run in a hundred.
fn false_alarms(validation: &mut Validation, dim: usize, runs: u64) -> Result<()> {
    let density = from_fn(dim, |position, gradient| {
        gradient.iter_mut().zip(position).for_each(|(partial, x)| *partial = 20.0 - x.exp());
        position.iter().zip(gradient).map(|(x, partial)| 20.0 * x + *partial).sum()
    });
    let mut failures = 0.0;
    for run in 0..runs {
        match Nuts::new().seed(validation.seed.wrapping_mul(runs).wrapping_add(run)).sample(&density) {
            Ok(_) => {}
            Err(Error::Failed { .. }) => failures += 1.0,
            Err(error) => bail!(error),
        }
    }
    validation.check(&format!("share of {runs} runs that fail"), 0.0, failures / runs as f64, 0.01);
    Ok(())
}
