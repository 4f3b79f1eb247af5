//! The three targets, constraints, and the normalisation of narrowed priors.

use crate::common::*;

/// The integral of the posterior over its coordinates, by the trapezium rule, which converges
/// geometrically on smooth densities that vanish at both ends.
fn evidence(model: &Model) -> f64 {
    let (dim, step, count) = (model.dim() as u32, 0.25, 200usize);
    let (mut evaluator, mut gradient) = (model.evaluator(1), vec![0.0; model.dim()]);
    let density = |cell: usize| {
        let position: Vec<f64> =
            (0..dim).map(|axis| (cell / count.pow(axis) % count) as f64 * step - 25.0).collect();
        plausi_core::screen(evaluator.value_and_gradient(&position, &mut gradient).unwrap(), &[]).exp()
    };
    (0..count.pow(dim)).map(density).sum::<f64>() * step.powi(dim as i32)
}

#[test]
fn three_targets_with_all_constants() {
    let model = build(|m| {
        m.observe("heads", 3.0, Binomial::new(10.0, m.param("p", Beta::new(2.0, 3.0))));
        m.add_log_prior("tilt", -1.5);
        m.add_log_prior("tilt", [0.5, 0.25]);
    });
    let p: f64 = 0.25;
    let likelihood = (120.0 * p.powi(3) * (1.0 - p).powi(7)).ln();
    let joint = likelihood + (12.0 * p * (1.0 - p).powi(2)).ln() - 0.75;
    close(at(&model, Target::Likelihood, &[p]), likelihood);
    close(at(&model, Target::Joint, &[p]), joint);
    close(at(&model, Target::Posterior, &[p]), joint + (p * (1.0 - p)).ln());
    close(model.value(&[(1.0f64 / 3.0).ln()]).unwrap(), joint + (p * (1.0 - p)).ln());
    // 120 B(5, 10) / B(2, 3).
    close(evidence(&model), 120.0 * 12.0 / 10010.0 * (-0.75f64).exp());
}

#[test]
fn proper_priors_integrate_to_one() {
    let proper: [&dyn Fn(&Builder) -> Expr; 10] = [
        &|m| m.params("x", 2, Normal::new(1.0, 2.0).ordered()),
        &|m| m.params("x", 2, Gamma::new(2.0, 1.0).ordered()),
        &|m| m.params("x", 3, Normal::new(0.0, 2.0).sum_to_zero()),
        &|m| m.param("x", Normal::new([1.0, -2.0, 3.0], [1.0, 2.0, 0.5]).sum_to_zero()),
        &|m| m.params("x", 2, Normal::new(0.0, m.param("scale", Uniform::new(1.0, 2.0))).sum_to_zero()),
        &|m| m.param("x", Dirichlet::new([1.5, 2.0, 3.0])),
        &|m| m.param("x", Lkj::cholesky(2, 2.0)),
        &|m| m.param("x", Uniform::new(-1.0, m.param("upper", Gamma::new(2.0, 1.0)))),
        &|m| {
            m.param(
                "x",
                Truncated::new(Normal::new(0.0, 1.0), m.param("lower", Normal::new(0.0, 1.0)), INFINITY),
            )
        },
        &|m| m.param("x", Mixture::new([0.3, 0.7], (Exponential::new(1.0), LogNormal::new(1.0, 0.5)))),
    ];
    for (index, prior) in proper.iter().enumerate() {
        println!("prior {index}");
        within(1e-7, evidence(&build(|m| _ = prior(m))), 1.0);
    }
}

fn triangle() -> Model {
    build(|m| {
        let a = m.param("a", Flat.between(0.0, 1.0));
        m.param("b", Flat.between(0.0, 1.0 - a));
    })
}

#[test]
fn flat_priors_are_not_renormalised() {
    within(1e-7, evidence(&triangle()), 0.5);
    assert_eq!(at(&triangle(), Target::Joint, &[0.75, 0.125]), 0.0);
    all_close(&constrain(&triangle(), &[0.0, 0.0]), &[0.5, 0.25]);
    says(triangle().unconstrain(&[0.75, 0.5]).unwrap_err(), &["`b`", "between 0 and 0.25"]);
}

#[test]
fn crossed_bounds_leave_no_support_under_any_target() {
    let model = build(|m| {
        let upper = m.param("upper", Normal::new(0.0, 1.0));
        m.observe("y", 0.0, Normal::new(m.param("x", Flat.between(0.0, upper)), 1.0));
    });
    for target in [Target::Likelihood, Target::Joint, Target::Posterior] {
        let density = model.target(target).unwrap();
        assert!(density.value(&[1.0, 0.0]).unwrap().is_finite());
        assert!(!density.value(&[-1.0, 0.0]).unwrap().is_finite());
        says(density.explain(&[-1.0, 0.0]).unwrap(), &["lower bound of `x`", "upper bound, -1"]);
    }
}

/// A parameter of every kind of constraint.
pub fn every_constraint() -> Model {
    build(|m| {
        let lower = m.params("lower", 2, Normal::new(0.0, 1.0));
        let all = [
            m.param("above", Flat.above(lower)),
            m.params("below", (2, 2), Flat.below(3.0)),
            m.params("between", 2, Uniform::new(lower, lower + [1.0, 2.0])),
            m.params("ordered", (2, 3), Normal::new(0.0, 1.0).ordered()),
            m.params("positive", 3, HalfNormal::new(1.0).ordered()),
            m.params("zero", 4, Flat.sum_to_zero()),
            m.params("simplex", 2, Dirichlet::new([1.0, 2.0, 3.0])),
            m.param("correlation", Lkj::new(3, 2.0)),
            m.params("correlation_factor", (3, 3), Flat.cholesky_correlation()),
            m.param("covariance", Wishart::new(4.0, DMatrix::identity(2, 2))),
            m.params("covariance_factor", (2, 2), Flat.cholesky_covariance()),
        ];
        m.add_log_prior("ridge", -Expr::concatenate(all).square());
    })
}

#[test]
fn all_constraints_together() {
    let model = every_constraint();
    assert_eq!(model.dim(), 2 + 2 + 4 + 2 + 6 + 3 + 3 + 4 + 3 + 3 + 3 + 3);
    is_consistent(&model, &noise(model.dim(), 1));
    assert!(model.value(&model.start().unwrap()).unwrap().is_finite());
}

#[test]
fn starts_at_the_priors_locations() {
    let model = build(|m| {
        let mu = m.param("mu", Normal::new(1e6, 1.0));
        m.params("x", 2, MvNormal::new(mu + [1.0, 2.0], DMatrix::identity(2, 2)));
    });
    assert_eq!(model.start().unwrap(), [0.0, 1.0, 1.0, 2.0, 2.0].map(|x| x + 1e6));
}

#[test]
fn derived_quantities_follow_the_parameters() {
    let model = build(|m| {
        let x = m.params("x", 2, Exponential::new(1.0));
        m.derive("ratio", x.at(0) / x.at(1));
        m.param("z", Normal::new(0.0, 1.0));
        m.derive("constant", [7.0, 8.0]);
    });
    let draws = draw_at(&model, &[3.0, 2.0, -1.0]);
    assert!(draws.names().eq(["x[0]", "x[1]", "z", "ratio", "constant[0]", "constant[1]"]));
    all_close(&draws.columns().map(|column| column[0]).collect::<Vec<_>>(), &[3.0, 2.0, -1.0, 1.5, 7.0, 8.0]);
}

#[test]
fn laplace_priors_of_fixed_scale_are_a_penalty() {
    let model = build(|m| {
        let scale = m.param("scale", Exponential::new(1.0));
        let beta = m.param("beta", Laplace::new([0.0, 1.0], [0.5, 2.0]));
        m.observe("y", [0.3, 0.8], Normal::new(beta + m.param("other", Laplace::new(0.0, scale)), 1.0));
    });
    let (joint, position) = (model.target(Target::Joint).unwrap(), [0.2, -0.7, 1.5, 0.4]);
    let penalty = joint.l1_penalty().unwrap();
    let kinks: Vec<_> =
        penalty.kinks().iter().map(|kink| (kink.coordinate, kink.centre, kink.weight)).collect();
    assert_eq!(kinks, [(1, 0.0, 2.0), (2, 1.0, 0.5)]);
    close(
        penalty.smooth().value(&position).unwrap() - 2.0 * 0.7 - 0.5 * 0.5,
        joint.value(&position).unwrap(),
    );
    has_right_derivatives(penalty.smooth(), &[0.2, 0.0, 1.0, 0.4]);
    assert!(model.target(Target::Likelihood).unwrap().l1_penalty().is_none());
}

#[test]
fn a_custom_operation() {
    struct Hypotenuse;
    impl CustomOperation for Hypotenuse {
        fn value(&self, sides: &[f64], output: &mut [f64]) {
            output[0] = sides[0].hypot(sides[1]);
        }
        fn pullback(&self, sides: &[f64], output: &[f64], adjoint: &[f64], to_sides: &mut [f64]) {
            (0..2).for_each(|side| to_sides[side] = adjoint[0] * sides[side] / output[0]);
        }
    }
    let model = build(|m| {
        let length = Expr::custom(Hypotenuse, &[m.params("sides", 2, Flat)], plausi_core::Shape::Scalar);
        m.observe("y", 6.0, Normal::new(length, 1.0));
    });
    all_close(&evaluate(&model, &[3.0, 4.0]), &[normal(6.0, 5.0, 1.0), 0.6, 0.8]);
    assert!(model.curvature().is_none());
}
