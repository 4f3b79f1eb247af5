//! What warm-up remembers of its draws.

use nalgebra::{DMatrix, DMatrixView, DVector};

use crate::Point;

/// Running means and sums of squared deviations (Welford, 1962), which can forget.
#[derive(Clone)]
pub(super) struct Moments {
    count: f64,
    pub mean: Vec<f64>,
    pub squares: Vec<f64>,
}

impl Moments {
    pub fn new(dim: usize) -> Self {
        Moments { count: 0.0, mean: vec![0.0; dim], squares: vec![0.0; dim] }
    }

    /// Adds a draw, after scaling the weight of all earlier ones by `retention`.
    pub fn add(&mut self, values: &[f64], retention: f64) {
        self.count = retention * self.count + 1.0;
        for ((mean, squares), value) in self.mean.iter_mut().zip(&mut self.squares).zip(values) {
            let deviation = value - *mean;
            *mean += deviation / self.count;
            *squares = retention * *squares + deviation * (value - *mean);
        }
    }
}

/// One chain's recent draws, end to end.
#[derive(Clone, Default)]
pub(super) struct Trace {
    pub positions: Vec<f64>,
    pub gradients: Vec<f64>,
    pub log_densities: Vec<f64>,
}

impl Trace {
    pub fn push(&mut self, point: &Point) {
        self.positions.extend_from_slice(point.position());
        self.gradients.extend_from_slice(point.gradient());
        self.log_densities.push(point.log_density());
    }

    pub fn keep_last(&mut self, count: usize, dim: usize) {
        let excess = self.log_densities.len().saturating_sub(count);
        self.positions.drain(..excess * dim);
        self.gradients.drain(..excess * dim);
        self.log_densities.drain(..excess);
    }
}

/// Positions or gradients of all chains, as deviations from their own chain's mean. Pooling only the
/// variation within chains keeps the metric fit for each mode, should the chains be in several.
pub(super) struct Deviations {
    /// A column for each draw: every chain's first, then every chain's second, and so on.
    pub columns: DMatrix<f64>,
    /// A column for each chain.
    pub means: DMatrix<f64>,
}

impl Deviations {
    pub fn new<'a>(dim: usize, chains: impl ExactSizeIterator<Item = &'a [f64]>) -> Self {
        let count = chains.len();
        let (mut columns, mut means) = (Vec::new(), DMatrix::zeros(dim, count));
        for (chain, draws) in chains.enumerate() {
            let mean = DMatrixView::from_slice(draws, dim, draws.len() / dim).column_mean();
            columns.resize(count * draws.len(), 0.0);
            for (column, draw) in columns.chunks_mut(dim).skip(chain).step_by(count).zip(draws.chunks(dim)) {
                column
                    .iter_mut()
                    .zip(draw)
                    .zip(mean.as_slice())
                    .for_each(|((slot, value), mean)| *slot = value - mean);
            }
            means.set_column(chain, &mean);
        }
        Deviations { columns: DMatrix::from_vec(dim, columns.len() / dim, columns), means }
    }
}

/// The mean square of each row.
pub(super) fn mean_squares(columns: &DMatrix<f64>) -> DVector<f64> {
    let mut sums = vec![0.0; columns.nrows()];
    for column in columns.as_slice().chunks(sums.len().max(1)) {
        sums.iter_mut().zip(column).for_each(|(sum, value)| *sum += value * value);
    }
    DVector::from_vec(sums) / columns.ncols() as f64
}
