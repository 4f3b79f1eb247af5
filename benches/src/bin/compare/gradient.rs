//! The time per gradient against Stan's, at typical points, once the two densities are seen to agree there.

use anyhow::{Context, Result, ensure};
use plausi::core::{Draws, LogDensity, Target};
use plausi_benches::timing::{interleave, per_call};
use plausi_benches::{comparison::Comparison, data::Data, suite};
use serde_json::json;

use crate::posteriors::{self, CHAINS, Pilot};

const PEER: &str = "cmdstan";
const ROUNDS: usize = 9;

pub fn run(comparison: &mut Comparison) {
    if comparison.options.wants_peer(PEER) {
        posteriors::for_each(comparison, compare);
    }
}

fn compare(comparison: &mut Comparison, name: &str, data: &Data) -> Result<()> {
    let mut stan = posteriors::start_peer("cmdstan", &[], name, data)?;
    let pilot = Pilot::run(name, data)?;
    let point = |index| pilot.draws.columns().map(|column| column[index]).collect();
    let points: Vec<Vec<f64>> = (0..Pilot::POINTS).map(point).collect();
    let request = json!({ "names": posteriors::peer_names(pilot.draws.variables()), "points": points });

    let theirs: Vec<f64> = stan.call("log_densities", request.clone())?;
    let gap = disagreement(&log_densities(&suite::build(name, data)?, &pilot.draws)?, &theirs);
    // gp-poisson's covariance is nearly singular.
    let tolerance = if name == "gp-poisson" { 1e-5 } else { 1e-9 };
    ensure!(
        gap <= tolerance,
        "differences of log density are up to {gap:.1e} from Stan's, over {tolerance:e}"
    );

    let width = pilot.density.preferred_width(CHAINS).clamp(1, CHAINS);
    let [batched, single, theirs] = interleave(
        ROUNDS,
        [&mut timer(&pilot, width), &mut timer(&pilot, 1), &mut || {
            stan.call("gradient_seconds", request.clone())
        }],
    )?
    .map(|seconds| seconds * 1e6);
    let note = format!("{width} at once; densities agree to {gap:.0e}");
    comparison.cost(PEER, batched, theirs, "µs per position").note(note);
    comparison.cost(PEER, single, theirs, "µs alone");
    Ok(())
}

/// Without the Jacobian, since Stan may map a constraint to free coordinates in another way.
fn log_densities(model: &dyn LogDensity, draws: &Draws) -> Result<Vec<f64>> {
    let joint = model.target(Target::Joint).context("the model has no joint density")?;
    let positions = draws.positions().context("the draws have no positions")?;
    Ok(positions.chunks(joint.dim()).map(|position| joint.value(position)).collect::<Result<_, _>>()?)
}

/// The most by which a difference between two points differs. It is NaN if any value is not finite.
fn disagreement(ours: &[f64], theirs: &[f64]) -> f64 {
    let offsets: Vec<_> = ours.iter().zip(theirs).map(|(ours, theirs)| ours - theirs).collect();
    let gaps = offsets.iter().flat_map(|a| offsets.iter().map(move |b| (a - b).abs()));
    gaps.max_by(f64::total_cmp).unwrap_or(f64::NAN)
}

/// Measures the seconds per position when `width` of them are evaluated at once.
fn timer(pilot: &Pilot, width: usize) -> impl FnMut() -> Result<f64> {
    let mut evaluator = pilot.density.evaluator(width);
    let (mut values, mut gradients) = (vec![0.0; width], vec![0.0; width * pilot.density.dim()]);
    move || {
        let batches = pilot.positions.chunks_exact(gradients.len());
        let mut pass =
            || batches.clone().try_for_each(|batch| evaluator.evaluate(batch, &mut values, &mut gradients));
        pass()?;
        Ok(per_call(pass) / Pilot::POINTS as f64)
    }
}
