use plausi_core::{
    Constrained, Constraint, DensityError, GradientError, LogDensity, Target, Variable, check_gradient,
    from_fn, from_value_fn, screen, with_scratch,
};

fn gaussian(scales: [f64; 3], error: f64) -> impl LogDensity {
    from_fn(3, move |x, gradient| {
        (0..3).for_each(|index| gradient[index] = -x[index] / scales[index].powi(2));
        gradient[1] *= 1.0 + error;
        (0..3).map(|index| -0.5 * (x[index] / scales[index]).powi(2)).sum()
    })
}

#[test]
fn the_checker_names_the_wrong_coordinate_at_any_scale() {
    for scales in [[1.0; 3], [1e-6, 1e-7, 1e6]] {
        let position = scales.map(|scale| 0.7 * scale);
        check_gradient(&gaussian(scales, 0.0), &position).unwrap();
        let error = check_gradient(&gaussian(scales, 1e-4), &position).unwrap_err();
        assert!(
            matches!(&error, GradientError::Wrong { coordinate: 1, name, .. } if name == "x[1]"),
            "{error}"
        );
    }
}

#[test]
fn the_checker_catches_a_partial_that_is_never_written() {
    let forgetful = from_fn(2, |x, gradient| {
        gradient[0] = 1.0;
        x[0]
    });
    assert!(matches!(
        check_gradient(&forgetful, &[0.0, 0.0]),
        Err(GradientError::Wrong { coordinate: 1, .. })
    ));
    assert!(matches!(
        check_gradient(&from_fn(1, |_, _| f64::NAN), &[0.0]),
        Err(GradientError::NotFinite { .. })
    ));
}

#[test]
fn the_checker_accepts_a_right_gradient_of_a_narrow_bump() {
    // Wide steps see a flat function, and agree with each other that its slope is zero.
    let bump = from_fn(1, |x, gradient| {
        let value = (-(x[0] * 1e5).powi(2)).exp();
        gradient[0] = -2e10 * x[0] * value;
        value
    });
    check_gradient(&bump, &[5e-6]).unwrap();
}

#[test]
fn differences_stand_in_for_a_missing_gradient() {
    let (density, mut gradient) = (from_value_fn(2, |x| x[0].sin() * x[1]), [0.0; 2]);
    assert_eq!(density.value_and_gradient(&[0.5, 3.0], &mut gradient).unwrap(), 0.5f64.sin() * 3.0);
    assert!((gradient[0] - 3.0 * 0.5f64.cos()).abs() < 1e-9 && (gradient[1] - 0.5f64.sin()).abs() < 1e-9);
}

#[test]
fn differences_reach_right_up_to_a_bound() {
    let gamma = from_value_fn(1, |x| -0.9 * x[0].ln() - x[0]);
    let density =
        Constrained::new(gamma, [Variable::scalar("x").constrained(Constraint::Lower(0.0))]).unwrap();
    for position in [-15.0, -100.0] {
        let mut gradient = [0.0];
        let value = density.value_and_gradient(&[position], &mut gradient).unwrap();
        assert!((screen(value, &gradient) - 0.1 * position).abs() < 1e-6);
    }
}

#[test]
fn each_evaluator_has_its_own_scratch() {
    let density = with_scratch(
        1,
        || 0.0,
        |calls, _, _| {
            *calls += 1.0;
            *calls
        },
    );
    let (mut first, mut second, mut values) = (density.evaluator(2), density.evaluator(1), [0.0; 2]);
    first.evaluate(&[0.0; 2], &mut values, &mut [0.0; 2]).unwrap();
    assert_eq!((values, second.value_and_gradient(&[0.0], &mut [0.0]).unwrap()), ([1.0, 2.0], 1.0));
    assert!(
        first.evaluate(&[0.0; 3], &mut values, &mut [0.0; 2]).unwrap_err().to_string().contains("length 3")
    );
}

/// Three heads under a Beta(2, 2) prior.
fn coin() -> impl LogDensity {
    let kernel = from_fn(1, |p, gradient| {
        gradient[0] = 4.0 / p[0] - 1.0 / (1.0 - p[0]);
        4.0 * p[0].ln() + (1.0 - p[0]).ln()
    });
    Constrained::new(kernel, [Variable::scalar("p").constrained(Constraint::Interval(0.0, 1.0))]).unwrap()
}

#[test]
fn the_jacobian_moves_the_mode_and_the_joint_target_leaves_it() {
    let (coin, mut gradient) = (coin(), [1.0]);
    for (target, mode) in [(Target::Joint, 4.0 / 5.0), (Target::Posterior, 5.0 / 7.0)] {
        coin.target(target)
            .unwrap()
            .value_and_gradient(&coin.unconstrain(&[mode]).unwrap(), &mut gradient)
            .unwrap();
        assert!(gradient[0].abs() < 1e-14);
    }
    assert!(coin.unconstrain(&[1.0]).unwrap_err().to_string().contains("`p` is not strictly inside"));
}

#[test]
fn a_constrained_evaluator_does_not_allocate() {
    let coin = coin();
    let mut evaluator = coin.evaluator(1);
    evaluator.value_and_gradient(&[0.1], &mut [0.0]).unwrap();
    let counts = allocation_counter::measure(|| _ = evaluator.value_and_gradient(&[0.2], &mut [0.0]));
    assert_eq!(counts.count_total, 0);
}

#[test]
fn impossible_constraints_are_refused() {
    let refusal = |variables: Vec<Variable>| {
        Constrained::new(from_fn(2, |_, _| 0.0), variables).err().unwrap().to_string()
    };
    let pair = |constraint| vec![Variable::vector("x", 2).constrained(constraint)];
    assert!(refusal(pair(Constraint::Interval(1.0, 1.0))).contains("empty set"));
    assert!(refusal(pair(Constraint::Lower(f64::NAN))).contains("empty set"));
    assert!(
        refusal(pair(Constraint::Covariance)).contains("a vector of 2 is not among the covariance matrices")
    );
    assert!(refusal(vec![Variable::scalar("x"); 2]).contains("two variables are named `x`"));
    assert!(refusal(vec![Variable::scalar("x")]).contains("length 1, but 2"));
}

#[test]
fn values_outside_a_support_do_not_unconstrain() {
    assert_eq!(Constraint::Simplex.unconstrain(&[0.5, 0.6]), None);
    assert_eq!(Constraint::SumToZero.unconstrain(&[1.0, 1.0]), None);
    assert_eq!(Constraint::Ordered.unconstrain(&[1.0, 1.0]), None);
    assert_eq!(Constraint::Covariance.unconstrain(&[1.0, 2.0, 2.0, 1.0]), None);
    assert_eq!(Constraint::Correlation.unconstrain(&[2.0, 0.0, 0.0, 1.0]), None);
}

#[test]
fn errors_and_non_finite_values() {
    assert!(DensityError::new(std::fmt::Error).downcast_ref::<std::fmt::Error>().is_some());
    assert_eq!(screen(1.0, &[0.0]), 1.0);
    for (value, partial) in [(f64::NAN, 0.0), (f64::INFINITY, 0.0), (1.0, f64::NAN), (1.0, f64::INFINITY)] {
        assert_eq!(screen(value, &[0.0, partial]), f64::NEG_INFINITY);
    }
}
