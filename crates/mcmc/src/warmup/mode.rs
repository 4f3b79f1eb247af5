//! A start from optimisation, where that helps.
//!
//! Each chain climbs from its own random start by L-BFGS, and the curvature at the top gives a metric. A
//! mode can be far from the typical set, as in the neck of a funnel, so it is used only if draws from its
//! Gaussian find the gradients that a Gaussian would have.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};
use plausi_core::Stream;
use plausi_optimize::{Mode, ModeSearch, Stop};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Climb, Stage, fisher};
use crate::{Chains, Halt, Kernel, Metric, Note, Plan};

/// Past this dimension the curvature costs more than it saves.
const LARGEST_DIM: usize = 256;

/// The draws by which a Gaussian is judged, and the most that its median one may miss by: `|y + g|^2`,
/// per coordinate.
const PROBES: usize = 8;
const WORST_MISFIT: f64 = 1.0;

/// A mode whose Gaussian has this much less log mass than another's holds none of the posterior. One more
/// for each coordinate allows for the error of the Gaussians.
const NEGLIGIBLE: f64 = 50.0;

/// A mode that no Gaussian fits is given the mass that it would have if it were level over a range of
/// this log width in every coordinate.
const LOG_WIDEST: f64 = 10.0;

/// Starts each chain at a draw from the Gaussian at its own mode, or else leaves the work to [`Climb`].
///
/// Starts that the caller gave always go to [`Climb`]. So do hierarchical models, whose modes mislead.
#[derive(Clone, Copy, Debug, Default)]
pub struct FromModes;

#[derive(Clone)]
struct Gaussian {
    metric: Arc<Metric>,
    log_mass: f64,
}

/// Where an ascent came to rest, with the Gaussian there if one fits.
#[derive(Clone)]
struct Summit {
    log_density: f64,
    gaussian: Option<Gaussian>,
}

impl Stage for FromModes {
    fn run(&self, chains: &mut Chains<'_>, kernel: &dyn Kernel) -> Result<(), Halt> {
        let density = chains.density();
        let is_hierarchical = density.centring().is_some_and(|centring| !centring.coordinates().is_empty());
        let is_suited =
            chains.attempt() == 0 && !chains.state.placed && !is_hierarchical && density.dim() <= LARGEST_DIM;
        if is_suited && start_at_modes(chains)? { Ok(()) } else { Climb.run(chains, kernel) }
    }
}

fn start_at_modes(chains: &mut Chains<'_>) -> Result<bool, Halt> {
    let (dim, mut rng) = (chains.density().dim(), chains.stream(0));
    // A start is never replaced: the one whose ascent fails may be the only one in another mode.
    let mut summits = Vec::new();
    for start in chains.positions().chunks(dim) {
        let Some(summit) = ascend(chains, start.to_vec(), &summits, &mut rng)? else { return Ok(false) };
        summits.push(summit);
    }

    let fitted = summits.iter().filter_map(|summit| summit.gaussian.as_ref());
    let Some(best) = fitted.max_by(|a, b| a.log_mass.total_cmp(&b.log_mass)) else { return Ok(false) };
    let (mut found, mut notes) = (Vec::new(), Vec::new());
    for (chain, Summit { log_density, gaussian }) in summits.iter().enumerate() {
        let log_mass =
            gaussian.as_ref().map_or(log_density + LOG_WIDEST * dim as f64, |gaussian| gaussian.log_mass);
        let log_ratio = best.log_mass - log_mass;
        if log_ratio > NEGLIGIBLE + dim as f64 {
            notes.push(Note::MinorMode { chain, log_ratio });
            found.push(best);
        } else if let Some(gaussian) = gaussian {
            found.push(gaussian);
        } else {
            return Ok(false);
        }
    }
    let mut positions = Vec::new();
    found.iter().for_each(|gaussian| positions.extend_from_slice(gaussian.draw(1, &mut rng).1.as_slice()));
    if chains.move_to(&positions)?.is_some() {
        return Ok(false);
    }
    chains.state.notes.extend(notes);
    chains.retune(|chain, _, tuning| {
        (tuning.metric, tuning.step_size, tuning.plan) =
            (found[chain].metric.clone(), 1.0, Plan::QUARTER_TURN);
    })?;
    Ok(true)
}

/// The summit above `start`, if one is reached.
///
/// L-BFGS is slow to finish along a narrow ridge, so it takes turns with Newton's method.
fn ascend(
    chains: &mut Chains<'_>,
    mut start: Vec<f64>,
    known: &[Summit],
    rng: &mut Stream,
) -> Result<Option<Summit>, Halt> {
    let search =
        ModeSearch::new().evaluations(60 + start.len()).tolerance(0.1).control(chains.control.clone());
    for _ in 0..4 {
        let mode = search.run(chains.density(), &start)?;
        chains.state.evaluations += mode.evaluations as u64;
        chains.control.check()?;
        let is_here = |gaussian: &Gaussian| gaussian.is_centred_near(&mode.position);
        if let Some(summit) = known.iter().find(|summit| summit.gaussian.as_ref().is_some_and(is_here)) {
            return Ok(Some(summit.clone()));
        }
        start.clone_from(&mode.position);
        let Some(gaussian) = Gaussian::at(&mode, chains)? else {
            if mode.stop == Stop::Budget {
                continue;
            }
            return Ok(
                (mode.stop == Stop::Level).then_some(Summit { log_density: mode.value, gaussian: None })
            );
        };
        let slope = gaussian.metric.pull_columns(DMatrix::from_vec(start.len(), 1, mode.gradient));
        if slope.norm() < 0.3 {
            let gaussian = gaussian.fits(chains, rng)?.then_some(gaussian);
            return Ok(Some(Summit { log_density: mode.value, gaussian }));
        }
        let newton = gaussian.metric.colour_columns(slope);
        for length in [1.0, 0.5, 0.1] {
            let moved: Vec<f64> =
                start.iter().zip(&newton).map(|(from, step)| from + length * step).collect();
            if chains.evaluate(&moved)?.0[0] > mode.value {
                start = moved;
                break;
            }
        }
    }
    Ok(None)
}

impl Gaussian {
    /// The Laplace approximation, if the density curves down in every direction.
    fn at(mode: &Mode, chains: &mut Chains<'_>) -> Result<Option<Gaussian>, Halt> {
        // Central differences of the gradient, in units of the search's own scales.
        const STEP: f64 = 1e-3;
        let dim = mode.position.len();
        let shifted = DMatrix::from_fn(dim, 2 * dim, |row, column| {
            let shift = if column % 2 == 0 { STEP } else { -STEP };
            mode.position[row] + if row == column / 2 { shift * mode.scales[row] } else { 0.0 }
        });
        let gradients = DMatrix::from_vec(dim, 2 * dim, chains.evaluate(shifted.as_slice())?.1);
        let precision = DMatrix::from_fn(dim, dim, |row, column| {
            mode.scales[row] * (gradients[(row, 2 * column + 1)] - gradients[(row, 2 * column)])
                / (2.0 * STEP)
        });
        let units = precision.diagonal().map(|curvature| curvature.sqrt().recip());
        let precision =
            (&precision + precision.transpose()).component_mul(&(&units * units.transpose())) / 2.0;
        let Some(eigen) = fisher::eigen(precision) else { return Ok(None) };

        let scale: Vec<f64> = mode.scales.iter().zip(&units).map(|(scale, unit)| scale * unit).collect();
        let stretches: Vec<f64> = eigen.eigenvalues.iter().map(|value| value.sqrt().recip()).collect();
        let log_mass = mode.value + scale.iter().chain(&stretches).map(|factor| factor.ln()).sum::<f64>();
        let metric = Metric::new(mode.position.clone(), scale, eigen.eigenvectors.data.into(), stretches);
        Ok(metric.ok().map(|metric| Gaussian { metric: Arc::new(metric), log_mass }))
    }

    fn fits(&self, chains: &mut Chains<'_>, rng: &mut Stream) -> Result<bool, Halt> {
        let (dim, (whitened, positions)) = (self.metric.dim(), self.draw(PROBES, rng));
        let (values, gradients) = chains.evaluate(positions.as_slice())?;
        let residuals = whitened + self.metric.pull_columns(DMatrix::from_vec(dim, PROBES, gradients));
        let close = (residuals.column_iter().zip(values)).filter(|(residual, value)| {
            value.is_finite() && residual.norm_squared() < WORST_MISFIT * dim as f64
        });
        Ok(close.count() > PROBES / 2)
    }

    /// Whitened draws and their positions, a column for each.
    fn draw(&self, count: usize, rng: &mut Stream) -> (DMatrix<f64>, DMatrix<f64>) {
        let whitened = DMatrix::from_fn(self.metric.dim(), count, |_, _| rng.sample(StandardNormal));
        let (mut positions, centre) =
            (self.metric.colour_columns(whitened.clone()), DVector::from(self.metric.centre().to_vec()));
        positions.column_iter_mut().for_each(|mut position| position += &centre);
        (whitened, positions)
    }

    fn is_centred_near(&self, position: &[f64]) -> bool {
        self.metric.whiten(DMatrix::from_column_slice(position.len(), 1, position)).norm() < 1.0
    }
}
