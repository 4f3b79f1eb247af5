//! How long do patients with advanced lung cancer live? A Weibull regression with censoring.
//!
//! Of 228 patients, 63 were alive when last seen. For those, the data say only that the lifetime is
//! longer than the time recorded. Age and sex stretch or shrink the time scale.
//!
//! Run it with `cargo run --release --example survival`.

mod data;

use plausi::diagnostics::Interval;
use plausi::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let table = data::read(include_str!("data/lung.csv"))?;
    let (days, died) = (&table["days"], &table["died"]);

    let model = Model::build(|m| {
        let shape = m.param("shape", LogNormal::new(0.0, 1.0));
        let intercept = m.param("intercept", Normal::new(6.0, 2.0));
        let [per_decade, female] = ["per_decade", "female"].map(|name| m.param(name, Normal::new(0.0, 1.0)));
        let decades_past_sixty = (m.data("age", &table["age"]) - 60.0) / 10.0;
        let log_scale = intercept + per_decade * decades_past_sixty + female * &table["female"];
        m.observe("days", days, RightCensored::new(Weibull::new(shape, log_scale.exp()), died));
        m.derive("hazard_ratio_female", (-shape * female).exp());
    })?;
    let posterior = Nuts::new().seed(1).sample(&model)?;
    println!("{posterior}\n");

    // The check: give every patient a simulated lifetime, which is not censored, and compare the share
    // still alive with an estimate that assumes no model.
    let predicted = model.predict(posterior.draws(), 2)?;
    let lifetimes = predicted.variable("days")?;
    println!("Alive after   Kaplan-Meier   90% of replicates");
    for horizon in [90.0, 180.0, 365.0, 545.0, 730.0] {
        let alive = |draw: usize| lifetimes.iter().filter(|lifetime| lifetime[draw] > horizon).count() as f64;
        let shares: Vec<f64> = (0..predicted.len()).map(|draw| alive(draw) / days.len() as f64).collect();
        let (lower, upper) = Interval::Central(0.9).of(&shares)?;
        println!(
            "{horizon:>6} days   {:>12.3}   {lower:.3} to {upper:.3}",
            kaplan_meier(days, died, horizon)
        );
    }
    Ok(())
}

/// The product-limit estimate of the probability of living past `horizon`.
fn kaplan_meier(days: &[f64], died: &[f64], horizon: f64) -> f64 {
    // At equal times deaths come first, as those last seen on that day were still at risk.
    let mut order: Vec<usize> = (0..days.len()).collect();
    order.sort_by(|&a, &b| days[a].total_cmp(&days[b]).then(died[b].total_cmp(&died[a])));
    let steps = order.iter().zip((1..=days.len()).rev()).take_while(|&(&row, _)| days[row] <= horizon);
    steps.map(|(&row, at_risk)| 1.0 - died[row] / at_risk as f64).product()
}
