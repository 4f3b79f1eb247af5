//! The Dirichlet distribution.

use nalgebra::{DMatrix, DVector};
use plausi_core::LayoutError;
use plausi_math::special::digamma;
use plausi_math::{Argument, Real, Shape, slice};
use rand::Rng;
use rand::distr::Distribution;

use super::{Multivariate, as_density, batch, column, flat_outside, outside};
use crate::continuous::draw_log_gamma;
use crate::error::{Named, SLACK};
use crate::{Describe, Description, Domain, Numbers, ParameterError, formulas};

/// A vector of positive numbers that sum to one, with density proportional to `Π x^(concentration - 1)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Dirichlet<C = Vec<f64>> {
    concentration: C,
}

impl<C: Argument> Dirichlet<C> {
    /// From a positive concentration for each element.
    pub fn new(concentration: C) -> Result<Self, ParameterError> {
        let named = Named("Dirichlet", "concentration");
        named.each_in(named.vector(&concentration)?.unwrap_or_default(), Domain::Positive)?;
        Ok(Dirichlet { concentration })
    }
}

impl<C: Numbers> Dirichlet<C> {
    /// The concentration of each element.
    pub fn concentration(&self) -> &[f64] {
        self.concentration.elements()
    }

    fn total(&self) -> f64 {
        self.concentration().iter().sum()
    }

    fn slope(&self, x: &[f64]) -> DMatrix<f64> {
        column(x.iter().zip(self.concentration()).map(|(x, shape)| (shape - 1.0).chain(x.recip())))
    }
}

fn on_simplex(x: &[f64]) -> bool {
    x.iter().all(|&x| x >= 0.0) && (x.iter().sum::<f64>() - 1.0).abs() <= SLACK
}

impl<C: Numbers> Multivariate for Dirichlet<C> {
    fn shape(&self) -> Shape {
        Shape::Vector(self.concentration().len())
    }

    fn log_density(&self, x: &(impl Numbers + ?Sized)) -> Result<f64, LayoutError> {
        let x = batch(self, x, 1)?;
        Ok(if on_simplex(x) { formulas::dirichlet(x, self.concentration()) } else { outside(x) })
    }

    fn log_densities(
        &self,
        values: &(impl Numbers + ?Sized),
        results: &mut [f64],
    ) -> Result<(), LayoutError> {
        let (size, mean, mut logs) = (self.shape().size(), self.mean(), Vec::new());
        let at_mean = formulas::dirichlet(mean.as_slice(), self.concentration());
        for (values, results) in
            batch(self, values, results.len())?.chunks(256 * size).zip(results.chunks_mut(256))
        {
            logs.clear();
            values.chunks(size).for_each(|x| logs.extend(x.iter().zip(&mean).map(|(x, mean)| x / mean)));
            slice::ln(&mut logs);
            for ((result, x), logs) in results.iter_mut().zip(values.chunks(size)).zip(logs.chunks(size)) {
                let terms =
                    logs.iter().zip(self.concentration()).map(|(&log, shape)| (shape - 1.0).chain(log));
                *result = if on_simplex(x) { at_mean + terms.sum::<f64>() } else { outside(x) };
            }
        }
        Ok(())
    }

    fn partials(&self, x: &(impl Numbers + ?Sized)) -> Result<Vec<DMatrix<f64>>, LayoutError> {
        let (x, shared) = (batch(self, x, 1)?, digamma(self.total()));
        let in_shapes =
            x.iter().zip(self.concentration()).map(|(x, &shape)| x.ln() + shared - digamma(shape));
        Ok(flat_outside(self.log_density(x)?, vec![self.slope(x), column(in_shapes)]))
    }

    fn mean(&self) -> DMatrix<f64> {
        column(self.concentration().iter().copied()) / self.total()
    }

    fn variance(&self) -> DMatrix<f64> {
        let total = self.total();
        self.mean().map(|mean| mean * (1.0 - mean) / (total + 1.0))
    }
}

as_density!([C: Numbers] Dirichlet<C>, |this, x| this.slope(x));

impl<C: Numbers> Distribution<DVector<f64>> for Dirichlet<C> {
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> DVector<f64> {
        // On the log scale, because at small concentrations every gamma draw can underflow.
        let mut shares: Vec<_> =
            self.concentration().iter().map(|&shape| draw_log_gamma(shape, rng)).collect();
        slice::softmax(&mut shares);
        shares.into()
    }
}

impl<A, C: Into<A>> Describe<A> for Dirichlet<C> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        Ok(Description::Dirichlet { concentration: self.concentration.into() })
    }
}
