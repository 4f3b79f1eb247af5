use nalgebra::DMatrix;
use plausi_core::Constraint::{self, *};
use plausi_core::{Constrained, Shape, Variable, check_gradient, from_fn};
use plausi_math::{Dual, Real};
use proptest::prelude::*;

const ALL: [Constraint; 12] = [
    Free,
    Lower(-1.5),
    Upper(2.0),
    Interval(-1.0, 3.0),
    Ordered,
    PositiveOrdered,
    Simplex,
    SumToZero,
    CholeskyCorrelation,
    CholeskyCovariance,
    Correlation,
    Covariance,
];

fn cases() -> impl Strategy<Value = (Constraint, Shape, Vec<f64>)> {
    (prop::sample::select(&ALL[..]), 1..6usize).prop_flat_map(|(constraint, size)| {
        let shape =
            if constraint.fits(size.into()) { Shape::Vector(size) } else { Shape::Matrix(size, size) };
        (Just(constraint), Just(shape), prop::collection::vec(-2.0..2.0, constraint.free_size(shape)))
    })
}

/// The elements that the density is over.
fn independent(constraint: Constraint, shape: Shape) -> Vec<usize> {
    let rows = shape.extents().0;
    let kept = |&element: &usize| match constraint {
        Simplex | SumToZero => element + 1 < rows,
        CholeskyCorrelation | Correlation => element % rows > element / rows,
        CholeskyCovariance | Covariance => element % rows >= element / rows,
        _ => true,
    };
    (0..shape.size()).filter(kept).collect()
}

fn constrain(constraint: Constraint, shape: Shape, free: &[f64]) -> (Vec<f64>, f64) {
    let mut values = vec![0.0; shape.size()];
    let log_jacobian = constraint.constrain(free, &mut values);
    (values, log_jacobian)
}

proptest! {
    #[test]
    fn constraints_round_trip((constraint, shape, free) in cases()) {
        let back = constraint.unconstrain(&constrain(constraint, shape, &free).0).unwrap();
        prop_assert_eq!(back.len(), free.len());
        prop_assert!(back.iter().zip(&free).all(|(a, b)| (a - b).abs() < 1e-6), "{back:?}");
    }

    #[test]
    fn values_lie_in_the_support((constraint, shape, free) in cases()) {
        let (values, _) = constrain(constraint, shape, &free);
        let (rows, columns) = shape.extents();
        let (sum, matrix) = (values.iter().sum::<f64>(), DMatrix::from_column_slice(rows, columns, &values));
        let unit = |matrix: &DMatrix<f64>| matrix.diagonal().iter().all(|x| (x - 1.0).abs() < 1e-12);
        let factor = || matrix == matrix.lower_triangle() && matrix.diagonal().min() > 0.0;
        let definite = || matrix == matrix.transpose() && matrix.clone().cholesky().is_some();
        let inside = match constraint {
            Lower(bound) => matrix.min() > bound,
            Upper(bound) => matrix.max() < bound,
            Interval(lower, upper) => matrix.min() > lower && matrix.max() < upper,
            Ordered => values.is_sorted(),
            PositiveOrdered => values.is_sorted() && values[0] > 0.0,
            Simplex => matrix.min() > 0.0 && (sum - 1.0).abs() < 1e-14,
            SumToZero => sum.abs() < 1e-14,
            CholeskyCorrelation => factor() && unit(&(&matrix * matrix.transpose())),
            CholeskyCovariance => factor(),
            Correlation => definite() && unit(&matrix),
            Covariance => definite(),
            _ => values == free,
        };
        prop_assert!(inside, "{values:?}");
    }

    #[test]
    fn log_jacobians_match_a_numerical_determinant((constraint, shape, free) in cases()) {
        let kept = independent(constraint, shape);
        let jacobian = DMatrix::from_fn(free.len(), free.len(), |row, column| {
            let moved = |(index, &value): (usize, &f64)| Dual { value, tangent: f64::from(index == column) };
            let mut values = vec![Dual::splat(0.0); shape.size()];
            constraint.map(Dual::constant).constrain(&free.iter().enumerate().map(moved).collect::<Vec<_>>(), &mut values);
            values[kept[row]].tangent
        });
        let (expected, got) = (jacobian.determinant().abs().ln(), constrain(constraint, shape, &free).1);
        prop_assert!((got - expected).abs() < 1e-7, "{got} for {expected}");
    }

    #[test]
    fn a_constrained_closure_has_the_right_gradient((constraint, shape, free) in cases()) {
        let inner = from_fn(shape.size(), |x, gradient| {
            gradient.iter_mut().zip(x).zip(0..).for_each(|((partial, x), shift)| *partial = (x + f64::from(shift)).cos());
            x.iter().zip(0..).map(|(x, shift)| (x + f64::from(shift)).sin()).sum()
        });
        let density = Constrained::new(inner, [Variable::new("x", shape).constrained(constraint)]).unwrap();
        prop_assert!(check_gradient(&density, &free).is_ok());
    }
}
