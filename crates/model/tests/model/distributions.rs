//! Every distribution of one number, as a likelihood and as a prior, plain, truncated and censored.

use crate::common::*;

/// A family, some parameters for it, and the numeric distribution that they give.
pub struct Case {
    family: &'static dyn Family,
    numbers: Vec<f64>,
    pub oracle: Box<dyn Univariate>,
}

fn case(distribution: Result<impl Describe<f64> + Univariate + Clone + 'static, ParameterError>) -> Case {
    let distribution = distribution.unwrap();
    let Ok(Description::Univariate { family, parameters }) = distribution.clone().describe() else {
        panic!()
    };
    Case { family, numbers: parameters, oracle: Box::new(distribution) }
}

pub fn cases() -> impl Iterator<Item = Case> {
    let all = [
        case(Beta::new(2.5, 1.5)),
        case(Cauchy::new(0.5, 1.5)),
        case(ChiSquared::new(3.5)),
        case(Exponential::new(1.5)),
        case(Gamma::new(2.5, 1.5)),
        case(Gumbel::new(0.5, 1.5)),
        case(HalfCauchy::new(1.5)),
        case(HalfNormal::new(1.5)),
        case(HalfStudentT::new(9.5, 1.5)),
        case(InverseGamma::new(7.5, 1.5)),
        case(Laplace::new(0.5, 1.5)),
        case(LogNormal::new(0.5, 0.6)),
        case(Logistic::new(0.5, 1.5)),
        case(Normal::new(0.5, 1.5)),
        case(Pareto::new(1.5, 6.5)),
        case(StudentT::new(9.5, 0.5, 1.5)),
        case(Uniform::new(-0.5, 1.5)),
        case(Weibull::new(2.5, 1.5)),
        case(Bernoulli::new(0.4)),
        case(Bernoulli::logit(-0.4)),
        case(BetaBinomial::new(20.0, 2.5, 1.5)),
        case(Binomial::new(20.0, 0.4)),
        case(Binomial::logit(20.0, -0.4)),
        case(NegativeBinomial::new(6.5, 2.5)),
        case(NegativeBinomial::log(1.9, 2.5)),
        case(Poisson::new(6.5)),
        case(Poisson::log(1.9)),
    ];
    // A failure's output then ends with the family.
    all.into_iter().inspect(|case| println!("{}", case.family.name()))
}

impl Case {
    pub fn fixed(&self) -> Description<Expr> {
        Description::Univariate {
            family: self.family,
            parameters: self.numbers.iter().map(Expr::from).collect(),
        }
    }

    /// The distribution with a model's parameter for each argument that is not a count.
    fn free(&self, m: &Builder) -> Description<Expr> {
        let declare = |(&(name, domain), &number): (&(&str, Domain), &f64)| match domain {
            Domain::Count => number.into(),
            _ => m.param(name, Flat),
        };
        let parameters = self.family.parameters().iter().zip(&self.numbers).map(declare).collect();
        Description::Univariate { family: self.family, parameters }
    }

    fn values(&self) -> Vec<f64> {
        let all = self.family.parameters().iter().zip(&self.numbers);
        all.filter(|((_, domain), _)| *domain != Domain::Count).map(|(_, &number)| number).collect()
    }

    /// Values spread evenly over the probabilities from `from` to `to`.
    fn quantiles(&self, count: usize, from: f64, to: f64) -> Vec<f64> {
        (0..count)
            .map(|row| self.oracle.quantile(from + (to - from) * (row as f64 + 0.43) / count as f64))
            .collect()
    }

    fn is_discrete(&self) -> bool {
        self.oracle.range().discrete
    }

    /// `ln P(lower <= X <= upper)`.
    fn log_mass(&self, lower: f64, upper: f64) -> f64 {
        (self.oracle.cdf(upper) - self.oracle.cdf(lower - f64::from(self.is_discrete()))).ln()
    }

    /// Limits on one side, on the other, and on both.
    pub fn windows(&self) -> [(f64, f64); 3] {
        let (lower, upper) = (self.oracle.quantile(0.2), self.oracle.quantile(0.85));
        [(lower, INFINITY), (-INFINITY, upper), (lower, upper)]
    }
}

#[test]
fn as_likelihoods() {
    for case in cases() {
        // The second is long enough for sufficient statistics.
        for y in [5, 90].map(|rows| case.quantiles(rows, 0.03, 0.97)) {
            let model = build(|m| m.observe("y", &y, case.free(m)));
            let expected: Vec<f64> = y.iter().map(|&y| case.oracle.log_density(y)).collect();
            has_rows(&model, &case.values(), &expected);
        }
    }
}

#[test]
fn as_truncated_likelihoods() {
    for case in cases() {
        let y = case.quantiles(6, 0.25, 0.8);
        for (lower, upper) in case.windows() {
            let model = build(|m| {
                let inner = case.free(m).into();
                m.observe(
                    "y",
                    &y,
                    Description::Truncated { inner, lower: lower.into(), upper: upper.into() },
                );
            });
            let expected: Vec<f64> =
                y.iter().map(|&y| case.oracle.log_density(y) - case.log_mass(lower, upper)).collect();
            has_rows(&model, &case.values(), &expected);
        }
    }
}

#[test]
fn as_censored_likelihoods() {
    for case in cases() {
        for (lower, upper) in case.windows() {
            let y: Vec<f64> = case.quantiles(12, 0.0, 1.0).iter().map(|y| y.clamp(lower, upper)).collect();
            let model = build(|m| {
                let inner = case.free(m).into();
                m.observe("y", &y, Description::Censored { inner, lower: lower.into(), upper: upper.into() });
            });
            let row = |&y: &f64| match y {
                _ if y == lower => case.log_mass(-INFINITY, y),
                _ if y == upper => case.log_mass(y, INFINITY),
                _ => case.oracle.log_density(y),
            };
            has_rows(&model, &case.values(), &y.iter().map(row).collect::<Vec<_>>());
        }
    }
}

#[test]
fn with_event_flags() {
    for case in cases() {
        let (y, events) = (case.quantiles(6, 0.05, 0.95), [0.0, 1.0, 0.0, 1.0, 1.0, 1.0]);
        let model = build(|m| m.observe("y", &y, RightCensored::new(case.free(m), events)));
        let row =
            |(&y, event)| if event == 1.0 { case.oracle.log_density(y) } else { case.oracle.log_survival(y) };
        has_rows(&model, &case.values(), &y.iter().zip(events).map(row).collect::<Vec<_>>());
    }
}

#[test]
fn a_time_censored_at_zero_says_nothing() {
    let model = build(|m| {
        let [shape, scale] = ["shape", "scale"].map(|name| m.param(name, Flat.above(0.0)));
        m.observe("y", [0.0, 2.0], RightCensored::new(Weibull::new(shape, scale), [0.0, 0.0]));
    });
    has_rows(&model, &[3.0, 4.0], &[0.0, -0.125]);
}

#[test]
fn intervals_with_limits_by_row() {
    for case in cases() {
        let (lower, upper): (Vec<f64>, Vec<f64>) = case.windows().into_iter().unzip();
        let model = build(|m| m.add_log_likelihood("y", m.log_probability(&lower, &upper, case.free(m))));
        has_rows(&model, &case.values(), &case.windows().map(|(lower, upper)| case.log_mass(lower, upper)));
    }
}

#[test]
fn as_priors() {
    for case in cases().filter(|case| !case.is_discrete()) {
        let x = case.quantiles(3, 0.25, 0.8);
        for (lower, upper) in case.windows().into_iter().chain([(-INFINITY, INFINITY)]) {
            let model = build(|m| {
                let prior = match case.free(m) {
                    whole if lower.is_infinite() && upper.is_infinite() => whole,
                    inner => Description::Truncated {
                        inner: inner.into(),
                        lower: lower.into(),
                        upper: upper.into(),
                    },
                };
                m.params("x", 3, prior);
            });
            let values = [case.values(), x.clone()].concat();
            let joint = case.oracle.log_likelihood(&x) - 3.0 * case.log_mass(lower, upper);
            close(at(&model, Target::Joint, &values), joint);

            let (lower, upper) = (lower.max(case.oracle.range().lower), upper.min(case.oracle.range().upper));
            let log_jacobian = |&x: &f64| match (lower.is_finite(), upper.is_finite()) {
                (false, false) => 0.0,
                (true, false) => (x - lower).ln(),
                (false, true) => (upper - x).ln(),
                (true, true) => ((x - lower) * (upper - x) / (upper - lower)).ln(),
            };
            close(at(&model, Target::Posterior, &values), joint + x.iter().map(log_jacobian).sum::<f64>());
            is_consistent(&model, &model.unconstrain(&values).unwrap());
        }
    }
}

/// States a distribution twice: on a model's parameters, and on their numbers.
macro_rules! agrees {
    ($y:expr, $($name:ident = $value:expr),* => $distribution:expr) => {{
        let model = build(|m| {
            $(let $name = m.param(stringify!($name), Flat);)*
            m.observe("y", $y, $distribution);
        });
        $(let $name: f64 = $value;)*
        let oracle = $distribution.unwrap();
        has_rows(&model, &[$($name),*], &$y.map(|y| oracle.log_density(y)));
    }};
}

#[test]
fn composites() {
    let (counts, times) = ([0.0, 3.0, 1.0, 0.0, 7.0], [0.5, 2.0, 3.0, 1.1]);
    agrees!(counts, p = 0.3, rate = 2.5 => ZeroInflated::new(p, Poisson::new(rate)));
    agrees!(counts, p = 0.3, k = 2.5 => Hurdle::new(p, NegativeBinomial::new(2.0, k)));
    agrees!(counts, p = 0.3, k = 2.5 => Hurdle::new(p, Gamma::new(k, 2.0)));
    agrees!(counts, p = 0.3, k = 0.5 => Hurdle::new(p, LogNormal::new(0.0, k)));
    agrees!(counts, p = 0.3, k = 2.5 => Hurdle::new(p, Truncated::new(Poisson::new(k), 1.0, 9.0)));
    agrees!(times, k = 2.5 => Censored::new(Truncated::new(Gamma::new(k, 1.0), 0.25, 5.0), 0.5, 3.0));
    agrees!(times, p = 0.3, a = 1.0 => Mixture::new([p, 1.0 - p], (Normal::new(a, 1.0), Uniform::new(1.0, 2.5))));
    agrees!(times, p = 0.3, a = 1.0 => Truncated::new(Mixture::new([p, 1.0 - p], [Normal::new(a, 1.0), Normal::new(a, 3.0)]), 0.0, 4.0));
    agrees!(times, a = 0.25, b = 3.5 => Truncated::new(Normal::new(1.0, 2.0), a, b));
    agrees!([0.0, 2.0, 1.0], a = 0.4 => OrderedLogistic::new(a, [-1.0, 0.5]));
}

#[test]
fn far_tails_and_edges() {
    let one = |value: f64, state: &dyn Fn(&Builder, Expr)| {
        evaluate(build(|m| state(m, m.param("x", Flat))).target(Target::Likelihood).unwrap(), &[value])
    };
    let relative = |got: Vec<f64>, expected: &[f64]| {
        got.iter().zip(expected).for_each(|(got, expected)| within(1e-12, got / expected, 1.0));
    };
    let got = one(40.0, &|m, x| m.observe("y", 0.0, Censored::new(Normal::new(x, 1.0), 0.0, INFINITY)));
    relative(got, &[-804.6084420137538, -40.02496884720726]);
    let got = one(0.0, &|m, x| m.observe("y", 9.0, RightCensored::new(Normal::new(x, 1.0), 0.0)));
    relative(got, &[-43.62814911333212]);
    let got = one(6e16, &|m, x| m.observe("y", 39.0, NegativeBinomial::log(4.0, x)));
    relative(got, &[-5.229910293787697]);
    let got = one(25.0, &|m, x| m.observe("y", 1.0, Bernoulli::logit(x)));
    relative(got, &[-1.388794386486758e-11, 1.388794386477115e-11]);
    relative(one(80.0, &|m, x| m.observe("y", 8e6, Gamma::new(x, 1e-5))), &[-14.6239189767534]);
    relative(one(8.0, &|m, x| m.observe("y", 0.0, Beta::new(1.0, x))), &[8f64.ln(), 0.125]);
    assert_eq!(one(0.0, &|m, x| m.observe("y", 0.0, NegativeBinomial::new(x, 2.0)))[0], 0.0);
    assert_eq!(one(0.0, &|m, x| m.observe("y", 1.0, NegativeBinomial::new(x, 2.0)))[0], -INFINITY);

    let truncated = |m: &Builder, x: Expr| {
        m.add_log_likelihood("y", m.log_density(x, Truncated::new(Normal::new(1.0, 0.1), 0.0, INFINITY)));
    };
    assert_eq!(one(-1.0, &truncated)[0], -INFINITY);
    relative(one(1.0, &truncated), &[1.383646559789373]);
    let got = one(0.1, &|m, s| m.observe("v", 2.0, Truncated::new(Normal::new(0.0, s), 0.0, INFINITY)));
    relative(got, &[-197.9232062596507, 3990.0]);
}
