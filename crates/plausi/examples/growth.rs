//! How fast does lack of sleep slow people down? A hierarchical regression, and a check that improves it.
//!
//! Eighteen subjects had their reaction time measured on ten days of a study of short sleep. Each
//! has a baseline and a daily slowing of their own, drawn from a population in which the two may be correlated.
//!
//! Run it with `cargo run --release --example sleep`.

mod data;

use plausi::diagnostics::Interval;
use plausi::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SUBJECTS: usize = 18;

/// Declares the parameters, and returns each row's expected reaction time and the scale of the noise, in ms.
fn regression(m: &Builder, subject: &[usize], days: &[f64]) -> (Expr, Expr) {
    let baseline = m.param("baseline", Normal::new(250.0, 50.0));
    let slowing = m.param("slowing", Normal::new(0.0, 20.0));
    let spread = m.param("spread", HalfNormal::new([50.0, 20.0]));
    let factor = m.param("factor", Lkj::cholesky(2, 2.0));
    m.derive("correlation", factor.entry(1, 0));

    // A row for each subject. The sampler chooses between the centred and non-centred forms itself.
    let population =
        MvNormal::cholesky(Expr::concatenate([baseline, slowing]), spread.diagonal_matrix() * factor);
    let own = m.params("subject", SUBJECTS, population).index_by(subject);
    (own.column(0) + own.column(1) * days, m.param("sigma", HalfNormal::new(50.0)))
}

fn main() -> Result<()> {
    let table = data::read(include_str!("data/sleep.csv"))?;
    let (days, reaction) = (&table["days"], &table["reaction"]);
    let subject: Vec<usize> = table["subject"].iter().map(|&subject| subject as usize).collect();

    let normal = Model::build(|m| {
        let (mean, sigma) = regression(m, &subject, days);
        m.observe("reaction", reaction, Normal::new(mean, sigma));
    })?;
    let robust = Model::build(|m| {
        let (mean, sigma) = regression(m, &subject, days);
        let freedom = m.param("freedom", Gamma::new(2.0, 0.1));
        m.observe("reaction", reaction, StudentT::new(freedom, mean, sigma));
    })?;

    // The check: could the model have produced the largest change from one day to the next?
    let largest_jump = |reaction: &dyn Fn(usize) -> f64| {
        let next_days = (1..subject.len()).filter(|&row| subject[row] == subject[row - 1]);
        next_days.map(|row| (reaction(row) - reaction(row - 1)).abs()).fold(0.0, f64::max)
    };
    let observed = largest_jump(&|row| reaction[row]);

    for (noise, model) in [("Normal", normal), ("Student t", robust)] {
        let posterior = Nuts::new().seed(1).sample(&model)?;
        println!("{noise} noise");
        let summary = posterior.summary();
        for name in ["baseline", "slowing", "spread[0]", "spread[1]", "correlation", "sigma"] {
            let row = summary.row(name)?;
            println!("  {name:<12}{:>7.2}   90%: {:.2} to {:.2}", row.mean?, row.lower?, row.upper?);
        }

        let predicted = model.predict(posterior.draws(), 2)?;
        let replicates = predicted.variable("reaction")?;
        let jumps: Vec<f64> =
            (0..predicted.len()).map(|draw| largest_jump(&|row| replicates[row][draw])).collect();
        let (lower, upper) = Interval::Central(0.9).of(&jumps)?;
        let share = jumps.iter().filter(|&&jump| jump >= observed).count() as f64 / jumps.len() as f64;
        println!(
            "  Largest jump between days: {observed:.0} ms. In 90% of replicates: {lower:.0} to {upper:.0} ms."
        );
        println!("  {:.1}% of replicates have one as large.\n", 100.0 * share);
    }
    Ok(())
}
