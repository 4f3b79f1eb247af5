//! Choosing how far to centre each hierarchical parameter (Gorinova, Moore and Hoffman, 2020).
//!
//! The paper fits the weights by variational inference. Here they come from warm-up's own draws: each
//! coordinate takes the weight under which it looks most Gaussian, as measured by the variance of the
//! coordinate times that of its gradient. That product is at least one, and a funnel inflates it.

use plausi_core::{Centring, Frame};

use super::sample::Trace;
use crate::{Chains, Halt, start};

/// The weights tried are 0, 0.1, ..., 1.
const CANDIDATES: usize = 11;

/// Starts from the non-centred form. A centred chain can sink into the neck of a funnel before anything
/// has been learned, and a non-centred one cannot.
pub(super) fn start_noncentred(chains: &mut Chains<'_>) -> Result<(), Halt> {
    let Some(centring) = chains.density().centring() else { return Ok(()) };
    let weights = vec![0.0; centring.coordinates().len()];
    if !weights.is_empty() && chains.recentre(&weights)? && !chains.state.placed {
        // Standardised coordinates get multiplied by exponentials of others. From the usual range that
        // lands a chain far out along a ridge, so the starts are drawn again from half of it.
        let (count, seed) = (chains.as_slice().len(), chains.state.seed);
        let (positions, evaluations) =
            start::scatter(chains.density(), count, 0.5 * start::RADIUS, seed, &chains.control)?;
        chains.state.evaluations += evaluations;
        chains.move_to(&positions)?;
    }
    Ok(())
}

/// Moves the chains and their traces to better weights, if there are any, and says whether it did.
pub(super) fn improve(chains: &mut Chains<'_>, traces: &mut [Trace]) -> Result<bool, Halt> {
    let dim = chains.density().dim();
    let Some(centring) = chains.density().centring() else { return Ok(false) };
    let weights = choose(centring, dim, traces)?;
    if weights.iter().zip(centring.weights()).all(|(new, old)| (new - old).abs() < 0.15) {
        return Ok(false);
    }
    let mut moved = traces.to_vec();
    for trace in &mut moved {
        centring.convert(dim, &mut trace.positions, &weights)?;
    }
    if !chains.recentre(&weights)? {
        return Ok(false);
    }
    for (trace, mut moved) in traces.iter_mut().zip(moved) {
        (moved.log_densities, moved.gradients) = chains.evaluate(&moved.positions)?;
        *trace = moved;
    }
    Ok(true)
}

fn choose(centring: &dyn Centring, dim: usize, traces: &[Trace]) -> Result<Vec<f64>, Halt> {
    let (coordinates, weights) = (centring.coordinates(), centring.weights());
    let mut scores = vec![Score::default(); coordinates.len()];
    let mut frames = Vec::new();
    for trace in traces {
        frames.clear();
        centring.frames(&trace.positions, &mut frames)?;
        let draws = trace.positions.chunks(dim).zip(trace.gradients.chunks(dim));
        for ((position, gradient), frames) in draws.zip(frames.chunks(coordinates.len().max(1))) {
            for (((score, frame), &coordinate), &weight) in
                scores.iter_mut().zip(frames).zip(coordinates).zip(weights)
            {
                let factor = (weight * frame.log_scale).exp();
                score.add(
                    *frame,
                    (position[coordinate] - weight * frame.location) / factor,
                    gradient[coordinate] * factor,
                );
            }
        }
    }
    Ok(scores.iter().zip(weights).map(|(score, &weight)| score.best().unwrap_or(weight)).collect())
}

/// For each candidate weight, sums of one coordinate, of its square, and of its gradient's square.
#[derive(Clone, Default)]
struct Score {
    count: f64,
    /// The first draw, which the sums are taken about so that they do not cancel.
    origin: [f64; CANDIDATES],
    sum: [f64; CANDIDATES],
    squares: [f64; CANDIDATES],
    slopes: [f64; CANDIDATES],
}

impl Score {
    /// Adds a draw of the standardised coordinate and its gradient.
    fn add(&mut self, frame: Frame, standard: f64, slope: f64) {
        let spacing = 1.0 / (CANDIDATES - 1) as f64;
        let ratio = (spacing * frame.log_scale).exp();
        let (inverse, mut scaled, mut slope) = (ratio.recip(), standard, slope);
        for index in 0..CANDIDATES {
            let value = index as f64 * spacing * frame.location + scaled;
            if self.count == 0.0 {
                self.origin[index] = value;
            }
            self.sum[index] += value - self.origin[index];
            self.squares[index] += (value - self.origin[index]).powi(2);
            self.slopes[index] += slope * slope;
            (scaled, slope) = (scaled * ratio, slope * inverse);
        }
        self.count += 1.0;
    }

    fn best(&self) -> Option<f64> {
        let product =
            |index: usize| (self.squares[index] - self.sum[index].powi(2) / self.count) * self.slopes[index];
        let best = (0..CANDIDATES)
            .filter(|&index| product(index).is_normal())
            .min_by(|&a, &b| product(a).total_cmp(&product(b)));
        best.map(|index| index as f64 / (CANDIDATES - 1) as f64)
    }
}
