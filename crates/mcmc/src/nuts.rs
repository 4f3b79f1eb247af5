//! The No-U-Turn transition (Hoffman and Gelman, 2014), in the form of Betancourt (2017).

use std::mem::swap;

use crate::tree::{End, Span, Tree};
use crate::vector::{self, Buffer};
use crate::{Context, DIVERGENCE, Integrator, Leapfrog, Point, Report, Step, Transition};

/// Integrates until the trajectory turns back, and draws a state from it.
#[derive(Clone, Copy, Debug)]
pub struct NoUTurn<I = Leapfrog> {
    /// What takes each step.
    pub integrator: I,
    /// A trajectory has fewer than `2^max_depth` steps.
    pub max_depth: u32,
}

impl<I: Integrator> NoUTurn<I> {
    /// With a greatest depth of 10.
    pub fn new(integrator: I) -> Self {
        NoUTurn { integrator, max_depth: 10 }
    }

    /// One transition with steps of this size.
    pub async fn run(
        &self,
        point: &mut Point,
        step_size: f64,
        tree: &mut Option<Tree<Momenta>>,
        context: &mut Context<'_>,
    ) -> Report {
        point.refresh_momentum(&mut context.rng);
        let (start_energy, mut report) = (point.energy(), Report::default());
        let tree = tree.get_or_insert_with(|| Tree::new(point, self.max_depth));
        tree.restart(point);

        while let Some((edge, sign)) = tree.edge(&mut context.rng) {
            let step = self.integrator.step(edge, sign * step_size, context).await;
            let error = edge.energy() - start_energy;
            if report.count(step, error) {
                tree.absorb(-error, &mut context.rng);
                if step == Step::Whole {
                    report.acceptance += if error > 0.0 { (-error).exp() } else { 1.0 };
                }
            } else {
                tree.abandon();
            }
        }

        swap(point, tree.selected());
        let acceptance = report.acceptance / report.steps.max(1) as f64;
        Report { acceptance, energy: point.energy(), saturated: tree.end() == Some(End::Saturated), ..report }
    }
}

impl<I: Integrator> Transition for NoUTurn<I> {
    type Scratch = Option<Tree<Momenta>>;

    async fn step(&self, point: &mut Point, tree: &mut Self::Scratch, context: &mut Context<'_>) -> Report {
        self.run(point, context.tuning.step_size, tree, context).await
    }
}

impl Report {
    /// Counts a step that ended with this energy error, and says whether the trajectory may go on.
    #[inline]
    pub fn count(&mut self, step: Step, error: f64) -> bool {
        let taken = matches!(step, Step::Whole | Step::Subdivided);
        self.steps += 1;
        self.blocked = step == Step::Blocked;
        self.divergent = step == Step::Diverged || (taken && error > DIVERGENCE);
        taken && !self.divergent
    }
}

/// The generalised U-turn rule: a span has turned when the sum of its momenta opposes the momentum at
/// either end. As in Stan, each half is also checked with the other's nearest state, without which a
/// nearly white target can turn unseen at the seam.
pub struct Momenta {
    first: Buffer,
    last: Buffer,
    sum: Buffer,
}

impl Span for Momenta {
    type State = Point;

    fn of(point: &Point) -> Self {
        let momentum = vector::pad(point.momentum());
        Momenta { first: momentum.clone(), last: momentum.clone(), sum: momentum }
    }

    #[inline]
    fn reset(&mut self, point: &Point) {
        for target in [&mut self.first, &mut self.last, &mut self.sum] {
            target.copy_from_slice(point.padded_momentum());
        }
    }

    #[inline]
    fn join(&mut self, later: &Self) -> bool {
        vector::join(
            [&mut self.first, &mut self.last, &mut self.sum],
            [&later.first, &later.last, &later.sum],
        )
    }

    #[inline]
    fn reverse(&mut self) {
        swap(&mut self.first, &mut self.last);
    }
}
