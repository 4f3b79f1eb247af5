//! The bridge to argmin: our search runs in its executor, and its solvers and observers run on our densities.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError};

use argmin::core::observers::{Observe, ObserverMode};
use argmin::core::{
    CostFunction, Error, Executor, Gradient, Hessian, IterState, KV, Problem, Solver, State as _,
    TerminationReason,
};
use nalgebra::DVector;
use plausi_core::{LayoutError, LogDensity};

use crate::objective::{Halt, Objective, Point};
use crate::search::{Outcome, Run, Search};
use crate::{Cause, Matrix, Vector};

/// What an observer sees: the unconstrained position, and the negated log density as the cost.
pub type State = IterState<Vector, (), (), (), (), f64>;

/// An observer that the settings, their clones and several starts can share.
#[derive(Clone)]
pub(crate) struct Watcher {
    observer: Arc<Mutex<dyn Observe<State> + Send>>,
    mode: ObserverMode,
}

impl Watcher {
    pub fn new(observer: impl Observe<State> + Send + 'static, mode: ObserverMode) -> Self {
        Watcher { observer: Arc::new(Mutex::new(observer)), mode }
    }

    /// Shows the observer the part of any solver's state that all have in common.
    fn show<S: argmin::core::State<Param = Vector, Float = f64>>(
        &self,
        state: &S,
        show: impl FnOnce(&mut dyn Observe<State>, &State) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let common = State {
            param: state.get_param().cloned(),
            best_param: state.get_best_param().cloned(),
            cost: state.get_cost(),
            best_cost: state.get_best_cost(),
            iter: state.get_iter(),
            last_best_iter: state.get_last_best_iter(),
            termination_status: state.get_termination_status().clone(),
            ..State::new()
        };
        show(&mut *self.observer.lock().unwrap_or_else(PoisonError::into_inner), &common)
    }
}

impl<S: argmin::core::State<Param = Vector, Float = f64>> Observe<S> for Watcher {
    fn observe_init(&mut self, name: &str, state: &S, values: &KV) -> Result<(), Error> {
        self.show(state, |observer, state| observer.observe_init(name, state, values))
    }

    fn observe_iter(&mut self, state: &S, values: &KV) -> Result<(), Error> {
        self.show(state, |observer, state| observer.observe_iter(state, values))
    }

    fn observe_final(&mut self, state: &S) -> Result<(), Error> {
        self.show(state, |observer, state| observer.observe_final(state))
    }
}

fn watched<O, S: Solver<O, I>, I>(executor: Executor<O, S, I>, watchers: &[Watcher]) -> Executor<O, S, I>
where
    I: argmin::core::State<Param = Vector, Float = f64>,
{
    watchers.iter().fold(executor, |executor, watcher| executor.add_observer(watcher.clone(), watcher.mode))
}

/// A [`Search`] as one of argmin's solvers.
struct Steps<'s, 'a, 'b> {
    search: &'s mut Search<'a, 'b>,
    outcome: &'s mut Outcome,
}

impl Solver<(), State> for Steps<'_, '_, '_> {
    fn name(&self) -> &str {
        "Newton and L-BFGS"
    }

    fn next_iter(&mut self, _: &mut Problem<()>, state: State) -> Result<(State, Option<KV>), Error> {
        *self.outcome = self.search.advance();
        let point = &self.search.lbfgs.point;
        let state = state.param(Vector(point.position.as_slice().to_vec())).cost(-point.value);
        let reason = self.outcome.as_ref().map(|outcome| match outcome {
            Ok(_) => TerminationReason::SolverConverged,
            Err(cause) => TerminationReason::SolverExit(cause.to_string()),
        });
        Ok((reason.into_iter().fold(state, State::terminate_with), None))
    }
}

impl Search<'_, '_> {
    pub(crate) fn run(mut self, watchers: &[Watcher]) -> Run {
        let mut outcome = None;
        let executor = Executor::new((), Steps { search: &mut self, outcome: &mut outcome });
        let failure = watched(executor, watchers).run().err().map(|error| error.to_string());
        self.finish(outcome.unwrap_or_else(|| Err(Cause::Solver(failure.unwrap_or_default()))))
    }
}

/// A density as argmin's solvers see it. The cost is the negated log density, and is infinite outside
/// the support. The Hessian is there if the density has [`curvature`](LogDensity::curvature).
#[derive(Clone, Copy)]
pub struct Cost<'a> {
    density: &'a dyn LogDensity,
    evaluate: &'a dyn Fn(&Vector) -> Result<Point, Halt>,
}

impl CostFunction for Cost<'_> {
    type Param = Vector;
    type Output = f64;

    fn cost(&self, position: &Vector) -> Result<f64, Error> {
        Ok(-(self.evaluate)(position)?.value)
    }
}

impl Gradient for Cost<'_> {
    type Param = Vector;
    type Gradient = Vector;

    fn gradient(&self, position: &Vector) -> Result<Vector, Error> {
        Ok(Vector((-(self.evaluate)(position)?.gradient).data.into()))
    }
}

impl Hessian for Cost<'_> {
    type Param = Vector;
    type Hessian = Matrix;

    fn hessian(&self, position: &Vector) -> Result<Matrix, Error> {
        let curvature = self.density.curvature().ok_or_else(|| Error::msg("the density has no Hessian"))?;
        let mut hessian = vec![0.0; position.len().pow(2)];
        curvature.hessian(position, &mut hessian).map_err(Halt::Density)?;
        let negated = |column: &[f64]| Vector(column.iter().map(|element| -element).collect());
        Ok(Matrix(hessian.chunks(position.len().max(1)).map(negated).collect()))
    }
}

/// Runs a caller's solver from a start, for at most so many iterations.
pub(crate) type Runner = Arc<dyn Fn(Cost, Vector, u64, &[Watcher]) -> Result<(), Error> + Send + Sync>;

pub(crate) fn runner<S, G, J, H, R>(make: impl Fn(&Vector) -> S + Send + Sync + 'static) -> Runner
where
    S: for<'a> Solver<Cost<'a>, IterState<Vector, G, J, H, R, f64>>,
{
    Arc::new(move |cost, start, iterations, watchers| {
        let executor =
            Executor::new(cost, make(&start)).configure(|state| state.param(start).max_iters(iterations));
        watched(executor, watchers).run().map(drop)
    })
}

/// Moves `best` to the highest point that the caller's solver evaluates. The solver's own account of
/// where it ended, and why, is not relied on.
pub(crate) fn explore(
    runner: &Runner,
    objective: &mut Objective,
    best: &mut Point,
    watchers: &[Watcher],
) -> Result<(), Cause> {
    let (density, budget, start) =
        (objective.density, objective.budget, Vector(best.position.as_slice().to_vec()));
    // Half the budget is kept for the checks.
    objective.budget /= 2;
    let state = RefCell::new((&mut *objective, best.clone(), best, None));
    let evaluate = |position: &Vector| {
        let (objective, latest, best, halted) = &mut *state.borrow_mut();
        // Cost and gradient are asked for separately, at the same position.
        if latest.position.as_slice() != &**position {
            LayoutError::check_length("the position", density.dim(), position.len())
                .map_err(|error| Halt::Density(error.into()))?;
            *latest = objective
                .at(DVector::from_column_slice(position))
                .inspect_err(|halt| *halted = Some(halt.clone()))?;
            if latest.value > best.value {
                best.clone_from(latest);
            }
        }
        Ok(latest.clone())
    };
    let result = runner(Cost { density, evaluate: &evaluate }, start, budget as u64, watchers);
    let (.., halted) = state.into_inner();
    objective.budget = budget;
    match (halted, result) {
        (Some(Halt::Budget), _) | (None, Ok(())) => Ok(()),
        (Some(halt), _) => Err(Cause::halted(halt, objective.evaluations)),
        (None, Err(error)) => Err(Cause::Solver(error.to_string())),
    }
}
