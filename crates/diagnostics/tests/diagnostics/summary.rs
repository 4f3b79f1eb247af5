//! The summary's figures, digits and stored form.

use plausi_core::{Draws, Variable};
use plausi_diagnostics::*;

/// The numbers 0 to 100, shuffled, scaled and shifted. Their variance is 101 * 102 / 12 before scaling.
fn grid(shift: f64, scale: f64) -> Vec<f64> {
    (0..101).map(|index| shift + scale * f64::from(index * 37 % 101)).collect()
}

fn table(column: Vec<f64>) -> Draws {
    Draws::from_columns(vec![Variable::scalar("x")], 1, [column]).unwrap()
}

#[test]
fn extreme_scales_keep_their_digits() {
    let unit = Summary::new(&table(grid(0.0, 1.0))).rows()[0].clone();
    for (shift, scale) in [(0.0, 1e-300), (0.0, 1e300), (1e9, 1.0 / 32.0)] {
        let row = Summary::new(&table(grid(shift, scale))).rows()[0].clone();
        let located = [(row.mean, 50.0), (row.lower, 5.0), (row.median, 50.0), (row.upper, 95.0)];
        for (got, place) in located {
            assert!((got.unwrap() / (shift + scale * place) - 1.0).abs() < 1e-14, "{row:?}");
        }
        let spreads =
            [(row.sd, Ok(858.5f64.sqrt())), (row.mcse_mean, unit.mcse_mean), (row.mcse_sd, unit.mcse_sd)];
        for (got, unscaled) in spreads {
            assert!((got.unwrap() / scale / unscaled.unwrap() - 1.0).abs() < 1e-10, "{row:?}");
        }
        assert_eq!(row.convergence.ess_bulk, unit.convergence.ess_bulk);
    }
}

#[test]
fn locations_print_to_the_third_digit_of_the_spread() {
    for (shift, scale, expected) in [
        (0.0, 1.0, ["x", "50.0", "29.3", "5.0", "50.0", "95.0"]),
        (1e9, 0.1, ["x", "1000000005.00", "2.93", "1000000000.50", "1000000005.00", "1000000009.50"]),
        (0.0, 1e-300, ["x", "5.00e-299", "2.93e-299", "5.0e-300", "5.00e-299", "9.50e-299"]),
        (0.0, 1e300, ["x", "5.00e301", "2.93e301", "5.0e300", "5.00e301", "9.50e301"]),
    ] {
        let text = Summary::new(&table(grid(shift, scale))).to_string();
        let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
        assert_eq!(lines[0][..5], ["mean", "sd", "5%", "median", "95%"]);
        assert_eq!(lines[1][..6], expected);
    }
}

#[test]
fn central_intervals_interpolate_and_the_shortest_follows_the_density() {
    assert_eq!(Interval::Central(0.25).of(&grid(0.0, 1.0)), Ok((37.5, 62.5)));
    assert_eq!(Interval::Central(0.0).of(&grid(0.0, 1.0)), Ok((50.0, 50.0)));
    let squares: Vec<f64> = grid(0.0, 1.0).iter().map(|draw| draw * draw).collect();
    for whole in [Interval::Central(1.0), Interval::HighestDensity(1.0)] {
        assert_eq!(whole.of(&squares), Ok((0.0, 10_000.0)));
    }
    let summary = Summary::with_interval(&table(squares), Interval::HighestDensity(0.5)).unwrap();
    assert_eq!((summary.rows()[0].lower, summary.rows()[0].upper), (Ok(0.0), Ok(2500.0)));
}

#[test]
fn bad_levels_and_names_are_refused() {
    let (draws, error) = (grid(0.0, 1.0), Some(Undefined::InvalidProbability));
    for level in [-0.1, 1.1, f64::NAN] {
        assert_eq!(Summary::with_interval(&table(draws.clone()), Interval::Central(level)).err(), error);
        assert_eq!(Interval::HighestDensity(level).of(&draws).err(), error);
        let figures =
            [quantile(&draws, level), ess_quantile(&draws, 1, level), mcse_quantile(&draws, 1, level)];
        assert_eq!(figures.map(Result::err), [error; 3]);
    }
    assert!(Summary::new(&table(draws)).row("nu").unwrap_err().to_string().contains("nu"));
}

#[cfg(feature = "serde")]
#[test]
fn json_keeps_numbers_infinity_and_reasons() {
    let stuck = [[1.0; 50], [2.0; 50]].concat();
    let columns = [grid(0.1, 1e-3)[1..].to_vec(), stuck, vec![1.0; 100], vec![f64::NAN; 100]];
    let summary = Summary::new(&Draws::from_columns(vec![Variable::vector("x", 4)], 2, columns).unwrap());
    assert_eq!(summary.rows()[1].convergence.r_hat, Ok(f64::INFINITY));
    let text = serde_json::to_string(&summary).unwrap();
    assert_eq!(serde_json::from_str::<Summary>(&text).unwrap(), summary);
}
