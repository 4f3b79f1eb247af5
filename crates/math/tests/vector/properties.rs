use plausi_math::{Dual, Level, Real, Tape};
use proptest::prelude::*;

use crate::elementary::{apply, ulps};

fn mixed<R: Real>(x: R, y: R) -> R {
    (x * y).tanh() / (y.square() + 1.0).sqrt() - x.log_add_exp(y).sigmoid() + (x - y).exp_m1().abs().ln_1p()
}

proptest! {
    /// The platform's functions are within an ulp, so agreeing with them to an ulp keeps ours within two.
    #[test]
    fn registers_agree_with_the_platform(bits in prop::collection::vec(any::<u64>(), 64), near in prop::collection::vec(-40.0..40.0, 64)) {
        let arguments: Vec<f64> = bits.into_iter().map(f64::from_bits).chain(near).collect();
        for (name, level) in ["exp", "ln", "ln_1p"].into_iter().flat_map(|name| Level::available().into_iter().map(move |level| (name, level))) {
            for (got, expected) in apply(level, name, &arguments).into_iter().zip(apply(Level::SCALAR, name, &arguments)) {
                let same = got == expected || (got.is_nan() && expected.is_nan());
                prop_assert!(same || ulps(got, expected, 0.0) <= 1.0, "{level}: {name} gave {got:e} for {expected:e}");
            }
        }
    }

    #[test]
    fn duals_and_the_tape_match_differences(x in -2.0..2.0, gap in 0.01..2.0) {
        let (y, step, tape) = (x + gap, 1e-6, Tape::default());
        let expected = (mixed(x + step, y) - mixed(x - step, y)) / (2.0 * step);
        let traced = tape.variable(x);
        mixed(traced, tape.variable(y)).seed(1.0);
        tape.reverse();
        prop_assert!((mixed(Dual::variable(x), Dual::constant(y)).tangent - expected).abs() < 1e-8);
        prop_assert!((traced.adjoint() - expected).abs() < 1e-8);
    }
}
