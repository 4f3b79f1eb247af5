//! Covariance matrices of Gaussian processes (Rasmussen and Williams, 2006, chapter 4).
//!
//! `points` is a vector, or a matrix with a point in each row. For a length scale per dimension, divide
//! its columns by them and pass a `length` of one. Add noise or jitter with [`Expr::add_diagonal`].

use plausi_autodiff::Expr;
use plausi_core::Shape;
use rustc_hash::FxHashMap;

/// The order of a Matérn kernel. Paths are differentiable as many whole times as it exceeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smoothness {
    /// 1/2: the exponential kernel.
    Half,
    /// 3/2.
    ThreeHalves,
    /// 5/2.
    FiveHalves,
}

/// `amplitude^2 exp(-distance^2 / (2 length^2))`.
#[track_caller]
pub fn squared_exponential(
    points: impl Into<Expr>,
    amplitude: impl Into<Expr>,
    length: impl Into<Expr>,
) -> Expr {
    let rate = -0.5 / length_scale(length.into()).square();
    stationary(points.into(), amplitude.into(), |squared| (squared * rate).exp())
}

/// The Matérn kernel, whose variance is `amplitude^2`.
#[track_caller]
pub fn matern(
    smoothness: Smoothness,
    points: impl Into<Expr>,
    amplitude: impl Into<Expr>,
    length: impl Into<Expr>,
) -> Expr {
    let length = length_scale(length.into());
    stationary(points.into(), amplitude.into(), |squared| {
        // Points that coincide have no direction to move apart in, and so no gradient.
        let distance = plausi_autodiff::select(squared.equals(0.0), 0.0, squared.sqrt());
        let scaled = |twice_order: f64| distance * (twice_order.sqrt() / length);
        let (x, polynomial): (_, fn(Expr) -> Expr) = match smoothness {
            Smoothness::Half => (scaled(1.0), |_| 1.0.into()),
            Smoothness::ThreeHalves => (scaled(3.0), |x| x + 1.0),
            Smoothness::FiveHalves => (scaled(5.0), |x| (x / 3.0 + 1.0) * x + 1.0),
        };
        polynomial(x) * (-x).exp()
    })
}

#[track_caller]
fn scalar(argument: Expr) -> Expr {
    if argument.shape() == Shape::Scalar {
        argument
    } else {
        argument.refuse("a covariance function", "a scalar amplitude and length")
    }
}

#[track_caller]
fn length_scale(length: Expr) -> Expr {
    match length.inspect(|all| all.iter().all(|&length| length > 0.0)) {
        Some(false) => length.refuse("a covariance function", "a positive length"),
        _ => scalar(length),
    }
}

/// The matrix of a correlation that depends on the squared distance alone.
#[track_caller]
fn stationary(points: Expr, amplitude: Expr, correlation: impl Fn(Expr) -> Expr) -> Expr {
    let (count, dimensions) = points.shape().extents();
    if count > u16::MAX.into() {
        return points.refuse("a covariance function", format!("at most {} points", u16::MAX));
    }
    let pairs = || (0..count).flat_map(|row| (0..=row).map(move |column| (row, column)));
    let gap = |dimension| {
        let coordinates = points.column(dimension);
        (coordinates.index_by(pairs().map(|pair| pair.0)) - coordinates.index_by(pairs().map(|pair| pair.1)))
            .square()
    };
    let squared = (0..dimensions).map(gap).sum::<Expr>().filled(count * (count + 1) / 2);

    // Each distance is evaluated once, and on a grid there are few.
    let (mut places, mut known): (Vec<usize>, _) = ((0..squared.len()).collect(), FxHashMap::default());
    let distinct = squared.inspect(|all| {
        let mut distinct = Vec::new();
        for (place, &value) in places.iter_mut().zip(all) {
            *place = *known.entry(value.to_bits()).or_insert(distinct.len());
            distinct.resize(distinct.len().max(*place + 1), value);
        }
        Expr::from(distinct)
    });
    let covariances = correlation(distinct.unwrap_or(squared)) * scalar(amplitude).square();
    let place = |element: usize| {
        let (row, column) = (element % count, element / count);
        places[row.max(column) * (row.max(column) + 1) / 2 + row.min(column)]
    };
    covariances.index_by((0..count * count).map(place)).reshape((count, count))
}
