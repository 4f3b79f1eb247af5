//! The observed information, kept as axes along which it is the identity.
//!
//! A Hessian in the given coordinates loses twice the digits that the problem's conditioning demands:
//! that of a predictor offset by 1e9 is singular to working precision. Measured again along the axes
//! of the first attempt, it is nearly diagonal and loses none. So a problem that is only ill-conditioned
//! is resolved in a round or two, while the axis of a direction that is truly flat grows without end.

use nalgebra::{DMatrix, DVector, DVectorView};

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
    /// Whether the weakest axes that are not flat are as accurate as the rest.
    pub resolved: bool,
    /// The number of axes, at the end, with no curvature that rounding could not explain. Their lengths
    /// mean nothing.
    pub flat: usize,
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
            return Ok(Information { axes, stiffness, upward, resolved: inflation < TRUSTED_EXACT, flat: 0 });
        }
        let scale = |row: usize, column: usize| if row == free[column] { variances[row].sqrt() } else { 0.0 };
        let axes = DMatrix::from_fn(dim, free.len(), scale);
        let mut information = Information::along(objective, point, axes, &DVector::zeros(dim))?;
        // Its steps were chosen before the rounding was known.
        information.resolved &= information.resolution(point) < 1e-11;
        Ok(information)
    }

    /// Measures again along the axes until each is resolved or proves flat.
    pub fn refined(&self, objective: &mut Objective, point: &Point) -> Result<Self, Halt> {
        let mut current = self.clone();
        for _ in 0..REFINEMENTS {
            current = Information::along(objective, point, current.axes, &self.stiffness)?;
            current.stiffness.copy_from(&self.stiffness);
            if current.resolved {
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
        let matrix = axes.transpose() * &falls;
        let matrix = (&matrix + matrix.transpose()) / 2.0;
        // What is measured along a flat axis is noise, which must not leak into the others.
        let length = |axis: DVectorView<f64>| axis.component_mul(stiffness).norm();
        let (flat, curved): (Vec<usize>, Vec<usize>) = (0..axes.ncols()).partition(|&index| {
            let curvature = matrix[(index, index)].abs();
            matrix.column(index).amax() == 0.0 || length(axes.column(index)) > LONGEST_AXIS * curvature.sqrt()
        });
        let Whitening { transform, upward, inflation } =
            Whitening::of(&matrix.select_rows(&curved).select_columns(&curved), 1e-8);
        let whitened = axes.select_columns(&curved) * &transform;
        let resolved = inflation < TRUSTED_DIFFERENCES
            && whitened.column_iter().all(|axis| length(axis) <= LONGEST_AXIS);
        let flat = axes.select_columns(&flat);
        axes = DMatrix::from_iterator(axes.nrows(), axes.ncols(), whitened.iter().chain(&flat).copied());
        let stiffness =
            (falls.select_columns(&curved) * transform).map(|fall| fall * fall).column_sum().map(f64::sqrt);
        Ok(Information { axes, stiffness, upward, resolved, flat: flat.ncols() })
    }

    /// The same without its flat axes, along which a step would be all noise, and enormous. It is `None`
    /// if the density truly slopes along one, or the rest cannot be relied on.
    pub fn curved(&self, point: &Point) -> Option<Information> {
        let count = self.axes.ncols() - self.flat;
        let is_level =
            self.axes.columns(count, self.flat).tr_mul(&point.gradient).iter().all(|slope| slope.abs() < 0.1);
        (self.flat == 0 || (self.resolved && is_level)).then(|| Information {
            axes: self.axes.columns(0, count).into(),
            flat: 0,
            ..self.clone()
        })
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
        matrix.norm().is_finite().then_some(())?;
        let size = matrix.nrows();
        let (mut values, mut transform) = (DVector::zeros(size), DMatrix::zeros(size, size));
        // Block by block. A coordinate that has lost its effect has so vast a scale that a mere rounding
        // error in another's eigenvector would fling it away.
        for block in coupled_blocks(&matrix) {
            let part = matrix.select_rows(&block).select_columns(&block);
            let eigen = part.try_symmetric_eigen(f64::EPSILON, 100 * block.len())?;
            for (inner, &column) in block.iter().enumerate() {
                values[column] = eigen.eigenvalues[inner];
                block
                    .iter()
                    .zip(&eigen.eigenvectors.column(inner))
                    .for_each(|(&row, &share)| transform[(row, column)] = share);
            }
        }
        let floor = floor * values.amax().max(1.0);
        for (mut column, value) in transform.column_iter_mut().zip(&values) {
            column /= value.abs().max(floor).sqrt();
        }
        let mut upward: Vec<usize> = (0..values.len()).filter(|&index| values[index] < -floor).collect();
        upward.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        Some(Whitening { transform, upward, inflation: values.amax().max(1.0) / values.amin() })
    }
}

/// The groups of indices that correlations above rounding connect.
fn coupled_blocks(correlations: &DMatrix<f64>) -> Vec<Vec<usize>> {
    let (mut left, mut blocks) = ((0..correlations.nrows()).collect::<Vec<_>>(), Vec::new());
    while let Some(first) = left.pop() {
        let (mut block, mut visited) = (vec![first], 0);
        while let Some(&member) = block.get(visited) {
            block.extend(left.extract_if(.., |other| correlations[(*other, member)].abs() > 1e-13));
            visited += 1;
        }
        blocks.push(block);
    }
    blocks
}
