//! Evidence, apart from the solver and the Hessian, that a point is a strict maximum.
//!
//! A short Newton step proves a maximum only if the curvature holds well beyond that step
//! (Kantorovich, 1948). Under separation it does not: the step is short in standard deviations only
//! because these have grown enormous. So the gradient is read many steps away, and
//! must be what the quadratic predicts. A direction with a share of every axis tests them all.

use nalgebra::DVector;
use plausi_core::{GradientError, LogDensity, Seed, check_gradient, from_fn};

use crate::Cause;
use crate::information::Information;
use crate::objective::{Halt, Objective, Point};
use crate::scaling::random_direction;

/// The share by which a slope may differ from its prediction.
const TOLERANCE: f64 = 0.1;
/// The sides differ in length, so that a flat quartic cannot pass for a quadratic by chance.
const SIDES: [f64; 2] = [1.0, -0.5];

pub(crate) enum Certificate {
    Maximum,
    NotQuadratic,
    /// The gradients agree with each other, but not with the values.
    Inconsistent,
}

/// The distances to probe at, in standard deviations. The short ones are for a maximum so near the
/// edge of the support that the quadratic holds only close by.
fn radii(information: &Information, point: &Point) -> Vec<f64> {
    let least = (30.0 * information.distance(point)).max(100.0 * information.resolution(point));
    let mut radii = [1e-2, 5e-4, 3e-5].map(|radius| least.clamp(radius, 1.0)).to_vec();
    radii.dedup();
    radii
}

pub(crate) fn certify(
    objective: &mut Objective,
    point: &Point,
    information: &Information,
) -> Result<Certificate, Halt> {
    if information.flat > 0 || !information.upward.is_empty() {
        return Ok(Certificate::NotQuadratic);
    }
    if information.axes.is_empty() {
        return Ok(Certificate::Maximum);
    }
    let mut stream = Seed(0).stream(&[1]);
    'radii: for (attempt, radius) in radii(information, point).into_iter().enumerate() {
        let mut consistent = true;
        // Close by, a direction with little of the faulty axis in it could pass, so more are tried.
        for side in SIDES.into_iter().cycle().take(if attempt == 0 { 2 } else { 8 }) {
            let (length, shares) = (side * radius, random_direction(information.axes.ncols(), &mut stream));
            let direction = &information.axes * &shares;
            let probe = objective.along(point, &direction, length)?;
            let fall = information.axes.tr_mul(&(&point.gradient - &probe.gradient)) / length;
            if !(probe.is_finite() && (fall - &shares).iter().all(|miss| miss.abs() <= TOLERANCE)) {
                continue 'radii;
            }
            let expected =
                (&probe.position - &point.position).dot(&(&probe.gradient + &point.gradient)) / 2.0;
            consistent &=
                (probe.value - point.value - expected).abs() <= TOLERANCE * expected.abs() + point.slack();
        }
        return Ok(if consistent { Certificate::Maximum } else { Certificate::Inconsistent });
    }
    Ok(Certificate::NotQuadratic)
}

/// Whether the density is the quadratic that it should be along one axis.
pub(crate) fn holds_along(
    objective: &mut Objective,
    point: &Point,
    information: &Information,
    axis: &DVector<f64>,
) -> Result<bool, Halt> {
    'radii: for radius in radii(information, point) {
        for length in SIDES.map(|side| side * radius) {
            let probe = objective.along(point, axis, length)?;
            let fall = axis.dot(&(&point.gradient - &probe.gradient)) / length;
            if !(probe.is_finite() && (fall - 1.0).abs() <= TOLERANCE) {
                continue 'radii;
            }
        }
        return Ok(true);
    }
    Ok(false)
}

/// The error in the gradient, if it is plainly wrong on both sides of `point`. On one side alone, a kink
/// or a noisy value could be to blame. `scales` are rough standard deviations.
pub(crate) fn wrong_gradient(objective: &Objective, point: &Point, scales: &DVector<f64>) -> Option<Cause> {
    // Differences of the value mean nothing where the position itself is coarsely rounded.
    if point.position.iter().zip(scales).any(|(x, &scale)| scale > 0.0 && x.abs() > 1e7 * scale) {
        return None;
    }
    let mut direction = random_direction(scales.len(), &mut Seed(0).stream(&[3])).component_mul(scales);
    objective.held.iter().for_each(|&index| direction[index] = 0.0);
    direction *= objective.longest_step(direction.as_slice(), 1.0).min(1.0);
    let along = |length: f64| &point.position + &direction * length;
    // One direction first, since a check of every coordinate takes forty gradients for each.
    let section = from_fn(1, |length, slope| {
        let mut gradient = DVector::zeros(direction.len());
        let value =
            objective.density.value_and_gradient(along(length[0]).as_slice(), gradient.as_mut_slice());
        slope[0] = gradient.dot(&direction);
        value.unwrap_or(f64::NAN)
    });
    let plainly_wrong = |density: &dyn LogDensity, position: &[f64]| {
        objective.control.check().ok()?;
        check_gradient(density, position).err().filter(|error| {
            matches!(error, GradientError::Wrong { given, expected, .. } if *expected != 0.0 && (given / expected - 1.0).abs() > 1e-3)
        })
    };
    plainly_wrong(&section, &[-0.3]).and_then(|_| plainly_wrong(&section, &[0.3]))?;
    plainly_wrong(objective.density, along(0.3).as_slice()).map(Cause::WrongGradient)
}
