//! The observed information, kept as axes along which it is the identity.
//!
//! A Hessian in the given coordinates loses twice the digits that the problem's conditioning demands:
//! that of a predictor offset by 1e9 is singular to working precision. Measured again along the axes
//! of the first attempt, it is nearly diagonal and loses none. So a problem that is only ill-conditioned
//! is resolved in a round or two, while the axis of a direction that is truly flat grows without end.

use nalgebra::{DMatrix, DVector};

use crate::differences::{self, LONGEST_AXIS};
use crate::objective::{Halt, Objective, Point};

/// The most coordinates for which a whole Hessian is formed.
pub(crate) const MOST_COORDINATES: usize = 2000;
const REFINEMENTS: usize = 5;
/// The variance inflation up to which an exact matrix, and one from differences, keeps seven digits.
const TRUSTED_EXACT: f64 = 1e8;
const TRUSTED_DIFFERENCES: f64 = 1e2;

#[derive(Clone, Debug)]
pub(crate) struct Information {
    /// One column for each free coordinate. At a maximum, its product with its transpose is the
    /// covariance. Elsewhere that is the inverse of the Hessian with all its eigenvalues made positive.
    pub axes: DMatrix<f64>,
    /// For each coordinate, the inverse of its standard deviation given the others.
    pub stiffness: DVector<f64>,
    /// The axes along which the density curves upwards, the most sharply first.
    pub upward: Vec<usize>,
    /// Whether the weakest axes are as accurate as the rest.
    pub resolved: bool,
    /// Whether some axis has no curvature that rounding could not explain.
    pub flat: bool,
}

impl Information {
    /// From the exact Hessian, or else from differences that begin at the scale of `variances`.
    pub fn measure(objective: &mut Objective, point: &Point, variances: &DVector<f64>) -> Result<Self, Halt> {
        let (free, dim) = (objective.free(), point.position.len());
        objective.hessians += 1;
        if let Some(matrix) = exact(objective, point, &free)? {
            let (mut axes, mut stiffness) = (DMatrix::zeros(dim, free.len()), DVector::zeros(dim));
            let Whitening { transform, upward, inflation } = Whitening::of(&matrix, 1e-10);
            for (index, &coordinate) in free.iter().enumerate() {
                axes.set_row(coordinate, &transform.row(index));
                stiffness[coordinate] = matrix[(index, index)].abs().sqrt();
            }
            return Ok(Information {
                axes,
                stiffness,
                upward,
                resolved: inflation < TRUSTED_EXACT,
                flat: false,
            });
        }
        let scale = |row: usize, column: usize| if row == free[column] { variances[row].sqrt() } else { 0.0 };
        let axes = DMatrix::from_fn(dim, free.len(), scale);
        Information::along(objective, point, axes, &DVector::zeros(dim))
    }

    /// Measures again along the axes until they are resolved, or one proves flat.
    pub fn refined(&self, objective: &mut Objective, point: &Point) -> Result<Self, Halt> {
        let mut current = self.clone();
        for _ in 0..REFINEMENTS {
            current = Information::along(objective, point, current.axes, &self.stiffness)?;
            current.stiffness.copy_from(&self.stiffness);
            if current.resolved || current.flat {
                break;
            }
        }
        Ok(current)
    }

    fn along(
        objective: &mut Objective,
        point: &Point,
        mut axes: DMatrix<f64>,
        stiffness: &DVector<f64>,
    ) -> Result<Self, Halt> {
        let mut falls = axes.clone();
        for index in 0..axes.ncols() {
            let (axis, fall) = differences::across(objective, point, axes.column(index).into(), stiffness)?;
            axes.set_column(index, &axis);
            falls.set_column(index, &fall);
        }
        let mut matrix = axes.transpose() * &falls;
        matrix = (&matrix + matrix.transpose()) / 2.0;
        // What is measured along a flat axis is noise, which must not leak into the others.
        let length = |axes: &DMatrix<f64>, index| axes.column(index).component_mul(stiffness).norm();
        let mut flat = false;
        for index in 0..axes.ncols() {
            let curvature = matrix[(index, index)].abs();
            if matrix.column(index).amax() == 0.0 || length(&axes, index) > LONGEST_AXIS * curvature.sqrt() {
                matrix.row_mut(index).fill(0.0);
                matrix.column_mut(index).fill(0.0);
                (matrix[(index, index)], flat) = (1.0, true);
            }
        }
        let Whitening { transform, upward, inflation } = Whitening::of(&matrix, 1e-8);
        let axes = axes * &transform;
        flat |= (0..axes.ncols()).any(|index| length(&axes, index) > LONGEST_AXIS);
        let stiffness = (falls * transform).map(|fall| fall * fall).column_sum().map(f64::sqrt);
        Ok(Information { axes, stiffness, upward, resolved: inflation < TRUSTED_DIFFERENCES && !flat, flat })
    }

    /// The length of Newton's step, in standard deviations.
    pub fn distance(&self, point: &Point) -> f64 {
        self.axes.tr_mul(&point.gradient).norm()
    }

    pub fn newton_step(&self, point: &Point) -> DVector<f64> {
        &self.axes * self.axes.tr_mul(&point.gradient)
    }

    pub fn resolution(&self, point: &Point) -> f64 {
        differences::resolution(&point.position, &self.stiffness).norm()
    }
}

/// The negated Hessian among the `free` coordinates, if the density has a finite one.
fn exact(objective: &Objective, point: &Point, free: &[usize]) -> Result<Option<DMatrix<f64>>, Halt> {
    let Some(curvature) = objective.density.curvature().filter(|_| !free.is_empty()) else { return Ok(None) };
    objective.control.check()?;
    let mut columns = DMatrix::zeros(point.position.len(), free.len());
    if columns.is_square() {
        curvature.hessian(point.position.as_slice(), columns.as_mut_slice())?;
    } else {
        curvature.hessian_columns(point.position.as_slice(), free, columns.as_mut_slice())?;
        columns = columns.select_rows(free);
    }
    Ok(columns.iter().all(|element| element.is_finite()).then(|| -columns))
}

/// A change of basis that turns a symmetric matrix into a diagonal of ones and minus ones.
struct Whitening {
    transform: DMatrix<f64>,
    upward: Vec<usize>,
    /// The factor by which the matrix's errors grow in its inverse.
    inflation: f64,
}

impl Whitening {
    /// Eigenvalues of the correlation form that are below `floor` in size count as that.
    fn of(matrix: &DMatrix<f64>, floor: f64) -> Whitening {
        let size = matrix.nrows();
        let scales = matrix
            .diagonal()
            .map(|element| if element.is_normal() { element.abs().sqrt().recip() } else { 1.0 });
        let scaled =
            DMatrix::from_fn(size, size, |row, column| matrix[(row, column)] * scales[row] * scales[column]);
        let mut whitening = Whitening::by_cholesky(scaled.clone())
            .filter(|whitening| whitening.inflation * floor < 1.0)
            .or_else(|| Whitening::by_eigenvectors(scaled, floor))
            .unwrap_or_else(|| Whitening {
                transform: DMatrix::identity(size, size),
                upward: Vec::new(),
                inflation: f64::INFINITY,
            });
        whitening.transform.column_iter_mut().for_each(|mut column| column.component_mul_assign(&scales));
        whitening
    }

    fn by_cholesky(matrix: DMatrix<f64>) -> Option<Whitening> {
        let mut inverse = DMatrix::identity(matrix.nrows(), matrix.nrows());
        matrix.cholesky()?.l_dirty().solve_lower_triangular_mut(&mut inverse).then_some(())?;
        let inflation = inverse.column_iter().map(|column| column.norm_squared()).fold(1.0, f64::max);
        Some(Whitening { transform: inverse.transpose(), upward: Vec::new(), inflation })
    }

    fn by_eigenvectors(matrix: DMatrix<f64>, floor: f64) -> Option<Whitening> {
        let sweeps = 100 * matrix.nrows();
        let finite = Some(matrix).filter(|matrix| matrix.norm().is_finite())?;
        let eigen = finite.try_symmetric_eigen(f64::EPSILON, sweeps)?;
        let (values, mut transform) = (eigen.eigenvalues, eigen.eigenvectors);
        let floor = floor * values.amax().max(1.0);
        for (mut column, value) in transform.column_iter_mut().zip(&values) {
            column /= value.abs().max(floor).sqrt();
        }
        let mut upward: Vec<usize> = (0..values.len()).filter(|&index| values[index] < -floor).collect();
        upward.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        Some(Whitening { transform, upward, inflation: values.amax().max(1.0) / values.amin() })
    }
}
