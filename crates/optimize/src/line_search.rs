//! A search along one direction for a step that meets the Wolfe conditions.
//!
//! Near an optimum the gain of a step is lost in the rounding of the value long before the slope is.
//! There the slope alone decides, as in the approximate Wolfe conditions of Hager and Zhang (2005).

use nalgebra::DVector;

use crate::objective::{Halt, Objective, Point};

const TRIALS: usize = 50;
/// The share of the gain that the first slope promises which a step must deliver.
const SUFFICIENT_GAIN: f64 = 1e-4;
/// The share of the first slope that may remain.
const REMAINING_SLOPE: f64 = 0.9;
/// A log or logit that moves further at once may land on a plateau where its gradient vanishes.
pub(crate) const LONGEST_LOG_STEP: f64 = 4.0;

pub(crate) struct LineSearch {
    /// The end of the step that was found.
    pub found: Point,
    trial: Point,
    /// What rounding is known to add to the value, beyond the usual.
    pub noise: f64,
}

/// One end of the bracket around an acceptable step.
#[derive(Clone, Copy)]
struct End {
    step: f64,
    gain: f64,
    slope: f64,
}

impl LineSearch {
    pub fn new(dim: usize) -> Self {
        let trial = Point::at(DVector::zeros(dim));
        LineSearch { found: trial.clone(), trial, noise: 0.0 }
    }

    /// Looks uphill along `direction`, trying the whole of it first. Returns whether it found a step.
    pub fn run(
        &mut self,
        objective: &mut Objective,
        from: &Point,
        direction: &DVector<f64>,
    ) -> Result<bool, Halt> {
        let first_slope = from.gradient.dot(direction);
        let longest = objective.longest_step(direction.as_slice(), LONGEST_LOG_STEP);
        let slack = from.slack() + self.noise;
        let (mut short, mut long) = (End { step: 0.0, gain: 0.0, slope: first_slope }, None);
        let mut step = longest.min(1.0);
        for trial in 0..TRIALS {
            self.trial.position.copy_from(&from.position);
            self.trial.position.axpy(step, direction, 1.0);
            objective.evaluate(&mut self.trial)?;
            let end =
                End { step, gain: self.trial.value - from.value, slope: self.trial.gradient.dot(direction) };

            objective.met_convexity |= end.gain > 1e3 * slack && end.slope > 1.001 * first_slope;
            let gains = end.gain >= SUFFICIENT_GAIN * step * first_slope && end.gain > 0.0;
            let seems_to_gain = end.gain >= -slack && end.slope >= -REMAINING_SLOPE * first_slope;
            if gains || seems_to_gain {
                std::mem::swap(&mut self.found, &mut self.trial);
                short = end;
                if end.slope <= REMAINING_SLOPE * first_slope || step >= longest {
                    return Ok(true);
                }
            } else {
                long = Some(end);
            }
            step = match long {
                Some(long) if long.step - short.step <= 1e-3 * long.step => break,
                Some(long) => between(short, long, slack, trial),
                None => {
                    let to_level = first_slope / (first_slope - end.slope).max(0.0);
                    longest.min(step * to_level.min(10f64.powi(1 + trial as i32 / 2)))
                }
            };
        }
        Ok(short.gain > 0.0)
    }
}

/// The next step to try inside a bracket. Repeated failure shrinks it ever faster, as the scale of
/// the direction may be wrong by any factor.
fn between(short: End, long: End, slack: f64, trial: usize) -> f64 {
    if short.step > 0.0 && long.step > 10.0 * short.step {
        return short.step.sqrt() * long.step.sqrt();
    }
    let (width, rise) = (long.step - short.step, long.gain - short.gain);
    let share = if rise.abs() <= slack {
        short.slope / (short.slope - long.slope)
    } else {
        0.5 * short.slope * width / (short.slope * width - rise)
    };
    let least = if short.step > 0.0 { 0.2 } else { 0.1f64.powi(1 + trial.min(6) as i32) };
    short.step + width * if share > least { share.min(0.6) } else { least }
}
