//! Composites of composites, against values that follow from their parts.

use std::f64::consts::{FRAC_2_PI, LN_2};

use plausi_densities::*;

use crate::{assert_relative, stream};

type Outcome = Result<(), ParameterError>;
const INFINITY: f64 = f64::INFINITY;

/// Masses of 1/4 at zero and at one, and a density of 1/2 between.
fn clamped() -> Result<Censored<Uniform>, ParameterError> {
    Censored::new(Uniform::new(-0.5, 1.5), 0.0, 1.0)
}

#[test]
fn a_limit_keeps_the_mass_that_sits_on_it() -> Outcome {
    assert_relative(clamped()?.log_mass_between(1.0, 2.0), -2.0 * LN_2, 1e-14);
    let twice = Censored::new(clamped(), 0.0, 1.0)?;
    assert_relative(twice.density(1.0), 0.25, 1e-14);
    assert_relative(twice.mean(), 0.5, 1e-9);
    assert_relative(twice.variance(), 1.0 / 6.0, 1e-9);

    let parts = Mixture::new([0.5, 0.5], (clamped(), Uniform::new(-1.0, 1.0)))?;
    let upper = Truncated::new(parts, 0.0, INFINITY)?;
    assert_relative(upper.density(0.0), 1.0 / 6.0, 1e-14);
    assert_relative(upper.survival(0.0), 5.0 / 6.0, 1e-14);
    assert_eq!([upper.quantile(0.1), upper.quantile(0.9)], [0.0, 1.0]);
    Ok(())
}

#[test]
fn a_hurdle_replaces_an_inner_mass_at_zero() -> Outcome {
    let hurdle = Hurdle::new(0.1, clamped())?;
    assert_relative(hurdle.cdf(0.25), 0.25, 1e-14);
    assert_relative(hurdle.mean(), 0.6, 1e-9);
    let mostly_zero = Hurdle::new(0.0, Hurdle::new(0.9, Exponential::new(2.0)))?;
    assert_relative(mostly_zero.mean(), 0.5, 1e-9);
    let mut rng = stream();
    assert!((0..100).all(|_| mostly_zero.draw(&mut rng) > 0.0));
    for zero in (1..100).map(|percent| f64::from(percent) / 100.0) {
        assert_eq!(Hurdle::new(zero, LogNormal::new(3.0, 1.0))?.quantile(zero), 0.0, "{zero}");
    }
    Ok(())
}

#[test]
fn a_mixture_does_not_add_a_density_to_a_mass() -> Outcome {
    let (mixture, mut logs) = (Mixture::new([0.5, 0.5], (clamped(), Uniform::new(-1.0, 1.0)))?, [0.0; 2]);
    assert_relative(mixture.density(0.0), 0.125, 1e-14);
    assert_eq!(mixture.log_responsibilities(0.0), [0.0, -INFINITY]);
    assert!(mixture.log_densities(&[0.0, 0.5], &mut logs).is_ok());
    assert_relative(logs[0], -3.0 * LN_2, 1e-14);
    assert_relative(logs[1], -LN_2, 1e-14);
    assert_eq!(mixture.quantile(0.3), 0.0);
    Ok(())
}

#[test]
fn moments_return_when_the_heavy_tail_is_cut_off() -> Outcome {
    let skewed = Mixture::new([0.5, 0.5], (Normal::new(0.0, 1.0), HalfCauchy::new(1.0)))?;
    let light = Truncated::new(skewed.clone(), -INFINITY, 0.0)?;
    assert_relative(light.mean(), -FRAC_2_PI.sqrt(), 1e-9);
    assert_relative(light.variance(), 1.0 - FRAC_2_PI, 1e-9);
    assert_eq!(Truncated::new(skewed, -INFINITY, INFINITY)?.mean(), INFINITY);
    assert_eq!(Truncated::new(StudentT::new(2.0, 0.0, 1.0), 0.0, INFINITY)?.variance(), INFINITY);
    Ok(())
}

#[test]
fn a_valley_between_modes_is_measured_or_refused() -> Outcome {
    let far = [Normal::new(-14.0, 1.0), Normal::new(14.0, 1.0)];
    let mixture = Mixture::new([0.5, 0.5], far)?;
    // The standard normal's tail beyond 9, from mpmath. The part beyond 19 is 1e-61 of it.
    assert_relative(mixture.log_mass_between(-5.0, 5.0), -43.62814911333212, 1e-14);
    assert!(Truncated::new(mixture, -5.0, 5.0).is_err_and(|error| error.to_string().contains("components")));
    Ok(())
}

#[test]
fn quantiles_keep_their_digits_next_to_a_limit() -> Outcome {
    let half = Truncated::new(Normal::new(0.0, 1.0), 0.0, INFINITY)?;
    for probability in [1e-9, 1e-20, 1e-300] {
        assert_relative(half.quantile(probability), probability / FRAC_2_PI.sqrt(), 1e-12);
    }
    assert_relative(Truncated::new(Normal::new(0.3, 1.0), 0.0, 1e-13)?.quantile(0.75), 0.75e-13, 1e-12);
    Ok(())
}
