//! Regressions on real tables, against the maximum-likelihood fits of statsmodels.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use nalgebra::{DMatrix, DVector};
use plausi::prelude::*;
use plausi_benches::validation::Validation;
use serde::Deserialize;

use crate::optimize::std_error;

#[derive(Deserialize)]
struct Expected {
    file: String,
    formula: String,
    family: String,
    log_likelihood: f64,
    coefficients: BTreeMap<String, Coefficient>,
}

#[derive(Deserialize)]
struct Coefficient {
    estimate: f64,
    std_error: f64,
}

type Row = BTreeMap<String, String>;

pub fn run(run: &mut Validation) {
    let Some(folder) = run.shared.as_ref().map(|shared| shared.join("tables")) else { return };
    run.case("mle/tables", |run| {
        let fits: Vec<Expected> = serde_json::from_slice(&fs::read(folder.join("expected.json"))?)?;
        fits.iter().try_for_each(|fit| compare(run, &folder, fit).with_context(|| fit.file.clone()))
    });
}

/// The value in one row of a term as a coefficient is named: `age`, `log(lwt)`, `factor(race)[2]` or `a:b`.
/// It is NaN where a value is missing.
fn term(row: &Row, name: &str) -> Result<f64> {
    let inside =
        |function: &str, text: &'_ str| Some(text.strip_prefix(function)?.strip_suffix(')')?.to_owned());
    let cell = |column: &str| {
        let cell = row.get(column).with_context(|| format!("no column {column}"))?;
        anyhow::Ok(Some(cell.as_str()).filter(|cell| !["", "NA"].contains(cell)))
    };
    Ok(if name == "Intercept" {
        1.0
    } else if let Some((first, second)) = name.split_once(':') {
        term(row, first)? * term(row, second)?
    } else if let Some((factor, level)) = name.trim_end_matches(']').split_once('[') {
        cell(&inside("factor(", factor).unwrap_or(factor.into()))?
            .map_or(f64::NAN, |cell| f64::from(cell == level))
    } else if let Some(argument) = inside("log(", name) {
        term(row, &argument)?.ln()
    } else {
        match cell(name)? {
            Some(answer @ ("Yes" | "No")) => f64::from(answer == "Yes"),
            other => other.map_or(Ok(f64::NAN), str::parse)?,
        }
    })
}

fn compare(run: &mut Validation, folder: &Path, expected: &Expected) -> Result<()> {
    let Expected { file, formula, family, coefficients, .. } = expected;
    let mut rows: Vec<Row> =
        csv::Reader::from_path(folder.join(file))?.deserialize().collect::<Result<_, _>>()?;
    rows.retain(|row| coefficients.keys().all(|name| !term(row, name).is_ok_and(f64::is_nan)));
    let column =
        |name: &str| Ok(DVector::from_vec(rows.iter().map(|row| term(row, name)).collect::<Result<_>>()?));
    let x = DMatrix::from_columns(&coefficients.keys().map(|name| column(name)).collect::<Result<Vec<_>>>()?);
    let (y, trials) = match family.as_str() {
        "binomial" => (column("incidence")?, column("size")?),
        _ => (column(formula.split('~').next().unwrap_or_default().trim())?, column("Intercept")?),
    };
    let offset =
        formula.split_once("offset(").map(|(_, rest)| column(&rest[..rest.len() - 1])).transpose()?;

    let fit = mle(&Model::build(|m| {
        let predictor = m.data("x", &x) * m.params("beta", x.ncols(), Flat);
        let predictor = offset.iter().fold(predictor, |sum, offset| sum + m.data("offset", offset));
        match family.as_str() {
            "bernoulli" => m.observe("y", &y, Bernoulli::logit(predictor)),
            "binomial" => m.observe("y", &y, Binomial::logit(m.data("trials", &trials), predictor)),
            "poisson" => m.observe("y", &y, Poisson::log(predictor)),
            "negbinomial" => {
                m.observe("y", &y, NegativeBinomial::log(predictor, m.param("shape", Flat.above(0.0))))
            }
            _ => m.observe("y", &y, Normal::new(predictor, m.param("sigma", Flat.above(0.0)))),
        }
    })?)?;

    // statsmodels divides a Gaussian's sum of squares by the residual degrees of freedom.
    let (n, p) = (x.nrows() as f64, x.ncols() as f64);
    let inflation = if family == "gaussian" { (n / (n - p)).sqrt() } else { 1.0 };
    let (mut estimates, mut errors) = (0.0, 0.0);
    for (index, theirs) in coefficients.values().enumerate() {
        let name = format!("beta[{index}]");
        estimates = f64::max(estimates, (fit.value(&name)? / theirs.estimate - 1.0).abs());
        errors = f64::max(errors, (std_error(&fit, &name)? * inflation / theirs.std_error - 1.0).abs());
    }
    run.check(&format!("{file}, relative miss of estimates"), 0.0, estimates, 1e-6);
    run.check(&format!("{file}, relative miss of errors"), 0.0, errors, 1e-5);
    run.check(&format!("{file}, log likelihood"), expected.log_likelihood, fit.log_density(), 1e-6);
    Ok(())
}
