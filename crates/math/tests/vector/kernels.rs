use std::cell::Cell;

use plausi_math::{Call, Erased, Formula, Kernel, Level, Output, Real, slice};

/// `x ln(a) - ln(1 + x^2)`, for `|x| <= 1`: it has work to hoist and a logarithm to defer.
struct Sample<const VECTORISED: bool>;

impl<const VECTORISED: bool> Formula<2> for Sample<VECTORISED> {
    const NAME: &'static str = "sample";
    const PREPARED_FROM: [bool; 2] = [false, true];
    const VECTORISED: bool = VECTORISED;
    const DEFERS_LOG: bool = true;
    type Prepared<R: Real> = R;

    fn prepare<R: Real>([_, a]: [R; 2]) -> R {
        a.ln()
    }

    fn eval<R: Real>(arguments: [R; 2], log: R) -> (R, [R; 2]) {
        let (rest, excess, partials) = Self::summand(arguments, log);
        (rest - excess.ln_1p(), partials)
    }

    fn summand<R: Real>([x, a]: [R; 2], log: R) -> (R, R, [R; 2]) {
        (x * log, x * x, [log - x * 2.0 / (x * x + 1.0), x / a])
    }
}

const KERNELS: [&dyn Kernel; 2] = [Erased::<Sample<true>, 2>::KERNEL, Erased::<Sample<false>, 2>::KERNEL];

fn expected(x: f64, a: f64) -> [f64; 3] {
    [x * a.ln() - (1.0 + x * x).ln(), a.ln() - 2.0 * x / (1.0 + x * x), x / a]
}

#[test]
fn slices_of_any_length_match_the_formula() {
    for (kernel, level) in
        KERNELS.iter().flat_map(|&kernel| Level::available().into_iter().map(move |level| (kernel, level)))
    {
        for (length, repeated) in (0..27).flat_map(|length| [(length, true), (length, false)]) {
            let x: Vec<f64> = (0..length).map(|row| (row as f64).sin()).collect();
            let a: Vec<f64> = (0..if repeated { 1 } else { length }).map(|row| 2.0 + row as f64).collect();
            let [mut values, mut in_x, mut in_a] = [(); 3].map(|()| vec![0.0; length]);
            slice::evaluate_at(level, kernel, &[&x, &a], &mut values, &mut [&mut in_x, &mut in_a]);
            for row in 0..length {
                let pairs = [values[row], in_x[row], in_a[row]]
                    .into_iter()
                    .zip(expected(x[row], a[row.min(a.len() - 1)]));
                assert!(
                    pairs.clone().all(|(got, expected)| (got - expected).abs() < 1e-14),
                    "{level}, row {row} of {length}: {pairs:?}"
                );
            }
        }
    }
}

#[test]
fn a_long_sum_neither_overflows_nor_reads_its_padding() {
    for (kernel, level) in
        KERNELS.iter().flat_map(|&kernel| Level::available().into_iter().map(move |level| (kernel, level)))
    {
        // Undivided, the deferred product would be 2^20001.
        let (length, width) = (20_001usize, level.width());
        let mut x = vec![1.0; length];
        x.resize(length.next_multiple_of(width), f64::NAN);
        let [total, in_a] = [(); 2].map(|()| vec![Cell::new(0.0); width]);
        let (arguments, partials) = (&[&x[..], &vec![3.0; width]], &[&[], &in_a[..]]);
        kernel.run(&Call {
            level,
            dual: false,
            length,
            arguments,
            output: Output::Sum,
            values: &total,
            partials,
        });
        let [value, _, partial] = expected(1.0, 3.0);
        for (cells, each) in [(total, value), (in_a, partial)] {
            assert!(
                (cells.iter().map(Cell::get).sum::<f64>() / (length as f64 * each) - 1.0).abs() < 1e-11,
                "{level}"
            );
        }
    }
}
