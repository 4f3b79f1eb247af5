//! The settings that every estimator has.

use std::fmt;

use plausi_core::{Control, Seed};

use crate::executor::{Runner, Watcher};

#[derive(Clone)]
pub(crate) struct Settings {
    pub seed: Seed,
    pub starts: Option<usize>,
    pub start: Option<Start>,
    pub evaluations: Option<usize>,
    pub standard_errors: bool,
    pub level: f64,
    pub control: Control,
    pub solver: Option<Runner>,
    pub watchers: Vec<Watcher>,
}

#[derive(Clone, Debug)]
pub(crate) enum Start {
    Values(Vec<f64>),
    Position(Vec<f64>),
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            seed: Seed(0),
            starts: None,
            start: None,
            evaluations: None,
            standard_errors: true,
            level: 0.95,
            control: Control::default(),
            solver: None,
            watchers: Vec::new(),
        }
    }
}

impl Settings {
    /// The most gradients for one start. A Hessian by differences takes two for each coordinate.
    pub fn budget(&self, dim: usize) -> usize {
        self.evaluations.unwrap_or(20_000 + 500 * dim.min(crate::information::MOST_COORDINATES))
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Settings");
        fields.field("seed", &self.seed).field("starts", &self.starts).field("start", &self.start);
        fields.field("evaluations", &self.evaluations).field("level", &self.level).finish_non_exhaustive()
    }
}

/// The methods that set a builder's `settings`: those of any search, or with `all`, of an estimator.
macro_rules! setters {
    () => {
        /// The default settings.
        pub fn new() -> Self {
            Self::default()
        }

        /// Starts from these values of the parameters, in the order declared. They are used exactly,
        /// or refused.
        pub fn start(mut self, values: impl Into<Vec<f64>>) -> Self {
            self.settings.start = Some($crate::settings::Start::Values(values.into()));
            self
        }

        /// Starts from an unconstrained position, such as that of an earlier fit.
        pub fn start_position(mut self, position: impl Into<Vec<f64>>) -> Self {
            self.settings.start = Some($crate::settings::Start::Position(position.into()));
            self
        }

        /// The most gradients for each start. The default is 20,000, and 500 more for each of up to
        /// 2,000 coordinates.
        pub fn evaluations(mut self, evaluations: usize) -> Self {
            self.settings.evaluations = Some(evaluations);
            self
        }

        /// Progress reports, a deadline, or a switch to cancel with.
        pub fn control(mut self, control: plausi_core::Control) -> Self {
            self.settings.control = control;
            self
        }
    };
    (all) => {
        $crate::settings::setters!();

        /// The seed of whatever is random. It is 0 by default, so a fit can always be repeated.
        pub fn seed(mut self, seed: impl Into<plausi_core::Seed>) -> Self {
            self.settings.seed = seed.into();
            self
        }

        /// The number of starts. By default there is one, and up to 96 if there are signs of several optima.
        pub fn starts(mut self, starts: usize) -> Self {
            self.settings.starts = Some(starts);
            self
        }

        /// The level of the intervals. The default is 0.95.
        pub fn level(mut self, level: f64) -> Self {
            self.settings.level = level;
            self
        }

        /// Searches with one of argmin's solvers, made from each start. The best point that it finds is
        /// then polished and checked like any other.
        pub fn solver<S, G, J, H, R>(
            mut self,
            make: impl Fn(&$crate::Vector) -> S + Send + Sync + 'static,
        ) -> Self
        where
            S: for<'a> argmin::core::Solver<
                    $crate::Cost<'a>,
                    argmin::core::IterState<$crate::Vector, G, J, H, R, f64>,
                >,
        {
            self.settings.solver = Some($crate::executor::runner(make));
            self
        }

        /// Adds one of argmin's observers. The starts then run one after another.
        pub fn observer(
            mut self,
            observer: impl argmin::core::observers::Observe<$crate::State> + Send + 'static,
            mode: argmin::core::observers::ObserverMode,
        ) -> Self {
            self.settings.watchers.push($crate::executor::Watcher::new(observer, mode));
            self
        }
    };
}

pub(crate) use setters;
