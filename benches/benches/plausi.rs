//! Criterion benchmarks, for comparing one version of Plausi with another. They need no data folder.

use std::hint::black_box;

use anyhow::Result;
use criterion::{BatchSize, Criterion, Throughput};
use plausi::core::{Draws, LogDensity, Seed, Variable};
use plausi::{diagnostics::Summary, math::slice, mcmc::Nuts};
use plausi_benches::{data::Data, suite};
use rand::RngExt;

fn main() -> Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    vector_functions(&mut criterion);
    gradients(&mut criterion)?;
    sampler(&mut criterion)?;
    summary(&mut criterion)?;
    criterion.final_summary();
    Ok(())
}

fn uniform(count: usize) -> Vec<f64> {
    Seed(1).stream(&[]).random_iter().take(count).collect()
}

fn vector_functions(criterion: &mut Criterion) {
    let values = uniform(1024);
    let mut group = criterion.benchmark_group("vector");
    group.throughput(Throughput::Elements(values.len() as u64));
    let functions = [slice::exp, slice::ln, slice::ln_1p, slice::softplus];
    for (name, function) in ["exp", "ln", "ln_1p", "softplus"].into_iter().zip(functions) {
        group.bench_function(name, |bencher| {
            bencher.iter_batched_ref(
                || values.clone(),
                |values| function(values),
                BatchSize::NumIterations(16),
            );
        });
    }
    group.bench_function("log_sum_exp", |bencher| bencher.iter(|| slice::log_sum_exp(black_box(&values))));
}

fn gradients(criterion: &mut Criterion) -> Result<()> {
    let mut group = criterion.benchmark_group("gradient");
    for name in ["logistic", "logistic-large"] {
        let model = suite::build(name, &Data::load(name, None)?)?;
        for width in [1, 4] {
            let positions: Vec<_> =
                uniform(width * model.dim()).iter().map(|value| 0.4 * value - 0.2).collect();
            let (mut values, mut gradients) = (vec![0.0; width], positions.clone());
            let mut evaluator = model.evaluator(width);
            group.throughput(Throughput::Elements(width as u64));
            group.bench_function(format!("{name}/{width}"), |bencher| {
                bencher.iter(|| evaluator.evaluate(&positions, &mut values, &mut gradients).unwrap());
            });
        }
    }
    Ok(())
}

fn sampler(criterion: &mut Criterion) -> Result<()> {
    let model = suite::build("logistic", &Data::load("logistic", None)?)?;
    criterion.benchmark_group("nuts").sample_size(10).bench_function("logistic", |bencher| {
        bencher.iter(|| Nuts::new().seed(1).sample(&model).unwrap());
    });
    Ok(())
}

fn summary(criterion: &mut Criterion) -> Result<()> {
    let draws = Draws::from_columns(vec![Variable::vector("x", 100)], 4, uniform(100 * 4000).chunks(4000))?;
    criterion.bench_function("summary/100 parameters", |bencher| bencher.iter(|| Summary::new(&draws)));
    Ok(())
}
