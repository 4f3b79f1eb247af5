//! Telling when the posterior has no finite mass, so that warm-up would never settle.

use plausi_core::{LogDensity, Role, Variable};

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
        Some(coordinate) => Err(Error::Improper { name: name_of(chains.density(), coordinate) }.into()),
        None => Ok(()),
    }
}

/// The element that a coordinate stands for, or its whole variable where they are not one to one.
fn name_of(density: &dyn LogDensity, coordinate: usize) -> String {
    let mut offset = coordinate;
    for Variable { name, shape, role } in density.variables() {
        let Role::Parameter(constraint) = role else { continue };
        match constraint.free_size(shape) {
            size if offset >= size => offset -= size,
            size if size == shape.size() => return shape.element_name(&name, offset),
            _ => return name,
        }
    }
    format!("coordinate {coordinate}")
}
