//! A set of chains on one density, and the means to move them.

use std::sync::Arc;

use plausi_core::{Control, Evaluator, LogDensity, Progress, Seed, Stream, screen};
use rayon::prelude::*;

use crate::lanes::Batch;
use crate::transition::Job;
use crate::{Halt, Kernel, Metric, Note, Plan, Point, Report, Tuning};

/// One Markov chain.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Chain {
    pub(crate) point: Point,
    pub(crate) tuning: Tuning,
    pub(crate) iteration: u64,
    pub(crate) evaluations: u64,
}

impl Chain {
    /// Where it is.
    pub fn point(&self) -> &Point {
        &self.point
    }

    /// How it is tuned.
    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }
}

/// Chains that advance side by side, in the caller's rayon pool.
///
/// They are grouped by the density's [`preferred_width`](LogDensity::preferred_width), and each group
/// shares a batched evaluation. Neither that nor any random number depends on the number of threads.
pub struct Chains<'a> {
    original: &'a dyn LogDensity,
    recentred: Option<Box<dyn LogDensity + Send>>,
    pub(crate) control: Control,
    pub(crate) state: State,
    /// The stage being reported, the iteration at which it began, and its planned length.
    pub(crate) progress: (&'static str, u64, usize),
}

/// All that a checkpoint must hold of [`Chains`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct State {
    pub seed: Seed,
    pub chains: Vec<Chain>,
    /// The iteration that every chain has reached. After an interruption some are further on.
    pub iteration: u64,
    /// Evaluations outside transitions.
    pub evaluations: u64,
    pub weights: Option<Vec<f64>>,
    pub target_acceptance: f64,
    /// How many times warm-up has been repeated.
    pub attempt: u32,
    /// Whether the caller chose the starts.
    pub placed: bool,
    pub notes: Vec<Note>,
}

impl State {
    pub fn evaluations(&self) -> u64 {
        self.evaluations + self.chains.iter().map(|chain| chain.evaluations).sum::<u64>()
    }
}

impl<'a> Chains<'a> {
    /// One chain at each of some unconstrained positions, laid end to end, with the identity metric and a
    /// step size of one.
    pub fn new(density: &'a dyn LogDensity, positions: &[f64], seed: impl Into<Seed>) -> Result<Self, Halt> {
        let dim = density.dim();
        if dim == 0 || positions.is_empty() || !positions.len().is_multiple_of(dim) {
            return Err(Halt::misuse("starts", "there must be one or more, each with every coordinate"));
        }
        let tuning =
            Tuning { metric: Arc::new(Metric::identity(dim)), step_size: 1.0, plan: Plan::default() };
        let chain = Chain { point: Point::new(dim), tuning, iteration: 0, evaluations: 0 };
        let state = State {
            seed: seed.into(),
            chains: vec![chain; positions.len() / dim],
            iteration: 0,
            evaluations: 0,
            weights: None,
            target_acceptance: 0.8,
            attempt: 0,
            placed: true,
            notes: Vec::new(),
        };
        let mut chains = Chains::restore(density, state, Control::default())?;
        match chains.move_to(positions)? {
            None => Ok(chains),
            Some(chain) => {
                let explanation = crate::start::explain(density, &positions[chain * dim..][..dim]);
                Err(crate::Error::Start { chain, explanation }.into())
            }
        }
    }

    /// Takes up stored chains, if the density is still what it was at each of their points.
    pub(crate) fn resume(original: &'a dyn LogDensity, state: State, control: Control) -> Result<Self, Halt> {
        let mut chains = Chains::restore(original, state, Control::default())?;
        let evaluations = chains.state.evaluations;
        let (values, _) = chains.evaluate(&chains.positions())?;
        (chains.state.evaluations, chains.control) = (evaluations, control);
        let is_same = |(value, chain): (&f64, &Chain)| {
            (value - chain.point.log_density).abs() <= 1e-8 * (1.0 + chain.point.log_density.abs())
        };
        match values.iter().zip(&chains.state.chains).all(is_same) {
            true => Ok(chains),
            false => Err(Halt::misuse("checkpoint", "it is of another density")),
        }
    }

    fn restore(original: &'a dyn LogDensity, state: State, control: Control) -> Result<Self, Halt> {
        let recentred = match (&state.weights, original.centring()) {
            (None, _) => None,
            (Some(weights), Some(centring)) => Some(centring.with_weights(weights)?),
            (Some(_), None) => return Err(Halt::misuse("checkpoint", "it is of another density")),
        };
        Ok(Chains { original, recentred, control, progress: ("warm-up", state.iteration, 0), state })
    }

    /// The density that the chains move on: the caller's, or the same posterior under other centring weights.
    pub fn density(&self) -> &dyn LogDensity {
        match &self.recentred {
            Some(density) => density.as_ref(),
            None => self.original,
        }
    }

    /// The chains.
    pub fn as_slice(&self) -> &[Chain] {
        &self.state.chains
    }

    /// The mean acceptance that warm-up should tune the step size to.
    pub fn target_acceptance(&self) -> f64 {
        self.state.target_acceptance
    }

    /// How many earlier warm-ups led to draws that failed their checks. A stage may work harder each time.
    pub fn attempt(&self) -> u32 {
        self.state.attempt
    }

    /// The evaluations of the density so far.
    pub fn evaluations(&self) -> u64 {
        self.state.evaluations()
    }

    /// Changes the tuning of each chain, which is given with its index and its point.
    pub fn retune(&mut self, mut change: impl FnMut(usize, &Point, &mut Tuning)) -> Result<(), Halt> {
        for (index, Chain { point, tuning, .. }) in self.state.chains.iter_mut().enumerate() {
            change(index, point, tuning);
            tuning.check(point)?;
            tuning.metric.adopt(point);
        }
        Ok(())
    }

    /// Takes `count` transitions on every chain. After each, `observe` gets that chain's element of
    /// `observers`, the new point and the report. During warm-up it may change the chain's tuning.
    pub fn advance<O: Send>(
        &mut self,
        kernel: &dyn Kernel,
        count: usize,
        observers: &mut [O],
        observe: impl Fn(&mut O, &Point, &Report, &mut Tuning) + Sync,
    ) -> Result<(), Halt> {
        if observers.len() != self.state.chains.len() {
            return Err(Halt::misuse("observers", "there must be one for each chain"));
        }
        let observe = &observe;
        let bind = |observer| -> Box<crate::transition::Observer<'_>> {
            let observer: &mut O = observer;
            Box::new(move |point, report, tuning| observe(observer, point, report, tuning))
        };
        self.advance_erased(kernel, count, observers.iter_mut().map(bind).collect())
    }

    fn advance_erased(
        &mut self,
        kernel: &dyn Kernel,
        count: usize,
        mut observers: Vec<Box<crate::transition::Observer<'_>>>,
    ) -> Result<(), Halt> {
        let (width, seed) = (self.width(), self.state.seed);
        let last_iteration = self.state.iteration.saturating_add(count as u64);
        let Chains { original, recentred, control, state, progress: (stage, first_iteration, planned) } =
            self;
        let density: &dyn LogDensity = recentred.as_ref().map_or(*original, |density| density.as_ref());
        let planned = (*planned).max((last_iteration - *first_iteration) as usize);
        let report = |iteration: u64| {
            control.report(Progress {
                stage,
                done: iteration.saturating_sub(*first_iteration) as usize,
                planned,
            });
        };

        let groups = state.chains.par_chunks_mut(width).zip(observers.par_chunks_mut(width)).enumerate();
        let outcomes: Vec<Result<(), Halt>> = groups
            .map(|(group, (chains, observers))| {
                let oracle = &Batch::new(density, width, control);
                let lanes = chains.iter_mut().zip(observers).zip(group * width..).map(
                    |((chain, observer), index)| {
                        let report = (index == 0).then_some(&report as &dyn Fn(u64));
                        kernel.lane(Job {
                            chain,
                            index,
                            seed,
                            last_iteration,
                            oracle,
                            observer: observer.as_mut(),
                            report,
                        })
                    },
                );
                oracle.drive(lanes.collect())
            })
            .collect();
        // A fatal error outranks an interruption, and an earlier chain's a later one's.
        let halts = outcomes.into_iter().filter_map(Result::err);
        if let Some(halt) = halts.min_by_key(|halt| matches!(halt, Halt::Interrupted(_))) {
            return Err(halt);
        }
        state.iteration = last_iteration;
        state.chains.iter().try_for_each(|chain| chain.tuning.check(&chain.point))
    }

    /// Restates the density under other centring weights, with every chain at the same point of the
    /// posterior. It does nothing and returns false if that is not possible.
    pub fn recentre(&mut self, weights: &[f64]) -> Result<bool, Halt> {
        let (Some(original), Some(current)) = (self.original.centring(), self.density().centring()) else {
            return Ok(false);
        };
        let mut positions = self.positions();
        current.convert(self.original.dim(), &mut positions, weights)?;
        let former = self.recentred.replace(original.with_weights(weights)?);
        let moved = self.move_to(&positions)?.is_none();
        match moved {
            true => self.state.weights = Some(weights.to_vec()),
            false => self.recentred = former,
        }
        Ok(moved)
    }

    /// Moves positions of [`density`](Chains::density), laid end to end, to the caller's coordinates.
    pub fn to_original(&self, positions: &mut [f64]) -> Result<(), Halt> {
        if let (Some(_), Some(original), Some(current)) =
            (&self.recentred, self.original.centring(), self.density().centring())
        {
            current.convert(self.original.dim(), positions, original.weights())?;
        }
        Ok(())
    }

    /// Every chain's position, end to end.
    pub(crate) fn positions(&self) -> Vec<f64> {
        self.state.chains.iter().flat_map(|chain| chain.point.position()).copied().collect()
    }

    /// Moves each chain to a position, or moves none and returns a chain whose position is not in the support.
    pub(crate) fn move_to(&mut self, positions: &[f64]) -> Result<Option<usize>, Halt> {
        let (values, gradients) = self.evaluate(positions)?;
        if let Some(chain) = values.iter().position(|value| !value.is_finite()) {
            return Ok(Some(chain));
        }
        let dim = self.original.dim();
        for (index, Chain { point, tuning, .. }) in self.state.chains.iter_mut().enumerate() {
            point.parts().position[..dim].copy_from_slice(&positions[index * dim..][..dim]);
            point.parts().gradient[..dim].copy_from_slice(&gradients[index * dim..][..dim]);
            point.log_density = values[index];
            tuning.metric.adopt(point);
        }
        Ok(None)
    }

    /// The screened log densities and the gradients at any number of positions.
    pub(crate) fn evaluate(&mut self, positions: &[f64]) -> Result<(Vec<f64>, Vec<f64>), Halt> {
        let (dim, width) = (self.original.dim(), self.width());
        let (mut values, mut gradients) = (vec![0.0; positions.len() / dim], vec![0.0; positions.len()]);
        self.state.evaluations += values.len() as u64;
        let mut evaluator: Box<dyn Evaluator> = self.density().evaluator(width);
        let batches = positions.chunks(width * dim).zip(values.chunks_mut(width));
        for ((positions, values), gradients) in batches.zip(gradients.chunks_mut(width * dim)) {
            self.control.check()?;
            evaluator.evaluate(positions, values, gradients)?;
        }
        values
            .iter_mut()
            .zip(gradients.chunks(dim))
            .for_each(|(value, gradient)| *value = screen(*value, gradient));
        Ok((values, gradients))
    }

    /// A stream for choices made between transitions, which no transition shares.
    pub(crate) fn stream(&self, purpose: u64) -> Stream {
        self.state.seed.stream(&[u64::MAX, self.state.iteration, purpose])
    }

    fn width(&self) -> usize {
        let count = self.state.chains.len();
        self.density().preferred_width(count).clamp(1, count)
    }
}

impl Tuning {
    pub(crate) fn check(&self, point: &Point) -> Result<(), Halt> {
        if self.metric.dim() != point.dim() {
            return Err(Halt::misuse("metric", "it has another dimension than the density"));
        }
        match [self.step_size, self.plan.duration.unwrap_or(1.0)]
            .iter()
            .all(|time| time.is_finite() && *time > 0.0)
        {
            true => Ok(()),
            false => Err(Halt::misuse("step size", "it and any duration must be positive and finite")),
        }
    }
}
