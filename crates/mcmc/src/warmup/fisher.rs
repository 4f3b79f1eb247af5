//! A metric from positions and gradients together (Seyboldt, Carlson and Carpenter, 2026).
//!
//! The whitened gradient `g` of a standard normal is minus the whitened position `y`. The map that
//! minimises the mean of `|y + g|^2`, a Fisher divergence, is the one under which `y` and `g` have the
//! same covariance. For a Gaussian it is exact once the draws span the space, wherever they lie, while a
//! sample covariance converges only as the root of their number.
//!
//! Unlike in nutpie, the rank is not set by a threshold. It is the one that does best, for its cost, on
//! draws that were held out of the fit.

use nalgebra::{DMatrix, SymmetricEigen};

use super::sample::{Deviations, mean_squares};
use crate::Metric;

/// Added to each sum of squares, so that directions that no draw explored keep their scale.
const RIDGE: f64 = 1e-5;

/// Directions are sought in a space of at most this many dimensions, which bounds the cubic work.
const LARGEST_SPACE: usize = 400;

/// Each coordinate's scale from sums of squares of positions and gradients, or else its former scale.
pub(super) fn scales(positions: &[f64], gradients: &[f64], former: &[f64]) -> Vec<f64> {
    let scale = |((position, gradient), former): ((&f64, &f64), &f64)| match (position.sqrt()
        / gradient.sqrt())
    .sqrt()
    {
        // A nearly constant gradient would claim any width at all. Growth must be borne out by the draws,
        // or beside an edge it would compound without limit.
        scale if scale > 0.0 => scale.min(1e3 * former.min(position.sqrt())),
        _ => *former,
    };
    positions.iter().zip(gradients).zip(former).map(scale).collect()
}

/// A new metric, and how many times as much a draw is expected to cost under the former one.
pub(super) struct Fit {
    pub metric: Metric,
    pub gain: f64,
}

/// The best of the former metric and a new one of any rank up to `max_rank`. `None` if the draws overflow.
///
/// `steps` is the number of them that a draw now takes, which says how much work a better metric is worth.
pub(super) fn fit(
    positions: &Deviations,
    gradients: &Deviations,
    former: &Metric,
    max_rank: usize,
    steps: f64,
) -> Option<Fit> {
    let (dim, count) = positions.columns.shape();
    let (spread, slope) = (mean_squares(&positions.columns), mean_squares(&gradients.columns));
    let scale = scales(spread.as_slice(), slope.as_slice(), former.scale());
    let diagonal = Metric::diagonal(vec![0.0; dim], scale.clone()).ok()?;
    let whitened = Whitened::new(&diagonal, positions.columns.clone(), gradients.columns.clone());
    // The decompositions are cubic in the size of the space, and may cost about as much as 300 draws.
    let space = ((1.5 * steps * step_cost(dim, 0)).cbrt() as usize).min(LARGEST_SPACE);
    let space = if dim <= space { dim } else { (space / 2).min(count / 8).max(4) };

    let (first_held, held) = (count - count / 3, count / 3);
    let held_out = whitened.columns(first_held, held);
    let (mut rank, mut loss) = (0, held_out.loss());
    // If even a perfect fit of rank one would not pay, there is nothing to look for.
    if max_rank > 0
        && dim > 1
        && cost(dim, 1, 0.0) < cost(dim, 0, loss)
        && let Some(spectrum) = whitened.columns(0, first_held).spectrum(space)
    {
        (rank, loss) = spectrum.best_rank(&held_out, max_rank);
    }

    let held_out = [positions, gradients].map(|part| part.columns.columns(first_held, held).into_owned());
    let [held_positions, held_gradients] = held_out;
    let former_cost = cost(dim, former.rank(), Whitened::new(former, held_positions, held_gradients).loss());
    let lowest = cost(dim, rank, loss);
    let metric = if former.rank() > rank && former_cost < lowest {
        former.clone()
    } else if let Some(Spectrum { directions, stretches }) =
        (rank > 0).then(|| whitened.spectrum(space)).flatten()
    {
        let rank = rank.min(stretches.len());
        let directions = directions.as_slice()[..rank * dim].to_vec();
        Metric::new(vec![0.0; dim], scale, directions, stretches[..rank].to_vec()).unwrap_or(diagonal)
    } else {
        diagonal
    };

    // The mean gradient says how far the draws' mean is from the Gaussian's.
    let mean_gradient = DMatrix::from_column_slice(dim, 1, gradients.means.column_mean().as_slice());
    let centre = metric.colour_columns(metric.pull_columns(mean_gradient)) + positions.means.column_mean();
    let is_finite = centre.iter().all(|value| value.is_finite());
    is_finite.then(|| Fit { metric: metric.moved_to(centre.as_slice()), gain: former_cost / lowest })
}

/// A diagonal metric for draws that press against an edge of the support, if the gradients would mislead.
///
/// Gradients know nothing of an edge, so along a straight slope down from one they claim a great width.
/// There the width is that of the draws, or the distance over which the density falls by a factor of e.
pub(super) fn beside_edge(positions: &Deviations, gradients: &Deviations, former: &Metric) -> Option<Fit> {
    let (spread, slope) = (mean_squares(&positions.columns), mean_squares(&gradients.columns));
    let (mut scale, mut is_misled) = (scales(spread.as_slice(), slope.as_slice(), former.scale()), false);
    for ((scale, variance), pull) in scale.iter_mut().zip(&spread).zip(&gradients.means.column_mean()) {
        let widest = variance.sqrt().max(pull.abs().recip());
        is_misled |= *scale > 3.0 * widest;
        *scale = scale.min(widest);
    }
    let metric =
        Metric::diagonal(positions.means.column_mean().data.into(), scale).ok().filter(|_| is_misled)?;
    let change = |(new, old): (&f64, &f64)| (new / old).max(old / new).sqrt();
    Some(Fit { gain: metric.scale().iter().zip(former.scale()).map(change).fold(1.0, f64::max), metric })
}

/// A guess at the work in one step, in multiplications: two products with the metric, and a gradient of
/// about a microsecond. Timing the gradient would make the draws depend on the machine's load.
fn step_cost(dim: usize, rank: usize) -> f64 {
    (20_000 + 300 * dim + 4 * Metric::work(dim, rank)) as f64
}

/// The relative cost of a trajectory of unit duration. The energy error goes as the loss times the fourth
/// power of the step size, and below a small loss one step is enough.
fn cost(dim: usize, rank: usize, loss: f64) -> f64 {
    step_cost(dim, rank) * (0.1 + loss.max(0.0)).powf(0.25)
}

/// Deviations of positions and gradients under some metric, a column for each draw.
struct Whitened {
    positions: DMatrix<f64>,
    gradients: DMatrix<f64>,
}

/// Orthonormal directions and the stretch along each, the furthest from one first.
struct Spectrum {
    directions: DMatrix<f64>,
    stretches: Vec<f64>,
}

impl Whitened {
    fn new(metric: &Metric, positions: DMatrix<f64>, gradients: DMatrix<f64>) -> Self {
        Whitened { positions: metric.whiten_columns(positions), gradients: metric.pull_columns(gradients) }
    }

    fn columns(&self, first: usize, count: usize) -> Whitened {
        let [positions, gradients] =
            [&self.positions, &self.gradients].map(|part| part.columns(first, count).into_owned());
        Whitened { positions, gradients }
    }

    fn along(&self, directions: &DMatrix<f64>) -> Whitened {
        let rows = directions.transpose();
        Whitened { positions: &rows * &self.positions, gradients: &rows * &self.gradients }
    }

    fn loss(&self) -> f64 {
        (&self.positions + &self.gradients).norm_squared() / self.positions.ncols() as f64
    }

    /// The best stretches within a space of this many dimensions.
    ///
    /// The scatter matrices of positions and gradients are equal at the optimum, so the space is that in
    /// which they differ most. Subspace iteration finds it with matrix products alone.
    fn spectrum(&self, space: usize) -> Option<Spectrum> {
        let (dim, count) = self.positions.shape();
        if space >= dim {
            return self.dense_spectrum();
        }
        let residuals = &self.positions + &self.gradients;
        let mut basis =
            residuals.select_columns(&(0..space).map(|index| index * count / space).collect::<Vec<_>>());
        for _ in 0..3 {
            let along = self.along(&basis);
            basis = (&self.positions * along.positions.transpose()
                - &self.gradients * along.gradients.transpose())
            .qr()
            .q();
        }
        let Spectrum { directions, stretches } = self.along(&basis).dense_spectrum()?;
        Some(Spectrum { directions: basis * directions, stretches })
    }

    /// Solves `S G S = P`, where `P` and `G` are the scatter matrices of positions and gradients. With
    /// `G = L L'`, that is `S = L^-T (L' P L)^(1/2) L^-1`.
    fn dense_spectrum(&self) -> Option<Spectrum> {
        let dim = self.positions.nrows();
        let scatter = |part: &DMatrix<f64>| part * part.transpose() + DMatrix::identity(dim, dim) * RIDGE;
        let factor = scatter(&self.gradients).cholesky()?.unpack();
        let SymmetricEigen { mut eigenvectors, eigenvalues } =
            eigen(factor.transpose() * scatter(&self.positions) * &factor)?;
        for (mut column, value) in eigenvectors.column_iter_mut().zip(&eigenvalues) {
            column *= value.max(RIDGE * RIDGE).powf(0.25);
        }
        let root = factor.tr_solve_lower_triangular(&eigenvectors)?;
        let SymmetricEigen { eigenvectors, eigenvalues } = eigen(&root * root.transpose())?;

        let mut order: Vec<usize> = (0..dim).filter(|&index| eigenvalues[index] > 0.0).collect();
        order.sort_by(|&a, &b| eigenvalues[b].ln().abs().total_cmp(&eigenvalues[a].ln().abs()));
        let stretches = order.iter().map(|&index| eigenvalues[index].sqrt()).collect();
        Some(Spectrum { directions: eigenvectors.select_columns(&order), stretches })
    }
}

impl Spectrum {
    /// How many of the directions to stretch, by the cost of an effective draw, and the loss that leaves.
    fn best_rank(&self, held_out: &Whitened, max_rank: usize) -> (usize, f64) {
        let (dim, along) = (self.directions.nrows(), held_out.along(&self.directions));
        let (spreads, slopes) = (mean_squares(&along.positions), mean_squares(&along.gradients));
        let mut loss = held_out.loss();
        let mut best = (0, loss);
        for (index, stretch) in self.stretches.iter().take(max_rank).enumerate() {
            loss += spreads[index] * (stretch.powi(-2) - 1.0) + slopes[index] * (stretch.powi(2) - 1.0);
            if cost(dim, index + 1, loss) < cost(dim, best.0, best.1) {
                best = (index + 1, loss);
            }
        }
        best
    }
}

pub(super) fn eigen(matrix: DMatrix<f64>) -> Option<SymmetricEigen<f64, nalgebra::Dyn>> {
    let most_sweeps = 100 * matrix.nrows();
    matrix
        .iter()
        .all(|value| value.is_finite())
        .then(|| SymmetricEigen::try_new(matrix, 1e-14, most_sweeps))?
}
