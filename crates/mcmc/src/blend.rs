//! The default transition: NUTS, with cheaper trajectories of a learned duration mixed in.
//!
//! NUTS spends about half its steps on finding out when to stop. Where warm-up has found a duration
//! that suits the target, most transitions simply use it. A fixed share stays with NUTS, which follows
//! a tail for as long as it goes. Each kind leaves the target invariant, and so does a random choice
//! between them.

use rand::RngExt;

use crate::tree::{Coin, Tree};
use crate::{
    Context, ExactNormal, FixedLength, Integrator, Leapfrog, Momenta, NoUTurn, Point, Report, Step,
    Subdivided, Transition, Tuning,
};

/// With longer steps than this, a tree can step over the turn of a standard normal.
const LONGEST_NUTS_STEP: f64 = 1.1;

/// A little over a quarter turn of a standard normal: successive draws are then slightly opposed, which
/// makes up for rejections. Nearer a half turn, means look ever better while variances stop mixing.
pub(crate) const TURN: f64 = 1.8;

/// The choices that warm-up makes for [`Blend`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Plan {
    /// Whether to integrate by [`ExactNormal`] in place of [`Leapfrog`].
    pub exact_normal: bool,
    /// The mean duration of a trajectory. With none, every transition is NUTS.
    pub duration: Option<f64>,
    /// Whether half of the transitions are NUTS, and steps are halved up to ten times rather than twice.
    ///
    /// A trajectory of fixed duration is lost to one irreversible step, so it hardly enters a region that
    /// needs much finer steps. Without caution, such a region shows as divergences; with it, NUTS goes in.
    pub cautious: bool,
}

impl Default for Plan {
    fn default() -> Self {
        Plan { exact_normal: false, duration: None, cautious: true }
    }
}

impl Plan {
    /// What suits a Gaussian that the metric fits.
    pub const QUARTER_TURN: Plan = Plan { exact_normal: true, duration: Some(TURN), cautious: false };

    /// The share by which durations vary. One that suits the widest direction may be a half or whole turn
    /// of a narrower one, which would then not mix, so longer ones vary more.
    fn jitter(duration: f64) -> f64 {
        (0.15 + 0.25 * (duration - TURN)).clamp(0.15, 0.6)
    }
}

/// The transition that follows its chain's [`Plan`], subdividing steps where it must.
#[derive(Clone, Copy, Debug)]
pub struct Blend {
    /// A trajectory has fewer than `2^max_depth` steps.
    pub max_depth: u32,
}

impl Default for Blend {
    fn default() -> Self {
        Blend { max_depth: 10 }
    }
}

impl Transition for Blend {
    type Scratch = Option<Tree<Momenta>>;

    fn step_limit(&self, tuning: &Tuning) -> f64 {
        tuning.plan.duration.map_or(LONGEST_NUTS_STEP, |duration| duration * (1.0 + Plan::jitter(duration)))
    }

    async fn step(&self, point: &mut Point, tree: &mut Self::Scratch, context: &mut Context<'_>) -> Report {
        let Tuning { plan, step_size, .. } = *context.tuning;
        let (nuts_share, halvings) = if plan.cautious { (0.5, 10) } else { (1.0 / 32.0, 2) };
        let integrator = Subdivided { halvings, ..Subdivided::new(plan) };
        let jitter = 2.0 * context.rng.random::<f64>() - 1.0;
        match plan.duration {
            Some(duration) if !context.rng.toss(nuts_share) => {
                let duration = duration * (1.0 + Plan::jitter(duration) * jitter);
                let steps = (duration / step_size).ceil().clamp(1.0, f64::from(self.max_depth).exp2());
                let fixed = FixedLength { integrator, steps: steps as usize, jitter: 0.0 };
                fixed.run(point, (duration / steps).min(step_size), context).await
            }
            _ => {
                let step_size = step_size.min(LONGEST_NUTS_STEP) * (1.0 + 0.1 * jitter);
                NoUTurn { integrator, max_depth: self.max_depth }.run(point, step_size, tree, context).await
            }
        }
    }
}

impl Integrator for Plan {
    #[inline]
    async fn step(&self, point: &mut Point, time: f64, context: &mut Context<'_>) -> Step {
        match self.exact_normal {
            true => ExactNormal.step(point, time, context).await,
            false => Leapfrog.step(point, time, context).await,
        }
    }
}
