//! The doubling tree of NUTS (Hoffman and Gelman, 2014), with multinomial selection (Betancourt, 2017).
//!
//! The trajectory doubles in a random direction until some balanced stretch of it turns back. There is
//! no physics here: the caller moves the edge that the tree hands out, and says what the new state
//! weighs. The recursion of the papers is unrolled onto a stack, so that the caller can pause between
//! states.

use std::mem::swap;

use plausi_core::Stream;
use rand::RngExt;

/// What the stopping rule remembers of a run of consecutive states.
pub trait Span {
    /// A state of the trajectory.
    type State: Clone;

    /// The span of one state.
    fn of(state: &Self::State) -> Self;

    /// [`of`](Span::of), in place.
    fn reset(&mut self, state: &Self::State);

    /// Appends the span that follows this one's last state, and says whether the result has turned.
    /// The answer must not depend on the direction in which the states were visited.
    fn join(&mut self, later: &Self) -> bool;

    /// Exchanges its first and last states.
    fn reverse(&mut self);
}

/// The tree's only source of chance, so that a test can walk through every outcome.
pub trait Coin {
    /// True with this probability, or always if it exceeds one.
    fn toss(&mut self, probability: f64) -> bool;
}

impl Coin for Stream {
    #[inline]
    fn toss(&mut self, probability: f64) -> bool {
        probability >= 1.0 || self.random::<f64>() < probability
    }
}

/// Why a trajectory ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// It, or a part of the half being added, turned back.
    Turned,
    /// The caller gave up on the half being added.
    Abandoned,
    /// It reached the greatest depth.
    Saturated,
}

/// A trajectory under construction. It allocates only when it grows deeper than ever before.
pub struct Tree<S: Span> {
    /// The backward and the forward edge.
    edges: [S::State; 2],
    forward: bool,
    /// The finished trajectory, then the balanced parts of the half being added, longest first.
    spans: Vec<S>,
    open_spans: usize,
    selected: S::State,
    weight: f64,
    /// The selection within the half being added, and that half's weight and number of states.
    candidate: S::State,
    added_weight: f64,
    added: u64,
    /// Weights are kept relative to this log weight, so that they cannot overflow.
    reference: f64,
    depth: u32,
    max_depth: u32,
    end: Option<End>,
}

impl<S: Span> Tree<S> {
    /// A trajectory of one state, of log weight zero, that may double up to `max_depth` times.
    pub fn new(start: &S::State, max_depth: u32) -> Self {
        Tree {
            edges: [start.clone(), start.clone()],
            forward: true,
            spans: vec![S::of(start)],
            open_spans: 1,
            selected: start.clone(),
            weight: 1.0,
            candidate: start.clone(),
            added_weight: 0.0,
            added: 0,
            reference: 0.0,
            depth: 0,
            max_depth: max_depth.min(u64::BITS - 1),
            end: (max_depth == 0).then_some(End::Saturated),
        }
    }

    /// Begins another trajectory in the same memory.
    pub fn restart(&mut self, start: &S::State) {
        self.edges.iter_mut().chain([&mut self.selected]).for_each(|state| state.clone_from(start));
        self.spans[0].reset(start);
        (self.forward, self.open_spans, self.added, self.depth) = (true, 1, 0, 0);
        (self.weight, self.added_weight, self.reference) = (1.0, 0.0, 0.0);
        self.end = (self.max_depth == 0).then_some(End::Saturated);
    }

    /// The state to advance by one step, and the sign of that step. `None` once the trajectory has ended.
    #[inline]
    pub fn edge(&mut self, coin: &mut impl Coin) -> Option<(&mut S::State, f64)> {
        if self.end.is_some() {
            return None;
        }
        if self.added == 0 && coin.toss(0.5) {
            self.forward = !self.forward;
            self.spans[0].reverse();
        }
        Some((&mut self.edges[usize::from(self.forward)], if self.forward { 1.0 } else { -1.0 }))
    }

    /// Takes in the advanced edge, whose log weight is relative to the start's.
    pub fn absorb(&mut self, log_weight: f64, coin: &mut impl Coin) {
        if log_weight > self.reference + 100.0 {
            let factor = (self.reference - log_weight).exp();
            (self.weight, self.added_weight) = (self.weight * factor, self.added_weight * factor);
            self.reference = log_weight;
        }
        let (edge, weight) = (&self.edges[usize::from(self.forward)], (log_weight - self.reference).exp());
        match self.spans.get_mut(self.open_spans) {
            Some(span) => span.reset(edge),
            None => self.spans.push(S::of(edge)),
        }
        self.open_spans += 1;
        self.added += 1;
        self.added_weight += weight;

        // Each trailing zero of the count is a balanced part that this state completes.
        if (0..self.added.trailing_zeros()).any(|_| self.join_last()) {
            self.end = Some(End::Turned);
            return;
        }
        if weight > 0.0 && coin.toss(weight / self.added_weight) {
            self.candidate.clone_from(&self.edges[usize::from(self.forward)]);
        }
        if self.added == 1 << self.depth {
            self.finish_doubling(coin);
        }
    }

    /// Ends the trajectory without the half being added.
    pub fn abandon(&mut self) {
        self.end = Some(End::Abandoned);
    }

    /// Why the trajectory ended, if it has.
    pub fn end(&self) -> Option<End> {
        self.end
    }

    /// The state drawn from the trajectory so far.
    pub fn selected(&mut self) -> &mut S::State {
        &mut self.selected
    }

    fn finish_doubling(&mut self, coin: &mut impl Coin) {
        // Favouring the new half beyond its share still leaves the weights invariant, and moves further.
        if coin.toss(self.added_weight / self.weight) {
            swap(&mut self.selected, &mut self.candidate);
        }
        self.weight += self.added_weight;
        (self.added, self.added_weight) = (0, 0.0);
        self.depth += 1;
        if self.join_last() {
            self.end = Some(End::Turned);
        } else if self.depth == self.max_depth {
            self.end = Some(End::Saturated);
        }
    }

    fn join_last(&mut self) -> bool {
        self.open_spans -= 1;
        let (earlier, later) = self.spans.split_at_mut(self.open_spans);
        earlier[self.open_spans - 1].join(&later[0])
    }
}
