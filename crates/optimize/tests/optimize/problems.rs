//! Hand-written regressions, with or without exact Hessians.

use nalgebra::{DMatrix, DVector};
use plausi_core::{DensityError, LogDensity, Seed};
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
        Regression { family, x, y }
    }

    /// Each row's log likelihood, and its first and negated second derivative in the predictor.
    pub fn rows(&self, position: &[f64]) -> [DVector<f64>; 3] {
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
        let [_, _, weights] = self.rows(position);
        let weighted = DMatrix::from_fn(self.x.nrows(), self.x.ncols(), |i, j| self.x[(i, j)] * weights[i]);
        self.x.transpose() * weighted
    }

    /// Estimates and standard errors by textbook Newton steps, for tame data only.
    pub fn textbook(&self) -> (DVector<f64>, DVector<f64>) {
        let mut beta = DVector::zeros(self.x.ncols());
        let covariance = |beta: &DVector<f64>| self.information(beta.as_slice()).try_inverse().unwrap();
        for _ in 0..60 {
            beta += covariance(&beta) * self.x.tr_mul(&self.rows(beta.as_slice())[1]);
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
        let [values, scores, _] = self.rows(position);
        gradient.copy_from_slice(self.x.tr_mul(&scores).as_slice());
        Ok(values.sum())
    }
}
