//! What the tests share.

pub use nalgebra::{DMatrix, DVector};
pub use plausi_core::{Draws, LogDensity, Target, Variable};
use plausi_core::{Seed, check_gradient};
pub use plausi_densities::*;
pub use plausi_model::*;
use rand::RngExt;

pub const INFINITY: f64 = f64::INFINITY;

#[track_caller]
pub fn build(statements: impl FnOnce(&Builder)) -> Model {
    Model::build(statements).unwrap()
}

/// Relative to the expected value, or absolute where that is below one.
#[track_caller]
pub fn within(tolerance: f64, got: f64, expected: f64) {
    let agree = got == expected || (got - expected).abs() <= tolerance * expected.abs().max(1.0);
    assert!(agree && (expected.is_finite() || got == expected), "got {got}, expected {expected}");
}

#[track_caller]
pub fn close(got: f64, expected: f64) {
    within(1e-11, got, expected);
}

#[track_caller]
pub fn all_within(tolerance: f64, got: &[f64], expected: &[f64]) {
    assert_eq!(got.len(), expected.len());
    for (&got, &expected) in got.iter().zip(expected) {
        within(tolerance, got, expected);
    }
}

#[track_caller]
pub fn all_close(got: &[f64], expected: &[f64]) {
    all_within(1e-11, got, expected);
}

/// The value, then the gradient.
pub fn evaluate(density: &dyn LogDensity, position: &[f64]) -> Vec<f64> {
    let mut result = vec![f64::NAN; 1 + density.dim()];
    result[0] = density.value_and_gradient(position, &mut result[1..]).unwrap();
    result
}

/// One target where the parameters take these values.
#[track_caller]
pub fn at(model: &Model, target: Target, values: &[f64]) -> f64 {
    model.target(target).unwrap().value(&model.unconstrain(values).unwrap()).unwrap()
}

pub fn constrain(density: &dyn LogDensity, position: &[f64]) -> Vec<f64> {
    let mut values = Vec::new();
    density.constrain(position, &mut values).unwrap();
    values
}

/// The log likelihood of every row where the parameters take these values.
#[track_caller]
pub fn pointwise(model: &Model, values: &[f64]) -> Vec<f64> {
    let (rows, mut result) = (model.pointwise().unwrap(), Vec::new());
    rows.log_likelihoods(&model.unconstrain(values).unwrap(), 0..rows.observations(), &mut result).unwrap();
    result
}

/// Checks the likelihood row by row and in total, and then the derivatives.
#[track_caller]
pub fn has_rows(model: &Model, values: &[f64], expected: &[f64]) {
    all_close(&pointwise(model, values), expected);
    close(at(model, Target::Likelihood, values), expected.iter().sum());
    is_consistent(model, &model.unconstrain(values).unwrap());
}

/// The model equals its unoptimised twin, alone and in lanes, and its derivatives equal differences.
#[track_caller]
pub fn is_consistent(model: &Model, position: &[f64]) {
    let expected = evaluate(&model.unoptimised().unwrap(), position);
    all_within(1e-10, &evaluate(model, position), &expected);
    let (mut values, mut gradients) = ([0.0; 4], position.repeat(4));
    model.evaluator(4).evaluate(&position.repeat(4), &mut values, &mut gradients).unwrap();
    all_within(1e-10, &[&values[3..], &gradients[3 * position.len()..]].concat(), &expected);
    has_right_derivatives(model, position);
}

#[track_caller]
pub fn has_right_derivatives(density: &dyn LogDensity, position: &[f64]) {
    check_gradient(density, position).unwrap();
    let (dim, step) = (position.len(), 1e-5);
    let mut hessian = vec![f64::NAN; dim * dim];
    density.curvature().unwrap().hessian(position, &mut hessian).unwrap();
    for (coordinate, column) in hessian.chunks(dim.max(1)).enumerate() {
        let [below, above] = [-step, step].map(|shift| {
            let mut moved = position.to_vec();
            moved[coordinate] += shift;
            evaluate(density, &moved)
        });
        let slopes: Vec<f64> = (1..=dim).map(|row| (above[row] - below[row]) / (2.0 * step)).collect();
        all_within(1e-5, column, &slopes);
    }
}

pub fn sample(count: usize, seed: u64, distribution: impl Univariate) -> Vec<f64> {
    let rng = &mut Seed::from(seed).stream(&[]);
    (0..count).map(|_| distribution.draw(rng)).collect()
}

/// Uniform from -1 to 1.
pub fn noise(count: usize, seed: u64) -> Vec<f64> {
    let rng = &mut Seed::from(seed).stream(&[]);
    (0..count).map(|_| rng.random_range(-1.0..1.0)).collect()
}

pub fn normal(x: f64, location: f64, scale: f64) -> f64 {
    -0.5 * ((x - location) / scale).powi(2) - (scale * std::f64::consts::TAU.sqrt()).ln()
}

/// One draw, at which the parameters take these values.
pub fn draw_at(model: &Model, values: &[f64]) -> Draws {
    Draws::from_positions(model, 1, model.unconstrain(values).unwrap()).unwrap()
}

/// The message of a model that must be refused, which must hold each of `parts`.
#[track_caller]
pub fn refused(parts: &[&str], statements: impl FnOnce(&Builder)) -> String {
    says(Model::build(statements).unwrap_err(), parts)
}

#[track_caller]
pub fn says(message: impl ToString, parts: &[&str]) -> String {
    let message = message.to_string();
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
    message
}

pub fn matrix<const R: usize, const C: usize>(rows: [[f64; C]; R]) -> DMatrix<f64> {
    DMatrix::from_fn(R, C, |row, column| rows[row][column])
}

/// One of several statements that a test tries on the same arguments.
pub type Statement<'a, Arguments> = &'a dyn Fn(&Builder, Arguments);
