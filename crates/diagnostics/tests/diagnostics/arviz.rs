//! Agreement with ArviZ on the draws that `make_fixtures.py` wrote.

use plausi_diagnostics::*;
use serde_json::Value;

fn cases(kind: &str) -> serde_json::Map<String, Value> {
    let fixtures: Value = serde_json::from_str(include_str!("fixtures.json")).unwrap();
    fixtures[kind].as_object().unwrap().clone()
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

fn assert_agrees(got: f64, expected: &Value, what: &str) {
    let expected = expected.as_f64().unwrap();
    assert!((got - expected).abs() <= 1e-8 * expected.abs(), "{what}: {got}, not {expected}");
}

#[test]
fn figures_of_chains() {
    for (name, case) in cases("chains") {
        let (draws, chains) = (&numbers(&case["draws"]), case["chains"].as_u64().unwrap() as usize);
        let (lower, upper) = Interval::HighestDensity(0.9).of(draws).unwrap();
        for (figure, expected) in case["expected"].as_object().unwrap() {
            let got = match figure.as_str() {
                "r_hat" => r_hat(draws, chains),
                "split_r_hat" => split_r_hat(draws, chains),
                "ess_bulk" => ess_bulk(draws, chains),
                "ess_tail" => ess_tail(draws, chains),
                "ess_mean" => ess_mean(draws, chains),
                "ess_sd" => ess_sd(draws, chains),
                "ess_quantile" => ess_quantile(draws, chains, 0.3),
                "mcse_mean" => mcse_mean(draws, chains),
                "mcse_sd" => mcse_sd(draws, chains),
                "mcse_quantile" => mcse_quantile(draws, chains, 0.3),
                "mcse_far_quantile" => mcse_quantile(draws, chains, 0.995),
                "quantile" => quantile(draws, 0.3),
                "hdi_lower" => Ok(lower),
                "hdi_upper" => Ok(upper),
                "e_bfmi" => e_bfmi(&draws[..draws.len() / chains]),
                other => panic!("no figure is called {other}"),
            };
            assert_agrees(got.unwrap(), expected, &format!("{name}, {figure}"));
        }
    }
}

#[test]
fn smoothed_weights_with_and_without_a_shift() {
    for (name, case) in cases("psis") {
        for shift in [0.0, -1500.0] {
            let ratios: Vec<f64> = numbers(&case["log_ratios"]).iter().map(|ratio| ratio + shift).collect();
            let psis = Psis::with_efficiency(&ratios, case["efficiency"].as_f64().unwrap()).unwrap();
            assert_agrees(psis.k_hat().unwrap(), &case["k_hat"], &name);
            for (draw, expected) in case["log_weights"].as_array().unwrap().iter().enumerate() {
                assert_agrees(psis.log_weights()[draw], expected, &name);
            }
        }
    }
}
