//! Whether chains agree, and how many independent draws they are worth.
//!
//! Working on ranks makes the answers exist for any distribution, however heavy its tails. Vehtari,
//! Gelman, Simpson, Carpenter and Bürkner (2021), "Rank-normalization, folding, and localization: an
//! improved R-hat for assessing convergence of MCMC".

use plausi_core::Draws;
use rayon::prelude::*;

use crate::column::Column;
use crate::halves::{Halves, SHORTEST_HALF};
use crate::order::{Order, Sorter};
use crate::precision::ess_of_quantile;
use crate::ranks::NormalScores;
use crate::{Estimate, Undefined};

/// Fewer draws than this are not worth waking another thread for.
const DRAWS_PER_TASK: usize = 1 << 15;

/// The three figures by which a run of MCMC is judged, for one quantity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Convergence {
    /// See [`r_hat`].
    #[cfg_attr(feature = "serde", serde(with = "crate::estimate::stored"))]
    pub r_hat: Estimate,
    /// See [`ess_bulk`].
    #[cfg_attr(feature = "serde", serde(with = "crate::estimate::stored"))]
    pub ess_bulk: Estimate,
    /// See [`ess_tail`].
    #[cfg_attr(feature = "serde", serde(with = "crate::estimate::stored"))]
    pub ess_tail: Estimate,
}

impl Convergence {
    /// Of one quantity, given chain after chain.
    pub fn of(draws: &[f64], chains: usize) -> Convergence {
        Column::new(draws, chains).map_or_else(Convergence::undefined, |column| {
            Workspace::new(&NormalScores::new(draws.len(), chains)).convergence(column)
        })
    }

    /// Of every column that its constraint does not fix, with the column's name. Large tables are
    /// shared among the threads of the current rayon pool.
    pub fn of_draws(draws: &Draws) -> Vec<(String, Convergence)> {
        map_columns(draws, |workspace, name, column| {
            (name, column.map_or_else(Convergence::undefined, |column| workspace.convergence(column)))
        })
    }

    pub(crate) fn undefined(reason: Undefined) -> Convergence {
        Convergence { r_hat: Err(reason), ess_bulk: Err(reason), ess_tail: Err(reason) }
    }
}

/// The rank-normalised split R-hat: the greater of that of the draws, which sees chains that differ in
/// location, and that of their distances from the median, which sees chains that differ in scale.
///
/// It is near 1 when the chains agree, and infinite when they are stuck at different values. It needs
/// 4 draws in each chain; one chain is enough.
pub fn r_hat(draws: &[f64], chains: usize) -> Estimate {
    Convergence::of(draws, chains).r_hat
}

/// The split R-hat of the draws as they are. It is blind to differences in scale and to heavy tails:
/// prefer [`r_hat`].
pub fn split_r_hat(draws: &[f64], chains: usize) -> Estimate {
    let moments = Column::new(draws, chains)?.moments();
    Ok(Halves::default().load(draws, chains, |draw| moments.deviation(draw))?.r_hat())
}

/// The effective sample size of the rank-normalised draws, which speaks for the centre of the
/// distribution. Like every effective sample size here, it needs 10 draws in each chain.
pub fn ess_bulk(draws: &[f64], chains: usize) -> Estimate {
    Convergence::of(draws, chains).ess_bulk
}

/// The lesser of the effective sample sizes of the 5% and 95% quantiles.
pub fn ess_tail(draws: &[f64], chains: usize) -> Estimate {
    Convergence::of(draws, chains).ess_tail
}

/// The buffers of one thread, for columns of the size that its scores were made for.
pub(crate) struct Workspace<'a> {
    scores: &'a NormalScores,
    sorter: Sorter,
    /// Of all the draws of the last column.
    pub order: Order,
    without_middles: Order,
    folded: Order,
    distances: Vec<u64>,
    ties: Vec<usize>,
    normalised: Vec<f64>,
    pub halves: Halves,
}

impl<'a> Workspace<'a> {
    fn new(scores: &'a NormalScores) -> Self {
        let (sorter, order, without_middles, folded, distances, ties, normalised, halves) =
            Default::default();
        Workspace { scores, sorter, order, without_middles, folded, distances, ties, normalised, halves }
    }

    pub fn convergence(&mut self, column: Column) -> Convergence {
        self.sorter.sort(column, &mut self.order);
        self.judge_sorted(column).unwrap_or_else(Convergence::undefined)
    }

    fn judge_sorted(&mut self, column: Column) -> Result<Convergence, Undefined> {
        if column.length() / 2 < SHORTEST_HALF {
            return Err(Undefined::TooFewDraws);
        }
        let kept = if column.length().is_multiple_of(2) {
            &self.order
        } else {
            self.without_middles.drop_middles(&self.order, column.length());
            &self.without_middles
        };
        self.normalised.resize(column.draws.len(), 0.0);

        self.scores.assign(kept, &mut self.ties, &mut self.normalised);
        let bulk = self.halves.load(&self.normalised, column.chains, |score| score)?;
        let (bulk_r_hat, ess_bulk) = (bulk.r_hat(), bulk.ess());

        self.folded.fold(kept, &mut self.distances);
        self.scores.assign(&self.folded, &mut self.ties, &mut self.normalised);
        // Two values, equally often, fold to one: then there is no scale to disagree about.
        let folded = self.halves.load(&self.normalised, column.chains, |score| score);
        let r_hat = Ok(folded.map_or(bulk_r_hat, |folded| folded.r_hat().max(bulk_r_hat)));

        let [lower, upper] = [0.05, 0.95]
            .map(|probability| ess_of_quantile(&mut self.halves, column, &self.order.values, probability));
        Ok(Convergence { r_hat, ess_bulk, ess_tail: lower.and_then(|lower| Ok(lower.min(upper?))) })
    }
}

/// Does `work` on each column that is not fixed, in parallel, and keeps their order.
pub(crate) fn map_columns<T: Send>(
    draws: &Draws,
    work: impl Fn(&mut Workspace, String, Result<Column, Undefined>) -> T + Sync,
) -> Vec<T> {
    let fixed = draws
        .variables()
        .iter()
        .flat_map(|variable| (0..variable.shape.size()).map(|element| variable.is_fixed(element)));
    let named = draws.names().zip(draws.columns());
    let columns: Vec<_> = named.zip(fixed).filter_map(|(column, fixed)| (!fixed).then_some(column)).collect();
    if columns.is_empty() {
        return Vec::new();
    }
    let scores = NormalScores::new(draws.len(), draws.chains());
    columns
        .into_par_iter()
        .with_min_len(DRAWS_PER_TASK / draws.len().max(1))
        .map_init(
            || Workspace::new(&scores),
            |workspace, (name, column)| work(workspace, name, Column::new(column, draws.chains())),
        )
        .collect()
}
