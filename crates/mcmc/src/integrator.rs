//! Numerical integrators of Hamilton's equations.

use crate::{Context, Point};

/// A reversible, volume-preserving step: one of `-time` from its end must lead back to its start.
pub trait Integrator: Send + Sync {
    /// Advances `point` by `time`, which may be negative, and leaves it evaluated.
    fn step(&self, point: &mut Point, time: f64, context: &mut Context<'_>) -> impl Future<Output = Step>;
}

/// How a step ended. After any but the first two, the trajectory ends and the point is not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// It was taken as asked.
    Whole,
    /// It was taken in smaller pieces.
    Subdivided,
    /// The step back would not have returned to the start.
    Irreversible,
    /// It met an edge beyond which the density is zero.
    Blocked,
    /// No step was small enough to follow the motion.
    Diverged,
}

/// The leapfrog, or Störmer-Verlet, integrator.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leapfrog;

impl Integrator for Leapfrog {
    #[inline]
    async fn step(&self, point: &mut Point, time: f64, context: &mut Context<'_>) -> Step {
        point.kick(0.5 * time);
        point.drift(time);
        context.evaluate(point).await;
        point.kick(0.5 * time);
        Step::Whole
    }
}

/// Follows the standard normal part of the whitened target exactly, and kicks with the rest (Shahbaba,
/// Lan, Johnson and Neal, 2014; Casas, Sanz-Serna and Shaw, 2022).
///
/// On a Gaussian that the metric fits, one step of a quarter turn is an independent draw in any dimension.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExactNormal;

impl Integrator for ExactNormal {
    #[inline]
    async fn step(&self, point: &mut Point, time: f64, context: &mut Context<'_>) -> Step {
        point.kick_beyond(0.5 * time, 1.0);
        point.rotate(context.sin_cos(time));
        context.evaluate(point).await;
        point.kick_beyond(0.5 * time, 1.0);
        Step::Whole
    }
}
