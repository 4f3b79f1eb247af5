//! Sufficient statistics: likelihoods whose cost need not grow with the rows.

use plausi_autodiff::{Expr, Summand};
use plausi_core::Shape;
use plausi_densities::{Beta, Exponential, Gamma, InverseGamma, LogNormal, Normal};
use rustc_hash::FxHashMap;

use crate::law::{family_of, standard_normal};

/// Below this, the rows fit in a few registers anyway.
const FEWEST_ROWS: usize = 24;

pub(super) fn shortcut(summand: &Summand) -> Option<Expr> {
    if summand.rows < FEWEST_ROWS {
        return None;
    }
    let is = |family: &dyn plausi_densities::Family| summand.kernel == family.log_density();
    let weights = summand.weights.unwrap_or(1.0.into());
    // Only a term added by hand can have negative weights, which have no square root.
    weights.inspect(|all| all.iter().all(|&weight| weight >= 0.0).then_some(()))??;
    let total = |values: Expr| match values.weighted(weights) {
        same if same.shape() == Shape::Scalar => same * summand.rows as f64,
        values => values.sum(),
    };
    let (value, parameters) = (summand.arguments[0], &summand.arguments[1..]);

    // Sum of squares, weighted, through an orthogonal factorisation.
    let gaussian = |value: Expr| {
        let (location, scale) = (parameters[0], parameters[1]);
        let (common, relative) = match scale.shape() {
            Shape::Scalar => (scale, 1.0.into()),
            _ => (1.0.into(), scale.is_constant().then_some(scale)?),
        };
        let short = ((value - location) * (weights.sqrt() / relative)).condensed()?;
        let squares =
            Expr::kernel(family_of(Normal::new(0.0, 1.0)).log_density(), &[short, 0.0.into(), common]).sum();
        let missing_rows = total(1.0.into()) - short.len() as f64;
        Some(squares + missing_rows * (standard_normal(0.0.into()) - common.ln()) - total(relative.ln()))
    };
    if is(family_of(Normal::new(0.0, 1.0))) {
        return gaussian(value);
    }
    if is(family_of(LogNormal::new(0.0, 1.0))) && value.is_constant() {
        return Some(gaussian(value.ln())? - total(value.ln()));
    }

    // These log densities are linear in a few functions of the value. So the sum is the count times the log
    // density at one typical value, plus each function's total departure from there, times its coefficient.
    if value.is_constant()
        && value.len() > 1
        && parameters.iter().all(|parameter| parameter.shape() == Shape::Scalar)
    {
        let count = total(1.0.into());
        let around = |typical: Expr| count * Expr::kernel(summand.kernel, &[&[typical], parameters].concat());
        let mean = total(value) / count;
        // The total log of ratios that average to one. Its linear part is zero but for rounding, which a
        // large shape would magnify, so that is taken out row by row.
        let log_gap = |above: Expr, below: Expr| {
            let ratio = above / below;
            total(ratio.ln() - (ratio - 1.0))
        };
        let interior = value.inspect(|all| all.iter().all(|&x| x > 0.0)) == Some(true)
            && count.inspect(|all| all[0] > 0.0) == Some(true);
        if interior && is(family_of(Exponential::new(1.0))) {
            return Some(around(mean));
        } else if interior && is(family_of(Gamma::new(1.0, 1.0))) {
            return Some(around(mean) + (parameters[0] - 1.0) * log_gap(value, mean));
        } else if interior && is(family_of(InverseGamma::new(1.0, 1.0))) {
            let harmonic = count / total(value.recip());
            return Some(around(harmonic) + (parameters[0] + 1.0) * log_gap(harmonic, value));
        } else if interior
            && is(family_of(Beta::new(1.0, 1.0)))
            && value.inspect(|all| !all.contains(&1.0)) == Some(true)
        {
            let gaps = (parameters[0] - 1.0) * log_gap(value, mean)
                + (parameters[1] - 1.0) * log_gap(1.0 - value, 1.0 - mean);
            return Some(around(mean) + gaps);
        }
    }
    tally(summand, weights)
}

/// Where only data vary by row, as with counts under one rate, equal rows are evaluated once.
fn tally(summand: &Summand, weights: Expr) -> Option<Expr> {
    let varying = summand.arguments.iter().filter(|argument| argument.len() > 1);
    if !varying.clone().all(|argument| argument.is_constant()) {
        return None;
    }
    let columns: Vec<Vec<f64>> =
        varying.map(|argument| argument.inspect(<[f64]>::to_vec)).collect::<Option<_>>()?;
    let weights = weights.inspect(<[f64]>::to_vec)?;
    let (mut known, mut rows, mut counts) = (FxHashMap::default(), Vec::new(), Vec::new());
    for row in 0..summand.rows {
        let key: [u64; plausi_math::MAX_ARITY] =
            std::array::from_fn(|place| columns.get(place).map_or(0, |column| column[row].to_bits()));
        let index = *known.entry(key).or_insert(rows.len());
        if index == rows.len() {
            rows.push(row);
            counts.push(0.0);
        }
        counts[index] += weights[row.min(weights.len() - 1)];
        if 3 * rows.len() > summand.rows {
            return None;
        }
    }
    let pick = |argument: &Expr| if argument.len() > 1 { argument.index_by(&rows) } else { *argument };
    Some(
        Expr::kernel(summand.kernel, &summand.arguments.iter().map(pick).collect::<Vec<_>>())
            .weighted(counts),
    )
}
