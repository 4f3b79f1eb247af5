//! Draws from the prior and the posterior predictive. Tolerances are five standard errors.

use crate::common::*;
use crate::distributions::cases;
use crate::multivariate::covariance;

const COUNT: usize = 4000;

#[track_caller]
fn has_mean(values: impl IntoIterator<Item = f64>, expected: f64) {
    let values = DVector::from_vec(values.into_iter().collect());
    let error = (values.variance() / values.len() as f64).sqrt();
    assert!(
        (values.mean() - expected).abs() <= 5.0 * error + 1e-12,
        "{} +- {error}, expected {expected}",
        values.mean()
    );
}

#[track_caller]
fn has_moments(values: &[f64], mean: f64, variance: f64) {
    has_mean(values.iter().copied(), mean);
    has_mean(values.iter().map(|value| (value - mean).powi(2)), variance);
}

fn simulate(statements: impl FnOnce(&Builder)) -> Draws {
    build(statements).simulate(COUNT, 1).unwrap()
}

fn outcomes(law: impl Fn() -> Description<Expr>) -> Vec<f64> {
    simulate(|m| m.observe("y", None::<f64>, law())).column("y").unwrap().to_vec()
}

#[test]
fn every_family_plain_truncated_and_censored() {
    for case in cases() {
        let ((lower, upper), middle) = (case.windows()[2], case.oracle.quantile(0.5));
        let below = |y: &[f64]| y.iter().map(|&y| f64::from(y <= middle)).collect::<Vec<_>>();
        has_mean(below(&outcomes(|| case.fixed())), case.oracle.cdf(middle));

        let y = outcomes(|| Description::Truncated {
            inner: case.fixed().into(),
            lower: lower.into(),
            upper: upper.into(),
        });
        let cut = case.oracle.cdf(lower - f64::from(case.oracle.range().discrete));
        has_mean(below(&y), (case.oracle.cdf(middle) - cut) / (case.oracle.cdf(upper) - cut));
        assert!(y.iter().all(|y| (lower..=upper).contains(y)));

        let y = outcomes(|| Description::Censored {
            inner: case.fixed().into(),
            lower: lower.into(),
            upper: upper.into(),
        });
        has_mean(y.iter().map(|&y| f64::from(y == lower)), case.oracle.cdf(lower));
    }
}

#[test]
fn composites() {
    fn agrees(distribution: Result<impl Describe<Expr> + Univariate + Clone, ParameterError>) {
        let oracle = distribution.unwrap();
        has_moments(&outcomes(|| oracle.clone().describe().unwrap()), oracle.mean(), oracle.variance());
    }
    agrees(ZeroInflated::new(0.3, Poisson::new(2.0)));
    agrees(Hurdle::new(0.3, Poisson::new(0.5)));
    agrees(Hurdle::new(0.3, Gamma::new(2.0, 1.0)));
    agrees(Truncated::new(
        Mixture::new([0.3, 0.7], [Normal::new(-1.0, 1.0), Normal::new(2.0, 0.5)]),
        0.0,
        3.0,
    ));
    agrees(Truncated::new(Normal::new(1.1, 0.005), -1.0, 1.0));
    agrees(Categorical::logit([0.0, 1.0, -1.0]));
    agrees(OrderedLogistic::new(0.5, [-1.0, 1.0]));
}

#[test]
fn vectors_and_matrices() {
    fn agrees(distribution: Result<impl Describe<Expr> + Multivariate + Clone, ParameterError>) {
        let oracle = distribution.unwrap();
        let draws = simulate(|m| m.observe("y", None::<f64>, oracle.clone()));
        for (element, column) in draws.columns().enumerate() {
            has_moments(column, oracle.mean()[element], oracle.variance()[element]);
        }
    }
    agrees(MvNormal::precision([1.0, 2.0, 3.0], covariance()));
    agrees(MvStudentT::new(12.0, [1.0, 2.0, 3.0], covariance()));
    agrees(Dirichlet::new([1.0, 2.0, 3.0]));
    agrees(Multinomial::new(7.0, [0.2, 0.3, 0.5]));
    agrees(Lkj::new(3, 2.0));
    agrees(Wishart::new(5.0, covariance()));

    let draws = simulate(|m| _ = m.params("x", 3, MvNormal::new([1.0, 2.0, 3.0], covariance())));
    has_moments(draws.column("x[0,2]").unwrap(), 3.0, 1.5);
    let (first, second) = (draws.column("x[2,0]").unwrap(), draws.column("x[2,1]").unwrap());
    has_mean(first.iter().zip(second).map(|(a, b)| (a - 1.0) * (b - 2.0)), 0.5);
}

#[test]
fn narrowed_priors() {
    let draws = simulate(|m| {
        m.params("ordered", 2, Normal::new(0.0, 1.0).ordered());
        m.param("unlike", Exponential::new([1.0, 2.0]).ordered());
        m.param("zero", Normal::new([3.0, 0.0], [1.0, 2.0]).sum_to_zero());
    });
    let pi = std::f64::consts::PI;
    has_moments(draws.column("ordered[1]").unwrap(), pi.sqrt().recip(), 1.0 - 1.0 / pi);
    // The lesser of two exponential variables has the sum of their rates, whichever it is.
    has_moments(draws.column("unlike[0]").unwrap(), 1.0 / 3.0, 1.0 / 9.0);
    has_moments(draws.column("zero[0]").unwrap(), 2.4, 0.8);
}

#[test]
fn a_chain_moves_from_rows_to_columns_and_event_times_are_not_censored() {
    let draws = simulate(|m| {
        let emissions = [Bernoulli::new(0.0), Bernoulli::new(1.0)];
        m.observe("y", [0.0; 3], HiddenMarkov::new([1.0, 0.0], matrix([[0.7, 0.3], [0.1, 0.9]]), emissions));
        m.observe("time", 0.1, RightCensored::new(Exponential::new(0.5), 0.0));
    });
    for (column, expected) in draws.columns().zip([0.0, 0.3, 0.7 * 0.3 + 0.3 * 0.9, 2.0]) {
        has_mean(column.iter().copied(), expected);
    }
}

fn groups(count: usize, group: &[usize], y: Option<&[f64]>) -> Model {
    build(|m| {
        let mu = m.param("mu", Normal::new(1.0, 2.0));
        let theta = m.params("theta", count, Normal::new(mu, 3.0));
        m.observe("y", y, Normal::new(m.derive("mean", theta.index_by(group)), 0.5));
    })
}

#[test]
fn variance_adds_down_a_hierarchy() {
    let draws = groups(2, &[0, 1], None).simulate(COUNT, 1).unwrap();
    has_moments(draws.column("y[1]").unwrap(), 1.0, 4.0 + 9.0 + 0.25);
    assert_eq!(draws, groups(2, &[0, 1], Some(&[5.0, 6.0])).simulate(COUNT, 1).unwrap());
    assert_ne!(draws, groups(2, &[0, 1], None).simulate(COUNT, 2).unwrap());
}

#[test]
fn prediction_for_new_rows_and_new_groups() {
    let fitted =
        Draws::from_positions(&groups(2, &[0, 1], Some(&[5.0, 6.0])), 2, [10.0, 20.0, 30.0].repeat(COUNT))
            .unwrap();
    let predicted = groups(3, &[1, 2, 0, 2], None).predict(&fitted, 1).unwrap();
    assert_eq!((predicted.chains(), predicted.len()), (2, COUNT));
    let y = predicted.variable("y").unwrap();
    for (y, (mean, variance)) in y.iter().zip([(30.0, 0.25), (10.0, 9.25), (20.0, 0.25), (10.0, 9.25)]) {
        has_moments(y, mean, variance);
    }
    // Two rows of one new group share its effect.
    has_mean(y[1].iter().zip(y[3]).map(|(a, b)| (a - b).powi(2)), 0.5);
    says(groups(1, &[0], None).predict(&fitted, 1).unwrap_err(), &["`theta` is a vector of 2 in them"]);
}

#[test]
fn flat_priors_predict_but_do_not_simulate() {
    let fitted = Draws::from_columns(vec![Variable::vector("beta", 2)], 1, [[1.0], [2.0]]).unwrap();
    let risk =
        |count: usize| build(|m| _ = m.derive("total", m.params("beta", count, Flat).slice(..2).sum()));
    assert_eq!(risk(2).predict(&fitted, 1).unwrap().column("total").unwrap(), [3.0]);
    says(risk(3).predict(&fitted, 1).unwrap_err(), &["`beta`", "a vector of 3 here"]);
    says(risk(2).simulate(1, 1).unwrap_err(), &["`beta`", "flat"]);
    says(groups(1, &[0], None).predict(&fitted, 1).unwrap_err(), &["none of its parameters"]);
}

#[test]
fn what_cannot_be_drawn_is_an_error() {
    let failure = |statements: &dyn Fn(&Builder)| build(statements).simulate(100, 1).unwrap_err();
    says(failure(&|m| m.add_log_prior("tilt", m.param("x", Normal::new(0.0, 1.0)))), &["`tilt`"]);
    says(
        failure(&|m| m.observe("y", 0.0, Normal::new(0.0, m.param("x", Normal::new(0.0, 1.0))))),
        &["`y`", "in draw", "Normal"],
    );
    says(failure(&|m| _ = m.param("x", Normal::new([100.0, 0.0], 1.0).ordered())), &["`x`", "in order"]);
    says(groups(1, &[0], None).simulate(usize::MAX, 1).unwrap_err(), &["fewer"]);
    assert!(groups(1, &[0], None).simulate(0, 1).unwrap().is_empty());
}
