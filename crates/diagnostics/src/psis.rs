//! Pareto-smoothed importance sampling.
//!
//! The largest importance weights are replaced by the quantiles of a generalised Pareto distribution
//! fitted to them. That steadies the estimates, and the fitted shape, k-hat, says whether to trust
//! them. Vehtari, Simpson, Gelman, Yao and Gabry (2024), "Pareto smoothed importance sampling".

use plausi_math::slice;

use crate::Undefined;
use crate::column::sum;

/// No distribution is fitted to fewer weights.
const SHORTEST_TAIL: usize = 5;
/// Log ratios this close together differ by rounding, or by nothing that an estimate could show.
const EXACT_WITHIN: f64 = 1e-6;

/// Smoothed importance weights, and how far they can be trusted.
#[derive(Clone, Debug, PartialEq)]
pub struct Psis {
    log_weights: Vec<f64>,
    log_mean_ratio: f64,
    tail: Tail,
    tail_length: usize,
    relative_efficiency: f64,
}

/// What was found among the largest weights. Only a finite k-hat smooths them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Tail {
    /// The shape of the fitted distribution. The weights have moments up to order `1 / k_hat`.
    Fitted {
        /// The estimate of the shape. It is finite.
        k_hat: f64,
    },
    /// All ratios are equal up to rounding: the proposal is the target.
    Exact,
    /// Too many of the largest ratios are equal for a continuous distribution to describe them, and
    /// those that differ show no heavy tail.
    Tied,
    /// A few weights leave the others no share at all.
    Degenerate,
    /// There are too few draws to have a tail: it takes 21.
    TooShort,
}

impl Psis {
    /// Smooths the ratios `log p(x) - log q(x)` of independent draws from `q`. They may lack a
    /// constant, and minus infinity is a weight of zero.
    pub fn new(log_ratios: &[f64]) -> Result<Psis, Undefined> {
        Psis::with_efficiency(log_ratios, 1.0)
    }

    /// The same for draws from MCMC, whose effective sample size is `relative_efficiency` times their number.
    pub fn with_efficiency(log_ratios: &[f64], relative_efficiency: f64) -> Result<Psis, Undefined> {
        if !(relative_efficiency > 0.0 && relative_efficiency.is_finite()) {
            return Err(Undefined::InvalidEfficiency);
        }
        if log_ratios.iter().any(|ratio| ratio.is_nan()) {
            return Err(Undefined::NotANumber);
        }
        let greatest = match log_ratios.iter().copied().reduce(f64::max) {
            None => return Err(Undefined::TooFewDraws),
            Some(f64::INFINITY) => return Err(Undefined::Infinite),
            Some(f64::NEG_INFINITY) => return Err(Undefined::ZeroWeights),
            Some(greatest) => greatest,
        };
        let mut log_weights: Vec<f64> = log_ratios.iter().map(|ratio| ratio - greatest).collect();
        let count = log_weights.len() as f64;
        let tail_length = (count / 5.0).min(3.0 * (count / relative_efficiency).sqrt()).ceil() as usize;
        let tail = if count > 1.0 && log_weights.iter().all(|&weight| weight >= -EXACT_WITHIN) {
            Tail::Exact
        } else if tail_length < SHORTEST_TAIL {
            Tail::TooShort
        } else {
            smooth(&mut log_weights, tail_length)
        };
        let log_mean_ratio = greatest + (slice::log_softmax(&mut log_weights) - count.ln());
        Ok(Psis { log_weights, log_mean_ratio, tail, tail_length, relative_efficiency })
    }

    /// The logs of the weights, in the order of the ratios. The weights sum to one.
    pub fn log_weights(&self) -> &[f64] {
        &self.log_weights
    }

    /// The log of the mean smoothed ratio. It estimates the log of the constant that `p` lacks, if `q`
    /// lacks none.
    pub fn log_mean_ratio(&self) -> f64 {
        self.log_mean_ratio
    }

    /// What was found among the largest weights.
    pub fn tail(&self) -> Tail {
        self.tail
    }

    /// The fitted shape: infinite for a [degenerate](Tail::Degenerate) tail, and none where there is no
    /// tail to fit.
    pub fn k_hat(&self) -> Option<f64> {
        match self.tail {
            Tail::Fitted { k_hat } => Some(k_hat),
            Tail::Degenerate => Some(f64::INFINITY),
            Tail::Exact | Tail::Tied | Tail::TooShort => None,
        }
    }

    /// The k-hat below which this many draws are enough: `min(0.7, 1 - 1 / log10(draws))`.
    pub fn threshold(&self) -> f64 {
        threshold(self.log_weights.len())
    }

    /// The number of independent draws from the target that the weighted draws are worth.
    pub fn ess(&self) -> f64 {
        let mut weights = self.log_weights.clone();
        slice::exp(&mut weights);
        self.relative_efficiency / sum(&weights, |weight| weight * weight)
    }

    /// Whether estimates made with these weights can be trusted.
    ///
    /// A tied tail passes unless a few draws carry the weight: it must be spread over at least half
    /// as many draws as the tail has.
    pub fn is_reliable(&self) -> bool {
        match self.tail {
            Tail::Fitted { k_hat } => k_hat < self.threshold(),
            Tail::Exact => true,
            Tail::Tied => self.ess() / self.relative_efficiency >= 0.5 * self.tail_length as f64,
            Tail::Degenerate | Tail::TooShort => false,
        }
    }
}

fn threshold(draws: usize) -> f64 {
    (1.0 - (draws as f64).log10().recip()).min(0.7)
}

/// Smooths the `length` largest of some log weights whose greatest is zero.
fn smooth(log_weights: &mut [f64], length: usize) -> Tail {
    let mut body = log_weights.to_vec();
    let (_, &mut highest_of_body, _) =
        body.select_nth_unstable_by(log_weights.len() - length - 1, f64::total_cmp);
    let cutoff = highest_of_body.max(f64::MIN_POSITIVE.ln());
    let mut tail: Vec<usize> = (0..log_weights.len()).filter(|&draw| log_weights[draw] > cutoff).collect();
    if tail.len() < SHORTEST_TAIL {
        return if cutoff > highest_of_body { Tail::Degenerate } else { Tail::Tied };
    }
    tail.sort_by(|&a, &b| log_weights[a].total_cmp(&log_weights[b]));

    let floor = cutoff.exp();
    let excesses: Vec<f64> = tail.iter().map(|&draw| floor * (log_weights[draw] - cutoff).exp_m1()).collect();
    let (k_hat, scale) = fit_generalised_pareto(&excesses);
    // Ties do not excuse a heavy tail: weights on a lattice can lack a variance too.
    if excesses[0] == excesses[first_quartile(&excesses).max(1)] && k_hat < threshold(log_weights.len()) {
        return Tail::Tied;
    }
    if !(k_hat.is_finite() && scale > 0.0) {
        return Tail::Degenerate;
    }
    for (rank, &draw) in tail.iter().enumerate() {
        let exponential = -(-(rank as f64 + 0.5) / tail.len() as f64).ln_1p();
        let excess = if k_hat == 0.0 { exponential } else { (k_hat * exponential).exp_m1() / k_hat };
        log_weights[draw] = (floor + scale * excess).ln().min(0.0);
    }
    Tail::Fitted { k_hat }
}

fn first_quartile(sorted: &[f64]) -> usize {
    (sorted.len() + 2) / 4 - 1
}

/// The shape and scale of ascending, positive excesses, by Zhang and Stephens (2009), "A new and
/// efficient estimation method for the generalized Pareto distribution".
///
/// Given `theta = -shape / scale`, the likeliest shape has a closed form. The estimate of `theta` is
/// the mean of a grid, weighted by that profile likelihood.
fn fit_generalised_pareto(excesses: &[f64]) -> (f64, f64) {
    let count = excesses.len() as f64;
    let mut terms = excesses.to_vec();
    let mut profile = |theta: f64| {
        terms.iter_mut().zip(excesses).for_each(|(term, excess)| *term = -theta * excess);
        slice::ln_1p(&mut terms);
        let shape = sum(&terms, |term| term) / count;
        // At zero the distribution is exponential.
        (shape, if theta == 0.0 { sum(excesses, |excess| excess) / count } else { -shape / theta })
    };

    let points = 30 + excesses.len().isqrt();
    let (quartile, greatest) = (excesses[first_quartile(excesses)], excesses[excesses.len() - 1]);
    let grid: Vec<f64> = (0..points)
        .map(|point| {
            greatest.recip() + (1.0 - (points as f64 / (point as f64 + 0.5)).sqrt()) / (3.0 * quartile)
        })
        .collect();
    let log_likelihood = |(shape, scale): (f64, f64)| -count * (scale.ln() + shape + 1.0);
    let mut weights: Vec<f64> = grid.iter().map(|&theta| log_likelihood(profile(theta))).collect();
    slice::softmax(&mut weights);
    let (shape, scale) = profile(grid.iter().zip(&weights).map(|(theta, weight)| theta * weight).sum());

    // A weak prior: ten more observations of shape one half.
    ((count * shape + 5.0) / (count + 10.0), scale)
}
