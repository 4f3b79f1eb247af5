//! The tests of `plausi-densities`. `tables/generate.py` makes the reference values.

mod cases;
mod closed_forms;
mod conjugate;
mod edges;
mod kernels;
mod multivariate;
mod nested;
mod outside;
mod properties;
mod reference;

use plausi_core::{Seed, Stream};

fn stream() -> Stream {
    Seed(1).stream(&[0])
}

/// Whether two numbers differ by at most `tolerance`, or are the same infinity, or are both NaN.
fn agree(got: f64, expected: f64, tolerance: f64) -> bool {
    got == expected
        || got.is_nan() && expected.is_nan()
        || expected.is_finite() && (got - expected).abs() <= tolerance
}

#[track_caller]
fn assert_relative(got: f64, expected: f64, tolerance: f64) {
    assert!(agree(got, expected, tolerance * expected.abs()), "got {got:e}, expected {expected:e}");
}

/// The derivative in one argument, by a central difference of fourth order.
fn difference(function: impl Fn(&[f64]) -> f64, at: &[f64], index: usize, step: f64) -> f64 {
    let moved = |by: f64| {
        let mut at = at.to_vec();
        at[index] += by * step;
        function(&at)
    };
    (8.0 * (moved(1.0) - moved(-1.0)) - (moved(2.0) - moved(-2.0))) / (12.0 * step)
}

/// Gathers every failure of a sweep, so that one run shows them all.
#[derive(Default)]
struct Failures(Vec<String>);

impl Failures {
    fn compare(&mut self, got: f64, expected: f64, tolerance: f64, what: std::fmt::Arguments<'_>) {
        if !agree(got, expected, tolerance) {
            self.0.push(format!("{what}: got {got:e}, expected {expected:e} within {tolerance:.1e}"));
        }
    }

    #[track_caller]
    fn finish(self) {
        assert!(self.0.is_empty(), "{} failures\n{}", self.0.len(), self.0.join("\n"));
    }
}
