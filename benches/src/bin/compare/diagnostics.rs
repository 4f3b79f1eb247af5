//! The summary of a large posterior beside ArviZ's. Both give the same figures, which must agree.

use std::fs;

use anyhow::{Result, ensure};
use plausi::core::{Draws, Seed, Variable};
use plausi::diagnostics::{Convergence, Interval, Summary, quantile};
use plausi_benches::comparison::Comparison;
use plausi_benches::script::{self, Script};
use plausi_benches::timing::{interleave, per_call};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::json;

const CHAINS: usize = 4;
const LENGTH: usize = 1000;
const PARAMETERS: usize = 1000;
const FIGURES: [&str; 9] =
    ["mean", "sd", "hdi_5%", "hdi_95%", "mcse_mean", "mcse_sd", "ess_bulk", "ess_tail", "r_hat"];

pub fn run(run: &mut Comparison) {
    if run.options.wants_peer("ArviZ") {
        run.case("summary", race);
    }
}

/// Chains like a gradient sampler's: from antithetic to slow, and repeating one draw in ten.
fn simulated() -> Vec<f64> {
    let mut stream = Seed(1).stream(&[]);
    let mut values = Vec::new();
    for parameter in 0..PARAMETERS {
        let correlation = parameter as f64 / PARAMETERS as f64 - 0.3;
        let mut state: f64 = stream.sample(StandardNormal);
        for _ in 0..CHAINS * LENGTH {
            if stream.random_bool(0.9) {
                state = correlation * state + stream.sample::<f64, _>(StandardNormal);
            }
            values.push(state);
        }
    }
    values
}

fn race(run: &mut Comparison) -> Result<()> {
    let values = simulated();
    let variables = vec![Variable::vector("x", PARAMETERS)];
    let draws = Draws::from_columns(variables, CHAINS, values.chunks(CHAINS * LENGTH))?;
    let ours = || Summary::with_interval(&draws, Interval::HighestDensity(0.9));

    let mut script = Script::start("summaries", &["arviz==0.23.*", "numba"])?;
    let path = script::cache()?.join("draws.bin");
    fs::write(&path, values.iter().flat_map(|value| value.to_ne_bytes()).collect::<Vec<_>>())?;
    script.call::<()>("load", json!({"path": path, "chains": CHAINS, "length": LENGTH}))?;
    fs::remove_file(path)?;

    let theirs: Vec<[f64; 9]> = script.call("figures", json!({"names": FIGURES}))?;
    for ((row, theirs), column) in ours()?.rows().iter().zip(theirs).zip(draws.columns()) {
        // ArviZ can round a quantile between tied draws to just below them, and so leave them out of its tail.
        let tied = column.contains(&quantile(column, 0.05)?) || column.contains(&quantile(column, 0.95)?);
        let Convergence { r_hat, ess_bulk, ess_tail } = row.convergence;
        let ours =
            [row.mean, row.sd, row.lower, row.upper, row.mcse_mean, row.mcse_sd, ess_bulk, ess_tail, r_hat];
        for ((figure, ours), theirs) in FIGURES.iter().zip(ours).zip(theirs) {
            let ours = ours?;
            ensure!(
                (ours - theirs).abs() <= 1e-8 * theirs.abs() || (tied && *figure == "ess_tail"),
                "{figure} of {}: {ours}, not {theirs}",
                row.name
            );
        }
    }
    let [ours, theirs] =
        interleave(3, [&mut || Ok(per_call(ours)), &mut || script.call("seconds", json!({}))])?;
    run.cost("ArviZ", ours * 1e3, theirs * 1e3, "ms");
    Ok(())
}
