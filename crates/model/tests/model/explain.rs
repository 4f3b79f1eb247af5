//! Densities that are not finite say why.

use crate::common::*;

#[track_caller]
fn explained(position: f64, parts: &[&str], statements: impl FnOnce(&Builder, Expr)) {
    let model = build(|m| statements(m, m.param("x", Normal::new(0.0, 1.0))));
    let position = vec![position; model.dim()];
    assert!(evaluate(&model, &position).iter().any(|number| !number.is_finite()));
    says(model.explain(&position).unwrap(), parts);
}

#[test]
fn the_term_the_row_and_the_argument() {
    let parts =
        ["likelihood of `y[2]`", "explain.rs", "the value is 7", "scale of Normal is -1, but must be"];
    explained(1.0, &parts, |m, x| m.observe("y", [5.0, 6.0, 7.0], Normal::new(0.0, x * [1.0, 2.0, -1.0])));
    explained(1.0, &parts, |m, x| {
        for (y, scale) in [(Some(5.0), 1.0), (None, 1.0), (Some(7.0), -1.0)] {
            m.observe("y", y, Normal::new(0.0, x * scale));
        }
    });
    explained(-1.0, &["prior of `z`", "rate of Exponential is -1"], |m, x| {
        _ = m.param("z", Exponential::new(x))
    });
    explained(-1.0, &["prior of `term[1]`", "NaN"], |m, x| m.add_log_prior("term", (x + [2.0, 0.0]).ln()));
    explained(1.0, &["`y[1,0]`", "-inf", "upper of Uniform is 2"], |m, x| {
        m.observe("y", matrix([[0.5, 0.5], [3.0, 0.5]]), Uniform::new(0.0, x * [1.0, 2.0]));
    });
    explained(2.0, &["`y`", "not positive definite, from row 1"], |m, x| {
        m.observe(
            "y",
            [0.0; 2],
            MvNormal::new(0.0, x * matrix([[0.0, 1.0], [1.0, 0.0]]) + DMatrix::identity(2, 2)),
        );
    });
    explained(1.0, &["`y[1]`", "chances are [1.0, 0.0]"], |m, x| {
        let first = x * [0.5, 1.0];
        m.observe("y", [1.0; 2], Categorical::new(Expr::from_columns([first, 1.0 - first])));
    });
    explained(1.0, &["`y[1]`", "rate of Poisson is -1"], |m, x| {
        m.observe(
            "y",
            [1.0; 3],
            HiddenMarkov::new([1.0], matrix([[1.0]]), [Poisson::new(x * [1.0, -1.0, 1.0])]),
        );
    });
    explained(800.0, &["`z` is inf"], |m, _| _ = m.param("z", Exponential::new(1.0)));
}

#[test]
fn a_finite_density_without_a_finite_gradient() {
    let parts = ["`y[2]`", "no finite gradient in `x`, which is 0"];
    explained(0.0, &parts, |m, x| {
        m.observe("y", [1.0; 4], Normal::new((x + [1.0, 2.0, 0.0, 3.0]).sqrt(), 1.0))
    });
    explained(0.0, &parts, |m, x| {
        for (y, shift) in [(Some(1.0), 1.0), (None, 1.0), (Some(1.0), 0.0)] {
            m.observe("y", y, Normal::new((x + shift).sqrt(), 1.0));
        }
    });
}

#[test]
fn a_branch_that_is_not_taken_may_be_nan() {
    let model = build(|m| {
        let x = m.params("x", 2, Flat);
        m.observe("y", [1.0; 2], Normal::new(select(x.greater(0.0), x.sqrt(), x), 1.0));
    });
    has_rows(&model, &[-1.0, 4.0], &[normal(1.0, -1.0, 1.0), normal(1.0, 2.0, 1.0)]);
    assert_eq!(model.explain(&[-1.0, 4.0]), None);
}
