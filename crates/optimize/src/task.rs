//! A density to maximise under some settings, and the search from one start.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use nalgebra::DVector;
use plausi_core::{LayoutError, LogDensity, Variable};
use rand::RngExt;

use crate::Cause;
use crate::degeneracy::unused;
use crate::executor::explore;
use crate::lasso::Lasso;
use crate::layout::blocks;
use crate::objective::{Objective, Point};
use crate::search::{Run, Search};
use crate::settings::{Settings, Start};

/// The random positions that are tried if the density is not finite at the default start.
const ATTEMPTS: usize = 100;

pub(crate) struct Task<'a> {
    /// The caller's density, which has the names and constraints.
    pub model: &'a dyn LogDensity,
    /// The density of that model to maximise.
    pub target: &'a dyn LogDensity,
    pub variables: Vec<Variable>,
    pub settings: &'a Settings,
    pub began: Instant,
    pub evaluations: AtomicUsize,
    pub hessians: AtomicUsize,
}

impl<'a> Task<'a> {
    pub fn new(
        model: &'a dyn LogDensity,
        target: &'a dyn LogDensity,
        settings: &'a Settings,
        began: Instant,
    ) -> Result<Self, Cause> {
        let variables = model.variables();
        LayoutError::check_length("the target's position", model.dim(), target.dim())?;
        let declared = blocks(&variables).last().map_or(0, |block| block.coordinates.end);
        LayoutError::check_length("the position that the variables describe", model.dim(), declared)?;
        if settings.starts == Some(0) {
            return Err(Cause::Invalid("at least one start is needed".into()));
        }
        let (evaluations, hessians) = Default::default();
        Ok(Task { model, target, variables, settings, began, evaluations, hessians })
    }

    /// Lends `work` an objective for `density`, and counts what it uses.
    pub fn with_objective<T>(&self, density: &dyn LogDensity, work: impl FnOnce(&mut Objective) -> T) -> T {
        let budget = self.settings.budget(density.dim());
        let mut objective = Objective::new(density, &self.variables, &self.settings.control, budget);
        let result = work(&mut objective);
        self.evaluations.fetch_add(objective.evaluations, Ordering::Relaxed);
        self.hessians.fetch_add(objective.hessians, Ordering::Relaxed);
        result
    }

    /// The caller's start, or the density's, or the origin.
    pub fn first_position(&self) -> Result<DVector<f64>, Cause> {
        let position = match &self.settings.start {
            Some(Start::Values(values)) => self.model.unconstrain(values)?,
            Some(Start::Position(position)) => position.clone(),
            None => self.model.start().unwrap_or_else(|| vec![0.0; self.model.dim()]),
        };
        LayoutError::check_length("the start", self.model.dim(), position.len())?;
        Ok(position.into())
    }

    /// The point at `position`. If the density is not finite there, and it is not the caller's own
    /// start, then one nearby.
    pub fn enter(
        &self,
        objective: &mut Objective,
        position: &DVector<f64>,
        index: usize,
    ) -> Result<Point, Cause> {
        let mut stream = self.settings.seed.stream(&[0, index as u64]);
        let attempts = if index == 0 && self.settings.start.is_some() { 0 } else { ATTEMPTS };
        let radii = [2.0, 0.1, 20.0, 1e-4, 1e3].into_iter().cycle().take(attempts);
        for radius in [0.0].into_iter().chain(radii) {
            let point = objective.at(position.map(|x| x + radius * stream.random_range(-1.0..1.0)));
            let point = point.map_err(|halt| Cause::halted(halt, objective.evaluations))?;
            if point.is_finite() {
                return Ok(point);
            }
        }
        let reason = self.model.explain(position.as_slice());
        Err(Cause::NoStart {
            reason: reason.unwrap_or_else(|| "its value or gradient is infinite or NaN".into()),
        })
    }

    /// Searches from the start with this index. An error means that the search could not begin.
    pub fn run(&self, position: &DVector<f64>, index: usize) -> Result<Run, Cause> {
        let Settings { solver, watchers, standard_errors, .. } = self.settings;
        if let Some(penalty) = self.target.l1_penalty() {
            if solver.is_some() {
                return Err(Cause::Invalid(
                    "another solver cannot find a lasso's exact zeros: leave it out".into(),
                ));
            }
            return self.with_objective(penalty.smooth(), |objective| {
                let point = self.enter(objective, position, index)?;
                Ok(Lasso::new(self, objective, penalty.kinks(), point)?.fit())
            });
        }
        self.with_objective(self.target, |objective| {
            let mut point = self.enter(objective, position, index)?;
            let start = point.position.clone();
            let explored =
                solver.as_ref().map_or(Ok(()), |solver| explore(solver, objective, &mut point, watchers));
            let mut search = Search::new(self.model, objective, point, *standard_errors);
            (search.start, search.leaves_saddles) = (start.clone(), solver.is_none());
            let mut run = match explored {
                Ok(()) => search.run(watchers),
                Err(cause) => search.finish(Err(cause)),
            };
            // More evaluations are no remedy if the density does not depend on some parameter.
            if matches!(run.outcome, Err(Cause::Budget { .. })) && self.settings.evaluations.is_none() {
                objective.budget = usize::MAX;
                let unused = unused(objective, &start, &run.point.position);
                if let Some(unused) = unused.ok().filter(|unused| !unused.is_empty()) {
                    run.outcome = Err(Cause::NotIdentified { parameters: objective.names(&unused) });
                }
            }
            Ok(run)
        })
    }
}
