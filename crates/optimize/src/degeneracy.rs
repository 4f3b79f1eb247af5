//! Tells apart the ways in which a search can end without a maximum, and names the parameters.
//!
//! Curvature is no guide here, as it vanishes under separation and without identification alike. The
//! density's values are: it falls on just one side of a direction that runs off to infinity, and on
//! neither side of a redundant one.

use nalgebra::{DMatrix, DVector};
use plausi_core::Seed;

use crate::Cause;
use crate::certificate::{holds_along, wrong_gradient};
use crate::differences::{LONGEST_AXIS, resolution};
use crate::information::Information;
use crate::objective::{Halt, Objective, Point};
use crate::scaling::random_direction;

/// A change in the log density that no one would call level.
const NOTICEABLE: f64 = 0.25;
/// A coordinate takes part in a direction if its share is this much of the largest.
const INVOLVED: f64 = 0.02;
const FARTHEST_LOG: f64 = 36.0;

pub(crate) enum Finding {
    /// The search had stopped short, on a plateau or at a saddle.
    Higher(Point),
    Failure(Cause),
}

/// The names of the coordinates with a notable share of a direction, which is in comparable units.
pub(crate) fn involved(objective: &Objective, shares: &DVector<f64>) -> Vec<String> {
    let least = INVOLVED * shares.amax();
    objective.names(&(0..shares.len()).filter(|&index| shares[index].abs() > least).collect::<Vec<_>>())
}

/// A higher point along an axis that curves upwards.
pub(crate) fn off_saddle(
    objective: &mut Objective,
    point: &Point,
    information: &Information,
) -> Result<Option<Point>, Halt> {
    for &index in information.upward.iter().take(3) {
        let axis: DVector<f64> = information.axes.column(index).into();
        let longest = objective.longest_step(axis.as_slice(), 1.0).min(1.0);
        for length in (0..5).flat_map(|shrinks| [1.0, -1.0].map(|side| side * longest / 4f64.powi(shrinks))) {
            let probe = objective.along(point, &axis, length)?;
            if probe.value > point.value + point.slack() {
                return Ok(Some(probe));
            }
        }
    }
    Ok(None)
}

/// Whether the search has left the range of floating point, and why.
pub(crate) fn overflow(objective: &Objective, point: &Point) -> Option<Cause> {
    let beyond = |coordinates: &[usize], test: fn(f64, f64) -> bool| -> Vec<String> {
        let far = |index: &usize| test(point.position[*index], point.gradient[*index]);
        objective.names(&coordinates.iter().copied().filter(far).collect::<Vec<_>>())
    };
    let (free, logarithmic) = (objective.free(), &objective.logarithmic);
    let mut distant = beyond(&free, |x, slope| x.abs() > 1e100 && x * slope > 1e-3);
    distant.extend(beyond(logarithmic, |x, slope| x > 250.0 && slope > 1e-3));
    if !distant.is_empty() {
        return Some(Cause::NoFiniteOptimum { parameters: distant });
    }
    let parameters = beyond(logarithmic, |x, slope| x < -250.0 && slope < -1e-3);
    (!parameters.is_empty()).then_some(Cause::Collapse { parameters })
}

/// Whether the search ended because a peak grew narrower than floating point can tell, and why.
pub(crate) fn collapse(
    objective: &mut Objective,
    point: &Point,
    stiffness: &DVector<f64>,
) -> Result<Option<Cause>, Halt> {
    let coarseness = resolution(&point.position, stiffness);
    if coarseness.norm() <= 0.05 {
        return Ok(None);
    }
    let pinched = coarseness.imax();
    let scales = pinching(objective, point, pinched, 1e3 * coarseness[pinched] / stiffness[pinched])?;
    Ok(Some(if scales.is_empty() {
        Cause::Stalled { parameters: objective.names(&[pinched]) }
    } else {
        Cause::Collapse { parameters: objective.names(&scales) }
    }))
}

/// A higher point on the way to the origin. Far out in its tails a density can be all flats and creases.
pub(crate) fn nearer_origin(objective: &mut Objective, point: &Point) -> Result<Option<Point>, Halt> {
    let mut inward = -&point.position;
    objective.held.iter().for_each(|&index| inward[index] = 0.0);
    for share in [1.0, 0.99, 0.5] {
        let probe = objective.along(point, &inward, share)?;
        if probe.value > point.value + NOTICEABLE {
            return Ok(Some(probe));
        }
    }
    Ok(None)
}

/// The coordinates that set the curvature of another, as the log of a scale does for a location.
fn pinching(objective: &mut Objective, point: &Point, pinched: usize, step: f64) -> Result<Vec<usize>, Halt> {
    let mut found = Vec::new();
    for coordinate in objective.free().into_iter().filter(|&coordinate| coordinate != pinched) {
        // Wide enough that the step stays within a mixture's collapsed component.
        for side in [1.0, -1.0] {
            let mut falls = [0.0; 2];
            for (fall, shift) in falls.iter_mut().zip([14.0, 15.0]) {
                let base = objective.shifted(point, coordinate, side * shift)?;
                *fall = base.gradient[pinched] - objective.shifted(&base, pinched, step)?.gradient[pinched];
            }
            if (2.0..60.0).contains(&(falls[0] / falls[1])) {
                found.push(coordinate);
                break;
            }
        }
    }
    // A mixture's weight can do the same, but will not have gone far.
    let farthest = found.iter().map(|&index| point.position[index].abs()).fold(0.0, f64::max);
    found.retain(|&index| point.position[index].abs() >= 0.5 * farthest);
    Ok(found)
}

/// Explains an end at which the slope is not level. The cause is `otherwise` if nothing else shows.
pub(crate) fn unfinished(
    objective: &mut Objective,
    point: &Point,
    start: &DVector<f64>,
    scales: &DVector<f64>,
    otherwise: Cause,
) -> Result<Cause, Halt> {
    let travel = &point.position - start;
    if travel.amax() > 0.0
        && follow(objective, point, &travel, 1e3, &DMatrix::zeros(travel.len(), 0))?.fall.is_none()
    {
        return Ok(Cause::NoFiniteOptimum {
            parameters: involved(objective, &travel.component_mul(&point.gradient)),
        });
    }
    Ok(wrong_gradient(objective, point, scales).unwrap_or(otherwise))
}

struct Ray {
    /// The length at which the density fell, if it did.
    fall: Option<f64>,
    highest: Point,
}

/// Follows a direction in doubling steps, until the density falls noticeably or `farthest` is passed.
/// Newton steps along the `firm` axes make up for the error in the direction, which a long way magnifies.
fn follow(
    objective: &mut Objective,
    point: &Point,
    direction: &DVector<f64>,
    farthest: f64,
    firm: &DMatrix<f64>,
) -> Result<Ray, Halt> {
    let (mut highest, mut last, mut gone) = (point.clone(), point.clone(), 0.0);
    for length in (-2..60).map(|doublings| 2f64.powi(doublings)).take_while(|&length| length <= farthest) {
        let position = &last.position + direction * (length - gone);
        // Out there a density's own arithmetic is no longer to be believed.
        let is_beyond =
            |&index: &usize| position[index].abs() > FARTHEST_LOG.max(point.position[index].abs() + 8.0);
        if objective.logarithmic.iter().any(is_beyond) {
            break;
        }
        let mut probe = objective.at(position)?;
        for _ in 0..if firm.is_empty() || !probe.is_finite() { 0 } else { 2 } {
            let corrected = objective.along(&probe, &(firm * firm.tr_mul(&probe.gradient)), 1.0)?;
            if corrected.value > probe.value {
                probe = corrected;
            }
        }
        (last, gone) = (probe.clone(), length);
        if probe.value < highest.value - NOTICEABLE {
            return Ok(Ray { fall: Some(length), highest });
        } else if probe.value > highest.value {
            highest = probe;
        }
    }
    Ok(Ray { fall: None, highest })
}

/// How far a coordinate must move, to within a factor of four, for the density to change noticeably on
/// one side. It is the coordinate's unit where curvature offers none, and `None` if it has no effect.
fn reach(
    objective: &mut Objective,
    point: &Point,
    coordinate: usize,
    guess: f64,
) -> Result<Option<f64>, Halt> {
    let mut changes = |length: f64| -> Result<bool, Halt> {
        let mut side = |shift| {
            Ok::<_, Halt>(
                (objective.shifted(point, coordinate, shift)?.value - point.value).abs() > NOTICEABLE,
            )
        };
        Ok(side(length)? || side(-length)?)
    };
    let mut length = guess.min(1e9 * point.position[coordinate].abs().max(1.0));
    let too_long = changes(length)?;
    for _ in 0..if too_long { 60 } else { 20 } {
        let next = if too_long { length / 4.0 } else { length * 4.0 };
        if changes(next)? != too_long {
            return Ok(Some(next.max(length)));
        }
        length = next;
    }
    Ok(too_long.then_some(length))
}

/// Explains a level point that is no strict maximum, from its information. The `idle` coordinates are
/// held, and already known to make no difference.
pub(crate) fn diagnose(
    objective: &mut Objective,
    point: &Point,
    start: &DVector<f64>,
    information: &Information,
    idle: &[usize],
) -> Result<Finding, Halt> {
    let dim = point.position.len();
    // Inverse units, so that a coordinate that is held or has no effect drops out.
    let (mut weights, mut inert) = (DVector::zeros(dim), DVector::zeros(dim));
    for coordinate in objective.free() {
        match reach(objective, point, coordinate, information.stiffness[coordinate].recip())? {
            Some(length) => weights[coordinate] = length.recip(),
            None => inert[coordinate] = 1.0,
        }
    }
    let (weak, firm) = weak_directions(objective, point, information, &weights)?;
    let shares = weak.map(|share| share * share).column_sum().map(f64::sqrt) + inert;
    let scales = unweighted(&DVector::repeat(dim, 1.0), &weights);

    // A wall close by, or a slope that is left, is a fault of smoothness whatever the curvature seems.
    let (rises, mut walls) = (point.gradient.component_mul(&scales), DVector::zeros(dim));
    for index in (0..dim).filter(|&index| shares[index] > INVOLVED && rises[index] != 0.0) {
        let uphill = scales[index].copysign(point.gradient[index]);
        walls[index] = f64::from(!objective.shifted(point, index, uphill)?.is_finite());
    }
    let cause = if walls.amax() > 0.0 {
        Cause::Stalled { parameters: involved(objective, &walls) }
    } else {
        let travel = (&point.position - start).component_mul(&weights);
        let project = |direction: &DVector<f64>| &weak * weak.tr_mul(direction);
        let mut candidates =
            vec![project(&travel), project(&information.newton_step(point).component_mul(&weights)), travel];
        candidates.extend(weak.column_iter().take(10).map(DVector::from));
        if let Some(finding) = runaway(objective, point, &weights, candidates, &firm)? {
            return Ok(finding);
        } else if shares.amax() == 0.0 || rises.amax() > 0.03 {
            Cause::Stalled { parameters: involved(objective, &rises) }
        } else if magnifies(objective, point, &shares)? {
            Cause::NoFiniteOptimum { parameters: involved(objective, &shares) }
        } else {
            let idle = DVector::from_fn(dim, |index, _| f64::from(idle.contains(&index)));
            Cause::NotIdentified { parameters: involved(objective, &(shares + idle)) }
        }
    };
    Ok(Finding::Failure(wrong_gradient(objective, point, &scales).unwrap_or(cause)))
}

/// Complete separation. It shows in a few gradients, where a walk along every log takes thousands.
pub(crate) fn separation(objective: &mut Objective, point: &Point) -> Result<Option<Cause>, Halt> {
    let mut shares = point.position.map(|x| f64::from(x != 0.0));
    objective.logarithmic.iter().chain(&objective.held).for_each(|&index| shares[index] = 0.0);
    let found = magnifies(objective, point, &shares)?;
    Ok(found.then(|| Cause::NoFiniteOptimum { parameters: involved(objective, &shares) }))
}

/// The coordinates whose partials are exactly zero at `start`, at `end`, and at a random place nearby.
pub(crate) fn unused(
    objective: &mut Objective,
    start: &DVector<f64>,
    end: &DVector<f64>,
) -> Result<Vec<usize>, Halt> {
    let mut unused = objective.free();
    for position in
        [start.clone(), end.clone(), start + random_direction(start.len(), &mut Seed(0).stream(&[4]))]
    {
        let point = objective.at(position)?;
        unused.retain(|&index| point.is_finite() && point.gradient[index] == 0.0);
    }
    Ok(unused)
}

/// Whether the density holds when the parameters with a share are all multiplied up, and falls when they
/// are divided. That is separation where a coefficient is bounded, and so is no straight line in its log.
fn magnifies(objective: &mut Objective, point: &Point, shares: &DVector<f64>) -> Result<bool, Halt> {
    let mut holds = |factor: f64| {
        let mut position = point.position.clone();
        for index in (0..shares.len()).filter(|&index| shares[index] > INVOLVED) {
            match objective.logarithmic.binary_search(&index) {
                Ok(_) => position[index] += factor.ln(),
                Err(_) => position[index] *= factor,
            }
        }
        Ok::<_, Halt>(objective.at(position)?.value >= point.value - point.slack())
    };
    Ok(holds(2.0)? && holds(100.0)? && !(holds(1e-3)? && holds(1e-12)?))
}

/// An orthonormal basis, in weighted coordinates, of the long axes that are not the quadratics they seem;
/// and the other axes.
fn weak_directions(
    objective: &mut Objective,
    point: &Point,
    information: &Information,
    weights: &DVector<f64>,
) -> Result<(DMatrix<f64>, DMatrix<f64>), Halt> {
    let (mut scaled, mut weak, mut firm) = (information.axes.clone(), Vec::new(), Vec::new());
    scaled.column_iter_mut().for_each(|mut axis| axis.component_mul_assign(weights));
    let curved = scaled.ncols() - information.flat;
    for (index, mut axis) in scaled.column_iter_mut().enumerate() {
        // Long enough to stand out, and no longer, or the short axes would be lost in its rounding.
        if axis.norm() > LONGEST_AXIS || (index >= curved && axis.norm() > 0.0) {
            axis.set_magnitude(LONGEST_AXIS);
        }
    }
    let sweeps = 100 * weights.len();
    let usable = Some(scaled).filter(|scaled| scaled.norm().is_normal());
    if let Some(svd) = usable.and_then(|scaled| scaled.try_svd(true, false, f64::EPSILON, sweeps)) {
        for (direction, &length) in svd.u.iter().flat_map(|u| u.column_iter()).zip(&svd.singular_values) {
            let axis = unweighted(&direction.into(), weights) * length;
            if length > 5.0 && !holds_along(objective, point, information, &axis)? {
                weak.extend(direction.iter());
            } else {
                firm.extend(axis.iter());
            }
        }
    }
    let matrix =
        |columns: Vec<f64>| DMatrix::from_vec(weights.len(), columns.len() / weights.len().max(1), columns);
    Ok((matrix(weak), matrix(firm)))
}

fn unweighted(direction: &DVector<f64>, weights: &DVector<f64>) -> DVector<f64> {
    direction.zip_map(weights, |share, weight| if weight > 0.0 { share / weight } else { 0.0 })
}

/// Looks among `candidates`, in weighted coordinates, for a direction with a fall on one side only.
pub(crate) fn runaway(
    objective: &mut Objective,
    point: &Point,
    weights: &DVector<f64>,
    candidates: Vec<DVector<f64>>,
    firm: &DMatrix<f64>,
) -> Result<Option<Finding>, Halt> {
    for candidate in candidates.into_iter().filter(|candidate| candidate.norm().is_normal()) {
        let direction = unweighted(&candidate.normalize(), weights);
        let farthest = (4.0 * candidate.norm()).clamp(256.0, 1e12);
        let [ahead, behind] = [
            follow(objective, point, &direction, farthest, firm)?,
            follow(objective, point, &-&direction, farthest, firm)?,
        ];
        // The error in a flat direction makes it fall too in the end, but on both sides at much the same length.
        let one_sided = match (ahead.fall, behind.fall) {
            (None, Some(length)) => follow(objective, point, &direction, 32.0 * length, firm)?.fall.is_none(),
            (Some(length), None) => {
                follow(objective, point, &-direction, 32.0 * length, firm)?.fall.is_none()
            }
            _ => false,
        };
        // A gain on the way to infinity is just more of the same.
        let gains = |ray: &Ray| ray.fall.is_some() && ray.highest.value > point.value + 10.0 * point.slack();
        if let Some(ray) = [ahead, behind].into_iter().find(gains) {
            return Ok(Some(Finding::Higher(ray.highest)));
        } else if one_sided {
            let parameters = involved(objective, &candidate);
            return Ok(Some(Finding::Failure(Cause::NoFiniteOptimum { parameters })));
        }
    }
    Ok(None)
}
