//! Progress, deadlines and cancellation for long work.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How a caller watches and stops an engine. The default does neither.
#[derive(Clone, Default)]
pub struct Control {
    deadline: Option<Instant>,
    cancel: Option<Cancel>,
    observer: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

/// A switch that stops work from any thread. Its clones are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

/// How far an engine has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// What it is doing, such as `"warm-up"`.
    pub stage: &'static str,
    /// The steps done in this stage.
    pub done: usize,
    /// The steps planned for it. An engine that checks its answer may plan more.
    pub planned: usize,
}

/// Why work stopped early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Interruption {
    /// The caller asked.
    #[error("the run was cancelled")]
    Cancelled,
    /// Time ran out.
    #[error("the deadline passed")]
    Deadline,
}

impl Cancel {
    /// Asks all work that holds this switch to stop.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Control {
    /// Stops work at this moment.
    pub fn deadline(self, deadline: Instant) -> Self {
        Control { deadline: Some(deadline), ..self }
    }

    /// Stops work this long from now.
    pub fn timeout(self, duration: Duration) -> Self {
        Control { deadline: Instant::now().checked_add(duration), ..self }
    }

    /// Stops work when this switch is thrown.
    pub fn cancel_with(self, cancel: &Cancel) -> Self {
        Control { cancel: Some(cancel.clone()), ..self }
    }

    /// Calls `observer`, from the working threads, as the work goes on.
    pub fn on_progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Control { observer: Some(Arc::new(observer)), ..self }
    }

    /// For engines: whether to go on. It reads the clock only if there is a deadline.
    #[inline]
    pub fn check(&self) -> Result<(), Interruption> {
        if self.cancel.as_ref().is_some_and(|cancel| cancel.0.load(Ordering::Relaxed)) {
            Err(Interruption::Cancelled)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Interruption::Deadline)
        } else {
            Ok(())
        }
    }

    /// For engines: tells the observer, if there is one.
    #[inline]
    pub fn report(&self, progress: Progress) {
        if let Some(observer) = &self.observer {
            observer(progress);
        }
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Control");
        fields.field("deadline", &self.deadline).field("cancel", &self.cancel).finish_non_exhaustive()
    }
}
