use std::f64::consts::LN_2;

use plausi_math::{Dual, Real, slice};

const NEVER: f64 = f64::NEG_INFINITY;

#[test]
fn log_sum_exp_at_the_edges() {
    assert_eq!(slice::log_sum_exp(&[]), NEVER);
    assert_eq!(slice::log_sum_exp(&[NEVER; 11]), NEVER);
    assert_eq!(slice::log_sum_exp(&[1.0, f64::INFINITY, f64::INFINITY]), f64::INFINITY);
    assert_eq!(slice::log_sum_exp(&[1e308, NEVER]), 1e308);
    assert!(slice::log_sum_exp(&[1.0, f64::NAN, 2.0]).is_nan());
    assert!(slice::log_sum_exp(&[f64::NAN]).is_nan());
    assert!((slice::log_sum_exp(&[0.0, -50.0]) / (-50f64).exp() - 1.0).abs() < 1e-15);
    assert!((slice::log_mean_exp(&[-1500.0; 21]) + 1500.0).abs() < 1e-12);
}

#[test]
fn softmax_ignores_a_huge_shift() {
    let mut weights = [-1e15, -1e15 + 1.0, NEVER];
    slice::softmax(&mut weights);
    assert!((weights[1] - 1f64.sigmoid()).abs() < 1e-15 && (weights[0] + weights[1] - 1.0).abs() < 1e-15);
    assert_eq!(weights[2], 0.0);
}

#[test]
fn pairs_in_log_space() {
    assert_eq!(NEVER.log_add_exp(NEVER), NEVER);
    assert_eq!(NEVER.log_add_exp(3.0), 3.0);
    assert_eq!((-1000.0).log_add_exp(-1000.0), -1000.0 + LN_2);
    assert!(f64::NAN.log_add_exp(1.0).is_nan() && 1.0.log_add_exp(f64::NAN).is_nan());
    assert_eq!(2.0.log_sub_exp(2.0), NEVER);
    assert_eq!(NEVER.log_sub_exp(NEVER), NEVER);
    assert!(((-1e-20).log_1m_exp() - 1e-20f64.ln()).abs() < 1e-14);
    assert!(((-50.0).log_1m_exp() / -(-50f64).exp() - 1.0).abs() < 1e-15);
    assert!(((0.5 + 2f64.powi(-40)).logit() / 2f64.powi(-38) - 1.0).abs() < 1e-15);
}

#[test]
fn second_derivatives_hold_at_the_seams() {
    let zero = Dual::variable(Dual::variable(0.0));
    assert_eq!(zero.softplus().tangent.tangent, 0.25);
    assert_eq!(zero.log_add_exp(Real::splat(0.0)).tangent.tangent, 0.25);
    assert_eq!(zero.tanh().tangent, Dual { value: 1.0, tangent: 0.0 });
    // A constant has no derivative, even where the function's is infinite.
    assert_eq!(Dual::constant(0.0).sqrt().tangent, 0.0);
}
