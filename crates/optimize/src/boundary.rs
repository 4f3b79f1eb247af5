//! Optima on the edge of the support.
//!
//! The edge lies at infinity in a log or logit, and the gradient fades on the way there whether or not
//! the optimum is on it. So each such coordinate that has gone slack is walked in both directions. If
//! the density levels off on one side and falls on the other, the coordinate is held at the level end.

use nalgebra::DVector;
use plausi_core::{DensityError, LogDensity};

use crate::layout::blocks;
use crate::objective::{Halt, Objective, Point};

const STRIDE: f64 = 2.0;
const STRIDES: usize = 40;
/// A log or logit at which the constrained value is exactly its limit.
const INFINITELY_FAR: f64 = 1000.0;

/// A coordinate that is held because the density has levelled off.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Limit {
    pub coordinate: usize,
    /// The sign of the infinity that it stands for, or zero if the density is level both ways.
    pub side: f64,
}

/// The position with each coordinate that is on a boundary moved all the way there.
pub(crate) fn at_limits(position: &[f64], limits: &[Limit]) -> Vec<f64> {
    let mut position = position.to_vec();
    for limit in limits.iter().filter(|limit| limit.side != 0.0) {
        position[limit.coordinate] = limit.side * INFINITELY_FAR;
    }
    position
}

/// The result of a walk along one coordinate.
struct Walk {
    /// The highest point, or the last if the density levelled off.
    end: Point,
    level: bool,
}

fn walk(objective: &mut Objective, from: &Point, coordinate: usize, side: f64) -> Result<Walk, Halt> {
    let (mut last, mut best, mut fading) = (from.clone(), from.clone(), false);
    for _ in 0..STRIDES {
        // Deep in a plateau there is nothing to step over.
        let stride = if last.gradient[coordinate].abs() < 1e-15 { 4.0 * STRIDE } else { STRIDE };
        let next = objective.shifted(&last, coordinate, side * stride)?;
        let (before, slope) = (side * last.gradient[coordinate], side * next.gradient[coordinate]);
        let fades = next.is_finite() && slope > 0.0 && slope < 0.9 * before;
        // Far out, a density's own arithmetic may break down. By then nothing is left to gain.
        let spent = (fading && before < 1e-5 && !fades) || (before.abs() < 1e-8 && !next.is_finite());
        if spent || (fades && before < 1e-13) {
            return Ok(Walk { end: if fading || fades { last } else { from.clone() }, level: true });
        }
        if next.value < best.value - best.slack() {
            return Ok(Walk { end: best, level: false });
        }
        if next.value > best.value {
            best = next.clone();
        }
        (last, fading) = (next, fades);
    }
    let level = last.gradient[coordinate].abs() < 1e-5;
    Ok(Walk { end: if last.value > from.value + from.slack() { last } else { from.clone() }, level })
}

/// Walks the `slack` coordinates and those already among `limits`, holding and releasing them as it
/// finds. Returns whether anything changed.
pub(crate) fn review(
    objective: &mut Objective,
    point: &mut Point,
    limits: &mut Vec<Limit>,
    mut slack: Vec<usize>,
) -> Result<bool, Halt> {
    let before = std::mem::take(limits);
    slack.extend(before.iter().map(|limit| limit.coordinate));
    if slack.is_empty() {
        return Ok(false);
    }
    slack.sort_unstable();
    slack.dedup();
    objective.held.retain(|coordinate| slack.binary_search(coordinate).is_err());
    objective.evaluate(point)?;
    let threshold = point.value + point.slack();
    for coordinate in slack {
        let (down, up) =
            (walk(objective, point, coordinate, -1.0)?, walk(objective, point, coordinate, 1.0)?);
        let height = |walk: &Walk| walk.end.value + if walk.level { point.slack() } else { 0.0 };
        let (side, higher, lower) =
            if height(&up) > height(&down) { (1.0, up, down) } else { (-1.0, down, up) };
        if lower.level && higher.end.value <= lower.end.value + point.slack() {
            limits.push(Limit { coordinate, side: 0.0 });
        } else if higher.level {
            limits.push(Limit { coordinate, side });
            *point = higher.end;
        } else if higher.end.value > point.value + point.slack() {
            *point = higher.end;
        }
    }
    if let Some(better) = hidden_gain(objective, point, limits)? {
        *point = better;
        limits.clear();
    }
    objective.held.extend(limits.iter().map(|limit| limit.coordinate));
    objective.evaluate(point)?;
    Ok(*limits != before || point.value > threshold)
}

/// Once the stick of a simplex is used up, the later coordinates do nothing, yet they decide which
/// element would gain if some stick were given back. This tries each element.
fn hidden_gain(objective: &mut Objective, point: &Point, limits: &[Limit]) -> Result<Option<Point>, Halt> {
    for run in limits.chunk_by(|a, b| b.side == 0.0 && b.coordinate == a.coordinate + 1) {
        let [first, idle @ ..] = run else { continue };
        if first.side == 0.0 || idle.is_empty() {
            continue;
        }
        for chosen in 0..=idle.len() {
            let mut position: DVector<f64> = point.position.clone();
            for (index, limit) in idle.iter().enumerate() {
                position[limit.coordinate] = if index == chosen { 10.0 } else { -10.0 };
            }
            let corner = objective.at(position)?;
            let inward = walk(objective, &corner, first.coordinate, -first.side)?;
            if inward.end.value > point.value + point.slack() {
                return Ok(Some(inward.end));
            }
        }
    }
    Ok(None)
}

/// The coordinates that leave the density level both ways, and yet change a parameter.
pub(crate) fn undetermined(
    model: &dyn LogDensity,
    objective: &Objective,
    point: &Point,
    limits: &[Limit],
) -> Result<Vec<usize>, DensityError> {
    let (position, mut found) = (at_limits(point.position.as_slice(), limits), Vec::new());
    for &Limit { coordinate, .. } in limits.iter().filter(|limit| limit.side == 0.0) {
        let (mut pair, mut values) = (position.repeat(2), Vec::new());
        (pair[coordinate], pair[position.len() + coordinate]) = (-1.0, 1.0);
        model.constrain(&pair, &mut values)?;
        let (first, second) = values.split_at(values.len() / 2);
        let mut elements = blocks(objective.variables).flat_map(|block| block.elements);
        if elements.any(|element| first.get(element) != second.get(element)) {
            found.push(coordinate);
        }
    }
    Ok(found)
}
