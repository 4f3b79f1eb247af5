//! Linear and logistic regressions.

use anyhow::Result;
use plausi::prelude::*;

use crate::data::Data;

pub(super) fn kidiq(data: &Data) -> Result<Model> {
    let (score, school, iq) = (data.vector("kid_score")?, data.vector("mom_hs")?, data.vector("mom_iq")?);
    Ok(Model::build(|m| {
        let beta = m.params("beta", 4, Flat);
        let sigma = m.param("sigma", HalfCauchy::new(2.5));
        let mean = beta.at(0) + beta.at(1) * &school + beta.at(2) * &iq + beta.at(3) * &school * &iq;
        m.observe("kid_score", &score, Normal::new(mean, sigma));
    })?)
}

pub(super) fn kilpisjarvi(data: &Data) -> Result<Model> {
    let (x, y) = (data.vector("x")?, data.vector("y")?);
    let alpha_prior = Normal::new(data.number("pmualpha")?, data.number("psalpha")?);
    let beta_prior = Normal::new(data.number("pmubeta")?, data.number("psbeta")?);
    Ok(Model::build(|m| {
        let (alpha, beta) = (m.param("alpha", alpha_prior), m.param("beta", beta_prior));
        let sigma = m.param("sigma", Flat.above(0.0));
        m.observe("y", &y, Normal::new(alpha + beta * &x, sigma));
    })?)
}

pub(super) fn diamonds(data: &Data) -> Result<Model> {
    let (mut z, y) = (data.matrix("X")?.remove_column(0), data.vector("Y")?);
    z.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
    Ok(Model::build(|m| {
        let b = m.params("b", z.ncols(), Normal::new(0.0, 1.0));
        let intercept = m.param("Intercept", StudentT::new(3.0, 8.0, 10.0));
        let sigma = m.param("sigma", HalfStudentT::new(3.0, 10.0));
        m.observe("Y", &y, Normal::new(intercept + &z * b, sigma));
    })?)
}

pub(super) fn wells(data: &Data) -> Result<Model> {
    let (switched, distance, arsenic) =
        (data.vector("switched")?, data.vector("dist")?, data.vector("arsenic")?);
    Ok(Model::build(|m| {
        let (alpha, beta) = (m.param("alpha", Flat), m.params("beta", 2, Flat));
        let logit = alpha + beta.at(0) * &distance / 100.0 + beta.at(1) * &arsenic;
        m.observe("switched", &switched, Bernoulli::logit(logit));
    })?)
}

pub(super) fn logistic(data: &Data) -> Result<Model> {
    let (x, y) = (data.matrix("x")?, data.vector("y")?);
    Ok(Model::build(|m| {
        let beta = m.params("beta", x.ncols(), Normal::new(0.0, 1.0));
        m.observe("y", &y, Bernoulli::logit(&x * beta));
    })?)
}

pub(super) fn horseshoe(data: &Data) -> Result<Model> {
    let (x, y) = (data.matrix("x")?, data.vector("y")?);
    let (local, global) = (data.number("nu_local")?, data.number("nu_global")?);
    let (global_scale, intercept_scale) = (data.number("scale_global")?, data.number("scale_icept")?);
    let (slab_freedom, slab_scale) = (data.number("slab_df")?, data.number("slab_scale")?);
    Ok(Model::build(|m| {
        let z = m.params("z", x.ncols(), Normal::new(0.0, 1.0));
        let lambda = m.params("lambda", x.ncols(), HalfStudentT::new(local, 1.0));
        let tau = m.param("tau", HalfStudentT::new(global, 2.0 * global_scale));
        let c = slab_scale * m.param("u", InverseGamma::new(slab_freedom / 2.0, slab_freedom / 2.0)).sqrt();
        let beta = z * tau * lambda * c / (c.square() + (tau * lambda).square()).sqrt();
        let beta0 = m.param("beta0", Normal::new(0.0, intercept_scale));
        m.observe("y", &y, Bernoulli::logit(beta0 + &x * beta));
    })?)
}
