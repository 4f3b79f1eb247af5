//! Optima on the edge of the support, and just inside it.

use plausi_core::{Constraint, LogDensity, Seed, Variable};
use plausi_optimize::{Mle, mle};
use rand_distr::{Distribution, Poisson};

use crate::problems::{assert_close, coin, named, positive};

/// The 95% point of chi-squared with one degree of freedom.
const CHI_SQUARED: f64 = 3.841458820694124;

#[test]
fn three_heads_in_three_tosses() {
    let model = coin(3.0, 0.0);
    let fit = mle(&model).unwrap();
    let p = fit.estimate("p").unwrap();
    assert_eq!((p.value, p.on_boundary, p.std_error, p.interval), (1.0, true, None, None));
    assert!(fit.log_likelihood().unwrap().abs() < 1e-9 && fit.to_string().contains("boundary"));
    let interval = fit.profile(&model, "p").unwrap();
    assert_close(interval.lower, (-CHI_SQUARED / 6.0).exp(), 1e-5);
    assert_eq!(interval.upper, 1.0);
    assert_eq!(mle(&coin(0.0, 1e9)).unwrap().value("p").unwrap(), 0.0);
}

/// A mean of unit error, which may not be negative.
fn non_negative(observed: f64, unit: f64) -> impl LogDensity {
    named([positive("mu")], move |mu, gradient| {
        gradient[0] = (observed - mu[0] / unit) / unit;
        -0.5 * (observed - mu[0] / unit).powi(2)
    })
}

#[test]
fn the_edge_is_told_from_a_place_beside_it() {
    for unit in [1.0, 1e9, 1e-9] {
        for start in
            [1e-14, 1.0, 1e6].map(|start| Mle::new().start([start * unit])).into_iter().chain([Mle::new()])
        {
            for observed in [-3.0, -1e-3, 0.0] {
                let fit = start.fit(&non_negative(observed, unit)).unwrap();
                assert!(fit.value("mu").unwrap() == 0.0 && fit.estimates()[0].on_boundary, "{fit}");
            }
            for observed in [3.0, 0.1, 3e-3] {
                let fit = start.fit(&non_negative(observed, unit)).unwrap();
                assert_close(fit.value("mu").unwrap(), observed * unit, 1e-5);
                assert_close(fit.estimates()[0].std_error.unwrap(), unit, 1e-3);
            }
            // In between either answer is good, but there must be one.
            for observed in [1.5e-3, 1e-3, 3e-4, 1e-4, 1e-5, 1e-7] {
                let fit = start.fit(&non_negative(observed, unit)).unwrap();
                assert!((fit.value("mu").unwrap() / unit - observed).abs() < 2e-3);
            }
        }
    }
}

#[test]
fn empty_categories_have_no_probability() {
    for pattern in 1..32 {
        let counts: [f64; 5] = std::array::from_fn(|k| f64::from((pattern >> k) & 1) * (3 + 2 * k) as f64);
        let model = named([Variable::vector("p", 5).constrained(Constraint::Simplex)], |p, gradient| {
            (0..5).for_each(|k| gradient[k] = if counts[k] > 0.0 { counts[k] / p[k] } else { 0.0 });
            (0..5).filter(|&k| counts[k] > 0.0).map(|k| counts[k] * p[k].ln()).sum()
        });
        let (fit, total) = (mle(&model).unwrap(), counts.iter().sum::<f64>());
        for (estimate, share) in fit.estimates().iter().zip(counts.map(|count| count / total)) {
            assert_close(estimate.value, share, 1e-8);
            assert_eq!(estimate.on_boundary, share == 0.0 || share == 1.0, "{fit}");
            assert_close(estimate.std_error.unwrap_or(0.0), (share * (1.0 - share) / total).sqrt(), 1e-5);
        }
    }
}

#[test]
fn a_start_in_the_wrong_corner_of_a_simplex_is_left() {
    // Projecting this point onto the simplex gives (0.5, 0.3, 0, 0.2).
    let aim = [0.5, 0.3, -5.0, 0.2];
    let model = named([Variable::vector("p", 4).constrained(Constraint::Simplex)], |p, gradient| {
        (0..4).for_each(|k| gradient[k] = 100.0 * (aim[k] - p[k]));
        (0..4).map(|k| -50.0 * (aim[k] - p[k]).powi(2)).sum()
    });
    let fit = Mle::new().start_position([0.0, 35.0, 25.0]).fit(&model).unwrap();
    fit.values("p").unwrap().iter().zip(aim).for_each(|(&p, aim)| assert_close(p, aim.max(0.0), 1e-7));
}

#[test]
fn ordered_means_that_disagree_with_their_order_are_pooled() {
    let observed = [1.0, 4.0, 2.0, 9.0];
    let model = named([Variable::vector("mu", 4).constrained(Constraint::Ordered)], |mu, gradient| {
        (0..4).for_each(|k| gradient[k] = observed[k] - mu[k]);
        (0..4).map(|k| -0.5 * (observed[k] - mu[k]).powi(2)).sum()
    });
    let fit = mle(&model).unwrap();
    fit.values("mu")
        .unwrap()
        .iter()
        .zip([1.0, 3.0, 3.0, 9.0])
        .for_each(|(&mu, pooled)| assert_close(mu, pooled, 1e-8));
    assert!(fit.estimates()[2].on_boundary && !fit.estimates()[3].on_boundary);
}

#[test]
fn a_negative_binomial_of_poisson_counts_is_poisson_unless_they_are_overdispersed() {
    let mut on_boundary = 0;
    for seed in 0..30 {
        let counts: Vec<f64> =
            Poisson::new(4.0).unwrap().sample_iter(Seed(seed).stream(&[])).take(60).collect();
        let model = named([positive("mean"), positive("shape")], |x, gradient| {
            let (mean, shape, mut value) = (x[0], x[1], 0.0);
            gradient.fill(0.0);
            for &count in &counts {
                let (earlier, log_ratio) = ((0..count as u32).map(f64::from), (mean / shape).ln_1p());
                value += earlier.clone().map(|j| (j / shape).ln_1p()).sum::<f64>() + count * mean.ln()
                    - (count + shape) * log_ratio;
                gradient[0] += count / mean - (count + shape) / (mean + shape);
                gradient[1] += (count + shape) * mean / (shape * (shape + mean))
                    - log_ratio
                    - earlier.map(|j| j / (shape * (shape + j))).sum::<f64>();
            }
            value
        });
        let mean = counts.iter().sum::<f64>() / 60.0;
        let variance = counts.iter().map(|count| (count - mean).powi(2)).sum::<f64>() / 60.0;
        let fit = mle(&model).unwrap();
        assert_close(fit.value("mean").unwrap(), mean, 1e-8);
        // The shape has a finite estimate just when the variance exceeds the mean (Levin and Reeds, 1977).
        assert_eq!(fit.value("shape").unwrap().is_finite(), variance > mean, "{fit}");
        if variance < mean {
            on_boundary += 1;
            assert_close(fit.estimates()[0].std_error.unwrap(), (mean / 60.0).sqrt(), 1e-6);
            let shape = fit.profile(&model, "shape").unwrap();
            assert!(shape.lower > 1.0 && shape.lower < 1e3 && shape.upper == f64::INFINITY, "{shape:?}");
            #[cfg(feature = "serde")]
            assert_eq!(
                serde_json::from_str::<plausi_optimize::Fit>(&serde_json::to_string(&fit).unwrap()).unwrap(),
                fit
            );
        }
    }
    assert!(on_boundary > 0);
}

#[test]
fn a_correlation_can_be_one() {
    for (aim, expected) in [(1.4, 1.0), (-1.4, -1.0), (0.6, 0.6)] {
        let model = named(
            [Variable::new("omega", (2, 2)).constrained(Constraint::Correlation)],
            |omega, gradient| {
                gradient.copy_from_slice(&[0.0, 25.0 * (aim - omega[1]), 0.0, 0.0]);
                -12.5 * (aim - omega[1]).powi(2)
            },
        );
        let fit = mle(&model).unwrap();
        let (diagonal, correlation) =
            (fit.estimate("omega[1,1]").unwrap(), fit.estimate("omega[0,1]").unwrap());
        assert_close(correlation.value, expected, 1e-9);
        assert_eq!(correlation.on_boundary, aim != expected);
        assert_close(correlation.std_error.unwrap_or(0.0), 0.2 * f64::from(aim == expected), 1e-5);
        assert!(diagonal.std_error.is_none() && !diagonal.on_boundary);
    }
}
