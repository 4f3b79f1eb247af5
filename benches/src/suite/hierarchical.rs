//! Models with latent groups, traits or functions, all written centred.

use anyhow::Result;
use plausi::prelude::*;

use crate::data::Data;

pub(super) fn eight_schools(data: &Data) -> Result<Model> {
    let (y, sigma) = (data.vector("y")?, data.vector("sigma")?);
    Ok(Model::build(|m| {
        let mu = m.param("mu", Normal::new(0.0, 5.0));
        let tau = m.param("tau", HalfCauchy::new(5.0));
        let theta = m.params("theta", y.len(), Normal::new(mu, tau));
        m.observe("y", &y, Normal::new(theta, &sigma));
    })?)
}

pub(super) fn mixture(data: &Data) -> Result<Model> {
    let y = data.vector("y")?;
    Ok(Model::build(|m| {
        let mu = m.params("mu", 2, Normal::new(0.0, 2.0).ordered());
        let sigma = m.params("sigma", 2, HalfNormal::new(2.0));
        let theta = m.param("theta", Beta::new(5.0, 5.0));
        let components = [0, 1].map(|k| Normal::new(mu.at(k), sigma.at(k)));
        m.observe("y", &y, Mixture::new([theta, 1.0 - theta], components));
    })?)
}

pub(super) fn gp_poisson(data: &Data) -> Result<Model> {
    let (x, counts) = (data.vector("x")?, data.vector("k")?);
    Ok(Model::build(|m| {
        let rho = m.param("rho", Gamma::new(25.0, 4.0));
        let alpha = m.param("alpha", HalfNormal::new(2.0));
        let f = m.param("f", MvNormal::new(0.0, gp::squared_exponential(&x, alpha, rho).add_diagonal(1e-10)));
        m.observe("k", &counts, Poisson::log(f));
    })?)
}

pub(super) fn radon(data: &Data) -> Result<Model> {
    let (log_radon, county, counties) =
        (data.vector("log_radon")?, data.indices("county_idx")?, data.number("J")?);
    let (log_uranium, floor) = (data.vector("log_uppm")?, data.vector("floor_measure")?);
    Ok(Model::build(|m| {
        let mu_alpha = m.param("mu_alpha", Normal::new(0.0, 10.0));
        let beta = m.params("beta", 2, Normal::new(0.0, 10.0));
        let [sigma_alpha, sigma_y] =
            ["sigma_alpha", "sigma_y"].map(|name| m.param(name, HalfNormal::new(1.0)));
        let alpha = m.params("alpha", counties as usize, Normal::new(mu_alpha, sigma_alpha));
        let mean = alpha.index_by(&county) + beta.at(0) * &log_uranium + beta.at(1) * &floor;
        m.observe("log_radon", &log_radon, Normal::new(mean, sigma_y));
    })?)
}

pub(super) fn irt(data: &Data) -> Result<Model> {
    // A row for each person, and a column for each item.
    let y = data.matrix("y")?.transpose();
    Ok(Model::build(|m| {
        let [sigma_theta, sigma_a, sigma_b] =
            ["sigma_theta", "sigma_a", "sigma_b"].map(|name| m.param(name, HalfCauchy::new(2.0)));
        let mu_b = m.param("mu_b", Normal::new(0.0, 5.0));
        let theta = m.params("theta", y.nrows(), Normal::new(0.0, sigma_theta));
        let a = m.params("a", y.ncols(), LogNormal::new(0.0, sigma_a));
        let b = m.params("b", y.ncols(), Normal::new(mu_b, sigma_b));
        m.observe("y", &y, Bernoulli::logit((theta - b.transpose()).component_mul(a.transpose())));
    })?)
}
