//! Distributions of vectors and matrices.

use plausi_core::{Constrained, Constraint, Variable, check_gradient};
use plausi_densities::nalgebra::DMatrix;
use plausi_densities::rand::distr::Distribution;
use plausi_densities::*;

use crate::{assert_relative, stream};

type Matrix = DMatrix<f64>;
type Outcome = Result<(), Box<dyn std::error::Error>>;

fn column(elements: &[f64]) -> Matrix {
    Matrix::from_column_slice(elements.len(), 1, elements)
}

fn covariance() -> Matrix {
    Matrix::from_row_slice(3, 3, &[2.0, 0.5, -0.25, 0.5, 1.0, 0.125, -0.25, 0.125, 1.5])
}

fn factor() -> Matrix {
    covariance().cholesky().unwrap().unpack()
}

fn precision() -> Matrix {
    covariance().try_inverse().unwrap()
}

#[test]
fn log_densities_match_the_tables() -> Outcome {
    let mut lines = include_str!("tables/multivariate.txt").lines();
    let (mean, x, y) = ([1.0, -1.0, 0.5], [0.25, 2.0, -3.0], &covariance() * covariance());
    let correlation = Matrix::from_row_slice(3, 3, &[1.0, 0.5, -0.25, 0.5, 1.0, 0.125, -0.25, 0.125, 1.0]);
    let mut expect = |forms: &[f64], condition: f64| {
        let expected: f64 = lines.next().unwrap().parse().unwrap();
        let tolerance = (4.0 * f64::EPSILON * condition).max(1e-12 * expected.abs().max(1.0));
        forms.iter().for_each(|&got| assert_relative(got, expected, tolerance / expected.abs()));
    };
    let normals = [
        MvNormal::new(mean, covariance())?,
        MvNormal::precision(mean, precision())?,
        MvNormal::cholesky(mean, factor())?,
    ];
    expect(&normals.map(|normal| normal.log_density(&x).unwrap()), 0.0);
    for k in [1e-3, 2.5, 80.0, 1e6] {
        expect(&[MvStudentT::new(k, mean, covariance())?.log_density(&x)?], 0.0);
        // These three move by about the shape for a relative change in the variate.
        expect(&[Dirichlet::new([k, k, 2.0 * k])?.log_density(&[0.25, 0.25, 0.5])?], 4.0 * k);
        expect(&[Wishart::new(k + 2.0, &y / k)?.log_density(&y)?], 30.0 * k);
        expect(
            &[Multinomial::new(4.0 * k.ceil(), [0.25, 0.25, 0.5])?
                .log_density(&[1.0, 1.0, 2.0].map(|share| share * k.ceil()))?],
            4.0 * k,
        );
        expect(&[Lkj::new(3, k)?.log_density(&correlation)?], 0.0);
    }
    assert!(lines.next().is_none());
    Ok(())
}

/// Checks the partials, the slice form, the moments of draws, and bad variates. `tangent` turns any
/// matrix into a direction in which an argument may move, given its index and value.
fn check<D: Multivariate + Distribution<X>, X: Numbers>(
    parameters: &[Matrix],
    make: impl Fn(&[Matrix]) -> Result<D, ParameterError>,
    tangent: impl Fn(usize, &Matrix, Matrix) -> Matrix,
) {
    const DRAWS: usize = 4000;
    let (distribution, mut rng) = (make(parameters).unwrap(), stream());
    let (rows, columns) = distribution.shape().extents();
    let draws: Vec<_> = (0..DRAWS).flat_map(|_| distribution.sample(&mut rng).elements().to_vec()).collect();
    let size = rows * columns;

    let point = [&[Matrix::from_column_slice(rows, columns, &draws[..size])], parameters].concat();
    let partials = distribution.partials(&point[0]).unwrap();
    assert_eq!(partials.len(), point.len());
    for (k, at) in point.iter().enumerate() {
        let direction = tangent(k, at, at.map_with_location(|i, j, _| ((3 * i + 7 * j + 1) as f64).sin()));
        let value = |by: &[f64]| {
            let mut point = point.clone();
            point[k] += &direction * by[0];
            make(&point[1..]).unwrap().log_density(&point[0]).unwrap()
        };
        let (got, expected) = (partials[k].dot(&direction), crate::difference(value, &[0.0], 0, 1e-5));
        assert!(
            (got - expected).abs() < 1e-7 * (1.0 + expected.abs()),
            "argument {k}: {got} against {expected}"
        );
    }

    let mut logs = vec![0.0; DRAWS];
    distribution.log_densities(&draws, &mut logs).unwrap();
    for (log, x) in logs.iter().zip(draws.chunks(size)) {
        assert!((log - distribution.log_density(x).unwrap()).abs() < 1e-12 * (1.0 + log.abs()));
    }

    let assert_mean = |values: Vec<f64>, expected: f64| {
        let mean = values.iter().sum::<f64>() / DRAWS as f64;
        let error = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt() / DRAWS as f64;
        assert!((mean - expected).abs() <= 5.0 * error + 1e-14, "{mean} against {expected}");
    };
    for (element, (&mean, &variance)) in distribution.mean().iter().zip(&distribution.variance()).enumerate()
    {
        assert_mean(draws.chunks(size).map(|x| x[element]).collect(), mean);
        assert_mean(draws.chunks(size).map(|x| (x[element] - mean).powi(2)).collect(), variance);
    }
    // The score has mean zero only if the draws, the density and its normaliser agree.
    for (k, at) in point.iter().enumerate().skip(1) {
        let direction = tangent(k, at, at.map_with_location(|i, j, _| (i + 2 * j + 1) as f64));
        assert_mean(
            draws.chunks(size).map(|x| distribution.partials(x).unwrap()[k].dot(&direction)).collect(),
            0.0,
        );
    }

    assert!(distribution.log_density(&draws[..size + 1]).is_err() && distribution.partials(&[]).is_err());
    assert!(distribution.log_density(&vec![f64::NAN; size]).unwrap().is_nan());
    assert_eq!(distribution.log_density(&vec![f64::INFINITY; size]).unwrap(), f64::NEG_INFINITY);
}

fn symmetric(any: Matrix) -> Matrix {
    if any.is_square() { &any + any.transpose() } else { any }
}

fn triangular(any: Matrix) -> Matrix {
    if any.is_square() { any.lower_triangle() } else { any }
}

fn centred(any: Matrix) -> Matrix {
    any.add_scalar(-any.mean())
}

#[test]
fn elliptical_distributions_in_each_form() {
    let (mean, freedom) = (column(&[1.0, -1.0, 0.5]), column(&[9.0]));
    let own = |matrix: &Matrix| matrix.clone();
    check(&[own(&mean), covariance()], |p| MvNormal::new(own(&p[0]), own(&p[1])), |_, _, any| symmetric(any));
    check(
        &[own(&mean), precision()],
        |p| MvNormal::precision(own(&p[0]), own(&p[1])),
        |_, _, any| symmetric(any),
    );
    check(
        &[column(&[2.0]), factor()],
        |p| MvNormal::cholesky(p[0][0], own(&p[1])),
        |_, _, any| triangular(any),
    );
    let [first, second] = [covariance(), factor()].map(|spread| [own(&freedom), own(&mean), spread]);
    check(&first, |p| MvStudentT::new(p[0][0], own(&p[1]), own(&p[2])), |_, _, any| symmetric(any));
    check(&second, |p| MvStudentT::cholesky(p[0][0], own(&p[1]), own(&p[2])), |_, _, any| triangular(any));
}

#[test]
fn distributions_of_shares() {
    let counts = |k, _: &Matrix, any: Matrix| if k < 2 { any * 0.0 } else { centred(any) };
    let (trials, chances) = (column(&[12.0]), column(&[0.2, 0.5, 0.3]));
    check(&[trials.clone(), chances.clone()], |p| Multinomial::new(p[0][0], p[1].clone()), counts);
    check(&[trials, chances], |p| Multinomial::logit(p[0][0], p[1].clone()), counts);
    check(
        &[column(&[2.0, 1.5, 4.0])],
        |p| Dirichlet::new(p[0].clone()),
        |k, _, any| if k == 0 { centred(any) } else { any },
    );
    let sparse = Dirichlet::new([1e-4; 3]).unwrap();
    assert!(sparse.sample_iter(stream()).take(100).all(|x| (x.sum() - 1.0).abs() < 1e-14));
}

#[test]
fn distributions_of_matrices() {
    let freedom = column(&[6.5]);
    check(
        &[freedom.clone(), covariance()],
        |p| Wishart::new(p[0][0], p[1].clone()),
        |_, _, any| symmetric(any),
    );
    check(&[freedom, precision()], |p| Wishart::precision(p[0][0], p[1].clone()), |_, _, any| symmetric(any));
    let hollow = |k, _: &Matrix, any| {
        symmetric(any).map_with_location(|i, j, x| if k == 0 && i == j { 0.0 } else { x })
    };
    check(&[column(&[2.5])], |p| Lkj::new(4, p[0][0]), hollow);
    // Each row of a factor stays on its sphere.
    let along_spheres = |k, at: &Matrix, any: Matrix| {
        let any = triangular(any);
        any.map_with_location(|i, j, x| if k == 0 { x - at[(i, j)] * any.row(i).dot(&at.row(i)) } else { x })
    };
    check(&[column(&[2.5])], |p| Lkj::cholesky(4, p[0][0]), along_spheres);
}

#[test]
fn they_are_log_densities() -> Outcome {
    use plausi_core::LogDensity;

    let free = [0.3, -0.4, 0.8, 0.1, -0.2, 0.5];
    let under = |constraint| [Variable::new("x", (3, 3)).constrained(constraint)];
    check_gradient(&MvNormal::new(1.0, covariance())?, &free[..3])?;
    check_gradient(&MvStudentT::new(3.0, 1.0, covariance())?, &free[..3])?;
    check_gradient(
        &Constrained::new(Wishart::new(4.0, covariance())?, under(Constraint::Covariance))?,
        &free,
    )?;
    let simplex = [Variable::vector("x", 3).constrained(Constraint::Simplex)];
    check_gradient(&Constrained::new(Dirichlet::new([2.0, 0.5, 4.0])?, simplex)?, &free[..2])?;

    // The matrix and its factor are one distribution of the same free coordinates.
    let matrix = Constrained::new(Lkj::new(3, 2.5)?, under(Constraint::Correlation))?;
    let factor = Constrained::new(Lkj::cholesky(3, 2.5)?, under(Constraint::CholeskyCorrelation))?;
    check_gradient(&matrix, &free[..3])?;
    check_gradient(&factor, &free[..3])?;
    assert_relative(matrix.value(&free[..3])?, factor.value(&free[..3])?, 1e-13);
    Ok(())
}
