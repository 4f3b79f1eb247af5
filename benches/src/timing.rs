//! CPU time, taken so that a noisy machine slows every contender alike.

use std::hint::black_box;

use anyhow::Result;
use cpu_time::ProcessTime;

/// A batch this long makes the cost of reading the clock negligible. `peers/timing.py` uses the same.
const BATCH_SECONDS: f64 = 0.02;

/// Runs `work` once, and returns its result and the CPU seconds that all our threads spent meanwhile.
pub fn cpu_seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    let result = work();
    (result, start.elapsed().as_secs_f64())
}

/// CPU seconds per call of `work`, from the first of ever longer batches to take 20 ms.
pub fn per_call<T>(mut work: impl FnMut() -> T) -> f64 {
    let mut calls = 1_u32;
    loop {
        let ((), seconds) = cpu_seconds(|| (0..calls).for_each(|_| drop(black_box(work()))));
        if seconds >= BATCH_SECONDS || calls > u32::MAX / 2 {
            return seconds / f64::from(calls);
        }
        calls *= 2;
    }
}

/// Lets the contenders take turns for some rounds, and returns the median of what each one measured.
pub fn interleave<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Result<f64>; N],
) -> Result<[f64; N]> {
    let mut measured = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (contender, figures) in contenders.iter_mut().zip(&mut measured) {
            figures.push(contender()?);
        }
    }
    Ok(measured.map(median))
}

/// The median, or NaN of nothing.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    match values.len() {
        0 => f64::NAN,
        count => values[(count - 1) / 2].midpoint(values[count / 2]),
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn contenders_take_turns() -> Result<()> {
        let turn = Cell::new(0.0);
        let next = || Ok(turn.replace(turn.get() + 1.0));
        // The first sees turns 0, 2, 4 and 6.
        assert_eq!(interleave(4, [&mut { next }, &mut { next }])?, [3.0, 4.0]);
        Ok(())
    }
}
