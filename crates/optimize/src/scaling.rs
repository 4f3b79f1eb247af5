//! The scale of each coordinate, from a few gradients however many coordinates there are.
//!
//! A step with random signs changes each partial by about the norm of its row of the Hessian. Dividing
//! each coordinate's step by the root of that, round after round, equilibrates the Hessian (Ruiz, 2001;
//! without the matrix, Bradley and Murray, 2011). A problem that is already balanced costs one gradient.

use nalgebra::DVector;
use plausi_core::Seed;
use rand::{Rng, RngExt};

use crate::objective::{Halt, Objective, Point};

const ROUNDS: usize = 12;

/// Elements of about unit size and either sign. With plain signs, it would often be exactly orthogonal to
/// a direction that matters, such as the difference of two equal columns.
pub(crate) fn random_direction(count: usize, stream: &mut impl Rng) -> DVector<f64> {
    DVector::from_fn(count, |_, _| stream.random_range(0.75..1.25) * if stream.random() { 1.0 } else { -1.0 })
}

/// Improves `variances`, a guess at the inverse of the Hessian's diagonal at `point`.
pub(crate) fn equilibrate(
    objective: &mut Objective,
    point: &Point,
    variances: &mut DVector<f64>,
) -> Result<(), Halt> {
    let free = objective.free();
    if free.is_empty() {
        return Ok(());
    }
    // The work, step times change of slope, that each coordinate should do: little enough for the
    // gradient to be linear, and enough to stand out from its rounding.
    let wanted = 1e-6 * (1e-4 * point.value.abs()).max(1.0);
    let mut steps = DVector::zeros(variances.len());
    free.iter().for_each(|&index| steps[index] = (variances[index] * wanted).sqrt());
    let (mut stream, mut probe) = (Seed(0).stream(&[]), point.clone());
    let mut measured = variances.clone();
    for round in 0..ROUNDS {
        objective.logarithmic.iter().for_each(|&index| steps[index] = steps[index].min(0.01));
        probe.position = &point.position + random_direction(steps.len(), &mut stream).component_mul(&steps);
        objective.evaluate(&mut probe)?;
        if !probe.is_finite() {
            steps *= 1e-4;
            continue;
        }
        let change = &probe.gradient - &point.gradient;
        let work = change.component_mul(&steps).abs();
        objective.met_convexity |=
            change.dot(&(&probe.position - &point.position)) > 0.1 * (work.sum() + wanted);
        let mut sorted: Vec<f64> = free.iter().map(|&index| work[index]).filter(|&work| work > 0.0).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let median = sorted.get(sorted.len() / 2).copied().unwrap_or(0.0);
        // Among many coordinates, some partials cancel by chance.
        let (least, most) = (median / (30.0 + 3.0 * free.len() as f64), median * 30.0);
        let balanced = free.iter().all(|&index| (least..=most).contains(&work[index]));
        if balanced && median > 0.0 && median < 1e7 * wanted {
            let mean = work.sum() / free.len() as f64;
            free.iter().for_each(|&index| variances[index] = steps[index].powi(2) / mean);
            break;
        }
        for &index in &free {
            let factor = (wanted / work[index]).sqrt().clamp(1e-6, 1e3);
            let variance = (steps[index] * factor).powi(2) / wanted;
            if work[index] > 0.0 {
                variances[index] = if round == 0 { variance } else { variance.min(measured[index]) };
            }
            (measured[index], steps[index]) = (variance, steps[index] * factor);
        }
    }
    variances.apply(|variance| *variance = variance.clamp(1e-200, 1e200));
    Ok(())
}
