//! When did the Nile's flow change? A hidden Markov model of two states, by maximum likelihood.
//!
//! The river leaves its first state once and never returns, so some probabilities are exactly zero. The
//! fit marks them as on the boundary and gives them no Wald error. A profile interval still exists.

use plausi::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut table = csv::Reader::from_reader(include_str!("data/nile.csv").as_bytes());
    let (years, flows): (Vec<u32>, Vec<f64>) = table.deserialize::<(u32, f64)>().collect::<Result<_, _>>()?;

    let model = Model::build(|m| {
        let initial = m.params("initial", 2, Flat.simplex());
        let from = m.params("from", (2, 2), Flat.simplex());
        let mu = m.params("mu", 2, Flat.ordered());
        let sigma = m.params("sigma", 2, Flat.above(0.0));
        let emissions = [0, 1].map(|state| Normal::new(mu.at(state), sigma.at(state)));
        m.observe("flow", &flows, HiddenMarkov::new(initial, from, emissions));
    })?;
    let fit = mle(&model)?;
    println!("{fit}\n");

    let states = model.most_likely_states("flow", fit.position())?;
    for (year, pair) in years[1..].iter().zip(states.windows(2)).filter(|(_, pair)| pair[0] != pair[1]) {
        println!("In {year} the river moves from state {} to state {}.", pair[0], pair[1]);
    }
    let back = fit.profile(&model, "from[0][1]")?;
    println!("The yearly chance of a return to high flow is from {:.3} to {:.3}.", back.lower, back.upper);
    Ok(())
}
