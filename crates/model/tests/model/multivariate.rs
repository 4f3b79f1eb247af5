//! Distributions of vectors and matrices.

use crate::common::*;

pub fn covariance() -> DMatrix<f64> {
    matrix([[2.0, 0.5, -0.3], [0.5, 1.0, 0.2], [-0.3, 0.2, 1.5]])
}

fn factor() -> DMatrix<f64> {
    covariance().cholesky().unwrap().l()
}

fn row(y: &DMatrix<f64>, row: usize) -> Vec<f64> {
    y.row(row).iter().copied().collect()
}

fn by_rows(y: &DMatrix<f64>, oracle: impl Multivariate) -> Vec<f64> {
    (0..y.nrows()).map(|index| oracle.log_density(&row(y, index)).unwrap()).collect()
}

#[test]
fn normal_and_student_vectors_in_every_form() {
    let mean = [0.5, -1.0, 2.0];
    let values = [&mean, factor().as_slice(), &[4.5]].concat();
    // Three rows make the data square, and forty take the path for many rows.
    for rows in [1, 3, 40] {
        let y = DMatrix::from_vec(rows, 3, noise(3 * rows, 1));
        for form in 0..6 {
            let model = build(|m| {
                let (mean, factor) =
                    (m.params("mean", 3, Flat), m.params("factor", (3, 3), Flat.cholesky_covariance()));
                let (freedom, matrix) =
                    (m.param("freedom", Exponential::new(0.1)), factor * factor.transpose());
                match form {
                    0 => m.observe("y", &y, MvNormal::new(mean, matrix)),
                    1 => m.observe("y", &y, MvNormal::cholesky(mean, factor)),
                    2 => m.observe("y", &y, MvNormal::precision(mean, matrix)),
                    3 => m.observe("y", &y, MvStudentT::new(freedom, mean, matrix)),
                    4 => m.observe("y", &y, MvStudentT::cholesky(freedom, mean, factor)),
                    _ => m.observe("y", &y, MvStudentT::precision(freedom, mean, matrix)),
                }
            });
            let spread = if form % 3 == 2 { covariance().try_inverse().unwrap() } else { covariance() };
            let expected = match form / 3 {
                0 => by_rows(&y, MvNormal::new(mean, spread).unwrap()),
                _ => by_rows(&y, MvStudentT::new(4.5, mean, spread).unwrap()),
            };
            has_rows(&model, &values, &expected);
        }
    }
}

#[test]
fn one_vector_or_a_mean_for_each_row() {
    let (y, means) = (DMatrix::from_vec(3, 3, noise(9, 1)), DMatrix::from_vec(3, 3, noise(9, 2)));
    let oracle = |index| {
        MvNormal::new(row(&means, index), covariance()).unwrap().log_density(&row(&y, index)).unwrap()
    };
    let model = build(|m| m.observe("y", &y, MvNormal::new(m.params("mean", (3, 3), Flat), covariance())));
    has_rows(&model, means.as_slice(), &[0, 1, 2].map(oracle));
    let model = build(|m| m.observe("y", row(&y, 0), MvNormal::new(m.params("mean", 3, Flat), covariance())));
    has_rows(&model, &row(&means, 0), &[oracle(0)]);
}

#[test]
fn shares_counts_and_categories() {
    let (shares, chances) = (matrix([[0.2, 0.3, 0.5], [0.6, 0.1, 0.3], [0.1, 0.1, 0.8]]), [0.25, 0.6, 0.15]);
    let model = build(|m| m.observe("y", &shares, Dirichlet::new(m.params("a", 3, Flat.above(0.0)))));
    has_rows(&model, &[0.5, 2.0, 3.0], &by_rows(&shares, Dirichlet::new([0.5, 2.0, 3.0]).unwrap()));

    let counts = matrix([[2.0, 0.0, 3.0], [1.0, 4.0, 0.0], [0.0, 0.0, 5.0]]);
    let (expected, y) = (by_rows(&counts, Multinomial::new(5.0, chances).unwrap()), [2.0, 0.0, 1.0]);
    let logits = chances.map(|chance: f64| chance.ln() + 3.0);
    let of_categories = y.map(|y| chances[y as usize].ln());
    let simplex = |m: &Builder| m.params("p", 3, Flat.simplex());
    has_rows(&build(|m| m.observe("y", &counts, Multinomial::new(5.0, simplex(m)))), &chances, &expected);
    has_rows(
        &build(|m| m.observe("y", &counts, Multinomial::logit([5.0; 3], m.params("x", 3, Flat)))),
        &logits,
        &expected,
    );
    has_rows(&build(|m| m.observe("y", y, Categorical::new(simplex(m)))), &chances, &of_categories);
    has_rows(
        &build(|m| m.observe("y", y, Categorical::logit(m.params("x", 3, Flat)))),
        &logits,
        &of_categories,
    );

    // Each row of a matrix has the chances for one observation.
    let expected = [0.5, 0.6, 0.1].map(f64::ln);
    let model = build(|m| m.observe("y", y, Categorical::new(m.params("p", (3, 3), Flat.simplex()))));
    has_rows(&model, shares.transpose().as_slice(), &expected);
    let model = build(|m| m.observe("y", y, Categorical::logit(m.params("x", (3, 3), Flat))));
    has_rows(&model, shares.map(|share| share.ln() - 2.0).as_slice(), &expected);
}

#[test]
fn a_category_that_cannot_occur() {
    let with_zero = |m: &Builder| Expr::concatenate([m.params("p", 2, Flat.simplex()), 0.0.into()]);
    has_rows(
        &build(|m| m.observe("y", [0.0, 1.0], Categorical::new(with_zero(m)))),
        &[0.25, 0.75],
        &[0.25, 0.75].map(f64::ln),
    );
    has_rows(
        &build(|m| m.observe("y", [1.0, 1.0, 0.0], Multinomial::new(2.0, with_zero(m)))),
        &[0.25, 0.75],
        &[0.375f64.ln()],
    );
}

#[test]
fn ordinal_regression() {
    let (x, y) = ([0.5, -1.0, 2.0, 0.1], [0.0, 2.0, 1.0, 2.0]);
    let model = build(|m| {
        let slope = m.param("slope", Flat);
        m.observe("y", y, OrderedLogistic::new(slope * x, m.params("cuts", 2, Flat.ordered())));
    });
    let expected =
        [0, 1, 2, 3].map(|row| OrderedLogistic::new(0.7 * x[row], [-0.5, 1.0]).unwrap().log_density(y[row]));
    has_rows(&model, &[0.7, -0.5, 1.0], &expected);
}

#[track_caller]
fn is_prior(x: &[f64], prior: impl Fn(Expr) -> Prior, oracle: Result<impl Multivariate, ParameterError>) {
    let model = build(|m| _ = m.param("x", prior(m.param("k", Flat))));
    let values = [&[4.5], x].concat();
    close(at(&model, Target::Joint, &values), oracle.unwrap().log_density(x).unwrap());
    is_consistent(&model, &model.unconstrain(&values).unwrap());
}

#[test]
fn as_priors() {
    let correlation = matrix([[1.0, 0.5, -0.3], [0.5, 1.0, 0.2], [-0.3, 0.2, 1.0]]);
    let (x, spread) = ([0.2, 0.3, 0.5], covariance());
    is_prior(&x, |k| Dirichlet::new(k * [1.0, 2.0, 0.1]).into_prior(), Dirichlet::new([4.5, 9.0, 0.45]));
    is_prior(&x, |k| MvNormal::new(k, &spread).into_prior(), MvNormal::new([4.5; 3], &spread));
    is_prior(
        &x,
        |k| MvStudentT::new(k, [1.0; 3], &spread).into_prior(),
        MvStudentT::new(4.5, [1.0; 3], &spread),
    );
    let (whole, lower) = (correlation.as_slice(), correlation.clone().cholesky().unwrap().l());
    is_prior(whole, |k| Lkj::new(3, k).into_prior(), Lkj::new(3, 4.5));
    is_prior(lower.as_slice(), |k| Lkj::cholesky(3, k).into_prior(), Lkj::cholesky(3, 4.5));
    is_prior(whole, |k| Wishart::new(k, &spread).into_prior(), Wishart::new(4.5, &spread));
    is_prior(whole, |k| Wishart::precision(k, &spread).into_prior(), Wishart::precision(4.5, &spread));
    is_prior(whole, |k| Wishart::cholesky(k, factor()).into_prior(), Wishart::new(4.5, &spread));
    is_prior(&[2.0], |k| Wishart::new(k, matrix([[3.0]])).into_prior(), Wishart::new(4.5, matrix([[3.0]])));

    let model = build(|m| m.observe("y", &correlation, Lkj::new(3, m.param("k", Flat))));
    has_rows(&model, &[4.5], &[Lkj::new(3, 4.5).unwrap().log_density(whole).unwrap()]);
    let model = build(|m| m.observe("y", &correlation, Wishart::new(m.param("k", Flat), &spread)));
    has_rows(&model, &[4.5], &[Wishart::new(4.5, &spread).unwrap().log_density(whole).unwrap()]);
}
