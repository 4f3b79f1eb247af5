//! Telling when the posterior has no finite mass, so that warm-up would never settle.

use plausi_core::coordinate_name;

use crate::{Chains, Error, Halt, Metric};

/// Nothing proper is taken to be spread this wide.
const WIDEST: f64 = 1e30;

/// Fails if a scale has grown without limit, or if the density stays level along a ray from a chain.
///
/// The rays lead away from the origin: in the coordinate that is furthest from it, and in all at once, which
/// is how the coefficients of separated data run off. A proper density soon falls on both.
pub(super) fn check(chains: &mut Chains<'_>, metric: &Metric) -> Result<(), Halt> {
    let point = chains.as_slice()[0].point().clone();
    let size = |coordinate: &usize| point.position()[*coordinate].abs();
    let furthest = (0..point.dim()).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(0);
    let mut culprit = metric.scale().iter().position(|&scale| scale > WIDEST);
    'rays: for coordinates in [furthest..furthest + 1, 0..point.dim()] {
        let mut position = point.position().to_vec();
        for _ in 0..WIDEST.log10() as usize {
            position[coordinates.clone()].iter_mut().for_each(|value| *value *= 10.0);
            if chains.evaluate(&position)?.0[0] < point.log_density() - 1.0 {
                continue 'rays;
            }
        }
        if position[furthest].abs() > WIDEST {
            culprit = Some(furthest);
        }
    }
    match culprit {
        Some(coordinate) => {
            let name = coordinate_name(&chains.density().variables(), coordinate);
            Err(Error::Improper { name: name.unwrap_or_else(|| format!("coordinate {coordinate}")) }.into())
        }
        None => Ok(()),
    }
}
