//! Warm-up: an editable list of stages that bring the chains to the posterior and tune them.
//!
//! | List | Stages |
//! |---|---|
//! | [`automatic`] | [`FromModes`] or [`Climb`], [`Windows`], [`StepSize`] |
//! | [`stan`] | [`StanWindow`]s of 75, 25, 50, 100, ... and 50 transitions |

mod centring;
mod climb;
mod fisher;
mod improper;
mod mode;
mod plan;
mod sample;
mod stan;
mod step_size;
mod windows;

use std::sync::Arc;

pub use climb::Climb;
pub use mode::FromModes;
pub use stan::{DualAveraging, StanWindow, stan};
pub use step_size::{StepSize, StepSizeTuner};
pub use windows::Windows;

use crate::{Chains, Halt, Kernel};

/// One part of warm-up. It may move and retune the chains in any way, as none of its draws are kept.
///
/// The whole list runs again if the draws fail their checks: see [`Chains::attempt`].
pub trait Stage: Send + Sync {
    /// Does its part. `kernel` is the transition that will make the kept draws.
    fn run(&self, chains: &mut Chains<'_>, kernel: &dyn Kernel) -> Result<(), Halt>;

    /// Whether it works harder at each [attempt](Chains::attempt). Unless some stage does, slow mixing is
    /// no reason to repeat warm-up.
    fn escalates(&self) -> bool {
        false
    }
}

/// The stages of a warm-up, in order.
pub type Stages = Vec<Arc<dyn Stage>>;

/// The default warm-up, which ends as soon as its choices have settled.
pub fn automatic() -> Stages {
    vec![Arc::new(FromModes), Arc::new(Windows::default()), Arc::new(StepSize::default())]
}
