//! The test of a maximum without a Hessian: a search that is pushed away comes back to it.
//!
//! If the density evaluates two positions for little more than one, as when it is bound by memory, the
//! push is given shortly before the climb ends, and the pushed point returns beside the last steps.

use nalgebra::DVector;
use plausi_core::Seed;

use crate::differences::resolution;
use crate::lbfgs::{Lbfgs, Step};
use crate::objective::{Halt, Objective, Point};
use crate::scaling::random_direction;
use crate::search::TOLERANCE;

/// In standard deviations. A push misses a flat direction with about the probability `HOME / PUSH`.
const PUSH: f64 = 0.3;
pub(crate) const HOME: f64 = 1e-4 * PUSH;
/// The distance from the top at which an early push is given, and the steps within which the climb must
/// then end. One that runs off to infinity is slower.
const NEAR: f64 = 0.1;
const LAST_STEPS: usize = 7;

/// A random position near `point`.
pub(crate) fn pushed(objective: &Objective, point: &Point, scales: &DVector<f64>) -> DVector<f64> {
    let mut push = random_direction(scales.len(), &mut Seed(0).stream(&[2])).component_mul(scales) * PUSH;
    objective.held.iter().for_each(|&index| push[index] = 0.0);
    objective.logarithmic.iter().for_each(|&index| push[index] = push[index].clamp(-1.0, 1.0));
    &point.position + push
}

/// Whether a push moves every free coordinate. After a start far down a steep tail, the scales can be so
/// much too small that it is lost in rounding, and the slope seems level.
pub(crate) fn is_felt(objective: &Objective, point: &Point, scales: &DVector<f64>) -> bool {
    let coarseness = resolution(&point.position, &scales.map(f64::recip));
    objective.free().into_iter().all(|index| coarseness[index] < HOME)
}

/// Climbs from `pushed`, and leaves `lbfgs` where it was. Returns the last point, and by how many `scales`
/// the climb misses that place.
pub(crate) fn come_back(
    objective: &mut Objective,
    lbfgs: &mut Lbfgs,
    pushed: Point,
    scales: &DVector<f64>,
) -> Result<(Point, DVector<f64>), Halt> {
    let top = lbfgs.point.clone();
    let miss_of = |position: &DVector<f64>| (position - &top.position).component_div(scales);
    lbfgs.jump(pushed);
    let mut miss = miss_of(&lbfgs.point.position);
    while lbfgs.point.is_finite() && miss.norm() > HOME {
        // The last step needs no gradient at its end: it matters only where that is.
        let ahead = miss_of(&lbfgs.ahead_of(&lbfgs.point.clone()));
        if miss.norm() <= 100.0 * HOME && ahead.norm() <= HOME {
            miss = ahead;
        } else if lbfgs.step(objective, 0.3 * TOLERANCE)? == Step::Moved {
            miss = miss_of(&lbfgs.point.position);
        } else {
            break;
        }
    }
    Ok((std::mem::replace(&mut lbfgs.point, top), miss))
}

/// A push that is given before the climb ends.
#[derive(Default)]
pub(crate) struct EarlyPush {
    /// Those at the push, once it is given.
    scales: Option<DVector<f64>>,
    latest: Option<Point>,
    steps: usize,
}

impl EarlyPush {
    /// Takes a step of `lbfgs`, and the same kind of step from the pushed point.
    pub fn step(&mut self, objective: &mut Objective, lbfgs: &mut Lbfgs) -> Result<Step, Halt> {
        let position = match &self.latest {
            Some(latest) => Some(lbfgs.ahead_of(latest)),
            None if self.scales.is_none() && lbfgs.aim() < NEAR => {
                Some(pushed(objective, &lbfgs.point, self.scales.insert(lbfgs.variances.map(f64::sqrt))))
            }
            None => None,
        };
        objective.passenger = position.map(Point::at);
        let step = lbfgs.step(objective, 0.3 * TOLERANCE);
        objective.passenger = None;
        if let Some(next) = objective.delivered.take() {
            self.steps += 1;
            let gains = self.latest.take().is_none_or(|last| next.value >= last.value - last.slack());
            self.latest = (gains && next.is_finite() && self.steps <= LAST_STEPS).then_some(next);
        }
        step
    }

    /// Whether the pushed point comes to where the climb has ended.
    pub fn comes_back(self, objective: &mut Objective, lbfgs: &mut Lbfgs) -> Result<bool, Halt> {
        let Some((latest, scales)) = self.latest.zip(self.scales) else { return Ok(false) };
        let scales = scales.inf(&lbfgs.variances.map(f64::sqrt));
        // Two climbs can also meet on their way to infinity, but then they would go on.
        let onward = lbfgs.ahead_of(&lbfgs.point.clone()) - &lbfgs.point.position;
        Ok(is_felt(objective, &lbfgs.point, &scales)
            && onward.component_div(&scales).norm() <= HOME
            && come_back(objective, lbfgs, latest, &scales)?.1.norm() <= HOME)
    }
}
