//! The fifteen posteriors that correctness and speed are judged on, each as a statistician would first write it.

mod hierarchical;
mod regression;
mod series;

use anyhow::{Result, bail};
use plausi::prelude::Model;

use crate::data::Data;

/// Builds a posterior of the suite by name.
pub fn build(name: &str, data: &Data) -> Result<Model> {
    match name {
        "eight-schools" => hierarchical::eight_schools(data),
        "kidiq" => regression::kidiq(data),
        "kilpisjarvi" => regression::kilpisjarvi(data),
        "diamonds" => regression::diamonds(data),
        "ar5" => series::ar5(data),
        "garch" => series::garch(data),
        "hmm" => series::hmm(data),
        "mixture" => hierarchical::mixture(data),
        "gp-poisson" => hierarchical::gp_poisson(data),
        "wells" => regression::wells(data),
        "radon" => hierarchical::radon(data),
        "irt" => hierarchical::irt(data),
        "horseshoe" => regression::horseshoe(data),
        "logistic" | "logistic-large" => regression::logistic(data),
        _ => bail!("the suite has no posterior named {name}"),
    }
}
