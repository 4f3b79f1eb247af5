//! The frame of `cargo xtask validate`: cases that hold an engine's answer to a known one.

use std::path::PathBuf;

use anyhow::Result;

/// A run of the cases, which prints one line per check and counts the failures.
#[derive(Default)]
pub struct Validation {
    /// The seed for every random choice in a case.
    pub seed: u64,
    /// The folder of data that are not part of the project, if one was given.
    pub shared: Option<PathBuf>,
    filter: String,
    case: String,
    passed: usize,
    failed: usize,
}

impl Validation {
    /// A run of the cases whose names contain `filter`.
    pub fn new(seed: u64, shared: Option<PathBuf>, filter: String) -> Self {
        Self { seed, shared, filter, ..Self::default() }
    }

    /// Runs one case, named like `nuts/beta-bernoulli`. An error fails it, and the run goes on.
    pub fn case(&mut self, name: &str, body: impl FnOnce(&mut Self) -> Result<()>) {
        if name.contains(&self.filter) {
            self.case = name.into();
            if let Err(error) = body(self) {
                self.failed += 1;
                println!("FAIL {name}: {error:#}");
            }
        }
    }

    /// Holds a quantity of the current case to within an absolute, finite tolerance.
    pub fn check(&mut self, quantity: &str, expected: f64, got: f64, tolerance: f64) {
        let close = tolerance.is_finite() && (got - expected).abs() <= tolerance;
        *(if close { &mut self.passed } else { &mut self.failed }) += 1;
        println!(
            "{} {:<56} expected {expected:>13.6e}  got {got:>13.6e}  tolerance {tolerance:.2e}",
            if close { "ok  " } else { "FAIL" },
            format!("{}: {quantity}", self.case),
        );
    }

    /// Prints the totals. It is an error if a check failed, or if none ran.
    pub fn finish(self) -> Result<()> {
        println!("{} passed, {} failed, with seed {}", self.passed, self.failed, self.seed);
        anyhow::ensure!(self.failed == 0, "validation failed");
        anyhow::ensure!(self.passed > 0, "no case ran");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(filter: &str, got: f64, tolerance: f64, outcome: Result<()>) -> bool {
        let mut run = Validation::new(1, None, filter.into());
        run.case("engine/case", |run| {
            run.check("mean", 1.0, got, tolerance);
            outcome
        });
        run.finish().is_ok()
    }

    #[test]
    fn only_a_close_answer_passes() {
        assert!(passes("engine", 1.05, 0.1, Ok(())));
        assert!(!passes("", 1.2, 0.1, Ok(())));
        assert!(!passes("", f64::NAN, 0.1, Ok(())));
        assert!(!passes("", 1.0, f64::INFINITY, Ok(())));
        assert!(!passes("", 1.0, 0.1, Err(anyhow::anyhow!("did not converge"))));
        assert!(!passes("misspelt", 1.0, 0.1, Ok(())));
    }
}
