//! Every distribution of one number, at ordinary parameters.

use plausi_densities::*;

use crate::outside::Rayleigh;

const INFINITY: f64 = f64::INFINITY;

fn family(distribution: impl Describe<f64>) -> (&'static dyn Family, Vec<f64>) {
    match distribution.describe() {
        Ok(Description::Univariate { family, parameters }) => (family, parameters),
        _ => panic!("not a member of a family"),
    }
}

pub fn families() -> Vec<(&'static dyn Family, Vec<f64>)> {
    vec![
        family(Normal::new(1.5, 2.0)),
        family(HalfNormal::new(2.0)),
        family(LogNormal::new(0.3, 0.5)),
        family(Cauchy::new(-1.0, 0.5)),
        family(HalfCauchy::new(3.0)),
        family(StudentT::new(7.0, 1.0, 2.0)),
        family(HalfStudentT::new(6.0, 2.0)),
        family(Laplace::new(0.5, 1.5)),
        family(Logistic::new(0.5, 1.5)),
        family(Gumbel::new(0.5, 1.5)),
        family(Exponential::new(0.7)),
        family(Gamma::new(3.0, 2.0)),
        family(Gamma::new(0.4, 2.0)),
        family(InverseGamma::new(10.0, 2.0)),
        family(ChiSquared::new(4.0)),
        family(Beta::new(2.0, 5.0)),
        family(Beta::new(0.6, 1.0)),
        family(Uniform::new(-1.0, 3.0)),
        family(Weibull::new(1.7, 2.0)),
        family(Pareto::new(2.0, 9.0)),
        family(Lomax::new(2.0, 9.0)),
        family(Bernoulli::new(0.3)),
        family(Bernoulli::logit(0.0)),
        family(Bernoulli::logit(-1.2)),
        family(Binomial::new(20.0, 0.3)),
        family(Binomial::logit(20.0, 0.0)),
        family(Binomial::logit(3000.0, 1.1)),
        family(BetaBinomial::new(15.0, 2.0, 3.5)),
        family(Poisson::new(4.0)),
        family(Poisson::log(0.0)),
        family(Poisson::log(7.0)),
        family(NegativeBinomial::new(4.0, 2.0)),
        family(NegativeBinomial::log(0.0, 1.0)),
        family(NegativeBinomial::log(2.0, 10.0)),
        family(Rayleigh::new(1.3)),
    ]
}

type Make = Box<dyn Fn(&[f64]) -> Box<dyn Univariate>>;

/// A distribution as a function of its parameters, in the order of its partials.
pub struct Case {
    pub name: String,
    pub parameters: Vec<f64>,
    /// The parameters that cannot move, because they are counts or infinite.
    pub fixed: Vec<usize>,
    /// Where a distribution that is otherwise continuous has a mass.
    pub atoms: Vec<f64>,
    /// The first this many parameters sum to one.
    pub simplex: usize,
    pub make: Make,
}

fn case<D: Univariate + 'static>(
    name: &str,
    parameters: &[f64],
    make: impl Fn(&[f64]) -> Result<D, ParameterError> + 'static,
) -> Case {
    let fixed = (0..parameters.len()).filter(|&k| parameters[k].is_infinite()).collect();
    let make: Make = Box::new(move |parameters| Box::new(make(parameters).unwrap()));
    Case { name: name.into(), parameters: parameters.into(), fixed, atoms: vec![], simplex: 0, make }
}

pub fn all() -> Vec<Case> {
    let members = families().into_iter().map(|(family, parameters)| Case {
        fixed: (0..parameters.len()).filter(|&k| family.parameters()[k].1 == Domain::Count).collect(),
        ..case(family.name(), &parameters, move |parameters| Ok(family.member(parameters).unwrap()))
    });
    let truncated = |p: &[f64]| Truncated::new(Normal::new(p[0], p[1]), p[2], p[3]);
    let others = [
        Case { simplex: 3, ..case("Categorical", &[0.2, 0.5, 0.3], |p| Categorical::new(p.to_vec())) },
        case("Categorical (logit)", &[0.3, -1.0, 2.0, 0.0], |p| Categorical::logit(p.to_vec())),
        case("OrderedLogistic", &[0.4, -1.0, 0.5, 2.0], |p| OrderedLogistic::new(p[0], p[1..].to_vec())),
        case("truncated normal", &[0.5, 2.0, -1.0, 3.0], truncated),
        case("truncated far out", &[0.0, 1.0, 40.0, INFINITY], truncated),
        case("truncated far down", &[0.0, 1.0, -INFINITY, -12.0], truncated),
        Case {
            fixed: vec![1, 2],
            ..case("truncated Poisson", &[3.0, 2.0, 9.0], |p| Truncated::new(Poisson::new(p[0]), p[1], p[2]))
        },
        Case {
            atoms: vec![0.5, 3.0],
            ..case("censored Weibull", &[1.5, 2.0, 0.5, 3.0], |p| {
                Censored::new(Weibull::new(p[0], p[1]), p[2], p[3])
            })
        },
        Case {
            fixed: vec![1, 2],
            ..case("censored Poisson", &[3.0, 1.0, 5.0], |p| Censored::new(Poisson::new(p[0]), p[1], p[2]))
        },
        Case {
            simplex: 2,
            ..case("two normals", &[0.3, 0.7, -2.0, 1.0, 3.0, 0.5], |p| {
                Mixture::new(&p[..2], [Normal::new(p[2], p[3]), Normal::new(p[4], p[5])])
            })
        },
        Case {
            simplex: 2,
            ..case("two types of count", &[0.4, 0.6, 1.0, 9.0, 5.0], |p| {
                Mixture::new([p[0], p[1]], (Poisson::new(p[2]), NegativeBinomial::new(p[3], p[4])))
            })
        },
        Case {
            simplex: 2,
            ..case("truncated mixture", &[0.3, 0.7, -2.0, 1.0, 3.0, 0.5, -3.0, 3.5], |p| {
                let parts = vec![Normal::new(p[2], p[3]), Normal::new(p[4], p[5])];
                Truncated::new(Mixture::new(&p[..2], parts), p[6], p[7])
            })
        },
        case("ZeroInflated", &[0.2, 2.5], |p| ZeroInflated::new(p[0], Poisson::new(p[1]))),
        case("Hurdle", &[0.2, 2.5], |p| Hurdle::new(p[0], Poisson::new(p[1]))),
        case("Hurdle of rare counts", &[0.6, 0.1], |p| Hurdle::new(p[0], Poisson::new(p[1]))),
        Case {
            atoms: vec![0.0],
            ..case("Hurdle gamma", &[0.3, 2.0, 1.5], |p| Hurdle::new(p[0], Gamma::new(p[1], p[2])))
        },
    ];
    members.chain(others).collect()
}
