//! The time from data to a first gradient on large models, beside ten times that at a tenth of the size.

use anyhow::Result;
use plausi::prelude::*;
use plausi_benches::comparison::Comparison;
use plausi_benches::timing::{cpu_seconds, interleave};

type Statements = fn(&Builder, [Expr; 3], &[f64], &[f64]);

const CASES: [(&str, usize, Statements); 5] = [
    ("logistic-1e7-rows", 10_000_000, |m, [a, b, _], x, y| m.observe("y", y, Bernoulli::logit(a + b * x))),
    ("linear-1e7-rows", 10_000_000, |m, [a, b, c], x, y| m.observe("y", y, Normal::new(a + b * x, c))),
    ("loop-1e6-rows", 1_000_000, |m, [a, b, _], x, y| {
        x.iter().zip(y).for_each(|(x, y)| m.observe("y", y, Bernoulli::logit(a + b * x)));
    }),
    ("recurrence-1e6-steps", 1_000_000, |m, [a, b, c], x, _| {
        m.observe("y", 0.0, Normal::new(x.iter().fold(a, |state, x| b * state + x), c));
    }),
    ("garch-1e6-steps", 1_000_000, |m, [a, b, c], x, _| {
        let mut variance = Expr::from(1.0);
        for x in x {
            m.observe("x", x, Normal::new(a, variance.sqrt()));
            variance = 0.1 + b * (x - a).square() + c * variance;
        }
    }),
];

pub fn run(comparison: &mut Comparison) {
    for (name, size, statements) in CASES {
        comparison.case(name, |comparison| {
            let x: Vec<f64> = (0..size).map(|row| (row as f64).sin()).collect();
            let y: Vec<f64> = (0..size).map(|row| f64::from((1.3 * row as f64).cos() > 0.0)).collect();
            let time = |size: usize| -> Result<f64> {
                let (result, seconds) = cpu_seconds(|| {
                    let model = Model::build(|m| {
                        let parameters = ["a", "b", "c"].map(|name| m.param(name, Beta::new(2.0, 2.0)));
                        statements(m, parameters, &x[..size], &y[..size]);
                    })?;
                    model.value(&[0.0; 3])?;
                    anyhow::Ok(model)
                });
                result.map(|_| seconds)
            };
            let [whole, tenth] = interleave(3, [&mut || time(size), &mut || time(size / 10)])?;
            comparison.cost("ten tenths", whole, 10.0 * tenth, "s");
            Ok(())
        });
    }
}
