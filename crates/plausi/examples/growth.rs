//! How fast does a child's upper jaw grow? A hierarchical regression, and a check that improves it.
//!
//! Twenty-seven children had a distance in the skull measured from X-rays at ages 8, 10, 12 and 14. Each has
//! a size and a yearly growth of their own, drawn from a population in which the two may be correlated.
//!
//! Run it with `cargo run --release --example growth`.

mod data;

use plausi::diagnostics::Interval;
use plausi::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CHILDREN: usize = 27;

/// Declares the parameters, and returns each row's expected distance and the scale of the noise, in mm.
fn regression(m: &Builder, child: &[usize], years: &[f64]) -> (Expr, Expr) {
    let size = m.param("size", Normal::new(25.0, 5.0));
    let growth = m.param("growth", Normal::new(0.0, 2.0));
    let spread = m.param("spread", HalfNormal::new([5.0, 1.0]));
    let factor = m.param("factor", Lkj::cholesky(2, 2.0));
    m.derive("correlation", factor.entry(1, 0));

    // A row for each child. The sampler chooses between the centred and non-centred forms itself.
    let population = MvNormal::cholesky(Expr::concatenate([size, growth]), spread.diagonal_matrix() * factor);
    let own = m.params("child", CHILDREN, population).index_by(child);
    (own.column(0) + own.column(1) * years, m.param("sigma", HalfNormal::new(5.0)))
}

fn main() -> Result<()> {
    let table = data::read(include_str!("data/growth.csv"))?;
    let distance = &table["distance"];
    let years: &Vec<f64> = &table["age"].iter().map(|age| age - 11.0).collect();
    let child: Vec<usize> = table["child"].iter().map(|&child| child as usize).collect();

    let normal = Model::build(|m| {
        let (mean, sigma) = regression(m, &child, years);
        m.observe("distance", distance, Normal::new(mean, sigma));
    })?;
    let robust = Model::build(|m| {
        let (mean, sigma) = regression(m, &child, years);
        let freedom = m.param("freedom", Gamma::new(2.0, 0.1));
        m.observe("distance", distance, StudentT::new(freedom, mean, sigma));
    })?;

    // The check: could the model have produced the largest change from one visit to the next?
    let largest_jump = |distance: &dyn Fn(usize) -> f64| {
        let later_visits = (1..child.len()).filter(|&row| child[row] == child[row - 1]);
        later_visits.map(|row| (distance(row) - distance(row - 1)).abs()).fold(0.0, f64::max)
    };
    let observed = largest_jump(&|row| distance[row]);

    for (noise, model) in [("Normal", normal), ("Student t", robust)] {
        let posterior = Nuts::new().seed(1).sample(&model)?;
        println!("{noise} noise");
        let summary = posterior.summary();
        for name in ["size", "growth", "spread[0]", "spread[1]", "correlation", "sigma"] {
            let row = summary.row(name)?;
            println!("  {name:<12}{:>7.2}   90%: {:.2} to {:.2}", row.mean?, row.lower?, row.upper?);
        }

        let predicted = model.predict(posterior.draws(), 2)?;
        let replicates = predicted.variable("distance")?;
        let jumps: Vec<f64> =
            (0..predicted.len()).map(|draw| largest_jump(&|row| replicates[row][draw])).collect();
        let (lower, upper) = Interval::Central(0.9).of(&jumps)?;
        let share = jumps.iter().filter(|&&jump| jump >= observed).count() as f64 / jumps.len() as f64;
        println!(
            "  Largest jump between visits: {observed:.1} mm. In 90% of replicates: {lower:.1} to {upper:.1} mm."
        );
        println!("  {:.1}% of replicates have one as large.\n", 100.0 * share);
    }
    Ok(())
}
