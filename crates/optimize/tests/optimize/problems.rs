//! Hand-written regressions, with or without exact Hessians.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use plausi_core::{
    Constrained, Constraint, Curvature, DensityError, Kink, L1Penalty, LogDensity, Minibatches, Pointwise,
    Seed, Variable, from_fn,
};
use plausi_optimize::{Cause, Fit, FitError};
use rand::RngExt;
use rand_distr::{Distribution, Poisson, StandardNormal};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Logistic,
    Poisson,
    /// With a standard deviation of one.
    Gaussian,
}

#[derive(Clone)]
pub struct Regression {
    pub family: Family,
    pub x: DMatrix<f64>,
    pub y: DVector<f64>,
    /// The cost that it claims for its Hessian, if it is to offer one.
    pub hessian: Option<f64>,
}

pub fn normals(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut stream = Seed(seed).stream(&[0]);
    DMatrix::from_fn(rows, columns, |_, _| stream.sample(StandardNormal))
}

pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

impl Regression {
    /// An intercept and standard normal predictors.
    pub fn simulated(family: Family, rows: usize, columns: usize, seed: u64) -> Self {
        let mut x = normals(rows, columns, seed);
        x.column_mut(0).fill(1.0);
        let mut stream = Seed(seed).stream(&[1]);
        let y =
            (&x * normals(columns, 1, seed + 1000).column(0) / (columns as f64).sqrt()).map(
                |eta| match family {
                    Family::Logistic => f64::from(stream.random_bool(sigmoid(eta))),
                    Family::Poisson => Poisson::new(eta.exp()).unwrap().sample(&mut stream),
                    Family::Gaussian => eta + stream.sample::<f64, _>(StandardNormal),
                },
            );
        Regression { family, x, y, hessian: None }
    }

    /// With an intercept.
    pub fn of(family: Family, y: &[f64], predictors: &[&[f64]]) -> Self {
        let element = |row: usize, column: usize| if column == 0 { 1.0 } else { predictors[column - 1][row] };
        let x = DMatrix::from_fn(y.len(), predictors.len() + 1, element);
        Regression { family, x, y: DVector::from_column_slice(y), hessian: None }
    }

    /// Without a Hessian, with a cheap one, and with a dear one, as each takes another route.
    /// Those with a Hessian also like several positions at once.
    pub fn variants(&self) -> [Regression; 3] {
        [None, Some(1.0), Some(30.0)].map(|hessian| Regression { hessian, ..self.clone() })
    }

    /// Each row's log likelihood, and its first and negated second derivative in the predictor.
    pub fn terms(&self, position: &[f64]) -> [DVector<f64>; 3] {
        let eta = &self.x * DVector::from_column_slice(position);
        let terms = |eta: f64, y: f64| match self.family {
            Family::Logistic => {
                let (sign, margin) = (2.0 * y - 1.0, (2.0 * y - 1.0) * eta);
                let value = margin.min(0.0) - (-margin.abs()).exp().ln_1p();
                [value, sign * sigmoid(-margin), sigmoid(eta) * sigmoid(-eta)]
            }
            Family::Poisson => [y * eta - eta.exp(), y - eta.exp(), eta.exp()],
            Family::Gaussian => [-0.5 * (y - eta).powi(2), y - eta, 1.0],
        };
        [0, 1, 2].map(|order| eta.zip_map(&self.y, |eta, y| terms(eta, y)[order]))
    }

    pub fn information(&self, position: &[f64]) -> DMatrix<f64> {
        let [_, _, weights] = self.terms(position);
        let weighted = DMatrix::from_fn(self.x.nrows(), self.x.ncols(), |i, j| self.x[(i, j)] * weights[i]);
        self.x.transpose() * weighted
    }

    /// Estimates and standard errors by textbook Newton steps, for tame data only.
    pub fn textbook(&self) -> (DVector<f64>, DVector<f64>) {
        let mut beta = DVector::zeros(self.x.ncols());
        let covariance = |beta: &DVector<f64>| self.information(beta.as_slice()).try_inverse().unwrap();
        for _ in 0..60 {
            beta += covariance(&beta) * self.x.tr_mul(&self.terms(beta.as_slice())[1]);
        }
        let errors = covariance(&beta).diagonal().map(f64::sqrt);
        (beta, errors)
    }
}

impl LogDensity for Regression {
    fn dim(&self) -> usize {
        self.x.ncols()
    }

    fn value_and_gradient(&self, position: &[f64], gradient: &mut [f64]) -> Result<f64, DensityError> {
        let [values, scores, _] = self.terms(position);
        gradient.copy_from_slice(self.x.tr_mul(&scores).as_slice());
        Ok(values.sum())
    }

    fn preferred_width(&self, available: usize) -> usize {
        if self.hessian.is_some() { available } else { 1 }
    }

    fn curvature(&self) -> Option<&dyn Curvature> {
        self.hessian.map(|_| self as _)
    }

    fn pointwise(&self) -> Option<&dyn Pointwise> {
        Some(self)
    }

    fn minibatches(&self) -> Option<&dyn Minibatches> {
        Some(self)
    }
}

impl Curvature for Regression {
    fn hessian_products(
        &self,
        position: &[f64],
        directions: &[f64],
        products: &mut [f64],
    ) -> Result<(), DensityError> {
        let directions = DMatrix::from_column_slice(self.dim(), directions.len() / self.dim(), directions);
        products.copy_from_slice((-self.information(position) * directions).as_slice());
        Ok(())
    }

    fn hessian_cost(&self) -> f64 {
        self.hessian.unwrap()
    }
}

impl Pointwise for Regression {
    fn observations(&self) -> usize {
        self.y.len()
    }

    fn log_likelihoods(
        &self,
        positions: &[f64],
        rows: Range<usize>,
        values: &mut Vec<f64>,
    ) -> Result<(), DensityError> {
        positions
            .chunks(self.dim())
            .for_each(|position| values.extend(&self.terms(position)[0].as_slice()[rows.clone()]));
        Ok(())
    }
}

impl Minibatches for Regression {
    fn rows(&self) -> usize {
        self.y.len()
    }

    fn estimate(&self, position: &[f64], batch: &[usize], gradient: &mut [f64]) -> Result<f64, DensityError> {
        let part = Regression { x: self.x.select_rows(batch), y: self.y.select_rows(batch), ..*self };
        let (value, scale) =
            (part.value_and_gradient(position, gradient)?, self.y.len() as f64 / batch.len() as f64);
        gradient.iter_mut().for_each(|partial| *partial *= scale);
        Ok(value * scale)
    }
}

/// A smooth density less `weight * |x|` for each of some coordinates.
pub struct Penalised<D> {
    pub smooth: D,
    pub kinks: Vec<Kink>,
}

impl<D: LogDensity> Penalised<D> {
    pub fn new(smooth: D, coordinates: Range<usize>, weight: f64) -> Self {
        Penalised {
            smooth,
            kinks: coordinates.map(|coordinate| Kink { coordinate, centre: 0.0, weight }).collect(),
        }
    }
}

impl<D: LogDensity> LogDensity for Penalised<D> {
    plausi_core::delegate_density!(self => self.smooth; dim, variables, constrain, unconstrain);

    fn value_and_gradient(&self, position: &[f64], gradient: &mut [f64]) -> Result<f64, DensityError> {
        let mut value = self.smooth.value_and_gradient(position, gradient)?;
        for kink in &self.kinks {
            value -= kink.weight * (position[kink.coordinate] - kink.centre).abs();
            gradient[kink.coordinate] -= kink.weight.copysign(position[kink.coordinate] - kink.centre);
        }
        Ok(value)
    }

    fn l1_penalty(&self) -> Option<&dyn L1Penalty> {
        Some(self)
    }
}

impl<D: LogDensity> L1Penalty for Penalised<D> {
    fn smooth(&self) -> &dyn LogDensity {
        &self.smooth
    }

    fn kinks(&self) -> &[Kink] {
        &self.kinks
    }
}

pub fn positive(name: &str) -> Variable {
    Variable::scalar(name).constrained(Constraint::Lower(0.0))
}

pub fn probability(name: &str) -> Variable {
    Variable::scalar(name).constrained(Constraint::Interval(0.0, 1.0))
}

/// A closure of named, constrained values as a density.
pub fn named<const N: usize>(
    variables: [Variable; N],
    function: impl Fn(&[f64], &mut [f64]) -> f64 + Send + Sync,
) -> impl LogDensity {
    let size = variables.iter().map(|variable| variable.shape.size()).sum();
    Constrained::new(from_fn(size, function), variables).unwrap()
}

/// The log of `p^heads (1 - p)^tails`.
pub fn coin(heads: f64, tails: f64) -> impl LogDensity {
    named([probability("p")], move |p, gradient| {
        gradient[0] = heads / p[0] - tails / (1.0 - p[0]);
        heads * p[0].ln() + tails * (-p[0]).ln_1p()
    })
}

/// A linear regression with coefficients `beta` and an unknown `sigma`.
pub fn linear(data: Regression) -> impl LogDensity {
    let (rows, columns) = data.x.shape();
    named([Variable::vector("beta", columns), positive("sigma")], move |values, gradient| {
        let (sigma, value) =
            (values[columns], data.value_and_gradient(&values[..columns], &mut gradient[..columns]).unwrap());
        gradient[..columns].iter_mut().for_each(|partial| *partial /= sigma * sigma);
        gradient[columns] = (-2.0 * value / (sigma * sigma) - rows as f64) / sigma;
        value / (sigma * sigma) - rows as f64 * sigma.ln()
    })
}

#[track_caller]
pub fn assert_close(got: f64, expected: f64, relative: f64) {
    assert!((got - expected).abs() <= relative * expected.abs(), "got {got}, expected {expected}");
}

#[track_caller]
pub fn cause(result: Result<Fit, FitError>) -> Cause {
    match result {
        Ok(fit) => panic!("expected an error, and got\n{fit}"),
        Err(error) => error.cause,
    }
}
