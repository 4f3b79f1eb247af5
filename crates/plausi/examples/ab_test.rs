//! An A/B test: the probability that B beats A, and the expected loss of each choice.

use std::time::Instant;

use plausi::densities::conjugate::{BetaBernoulli, Conjugate, GammaExponential};
use plausi::densities::rand::rngs::Xoshiro256PlusPlus;
use plausi::densities::rand::{RngExt, SeedableRng};
use plausi::densities::statistics::{Durations, Statistics, Trials};
use plausi::densities::{Beta, DataError, Gamma, Tail, Univariate};

/// What is believed of one variant: its conversion rate, and the reciprocal of its mean order.
struct Variant {
    conversion: Beta,
    order_rate: Gamma,
}

impl Variant {
    fn after(visitors: f64, orders: f64, mean_order: f64) -> Result<Self, DataError> {
        let conversion = BetaBernoulli::new(1.0, 1.0)?.posterior(&Trials::of([(orders, visitors)])?)?;
        let values =
            GammaExponential::new(2.0, 50.0)?.posterior(&Durations::from_summary(orders, mean_order)?)?;
        Ok(Variant { conversion: conversion.distribution(), order_rate: values.distribution() })
    }
}

/// The probability that B is higher, then the expected loss of choosing A and of choosing B.
type Verdict = [f64; 3];

/// By the trapezoid rule, which is exact to rounding for such smooth, vanishing integrands.
fn conversions(a: &Beta, b: &Beta) -> Verdict {
    const STEPS: u32 = 100;
    let end = |tail| [a, b].map(|belief| belief.inverse_log_tail(tail, -30.0));
    let ([low_a, low_b], [high_a, high_b]) = (end(Tail::Lower), end(Tail::Upper));
    let (start, step) = (low_a.min(low_b), (high_a.max(high_b) - low_a.min(low_b)) / f64::from(STEPS));
    (0..=STEPS).map(|k| start + step * f64::from(k)).fold([0.0; 3], |[wins, loss_a, loss_b], x| {
        // B exceeds A by the length of the stretch of x that lies above A and below B.
        let (below_a, below_b) = (a.cdf(x) * step, b.cdf(x));
        [
            wins + below_a * b.density(x),
            loss_a + below_a * (1.0 - below_b),
            loss_b + (step - below_a) * below_b,
        ]
    })
}

const DRAWS: u32 = 10_000;

/// By simulation, as revenue is a ratio of two unknowns.
fn revenue(a: &Variant, b: &Variant) -> Verdict {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut draw = |variant: &Variant| rng.sample(variant.conversion) / rng.sample(variant.order_rate);
    let totals = (0..DRAWS).map(|_| draw(b) - draw(a)).fold([0.0; 3], |[wins, loss_a, loss_b], gain| {
        [wins + f64::from(gain > 0.0), loss_a + gain.max(0.0), loss_b - gain.min(0.0)]
    });
    totals.map(|total| total / f64::from(DRAWS))
}

fn main() -> Result<(), DataError> {
    let start = Instant::now();
    // Invented figures: B converts more often, with smaller orders.
    let (a, b) = (Variant::after(10_000.0, 310.0, 54.0)?, Variant::after(10_000.0, 362.0, 48.0)?);
    let verdicts =
        [("conversion", conversions(&a.conversion, &b.conversion)), ("revenue per visitor", revenue(&a, &b))];
    let elapsed = start.elapsed();

    println!("{:<20} {:>9} {:>12} {:>12}", "", "P(B > A)", "loss with A", "loss with B");
    for (name, [wins, loss_a, loss_b]) in verdicts {
        println!("{name:<20} {wins:>9.3} {loss_a:>12.6} {loss_b:>12.6}");
    }
    let error = 0.5 / f64::from(DRAWS).sqrt();
    println!("\nThe probability for revenue has a Monte Carlo error of {error}. Computed in {elapsed:.1?}.");
    Ok(())
}
