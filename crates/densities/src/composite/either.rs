//! One of two types of distribution.

use crate::univariate::forward_univariate;
use crate::{Component, Describe, Description, ParameterError, Univariate};

/// A component of a [`Mixture`](crate::Mixture) of two types.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Either<F, S> {
    /// The first type.
    First(F),
    /// The second type.
    Second(S),
}

macro_rules! to_variant {
    ($this:ident, $($call:tt)*) => {
        match $this {
            Either::First(first) => first.$($call)*,
            Either::Second(second) => second.$($call)*,
        }
    };
}

impl<F: Univariate, S: Univariate> Univariate for Either<F, S> {
    forward_univariate!(to_variant);
}

impl<F: Component, S: Component> Component for Either<F, S> {
    fn numeric(&self) -> Option<Box<dyn Univariate>> {
        to_variant!(self, numeric())
    }
}

impl<A, F: Describe<A>, S: Describe<A>> Describe<A> for Either<F, S> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        to_variant!(self, describe())
    }
}
