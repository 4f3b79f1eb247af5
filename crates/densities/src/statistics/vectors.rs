//! Statistics of vectors.

use nalgebra::{DMatrix, DVector};
use plausi_core::LayoutError;

use super::{Accumulate, Moments, Statistics};
use crate::{DataError, Domain, Numbers};

fn check_row(row: &[f64], size: usize) -> Result<(), DataError> {
    LayoutError::check_length("an observation", size, row.len())?;
    row.iter().try_for_each(|&x| DataError::check("an element of an observation", x, Domain::Real))
}

/// The weight, mean and scatter matrix of vectors.
#[derive(Clone, Debug, PartialEq)]
pub struct VectorMoments {
    elements: Vec<Moments>,
    scatter: DMatrix<f64>,
}

impl VectorMoments {
    /// No observations of this many elements.
    pub fn new(size: usize) -> Self {
        VectorMoments { elements: vec![Moments::default(); size], scatter: DMatrix::zeros(size, size) }
    }

    /// From a count, a mean, and the sample covariance, whose divisor is `count - 1`.
    pub fn from_summary(
        count: f64,
        mean: impl Numbers,
        covariance: &DMatrix<f64>,
    ) -> Result<Self, DataError> {
        let mean = mean.elements();
        LayoutError::check_length("a column of the covariance", mean.len(), covariance.nrows())?;
        check_row(covariance.as_slice(), mean.len() * mean.len())?;
        let element = |(k, &mean): (usize, &f64)| Moments::from_summary(count, mean, covariance[(k, k)]);
        let elements = mean.iter().enumerate().map(element).collect::<Result<_, _>>()?;
        Ok(VectorMoments { elements, scatter: covariance * (count - 1.0).max(0.0) })
    }

    /// The number of observations, or the sum of their weights.
    pub fn weight(&self) -> f64 {
        self.elements.first().map_or(0.0, Moments::weight)
    }

    /// The mean, if there are observations.
    pub fn mean(&self) -> Option<DVector<f64>> {
        self.elements.iter().map(Moments::mean).collect::<Option<Vec<_>>>().map(DVector::from)
    }

    /// The sum of the outer products of the distances from the mean.
    pub fn scatter(&self) -> &DMatrix<f64> {
        &self.scatter
    }

    /// Moves the means, and adds the scatter between the two groups.
    fn join(&mut self, weight: f64, other: impl Fn(usize) -> Moments) {
        let size = self.elements.len();
        if weight > 0.0 && self.weight() > 0.0 {
            let gap = DVector::from_fn(size, |k, _| self.elements[k].gap_to(&other(k)));
            self.scatter.ger(self.weight() * (weight / (self.weight() + weight)), &gap, &gap, 1.0);
        }
        (0..size).for_each(|k| self.elements[k] = self.elements[k].merged(other(k)));
    }
}

impl Statistics for VectorMoments {
    fn merge(&mut self, other: &Self) -> Result<(), DataError> {
        LayoutError::check_length("the other mean", self.elements.len(), other.elements.len())?;
        self.join(other.weight(), |k| other.elements[k]);
        self.scatter += &other.scatter;
        Ok(())
    }
}

impl<X: Numbers> Accumulate<X> for VectorMoments {
    fn accumulate(&mut self, x: X, weight: f64) -> Result<(), DataError> {
        check_row(x.elements(), self.elements.len())?;
        self.join(weight, |k| Moments::new(weight, x.elements()[k], 0.0));
        Ok(())
    }
}

/// The statistics of a linear regression. An observation is `(predictors, response)`.
///
/// They are the triangular factor of the QR decomposition of `[X y]`, updated by Givens rotations
/// (Gentleman, 1973), so `X'X` and its squared condition number never arise.
#[derive(Clone, Debug, PartialEq)]
pub struct LeastSquares {
    pub(crate) weight: f64,
    /// The transpose of that factor.
    pub(crate) lower: DMatrix<f64>,
}

impl LeastSquares {
    /// No observations of this many predictors. An intercept is a predictor that is always one.
    pub fn new(predictors: usize) -> Self {
        LeastSquares { weight: 0.0, lower: DMatrix::zeros(predictors + 1, predictors + 1) }
    }

    /// The number of observations, or the sum of their weights.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// The number of predictors.
    pub fn predictors(&self) -> usize {
        self.lower.nrows() - 1
    }

    pub(crate) fn rotate_in(&mut self, mut row: Vec<f64>) {
        for (pivot, column) in self.lower.as_mut_slice().chunks_exact_mut(row.len()).enumerate() {
            if row[pivot] != 0.0 {
                let length = column[pivot].hypot(row[pivot]);
                let (cosine, sine) = (column[pivot] / length, row[pivot] / length);
                for (kept, new) in column[pivot..].iter_mut().zip(&mut row[pivot..]) {
                    (*kept, *new) = (cosine * *kept + sine * *new, cosine * *new - sine * *kept);
                }
            }
        }
    }
}

impl Statistics for LeastSquares {
    fn merge(&mut self, other: &Self) -> Result<(), DataError> {
        LayoutError::check_length("the list of predictors", self.predictors(), other.predictors())?;
        other.lower.column_iter().for_each(|column| self.rotate_in(column.iter().copied().collect()));
        self.weight += other.weight;
        Ok(())
    }
}

impl<X: Numbers> Accumulate<(X, f64)> for LeastSquares {
    fn accumulate(&mut self, (predictors, response): (X, f64), weight: f64) -> Result<(), DataError> {
        check_row(predictors.elements(), self.predictors())?;
        DataError::check("a response", response, Domain::Real)?;
        self.rotate_in(predictors.elements().iter().chain([&response]).map(|x| x * weight.sqrt()).collect());
        self.weight += weight;
        Ok(())
    }
}
