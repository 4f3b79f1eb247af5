//! A state of the Hamiltonian system.

use plausi_core::Stream;
use rand_distr::{Distribution, StandardNormal};

use crate::vector::{self, Buffer, padded};

/// A position with its log density and gradient, and a momentum.
///
/// The dynamics run in *whitened* coordinates, in which the [`Metric`](crate::Metric) has made the
/// target roughly standard normal and the mass matrix is the identity. After moving a point, call
/// [`Context::evaluate`](crate::Context::evaluate) to bring the rest of it up to date.
#[derive(Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Point {
    dim: usize,
    /// The fields of [`Parts`] in order, each padded.
    data: Buffer,
    pub(crate) log_density: f64,
    kinetic_energy: f64,
}

/// The vectors of a point, padded.
pub(crate) struct Parts<'a> {
    pub whitened: &'a mut [f64],
    pub momentum: &'a mut [f64],
    pub whitened_gradient: &'a mut [f64],
    pub position: &'a mut [f64],
    pub gradient: &'a mut [f64],
}

impl Point {
    pub(crate) fn new(dim: usize) -> Point {
        Point { dim, data: vector::zeros(5 * padded(dim)), log_density: 0.0, kinetic_energy: 0.0 }
    }

    /// The number of coordinates.
    #[inline]
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The whitened position.
    #[inline]
    pub fn whitened(&self) -> &[f64] {
        &self.part(0)[..self.dim]
    }

    /// The whitened position, to move.
    #[inline]
    pub fn whitened_mut(&mut self) -> &mut [f64] {
        &mut self.data[..self.dim]
    }

    /// The momentum, which is also the velocity of the whitened position.
    #[inline]
    pub fn momentum(&self) -> &[f64] {
        &self.part(1)[..self.dim]
    }

    /// The gradient of the log density in the whitened position.
    #[inline]
    pub fn whitened_gradient(&self) -> &[f64] {
        &self.part(2)[..self.dim]
    }

    /// The position that the density sees.
    #[inline]
    pub fn position(&self) -> &[f64] {
        &self.part(3)[..self.dim]
    }

    /// The gradient that the density gave.
    #[inline]
    pub fn gradient(&self) -> &[f64] {
        &self.part(4)[..self.dim]
    }

    /// The log density. It is minus infinity if it or its gradient was not finite.
    #[inline]
    pub fn log_density(&self) -> f64 {
        self.log_density
    }

    /// The Hamiltonian, as of the last kick or refreshment. It is infinite in place of NaN.
    #[inline]
    pub fn energy(&self) -> f64 {
        (self.kinetic_energy - self.log_density).min(f64::INFINITY)
    }

    /// Draws a new, standard normal momentum.
    pub fn refresh_momentum(&mut self, rng: &mut Stream) {
        let (dim, mut squares) = (self.dim, 0.0);
        for momentum in &mut self.parts().momentum[..dim] {
            *momentum = StandardNormal.sample(rng);
            squares += *momentum * *momentum;
        }
        self.kinetic_energy = 0.5 * squares;
    }

    /// Pushes the momentum along the gradient for this long.
    #[inline]
    pub fn kick(&mut self, time: f64) {
        self.kick_beyond(time, 0.0);
    }

    /// Pushes the momentum by what is left of the gradient once a spring of this stiffness is taken out.
    #[inline]
    pub fn kick_beyond(&mut self, time: f64, stiffness: f64) {
        let Parts { momentum, whitened_gradient, whitened, .. } = self.parts();
        self.kinetic_energy =
            0.5 * vector::kick(momentum, time, whitened_gradient, time * stiffness, whitened);
    }

    /// Moves the whitened position along the momentum for this long.
    #[inline]
    pub fn drift(&mut self, time: f64) {
        let Parts { whitened, momentum, .. } = self.parts();
        vector::add_scaled(whitened, time, momentum);
    }

    /// Follows the exact motion under a standard normal target, for a time of this sine and cosine.
    #[inline]
    pub fn rotate(&mut self, (sine, cosine): (f64, f64)) {
        let Parts { whitened, momentum, .. } = self.parts();
        vector::rotate(whitened, momentum, sine, cosine);
    }

    /// Whether a point that was read from outside is whole.
    pub(crate) fn has_dim(&self, dim: usize) -> bool {
        self.dim == dim && self.data.len() == 5 * padded(dim)
    }

    #[inline]
    pub(crate) fn padded_momentum(&self) -> &[f64] {
        self.part(1)
    }

    #[inline]
    pub(crate) fn parts(&mut self) -> Parts<'_> {
        let length = padded(self.dim);
        let (whitened, rest) = self.data.split_at_mut(length);
        let (momentum, rest) = rest.split_at_mut(length);
        let (whitened_gradient, rest) = rest.split_at_mut(length);
        let (position, gradient) = rest.split_at_mut(length);
        Parts { whitened, momentum, whitened_gradient, position, gradient }
    }

    #[inline]
    fn part(&self, index: usize) -> &[f64] {
        &self.data[index * padded(self.dim)..][..padded(self.dim)]
    }
}

impl Clone for Point {
    fn clone(&self) -> Point {
        Point { data: self.data.clone(), ..*self }
    }

    /// Does not allocate if the dimensions agree.
    #[inline]
    fn clone_from(&mut self, source: &Point) {
        if self.dim == source.dim {
            self.data.copy_from_slice(&source.data);
            (self.log_density, self.kinetic_energy) = (source.log_density, source.kinetic_energy);
        } else {
            *self = source.clone();
        }
    }
}
