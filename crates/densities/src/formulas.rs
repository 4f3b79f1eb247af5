//! Log densities of several numbers, with every constant, over any [`Real`].
//!
//! None branches or loops on a value, so a model can record them. They assume that the variate is in
//! the support.

use std::f64::consts::{LN_2, PI};

use plausi_math::Real;
use plausi_math::special::{
    LN_SQRT_2PI, ln_gamma, ln_rising_excess, stirling_error, stirling_excess, stirling_excess_of_count,
};

fn sum<R: Real>(terms: impl Iterator<Item = R>) -> R {
    terms.reduce(|total, term| total + term).unwrap_or(R::splat(0.0))
}

/// `ln(Γ(x + steps) / (Γ(x) x^steps))`.
fn rising_excess<R: Real>(x: R, steps: f64) -> R {
    ln_rising_excess(x, R::splat(steps), [stirling_error(x), R::splat(0.0)]).0
}

/// The Dirichlet log density at a point `x` of the simplex.
pub fn dirichlet<R: Real>(x: &[R], concentration: &[R]) -> R {
    let total = sum(concentration.iter().copied());
    let term = |(&x, &shape): (&R, &R)| (shape - 1.0).chain((x * (total / shape)).ln());
    let excess = stirling_excess(total) - sum(concentration.iter().map(|&shape| stirling_excess(shape)));
    sum(x.iter().zip(concentration).map(term)) + (excess + total.ln() * (x.len() as f64 - 1.0))
}

/// The LKJ log density of a correlation matrix of `size` rows, or with `cholesky` of its factor,
/// from the logs of all `size` diagonal elements of that factor.
pub fn lkj<R: Real>(size: usize, log_diagonal_of_cholesky: &[R], shape: R, cholesky: bool) -> R {
    let rows = || (1..size).zip(log_diagonal_of_cholesky.iter().skip(1));
    let constant = sum(rows().map(|(row, _)| {
        let (start, steps) = (shape + (size - 1 - row) as f64 / 2.0, row as f64 / 2.0);
        rising_excess(start, steps) + (start / PI).ln() * steps
    }));
    let jacobian = |row: usize| if cholesky { (size - 1 - row) as f64 } else { 0.0 };
    sum(rows().map(|(row, &log)| ((shape - 1.0) * 2.0 + jacobian(row)) * log)) + constant
}

/// The Wishart log density of a matrix `X` of `size` rows, where `trace` is that of `scale⁻¹ X`.
pub fn wishart<R: Real>(size: usize, freedom: R, log_det_x: R, log_det_scale: R, trace: R) -> R {
    let rows = size as f64;
    let gammas = sum((0..size).map(|row| ln_gamma((freedom - row as f64) * 0.5)));
    let constant =
        freedom * (log_det_scale + rows * LN_2) * 0.5 + gammas + rows * (rows - 1.0) / 4.0 * PI.ln();
    ((freedom - (rows + 1.0)) * log_det_x - trace) * 0.5 - constant
}

/// The multivariate Student t log density, from the squared Mahalanobis distance and the log
/// determinant of the Cholesky factor of the scale matrix.
pub fn mv_student_t<R: Real>(size: usize, freedom: R, squared_distance: R, log_det_factor: R) -> R {
    let constant = rising_excess(freedom * 0.5, size as f64 / 2.0) - size as f64 * LN_SQRT_2PI;
    constant - log_det_factor - (freedom + size as f64) * 0.5 * (squared_distance / freedom).ln_1p()
}

/// The multinomial log mass, for as many trials as the counts add up to.
pub fn multinomial<R: Real>(counts: &[R], log_probabilities: &[R]) -> R {
    let (trials, one) = (sum(counts.iter().copied()), R::splat(1.0));
    let term =
        |(&count, &log): (&R, &R)| count.chain(log + (trials.at_least(one) / count.at_least(one)).ln());
    let excess =
        stirling_excess_of_count(trials) - sum(counts.iter().map(|&count| stirling_excess_of_count(count)));
    sum(counts.iter().zip(log_probabilities).map(term)) + excess
}

/// The log probability that `location` plus logistic noise lies between two cuts, which may be infinite.
pub fn ordered_logistic<R: Real>(location: R, lower_cut: R, upper_cut: R) -> R {
    (upper_cut - location).log_sigmoid()
        + (location - lower_cut).log_sigmoid()
        + (lower_cut - upper_cut).log_1m_exp()
}
