//! Conjugate updates: every route to the posterior agrees, and evidence is the product of predictions.

use plausi_densities::conjugate::*;
use plausi_densities::nalgebra::{DMatrix, DVector};
use plausi_densities::statistics::*;
use plausi_densities::{Multivariate, Univariate};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::assert_relative;

/// `summary` lists numbers that fix a belief, and `predict` is the log predictive density of an observation.
fn check<B: Conjugate + Clone, X: Copy>(
    (prior, empty): (B, B::Data),
    data: &[X],
    summary: impl Fn(&B) -> Vec<f64>,
    predict: impl Fn(&B, X) -> f64,
) where
    B::Data: Accumulate<X> + Clone,
{
    let statistics = |data: &[X]| empty.clone().with(data.iter().copied()).unwrap();
    let (mut merged, mut doubled) = (statistics(&data[data.len() / 3..]), empty.clone());
    merged.merge(&statistics(&data[..data.len() / 3])).unwrap();
    let (mut sequential, mut log_product) = (prior.clone(), 0.0);
    for &x in data {
        log_product += predict(&sequential, x);
        sequential = sequential.posterior(&statistics(&[x])).unwrap();
        doubled.add_weighted(x, 2.0).unwrap();
    }
    let after = |belief: &B, data: &B::Data| {
        let mut numbers = summary(&belief.posterior(data).unwrap());
        numbers.push(belief.log_evidence(data).unwrap());
        numbers
    };
    let batch = after(&prior, &statistics(data));
    let pairs = [
        ([summary(&sequential), vec![log_product]].concat(), batch.clone()),
        (after(&prior, &merged), batch),
        (after(&prior, &doubled), after(&prior, &statistics(&[data, data].concat()))),
    ];
    for (got, expected) in pairs {
        let close = got.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= 1e-9 * (1.0 + b.abs()));
        assert!(close, "{got:?} against {expected:?}");
    }
}

fn positive() -> impl Strategy<Value = f64> + Clone {
    (-5.0..8.0f64).prop_map(f64::exp)
}

fn count() -> impl Strategy<Value = f64> {
    (0..30u8).prop_map(f64::from)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn beta_binomial(a in positive(), b in positive(), data in vec((count(), count()).prop_map(|(s, f)| (s, s + f)), 0..20)) {
        let summary = |belief: &BetaBernoulli| vec![belief.distribution().alpha(), belief.distribution().beta()];
        let start = (BetaBernoulli::new(a, b)?, Trials::default());
        check(start, &data, summary, |belief, (k, n)| belief.predictive(n).unwrap().log_density(k));
    }

    #[test]
    fn gamma_poisson(a in positive(), b in positive(), data in vec((count(), positive()), 0..20)) {
        let summary = |belief: &GammaPoisson| vec![belief.distribution().shape(), belief.distribution().rate()];
        let start = (GammaPoisson::new(a, b)?, Counts::default());
        check(start, &data, summary, |belief, (k, exposure)| belief.predictive(exposure).unwrap().log_density(k));
    }

    #[test]
    fn gamma_exponential(a in positive(), b in positive(), data in vec((positive(), any::<bool>()), 0..20)) {
        let summary = |belief: &GammaExponential| vec![belief.distribution().shape(), belief.distribution().rate()];
        check((GammaExponential::new(a, b)?, Durations::default()), &data, summary, |belief, (time, ended)| {
            let next = belief.predictive().unwrap();
            if ended { next.log_density(time) } else { next.log_survival(time) }
        });
    }

    #[test]
    fn dirichlet_categorical(shapes in vec(positive(), 4), data in vec(0..4usize, 0..20)) {
        let summary = |belief: &DirichletCategorical| belief.distribution().concentration().to_vec();
        let start = (DirichletCategorical::new(shapes)?, Tally::new(4));
        check(start, &data, summary, |belief, k| belief.predictive().unwrap().log_density(k as f64));
    }

    #[test]
    fn normal_mean(centre in -9.0..9.0, scale in positive(), noise in positive(), data in vec(-9.0..9.0, 0..20)) {
        let summary = |belief: &NormalNormal| vec![belief.mode(), belief.distribution().scale()];
        let start = (NormalNormal::new(centre, scale, noise)?, Moments::default());
        check(start, &data, summary, |belief, x: f64| belief.predictive().unwrap().log_density(x));
    }

    #[test]
    fn normal_mean_and_variance(centre in -9.0..9.0, p in vec(positive(), 3), data in vec(-9.0..9.0, 0..20)) {
        let summary = |belief: &NormalInverseGamma| vec![belief.mode().0, belief.mode().1, belief.mean().scale()];
        let start = (NormalInverseGamma::new(centre, p[0], p[1], p[2])?, Moments::default());
        check(start, &data, summary, |belief, x: f64| belief.predictive().unwrap().log_density(x));
    }

    #[test]
    fn linear_regression(p in vec(positive(), 3), data in vec(([-3.0..3.0, -3.0..3.0], -9.0..9.0), 0..20)) {
        let precision = DMatrix::from_row_slice(2, 2, &[2.0, 0.5, 0.5, 1.0]) * p[0];
        let summary = |belief: &LinearRegression| {
            [belief.mode().0.as_slice(), &[belief.mode().1, belief.intervals(0.1).unwrap()[1].0.atan()]].concat()
        };
        let start = (LinearRegression::new([1.0, -1.0], &precision, p[1], p[2])?, LeastSquares::new(2));
        check(start, &data, summary, |belief, (x, y): ([f64; 2], f64)| belief.predictive(x).unwrap().log_density(y));
    }
}

#[test]
fn modes_and_intervals() -> Result<(), Box<dyn std::error::Error>> {
    // Beta(4, 1) has the CDF x⁴.
    let coin = BetaBernoulli::new(1.0, 1.0)?.posterior(&Trials::of([true; 3])?)?;
    assert_relative(coin.interval(0.9).0, 0.05f64.powf(0.25), 1e-14);
    assert_relative(coin.interval(0.9).1, 0.95f64.powf(0.25), 1e-14);
    assert_eq!(DirichletCategorical::new([4.0, 0.5, 0.5])?.intervals(0.9)[0], coin.interval(0.9));
    let modes = [(4.0, 1.0), (1.0, 1.0), (0.5, 0.5), (0.5, 2.0)]
        .map(|(a, b)| BetaBernoulli::new(a, b).unwrap().mode());
    assert_eq!(modes, [Some(1.0), None, None, Some(0.0)]);
    assert_eq!(DirichletCategorical::new([2.0, 1.0, 4.0])?.mode(), Some(vec![0.25, 0.0, 0.75]));
    assert_eq!(GammaPoisson::new(3.0, 4.0)?.mode(), 0.5);
    assert_relative(GammaExponential::new(1.0, 2.0)?.interval(0.9).1, 20f64.ln() / 2.0, 1e-14);
    assert!(GammaPoisson::new(3.0, 4.0)?.log_evidence(&Counts::from_summary(5.0, 2.0)?).is_err());
    Ok(())
}

#[test]
fn regression_matches_the_normal_equations() -> Result<(), Box<dyn std::error::Error>> {
    let rows = [([1.0, 0.0], 1.0), ([1.0, 1.0], 2.5), ([1.0, 3.0], 4.0), ([1.0, -2.0], 0.5)];
    let (x, y) = (DMatrix::from_fn(4, 2, |i, j| rows[i].0[j]), DVector::from_fn(4, |i, _| rows[i].1));
    let (guess, prior) =
        (DVector::from(vec![1.0, -1.0]), DMatrix::from_row_slice(2, 2, &[2.0, 0.5, 0.5, 1.0]));
    let posterior =
        LinearRegression::new(&guess, &prior, 3.0, 2.0)?.posterior(&LeastSquares::new(2).with(rows)?)?;

    let precision = x.transpose() * &x + &prior;
    let inverse = precision.clone().try_inverse().unwrap();
    let centre = &inverse * (x.transpose() * &y + &prior * &guess);
    let scale = 2.0 + (y.dot(&y) + guess.dot(&(&prior * &guess)) - centre.dot(&(&precision * &centre))) / 2.0;
    let coefficients = posterior.coefficients()?;
    assert!((coefficients.mean() - &centre).amax() < 1e-14);
    assert!((coefficients.covariance() - inverse * (scale / 4.0)).amax() < 1e-14);
    assert_relative(posterior.mode().1, scale / 7.0, 1e-14);

    // With an intercept alone it is the normal with unknown variance.
    let alone = LinearRegression::new([1.0], &DMatrix::from_element(1, 1, 2.0), 3.0, 2.0)?;
    let plain = NormalInverseGamma::new(1.0, 2.0, 3.0, 2.0)?;
    assert_relative(alone.intervals(0.9)?[0].1, plain.interval(0.9).1, 1e-14);
    assert_relative(alone.mode().1, plain.mode().1, 1e-14);
    Ok(())
}
