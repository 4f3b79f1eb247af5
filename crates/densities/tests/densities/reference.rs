//! Values and partial derivatives against mpmath, on every instruction set.

use plausi_densities::Tail;
use plausi_math::special::{Digamma, Erf, LnGamma, NormalCdf, NormalLogCdf};
use plausi_math::{Erased, Kernel, Level, OfOne};

use crate::Failures;
use crate::cases::families;
use crate::kernels::{each, three_kernels};

fn numbers(field: &str) -> Vec<f64> {
    field.split(' ').map(|number| number.parse().unwrap()).collect()
}

#[test]
fn logs_and_their_partials_match_mpmath() {
    let (families, mut failures, mut seen) = (families(), Failures::default(), vec!["Rayleigh"]);
    for line in include_str!("tables/univariate.csv").lines() {
        let fields: Vec<_> = line.split(',').collect();
        let (name, arguments) = (fields[0], numbers(fields[1]));
        seen.push(name);
        let family = families.iter().find(|(family, _)| family.name() == name).unwrap().0;
        let (member, x) = (family.member(&arguments[1..]).unwrap(), arguments[0]);
        let scalars = [member.log_density(x), member.log_cdf(x), member.log_survival(x)];
        for (which, (label, kernel)) in three_kernels(family).into_iter().enumerate() {
            let expected = numbers(fields[2 + which]);
            // How far a relative change in the arguments moves the value.
            let terms =
                arguments.iter().zip(&expected[1..]).map(|(argument, partial)| (argument * partial).abs());
            let condition: f64 = terms.filter(|term| term.is_finite()).sum();
            let crosses_zero = which == 0 && !family.support().discrete;
            let size = expected[0].abs().max(if crosses_zero { 1.0 } else { f64::MIN_POSITIVE });
            let tolerance = (1e-12 * size).max(4.0 * f64::EPSILON * condition);
            failures.compare(
                scalars[which],
                expected[0],
                tolerance,
                format_args!("{name} {arguments:?} {label}"),
            );
            if let Some(plain) = [None, Some(member.cdf(x)), Some(member.survival(x))][which] {
                let (exact, what) = (expected[0].exp(), format_args!("{name} {arguments:?} plain {label}"));
                failures.compare(plain, exact, exact * (tolerance + 1e-13) + 1e-320, what);
            }
            for level in Level::available() {
                let got = each(level, kernel, &arguments);
                failures.compare(
                    got[0],
                    expected[0],
                    tolerance,
                    format_args!("{name} {arguments:?} {label}, {level}"),
                );
                for k in (1..got.len()).filter(|&k| expected[0].is_finite() && expected[k].is_finite()) {
                    let unit = if arguments[k - 1] == 0.0 { 1.0 } else { arguments[k - 1].abs() };
                    // An ill-conditioned value has derivatives that are no better.
                    let relative = 1e-9 + 4.0 * f64::EPSILON * condition / size;
                    let tolerance =
                        relative * expected[k].abs() + (1e-11 * (condition + size) + 1e-300) / unit;
                    let what = format_args!("{name} {arguments:?} {label}, {level}, partial {}", k - 1);
                    failures.compare(got[k], expected[k], tolerance + 1e-300, what);
                }
            }
        }
    }
    assert!(families.iter().all(|(family, _)| seen.contains(&family.name())));
    failures.finish();
}

#[test]
fn quantiles_invert_the_tails_of_mpmath() {
    let (families, mut failures) = (families(), Failures::default());
    for line in include_str!("tables/univariate.csv").lines() {
        let fields: Vec<_> = line.split(',').collect();
        let (name, arguments) = (fields[0], numbers(fields[1]));
        let family = families.iter().find(|(family, _)| family.name() == name).unwrap().0;
        let member = family.member(&arguments[1..]).unwrap();
        for (tail, expected) in [(Tail::Lower, numbers(fields[3])), (Tail::Upper, numbers(fields[4]))] {
            let (log, x) = (expected[0], arguments[0]);
            if log.is_finite() && log < -0.5 {
                // A count is asked for just short of its step, which rounding could move.
                let (target, tolerance) = match family.support().discrete {
                    true => (log - tail.sign() * 1e-9, 0.0),
                    false => (log, 1e-12 * (x.abs() + (log / expected[1]).abs())),
                };
                let what = format_args!("{name} {arguments:?} {tail:?}");
                failures.compare(member.inverse_log_tail(tail, target), x, tolerance, what);
            }
        }
    }
    failures.finish();
}

#[test]
fn special_functions_match_mpmath() {
    let mut failures = Failures::default();
    for row in include_str!("tables/special.txt").lines().map(numbers) {
        let &[x, ln_gamma, digamma, trigamma, erf, near, far] = &row[..] else { panic!("a short row") };
        let (bell, slope) = (1.0 + x * x, (-0.5 * x * x).exp() / std::f64::consts::TAU.sqrt());
        let checks: [(&dyn Kernel, f64, usize, f64, f64); 9] = [
            (Erased::<OfOne<LnGamma>, 1>::KERNEL, x, 0, ln_gamma, ln_gamma),
            (Erased::<OfOne<LnGamma>, 1>::KERNEL, x, 1, digamma, digamma.abs().max(1.0)),
            (Erased::<OfOne<Digamma>, 1>::KERNEL, x, 1, trigamma, trigamma),
            (Erased::<OfOne<Erf>, 1>::KERNEL, x, 0, erf, erf),
            (Erased::<OfOne<NormalLogCdf>, 1>::KERNEL, x, 0, near, near * bell),
            (Erased::<OfOne<NormalLogCdf>, 1>::KERNEL, x, 1, slope / near.exp(), slope * bell),
            (Erased::<OfOne<NormalLogCdf>, 1>::KERNEL, -x, 0, far, far),
            (Erased::<OfOne<NormalCdf>, 1>::KERNEL, -x, 0, far.exp(), far.exp() * bell),
            (Erased::<OfOne<NormalCdf>, 1>::KERNEL, x, 0, near.exp(), 1.0),
        ];
        for (kernel, x, order, expected, size) in checks {
            for level in Level::available() {
                let what = format_args!("{} at {x}, derivative {order}, {level}", kernel.name());
                failures.compare(
                    each(level, kernel, &[x])[order],
                    expected,
                    4e-15 * size.abs() + 1e-320,
                    what,
                );
            }
        }
    }
    failures.finish();
}
