//! What a Markov transition is, and what it is given to work with.

use std::sync::Arc;

use plausi_core::{Seed, Stream, screen};

use crate::lanes::{self, Lane, Oracle};
use crate::vector::Buffer;
use crate::{Chain, Metric, Plan, Point};

/// An energy error beyond this is a divergence: the integrator has left the true motion for good.
pub const DIVERGENCE: f64 = 1000.0;

/// One step of a Markov chain that leaves the target invariant.
///
/// Write `step` as an `async fn` that awaits nothing but [`Context::evaluate`], directly or through an
/// [`Integrator`](crate::Integrator). It pauses there while other chains fill the same batch.
pub trait Transition: Send + Sync {
    /// Buffers that one chain's transitions reuse. They must carry no information from one to the next.
    type Scratch: Default;

    /// Moves `point` to the next state of the chain.
    fn step(
        &self,
        point: &mut Point,
        scratch: &mut Self::Scratch,
        context: &mut Context<'_>,
    ) -> impl Future<Output = Report>;

    /// The step size beyond which nothing changes, so that tuning should go no further.
    fn step_limit(&self, tuning: &Tuning) -> f64 {
        let _ = tuning;
        f64::INFINITY
    }
}

/// What happened in one transition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Report {
    /// The statistic, from zero to one, by which the step size is tuned.
    pub acceptance: f64,
    /// The Hamiltonian at the new state.
    pub energy: f64,
    /// The steps of the integrator.
    pub steps: usize,
    /// Whether the integrator diverged.
    pub divergent: bool,
    /// Whether the trajectory ended at an edge beyond which the density is zero.
    pub blocked: bool,
    /// Whether the trajectory was cut short by its greatest length.
    pub saturated: bool,
}

/// What warm-up decides for one chain. It is frozen before any draw is kept.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tuning {
    /// The whitening map. The chain's point follows when it is replaced.
    pub metric: Arc<Metric>,
    /// The step size, in whitened units.
    pub step_size: f64,
    /// The choices that [`Blend`](crate::Blend) follows.
    pub plan: Plan,
}

/// A transition's access to its chain's tuning, to random numbers and to the density.
pub struct Context<'a> {
    /// The step size and the metric.
    pub tuning: &'a Tuning,
    /// A stream of this transition's own, from the seed, the chain and the iteration.
    pub rng: Stream,
    oracle: &'a dyn Oracle,
    workspace: &'a mut Workspace,
}

struct Workspace {
    scratch: Buffer,
    spare: Vec<Point>,
    /// The last angle, its sine and its cosine.
    rotation: (f64, f64, f64),
    evaluations: u64,
    is_outside: bool,
}

impl Context<'_> {
    /// Brings a point's position, log density and gradients up to date with its whitened position.
    #[inline]
    pub async fn evaluate(&mut self, point: &mut Point) {
        let (metric, dim) = (&*self.tuning.metric, point.dim());
        metric.place(point, &mut self.workspace.scratch);
        let parts = point.parts();
        let value = lanes::evaluate(self.oracle, &parts.position[..dim], &mut parts.gradient[..dim]).await;
        point.log_density = screen(value, &[metric.pull(point, &mut self.workspace.scratch)]);
        self.workspace.evaluations += 1;
        self.workspace.is_outside = value == f64::NEG_INFINITY;
    }

    /// Whether the density itself last gave minus infinity. NaN is no edge, but a fault.
    pub(crate) fn is_outside(&self) -> bool {
        self.workspace.is_outside
    }

    /// A copy of a point, made without allocating if one has been [recycled](Context::recycle).
    #[inline]
    pub fn copy(&mut self, point: &Point) -> Point {
        let mut copy = self.workspace.spare.pop().unwrap_or_else(|| Point::new(point.dim()));
        copy.clone_from(point);
        copy
    }

    /// Takes back a point that is no longer needed.
    #[inline]
    pub fn recycle(&mut self, point: Point) {
        self.workspace.spare.push(point);
    }

    /// The sine and cosine of an angle, remembered along a trajectory.
    #[inline]
    pub(crate) fn sin_cos(&mut self, angle: f64) -> (f64, f64) {
        if self.workspace.rotation.0 != angle.abs() {
            let (sine, cosine) = angle.abs().sin_cos();
            self.workspace.rotation = (angle.abs(), sine, cosine);
        }
        (self.workspace.rotation.1 * angle.signum(), self.workspace.rotation.2)
    }
}

/// Any [`Transition`], behind `dyn`.
pub trait Kernel: Send + Sync {
    /// See [`Transition::step_limit`].
    fn longest_step(&self, tuning: &Tuning) -> f64;

    #[doc(hidden)]
    fn lane<'a>(&'a self, job: Job<'a>) -> Lane<'a>;
}

/// Sees each new state of one chain, and may retune it.
pub(crate) type Observer<'a> = dyn FnMut(&Point, &Report, &mut Tuning) + Send + 'a;

/// One chain's share of a window.
pub struct Job<'a> {
    pub(crate) chain: &'a mut Chain,
    pub(crate) index: usize,
    pub(crate) seed: Seed,
    pub(crate) last_iteration: u64,
    pub(crate) oracle: &'a dyn Oracle,
    pub(crate) observer: &'a mut Observer<'a>,
    pub(crate) report: Option<&'a dyn Fn(u64)>,
}

impl<T: Transition> Kernel for T {
    fn longest_step(&self, tuning: &Tuning) -> f64 {
        self.step_limit(tuning)
    }

    fn lane<'a>(&'a self, job: Job<'a>) -> Lane<'a> {
        let Job { chain, index, seed, last_iteration, oracle, observer, report: report_progress } = job;
        Box::pin(async move {
            let (mut point, mut scratch) = (chain.point.clone(), T::Scratch::default());
            let mut workspace = Workspace {
                scratch: Metric::scratch(point.dim()),
                spare: Vec::new(),
                rotation: (0.0, 0.0, 1.0),
                evaluations: 0,
                is_outside: false,
            };
            let mut metric = chain.tuning.metric.clone();
            while chain.iteration < last_iteration {
                let rng = seed.stream(&[index as u64, chain.iteration]);
                let mut context = Context { tuning: &chain.tuning, rng, oracle, workspace: &mut workspace };
                let report = self.step(&mut point, &mut scratch, &mut context).await;

                // Nothing is committed before here, so a dropped transition leaves no trace.
                chain.iteration += 1;
                chain.evaluations += std::mem::take(&mut workspace.evaluations);
                observer(&point, &report, &mut chain.tuning);
                if !Arc::ptr_eq(&metric, &chain.tuning.metric) {
                    if chain.tuning.check(&point).is_err() {
                        return;
                    }
                    metric = chain.tuning.metric.clone();
                    metric.adopt(&mut point);
                }
                chain.point.clone_from(&point);
                report_progress.inspect(|report| report(chain.iteration));
            }
        })
    }
}
