//! Sound problems that are hard on the arithmetic. Each is a tame problem in other coordinates.

use std::sync::atomic::{AtomicUsize, Ordering};

use nalgebra::DVector;
use plausi_core::{DensityError, Evaluator, LogDensity, delegate_density, from_fn};
use plausi_optimize::{Fit, Mle, mle};

use crate::problems::{Family, Regression, assert_close, linear, normals};

const FAMILIES: [Family; 3] = [Family::Logistic, Family::Poisson, Family::Gaussian];

#[track_caller]
fn assert_coefficient(fit: &Fit, index: usize, (value, error): (f64, f64), tolerance: f64) {
    let estimate = &fit.estimates()[index];
    assert!((estimate.value - value).abs() <= tolerance * error, "{index}: expected {value}\n{fit}");
    assert_close(estimate.std_error.unwrap(), error, tolerance);
}

#[test]
fn units_change_nothing_but_units() {
    for (seed, family) in (0..9).zip(FAMILIES.into_iter().cycle()) {
        let plain = Regression::simulated(family, 200, 6, seed);
        let (estimates, errors) = plain.textbook();
        for units in [[1.0; 6], [1.0, 1e9, 1.0, 1e-9, 1.0, 1.0], [1e-12, 1e18, 1e3, 1e-20, 1.0, 1e30]] {
            let mut scaled = plain.clone();
            (0..6).for_each(|column| scaled.x.column_mut(column).scale_mut(units[column]));
            for variant in scaled.variants() {
                let fit = mle(&variant).unwrap();
                (0..6).for_each(|k| {
                    assert_coefficient(&fit, k, (estimates[k] / units[k], errors[k] / units[k]), 1e-6)
                });
                let bare = Mle::new().standard_errors(false).fit(&variant).unwrap();
                for (k, estimate) in bare.estimates().iter().enumerate() {
                    assert!((estimate.value * units[k] - estimates[k]).abs() < 1e-5 * errors[k]);
                    assert_eq!(estimate.std_error, None);
                }
            }
        }
    }
}

#[test]
fn a_predictor_far_from_zero_keeps_its_slope_and_error() {
    for (seed, family) in (0..12).zip(FAMILIES.into_iter().cycle()) {
        let mut plain = Regression::simulated(family, 200, 4, seed);
        // Rounded, so that adding the offset is exact.
        plain.x.apply(|x| *x = (*x * 1024.0).round() / 1024.0);
        let (estimates, errors) = plain.textbook();
        for (offset, tolerance) in [(1e3, 1e-6), (1e5, 1e-6), (1e7, 1e-4), (1e9, 2e-3)] {
            let mut shifted = plain.clone();
            shifted.x.column_mut(1).add_scalar_mut(offset);
            for variant in shifted.variants() {
                let fit = mle(&variant)
                    .unwrap_or_else(|error| panic!("{seed} {offset} {:?}: {error}", variant.hessian));
                (1..4).for_each(|k| assert_coefficient(&fit, k, (estimates[k], errors[k]), tolerance));
            }
        }
    }
}

#[test]
fn nearly_collinear_predictors_are_solved() {
    for (seed, family) in (0..6).zip(FAMILIES.into_iter().cycle()) {
        let plain = Regression::simulated(family, 200, 4, seed);
        let (estimates, errors) = plain.textbook();
        for gap in [1e-3, 1e-6, 1e-9] {
            let mut close = plain.clone();
            close.x.set_column(2, &(plain.x.column(1) + plain.x.column(2) * gap));
            for variant in close.variants() {
                let fit = mle(&variant)
                    .unwrap_or_else(|error| panic!("{seed} {gap} {:?}: {error}", variant.hessian));
                assert_coefficient(&fit, 2, (estimates[2] / gap, errors[2] / gap), 2e-3);
                assert_coefficient(&fit, 3, (estimates[3], errors[3]), 2e-3);
            }
        }
    }
}

#[test]
fn an_outcome_of_any_size_and_place_is_fitted() {
    for seed in 0..4 {
        let plain = Regression::simulated(Family::Gaussian, 100, 3, seed);
        let (estimates, errors) = plain.textbook();
        let sigma = (&plain.y - &plain.x * &estimates).norm() / 10.0;
        for (scale, offset) in [(1.0, 0.0), (1e12, 0.0), (1e-12, 0.0), (1.0, 1e9), (1e-3, 1e6), (1e6, -1e12)]
        {
            let moved = Regression { y: plain.y.map(|y| y * scale + offset), ..plain.clone() };
            let fit = mle(&linear(moved)).unwrap_or_else(|error| panic!("{seed} {scale} {offset}: {error}"));
            assert_coefficient(&fit, 0, (estimates[0] * scale + offset, errors[0] * sigma * scale), 1e-4);
            assert_coefficient(&fit, 1, (estimates[1] * scale, errors[1] * sigma * scale), 1e-4);
            assert_coefficient(&fit, 3, (sigma * scale, sigma * scale / 200f64.sqrt()), 1e-4);
        }
    }
}

#[test]
fn a_constant_in_the_density_changes_nothing() {
    let plain = Regression::simulated(Family::Logistic, 100, 3, 1);
    let (estimates, errors) = plain.textbook();
    for constant in [1e9, -1e12] {
        let fit = mle(&from_fn(3, |x, gradient| plain.value_and_gradient(x, gradient).unwrap() + constant))
            .unwrap();
        (0..3).for_each(|k| assert_coefficient(&fit, k, (estimates[k], errors[k]), 1e-6));
    }
}

#[test]
fn counts_whose_first_step_would_overflow_are_fitted() {
    // With one indicator, the estimates are the logs of the two means.
    for size in [1e3, 1e6, 1e12] {
        let counts = Regression::of(
            Family::Poisson,
            &[size, size, 3.0 * size, 5.0 * size],
            &[&[0.0, 0.0, 500.0, 500.0]],
        );
        for variant in counts.variants() {
            let fit = mle(&variant).unwrap();
            assert_coefficient(&fit, 0, (size.ln(), (2.0 * size).sqrt().recip()), 1e-5);
            assert_close(fit.estimates()[1].value, 4f64.ln() / 500.0, 1e-9);
        }
    }
}

#[test]
fn outcomes_that_overlap_by_a_hair_have_a_maximum() {
    for overlap in [1e-1, 1e-3, 1e-6] {
        let x = [-3.0, -2.0, -1.0, overlap, -overlap, 1.0, 2.0, 3.0];
        let data = Regression::of(Family::Logistic, &[0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0], &[&x]);
        let (estimates, errors) = data.textbook();
        for variant in data.variants() {
            assert_coefficient(&mle(&variant).unwrap(), 1, (estimates[1], errors[1]), 1e-3);
        }
    }
}

#[test]
fn a_start_deep_in_the_tails_finds_its_way_back() {
    let data = Regression::simulated(Family::Logistic, 100, 3, 2);
    let (estimates, errors) = data.textbook();
    for start in [[50.0, 0.0, 0.0], [-2000.0, 300.0, 0.0], [0.0, 1e6, -1e6]] {
        for variant in data.variants() {
            let fit = Mle::new().start(start).fit(&variant).unwrap();
            assert_coefficient(&fit, 1, (estimates[1], errors[1]), 1e-6);
        }
    }
}

#[test]
fn too_many_parameters_for_a_hessian_are_still_checked() {
    let centres: DVector<f64> = normals(3000, 1, 0).column(0).into();
    let bowl = |ignored: usize| {
        let centres = centres.clone();
        from_fn(3000, move |x, gradient| {
            let precision = |index: usize| f64::from(index != ignored) * 10f64.powi(index as i32 % 7 - 3);
            (0..3000).for_each(|index| gradient[index] = precision(index) * (centres[index] - x[index]));
            (0..3000).map(|index| -0.5 * precision(index) * (centres[index] - x[index]).powi(2)).sum()
        })
    };
    let fit = mle(&bowl(usize::MAX)).unwrap();
    assert!((DVector::from_column_slice(fit.position()) - &centres).amax() < 1e-4);
    assert!(fit.covariance().is_none() && fit.notes()[0].contains("2000"));
    assert_eq!(mle(&bowl(17)).unwrap_err().cause.parameters(), ["x[17]"]);
}

/// Counts the passes over the data of a density that takes `width` positions in each.
struct Passes {
    data: Regression,
    width: usize,
    count: AtomicUsize,
}

impl LogDensity for Passes {
    delegate_density!(self => self.data; dim, value_and_gradient);

    fn preferred_width(&self, available: usize) -> usize {
        self.width.min(available)
    }

    fn evaluator(&self, _: usize) -> Box<dyn Evaluator + Send + '_> {
        Box::new(self)
    }
}

impl Evaluator for &Passes {
    fn evaluate(
        &mut self,
        positions: &[f64],
        values: &mut [f64],
        gradients: &mut [f64],
    ) -> Result<(), DensityError> {
        self.count.fetch_add(1, Ordering::Relaxed);
        self.data.evaluator(values.len()).evaluate(positions, values, gradients)
    }
}

#[test]
fn the_check_shares_its_passes_with_the_climb() {
    let data = Regression::simulated(Family::Logistic, 20_000, 10, 0);
    let (estimates, errors) = data.textbook();
    let [alone, shared] = [1, 2].map(|width| {
        let model = Passes { data: data.clone(), width, count: AtomicUsize::new(0) };
        let fit = Mle::new().standard_errors(false).fit(&model).unwrap();
        assert!(
            (DVector::from_column_slice(fit.position()) - &estimates).component_div(&errors).norm() < 1e-6
        );
        assert_eq!(fit.hessians(), 0);
        model.count.into_inner()
    });
    assert!(shared + 2 <= alone, "{shared} passes against {alone}");
}

#[test]
fn a_start_far_up_an_exponential_is_not_mistaken_for_the_top() {
    let mut solved = 0;
    // From the last three, the climb ends with scales too small to push by.
    for seed in (0..60).chain([107, 372, 452]) {
        let data = Regression::simulated(Family::Poisson, 100, 6, seed);
        let (estimates, errors) = data.textbook();
        let start = normals(6, 1, seed + 500) * 30.0;
        let fit = Mle::new().standard_errors(false).start_position(start.as_slice()).fit(&data);
        // From so far off a search may fail, but it must then say so.
        let Ok(fit) = fit else { continue };
        solved += 1;
        let position = DVector::from_column_slice(fit.position());
        assert!((position - estimates).component_div(&errors).norm() < 1e-4, "seed {seed}");
    }
    assert!(solved >= 30, "only {solved} were solved");
}
