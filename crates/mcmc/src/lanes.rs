//! Lets several chains share one batched evaluation of the density.
//!
//! Each chain is a future that pauses when it needs a gradient. The driver polls every chain once,
//! evaluates the positions that they left, and polls again. A lone chain is answered at once. A fatal
//! error or an interruption drops the futures, so no transition has to pass one on.

use std::cell::RefCell;
use std::future::{pending, poll_fn};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use plausi_core::{Control, Evaluator, LogDensity};

use crate::Halt;

/// One chain's work for a while.
pub(crate) type Lane<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

/// Answers a group of chains' requests for gradients.
pub(crate) trait Oracle {
    fn ask(&self, position: &[f64], gradient: &mut [f64]) -> Answer;
    fn collect(&self, slot: usize, gradient: &mut [f64]) -> f64;
}

pub(crate) enum Answer {
    Now(f64),
    InSlot(usize),
    Never,
}

/// The log density at `position`, when the oracle has it.
#[inline]
pub(crate) async fn evaluate(oracle: &dyn Oracle, position: &[f64], gradient: &mut [f64]) -> f64 {
    match oracle.ask(position, gradient) {
        Answer::Now(value) => value,
        Answer::InSlot(slot) => {
            let mut paused = false;
            poll_fn(|_| if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending })
                .await;
            oracle.collect(slot, gradient)
        }
        Answer::Never => pending().await,
    }
}

/// The oracle of one group.
pub(crate) struct Batch<'a> {
    control: &'a Control,
    dim: usize,
    width: usize,
    state: RefCell<State<'a>>,
}

struct State<'a> {
    evaluator: Box<dyn Evaluator + Send + 'a>,
    positions: Vec<f64>,
    values: Vec<f64>,
    gradients: Vec<f64>,
    halt: Option<Halt>,
}

impl<'a> Batch<'a> {
    pub(crate) fn new(density: &'a dyn LogDensity, width: usize, control: &'a Control) -> Self {
        let (dim, slots) = (density.dim(), if width == 1 { 0 } else { width });
        let state = State {
            evaluator: density.evaluator(width),
            positions: Vec::with_capacity(slots * dim),
            values: vec![0.0; slots],
            gradients: vec![0.0; slots * dim],
            halt: None,
        };
        Batch { control, dim, width, state: RefCell::new(state) }
    }

    /// Runs up to `width` lanes to their ends.
    pub(crate) fn drive(&self, mut lanes: Vec<Lane<'_>>) -> Result<(), Halt> {
        let mut context = Context::from_waker(Waker::noop());
        while !lanes.is_empty() {
            lanes.retain_mut(|lane| lane.as_mut().poll(&mut context).is_pending());
            let State { evaluator, positions, values, gradients, halt } = &mut *self.state.borrow_mut();
            if let Some(halt) = halt.take() {
                return Err(halt);
            }
            self.control.check()?;
            if positions.len() != lanes.len() * self.dim {
                return Err(Halt::misuse("transition", "it awaited something other than one evaluation"));
            }
            if !lanes.is_empty() {
                evaluator.evaluate(
                    positions,
                    &mut values[..lanes.len()],
                    &mut gradients[..positions.len()],
                )?;
                positions.clear();
            }
        }
        Ok(())
    }
}

impl Oracle for Batch<'_> {
    fn ask(&self, position: &[f64], gradient: &mut [f64]) -> Answer {
        let state = &mut *self.state.borrow_mut();
        if self.width > 1 {
            let offset = state.positions.len();
            state.positions.extend_from_slice(position);
            return Answer::InSlot(offset / self.dim);
        }
        let mut value = [0.0];
        state.halt = Some(match self.control.check() {
            Ok(()) => match state.evaluator.evaluate(position, &mut value, gradient) {
                Ok(()) => return Answer::Now(value[0]),
                Err(error) => error.into(),
            },
            Err(interruption) => interruption.into(),
        });
        Answer::Never
    }

    fn collect(&self, slot: usize, gradient: &mut [f64]) -> f64 {
        let state = self.state.borrow();
        gradient.copy_from_slice(&state.gradients[slot * self.dim..][..self.dim]);
        state.values[slot]
    }
}
