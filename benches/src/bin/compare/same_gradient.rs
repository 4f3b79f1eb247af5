//! The sampler's own share: ours and nuts-rs, each with its defaults, on one and the same gradient.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, LowRankNutsSettings,
    Settings,
};
use plausi::core::{DensityError, Draws, Evaluator, LogDensity, Seed, delegate_density};
use plausi::mcmc::Nuts;
use plausi_benches::{comparison::Comparison, data::Data, timing::cpu_seconds};
use rand::RngExt;

use crate::posteriors::{self, CHAINS, Pilot};
use crate::race::{DRAWS, Rival, Run, race};

/// As many as nutpie tries.
const STARTS: usize = 500;

pub fn run(comparison: &mut Comparison) {
    posteriors::for_each(comparison, compare);
}

fn compare(comparison: &mut Comparison, name: &str, data: &Data) -> Result<()> {
    // Whoever writes a gradient by hand also chooses its centring, so both samplers get a good one.
    let density = &AsIfByHand(Pilot::run(name, data)?.density);
    let mut rivals: Vec<Rival> = vec![
        ("nuts-rs-diagonal", Box::new(|seed| sample(DiagNutsSettings::default(), density, seed))),
        ("nuts-rs-low-rank", Box::new(|seed| sample(LowRankNutsSettings::default(), density, seed))),
    ];
    rivals.retain(|(peer, _)| comparison.options.wants_peer(peer));
    race(comparison, |seed| Ok(cpu_seconds(|| Nuts::new().seed(seed).sample(density))), rivals)
}

/// A density with nothing that a hand-written one would lack: no lanes, start, curvature or re-centring.
struct AsIfByHand(Box<dyn LogDensity>);

impl LogDensity for AsIfByHand {
    delegate_density!(self => self.0; dim, value_and_gradient, evaluator, variables, constrain);
}

fn sample(settings: impl Settings, density: &dyn LogDensity, seed: u64) -> Result<Run> {
    let mut divergences = 0;
    let (draws, seconds) = cpu_seconds(|| {
        let mut positions = Vec::with_capacity(CHAINS * DRAWS * density.dim());
        for index in 0..CHAINS as u64 {
            let mut rng = Seed(seed).stream(&[index]);
            let math = CpuMath::new(Adapter { dim: density.dim(), evaluator: density.evaluator(1) });
            let mut chain = settings.new_chain(index, math, &mut rng)?;
            let mut start = || (0..density.dim()).map(|_| rng.random_range(-2.0..2.0)).collect::<Vec<_>>();
            ensure!((0..STARTS).any(|_| chain.set_position(&start()).is_ok()), "nuts-rs found no start");
            for iteration in 0..settings.hint_num_tune() + DRAWS {
                let (position, progress) = chain.draw()?;
                if iteration >= settings.hint_num_tune() {
                    positions.extend_from_slice(&position);
                    divergences += u64::from(progress.diverging);
                }
            }
        }
        Ok(Draws::from_positions(density, CHAINS, positions)?)
    });
    Ok(Run { draws: draws?, seconds, divergences, compile_seconds: None })
}

/// Our evaluator, as nuts-rs takes a density.
struct Adapter<'a> {
    dim: usize,
    evaluator: Box<dyn Evaluator + Send + 'a>,
}

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("the density is not finite")]
    OutsideSupport,
    #[error(transparent)]
    Fatal(#[from] DensityError),
}

impl LogpError for Refusal {
    fn is_recoverable(&self) -> bool {
        matches!(self, Refusal::OutsideSupport)
    }
}

impl HasDims for Adapter<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), self.dim as u64)])
    }
}

impl CpuLogpFunc for Adapter<'_> {
    type LogpError = Refusal;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        self.dim
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Refusal> {
        let value = self.evaluator.value_and_gradient(position, gradient)?;
        if value.is_finite() { Ok(value) } else { Err(Refusal::OutsideSupport) }
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}
