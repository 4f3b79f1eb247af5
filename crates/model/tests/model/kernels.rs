//! Covariance functions, against their formulas.

use plausi_model::gp::{Smoothness, matern, squared_exponential};

use crate::common::*;

#[test]
fn each_kernel_on_fixed_and_moving_points() {
    type Kernel = fn(Expr, Expr, Expr) -> Expr;
    type Correlation = fn(f64) -> f64;
    let kernels: [(Kernel, Correlation); 4] = [
        (|x, a, l| squared_exponential(x, a, l), |r| (-r * r / 2.0).exp()),
        (|x, a, l| matern(Smoothness::Half, x, a, l), |r| (-r).exp()),
        (
            |x, a, l| matern(Smoothness::ThreeHalves, x, a, l),
            |r| (1.0 + 3f64.sqrt() * r) * (-3f64.sqrt() * r).exp(),
        ),
        (
            |x, a, l| matern(Smoothness::FiveHalves, x, a, l),
            |r| (1.0 + 5f64.sqrt() * r + 5.0 * r * r / 3.0) * (-5f64.sqrt() * r).exp(),
        ),
    ];
    // A grid with a repeated point, points in a plane, and a single point.
    for points in
        [matrix([[0.0], [1.0], [2.0], [1.0]]), DMatrix::from_vec(4, 2, noise(8, 1)), matrix([[0.5]])]
    {
        let (count, y) = (points.nrows(), noise(points.nrows(), 2));
        for ((kernel, correlation), moving) in
            kernels.into_iter().flat_map(|pair| [(pair, false), (pair, true)])
        {
            let model = build(|m| {
                let [amplitude, length, stretch] =
                    ["amplitude", "length", "stretch"].map(|name| m.param(name, Exponential::new(1.0)));
                let points = if moving { stretch * &points } else { 2.0 * Expr::from(&points) };
                m.observe(
                    "y",
                    &y,
                    MvNormal::new(0.0, m.derive("k", kernel(points, amplitude, length)).add_diagonal(0.1)),
                );
            });
            let entry =
                |row, column| 2.25 * correlation(2.0 * (points.row(row) - points.row(column)).norm() / 0.8);
            let (expected, values) = (DMatrix::from_fn(count, count, entry), [1.5, 0.8, 2.0]);
            all_close(&constrain(&model, &model.unconstrain(&values).unwrap())[3..], expected.as_slice());
            let oracle =
                MvNormal::new(vec![0.0; count], expected + DMatrix::identity(count, count) * 0.1).unwrap();
            has_rows(&model, &values, &[oracle.log_density(&y).unwrap()]);
        }
    }
}

#[test]
fn bad_arguments() {
    refused(&["kernels.rs", "a positive length"], |_| _ = matern(Smoothness::Half, [0.0, 1.0], 1.0, -1.0));
    refused(&["kernels.rs", "a scalar amplitude"], |_| _ = squared_exponential([0.0, 1.0], [1.0, 2.0], 1.0));
    refused(&["kernels.rs", "at most"], |_| _ = squared_exponential(vec![0.0; 100_000], 1.0, 1.0));
}
