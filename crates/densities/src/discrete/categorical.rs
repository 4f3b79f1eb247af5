//! The categorical distribution.

use plausi_math::Argument;

use super::table::{Table, from_table};
use crate::composite::sampled_by_draw;
use crate::{Chances, Component, Describe, Description, Numbers, ParameterError, Tail, Univariate};

/// One of the categories 0, 1, 2, ...
#[derive(Clone, Debug)]
pub struct Categorical<C = Vec<f64>> {
    chances: Chances<C>,
    table: Table,
}

impl<C: Argument> Categorical<C> {
    /// From probabilities that sum to one.
    pub fn new(probabilities: C) -> Result<Self, ParameterError> {
        Self::from_chances(Chances::Probabilities(probabilities))
    }

    /// From log probabilities, known up to a constant.
    pub fn logit(logits: C) -> Result<Self, ParameterError> {
        Self::from_chances(Chances::Logits(logits))
    }

    fn from_chances(chances: Chances<C>) -> Result<Self, ParameterError> {
        Ok(Categorical { table: Table::checked("Categorical", &chances)?, chances })
    }
}

impl<C: Numbers> Categorical<C> {
    /// The probability of each category.
    pub fn probabilities(&self) -> Vec<f64> {
        match &self.chances {
            Chances::Probabilities(probabilities) => probabilities.elements().to_vec(),
            Chances::Logits(_) => self.table.logs.iter().map(|log| log.exp()).collect(),
        }
    }

    /// The log probability of each category.
    pub fn log_probabilities(&self) -> &[f64] {
        &self.table.logs
    }

    /// The partials of the log mass of the categories that are `chosen`.
    fn partials_of(&self, log_mass: f64, chosen: Option<std::ops::Range<usize>>) -> Vec<f64> {
        let partial = |(index, &log): (usize, &f64)| match (
            &self.chances,
            chosen.as_ref().map(|set| set.contains(&index)),
        ) {
            (Chances::Probabilities(_), Some(true)) => (-log_mass).exp(),
            (Chances::Logits(_), Some(true)) => -(log - log_mass).exp() * log_mass.exp_m1(),
            (Chances::Logits(_), Some(false)) => -log.exp(),
            _ => 0.0,
        };
        std::iter::once(0.0).chain(self.table.logs.iter().enumerate().map(partial)).collect()
    }
}

impl<C: Numbers> Univariate for Categorical<C> {
    from_table!();

    fn partials(&self, x: f64) -> Vec<f64> {
        self.partials_of(self.log_density(x), self.table.category(x).map(|index| index..index + 1))
    }

    fn log_tail_partials(&self, tail: Tail, x: f64) -> Vec<f64> {
        let side = |last: usize| if tail == Tail::Lower { 0..last + 1 } else { last + 1..usize::MAX };
        self.partials_of(self.log_tail(tail, x), self.table.split(x).map(side))
    }
}

sampled_by_draw!([C: Numbers] Categorical<C>);

impl<C: Argument> Component for Categorical<C> {
    fn numeric(&self) -> Option<Box<dyn Univariate>> {
        let chances = Chances::Logits(self.table.logs.clone());
        Some(Box::new(Categorical::from_chances(chances).ok()?))
    }
}

impl<A, C: Into<A>> Describe<A> for Categorical<C> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        Ok(Description::Categorical { chances: self.chances.convert() })
    }
}
