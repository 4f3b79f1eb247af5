//! Statistics, maximum-likelihood fits, natural parameters and naive Bayes.

use plausi_densities::nalgebra::DMatrix;
use plausi_densities::rand::RngExt;
use plausi_densities::statistics::*;
use plausi_densities::*;

use crate::{assert_relative, stream};

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn data_near_a_billion_keep_their_variance() -> Outcome {
    // 0, 1, 2 in turn, whose scatter is 2/3 each.
    let data = || (0..3000).map(|k| 1e9 + f64::from(k % 3));
    let mut merged = Moments::of(data().take(1000))?;
    merged.merge(&Moments::of(data().skip(1000))?)?;
    for moments in [Moments::of(data())?, merged, Moments::from_summary(3000.0, 1e9 + 1.0, 2000.0 / 2999.0)?]
    {
        assert_relative(Normal::fit(&moments)?.variance(), 2.0 / 3.0, 1e-13);
    }
    assert_relative(Gamma::fit(&Positives::of(data())?)?.variance(), 2.0 / 3.0, 1e-9);
    let vectors = VectorMoments::new(2).with(data().map(|x| [x, -x]))?;
    assert_relative(vectors.scatter()[(0, 1)], -2000.0, 1e-13);
    Ok(())
}

/// At an estimate, the score in each parameter sums to zero.
fn assert_stationary(fit: &dyn Univariate, data: &[f64]) {
    for k in 1..fit.partials(data[0]).len() {
        let scores: Vec<_> = data.iter().map(|&x| fit.partials(x)[k]).collect();
        let (sum, size) = (scores.iter().sum::<f64>(), scores.iter().map(|score| score.abs()).sum::<f64>());
        assert!(sum.abs() <= 1e-9 * size, "parameter {k}: {sum:e} of {size:e}");
    }
}

#[test]
fn fits_zero_the_score() -> Outcome {
    let draws =
        |source: &dyn Univariate, mut rng| (0..200).map(|_| source.draw(&mut rng)).collect::<Vec<_>>();
    for shape in [0.05, 1.0, 7.0, 1e6] {
        let data = draws(&Gamma::new(shape, 3.0)?, stream());
        assert_stationary(&Gamma::fit(&Positives::of(&data)?)?, &data);
        assert_stationary(&Exponential::fit(&Durations::of(&data)?)?, &data);
        assert_stationary(&Normal::fit(&Moments::of(&data)?)?, &data);
        for other in [0.4, 30.0, 1e6] {
            let data = draws(&Beta::new(shape, other)?, stream());
            assert_stationary(&Beta::fit(&Proportions::of(&data)?)?, &data);
        }
    }
    let data = draws(&Binomial::new(9.0, 0.3)?, stream());
    assert_stationary(&Poisson::fit(&Counts::of(&data)?)?, &data);
    assert_stationary(&Binomial::fit(9.0, &Trials::of(data.iter().map(|&x| (x, 9.0)))?)?, &data);
    assert_eq!(Bernoulli::fit(&Trials::of([true; 3])?)?.probability(), 1.0);
    assert_eq!(Categorical::fit(&Tally::new(3).with([0, 2, 2, 2])?)?.probabilities(), [0.25, 0.0, 0.75]);

    let source = MvNormal::new([1.0, 2.0], DMatrix::from_row_slice(2, 2, &[2.0, 0.5, 0.5, 1.0]))?;
    let data: Vec<_> = stream().sample_iter(source).take(50).collect();
    let fit = MvNormal::fit(&VectorMoments::new(2).with(&data)?)?;
    for k in [1, 2] {
        assert!(
            data.iter().map(|x| fit.partials(x).unwrap()[k].clone()).sum::<DMatrix<f64>>().amax() < 1e-11
        );
    }
    let summary = VectorMoments::from_summary(50.0, fit.mean(), &(fit.covariance() * (50.0 / 49.0)))?;
    assert!((MvNormal::fit(&summary)?.covariance() - fit.covariance()).amax() < 1e-14);
    Ok(())
}

#[test]
fn a_weight_is_a_repeat_and_a_summary_is_its_data() -> Outcome {
    let mut weighted = Positives::of([5.0])?;
    weighted.add_weighted(2.0, 3.0)?;
    weighted.add_weighted(9.0, 0.0)?;
    assert_relative(weighted.log_mean_ratio(), 2.75f64.ln() - 40f64.ln() / 4.0, 1e-14);
    assert_eq!(weighted.moments().variance(), Some(2.25));
    assert_eq!(Trials::from_summary(4.0, 0.25)?, Trials::of([true, false, false, false])?);
    assert_eq!(Durations::from_summary(2.0, 3.0)?, Durations::of([(1.0, true), (2.0, false), (3.0, true)])?);
    assert_eq!(Poisson::fit(&Counts::from_summary(10.0, 2.5)?)?.rate(), 2.5);
    Ok(())
}

#[test]
fn bad_data_are_refused_with_the_cause() -> Outcome {
    let line = VectorMoments::new(2).with([0.1, 0.2, 0.7].map(|x| [x, 3.0 * x]))?;
    let errors = [
        (Moments::of([f64::NAN]).err(), "NaN"),
        (Moments::default().add_weighted(1.0, -1.0).err(), "weight"),
        (Trials::of([(3.0, 2.0)]).err(), "at most"),
        (Counts::of([1.5]).err(), "whole"),
        (Proportions::of([1.0]).err(), "strictly"),
        (Tally::new(2).add(2).err(), "below 2"),
        (Tally::new(2).merge(&Tally::new(3)).err(), "length 3"),
        (LeastSquares::new(2).add(([1.0], 0.0)).err(), "length 1"),
        (Bernoulli::fit(&Trials::default()).err(), "no observations"),
        (Normal::fit(&Moments::of([0.1; 7])?).err(), "differ"),
        (Gamma::fit(&Positives::of([0.1; 7])?).err(), "differ"),
        (Beta::fit(&Proportions::of([0.1; 7])?).err(), "differ"),
        (MvNormal::fit(&line).err(), "singular"),
        (NaiveBayes::bernoulli(1.0, 1.0)?.fit(2, [([2.0], 0)]).err(), "0 or 1"),
        (NaiveBayes::multinomial(1.0)?.fit(2, [([2.0], 2)]).err(), "below 2"),
        (NaiveBayes::gaussian(1e-9)?.fit(2, [([2.0], 0), ([2.0], 1)]).err(), "must vary"),
    ];
    for (error, cause) in errors {
        assert!(
            error.as_ref().is_some_and(|error| error.to_string().contains(cause)),
            "{error:?} lacks {cause:?}"
        );
    }
    Ok(())
}

fn natural_form<D: ExponentialFamily>(distribution: &D, x: &D::Variate) -> f64 {
    let terms = distribution.natural_parameters().into_iter().zip(distribution.sufficient_statistics(x));
    terms.map(|(natural, statistic)| natural * statistic).sum::<f64>() + distribution.log_base_measure(x)
        - distribution.log_partition()
}

#[test]
fn the_natural_form_is_the_log_density() -> Outcome {
    fn check(distribution: impl ExponentialFamily<Variate = f64> + Univariate, x: f64) {
        assert_relative(natural_form(&distribution, &x), distribution.log_density(x), 1e-13);
    }
    check(Bernoulli::new(0.3)?, 1.0);
    check(Binomial::new(9.0, 0.3)?, 4.0);
    check(Poisson::new(2.5)?, 4.0);
    check(Exponential::new(2.5)?, 4.0);
    check(Normal::new(1.0, 2.5)?, 4.0);
    check(Gamma::new(3.0, 2.5)?, 4.0);
    check(Beta::new(3.0, 2.5)?, 0.1);
    check(Categorical::new([0.25, 0.75])?, 1.0);
    let (x, shares) = ([0.25, 0.75], Dirichlet::new([2.0, 0.5])?);
    assert_relative(natural_form(&shares, &x), shares.log_density(&x)?, 1e-13);
    let normal = MvNormal::new([1.0, 2.0], DMatrix::from_row_slice(2, 2, &[2.0, 0.5, 0.5, 1.0]))?;
    assert_relative(natural_form(&normal, &x), normal.log_density(&x)?, 1e-13);
    Ok(())
}

#[test]
fn naive_bayes_matches_scikit_learn() -> Outcome {
    type Rows = Vec<Vec<f64>>;
    let tables: std::collections::HashMap<String, (Vec<usize>, Rows, Rows)> =
        serde_json::from_str(include_str!("tables/naive_bayes.json"))?;
    let models = [
        ("multinomial", NaiveBayes::multinomial(0.5)?),
        ("bernoulli", NaiveBayes::bernoulli(0.5, 0.5)?),
        ("gaussian", NaiveBayes::gaussian(1e-3)?),
    ];
    for (name, model) in models {
        let (labels, rows, expected) = &tables[name];
        let classifier = model.fit(3, rows.iter().zip(labels.iter().copied()))?;
        assert_eq!(expected.len(), 10);
        for (row, expected) in rows[labels.len()..].iter().zip(expected) {
            let got = classifier.predict(row)?.probabilities();
            got.into_iter().zip(expected).for_each(|(got, &expected)| assert_relative(got, expected, 1e-10));
        }
    }
    // With no words to go on, the answer is the prior: (1 + 1) / 3 against (0 + 1) / 3.
    let smoothed = NaiveBayes::multinomial(1.0)?.class_concentration(1.0)?.fit(2, [([2.0, 1.0], 0)])?;
    assert_relative(smoothed.predict([0.0, 0.0])?.probabilities()[1], 1.0 / 3.0, 1e-14);
    Ok(())
}
