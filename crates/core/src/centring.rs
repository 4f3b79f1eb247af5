//! Partial centring of hierarchical parameters (Gorinova, Moore and Hoffman, 2020).
//!
//! Where a coordinate's prior is `x = location + scale * z`, with location and scale functions of other
//! coordinates, an engine may instead move `u = c * location + scale^c * z`. The weight `c = 1` gives
//! `x` itself, the centred form, and `c = 0` gives `z`, the non-centred form. For an element of a
//! Gaussian vector, location and scale are those given the elements before it.

use crate::{DensityError, LayoutError, LogDensity};

/// A density that can be restated with other centring weights.
pub trait Centring: Sync {
    /// The coordinates that have a location and a scale.
    fn coordinates(&self) -> &[usize];

    /// This density's weight for each of them. A model as its author wrote it has all ones.
    fn weights(&self) -> &[f64];

    /// For each of any number of positions, laid end to end, appends the frame of each of
    /// [`coordinates`](Centring::coordinates) to `frames`.
    fn frames(&self, positions: &[f64], frames: &mut Vec<Frame>) -> Result<(), DensityError>;

    /// The same posterior under other weights, each from zero to one, Jacobian included. It reports the
    /// same variables, and has a [`centring`](LogDensity::centring) of its own.
    fn with_weights(&self, weights: &[f64]) -> Result<Box<dyn LogDensity + Send>, DensityError>;

    /// Moves positions of this density, of `dim` coordinates each, to the same points under `weights`.
    fn convert(&self, dim: usize, positions: &mut [f64], weights: &[f64]) -> Result<(), DensityError> {
        LayoutError::check_length("the list of weights", self.coordinates().len(), weights.len())?;
        let mut frames = Vec::new();
        self.frames(positions, &mut frames)?;
        for (position, frames) in
            positions.chunks_exact_mut(dim.max(1)).zip(frames.chunks(weights.len().max(1)))
        {
            for (index, (&coordinate, frame)) in self.coordinates().iter().zip(frames).enumerate() {
                let (from, to) = (self.weights()[index], weights[index]);
                if from != to {
                    position[coordinate] = frame.place(frame.standardise(position[coordinate], from), to);
                }
            }
        }
        Ok(())
    }
}

/// The location and scale of one coordinate's prior at one point. They do not depend on the weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// The location.
    pub location: f64,
    /// The log of the scale.
    pub log_scale: f64,
}

impl Frame {
    /// `z`, from the coordinate under this weight.
    #[inline]
    pub fn standardise(self, coordinate: f64, weight: f64) -> f64 {
        (coordinate - weight * self.location) * (-weight * self.log_scale).exp()
    }

    /// The coordinate under this weight, from `z`.
    #[inline]
    pub fn place(self, standard: f64, weight: f64) -> f64 {
        weight * self.location + (weight * self.log_scale).exp() * standard
    }
}
