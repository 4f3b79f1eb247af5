//! The maximum of a smooth density less absolute values, with exact zeros.
//!
//! This is proximal Newton on a working set (Friedman, Hastie and Tibshirani, 2010; Lee, Sun and
//! Saunders, 2014). Only the Hessian's columns for coordinates that have left their kink, or nearly, are
//! ever formed, and they are kept for as long as they give fast convergence. They also predict the
//! whole gradient, so where the density proves to be quadratic no more of it need be evaluated.

use nalgebra::{DMatrix, DVector};
use plausi_core::Kink;

use crate::Cause;
use crate::boundary::Limit;
use crate::descent::{Penalty, Quadratic};
use crate::information::MOST_COORDINATES;
use crate::line_search::LONGEST_LOG_STEP;
use crate::objective::{Halt, Objective, Point};
use crate::scaling::equilibrate;
use crate::search::{Peak, Run, Search, TOLERANCE};
use crate::task::Task;

const STEPS: usize = 300;
/// The fewest columns to fetch at once, if so many are near their threshold. A fetch reads all the data,
/// which costs as much as some dozens of columns. Columns that will go stale are worth less.
const BATCH: usize = 128;
const PASSING_BATCH: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Unknown,
    /// A step has come out exactly as the columns predicted.
    Quadratic,
    /// Every solution is to be confirmed by the density itself.
    General,
}

pub(crate) struct Lasso<'a, 'b> {
    task: &'a Task<'a>,
    pub objective: &'a mut Objective<'b>,
    /// For each coordinate. The weight is zero where there is no kink.
    pub penalties: Vec<Penalty>,
    /// The last point at which the smooth density was evaluated.
    anchor: Point,
    /// The solution so far. Its value and gradient are the smooth density's, and may be predictions.
    pub point: Point,
    pub limits: Vec<Limit>,
    working: Vec<usize>,
    /// The negated Hessian's columns for the working set.
    columns: DMatrix<f64>,
    model: Option<Quadratic>,
    /// For differences, where the density has no exact Hessian.
    variances: DVector<f64>,
    pub shape: Shape,
    /// The smallest multiplier to come, for which columns are worth fetching ahead.
    pub horizon: f64,
}

impl<'a, 'b> Lasso<'a, 'b> {
    pub fn new(
        task: &'a Task,
        objective: &'a mut Objective<'b>,
        kinks: &[Kink],
        point: Point,
    ) -> Result<Self, Cause> {
        let dim = point.position.len();
        let mut penalties = vec![Penalty { centre: 0.0, weight: 0.0 }; dim];
        for &Kink { coordinate, centre, weight } in kinks {
            let usable = |penalty: &&mut Penalty| {
                weight >= 0.0
                    && (weight + centre).is_finite()
                    && (penalty.weight == 0.0 || penalty.centre == centre)
            };
            let penalty = penalties.get_mut(coordinate).filter(usable).ok_or_else(|| {
                Cause::Invalid(format!("the L1 penalty on coordinate {coordinate} needs that coordinate to exist, one finite centre, and a finite weight of zero or more"))
            })?;
            *penalty = Penalty { centre, weight: penalty.weight + weight };
        }
        Ok(Lasso {
            task,
            objective,
            penalties,
            anchor: point.clone(),
            point,
            limits: Vec::new(),
            working: Vec::new(),
            columns: DMatrix::zeros(dim, 0),
            model: None,
            variances: DVector::repeat(dim, 1.0),
            shape: Shape::Unknown,
            horizon: 1.0,
        })
    }

    /// The checked optimum under the penalty as it was stated.
    pub fn fit(mut self) -> Run {
        self.shape = Shape::General;
        let outcome = self.fit_unpenalised(false).and_then(|()| self.solve(1.0, true));
        let value = self.penalised(&self.point, 1.0);
        let scales = self.variances.map(f64::sqrt);
        Run {
            point: Point { value, ..self.point },
            scales,
            limits: self.limits,
            outcome,
            met_saddle: false,
            met_convexity: false,
        }
    }

    /// Puts every penalised coordinate on its kink, and fits the others. Unless the result is itself
    /// wanted, it is only a start, and may fail.
    pub fn fit_unpenalised(&mut self, wanted: bool) -> Result<(), Cause> {
        let before = self.point.clone();
        if wanted || self.task.settings.start.is_none() {
            for (x, penalty) in self.point.position.iter_mut().zip(&self.penalties) {
                *x = if penalty.weight > 0.0 { penalty.centre } else { *x };
            }
            let all_penalised = self.penalties.iter().all(|penalty| penalty.weight > 0.0);
            // With nothing else to fit, a start on the kinks is already the answer.
            let is_done = all_penalised && self.point.position == before.position;
            match if is_done { Ok(Peak::default()) } else { self.settle(0.0) } {
                Err(cause) if wanted || matches!(cause, Cause::Density(_)) => return Err(cause),
                Err(_) => (self.point, self.anchor, self.limits) = (before.clone(), before, Vec::new()),
                Ok(_) => {}
            }
        }
        if self.objective.density.curvature().is_none() {
            equilibrate(self.objective, &self.anchor, &mut self.variances)
                .map_err(|halt| self.cause(halt))?;
        }
        Ok(())
    }

    fn cause(&self, halt: Halt) -> Cause {
        Cause::halted(halt, self.objective.evaluations)
    }

    fn penalised(&self, point: &Point, multiplier: f64) -> f64 {
        let terms = self.penalties.iter().zip(&point.position);
        point.value
            - multiplier * terms.map(|(penalty, x)| penalty.weight * (x - penalty.centre).abs()).sum::<f64>()
    }

    pub fn is_on_kink(&self, coordinate: usize) -> bool {
        let Penalty { centre, weight } = self.penalties[coordinate];
        weight > 0.0 && self.point.position[coordinate] == centre
    }

    /// Solves for one multiple of the penalty. The smooth search has the last word if `checked`, or
    /// if there is a boundary or any trouble.
    pub fn solve(&mut self, multiplier: f64, checked: bool) -> Result<Peak, Cause> {
        for _ in 0..10 {
            let converged = self.climb(multiplier)?;
            if converged && !checked && self.limits.is_empty() {
                return Ok(Peak::default());
            }
            let before = self.penalised(&self.point, multiplier);
            let peak = self.settle(multiplier)?;
            let unmoved = (self.penalised(&self.point, multiplier) - before).abs() <= self.point.slack();
            let stays = |index: usize| {
                self.point.gradient[index].abs() <= multiplier * self.penalties[index].weight * (1.0 + 1e-6)
            };
            if unmoved && (0..self.penalties.len()).all(|index| !self.is_on_kink(index) || stays(index)) {
                return Ok(Peak { axes: None, ..peak });
            }
            self.forget();
        }
        Err(Cause::Budget { evaluations: self.objective.evaluations })
    }

    /// With the zeros and signs fixed the problem is smooth, so the usual search can polish and check it.
    fn settle(&mut self, multiplier: f64) -> Result<Peak, Cause> {
        // A coordinate that is only just held at its kink counts as free. If it could trade places with
        // another, as the copy of a column can, the optimum is not unique.
        let (mut tilt, mut tied) = (Vec::new(), Vec::new());
        for (coordinate, &Penalty { centre, weight }) in
            self.penalties.iter().enumerate().filter(|(_, penalty)| penalty.weight > 0.0)
        {
            let (weight, slope) = (multiplier * weight, self.point.gradient[coordinate]);
            if !self.is_on_kink(coordinate) {
                tilt.push(Kink {
                    coordinate,
                    centre,
                    weight: weight.copysign(self.point.position[coordinate] - centre),
                });
            } else if (slope.abs() - weight).abs() < 1e-7 * weight {
                tilt.push(Kink { coordinate, centre, weight: slope });
                tied.push(coordinate);
            } else {
                self.objective.held.push(coordinate);
            }
        }
        self.objective.tilt = tilt;
        let start = self.objective.at(self.point.position.clone()).map_err(|halt| self.cause(halt));
        let run =
            start.and_then(|start| match start.is_finite() {
                true => Ok(Search::new(self.task.model, self.objective, start, true)
                    .run(&self.task.settings.watchers)),
                false => Err(Cause::NoStart {
                    reason: "it is not finite with the penalised parameters at their centres".into(),
                }),
            });
        self.objective.held.clear();
        let tilt = std::mem::take(&mut self.objective.tilt);
        let Run { mut point, limits, outcome, .. } = run?;
        for Kink { coordinate, centre, weight } in tilt {
            if (point.position[coordinate] - centre) * weight < 0.0 || tied.contains(&coordinate) {
                point.position[coordinate] = centre;
            }
        }
        (self.limits, self.point.position) = (limits, point.position);
        let peak = outcome?;
        self.confirm()?;
        Ok(peak)
    }

    /// Evaluates the density at the solution. Returns whether the gradient was as predicted.
    pub fn confirm(&mut self) -> Result<bool, Cause> {
        self.anchor = self.objective.at(self.point.position.clone()).map_err(|halt| self.cause(halt))?;
        let predicted = std::mem::replace(&mut self.point, self.anchor.clone());
        Ok(self.surprise(&predicted, &self.anchor) <= TOLERANCE)
    }

    /// The error of a predicted gradient, in standard deviations.
    fn surprise(&self, predicted: &Point, actual: &Point) -> f64 {
        let error = |(column, &row): (usize, &usize)| {
            (predicted.gradient[row] - actual.gradient[row]).powi(2) / self.columns[(row, column)].abs()
        };
        self.working.iter().enumerate().map(error).sum::<f64>().sqrt()
    }

    fn forget(&mut self) {
        self.working.clear();
        (self.columns, self.model) = (DMatrix::zeros(self.penalties.len(), 0), None);
    }

    /// Takes proximal Newton steps, and returns whether they converged.
    fn climb(&mut self, multiplier: f64) -> Result<bool, Cause> {
        let (mut last_distance, mut is_fresh) = (f64::INFINITY, self.working.is_empty());
        for _ in 0..STEPS {
            self.objective.control.check()?;
            let (distance, exact) = self.solve_model(multiplier)?;
            if exact && self.shape == Shape::Quadratic || distance <= 0.1 * TOLERANCE {
                return Ok(true);
            }
            let whole = self.step(multiplier).map_err(|halt| self.cause(halt))?;
            let predicted = std::mem::replace(&mut self.point, self.anchor.clone());
            if self.shape == Shape::Unknown && distance > 0.1 {
                let as_predicted =
                    whole == Some(true) && self.surprise(&predicted, &self.anchor) <= 1e-10 * distance;
                self.shape = if as_predicted { Shape::Quadratic } else { Shape::General };
            }
            if is_fresh && (whole.is_none() || (distance < 1e-3 && distance > 0.9 * last_distance)) {
                return Ok(false);
            }
            is_fresh = whole != Some(true) || distance > 0.2 * last_distance;
            if is_fresh {
                self.forget();
            }
            last_distance = distance;
        }
        Ok(false)
    }

    /// Moves the anchor towards the solution. Returns whether it went the whole way, if it moved.
    fn step(&mut self, multiplier: f64) -> Result<Option<bool>, Halt> {
        let direction = &self.point.position - &self.anchor.position;
        let least = self.penalised(&self.anchor, multiplier) - self.anchor.slack();
        let mut length = self.objective.longest_step(direction.as_slice(), LONGEST_LOG_STEP).min(1.0);
        for _ in 0..40 {
            // The whole step is not taken by addition, which could miss a kink by rounding.
            let position = if length == 1.0 {
                self.point.position.clone()
            } else {
                &self.anchor.position + &direction * length
            };
            let trial = self.objective.at(position)?;
            if self.penalised(&trial, multiplier) >= least {
                self.anchor = trial;
                return Ok(Some(length == 1.0));
            }
            length *= 0.3;
        }
        Ok(None)
    }

    /// Moves the solution to the optimum of the quadratic around the anchor, widening the working set
    /// until no other coordinate would move. Returns the length of the step from the anchor, in
    /// standard deviations, and whether that optimum was found without damping.
    fn solve_model(&mut self, multiplier: f64) -> Result<(f64, bool), Cause> {
        self.widen(multiplier)?;
        loop {
            let model =
                self.model.get_or_insert_with(|| Quadratic::new(self.columns.select_rows(&self.working)));
            let pick = |vector: &DVector<f64>| vector.select_rows(&self.working);
            let scaled = |&index: &usize| Penalty {
                weight: multiplier * self.penalties[index].weight,
                ..self.penalties[index]
            };
            let penalties: Vec<Penalty> = self.working.iter().map(scaled).collect();
            let (origin, slope) = (pick(&self.anchor.position), pick(&self.anchor.gradient));
            let mut solution = pick(&self.point.position);
            let exact = model.maximise(&origin, &slope, &penalties, &mut solution);

            let step = &solution - origin;
            let distance = model.length(&step);
            self.working.iter().zip(&solution).for_each(|(&index, &x)| self.point.position[index] = x);
            self.point.gradient = &self.anchor.gradient - &self.columns * &step;
            self.point.value = self.anchor.value + slope.dot(&step) - 0.5 * distance * distance;
            // Far from the anchor the predicted gradient is good only if the density is quadratic.
            if self.shape != Shape::Quadratic || !self.widen(multiplier)? {
                return Ok((distance, exact));
            }
        }
    }

    /// Adds to the working set if some coordinate outside it should move. Returns whether it did.
    fn widen(&mut self, multiplier: f64) -> Result<bool, Cause> {
        let mut outside = vec![true; self.penalties.len()];
        self.working
            .iter()
            .chain(self.limits.iter().map(|limit| &limit.coordinate))
            .for_each(|&index| outside[index] = false);
        // The multiplier below which each would leave its kink.
        let threshold = |index: usize| match self.is_on_kink(index) {
            true => self.point.gradient[index].abs() / self.penalties[index].weight,
            false => f64::INFINITY,
        };
        let (horizon, batch) = match self.shape {
            Shape::General => (0.9 * multiplier, PASSING_BATCH),
            _ => (self.horizon.min(multiplier), BATCH),
        };
        let candidates =
            (0..outside.len()).filter(|&index| outside[index]).map(|index| (threshold(index), index));
        let mut candidates: Vec<(f64, usize)> =
            candidates.filter(|&(threshold, _)| threshold > horizon).collect();
        if candidates.iter().all(|&(threshold, _)| threshold <= multiplier) {
            return Ok(false);
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let moving = candidates.partition_point(|(threshold, _)| threshold.is_infinite());
        let room = MOST_COORDINATES - self.working.len();
        if moving.max(1) > room {
            return Err(Cause::Invalid(format!(
                "more than {MOST_COORDINATES} parameters are away from zero: use a stronger penalty"
            )));
        }
        candidates.truncate(room.min(moving + batch.max(self.working.len() + moving)));
        let added: Vec<usize> = candidates.into_iter().map(|(_, index)| index).collect();
        self.fetch(&added).map_err(|halt| self.cause(halt))?;
        Ok(true)
    }

    fn fetch(&mut self, added: &[usize]) -> Result<(), Halt> {
        let (dim, known) = self.columns.shape();
        self.columns.resize_horizontally_mut(known + added.len(), 0.0);
        let fresh = &mut self.columns.as_mut_slice()[known * dim..];
        if let Some(curvature) = self.objective.density.curvature() {
            curvature.hessian_columns(self.anchor.position.as_slice(), added, fresh)?;
        } else {
            for (column, &index) in fresh.chunks_exact_mut(dim).zip(added) {
                let probe = self.objective.shifted(
                    &self.anchor,
                    index,
                    0.01 * self.variances[index].sqrt().min(1.0 + self.anchor.position[index].abs()),
                )?;
                let step = probe.position[index] - self.anchor.position[index];
                column.copy_from_slice(((probe.gradient - &self.anchor.gradient) / step).as_slice());
            }
        }
        fresh.iter_mut().for_each(|element| *element = if element.is_finite() { -*element } else { 0.0 });
        self.working.extend(added);
        self.model = None;
        self.objective.hessians += 1;
        Ok(())
    }
}
