//! The multinomial distribution.

use nalgebra::{DMatrix, DVector};
use plausi_core::LayoutError;
use plausi_math::{Argument, Real, Shape};
use rand::Rng;
use rand::distr::Distribution;

use super::{Multivariate, batch, column, flat_outside, outside};
use crate::discrete::{Table, draw_binomial};
use crate::error::Named;
use crate::{Chances, Describe, Description, Domain, Numbers, ParameterError, Tail, formulas};

/// The count of each category in independent trials.
#[derive(Clone, Debug)]
pub struct Multinomial<T = f64, C = Vec<f64>> {
    trials: T,
    chances: Chances<C>,
    table: Table,
}

impl<T: Argument, C: Argument> Multinomial<T, C> {
    /// From probabilities that sum to one.
    pub fn new(trials: T, probabilities: C) -> Result<Self, ParameterError> {
        Self::from_chances(trials, Chances::Probabilities(probabilities))
    }

    /// From log probabilities, known up to a constant.
    pub fn logit(trials: T, logits: C) -> Result<Self, ParameterError> {
        Self::from_chances(trials, Chances::Logits(logits))
    }

    fn from_chances(trials: T, chances: Chances<C>) -> Result<Self, ParameterError> {
        Named("Multinomial", "trials").within(&trials, Domain::Count)?;
        Ok(Multinomial { trials, table: Table::checked("Multinomial", &chances)?, chances })
    }
}

impl<C: Numbers> Multivariate for Multinomial<f64, C> {
    fn shape(&self) -> Shape {
        Shape::Vector(self.table.logs.len())
    }

    fn log_density(&self, x: &(impl Numbers + ?Sized)) -> Result<f64, LayoutError> {
        let x = batch(self, x, 1)?;
        let inside =
            x.iter().all(|&count| Domain::Count.contains(count)) && x.iter().sum::<f64>() == self.trials;
        Ok(if inside { formulas::multinomial(x, &self.table.logs) } else { outside(x) })
    }

    fn partials(&self, x: &(impl Numbers + ?Sized)) -> Result<Vec<DMatrix<f64>>, LayoutError> {
        let x = batch(self, x, 1)?;
        let in_chances = x.iter().zip(&self.table.logs).map(|(count, log)| match self.chances {
            Chances::Probabilities(_) => count.chain((-log).exp()),
            Chances::Logits(_) => count - self.trials * log.exp(),
        });
        Ok(flat_outside(
            self.log_density(x)?,
            vec![DMatrix::zeros(x.len(), 1), column([0.0]), column(in_chances)],
        ))
    }

    fn mean(&self) -> DMatrix<f64> {
        column(self.table.logs.iter().map(|log| self.trials * log.exp()))
    }

    fn variance(&self) -> DMatrix<f64> {
        column(self.table.logs.iter().map(|log| -self.trials * log.exp() * log.exp_m1()))
    }
}

impl<C: Numbers> Distribution<DVector<f64>> for Multinomial<f64, C> {
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> DVector<f64> {
        let mut left = self.trials;
        DVector::from_fn(self.table.logs.len(), |category, _| {
            // Each count is binomial, given those before. The last possible category takes the rest.
            let beyond = self.table.log_tail(Tail::Upper, category as f64);
            let share = if beyond.is_finite() { (self.table.logs[category] - beyond).sigmoid() } else { 1.0 };
            let count = draw_binomial(left, share, rng);
            left -= count;
            count
        })
    }
}

impl<A, T: Into<A>, C: Into<A>> Describe<A> for Multinomial<T, C> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        Ok(Description::Multinomial { trials: self.trials.into(), chances: self.chances.convert() })
    }
}
