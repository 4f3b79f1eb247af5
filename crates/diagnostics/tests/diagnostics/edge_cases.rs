//! Short, constant, stuck, tied and non-finite draws.

use plausi_core::{Constraint, Draws, Variable};
use plausi_diagnostics::*;

fn ordinary(count: usize) -> Vec<f64> {
    (0..count).map(|time| ((time * time) as f64).sin()).collect()
}

#[test]
fn one_chain_is_enough_and_loses_its_middle_draw() {
    assert!((split_r_hat(&[1.0, 2.0, 3.0, 4.0, 5.0], 1).unwrap() - 9.5f64.sqrt()).abs() < 1e-14);
    let Convergence { r_hat, ess_bulk, ess_tail } = Convergence::of(&ordinary(200), 1);
    assert!([r_hat, ess_bulk, ess_tail].iter().all(|figure| figure.unwrap().is_finite()));
}

#[test]
fn equal_draws_are_undefined() {
    for figure in [r_hat, split_r_hat, ess_bulk, ess_tail, ess_mean, ess_sd, mcse_mean, mcse_sd] {
        assert_eq!(figure(&[0.1; 400], 4), Err(Undefined::Constant));
    }
}

#[test]
fn chains_stuck_apart_have_infinite_r_hat_and_no_worth() {
    let draws: Vec<f64> = [0.1, 0.7].into_iter().flat_map(|value| vec![value; 500_000]).collect();
    let convergence = Convergence::of(&draws, 2);
    assert_eq!([convergence.r_hat, split_r_hat(&draws, 2)], [Ok(f64::INFINITY); 2]);
    // Every autocorrelation is one, so each of the four halves is worth half a draw.
    assert!((convergence.ess_bulk.unwrap() - 2.0).abs() < 1e-3);
}

#[test]
fn equal_ratios_and_tied_tails_are_left_alone() {
    let tied: Vec<f64> = ordinary(400).iter().map(|ratio| ratio.min(0.0)).collect();
    for (ratios, tail) in [(vec![-3.0; 400], Tail::Exact), (tied, Tail::Tied)] {
        let psis = Psis::new(&ratios).unwrap();
        assert_eq!((psis.tail(), psis.is_reliable()), (tail, true));
        let log_total = ratios.iter().map(|ratio| ratio.exp()).sum::<f64>().ln();
        assert!(
            psis.log_weights().iter().zip(&ratios).all(|(got, raw)| (got - raw + log_total).abs() < 1e-12)
        );
    }
}

#[test]
fn one_dominant_weight_is_unreliable_even_among_ties() {
    for dominant in [20.0, 2000.0] {
        let mut ratios = vec![0.0; 400];
        ratios[7] = dominant;
        assert!(!Psis::new(&ratios).unwrap().is_reliable());
    }
}

#[test]
fn the_summary_skips_fixed_elements_and_reports_bad_ones() {
    let with = |value| [ordinary(399), vec![value]].concat();
    let mut variables = ["fine", "nan", "infinite"].map(Variable::scalar).to_vec();
    variables.push(Variable::vector("fixed", 1).constrained(Constraint::Simplex));
    let columns = [ordinary(400), with(f64::NAN), with(f64::INFINITY), vec![1.0; 400]];
    let summary = Summary::new(&Draws::from_columns(variables, 4, columns).unwrap());
    assert_eq!(summary.rows().len(), 3);
    assert_eq!(summary.row("fine").unwrap().convergence, Convergence::of(&ordinary(400), 4));
    assert_eq!(summary.row("nan").unwrap().mean, Err(Undefined::NotANumber));
    let table = summary.to_string();
    assert!(
        table.ends_with("note: nan: some draws are NaN\nnote: infinite: some draws are infinite"),
        "{table}"
    );
    assert!(table.lines().take(4).all(|line| line.len() == table.find('\n').unwrap()), "{table}");
}

#[test]
fn a_quantile_at_the_greatest_draw_has_the_effective_size_of_being_below_it() {
    let binary: Vec<f64> = ordinary(400).iter().map(|&draw| f64::from(draw > 0.0)).collect();
    let expected = ess_mean(&binary, 4).unwrap();
    for got in [ess_quantile(&binary, 4, 0.95), ess_tail(&binary, 4)] {
        assert!((got.unwrap() / expected - 1.0).abs() < 1e-12);
    }
}

#[test]
fn bad_draws_are_refused_with_the_reason() {
    let with = |value| [ordinary(39), vec![value]].concat();
    let of_median = |draws: &[f64], chains| mcse_quantile(draws, chains, 0.5);
    for figure in [r_hat, split_r_hat, ess_bulk, ess_tail, ess_mean, ess_sd, mcse_mean, mcse_sd, of_median] {
        assert_eq!(
            [0, 3, usize::MAX].map(|chains| figure(&with(0.0), chains)),
            [Err(Undefined::UnevenChains); 3]
        );
        assert_eq!([0, 6].map(|count| figure(&ordinary(count), 2)), [Err(Undefined::TooFewDraws); 2]);
        assert_eq!(figure(&with(f64::NAN), 2), Err(Undefined::NotANumber));
        assert_eq!(figure(&with(f64::NEG_INFINITY), 2), Err(Undefined::Infinite));
    }
    assert_eq!([e_bfmi(&[1.0]), e_bfmi(&[1.0; 9])], [Err(Undefined::TooFewDraws), Err(Undefined::Constant)]);
}

#[test]
fn r_hat_takes_four_draws_a_chain_and_an_effective_size_ten() {
    assert!(r_hat(&ordinary(8), 2).is_ok());
    for figure in [ess_bulk, ess_tail, ess_mean] {
        assert_eq!(figure(&ordinary(18), 2), Err(Undefined::TooFewDraws));
        assert!(figure(&ordinary(20), 2).is_ok());
    }
}
