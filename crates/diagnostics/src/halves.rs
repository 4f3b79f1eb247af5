//! R-hat and the effective sample size of any function of the draws.
//!
//! Each chain is split in half, so that a trend shows as disagreement. Both figures then compare the
//! variance within the halves with an estimate of the whole variance that includes their
//! disagreement. Gelman et al. (2013), "Bayesian Data Analysis", sections 11.4 and 11.5.

use crate::autocovariance::Autocovariance;
use crate::column::{mean, sum};
use crate::{Estimate, Undefined};

/// Shorter halves have no variance.
pub(crate) const SHORTEST_HALF: usize = 2;
/// In shorter halves Geyer's sum ends before its first term, whatever the draws.
const SHORTEST_HALF_FOR_ESS: usize = 5;

/// Half chains of one series. The buffers serve one series after another.
#[derive(Default)]
pub(crate) struct Halves {
    autocovariance: Autocovariance,
    means: Vec<f64>,
    length: usize,
    /// The mean of the halves' variances, W.
    within: f64,
    /// The estimate of the whole variance, var+.
    pooled: f64,
}

impl Halves {
    /// Takes `function` of each draw. A chain of odd length loses its middle draw.
    pub fn load(
        &mut self,
        draws: &[f64],
        chains: usize,
        function: impl Fn(f64) -> f64,
    ) -> Result<&mut Self, Undefined> {
        let length = draws.len() / chains / 2;
        if length < SHORTEST_HALF {
            return Err(Undefined::TooFewDraws);
        }
        let halves = draws
            .chunks_exact(draws.len() / chains)
            .flat_map(|chain| [&chain[..length], &chain[chain.len() - length..]]);
        let mut squares = 0.0;
        self.means.clear();
        for (half, centred) in halves.zip(self.autocovariance.reset(2 * chains, length)) {
            let mean = mean(half, &function);
            centred.iter_mut().zip(half).for_each(|(slot, &draw)| *slot = function(draw) - mean);
            squares += sum(centred, |deviation| deviation * deviation);
            self.means.push(mean);
        }
        let (count, n) = (self.means.len() as f64, length as f64);
        let grand_mean = mean(&self.means, |mean| mean);
        let between = sum(&self.means, |mean| (mean - grand_mean).powi(2)) / (count - 1.0);
        self.length = length;
        self.within = squares / (count * (n - 1.0));
        self.pooled = self.within * (n - 1.0) / n + between;
        if self.pooled == 0.0 { Err(Undefined::Constant) } else { Ok(self) }
    }

    pub fn r_hat(&self) -> f64 {
        (self.pooled / self.within).sqrt()
    }

    /// Sums autocorrelations by the initial monotone sequence of Geyer (1992), "Practical Markov chain
    /// Monte Carlo": in pairs, while the pairs are positive, and never letting them grow.
    pub fn ess(&mut self) -> Estimate {
        if self.length < SHORTEST_HALF_FOR_ESS {
            return Err(Undefined::TooFewDraws);
        }
        let mut correlation = |lag| 1.0 - (self.within - self.autocovariance.at(lag)) / self.pooled;
        let (mut even, mut odd) = (1.0, correlation(1));
        let (mut total, mut pair, mut lag) = (0.0, f64::INFINITY, 2);
        while lag + 2 < self.length && even + odd > 0.0 {
            pair = pair.min(even + odd);
            total += pair;
            (even, odd) = (correlation(lag), correlation(lag + 1));
            lag += 2;
        }
        // One more even lag steadies the estimate for antithetic chains, and so does the floor.
        let last = if even + odd >= 0.0 { even } else { even.max(0.0) };
        let count = (self.means.len() * self.length) as f64;
        let autocorrelation_time = (2.0 * total - 1.0 + last).max(count.log10().recip());
        Ok(count / autocorrelation_time)
    }
}
