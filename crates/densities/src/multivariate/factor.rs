//! A positive definite matrix, held as its Cholesky factor and that factor's inverse.

use nalgebra::{DMatrix, DVector};
use plausi_math::{Argument, Shape};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::error::{Named, SLACK};
use crate::{Domain, ParameterError, Spread};

/// The default is empty, and stands in where the matrix is an expression.
#[derive(Clone, Debug, Default)]
pub(super) struct Factor {
    pub lower: DMatrix<f64>,
    /// The inverse of `lower`.
    pub whitener: DMatrix<f64>,
    /// The log determinant of `lower`.
    pub log_det: f64,
}

fn invert_lower(lower: &DMatrix<f64>) -> Option<DMatrix<f64>> {
    let inverse = lower.solve_lower_triangular(&DMatrix::identity(lower.nrows(), lower.nrows()))?;
    inverse.iter().all(|element| element.is_finite()).then_some(inverse)
}

fn is_symmetric(matrix: &DMatrix<f64>) -> bool {
    let scale = matrix.diagonal().map(|element| element.abs().sqrt());
    let agrees = |i: usize, j: usize| (matrix[(i, j)] - matrix[(j, i)]).abs() <= SLACK * scale[i] * scale[j];
    (0..matrix.nrows()).all(|i| (0..=i).all(|j| agrees(i, j)))
}

impl Factor {
    /// From a lower triangular matrix with a positive diagonal.
    pub(super) fn of_cholesky(lower: DMatrix<f64>) -> Option<Self> {
        let log_det: f64 = lower.diagonal().map(f64::ln).sum();
        let whitener =
            invert_lower(&lower).filter(|_| log_det.is_finite() && lower == lower.lower_triangle())?;
        Some(Factor { lower, whitener, log_det })
    }

    /// From a symmetric, positive definite matrix.
    pub(super) fn of_covariance(matrix: DMatrix<f64>) -> Option<Self> {
        Self::of_cholesky(Some(matrix).filter(is_symmetric)?.cholesky()?.unpack())
    }

    fn of_precision(mut matrix: DMatrix<f64>) -> Option<Self> {
        // With rows and columns reversed, the factor's transpose is the whitener, reversed.
        matrix.as_mut_slice().reverse();
        let reversed = Self::of_covariance(matrix)?;
        let [mut whitener, mut lower] = [reversed.lower.transpose(), reversed.whitener.transpose()];
        whitener.as_mut_slice().reverse();
        lower.as_mut_slice().reverse();
        Some(Factor { lower, whitener, log_det: -reversed.log_det })
    }

    /// Validates and factorises a matrix, if it is numbers. `plain` is what a covariance is called.
    pub(super) fn checked(plain: Named, spread: &Spread<impl Argument>) -> Result<Self, ParameterError> {
        const DEFINITE: &str = "be symmetric and positive definite";
        let (name, matrix, factorise, requirement): (_, _, fn(_) -> _, _) = match spread {
            Spread::Covariance(matrix) => (plain.1, matrix, Self::of_covariance, DEFINITE),
            Spread::Precision(matrix) => ("precision", matrix, Self::of_precision, DEFINITE),
            Spread::Cholesky(matrix) => (
                "Cholesky factor",
                matrix,
                Self::of_cholesky,
                "be lower triangular, with a positive diagonal",
            ),
        };
        let named = Named(plain.0, name);
        match matrix.numbers() {
            None => Ok(Factor::default()),
            Some((Shape::Matrix(rows @ 1.., columns), elements)) if rows == columns => {
                named.each_in(elements, Domain::Real)?;
                factorise(DMatrix::from_column_slice(rows, rows, elements)).ok_or(named.unmet(requirement))
            }
            Some((got, _)) => Err(named.misshapen(got, "a square matrix that is not empty")),
        }
    }

    /// Validates a mean, which may be one number for every element, and returns it if it is known.
    pub(super) fn centre(
        &self,
        named: Named,
        centre: &impl Argument,
    ) -> Result<DVector<f64>, ParameterError> {
        named.within(centre, Domain::Real)?;
        match centre.numbers() {
            Some((Shape::Scalar, &[value])) => Ok(DVector::repeat(self.size(), value)),
            Some((_, values)) if self.size() > 0 => {
                named.length(values.len(), self.size())?;
                Ok(DVector::from_column_slice(values))
            }
            _ => Ok(DVector::zeros(0)),
        }
    }

    pub(super) fn size(&self) -> usize {
        self.lower.nrows()
    }

    pub(super) fn covariance(&self) -> DMatrix<f64> {
        &self.lower * self.lower.transpose()
    }

    pub(super) fn precision(&self) -> DMatrix<f64> {
        self.whitener.transpose() * &self.whitener
    }

    /// The squared Mahalanobis distance of `x` from `centre`.
    pub(super) fn squared_distance(&self, centre: &DVector<f64>, x: &[f64]) -> f64 {
        infinite_unless_nan((&self.whitener * (DVector::from_column_slice(x) - centre)).norm_squared(), x)
    }

    /// The same for many, by matrix products on blocks that stay in the cache.
    pub(super) fn squared_distances(&self, centre: &DVector<f64>, values: &[f64], results: &mut [f64]) {
        const BLOCK: usize = 256;
        for (values, results) in values.chunks(BLOCK * self.size()).zip(results.chunks_mut(BLOCK)) {
            let mut centred = DMatrix::from_column_slice(self.size(), results.len(), values);
            centred.column_iter_mut().for_each(|mut column| column -= centre);
            let whitened = &self.whitener * centred;
            for ((result, column), x) in
                results.iter_mut().zip(whitened.column_iter()).zip(values.chunks(self.size()))
            {
                *result = infinite_unless_nan(column.norm_squared(), x);
            }
        }
    }

    /// The precision times `x - centre`.
    pub(super) fn pull(&self, centre: &DVector<f64>, x: &[f64]) -> DMatrix<f64> {
        let offset = super::column(x.iter().zip(centre).map(|(x, centre)| x - centre));
        self.whitener.tr_mul(&(&self.whitener * offset))
    }

    /// Turns a symmetric derivative in the covariance into one in the form that the matrix came in.
    pub(super) fn restate<S>(&self, spread: &Spread<S>, in_covariance: DMatrix<f64>) -> DMatrix<f64> {
        match spread {
            Spread::Covariance(_) => in_covariance,
            Spread::Precision(_) => -self.covariance() * in_covariance * self.covariance(),
            Spread::Cholesky(_) => (in_covariance * &self.lower * 2.0).lower_triangle(),
        }
    }

    /// A normal draw with this covariance, around zero.
    pub(super) fn noise<G: Rng + ?Sized>(&self, rng: &mut G) -> DVector<f64> {
        &self.lower * DVector::<f64>::from_fn(self.size(), |_, _| rng.sample(StandardNormal))
    }
}

/// An infinite element of `x` makes NaN in a product with the zeros of a factor.
fn infinite_unless_nan(squared_distance: f64, x: &[f64]) -> f64 {
    if squared_distance.is_nan() { -super::outside(x) } else { squared_distance }
}

/// The derivative in a centre that may be one number for every element.
pub(super) fn in_centre(centre: &impl Argument, by_element: DMatrix<f64>) -> DMatrix<f64> {
    if crate::plumbing::scalar(centre).is_some() { super::column([by_element.sum()]) } else { by_element }
}
