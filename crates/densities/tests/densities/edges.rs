//! Inputs of the kinds on which established libraries have failed. Long decimals are from mpmath.

use plausi_densities::conjugate::{BetaBernoulli, Conjugate, GammaExponential};
use plausi_densities::nalgebra::DMatrix;
use plausi_densities::rand::RngExt;
use plausi_densities::statistics::{Durations, Moments, Statistics, Trials};
use plausi_densities::*;

use crate::{assert_relative, stream};

type Outcome = Result<(), Box<dyn std::error::Error>>;
const INFINITY: f64 = f64::INFINITY;

#[test]
fn far_tails_and_large_shapes() -> Outcome {
    let (far, standard) = (Normal::new(40.0, 1.0)?, Normal::new(0.0, 1.0)?);
    assert_relative(far.log_cdf(0.0), -804.6084420137538, 1e-14);
    assert_relative(far.log_tail_partials(Tail::Lower, 0.0)[0], 40.02496884720726, 1e-14);
    assert_relative(standard.inverse_log_tail(Tail::Lower, -804.6084420137538), -40.0, 1e-14);
    assert_relative(standard.log_survival(9.0), -43.62814911333212, 1e-14);
    assert_eq!(
        (standard.log_cdf(INFINITY), standard.log_tail_partials(Tail::Lower, INFINITY)),
        (0.0, vec![0.0; 3])
    );
    assert_relative(NegativeBinomial::log(4.0, 6e16)?.log_density(39.0), -5.229910293787697, 1e-13);
    let (value, [_, slope]) = Bernoulli::logit(25.0)?.log_density_and_partials(1.0);
    assert_relative(value, -1.388794386486758e-11, 1e-14);
    assert_relative(slope, 1.388794386477115e-11, 1e-14);
    assert_relative(Gamma::new(80.0, 1e-5)?.log_density(8e6), -14.6239189767534, 1e-14);
    assert_relative(Beta::new(200.0, 2.0)?.quantile(1e-60), 0.4897050363600545, 1e-14);
    assert_relative(Beta::new(1e6, 1e6)?.cdf(0.5), 0.5, 1e-13);
    assert_relative(Weibull::new(1e6, 1.0)?.variance(), 1.6449297637827162e-12, 1e-13);
    assert_relative(Weibull::new(400.0, 1.0)?.variance(), 1.0214057506778376e-05, 1e-11);
    assert_relative(Beta::new(1e14, 1e14)?.cdf(0.5), 0.5, 1e-9);
    Ok(())
}

#[test]
fn degenerate_parameters_and_ends() -> Outcome {
    assert_eq!(Binomial::new(2.0, 0.05)?.median(), 0.0);
    assert_relative(Beta::new(1.0, 8.0)?.log_density(0.0), 8f64.ln(), 1e-14);
    assert_relative(Gamma::new(1.0, 3.0)?.log_density(0.0), 3f64.ln(), 1e-14);
    assert_relative(Weibull::new(1.0, 3.0)?.log_density(0.0), -3f64.ln(), 1e-14);
    assert_eq!(Gamma::new(0.5, 1.0)?.log_density(0.0), INFINITY);
    let certain: [(&dyn Univariate, f64); 8] = [
        (&NegativeBinomial::new(0.0, 2.0)?, 0.0),
        (&Poisson::new(0.0)?, 0.0),
        (&Binomial::new(0.0, 0.3)?, 0.0),
        (&Binomial::new(5.0, 0.0)?, 0.0),
        (&Binomial::new(5.0, 1.0)?, 5.0),
        (&BetaBinomial::new(0.0, 2.0, 3.0)?, 0.0),
        (&Bernoulli::new(1.0)?, 1.0),
        (&Categorical::logit([-INFINITY, 2.0, -INFINITY])?, 1.0),
    ];
    for (index, (distribution, value)) in certain.into_iter().enumerate() {
        for x in (0..7).map(f64::from) {
            let logs = [distribution.log_density(x), distribution.log_cdf(x), distribution.log_survival(x)];
            let expected = [x == value, x >= value, x < value].map(|sure| f64::from(sure).ln());
            assert!((0..3).all(|k| crate::agree(logs[k], expected[k], 0.0)), "{index} at {x}: {logs:?}");
        }
        assert_eq!([distribution.median(), distribution.draw(&mut stream())], [value; 2], "{index}");
    }
    Ok(())
}

#[test]
fn truncation() -> Outcome {
    let mut logs = [0.0; 2];
    Truncated::new(Normal::new(1.0, 0.1), 0.0, INFINITY)?.log_densities(&[-1.0, 1.0], &mut logs)?;
    assert_eq!(logs[0], -INFINITY);
    assert_relative(logs[1], 1.383646559789373, 1e-14);

    let far = Truncated::new(Normal::new(1.1, 0.005), -1.0, 1.0)?;
    assert!(stream().sample_iter(far).take(1000).all(|x| (0.99..=1.0).contains(&x)));

    let half = Truncated::new(Normal::new(0.0, 0.1), 0.0, INFINITY)?;
    assert_relative(half.log_density(2.0), -197.9232062596507, 1e-14);
    assert_relative(half.partials(2.0)[2], 3990.0, 1e-13);
    assert_relative(half.log_cdf(1e-12), HalfNormal::new(0.1)?.log_cdf(1e-12), 1e-14);

    // So narrow that it is uniform.
    assert_relative(Truncated::new(Normal::new(0.3, 1.0), 0.0, 1e-13)?.density(5e-14), 1e13, 1e-12);
    assert_eq!(Truncated::new(Cauchy::new(0.0, 1.0), 0.0, INFINITY)?.mean(), INFINITY);
    assert_relative(
        Truncated::new(Cauchy::new(0.0, 1.0), 0.0, 1.0)?.mean(),
        2f64.ln() / std::f64::consts::FRAC_PI_2,
        1e-11,
    );
    Ok(())
}

#[test]
fn the_exponential_cdf_is_good_to_a_few_ulps() -> Outcome {
    let unit = Exponential::new(1.0)?;
    for x in (1..5000).map(|step| f64::from(step) / 101.0).chain([1e-300, 1e-9, 1.0 / 32.0, 1e300]) {
        assert_relative(unit.cdf(x), -(-x).exp_m1(), 2e-15);
    }
    Ok(())
}

#[test]
fn extreme_priors_and_data_give_no_nan() -> Outcome {
    // As its shapes vanish, the prior's mass at a count inside is `shape / 2 * n / (x (n - x))`.
    let evidence = BetaBernoulli::new(1e-305, 1e-305)?.log_evidence(&Trials::of([(5e3, 1e4)])?)?;
    assert_relative(evidence, 1e-305f64.ln() + 2e-4f64.ln(), 1e-12);
    // One wait has the Lomax density, here `rate / time²`.
    let evidence = GammaExponential::new(1.0, 1e-300)?.log_evidence(&Durations::of([1e10])?)?;
    assert_relative(evidence, -320.0 * std::f64::consts::LN_10, 1e-14);
    assert!(Moments::of([1.7e308, -1.7e308]).is_err());
    Ok(())
}

#[test]
fn parameters_may_vary_by_row() -> Outcome {
    let (gammas, mut logs) = (Gamma::new([1.0, 2.0], 2.0)?, [0.0; 2]);
    gammas.pointwise(&[1.0, 3.0], &mut logs)?;
    assert_relative(logs[0], 2f64.ln() - 2.0, 1e-14);
    assert_relative(logs[1], 12f64.ln() - 6.0, 1e-14);
    assert!(gammas.pointwise(&[1.0; 3], &mut [0.0; 3]).is_err());
    Ok(())
}

#[test]
fn constructors_name_the_cause() {
    let (normal, counts) = (|| Normal::new(0.0, 1.0), || Poisson::new(1.0));
    let square = |elements: [f64; 4]| DMatrix::from_row_slice(2, 2, &elements);
    let errors = [
        (Normal::new(0.0, [1.0, -2.0]).err(), "scale of Normal is -2"),
        (Normal::new(0.0, 1e-320).err(), "too close to zero"),
        (Uniform::new([0.0, 2.0], 1.0).err(), "lower limit of Uniform is 2"),
        (Binomial::logit(2.5, 0.0).err(), "whole number"),
        (Categorical::new([0.5, 0.6]).err(), "sum to 1.1"),
        (Categorical::logit([0.0, f64::NAN]).err(), "logits"),
        (Categorical::logit([0.0, INFINITY]).err(), "logits"),
        (Categorical::new(Vec::new()).err(), "not empty"),
        (OrderedLogistic::new(0.0, [1.0, 1.0]).err(), "must increase"),
        (Truncated::new(normal(), 1.0, 0.0).err(), "lower limit"),
        (Truncated::new(normal(), f64::NAN, 0.0).err(), "NaN"),
        (Truncated::new(counts(), 0.2, 0.8).err(), "some mass"),
        (Censored::new(counts(), 0.0, 2.5).err(), "whole numbers"),
        (Mixture::new([0.5, 0.5], (normal(), counts())).err(), "all discrete or all continuous"),
        (Mixture::new([1.0], [normal(), normal()]).err(), "as many"),
        (Mixture::new([0.5, 0.4], [normal(), normal()]).err(), "sum to 0.9"),
        (ZeroInflated::new(0.5, Gamma::new(1.0, 1.0)).err(), "be discrete"),
        (Hurdle::new(0.5, normal()).err(), "below zero"),
        (Hurdle::new(0.5, Poisson::new(0.0)).err(), "above zero"),
        (MvNormal::new(0.0, square([1.0, 2.0, 2.0, 1.0])).err(), "positive definite"),
        (MvNormal::precision(0.0, square([1.0, 0.5, 0.0, 1.0])).err(), "symmetric"),
        (MvNormal::cholesky(0.0, square([1.0, 0.5, 0.0, 1.0])).err(), "lower triangular"),
        (MvNormal::new([0.0; 3], DMatrix::identity(2, 2)).err(), "a vector of 3, but must be a vector of 2"),
        (MvStudentT::new(0.0, 0.0, DMatrix::identity(2, 2)).err(), "freedom"),
        (Wishart::new(1.0, DMatrix::identity(2, 2)).err(), "exceed"),
        (Dirichlet::new([1.0, 0.0]).err(), "concentration"),
        (Multinomial::new(1.5, [1.0]).err(), "trials"),
        (Lkj::new(0, 1.0).err(), "size"),
    ];
    for (error, cause) in errors {
        assert!(
            error.as_ref().is_some_and(|error| error.to_string().contains(cause)),
            "{error:?} lacks {cause:?}"
        );
    }
}
