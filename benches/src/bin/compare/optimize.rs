//! Maximum likelihood and the lasso beside statsmodels, glum and scikit-learn.
//!
//! Our time includes building the model and all checks. Each peer runs at the loosest of its tolerances
//! that brings it within `ACCURACY` of our answer, which also confirms that answer.

use std::fs;

use anyhow::{Context, Result};
use nalgebra::{DMatrix, DVector};
use plausi::core::Seed;
use plausi::prelude::*;
use plausi_benches::comparison::Comparison;
use plausi_benches::script::{self, Script};
use plausi_benches::timing::{interleave, per_call};
use rand::RngExt;
use rand_distr::{Distribution, StandardNormal};
use serde_json::json;

const ACCURACY: f64 = 1e-6;
/// Below this many bytes of data, a process's memory says nothing about them.
const LARGE: usize = 50_000_000;

struct Problem {
    family: &'static str,
    x: DMatrix<f64>,
    y: DVector<f64>,
    multipliers: Vec<f64>,
}

pub fn run(run: &mut Comparison) {
    for (rows, columns) in [(1000, 25), (1_000_000, 50)] {
        for family in ["logistic", "poisson"] {
            for (errors, suffix, peers) in [
                (true, "errors", &["statsmodels", "glum with errors"][..]),
                (false, "alone", &["sklearn L-BFGS", "sklearn Newton", "glum"]),
            ] {
                run.case(&format!("{family}-{rows}-{suffix}"), |run| {
                    let problem = Problem::simulated(family, rows, columns, columns)?;
                    problem.race(run, peers, || problem.mle(errors))
                });
            }
        }
    }
    run.case("lasso-path", |run| {
        let mut problem = Problem::simulated("normal", 10_000, 1000, 150)?;
        // A hundred penalties, down to the first of a fine path that leaves a hundred coefficients active.
        let scout = LassoPath::new().steps(1000).until_active(100).fit(&problem.model()?)?.steps;
        let (first, last) = (scout[0].multiplier, scout[scout.len() - 1].multiplier);
        problem.multipliers =
            (0..100).map(|step| first * (last / first).powf(f64::from(step) / 99.0)).collect();
        // glum is left out here: its path takes far longer than either.
        problem.race(run, &["sklearn Gram path", "sklearn path"], || {
            let path = LassoPath::new().multipliers(problem.multipliers.clone()).fit(&problem.model()?)?;
            Ok(path.steps.into_iter().flat_map(|step| step.values).collect())
        })
    });
}

impl Problem {
    /// Standard normal predictors, of which `relevant` share an effect of unit variance.
    fn simulated(family: &'static str, rows: usize, columns: usize, relevant: usize) -> Result<Problem> {
        let mut stream = Seed(1).stream(&[]);
        let x: DMatrix<f64> = DMatrix::from_fn(rows, columns, |_, _| stream.sample(StandardNormal));
        let beta: DVector<f64> = DVector::from_fn(relevant, |_, _| stream.sample(StandardNormal));
        let mut y = x.columns(0, relevant) * beta.normalize();
        for predictor in &mut y {
            *predictor = match family {
                "logistic" => f64::from(stream.random_bool(1.0 / (1.0 + (-*predictor).exp()))),
                "poisson" => rand_distr::Poisson::new(predictor.exp())?.sample(&mut stream),
                _ => *predictor + stream.sample::<f64, _>(StandardNormal),
            };
        }
        Ok(Problem { family, x, y, multipliers: Vec::new() })
    }

    fn model(&self) -> Result<Model> {
        Ok(Model::build(|m| {
            let (x, columns) = (m.data("x", &self.x), self.x.ncols());
            match self.family {
                "logistic" => m.observe("y", &self.y, Bernoulli::logit(x * m.params("beta", columns, Flat))),
                "poisson" => m.observe("y", &self.y, Poisson::log(x * m.params("beta", columns, Flat))),
                _ => m.observe(
                    "y",
                    &self.y,
                    Normal::new(x * m.params("beta", columns, Laplace::new(0.0, 1.0)), 1.0),
                ),
            }
        })?)
    }

    /// The estimates, and then their errors if those are wanted.
    fn mle(&self, errors: bool) -> Result<Vec<f64>> {
        let fit = Mle::new().standard_errors(errors).fit(&self.model()?)?;
        let estimates = fit.estimates().iter();
        Ok(estimates.clone().map(|one| one.value).chain(estimates.filter_map(|one| one.std_error)).collect())
    }

    fn race(&self, run: &mut Comparison, peers: &[&str], ours: impl Fn() -> Result<Vec<f64>>) -> Result<()> {
        let mut script = Script::start("optimizers", &["scikit-learn", "statsmodels", "glum"])?;
        let path = script::cache()?.join("regression.bin");
        let bytes: Vec<u8> = self.x.iter().chain(&self.y).flat_map(|number| number.to_ne_bytes()).collect();
        let size = bytes.len();
        fs::write(&path, bytes)?;
        let Problem { family, multipliers, .. } = self;
        script.call::<()>(
            "load",
            json!({"path": path, "rows": self.y.len(), "family": family, "multipliers": multipliers}),
        )?;
        fs::remove_file(path)?;

        let answer = ours()?;
        for &peer in peers.iter().filter(|peer| run.options.wants_peer(peer)) {
            let tolerance: f64 = script
                .call("loosest_tolerance", json!({"peer": peer, "ours": answer, "accuracy": ACCURACY}))?;
            let arguments = json!({"peer": peer, "tolerance": tolerance});
            let [our_time, their_time] = interleave(
                if size < LARGE { 7 } else { 3 },
                [&mut || Ok(per_call(&ours)), &mut || script.call("seconds", arguments.clone())],
            )?;
            run.cost(peer, our_time * 1e3, their_time * 1e3, "ms").note(format!("tolerance {tolerance:.0e}"));
            if size >= LARGE && cfg!(target_os = "linux") {
                let extra = [extra_bytes(&ours)?, script.call("extra_bytes", arguments)?];
                let [ours, theirs] = extra.map(|extra| 1.0 + extra / size as f64);
                run.cost(peer, ours, theirs, "peak memory over the data's");
            }
        }
        Ok(())
    }
}

/// How far the resident memory rises during `work`.
fn extra_bytes<T>(work: impl Fn() -> T) -> Result<f64> {
    let peak = || {
        let status = fs::read_to_string("/proc/self/status")?;
        let kilobytes = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next());
        anyhow::Ok(1024.0 * kilobytes.context("the system reports no peak memory")?.parse::<f64>()?)
    };
    // This resets the peak to the present size.
    fs::write("/proc/self/clear_refs", "5")?;
    let before = peak()?;
    work();
    Ok(peak()? - before)
}
