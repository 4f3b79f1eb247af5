//! Rank normalisation: each draw is replaced by the normal quantile of its rank.
//!
//! The offsets are those of Blom (1958). Tied draws share the mean of their ranks.

use plausi_math::normal_quantile;

use crate::order::Order;

/// The score of every whole and half rank. Columns of one size share it.
pub(crate) struct NormalScores(Vec<f64>);

impl NormalScores {
    /// For the draws that remain of `count` once `chains` chains are split in half.
    pub fn new(count: usize, chains: usize) -> Self {
        let kept = count.checked_div(chains).unwrap_or(0) / 2 * 2 * chains;
        let mut scores = vec![0.0; (2 * kept).saturating_sub(1)];
        let inverse = (kept as f64 + 0.25).recip();
        for half_steps in 0..kept.saturating_sub(1) {
            let rank = 1.0 + 0.5 * half_steps as f64;
            let score = normal_quantile((rank - 0.375) * inverse);
            (scores[half_steps], scores[2 * kept - 2 - half_steps]) = (score, -score);
        }
        NormalScores(scores)
    }

    /// Writes the score of each value of `order` at that value's index.
    pub fn assign(&self, order: &Order, target: &mut [f64]) {
        let mut first = 0;
        for ties in order.values.chunk_by(|a, b| a == b) {
            let last = first + ties.len() - 1;
            let score = self.0[first + last];
            order.indices[first..last + 1].iter().for_each(|&index| target[index] = score);
            first = last + 1;
        }
    }
}
