//! A step that is halved where the target is too sharp for it, as in WALNUTS (Bou-Rabee, Carpenter,
//! Kleppe and Liu, 2025).
//!
//! The step is split into 1, 2, 4, ... pieces until the energy stays within a tolerance. That choice
//! depends on the start, so the move is kept only if the step back would make the same one. Unlike in
//! the paper the tolerance is wide: the step size suits the bulk of the target, and subdivision takes
//! over only where a plain step would be lost.

use crate::{Context, Integrator, Point, Step};

/// The halvings that tell an edge of the support from an overflow.
const EDGE_LEVEL: u32 = 6;

/// Wraps an integrator so that it subdivides its step where it must.
#[derive(Clone, Copy, Debug)]
pub struct Subdivided<I> {
    /// The integrator that takes each piece.
    pub inner: I,
    /// How far the highest energy in a step may lie above the lowest.
    pub tolerance: f64,
    /// The step diverges if this many halvings, at most 20, are not enough.
    pub halvings: u32,
}

impl<I: Integrator> Subdivided<I> {
    /// With a tolerance of 2 and up to 10 halvings.
    pub fn new(inner: I) -> Self {
        Subdivided { inner, tolerance: 2.0, halvings: 10 }
    }

    /// Covers `time` in `2^level` pieces, and says whether the energy stayed within the tolerance. That
    /// is the same in both directions, which spares a check of the level that is taken.
    #[inline]
    async fn holds(&self, point: &mut Point, time: f64, level: u32, context: &mut Context<'_>) -> bool {
        let pieces = 1u32 << level;
        let (mut lowest, mut highest) = (point.energy(), point.energy());
        for _ in 0..pieces {
            let step = self.inner.step(point, time / f64::from(pieces), context).await;
            (lowest, highest) = (lowest.min(point.energy()), highest.max(point.energy()));
            if step != Step::Whole || highest - lowest > self.tolerance {
                return false;
            }
        }
        true
    }

    async fn subdivide(
        &self,
        point: &mut Point,
        start: &mut Point,
        time: f64,
        context: &mut Context<'_>,
    ) -> Step {
        let halvings = self.halvings.min(20);
        for level in 1..=halvings {
            point.clone_from(start);
            if self.holds(point, time, level, context).await {
                for coarser in (0..level).rev() {
                    start.clone_from(point);
                    if self.holds(start, -time, coarser, context).await {
                        return Step::Irreversible;
                    }
                }
                return Step::Subdivided;
            }
        }
        // At an edge, even tiny pieces keep a steady energy until there is no density at all.
        if context.is_outside() {
            point.clone_from(start);
            let is_steady = self.holds(point, time, EDGE_LEVEL.max(halvings), context).await;
            if is_steady || context.is_outside() {
                return Step::Blocked;
            }
        }
        Step::Diverged
    }
}

impl<I: Integrator> Integrator for Subdivided<I> {
    #[inline]
    async fn step(&self, point: &mut Point, time: f64, context: &mut Context<'_>) -> Step {
        let mut start = context.copy(point);
        let step = match self.holds(point, time, 0, context).await {
            true => Step::Whole,
            false => self.subdivide(point, &mut start, time, context).await,
        };
        context.recycle(start);
        step
    }
}
