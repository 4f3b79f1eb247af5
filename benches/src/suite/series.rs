//! Time series.

use anyhow::Result;
use plausi::prelude::*;

use crate::data::Data;

pub(super) fn ar5(data: &Data) -> Result<Model> {
    let (y, order) = (data.vector("y")?, 5);
    Ok(Model::build(|m| {
        let alpha = m.param("alpha", Normal::new(0.0, 10.0));
        let beta = m.params("beta", order, Normal::new(0.0, 10.0));
        let sigma = m.param("sigma", HalfCauchy::new(2.5));
        for t in order..y.len() {
            let mean = alpha + (0..order).map(|k| beta.at(k) * y[t - 1 - k]).sum::<Expr>();
            m.observe("y", y[t], Normal::new(mean, sigma));
        }
    })?)
}

pub(super) fn garch(data: &Data) -> Result<Model> {
    let (y, first_scale) = (data.vector("y")?, data.number("sigma1")?);
    Ok(Model::build(|m| {
        let mu = m.param("mu", Flat);
        let alpha0 = m.param("alpha0", Flat.above(0.0));
        let alpha1 = m.param("alpha1", Flat.between(0.0, 1.0));
        let beta1 = m.param("beta1", Flat.between(0.0, 1.0 - alpha1));
        let mut variance = Expr::from(first_scale).square();
        for &y in &y {
            m.observe("y", y, Normal::new(mu, variance.sqrt()));
            variance = alpha0 + alpha1 * (y - mu).square() + beta1 * variance;
        }
    })?)
}

pub(super) fn hmm(data: &Data) -> Result<Model> {
    let y = data.vector("y")?;
    Ok(Model::build(|m| {
        let transitions = Expr::from_rows(["theta1", "theta2"].map(|name| m.params(name, 2, Flat.simplex())));
        let mu = m.param("mu", Truncated::new(Normal::new([3.0, 10.0], 1.0), 0.0, f64::INFINITY).ordered());
        let emissions = [0, 1].map(|state| Normal::new(mu.at(state), 1.0));
        m.observe("y", &y, HiddenMarkov::new([0.5, 0.5], transitions, emissions));
    })?)
}
