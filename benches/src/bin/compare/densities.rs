//! Log densities over a million values, and single calls, beside statrs and NumPy with scipy.special.
//!
//! Long slices of counts from a narrow distribution are looked up in a table. Each `_wide` case is
//! too wide for it, so the two paths weigh the same. NumPy allocates its results, as its users' code
//! does, and checks neither parameters nor support.

use std::hint::black_box;

use anyhow::{Result, ensure};
use plausi::densities::*;
use plausi_benches::comparison::Comparison;
use plausi_benches::script::Script;
use plausi_benches::timing::{interleave, per_call};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use serde_json::json;

const VALUES: usize = 1_000_000;
/// The values are this many draws, repeated.
const DRAWS: usize = 10_000;
const ROUNDS: usize = 5;
const SLICE: &str = "ns per value";

fn draws(distribution: &impl Univariate) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    (0..DRAWS).map(|_| distribution.draw(&mut rng)).collect()
}

fn repeated(block: &[f64]) -> Vec<f64> {
    block.repeat(VALUES / block.len())
}

/// Nanoseconds for each of the `count` results of `work`.
fn nanoseconds(count: usize, work: impl FnMut()) -> Result<f64> {
    Ok(per_call(work) * 1e9 / count as f64)
}

fn check_sums(ours: &[f64], theirs: f64) -> Result<()> {
    let ours: f64 = ours.iter().sum();
    ensure!((ours - theirs).abs() <= 1e-6 * (ours.abs() + 1.0), "the sums differ: {ours} and {theirs}");
    Ok(())
}

/// Times `ours`, which fills a slice, beside the formula of this name in `densities.py`.
fn against_scipy(
    run: &mut Comparison,
    script: &mut Option<Script>,
    (formula, blocks): (&str, &[&[f64]]),
    ours: impl Fn(&mut [f64]),
) -> Result<()> {
    if !run.options.wants_peer("SciPy") {
        return Ok(());
    }
    let script = match script {
        Some(script) => script,
        None => script.insert(Script::start("densities", &["scipy"])?),
    };
    let total = script.call("load", json!({ "formula": formula, "blocks": blocks, "size": VALUES }))?;
    let mut results = vec![0.0; VALUES];
    let [ours, theirs] = interleave(
        ROUNDS,
        [&mut || nanoseconds(VALUES, || ours(black_box(&mut results))), &mut || {
            Ok(script.call::<f64>("seconds", json!({}))? * 1e9 / VALUES as f64)
        }],
    )?;
    run.cost("SciPy", ours, theirs, SLICE);
    check_sums(&results, total)
}

/// Times two ways to fill a slice of this length.
#[cfg(feature = "peers")]
fn against_statrs(
    run: &mut Comparison,
    (length, unit): (usize, &'static str),
    ours: &dyn Fn(&mut [f64]),
    theirs: &dyn Fn(&mut [f64]),
) -> Result<()> {
    if !run.options.wants_peer("statrs") {
        return Ok(());
    }
    let (mut first, mut second) = (vec![0.0; length], vec![0.0; length]);
    let [ours, theirs] = interleave(
        ROUNDS,
        [&mut || nanoseconds(length, || ours(black_box(&mut first))), &mut || {
            nanoseconds(length, || theirs(black_box(&mut second)))
        }],
    )?;
    let row = run.cost("statrs", ours, theirs, unit);
    if let Err(difference) = check_sums(&first, second.iter().sum()) {
        row.note(difference.to_string());
    }
    Ok(())
}

/// A way to fill a slice with the images of `inputs`.
#[cfg(feature = "peers")]
fn mapping(inputs: &[f64], function: impl Fn(f64) -> f64) -> impl Fn(&mut [f64]) {
    move |results| results.iter_mut().zip(inputs).for_each(|(result, &x)| *result = function(x))
}

pub fn run(run: &mut Comparison) {
    #[cfg(feature = "peers")]
    use statrs::distribution::{self as peer, Continuous, ContinuousCDF, Discrete, DiscreteCDF};
    let script = &mut None;

    macro_rules! families {
        ($log_density:ident, $variate:ty; $($name:literal: $type:ident($($parameter:expr),+), $theirs:expr;)*) => {$(
            run.case($name, |run| {
                let ours = $type::new($($parameter),+)?;
                let block = draws(&ours);
                let values = repeated(&block);
                let slice = |results: &mut [f64]| drop(ours.log_densities(&values, results));
                let formula = $name.trim_end_matches("_wide");
                against_scipy(run, script, (formula, &[&block, $(&[$parameter]),+]), slice)?;
                #[cfg(feature = "peers")]
                {
                    let theirs = $theirs?;
                    against_statrs(run, (VALUES, SLICE), &slice, &mapping(&values, |x| theirs.$log_density(x as $variate)))?;

                    // The distribution is opaque at each call, so that nothing is hoisted or vectorised.
                    let levels: Vec<_> = (1..500).map(|k| f64::from(k * 131 % 500) / 500.0).collect();
                    let (ours, theirs, points) = (|| black_box(&ours), || black_box(&theirs), &block[..2000]);
                    against_statrs(
                        run,
                        (points.len(), "ns per log density"),
                        &mapping(points, |x| ours().log_density(x)),
                        &mapping(points, |x| theirs().$log_density(x as $variate)),
                    )?;
                    against_statrs(
                        run,
                        (points.len(), "ns per CDF"),
                        &mapping(points, |x| ours().cdf(x)),
                        &mapping(points, |x| theirs().cdf(x as $variate)),
                    )?;
                    against_statrs(
                        run,
                        (levels.len(), "ns per quantile"),
                        &mapping(&levels, |p| ours().quantile(p)),
                        &mapping(&levels, |p| theirs().inverse_cdf(p) as f64),
                    )?;
                }
                Ok(())
            });
        )*};
    }
    families! { ln_pdf, f64;
        "normal": Normal(1.0, 2.0), peer::Normal::new(1.0, 2.0);
        "log_normal": LogNormal(0.5, 0.8), peer::LogNormal::new(0.5, 0.8);
        "cauchy": Cauchy(1.0, 2.0), peer::Cauchy::new(1.0, 2.0);
        "student_t": StudentT(4.5, 1.0, 2.0), peer::StudentsT::new(1.0, 2.0, 4.5);
        "laplace": Laplace(1.0, 2.0), peer::Laplace::new(1.0, 2.0);
        "gumbel": Gumbel(1.0, 2.0), peer::Gumbel::new(1.0, 2.0);
        "exponential": Exponential(1.5), peer::Exp::new(1.5);
        "gamma": Gamma(3.5, 2.0), peer::Gamma::new(3.5, 2.0);
        "chi_squared": ChiSquared(5.0), peer::ChiSquared::new(5.0);
        "inverse_gamma": InverseGamma(3.5, 2.0), peer::InverseGamma::new(3.5, 2.0);
        "beta": Beta(2.5, 4.5), peer::Beta::new(2.5, 4.5);
        "uniform": Uniform(-1.0, 3.0), peer::Uniform::new(-1.0, 3.0);
        "weibull": Weibull(1.5, 2.0), peer::Weibull::new(1.5, 2.0);
        "pareto": Pareto(2.0, 3.5), peer::Pareto::new(2.0, 3.5);
    }
    families! { ln_pmf, u64;
        "bernoulli": Bernoulli(0.3), peer::Bernoulli::new(0.3);
        "binomial": Binomial(40.0, 0.3), peer::Binomial::new(0.3, 40);
        "poisson": Poisson(6.5), peer::Poisson::new(6.5);
        "negative_binomial": NegativeBinomial(7.5, 2.5), peer::NegativeBinomial::new(2.5, 0.25);
        "binomial_wide": Binomial(1e5, 0.3), peer::Binomial::new(0.3, 100_000);
        "poisson_wide": Poisson(2e4), peer::Poisson::new(2e4);
        "negative_binomial_wide": NegativeBinomial(247.5, 2.5), peer::NegativeBinomial::new(2.5, 0.01);
    }

    // Every value has parameters of its own, so nothing can be prepared once.
    let uniform = |lower, upper| Ok::<_, ParameterError>(draws(&Uniform::new(lower, upper)?));
    macro_rules! by_row {
        ($($name:literal: $type:ident($($parameter:ident in $lower:literal..$upper:literal),+), $variate:expr, |$x:ident| $theirs:expr;)*) => {$(
            run.case(concat!($name, "_by_row"), |run| {
                let (block, $($parameter),+) = (draws(&$variate?), $(uniform($lower, $upper)?),+);
                let blocks = [&block[..], $(&$parameter),+].map(<[f64]>::to_vec);
                let (values, $($parameter),+) = (repeated(&block), $(repeated(&$parameter)),+);
                let ours = $type::new($(&$parameter),+)?;
                let slice = |results: &mut [f64]| drop(ours.pointwise(&values, results));
                against_scipy(run, script, ($name, &blocks.each_ref().map(Vec::as_slice)), slice)?;
                // statrs checks the parameters of each row while it is timed, so we do too.
                #[cfg(feature = "peers")]
                let checked = |results: &mut [f64]| {
                    drop($type::new($(black_box(&$parameter)),+).map(|ours| ours.pointwise(&values, results)));
                };
                #[cfg(feature = "peers")]
                against_statrs(run, (VALUES, SLICE), &checked, &|results| {
                    for (row, result) in results.iter_mut().enumerate() {
                        let ($x, $($parameter),+) = (values[row], $($parameter[row]),+);
                        *result = $theirs.unwrap_or(f64::NAN);
                    }
                })?;
                Ok(())
            });
        )*};
    }
    by_row! {
        "normal": Normal(mean in -1.0..1.0, sd in 0.5..3.0), Normal::new(0.0, 2.0), |x| peer::Normal::new(mean, sd).map(|d| d.ln_pdf(x));
        "gamma": Gamma(shape in 0.5..20.0, rate in 0.5..3.0), Gamma::new(3.5, 2.0), |x| peer::Gamma::new(shape, rate).map(|d| d.ln_pdf(x));
        "poisson": Poisson(rate in 0.5..20.0), Poisson::new(6.5), |x| peer::Poisson::new(rate).map(|d| d.ln_pmf(x as u64));
    }
}
