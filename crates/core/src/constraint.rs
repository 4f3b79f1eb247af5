//! Smooth one-to-one maps from all of R^n onto a parameter's support, with their log Jacobians.
//!
//! Each forward map is written once over [`Real`], so a model records it and a hand-written density
//! differentiates it. The correlation factor is built from canonical partial correlations
//! (Lewandowski, Kurowicka and Joe, 2009).

use std::f64::consts::LN_2;
use std::fmt;

use plausi_math::{Real, Shape};

/// The support of a parameter. `B` is the type of a bound.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Constraint<B = f64> {
    /// Any real number.
    Free,
    /// Each element above a bound.
    Lower(B),
    /// Each element below a bound.
    Upper(B),
    /// Each element between two bounds.
    Interval(B, B),
    /// An increasing vector.
    Ordered,
    /// An increasing vector of positive numbers.
    PositiveOrdered,
    /// A positive vector that sums to one. Its density is over all elements but the last.
    Simplex,
    /// A vector that sums to zero. Its density is over all elements but the last.
    SumToZero,
    /// The lower Cholesky factor of a correlation matrix. Its density is over the strict lower triangle.
    CholeskyCorrelation,
    /// The lower Cholesky factor of a covariance matrix. Its density is over the lower triangle.
    CholeskyCovariance,
    /// A correlation matrix. Its density is over the strict lower triangle.
    Correlation,
    /// A covariance matrix. Its density is over the lower triangle.
    Covariance,
}

use Constraint::*;

impl<B> Constraint<B> {
    /// The same constraint, with each bound converted.
    pub fn map<C>(self, mut convert: impl FnMut(B) -> C) -> Constraint<C> {
        match self {
            Free => Free,
            Lower(bound) => Lower(convert(bound)),
            Upper(bound) => Upper(convert(bound)),
            Interval(lower, upper) => Interval(convert(lower), convert(upper)),
            Ordered => Ordered,
            PositiveOrdered => PositiveOrdered,
            Simplex => Simplex,
            SumToZero => SumToZero,
            CholeskyCorrelation => CholeskyCorrelation,
            CholeskyCovariance => CholeskyCovariance,
            Correlation => Correlation,
            Covariance => Covariance,
        }
    }

    /// Whether each element is constrained on its own.
    pub fn is_elementwise(&self) -> bool {
        matches!(self, Free | Lower(_) | Upper(_) | Interval(..))
    }

    /// Whether a value of this shape can be so constrained.
    pub fn fits(&self, shape: Shape) -> bool {
        match (self, shape) {
            (Ordered | PositiveOrdered, _) => matches!(shape, Shape::Vector(_)),
            (Simplex | SumToZero, _) => matches!(shape, Shape::Vector(1..)),
            (_, Shape::Matrix(rows @ 1.., columns)) if rows == columns => true,
            _ => self.is_elementwise(),
        }
    }

    /// The number of unconstrained coordinates behind a value of this shape.
    pub fn free_size(&self, shape: Shape) -> usize {
        let (size, rows) = (shape.size(), shape.extents().0);
        match self {
            Simplex | SumToZero => size.saturating_sub(1),
            CholeskyCorrelation | Correlation => size.saturating_sub(rows) / 2,
            CholeskyCovariance | Covariance => size.saturating_add(rows) / 2,
            _ => size,
        }
    }
}

impl<R: Real> Constraint<R> {
    /// Maps the `free` coordinates to `values`, and returns the log Jacobian.
    ///
    /// # Panics
    /// Unless `values` has a shape that [`fits`](Constraint::fits), and `free` its
    /// [`free_size`](Constraint::free_size).
    pub fn constrain(&self, free: &[R], values: &mut [R]) -> R {
        let mut log_jacobian = R::splat(0.0);
        match *self {
            Free | Lower(_) | Upper(_) | Interval(..) => {
                for (value, &x) in values.iter_mut().zip(free) {
                    let (image, term) = self.bounded(x);
                    *value = image;
                    log_jacobian += term;
                }
            }
            Ordered | PositiveOrdered => {
                for (index, &x) in free.iter().enumerate() {
                    let step = match (index, self) {
                        (0, Ordered) => Free,
                        (0, _) => Lower(R::splat(0.0)),
                        _ => Lower(values[index - 1]),
                    };
                    log_jacobian += step.constrain(&[x], &mut values[index..=index]);
                }
            }
            Simplex => {
                // Stick-breaking, in logs. The shift puts the origin at the uniform vector.
                let mut log_stick = R::splat(0.0);
                for (index, &x) in free.iter().enumerate() {
                    let logit = x - ((free.len() - index) as f64).ln();
                    let log_piece = log_stick + logit.log_sigmoid();
                    values[index] = log_piece.exp();
                    log_stick -= logit.softplus();
                    log_jacobian += log_piece;
                }
                values[free.len()] = log_stick.exp();
                log_jacobian += log_stick;
            }
            SumToZero => {
                // Helmert's orthonormal basis, which treats all elements alike.
                let mut later = R::splat(0.0);
                for (index, &x) in free.iter().enumerate().rev() {
                    let count = (index + 1) as f64;
                    let share = x / (count * (count + 1.0)).sqrt();
                    values[index + 1] = later - share * count;
                    later += share;
                }
                values[0] = later;
                log_jacobian = R::splat(-0.5 * (values.len() as f64).ln());
            }
            CholeskyCorrelation | Correlation => log_jacobian = self.correlation(free, values),
            CholeskyCovariance | Covariance => log_jacobian = self.covariance(free, values),
        }
        log_jacobian
    }

    fn bounded(&self, x: R) -> (R, R) {
        match *self {
            Lower(bound) => (bound + x.exp(), x),
            Upper(bound) => (bound - x.exp(), x),
            Interval(lower, upper) => {
                // Measuring from the nearer bound keeps the value inside, and accurate beside either.
                let (width, distance) = (upper - lower, x.abs());
                let small = (-distance).exp();
                let gap = width * (small / (small + 1.0));
                let value = R::select(x.less(R::splat(0.0)), lower + gap, upper - gap);
                (value, width.ln() - distance - small.ln_1p() * 2.0)
            }
            _ => (x, R::splat(0.0)),
        }
    }

    fn correlation(&self, free: &[R], values: &mut [R]) -> R {
        let size = values.len().isqrt();
        let (mut free, mut log_jacobian) = (free.iter(), R::splat(0.0));
        values.fill(R::splat(0.0));
        for row in 0..size {
            // The log of the length that the row has left to give out.
            let mut log_left = R::splat(0.0);
            for (column, &x) in (0..row).zip(&mut free) {
                let log_secant = x + LN_2 - (x * 2.0).softplus();
                values[row + column * size] = x.tanh() * log_left.exp();
                log_jacobian += log_left + log_secant * 2.0;
                log_left += log_secant;
            }
            values[row + row * size] = log_left.exp();
            if matches!(self, Correlation) {
                log_jacobian += log_left * (size - 1 - row) as f64;
            }
        }
        if matches!(self, Correlation) {
            multiply_by_own_transpose(values, size);
            values.iter_mut().step_by(size + 1).for_each(|diagonal| *diagonal = R::splat(1.0));
        }
        log_jacobian
    }

    fn covariance(&self, free: &[R], values: &mut [R]) -> R {
        let size = values.len().isqrt();
        let squared = matches!(self, Covariance);
        let mut log_jacobian = R::splat(if squared { size as f64 * LN_2 } else { 0.0 });
        values.fill(R::splat(0.0));
        for ((row, column), &x) in lower_triangle(size).zip(free) {
            values[row + column * size] = if row == column { x.exp() } else { x };
            if row == column {
                log_jacobian += x * if squared { (size - row + 1) as f64 } else { 1.0 };
            }
        }
        if squared {
            multiply_by_own_transpose(values, size);
        }
        log_jacobian
    }
}

/// The places on and below the diagonal, row by row.
fn lower_triangle(size: usize) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    (0..size).flat_map(|row| (0..=row).map(move |column| (row, column)))
}

/// `L L'` in place. Going backwards, no element is overwritten before its last use.
fn multiply_by_own_transpose<R: Real>(matrix: &mut [R], size: usize) {
    for (row, column) in lower_triangle(size).rev() {
        let product = |k: usize| matrix[row + k * size] * matrix[column + k * size];
        let sum = (1..=column).fold(product(0), |sum, k| sum + product(k));
        (matrix[row + column * size], matrix[column + row * size]) = (sum, sum);
    }
}

impl Constraint {
    /// The coordinates that [`constrain`](Constraint::constrain) maps to `values`, or `None` if they
    /// are not strictly inside the support. Sums and unit diagonals are held to 1e-8.
    pub fn unconstrain(&self, values: &[f64]) -> Option<Vec<f64>> {
        let gaps = || values.windows(2).map(|pair| (pair[1] - pair[0]).ln());
        let size = values.len().isqrt();
        let free: Vec<f64> = match *self {
            Free => values.to_vec(),
            Lower(bound) => values.iter().map(|value| (value - bound).ln()).collect(),
            Upper(bound) => values.iter().map(|value| (bound - value).ln()).collect(),
            Interval(lower, upper) => {
                values.iter().map(|value| (value - lower).ln() - (upper - value).ln()).collect()
            }
            Ordered => values.first().copied().into_iter().chain(gaps()).collect(),
            PositiveOrdered => values.first().map(|first| first.ln()).into_iter().chain(gaps()).collect(),
            Simplex => {
                let (last, others) = values.split_last()?;
                let (mut rest, mut free) = (*last, others.to_vec());
                for (later, x) in free.iter_mut().rev().enumerate() {
                    (*x, rest) = (x.ln() - rest.ln() + (later as f64).ln_1p(), rest + *x);
                }
                free
            }
            SumToZero => {
                let mut earlier = 0.0;
                let contrast = |(pair, count): (&[f64], u32)| {
                    let count = f64::from(count);
                    earlier += pair[0];
                    (earlier - count * pair[1]) / (count * (count + 1.0)).sqrt()
                };
                (!values.is_empty()).then(|| values.windows(2).zip(1..).map(contrast).collect())?
            }
            _ if size * size != values.len() => return None,
            CholeskyCorrelation => lower_triangle(size)
                .filter(|(row, column)| column < row)
                .map(|(row, column)| {
                    let later: f64 = (column + 1..=row).map(|k| values[row + k * size].powi(2)).sum();
                    (values[row + column * size] / later.sqrt()).asinh()
                })
                .collect(),
            CholeskyCovariance => lower_triangle(size)
                .map(|(row, column)| (row == column, values[row + column * size]))
                .map(|(diagonal, value)| if diagonal { value.ln() } else { value })
                .collect(),
            Correlation => CholeskyCorrelation.unconstrain(&factor(values, size))?,
            Covariance => CholeskyCovariance.unconstrain(&factor(values, size))?,
        };
        // One test for every equality that a support demands: the coordinates must map back.
        let mut image = vec![0.0; values.len()];
        self.constrain(&free, &mut image);
        let tolerance = 1e-8 * values.iter().fold(1.0, |largest, value| value.abs().max(largest));
        let returns =
            self.is_elementwise() || image.iter().zip(values).all(|(a, b)| (a - b).abs() <= tolerance);
        (returns && free.iter().all(|x| x.is_finite())).then_some(free)
    }

    /// The same support with infinite bounds dropped, or `None` if it is empty.
    pub fn simplified(self) -> Option<Constraint> {
        let (lower, upper) = match self {
            Lower(lower) => (lower, f64::INFINITY),
            Upper(upper) => (f64::NEG_INFINITY, upper),
            Interval(lower, upper) => (lower, upper),
            other => return Some(other),
        };
        (lower < upper).then_some(match (lower.is_finite(), upper.is_finite()) {
            (true, true) => Interval(lower, upper),
            (true, false) => Lower(lower),
            (false, true) => Upper(upper),
            (false, false) => Free,
        })
    }
}

impl<B: fmt::Display> fmt::Display for Constraint<B> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Lower(bound) => return write!(formatter, "the numbers above {bound}"),
            Upper(bound) => return write!(formatter, "the numbers below {bound}"),
            Interval(lower, upper) => return write!(formatter, "the numbers between {lower} and {upper}"),
            Free => "the finite numbers",
            Ordered => "the increasing vectors",
            PositiveOrdered => "the positive increasing vectors",
            Simplex => "the positive vectors that sum to one",
            SumToZero => "the vectors that sum to zero",
            CholeskyCorrelation => "the lower Cholesky factors of correlation matrices",
            CholeskyCovariance => "the lower Cholesky factors of covariance matrices",
            Correlation => "the correlation matrices",
            Covariance => "the covariance matrices",
        })
    }
}

fn factor(matrix: &[f64], size: usize) -> Vec<f64> {
    let mut factor = matrix.to_vec();
    plausi_math::cholesky(&mut factor, size);
    factor
}
