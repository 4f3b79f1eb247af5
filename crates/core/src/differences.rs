//! Finite differences, and the gradient checker built on them.

use crate::{DensityError, LogDensity, coordinate_name};

/// The slope of `function` across one coordinate. `position` is left as it was.
pub(crate) fn central_difference(
    mut function: impl FnMut(&[f64]) -> f64,
    position: &mut [f64],
    coordinate: usize,
    step: f64,
) -> f64 {
    let centre = position[coordinate];
    let (above, below) = (centre + step, centre - step);
    let mut at = |x| {
        position[coordinate] = x;
        function(position)
    };
    let rise = at(above) - at(below);
    position[coordinate] = centre;
    rise / (above - below)
}

/// Why [`check_gradient`] did not pass.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // The messages document the variants.
pub enum GradientError {
    #[error(
        "the gradient in coordinate {coordinate} ({name}) is {given}, but finite differences give {expected}"
    )]
    Wrong { coordinate: usize, name: String, given: f64, expected: f64 },
    #[error("the log density is {value} at or beside this position, so its gradient cannot be checked there")]
    NotFinite { value: f64 },
    #[error(transparent)]
    Density(#[from] DensityError),
}

/// Compares the gradient at `position` with finite differences, and names the first coordinate that
/// is wrong by more than one part in a million and more than the differences' own error.
pub fn check_gradient(density: &dyn LogDensity, position: &[f64]) -> Result<(), GradientError> {
    let mut evaluator = density.evaluator(1);
    // A partial that the density forgets to write stays NaN, and so is caught.
    let mut gradient = vec![f64::NAN; density.dim()];
    let value = evaluator.value_and_gradient(position, &mut gradient)?;
    if !value.is_finite() {
        return Err(GradientError::NotFinite { value });
    }

    let (mut moved, mut unused, mut failure) = (position.to_vec(), gradient.clone(), None);
    for (coordinate, &given) in gradient.iter().enumerate() {
        let mut function = |x: &[f64]| {
            evaluator.value_and_gradient(x, &mut unused).unwrap_or_else(|error| {
                failure = Some(error);
                f64::NAN
            })
        };
        // The coordinate's scale is unknown, so try steps over twelve orders of magnitude, and believe
        // the one at which Richardson extrapolation and rounding together promise the least error.
        let (mut expected, mut least_error) = (f64::NAN, f64::INFINITY);
        let mut step = position[coordinate].abs().max(1.0) / 16.0;
        let mut coarse = central_difference(&mut function, &mut moved, coordinate, step);
        for _ in 0..20 {
            step /= 4.0;
            let fine = central_difference(&mut function, &mut moved, coordinate, step);
            let error = (fine - coarse).abs() + 8.0 * f64::EPSILON * value.abs().max(1.0) / step;
            let estimate = fine + (fine - coarse) / 15.0;
            // Steps that straddle a narrow feature also agree with each other, so a settled estimate that
            // confirms the gradient outranks them.
            let confirms = error.max((given - estimate).abs()) <= 1e-6 * estimate.abs();
            if error < least_error || confirms {
                (expected, least_error) = (estimate, error);
            }
            if confirms {
                break;
            }
            coarse = fine;
        }
        if let Some(error) = failure.take() {
            return Err(error.into());
        }
        if expected.is_nan() {
            return Err(GradientError::NotFinite { value: expected });
        }
        let agrees = (given - expected).abs() <= 1e-6 * expected.abs() + 10.0 * least_error;
        if !agrees {
            let name =
                coordinate_name(&density.variables(), coordinate).unwrap_or_else(|| "unnamed".to_owned());
            return Err(GradientError::Wrong { coordinate, name, given, expected });
        }
    }
    Ok(())
}
