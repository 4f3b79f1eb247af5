//! Several starts, on normal mixtures and on a density with known modes.

use plausi_core::{Constraint, LogDensity, Variable, from_fn};
use plausi_optimize::{Cause, Mle, mle};

use crate::problems::{assert_close, cause, coin, named, normals};

fn mixture(data: Vec<f64>, components: usize, means: Constraint) -> impl LogDensity {
    let vector = |name, constraint| Variable::vector(name, components).constrained(constraint);
    let variables =
        [vector("weight", Constraint::Simplex), vector("mu", means), vector("sigma", Constraint::Lower(0.0))];
    named(variables, move |x, gradient| {
        let (weight, mu, sigma) = (&x[..components], &x[components..], &x[2 * components..]);
        let (mut shares, mut value) = (vec![0.0; components], 0.0);
        gradient.fill(0.0);
        for y in &data {
            let score = |k: usize| (y - mu[k]) / sigma[k];
            (0..components).for_each(|k| shares[k] = (weight[k] / sigma[k]).ln() - 0.5 * score(k).powi(2));
            value += plausi_math::slice::softmax(&mut shares);
            for (k, share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
                gradient[k] += share / weight[k];
                gradient[components + k] += share * score(k) / sigma[k];
                gradient[2 * components + k] += share * (score(k).powi(2) - 1.0) / sigma[k];
            }
        }
        value
    })
}

#[test]
fn distant_clusters_are_found_wherever_they_lie() {
    let places = [(0.0, 1.0), (70.0, 1.0), (4000.0, 50.0), (-1e6, 1e3), (0.0, 1e-3)];
    for (seed, (offset, unit)) in (0..).zip(places) {
        for components in [2, 3] {
            let mut clusters = normals(25, components, seed);
            (0..components)
                .for_each(|k| clusters.column_mut(k).apply(|y| *y = offset + unit * (*y + 14.0 * k as f64)));
            for means in [Constraint::Free, Constraint::Ordered] {
                let model = mixture(clusters.as_slice().to_vec(), components, means);
                let fit =
                    mle(&model).unwrap_or_else(|error| panic!("{offset} {components} {means:?}: {error}"));
                let mut found = fit.values("mu").unwrap();
                found.sort_by(f64::total_cmp);
                // The clusters do not overlap, so each mean is its cluster's.
                let near = found
                    .iter()
                    .zip(clusters.column_iter())
                    .all(|(mu, cluster)| (mu - cluster.mean()).abs() < 1e-5 * unit);
                assert!(near, "{offset} {components} {means:?}\n{fit}");
            }
        }
    }
}

#[test]
fn a_component_that_closes_on_one_point_is_no_answer() {
    let mut data = normals(30, 1, 1).as_slice().to_vec();
    data.push(9.3);
    let model = mixture(data, 2, Constraint::Free);
    let cause = cause(Mle::new().start([0.9, 0.1, 0.0, 9.0, 1.0, 0.5]).fit(&model));
    assert!(matches!(&cause, Cause::Collapse { parameters } if parameters == &["sigma[1]"]), "{cause}");
}

#[test]
fn the_other_optima_are_listed_whatever_the_threads() {
    // The slope is -(x + 1)(x - 0.25)(x - 2), so the maxima are at -1 and 2.
    let height = |x: f64| -(x.powi(4) / 4.0 - 1.25 * x.powi(3) / 3.0 - 0.875 * x * x + 0.5 * x);
    let hills = from_fn(1, |x, gradient| {
        gradient[0] = -(x[0] + 1.0) * (x[0] - 0.25) * (x[0] - 2.0);
        height(x[0])
    });
    let fits = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Mle::new().starts(40).seed(5).fit(&hills).unwrap())
    });
    assert_close(fits[0].position()[0], 2.0, 1e-9);
    let [other] = fits[0].other_optima() else { panic!("{}", fits[0]) };
    assert_close(other.values[0], -1.0, 1e-9);
    assert_close(other.log_density, height(-1.0), 1e-9);
    assert_eq!((fits[0].estimates(), fits[0].other_optima()), (fits[1].estimates(), fits[1].other_optima()));
}

#[test]
fn a_small_problem_that_is_not_concave_gets_more_starts_unasked() {
    // A Cauchy location: the first start is nearer the lesser cluster.
    let data = [4.0, 4.0, 20.0, 20.0, 20.0];
    let cauchy = from_fn(1, |x, gradient| {
        gradient[0] = data.iter().map(|y| 2.0 * (y - x[0]) / (1.0 + (y - x[0]).powi(2))).sum();
        data.iter().map(|y| -(y - x[0]).powi(2).ln_1p()).sum()
    });
    assert!(Mle::new().starts(1).fit(&cauchy).unwrap().position()[0] < 5.0);
    assert!(mle(&cauchy).unwrap().starts() > 1);
    assert!(Mle::new().starts(100).fit(&cauchy).unwrap().position()[0] > 19.0);
    assert_eq!(mle(&coin(3.0, 4.0)).unwrap().starts(), 1);
}
