//! A finite mixture.

use std::f64::consts::LN_2;
use std::ops::Neg;

use nalgebra::DVector;
use plausi_core::LayoutError;
use plausi_math::{Argument, Real, slice};
use rand::Rng;

use super::{as_density, pooled_moments};
use crate::discrete::Table;
use crate::error::Named;
use crate::plumbing::scalar;
use crate::{
    Component, Describe, Description, Domain, Either, IntoComponent, ParameterError, Range, Tail, Univariate,
    Weights,
};

/// One of several distributions, chosen at random by weight.
///
/// Its parameters are the weights, then those of each component in turn.
#[derive(Clone, Debug)]
pub struct Mixture<D, W = f64> {
    weights: Weights<W>,
    components: Vec<D>,
    table: Table,
    atoms: Vec<f64>,
}

/// The weights of a [`Mixture`]: a list of numbers or expressions, or one expression for a vector.
///
/// The parameter only keeps the two kinds of implementation apart, and is inferred.
pub trait MixtureWeights<const LISTED: bool> {
    /// A weight, or the vector of them.
    type Weight: Argument;

    /// Converts them.
    fn into_weights(self) -> Weights<Self::Weight>;
}

impl<W: Argument + Copy + Neg> MixtureWeights<false> for W {
    type Weight = W;

    fn into_weights(self) -> Weights<W> {
        Weights::Together(self)
    }
}

macro_rules! listed_weights {
    ($([$($generics:tt)*] $type:ty => $weight:ty;)*) => {$(
        impl<$($generics)*> MixtureWeights<true> for $type {
            type Weight = $weight;

            fn into_weights(self) -> Weights<$weight> {
                Weights::Apart(self.iter().cloned().collect())
            }
        }
    )*};
}

listed_weights! {
    [W: Argument + Clone, const K: usize] [W; K] => W;
    [W: Argument + Clone, const K: usize] &[W; K] => W;
    [W: Argument + Clone] Vec<W> => W;
    [W: Argument + Clone] &Vec<W> => W;
    [W: Argument + Clone] &[W] => W;
    [] DVector<f64> => f64;
    [] &DVector<f64> => f64;
}

/// The components of a [`Mixture`]: an array or `Vec` of one type, or a pair of two.
pub trait Components {
    /// The type that holds any one of them.
    type Component: Component;

    /// Lists them, or passes on the first constructor's error.
    fn into_components(self) -> Result<Vec<Self::Component>, ParameterError>;
}

impl<D: IntoComponent> Components for Vec<D> {
    type Component = D::Component;

    fn into_components(self) -> Result<Vec<D::Component>, ParameterError> {
        self.into_iter().map(D::into_component).collect()
    }
}

impl<D: IntoComponent, const K: usize> Components for [D; K] {
    type Component = D::Component;

    fn into_components(self) -> Result<Vec<D::Component>, ParameterError> {
        Vec::from(self).into_components()
    }
}

impl<F: IntoComponent, S: IntoComponent> Components for (F, S) {
    type Component = Either<F::Component, S::Component>;

    fn into_components(self) -> Result<Vec<Self::Component>, ParameterError> {
        Ok(vec![Either::First(self.0.into_component()?), Either::Second(self.1.into_component()?)])
    }
}

impl<D: Component, W: Argument> Mixture<D, W> {
    /// From weights that sum to one, and as many components, all discrete or all continuous.
    pub fn new<const LISTED: bool>(
        weights: impl MixtureWeights<LISTED, Weight = W>,
        components: impl Components<Component = D>,
    ) -> Result<Self, ParameterError> {
        let (weights, components) = (weights.into_weights(), components.into_components()?);
        let kinds: Vec<_> =
            components.iter().filter_map(|part| Some(part.numeric()?.range().discrete)).collect();
        let (parts, named) = (Named("Mixture", "components"), Named("Mixture", "weights"));
        parts.require(!components.is_empty(), "number at least one")?;
        parts.require(kinds.iter().all(|kind| *kind == kinds[0]), "be all discrete or all continuous")?;
        let known = match &weights {
            Weights::Together(vector) => named.vector(vector)?.map(<[f64]>::to_vec),
            Weights::Apart(list) => {
                named.require(list.len() == components.len(), "be as many as the components")?;
                list.iter().try_for_each(|weight| named.within(weight, Domain::Probability))?;
                list.iter().map(scalar).collect()
            }
        };
        let mut table = Table::default();
        if let Some(known) = known {
            named.simplex(&known)?;
            table = Table::new(known.into_iter().map(f64::ln).collect());
        }
        let present = table.logs.iter().zip(&components).filter(|(log, _)| log.is_finite());
        let atoms = present.filter_map(|(_, part)| part.numeric()).flat_map(|part| part.atoms()).collect();
        Ok(Mixture { weights, components, table, atoms })
    }
}

impl<D: Univariate> Mixture<D> {
    /// The log probability that `x` came from each component. It is NaN where `x` is impossible.
    pub fn log_responsibilities(&self, x: f64) -> Vec<f64> {
        let mut logs: Vec<_> = self.parts().map(|(log, part)| log + self.log_term(part, x)).collect();
        slice::log_softmax(&mut logs);
        logs
    }

    /// A component's log density. Where another has a mass, a mere density counts for nothing.
    fn log_term(&self, part: &D, x: f64) -> f64 {
        if self.atoms.contains(&x) && !part.atoms().contains(&x) {
            f64::NEG_INFINITY
        } else {
            part.log_density(x)
        }
    }

    /// The components that have weight, and its log.
    fn present(&self) -> impl Iterator<Item = (f64, &D)> {
        self.parts().filter(|(log, _)| log.is_finite())
    }

    fn parts(&self) -> impl Iterator<Item = (f64, &D)> {
        self.table.logs.iter().copied().zip(&self.components)
    }

    fn log_sum(&self, log_of: impl Fn(&D) -> f64) -> f64 {
        self.present().map(|(log, part)| log + log_of(part)).reduce(Real::log_add_exp).unwrap_or(f64::NAN)
    }

    fn partials_of(&self, log_of: impl Fn(&D) -> f64, partials_of: impl Fn(&D) -> Vec<f64>) -> Vec<f64> {
        let (total, mut partials) = (self.log_sum(&log_of), vec![0.0; 1 + self.components.len()]);
        for (index, (log_weight, part)) in self.parts().enumerate() {
            let log_ratio = if total == f64::NEG_INFINITY { total } else { log_of(part) - total };
            let (share, inner) = ((log_weight + log_ratio).exp(), partials_of(part));
            partials[0] += share.chain(inner[0]);
            partials[1 + index] = log_ratio.exp();
            partials.extend(inner[1..].iter().map(|&partial| share.chain(partial)));
        }
        partials
    }

    fn moments(&self) -> (f64, f64) {
        pooled_moments(self.present().map(|(log, part)| (log.exp(), (part.mean(), part.variance()))))
    }
}

impl<D: Univariate> Univariate for Mixture<D> {
    fn range(&self) -> Range {
        let empty = Range { lower: f64::INFINITY, upper: f64::NEG_INFINITY, discrete: false };
        self.present().map(|(_, part)| part.range()).fold(empty, |all, one| Range {
            lower: all.lower.min(one.lower),
            upper: all.upper.max(one.upper),
            ..one
        })
    }

    fn log_density(&self, x: f64) -> f64 {
        self.log_sum(|part| self.log_term(part, x))
    }

    fn log_densities(&self, values: &[f64], results: &mut [f64]) -> Result<(), LayoutError> {
        LayoutError::check_length("the slice of results", values.len(), results.len())?;
        let (mut terms, mut gaps) = ([0.0; 512], [0.0; 512]);
        for (values, results) in values.chunks(512).zip(results.chunks_mut(512)) {
            results.fill(f64::NEG_INFINITY);
            for (log_weight, part) in self.present() {
                part.log_densities(values, &mut terms[..values.len()])?;
                for ((result, gap), term) in results.iter_mut().zip(&mut gaps).zip(&terms) {
                    let term = term + log_weight;
                    *gap = if term == *result { 0.0 } else { -(term - *result).abs() };
                    *result = result.at_least(term);
                }
                slice::softplus(&mut gaps[..values.len()]);
                results.iter_mut().zip(&gaps).for_each(|(result, gain)| *result += gain);
            }
        }
        for &atom in &self.atoms {
            let log_mass = self.log_density(atom);
            results
                .iter_mut()
                .zip(values)
                .filter(|(_, x)| **x == atom)
                .for_each(|(result, _)| *result = log_mass);
        }
        Ok(())
    }

    fn partials(&self, x: f64) -> Vec<f64> {
        self.partials_of(|part| self.log_term(part, x), |part| part.partials(x))
    }

    fn log_tail(&self, tail: Tail, x: f64) -> f64 {
        let direct = self.log_sum(|part| part.log_tail(tail, x));
        if direct > -LN_2 {
            tail.given(tail.opposite(), self.log_sum(|part| part.log_tail(tail.opposite(), x)))
        } else {
            direct
        }
    }

    fn log_tail_partials(&self, tail: Tail, x: f64) -> Vec<f64> {
        self.partials_of(|part| part.log_tail(tail, x), |part| part.log_tail_partials(tail, x))
    }

    fn mean(&self) -> f64 {
        self.moments().0
    }

    fn variance(&self) -> f64 {
        self.moments().1
    }

    fn bulk(&self) -> (f64, f64) {
        let parts = self.present().map(|(log, part)| (log.exp(), part.bulk()));
        let (centre, square) =
            pooled_moments(parts.map(|(weight, (centre, width))| (weight, (centre, width * width))));
        (centre, square.sqrt())
    }

    fn atoms(&self) -> Vec<f64> {
        self.atoms.clone()
    }

    fn log_mass_between(&self, lower: f64, upper: f64) -> f64 {
        // Between two modes the tails of the whole cancel, and those of each component do not.
        self.log_sum(|part| part.log_mass_between(lower, upper))
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.components[self.table.index(rng)].draw(rng)
    }
}

as_density!([D: Univariate] Mixture<D>);

impl<D: Component, W: Argument> Component for Mixture<D, W> {
    fn numeric(&self) -> Option<Box<dyn Univariate>> {
        let components = self.components.iter().map(D::numeric).collect::<Option<Vec<_>>>()?;
        let weights = Weights::Apart(self.table.logs.iter().map(|log| log.exp()).collect());
        (!self.table.logs.is_empty()).then(|| {
            Box::new(Mixture { weights, components, table: self.table.clone(), atoms: self.atoms.clone() })
                as _
        })
    }
}

impl<A, D: Describe<A>, W: Into<A>> Describe<A> for Mixture<D, W> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        let weights = match self.weights {
            Weights::Together(vector) => Weights::Together(vector.into()),
            Weights::Apart(list) => Weights::Apart(list.into_iter().map(Into::into).collect()),
        };
        Ok(Description::Mixture {
            weights,
            components: self.components.into_iter().map(D::describe).collect::<Result<_, _>>()?,
        })
    }
}
