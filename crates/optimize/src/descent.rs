//! The maximum of a quadratic less absolute values.
//!
//! Coordinate descent finds which coordinates sit on their kinks, but crawls if the others are
//! correlated. So it takes turns with an exact solve for those others (Osborne, Presnell and Turlach, 2000).

use nalgebra::{DMatrix, DVector};

const CYCLES: usize = 200;
const SWEEPS: usize = 12;
/// The largest move of a sweep at convergence, in standard deviations.
const TOLERANCE: f64 = 1e-9;

/// `weight * |x - centre|`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Penalty {
    pub centre: f64,
    pub weight: f64,
}

pub(crate) struct Quadratic {
    /// The negated Hessian, made positive definite.
    matrix: DMatrix<f64>,
    damping: f64,
}

impl Quadratic {
    /// Only the upper triangle is read: it holds the newer columns.
    pub fn new(mut matrix: DMatrix<f64>) -> Self {
        matrix.fill_lower_triangle_with_upper_triangle();
        let diagonal = matrix.diagonal().map(|element| if element == 0.0 { 1.0 } else { element.abs() });
        let mut damping = 0.0;
        loop {
            matrix.set_diagonal(&(&diagonal * (1.0 + damping)));
            if damping > 1e12 || matrix.clone().cholesky().is_some() {
                return Quadratic { matrix, damping };
            }
            damping = if damping < 1e-4 { (damping * 1e3).max(1e-12) } else { damping * 4.0 };
        }
    }

    /// The length of a step in standard deviations.
    pub fn length(&self, step: &DVector<f64>) -> f64 {
        step.dot(&(&self.matrix * step)).abs().sqrt()
    }

    /// Moves `solution` to the maximum, given the `slope` at `origin`. Returns whether it got there,
    /// and the matrix was not notably damped.
    pub fn maximise(
        &self,
        origin: &DVector<f64>,
        slope: &DVector<f64>,
        penalties: &[Penalty],
        solution: &mut DVector<f64>,
    ) -> bool {
        for _ in 0..CYCLES {
            let mut gradient = slope - &self.matrix * (&*solution - origin);
            let mut moves = (0..SWEEPS).map(|_| self.sweep(penalties, solution, &mut gradient));
            let first = moves.next().unwrap_or(0.0);
            // Small moves prove nothing unless they are also shrinking fast.
            let settled = first == 0.0 || moves.any(|largest| largest <= TOLERANCE.min(1e-3 * first));
            if settled || self.solve_signs(penalties, solution, &gradient) {
                return self.damping <= 1e-12;
            }
        }
        false
    }

    /// Maximises over each coordinate in turn, and returns the largest move.
    fn sweep(&self, penalties: &[Penalty], solution: &mut DVector<f64>, gradient: &mut DVector<f64>) -> f64 {
        let mut largest = 0.0;
        for (index, &Penalty { centre, weight }) in penalties.iter().enumerate() {
            let curvature = self.matrix[(index, index)];
            let free = solution[index] - centre + gradient[index] / curvature;
            let shrunk = free.abs() - weight / curvature;
            let moved = if shrunk > 0.0 { centre + shrunk.copysign(free) } else { centre };
            let change = moved - solution[index];
            if change != 0.0 {
                solution[index] = moved;
                gradient.axpy(-change, &self.matrix.column(index), 1.0);
                largest = f64::max(largest, change.abs() * curvature.sqrt());
            }
        }
        largest
    }

    /// Takes Newton's step for the coordinates that are off their kinks, as far as the first to reach
    /// its own. Returns whether that is the maximum.
    fn solve_signs(
        &self,
        penalties: &[Penalty],
        solution: &mut DVector<f64>,
        gradient: &DVector<f64>,
    ) -> bool {
        let offsets = DVector::from_fn(penalties.len(), |index, _| solution[index] - penalties[index].centre);
        let (active, resting): (Vec<usize>, Vec<usize>) =
            (0..penalties.len()).partition(|&index| offsets[index] != 0.0 || penalties[index].weight == 0.0);
        let Some(factor) = self.matrix.select_rows(&active).select_columns(&active).cholesky() else {
            return false;
        };
        let pull = |&index: &usize| gradient[index] - penalties[index].weight.copysign(offsets[index]);
        let step = factor.solve(&DVector::from_iterator(active.len(), active.iter().map(pull)));

        let crossings = active.iter().zip(&step).map(|(&index, change)| (-offsets[index] / change, index));
        let crossings =
            crossings.filter(|&(share, index)| penalties[index].weight > 0.0 && (0.0..1.0).contains(&share));
        let first = crossings.min_by(|a, b| a.0.total_cmp(&b.0));
        let share = first.map_or(1.0, |(share, _)| share);
        active.iter().zip(&step).for_each(|(&index, change)| solution[index] += share * change);
        if let Some((_, index)) = first {
            solution[index] = penalties[index].centre;
            return false;
        }
        let gradient = gradient - self.matrix.select_columns(&active) * step;
        resting.iter().all(|&index| {
            gradient[index].abs() <= penalties[index].weight + TOLERANCE * self.matrix[(index, index)].sqrt()
        })
    }
}
