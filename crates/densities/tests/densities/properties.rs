//! What must hold for every distribution of one number.

use plausi_densities::{Tail, Univariate};

use crate::cases::{Case, all};
use crate::{Failures, difference, stream};

fn for_each(check: impl Fn(&Case, &dyn Univariate, &mut Failures)) {
    let mut failures = Failures::default();
    for case in all() {
        check(&case, &*(case.make)(&case.parameters), &mut failures);
    }
    failures.finish();
}

/// Points and their masses: every count, or the nodes of a tanh-sinh rule between quantiles.
fn masses(case: &Case, distribution: &dyn Univariate) -> Vec<(f64, f64)> {
    let ends = [Tail::Lower, Tail::Upper].map(|tail| distribution.inverse_log_tail(tail, -45.0));
    if distribution.range().discrete {
        return (ends[0] as u64..=ends[1] as u64)
            .map(|k| (k as f64, distribution.density(k as f64)))
            .collect();
    }
    let tails = |tail| (1..45).map(move |k| distribution.inverse_log_tail(tail, -f64::from(k)));
    let mut knots: Vec<_> =
        tails(Tail::Lower).chain(tails(Tail::Upper)).chain([distribution.median()]).collect();
    knots.sort_by(f64::total_cmp);
    let nodes = knots.windows(2).flat_map(|ends| {
        (-100..=100).map(|step| {
            let (t, width) = (f64::from(step) / 32.0, ends[1] - ends[0]);
            let share = 1.0 / (1.0 + (-3.0 * t.sinh()).exp());
            (ends[0] + width * share, width * share * (1.0 - share) * 3.0 * t.cosh() / 32.0)
        })
    });
    let nodes =
        nodes.filter(|(x, _)| !case.atoms.contains(x)).chain(case.atoms.iter().map(|&atom| (atom, 1.0)));
    nodes.map(|(x, weight)| (x, weight * distribution.density(x))).collect()
}

#[test]
fn the_density_has_mass_one_and_the_stated_moments_and_cdf() {
    for_each(|case, distribution, failures| {
        let (name, masses) = (&case.name, masses(case, distribution));
        let expect =
            |function: &dyn Fn(f64) -> f64| masses.iter().map(|&(x, mass)| function(x) * mass).sum::<f64>();
        failures.compare(expect(&|_| 1.0), 1.0, 1e-10, format_args!("{name} mass"));
        let (cut, mean, variance) = (distribution.median(), distribution.mean(), distribution.variance());
        failures.compare(
            expect(&|x| f64::from(x <= cut)),
            distribution.cdf(cut),
            1e-10,
            format_args!("{name} CDF"),
        );
        assert_eq!(mean.is_finite() && variance.is_finite(), !name.contains("Cauchy"), "{name}");
        if variance.is_finite() {
            failures.compare(mean, expect(&|x| x), 1e-9 * (mean.abs() + 1.0), format_args!("{name} mean"));
            failures.compare(
                variance,
                expect(&|x| (x - mean).powi(2)),
                1e-8 * variance,
                format_args!("{name} variance"),
            );
        }
    });
}

#[test]
fn the_quantile_inverts_the_cdf() {
    for_each(|case, distribution, failures| {
        let (name, range) = (&case.name, distribution.range());
        assert_eq!(
            [distribution.quantile(0.0), distribution.quantile(1.0)],
            [range.lower, range.upper],
            "{name}"
        );
        for p in [1e-6, 0.01, 0.25, 0.5, 0.77, 0.999] {
            let x = distribution.quantile(p);
            let (cdf, what) = (distribution.cdf(x), format_args!("{name} at {p}"));
            failures.compare(cdf + distribution.survival(x), 1.0, 1e-14, what);
            failures.compare(cdf, distribution.log_cdf(x).exp(), 1e-13 * cdf, what);
            if range.discrete || case.atoms.contains(&x) {
                assert!(distribution.cdf(x.next_down()) < p && p <= cdf + 1e-14, "{what}: {x}");
                assert!(!range.discrete || cdf == 1.0 || distribution.quantile(cdf) == x, "{what}: {x}");
            } else {
                failures.compare(cdf, p, 1e-11 * p + 1e-15 * x.abs() * distribution.density(x), what);
            }
        }
    });
}

#[test]
fn partials_match_finite_differences() {
    for_each(|case, distribution, failures| {
        for (p, tail) in [0.05, 0.4, 0.93]
            .into_iter()
            .flat_map(|p| [(p, None), (p, Some(Tail::Lower)), (p, Some(Tail::Upper))])
        {
            let point = [&[distribution.quantile(p)], &case.parameters[..]].concat();
            let got = tail.map_or_else(
                || distribution.partials(point[0]),
                |tail| distribution.log_tail_partials(tail, point[0]),
            );
            assert_eq!(got.len(), point.len(), "{}", case.name);
            let atom = distribution.range().discrete || case.atoms.contains(&point[0]);
            let value = |at: &[f64]| {
                let mut at = at.to_vec();
                if case.simplex > 0 {
                    at[1] = 1.0 - at[2..=case.simplex].iter().sum::<f64>();
                }
                let moved = (case.make)(&at[1..]);
                tail.map_or_else(|| moved.log_density(at[0]), |tail| moved.log_tail(tail, at[0]))
            };
            let free = |&k: &usize| {
                if k == 0 { !atom } else { !case.fixed.contains(&(k - 1)) && point[k] != point[0] }
            };
            for k in (0..point.len()).filter(|k| free(k) && value(&point).is_finite()) {
                let got = got[k] - if (1..=case.simplex).contains(&k) { got[1] } else { 0.0 };
                let expected = difference(
                    value,
                    &point,
                    k,
                    1e-5 * if point[k] == 0.0 { 1.0 } else { point[k].abs().min(1.0) },
                );
                let what = format_args!("{} {tail:?} at {point:?} in {k}", case.name);
                failures.compare(got, expected, 1e-6 * (expected.abs() + 1.0), what);
            }
        }
    });
}

#[test]
fn draws_follow_the_cdf() {
    const DRAWS: usize = 5000;
    // By the Dvoretzky-Kiefer-Wolfowitz inequality, a case fails by chance once in a million.
    let bound = (2e6f64.ln() / (2.0 * DRAWS as f64)).sqrt();
    for_each(|case, distribution, failures| {
        let (mut rng, far) = (stream(), distribution.inverse_log_tail(Tail::Upper, -8.0));
        let ranges = [f64::NEG_INFINITY, far].into_iter().filter(|lower| !case.atoms.contains(lower));
        for lower in ranges {
            let draws: Vec<_> = (0..DRAWS)
                .map(|_| distribution.sample_between(lower, f64::INFINITY, &mut rng).unwrap())
                .collect();
            for &x in &draws[..50] {
                let share = draws.iter().filter(|&&draw| draw <= x).count() as f64 / DRAWS as f64;
                let expected = (distribution.log_mass_between(lower, x)
                    - distribution.log_mass_between(lower, f64::INFINITY))
                .exp();
                failures.compare(share, expected, bound, format_args!("{} from {lower} at {x}", case.name));
            }
        }
    });
}

#[test]
fn slices_equal_scalars() {
    for_each(|case, distribution, failures| {
        let mut rng = stream();
        let mut xs: Vec<_> = (0..8200).map(|_| distribution.draw(&mut rng)).collect();
        xs.extend([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, 1.0, -1.0, 0.5, 1e300, 1e-300]);
        for xs in [&xs[..0], &xs[..1], &xs[8000..], &xs] {
            let mut results = vec![0.0; xs.len()];
            distribution.log_densities(xs, &mut results).unwrap();
            for (&x, &got) in xs.iter().zip(&results) {
                let expected = distribution.log_density(x);
                failures.compare(
                    got,
                    expected,
                    1e-13 * (expected.abs() + 10.0),
                    format_args!("{} at {x}", case.name),
                );
            }
        }
        let total: f64 = xs[..1030].iter().map(|&x| distribution.log_density(x)).sum();
        failures.compare(
            distribution.log_likelihood(&xs[..1030]),
            total,
            1e-10,
            format_args!("{} sum", case.name),
        );
        assert!(distribution.log_densities(&xs, &mut [0.0]).is_err());
    });
}

#[test]
fn nan_and_the_ends_of_the_support() {
    for_each(|case, distribution, failures| {
        let (name, range, nothing) = (&case.name, distribution.range(), f64::NEG_INFINITY);
        let logs = |x| [distribution.log_density(x), distribution.log_cdf(x), distribution.log_survival(x)];
        let mut expect = |x: f64, expected: [f64; 3]| {
            for (k, got) in logs(x).into_iter().enumerate() {
                failures.compare(got, expected[k], 0.0, format_args!("{name} at {x}, log {k}"));
            }
        };
        expect(f64::NAN, [f64::NAN; 3]);
        [range.lower - 1.0, nothing].into_iter().for_each(|x| expect(x, [nothing, nothing, 0.0]));
        [range.upper + 1.0, f64::INFINITY].into_iter().for_each(|x| expect(x, [nothing, 0.0, nothing]));
        if range.discrete {
            expect(
                range.lower + 0.5,
                [nothing, distribution.log_cdf(range.lower), distribution.log_survival(range.lower)],
            );
        }
        for x in [range.lower, range.upper, f64::MAX, f64::MIN, 1e200, 1e-200, 5e-324] {
            for (k, log) in logs(x).into_iter().enumerate() {
                failures.compare(
                    f64::from(log.is_nan()),
                    0.0,
                    0.0,
                    format_args!("{name} at {x:e}, log {k} is NaN"),
                );
            }
        }
        let flat = [
            distribution.partials(range.lower - 1.0),
            distribution.log_tail_partials(Tail::Upper, f64::INFINITY),
        ];
        assert!(flat.concat().iter().all(|&partial| partial == 0.0), "{name}: {flat:?}");
        assert!([f64::NAN, -0.1, 1.1].iter().all(|&p| distribution.quantile(p).is_nan()), "{name}");
        assert_eq!(distribution.sample_between(2.0, 1.0, &mut stream()), None, "{name}");
    });
}
