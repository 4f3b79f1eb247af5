//! The change of the gradient across one axis, by a central difference that finds its own step.

use nalgebra::DVector;

use crate::objective::{Halt, Objective, Point};

/// The longest that a standard deviation can be, in those of the coordinates given each other, before
/// rounding alone would explain the curvature behind it.
pub(crate) const LONGEST_AXIS: f64 = 1e12;
const TRIALS: usize = 14;

/// For each coordinate, the gap between neighbouring floating-point numbers, in standard deviations.
pub(crate) fn resolution(position: &DVector<f64>, stiffness: &DVector<f64>) -> DVector<f64> {
    // The floor gives a scale that collapses onto an exact zero somewhere to stop.
    position.zip_map(stiffness, |x, stiffness| f64::EPSILON * x.abs().max(1e-50) * stiffness)
}

/// The step, in standard deviations, that balances truncation against this much rounding.
pub(crate) fn step_for(rounding: f64) -> f64 {
    (3.0 * rounding).cbrt().clamp(1e-3, 0.3)
}

/// Returns a multiple of `axis` that is about a standard deviation long, and the information times it.
/// That is zero if it cannot be measured. `stiffness` is zero where it is not yet known.
pub(crate) fn across(
    objective: &mut Objective,
    point: &Point,
    mut axis: DVector<f64>,
    stiffness: &DVector<f64>,
) -> Result<(DVector<f64>, DVector<f64>), Halt> {
    let coarseness = resolution(&point.position, stiffness).norm();
    let unmeasured = (axis.clone(), DVector::zeros(axis.len()));
    let (mut measured, mut has_shrunk, mut skews) = (None, false, 0);
    for _ in 0..TRIALS {
        let length = axis.component_mul(stiffness).norm();
        let rounding = coarseness + f64::EPSILON * length;
        let step = step_for(rounding);
        let (above, below) = (objective.along(point, &axis, step)?, objective.along(point, &axis, -step)?);
        // Half the step as it was really taken, which rounding may have changed.
        let half = (&above.position - &below.position) / 2.0;
        let fall = (&below.gradient - &above.gradient) / 2.0;
        let work = half.dot(&fall).abs();
        let size = work.sqrt() / step;
        if !(above.is_finite() && below.is_finite() && size.is_finite()) {
            (axis, has_shrunk) = (axis * 1e-3, true);
            continue;
        }
        // Unequal changes on the two sides show that the step reaches beyond the quadratic.
        let rise = (&above.position - &point.position).dot(&(&above.gradient - &point.gradient));
        let skew =
            (rise - (&below.position - &point.position).dot(&(&below.gradient - &point.gradient))).abs();
        let noise = 30.0 * (step * rounding + f64::EPSILON * half.abs().dot(&point.gradient.abs()));
        let reach = half.abs().dot(&point.position.abs().map(|x| (f64::EPSILON * x).max(1e-300).recip()));
        let skewed = skew > 6e-3 * work + noise && skews < 4 && reach > 1e5;
        // If the sides are alike, the values can still show it, by differing from the gradients.
        let bulge = ((2.0 * point.value - above.value - below.value).abs() - work).abs();
        let bulges = !has_shrunk
            && size >= 0.1
            && bulge > 1e-3 * work + 30.0 * (rounding + 30.0 * f64::EPSILON * point.value.abs());
        // A step that ends beyond a cliff says nothing of the curvature here.
        measured = (reach > 0.0 && skew <= work + noise).then(|| (half / step, fall / step));
        let factor = if size > 10.0 && reach > 1e3 {
            size.recip().max(1e-3)
        } else if skewed {
            skews += 1;
            (2e-3 * work / skew).max(1e-2)
        } else if bulges {
            0.03
        } else if size < 0.1 && !has_shrunk && length < 0.5 * LONGEST_AXIS {
            let within_logs = objective.longest_step(axis.as_slice(), 0.01) / step;
            size.recip().min(1e3).min(LONGEST_AXIS / length).min(within_logs)
        } else {
            1.0
        };
        if (0.9..2.0).contains(&factor) {
            break;
        }
        has_shrunk |= factor < 1.0;
        axis *= factor;
    }
    Ok(measured.unwrap_or(unmeasured))
}
