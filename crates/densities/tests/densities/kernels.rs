//! What a model asks of a family's kernels: sums, parts, second derivatives and independent lanes.

use std::cell::Cell;

use plausi_densities::{Describe, Description, Domain, Family, NegativeBinomial};
use plausi_math::{Call, Kernel, Level, Output, slice};

use crate::cases::families;
use crate::{Failures, difference, stream};

pub fn three_kernels(family: &dyn Family) -> [(&'static str, &'static dyn Kernel); 3] {
    [
        ("density", family.log_density()),
        ("CDF", family.log_cdf().unwrap()),
        ("survival", family.log_survival().unwrap()),
    ]
}

/// Runs a kernel on whole registers, and returns the values and then each partial.
fn run(
    level: Level,
    kernel: &dyn Kernel,
    arguments: &[Vec<f64>],
    length: usize,
    output: Output,
    dual: bool,
) -> Vec<Vec<f64>> {
    let size = if output == Output::Sum { level.width() } else { arguments[0].len() };
    let sizes = std::iter::once(size).chain(arguments.iter().map(|argument| size.max(argument.len())));
    let cells: Vec<_> = sizes.map(|size| vec![Cell::new(0.0); size]).collect();
    let (arguments, partials): (Vec<_>, Vec<_>) =
        arguments.iter().zip(&cells[1..]).map(|(a, p)| (&a[..], &p[..])).unzip();
    kernel.run(&Call {
        level,
        dual,
        length,
        arguments: &arguments,
        output,
        values: &cells[0],
        partials: &partials,
    });
    cells.into_iter().map(|cells| cells.into_iter().map(Cell::into_inner).collect()).collect()
}

/// The value and the partials at one point.
pub fn each(level: Level, kernel: &dyn Kernel, point: &[f64]) -> Vec<f64> {
    let arguments: Vec<_> = point.iter().map(|&argument| vec![argument; level.width()]).collect();
    run(level, kernel, &arguments, 1, Output::Each, false).iter().map(|result| result[0]).collect()
}

/// The summed value and partials over the rows of `xs`.
fn summed(level: Level, kernel: &dyn Kernel, xs: &[f64], parameters: &[f64]) -> Vec<f64> {
    let mut padded = xs.to_vec();
    padded.resize(xs.len().next_multiple_of(level.width()), f64::NAN);
    let arguments: Vec<_> =
        std::iter::once(padded).chain(parameters.iter().map(|&p| vec![p; level.width()])).collect();
    run(level, kernel, &arguments, xs.len(), Output::Sum, false)
        .iter()
        .map(|lanes| lanes.iter().sum())
        .collect()
}

fn totals(rows: impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
    rows.reduce(|total, row| total.iter().zip(row).map(|(a, b)| a + b).collect()).unwrap()
}

#[test]
fn sums_and_parts_equal_the_pointwise_whole() {
    let (mut failures, mut rng) = (Failures::default(), stream());
    for (family, parameters) in families() {
        let xs: Vec<_> = (0..37).map(|_| family.sample(&parameters, &mut rng).unwrap()).collect();
        let (whole, name) = (family.log_density(), family.name());
        let expected =
            totals(xs.iter().map(|&x| each(Level::SCALAR, whole, &[&[x], &parameters[..]].concat())));
        for (level, kernels) in Level::available().into_iter().flat_map(|level| {
            [(level, &[whole][..]), (level, whole.parts())].map(|(level, kernels)| (level, kernels.to_vec()))
        }) {
            if !kernels.is_empty() {
                let got = totals(kernels.iter().map(|kernel| summed(level, *kernel, &xs, &parameters)));
                for (k, (&got, &expected)) in got.iter().zip(&expected).enumerate() {
                    let what = format_args!("{name} in {} parts, {level}, result {k}", kernels.len());
                    failures.compare(got, expected, 1e-12 * (expected.abs() + 100.0), what);
                }
            }
        }
        // A part gives the same whatever is passed for an argument that it does not use.
        for part in whole.parts() {
            let point = [&xs[..1], &parameters].concat();
            let blanked: Vec<_> =
                point.iter().zip(part.uses()).map(|(&x, &used)| if used { x } else { f64::NAN }).collect();
            assert_eq!(each(Level::best(), *part, &blanked), each(Level::best(), *part, &point), "{name}");
        }
    }
    failures.finish();
}

#[test]
fn the_negative_binomial_reaches_the_poisson_limit_in_parts_too() {
    let Ok(Description::<f64>::Univariate { family, .. }) = NegativeBinomial::log(0.0, 1.0).describe() else {
        panic!()
    };
    let (count, mean, whole) = (39.0, 4f64.exp(), family.log_density());
    for shape in [1e12, 1e14, 1e16] {
        // The mass exceeds the Poisson's by ((count - mean)² - count) / 2 shape, to first order.
        let excess = ((count - mean).powi(2) - count) / (2.0 * shape);
        for kernels in [&[whole][..], whole.parts()] {
            let got = totals(kernels.iter().map(|kernel| each(Level::best(), *kernel, &[count, 4.0, shape])));
            crate::assert_relative(got[0], -5.229910293787697 + excess, 1e-13);
            crate::assert_relative(got[2], count - mean, 1e-9);
            crate::assert_relative(got[3], -excess / shape, 1e-9);
        }
    }
}

#[test]
fn dual_numbers_give_second_derivatives_at_seams_and_elsewhere() {
    let mut failures = Failures::default();
    for (family, parameters) in families() {
        let (member, name) = (family.member(&parameters).unwrap(), family.name());
        let discrete = family.support().discrete;
        let mut xs = vec![member.quantile(0.1), member.quantile(0.8)];
        if name != "Laplace" {
            xs.extend([member.median(), if discrete { member.mean().round() } else { member.mean() }]);
        }
        let domains = std::iter::once(if discrete { Domain::Count } else { Domain::Real });
        let domains: Vec<_> = domains.chain(family.parameters().iter().map(|(_, domain)| *domain)).collect();
        let kernels = three_kernels(family)
            .into_iter()
            .chain(family.log_density().parts().iter().map(|&part| ("part", part)));
        for (label, kernel) in kernels {
            for point in xs.iter().filter(|x| x.is_finite()).map(|&x| [&[x], &parameters[..]].concat()) {
                for moved in (0..point.len()).filter(|&k| domains[k] != Domain::Count) {
                    let (level, step) = (
                        Level::best(),
                        1e-4 * if point[moved].abs() < 1e-9 { 1.0 } else { point[moved].abs() },
                    );
                    let planes = |k: usize| {
                        [point[k], f64::from(k == moved)].map(|plane| vec![plane; level.width()]).concat()
                    };
                    let got = run(
                        level,
                        kernel,
                        &(0..point.len()).map(planes).collect::<Vec<_>>(),
                        1,
                        Output::Each,
                        true,
                    );
                    for (k, got) in
                        got.iter().enumerate().filter(|(_, result)| result[0] != f64::NEG_INFINITY)
                    {
                        let expected = difference(|at| each(level, kernel, at)[k], &point, moved, step);
                        let what = format_args!("{name} {label} at {point:?}, result {k} in {moved}");
                        failures.compare(got[level.width()], expected, 1e-6 * (expected.abs() + 1.0), what);
                    }
                }
            }
        }
    }
    failures.finish();
}

#[test]
fn bad_lanes_give_no_number_and_leave_the_others_alone() {
    for (family, parameters) in families() {
        let point = [&[family.member(&parameters).unwrap().quantile(0.3)], &parameters[..]].concat();
        for k in 0..point.len() {
            let invalid = |value: &f64| {
                value.is_nan() || k > 0 && value.is_finite() && !family.parameters()[k - 1].1.contains(*value)
            };
            for bad in [f64::NAN, -1.5, 0.0, 1.5, f64::INFINITY, 1e300, 1e-300] {
                let mut columns: Vec<_> = point.iter().map(|&argument| vec![argument; 4]).collect();
                columns[k][1] = bad;
                let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();
                for (label, kernel) in three_kernels(family) {
                    let (mut values, what) =
                        ([0.0; 4], format!("{} {label} with {bad} at {k}", family.name()));
                    slice::evaluate(kernel, &columns, &mut values, &mut []);
                    assert_eq!(values[0], each(Level::best(), kernel, &point)[0], "{what}");
                    assert!(
                        !invalid(&bad) || values[1].is_nan() || values[1] == f64::NEG_INFINITY,
                        "{what}: {values:?}"
                    );
                }
                if k > 0 && (invalid(&bad) || bad.is_infinite()) {
                    let parameters: Vec<_> = columns[1..].iter().map(|column| column[1]).collect();
                    assert!(
                        family.sample(&parameters, &mut stream()).is_none(),
                        "{} took {parameters:?}",
                        family.name()
                    );
                }
            }
        }
    }
}
