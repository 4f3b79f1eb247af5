//! How many kinds of iris do the lengths of their petals show? Normal mixtures by maximum likelihood.
//!
//! A mixture's likelihood has several maxima, and grows without bound wherever a component closes in on
//! one value. `mle` tries more starts by itself, and reports the highest maximum that is not degenerate.
//! A third component has only small clumps left to fit, as its many maxima and its worse BIC show.

use plausi::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut table = csv::Reader::from_reader(include_str!("data/iris-petals.csv").as_bytes());
    let flowers: Vec<(f64, String)> = table.deserialize().collect::<Result<_, _>>()?;
    let lengths: Vec<f64> = flowers.iter().map(|(length, _)| *length).collect();

    for components in [2, 3] {
        let model = Model::build(|m| {
            let weight = m.params("weight", components, Flat.simplex());
            let mu = m.params("mu", components, Flat.ordered());
            let sigma = m.params("sigma", components, Flat.above(0.0));
            let normals: Vec<_> = (0..components).map(|k| Normal::new(mu.at(k), sigma.at(k))).collect();
            m.observe("length", &lengths, Mixture::new(weight, normals));
        })?;
        let fit = mle(&model)?;
        println!("{components} components\n{fit}");
        for optimum in fit.other_optima() {
            println!(
                "A lower maximum, {:.3}, was the end of {} starts.",
                optimum.log_density, optimum.starts
            );
        }

        let assigned = model.most_likely_states("length", fit.position())?;
        for species in ["setosa", "versicolor", "virginica"] {
            let mut counts = vec![0; components];
            flowers
                .iter()
                .zip(&assigned)
                .filter(|((_, name), _)| name == species)
                .for_each(|(_, &k)| counts[k] += 1);
            println!("{species:<10} by component: {counts:?}");
        }
        println!();
    }
    Ok(())
}
