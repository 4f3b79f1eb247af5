//! A distribution defined outside the crate, which the whole harness runs, and a stand-in for a model.

use plausi_core::{Constrained, Constraint, LogDensity, Variable, check_gradient};
use plausi_densities::define::*;
use plausi_densities::*;
use plausi_math::{Argument, Shape};

distribution! {
    /// The length of a normal vector in the plane.
    Rayleigh(scale: S in Positive)
}

formula! {
    impl Rayleigh, "Rayleigh";
    prepare [_, scale] => [inverse, log] = [scale.recip(), scale.ln()];
    eval [x, _] => {
        let z = x * inverse;
        let value = excluding(negative(x) | endless(z), z.ln() - log - z * z * 0.5);
        (value, [x.recip() - z * inverse, (z * z - 2.0) * inverse])
    }
}

tails!(Rayleigh, value [x, scale], tail => tail.given(Tail::Upper, (x / scale).square() * -0.5));

impl Definition for Rayleigh {
    const SUPPORT: Support = Support::POSITIVE;

    fn moments(&self) -> (f64, f64) {
        let quarter_turn = std::f64::consts::FRAC_PI_2;
        (self.scale * quarter_turn.sqrt(), self.scale.square() * (2.0 - quarter_turn))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Symbol {
    Unknown,
    Number(f64),
}

impl Argument for Symbol {
    fn numbers(&self) -> Option<(Shape, &[f64])> {
        None
    }
}

impl From<f64> for Symbol {
    fn from(value: f64) -> Self {
        Symbol::Number(value)
    }
}

impl std::ops::Neg for Symbol {
    type Output = Self;

    fn neg(self) -> Self {
        Symbol::Unknown
    }
}

fn described(distribution: impl Describe<Symbol>) -> Result<Description<Symbol>, ParameterError> {
    distribution.describe()
}

#[test]
fn expressions_pass_through_nested_constructors() {
    let x = Symbol::Unknown;
    let Ok(Description::Truncated { inner, lower, .. }) =
        described(Truncated::new(Normal::new(x, 2.0), 0.0, x))
    else {
        panic!("not truncated");
    };
    assert_eq!(lower, Symbol::Number(0.0));
    assert!(matches!(*inner, Description::Univariate { family, parameters }
        if family.name() == "Normal" && parameters == [x, Symbol::Number(2.0)]));

    let parts = || (Rayleigh::new(x), Gamma::new(2.0, x));
    assert!(matches!(
        described(Mixture::new(x, parts())),
        Ok(Description::Mixture { weights: Weights::Together(_), .. })
    ));
    assert!(matches!(
        described(Mixture::new([x, -x], parts())),
        Ok(Description::Mixture { weights: Weights::Apart(_), .. })
    ));
    assert!(matches!(described(Hurdle::new(x, Poisson::log(x))), Ok(Description::Hurdle { .. })));
    assert!(matches!(
        described(MvNormal::cholesky(0.0, x)),
        Ok(Description::MvNormal { spread: Spread::Cholesky(_), .. })
    ));
    assert!(matches!(described(Lkj::cholesky(3, x)), Ok(Description::Lkj { size: 3, cholesky: true, .. })));

    let error = described(Censored::new(Normal::new(x, -1.0), 0.0, 1.0)).err().unwrap();
    assert_eq!(error.to_string(), "the scale of Normal is -1, but must be positive and finite");
}

#[test]
fn a_continuous_distribution_is_a_log_density() {
    let positive = [Variable::scalar("x").constrained(Constraint::Lower(0.0))];
    check_gradient(&Constrained::new(Rayleigh::new(2.0).unwrap(), positive).unwrap(), &[0.3]).unwrap();
    check_gradient(&Truncated::new(Normal::new(1.0, 2.0), 0.0, 3.0).unwrap(), &[0.3]).unwrap();
    assert_eq!(Gamma::new(2.0, 1.0).unwrap().value(&[-1.0]).unwrap(), f64::NEG_INFINITY);
    assert!(Normal::new(0.0, 1.0).unwrap().value(&[0.0, 1.0]).is_err());
    assert!(Poisson::new(1.0).unwrap().value(&[1.0]).is_err());
}
