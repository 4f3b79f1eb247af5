//! What the groups on the suite's posteriors share.

use std::fs;

use anyhow::{Context, Result};
use plausi::core::{Draws, LogDensity, Variable};
use plausi::mcmc::Nuts;
use plausi_benches::data::{self, Data};
use plausi_benches::script::{self, Script};
use plausi_benches::{comparison::Comparison, references::counted_from_one, suite};
use serde_json::json;

/// The default sampler's, and every peer's.
pub const CHAINS: usize = 4;

/// Runs a case for each posterior whose data are at hand.
pub fn for_each(comparison: &mut Comparison, body: fn(&mut Comparison, &str, &Data) -> Result<()>) {
    let shared = comparison.options.shared.as_deref();
    if shared.is_none() {
        eprintln!("without --shared DIR, only the posteriors on generated data run");
    }
    for name in data::names().filter(|name| shared.is_some() || data::is_generated(name)) {
        comparison.case(name, |comparison| body(comparison, name, &Data::load(name, shared)?));
    }
}

/// Starts a peer's script, and has it load the posterior.
pub fn start_peer(script: &str, packages: &[&str], name: &str, data: &Data) -> Result<Script> {
    let mut peer = Script::start(script, packages)?;
    let path = script::cache()?.join(format!("{name}.json"));
    fs::write(&path, serde_json::to_vec(data)?)?;
    peer.call::<()>("load", json!({ "posterior": name, "data": path }))?;
    Ok(peer)
}

/// What the peers call each element of these variables.
pub fn peer_names(variables: &[Variable]) -> Vec<String> {
    variables.iter().flat_map(Variable::element_names).map(|name| counted_from_one(&name)).collect()
}

/// A short run of the default sampler, to learn where the posterior lies and how the sampler states it.
pub struct Pilot {
    /// Typical points, in the model as it is written.
    pub draws: Draws,
    /// The model under the centring that warm-up chose.
    pub density: Box<dyn LogDensity>,
    /// The same points as positions of `density`, end to end.
    pub positions: Vec<f64>,
}

impl Pilot {
    /// Any number of chains up to four divides this.
    pub const POINTS: usize = 12;

    pub fn run(name: &str, data: &Data) -> Result<Pilot> {
        let model = suite::build(name, data)?;
        let posterior =
            Nuts::new().seed(0).draws(Self::POINTS / CHAINS).thin(10).unchecked().sample(&model)?;
        let mut positions = posterior.draws().positions().context("the run kept no positions")?.to_vec();
        let density: Box<dyn LogDensity> = match model.centring().zip(posterior.centring_weights()) {
            Some((centring, weights)) => {
                centring.convert(model.dim(), &mut positions, weights)?;
                centring.with_weights(weights)?
            }
            None => Box::new(model),
        };
        Ok(Pilot { draws: posterior.into_draws(), density, positions })
    }
}
