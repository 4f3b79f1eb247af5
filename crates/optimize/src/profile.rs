//! Profile-likelihood intervals: the values that a likelihood-ratio test would not reject.
//!
//! Each end is where the signed root of the deviance reaches the normal quantile. That root is nearly
//! linear in the parameter (Bates and Watts, 1988), so few refits find it.

use nalgebra::{DMatrix, DVector};
use plausi_core::{Constraint, Control, DensityError, LogDensity, Variable, delegate_density};

use crate::boundary::{Limit, at_limits};
use crate::estimate::critical_value;
use crate::layout::{blocks, logarithmic};
use crate::objective::Objective;
use crate::search::{Run, Search};
use crate::settings::Settings;
use crate::{Cause, Fit, FitError, Interval};

const REFITS: usize = 60;
const SHRINKS: usize = 10;
/// The distance in a log or logit, and otherwise in standard errors, beyond which an end is infinite.
const FARTHEST_LOG: f64 = 100.0;
const FARTHEST: f64 = 1e8;

impl Fit {
    /// The profile-likelihood interval of a scalar or an element, at the fit's level. Unlike Wald's it
    /// follows the likelihood's asymmetry, and exists on a boundary. `model` is the one that was fitted.
    pub fn profile(&self, model: &dyn LogDensity, name: &str) -> Result<Interval, FitError> {
        self.profile_with(model, name, &Control::default())
    }

    /// [`profile`](Fit::profile), with a deadline or a switch to cancel with.
    pub fn profile_with(
        &self,
        model: &dyn LogDensity,
        name: &str,
        control: &Control,
    ) -> Result<Interval, FitError> {
        let (axes, element) = (self.axes_for(model)?, self.index(name)?);
        let target = self.method.target(model);
        let own = blocks(&self.variables).find(|block| block.elements.contains(&element)).and_then(|block| {
            let offset = element - block.elements.start;
            let logarithmic = match block.constraint {
                Constraint::Free => false,
                Constraint::Lower(Some(_))
                | Constraint::Upper(Some(_))
                | Constraint::Interval(Some(_), Some(_)) => true,
                _ => return None,
            };
            Some((block.coordinates.start + offset, logarithmic))
        });
        let estimate = &self.estimates[element];
        let (origin, unit, farthest) = match own {
            Some((coordinate, false)) => (self.position[coordinate], axes.row(coordinate).norm(), FARTHEST),
            Some((coordinate, true)) => {
                let unit = Some(axes.row(coordinate).norm())
                    .filter(|&error| error > 0.0 && error < 1.0)
                    .unwrap_or(1.0);
                (self.position[coordinate], unit, FARTHEST_LOG / unit)
            }
            None => {
                (estimate.value, estimate.std_error.unwrap_or(1e-3 * estimate.value.abs().max(1.0)), FARTHEST)
            }
        };
        if !origin.is_finite() {
            return Err(Cause::Invalid(format!("`{name}` is not finite, so it cannot be profiled")).into());
        }
        let step = |error: f64| self.step * if error > 0.0 { error } else { 1.0 };
        let mut steps: Vec<f64> = axes.row_iter().map(|row| step(row.norm())).collect();
        logarithmic(&self.variables, steps.len())
            .into_iter()
            .for_each(|index| steps[index] = steps[index].min(1e-4));
        let profile =
            Profile { fit: self, model, target, control, axes, steps, element, own, origin, unit, farthest };
        let (first, second) = (profile.end(-1.0)?, profile.end(1.0)?);
        Ok(Interval { lower: first.min(second), upper: first.max(second) })
    }
}

struct Profile<'a> {
    fit: &'a Fit,
    model: &'a dyn LogDensity,
    target: &'a dyn LogDensity,
    control: &'a Control,
    axes: DMatrix<f64>,
    /// For differences in each coordinate.
    steps: Vec<f64>,
    element: usize,
    /// The coordinate that alone decides the element, if one does, and whether it is a log or logit.
    own: Option<(usize, bool)>,
    /// The estimate of that coordinate or else of the element, about its standard error, and how many
    /// of those to go at most.
    origin: f64,
    unit: f64,
    farthest: f64,
}

impl Profile<'_> {
    fn end(&self, side: f64) -> Result<f64, Cause> {
        let critical = critical_value(self.fit.level)?;
        let mut position = DVector::from_column_slice(&self.fit.position);
        // Distances in units, each with the root of its deviance less the critical value.
        let (mut inside, mut outside) = ((0.0, -critical), None::<(f64, f64)>);
        let (mut distance, mut failure, mut width) = (critical, None, self.unit);
        for refit in 0..REFITS {
            // A refit that fails may just be absurdly far out. It counts only if the end turns out to be there.
            let (reached, root) =
                match self.refit(&position, self.origin + side * distance * self.unit, width) {
                    Err(cause @ (Cause::Stalled { .. } | Cause::Budget { .. })) => {
                        failure = Some((distance, cause));
                        (position.clone(), f64::INFINITY)
                    }
                    other => other?,
                };
            let excess = root - critical;
            let closed = outside.is_some_and(|outside| outside.0 - inside.0 <= 1e-9 * outside.0);
            if let Some((_, cause)) = failure.take_if(|(failed, _)| *failed - inside.0 <= 1e-3 * *failed) {
                return Err(cause);
            } else if excess.abs() < 1e-6 || closed {
                return self.element_at(reached.as_slice());
            } else if excess < 0.0 {
                (inside, position) = ((distance, excess), reached);
                // Far out, a stiff spring would make a narrow, curved valley. Within a bracket it must not change.
                if self.own.is_none() && outside.is_none() {
                    width = width.max(0.25 * (self.element_at(position.as_slice())? - self.origin).abs());
                }
            } else {
                outside = Some((distance, excess));
            }
            distance = match outside {
                // Bisection now and then, since false position can creep up from one side.
                Some((far, excess)) if refit % 3 == 2 || excess.is_infinite() => inside.0.midpoint(far),
                Some((far, excess)) => inside.0 + (far - inside.0) * inside.1 / (inside.1 - excess),
                None if distance < self.farthest => {
                    distance * (1.01 * critical / root).clamp(if refit < 2 { 1.0 } else { 2.0 }, 3.0)
                }
                None => return self.unbounded(position.as_slice(), side),
            };
        }
        Err(Cause::Budget { evaluations: REFITS })
    }

    fn element_at(&self, position: &[f64]) -> Result<f64, Cause> {
        Ok(self.fit.place(self.model).values_at(position)?[self.element])
    }

    /// The end of the support, where the likelihood never falls far enough.
    fn unbounded(&self, position: &[f64], side: f64) -> Result<f64, Cause> {
        if let Some((coordinate, true)) = self.own {
            return self.element_at(&at_limits(position, &[Limit { coordinate, side }]));
        }
        let reached = self.element_at(position)?;
        let followed = (reached - self.origin).abs() > 0.1 * self.farthest * self.unit;
        Ok(if followed { side * f64::INFINITY } else { reached })
    }

    /// The best position with the profiled quantity at `value`, and the root of its deviance.
    fn refit(&self, from: &DVector<f64>, value: f64, width: f64) -> Result<(DVector<f64>, f64), Cause> {
        let tether = Tether { profile: self, value, width };
        let density = if self.own.is_some() { self.target } else { &tether };
        let budget = Settings::default().budget(from.len());
        let mut objective = Objective::new(density, &self.fit.variables, self.control, budget);
        let mut start = from.clone();
        if let Some((coordinate, _)) = self.own {
            // The others follow along their regression on it, or the start could be far down a ridge's side.
            let along = &self.axes * self.axes.row(coordinate).transpose();
            let slide = along.scale((value - from[coordinate]) / along[coordinate]);
            objective.held.push(coordinate);
            let mut candidates = [from.clone(), from + slide];
            let mut heights = [0.0; 2];
            for (candidate, height) in candidates.iter_mut().zip(&mut heights) {
                candidate[coordinate] = value;
                *height = objective.at(candidate.clone()).map_err(|halt| Cause::halted(halt, 0))?.value;
            }
            start = candidates[usize::from(heights[1] > heights[0])].clone();
        }
        let start = objective.at(start).map_err(|halt| Cause::halted(halt, 0))?;
        if !start.is_finite() {
            // Beyond a boundary estimate the density may overflow, though it is as high as at the estimate.
            let outward = |limit: &Limit| {
                self.own.is_some_and(|own| own.0 == limit.coordinate)
                    && (value - self.origin) * limit.side > 0.0
            };
            return Ok((
                start.position,
                if self.fit.limits.iter().any(outward) { 0.0 } else { f64::INFINITY },
            ));
        }
        let Run { point, outcome, .. } = Search::new(self.model, &mut objective, start, true).run(&[]);
        // Only the height matters here, and that is known even where the place is not.
        if let Err(cause) = outcome
            && !matches!(cause, Cause::NoFiniteOptimum { .. } | Cause::NotIdentified { .. })
        {
            // A tether's gradient is by differences, so the model's is not to blame.
            let is_ours = self.own.is_none() && matches!(cause, Cause::WrongGradient(_));
            let parameters = vec![self.fit.estimates[self.element].name.clone()];
            return Err(if is_ours { Cause::Stalled { parameters } } else { cause });
        }
        let height =
            if self.own.is_some() { point.value } else { self.target.value(point.position.as_slice())? };
        let fall = self.fit.log_density - height;
        if fall < -0.01 {
            return Err(Cause::Invalid(
                "the profile found a higher optimum than the fit's: fit again with more starts".into(),
            ));
        }
        Ok((point.position, (2.0 * fall).max(0.0).sqrt()))
    }
}

/// The density with a spring that pulls an element towards a value. Wherever the element comes to
/// rest, the rest of the position is the best for it, so the spring need not be stiff.
struct Tether<'a> {
    profile: &'a Profile<'a>,
    value: f64,
    /// Five times the stretch that costs as much as one standard error.
    width: f64,
}

impl LogDensity for Tether<'_> {
    delegate_density!(self => self.profile.model; dim);

    fn variables(&self) -> Vec<Variable> {
        self.profile.fit.variables.clone()
    }

    fn value_and_gradient(&self, position: &[f64], gradient: &mut [f64]) -> Result<f64, DensityError> {
        let (target, width) = (self.profile.target, self.width);
        let element = |position: &[f64]| self.profile.element_at(position).map_err(DensityError::new);
        let stiffness = 25.0 / (width * width);
        let here = element(position)?;
        let stretch = here - self.value;
        let value = target.value_and_gradient(position, gradient)?;
        let mut moved = position.to_vec();
        for (coordinate, partial) in gradient.iter_mut().enumerate() {
            let mut step = self.profile.steps[coordinate];
            let mut at = |x| {
                moved[coordinate] = x;
                element(&moved)
            };
            // The element may be far steeper here than at the estimate, as a ratio is near its pole.
            for _ in 0..SHRINKS {
                if (at(position[coordinate] + step)? - here).abs() <= 2.0 * self.profile.fit.step * width {
                    break;
                }
                step *= 0.1;
            }
            let (above, below) = (position[coordinate] + step, position[coordinate] - step);
            *partial -= stiffness * stretch * (at(above)? - at(below)?) / (above - below);
            moved[coordinate] = position[coordinate];
        }
        Ok(value - 0.5 * stiffness * stretch * stretch)
    }
}
