//! A density as a search sees it: counted, budgeted, and with some coordinates held still.

use nalgebra::DVector;
use plausi_core::{Control, DensityError, Evaluator, Interruption, Kink, LogDensity, Variable, screen};

use crate::layout;

/// A position with its log density and gradient.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub position: DVector<f64>,
    pub value: f64,
    pub gradient: DVector<f64>,
}

impl Point {
    /// A point that has not been evaluated.
    pub fn at(position: DVector<f64>) -> Point {
        Point { value: f64::NEG_INFINITY, gradient: DVector::zeros(position.len()), position }
    }

    pub fn is_finite(&self) -> bool {
        self.value.is_finite()
    }

    /// A difference from this value that may be rounding, and is too small to matter to any inference.
    pub fn slack(&self) -> f64 {
        1e-6 + 1e-12 * self.value.abs()
    }
}

/// Why no further evaluation can be had.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Halt {
    #[error("the evaluations are spent")]
    Budget,
    #[error(transparent)]
    Interrupted(#[from] Interruption),
    #[error(transparent)]
    Density(#[from] DensityError),
}

pub(crate) struct Objective<'a> {
    pub density: &'a dyn LogDensity,
    pub variables: &'a [Variable],
    pub control: &'a Control,
    evaluator: Box<dyn Evaluator + Send + 'a>,
    pair_evaluator: Option<Box<dyn Evaluator + Send + 'a>>,
    /// A point to evaluate in one pass with the next, and where it is then put.
    pub passenger: Option<Point>,
    pub delivered: Option<Point>,
    /// The coordinates that are logs or logits.
    pub logarithmic: Vec<usize>,
    /// The coordinates that stay where they are. Their partials read as zero.
    pub held: Vec<usize>,
    /// Penalties to subtract. Each keeps to one side of its kink, which the sign of its weight tells.
    pub tilt: Vec<Kink>,
    pub evaluations: usize,
    pub hessians: usize,
    pub budget: usize,
    /// Whether the density has been seen to curve upwards anywhere.
    pub met_convexity: bool,
}

impl<'a> Objective<'a> {
    pub fn new(
        density: &'a dyn LogDensity,
        variables: &'a [Variable],
        control: &'a Control,
        budget: usize,
    ) -> Self {
        Objective {
            density,
            variables,
            control,
            evaluator: density.evaluator(1),
            pair_evaluator: None,
            passenger: None,
            delivered: None,
            logarithmic: layout::logarithmic(variables, density.dim()),
            held: Vec::new(),
            tilt: Vec::new(),
            evaluations: 0,
            hessians: 0,
            met_convexity: false,
            budget,
        }
    }

    /// Fills in the value and gradient at the point's position.
    pub fn evaluate(&mut self, point: &mut Point) -> Result<(), Halt> {
        self.control.check()?;
        if self.evaluations >= self.budget {
            return Err(Halt::Budget);
        }
        self.evaluations += 1;
        if let Some(mut passenger) = self.passenger.take().filter(|_| self.evaluations < self.budget) {
            self.evaluations += 1;
            let positions = [point.position.as_slice(), passenger.position.as_slice()].concat();
            let (mut values, mut gradients) = ([0.0; 2], vec![0.0; positions.len()]);
            let evaluator = self.pair_evaluator.get_or_insert_with(|| self.density.evaluator(2));
            evaluator.evaluate(&positions, &mut values, &mut gradients)?;
            let (first, second) = gradients.split_at(point.position.len());
            point.gradient.copy_from_slice(first);
            passenger.gradient.copy_from_slice(second);
            self.complete(point, values[0]);
            self.complete(&mut passenger, values[1]);
            self.delivered = Some(passenger);
        } else {
            let value = self
                .evaluator
                .value_and_gradient(point.position.as_slice(), point.gradient.as_mut_slice())?;
            self.complete(point, value);
        }
        Ok(())
    }

    /// Turns the density's own value and gradient into the objective's.
    fn complete(&self, point: &mut Point, mut value: f64) {
        let (position, gradient) = (point.position.as_slice(), point.gradient.as_mut_slice());
        for &Kink { coordinate, centre, weight } in &self.tilt {
            value -= weight * (position[coordinate] - centre);
            gradient[coordinate] -= weight;
        }
        self.held.iter().for_each(|&coordinate| gradient[coordinate] = 0.0);
        point.value = screen(screen(value, gradient), position);
    }

    pub fn at(&mut self, position: DVector<f64>) -> Result<Point, Halt> {
        let mut point = Point::at(position);
        self.evaluate(&mut point)?;
        Ok(point)
    }

    /// The point `length` along `direction`.
    pub fn along(&mut self, from: &Point, direction: &DVector<f64>, length: f64) -> Result<Point, Halt> {
        self.at(&from.position + direction * length)
    }

    /// The point that differs from another in one coordinate.
    pub fn shifted(&mut self, from: &Point, coordinate: usize, shift: f64) -> Result<Point, Halt> {
        let mut position = from.position.clone();
        position[coordinate] += shift;
        self.at(position)
    }

    /// About how many gradients a Hessian costs.
    pub fn hessian_cost(&self) -> f64 {
        let dim = self.density.dim() as f64;
        self.density.curvature().map_or(2.0 * dim, |curvature| curvature.hessian_cost())
    }

    /// The names of the parameters that sorted `coordinates` belong to.
    pub fn names(&self, coordinates: &[usize]) -> Vec<String> {
        layout::names(self.variables, coordinates)
    }

    /// The coordinates that are not held, in order.
    pub fn free(&self) -> Vec<usize> {
        let mut free = vec![true; self.density.dim()];
        self.held.iter().for_each(|&coordinate| free[coordinate] = false);
        (0..free.len()).filter(|&coordinate| free[coordinate]).collect()
    }

    /// The longest step along `direction` that changes no log or logit by more than `change`.
    pub fn longest_step(&self, direction: &[f64], change: f64) -> f64 {
        change / self.logarithmic.iter().fold(0.0, |most, &coordinate| direction[coordinate].abs().max(most))
    }
}
