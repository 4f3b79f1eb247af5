//! The kit for defining a univariate distribution, in this crate or outside it.
//!
//! A distribution is four statements: [`distribution!`](crate::distribution) names it and its
//! parameters, [`formula!`](crate::formula) gives the log density with its partials,
//! [`tails!`](crate::tails) the log of either tail, and [`Definition`] the rest. From those it gets a
//! validating constructor, [`Univariate`], rand's `Distribution`, `LogDensity`, vector kernels, and
//! a place in models.
//!
//! ```
//! use plausi_densities::define::*;
//!
//! distribution! {
//!     /// The length of a normal vector in the plane.
//!     Rayleigh(scale: S in Positive)
//! }
//!
//! formula! {
//!     impl Rayleigh, "Rayleigh";
//!     prepare [_, scale] => [inverse] = [scale.recip()];
//!     eval [x, _] => {
//!         let z = x * inverse;
//!         let value = (z * inverse).ln() - z * z * 0.5;
//!         (excluding(negative(x), value), [x.recip() - z * inverse, (z * z - 2.0) * inverse])
//!     }
//! }
//!
//! tails!(Rayleigh, value [x, scale], tail => tail.given(Tail::Upper, (x / scale).square() * -0.5));
//!
//! impl Definition for Rayleigh {
//!     const SUPPORT: Support = Support::POSITIVE;
//!
//!     fn moments(&self) -> (f64, f64) {
//!         let quarter_turn = std::f64::consts::FRAC_PI_2;
//!         (self.scale * quarter_turn.sqrt(), self.scale.powi(2) * (2.0 - quarter_turn))
//!     }
//! }
//!
//! let median = Rayleigh::new(2.0)?.median();
//! assert!((median - 2.0 * 4f64.ln().sqrt()).abs() < 1e-14);
//! # Ok::<(), plausi_densities::ParameterError>(())
//! ```

pub use plausi_math::special::{self, Chance, LN_SQRT_2PI};
pub use plausi_math::{Formula, Real, piecewise};
pub use rand::{Rng, RngExt};

pub use crate::{Domain, End, ParameterError, Support, Tail, Univariate, distribution, formula, tails};

/// What a distribution states about itself, beside its formulas.
pub trait Definition: Univariate {
    /// Where the variate lies.
    const SUPPORT: Support;

    /// The mean and the variance.
    fn moments(&self) -> (f64, f64);

    /// One draw. The default inverts the distribution function.
    fn generate<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
        self.quantile(rng.sample(rand_distr::Open01))
    }

    /// The point at which a tail has this log probability, which is finite and at most `ln(1/2)`.
    /// The default, `None`, leaves it to a search.
    fn invert(&self, tail: Tail, log_probability: f64) -> Option<f64> {
        let _ = (tail, log_probability);
        None
    }

    /// The probability of a tail with mass on both sides of `x`, if that is cheaper than its log.
    #[inline(always)]
    fn plain_tail(&self, tail: Tail, x: f64) -> Option<f64> {
        let _ = (tail, x);
        None
    }

    /// The quantile of a probability strictly between zero and one, if it has a closed form.
    #[inline(always)]
    fn plain_quantile(&self, probability: f64) -> Option<f64> {
        let _ = probability;
        None
    }
}

/// The log of either tail. [`tails!`](crate::tails) implements it.
///
/// The arguments are the variate, then the parameters. Results count only for valid parameters and a
/// variate that has mass on both sides; a discrete variate has been rounded down.
pub trait Tails<const N: usize> {
    /// Whether the formula is cheap enough to compile for vector registers.
    const VECTORISED: bool;

    /// The value.
    fn value<R: Real>(arguments: [R; N], tail: Tail) -> R;

    /// The value, and its partial derivative in each argument.
    fn with_partials<R: Real>(arguments: [R; N], tail: Tail) -> (R, [R; N]);
}

/// Minus infinity in the lanes that are `outside`, and `value` in the rest.
#[inline(always)]
pub fn excluding<R: Real>(outside: R::Mask, value: R) -> R {
    R::select(outside, R::splat(f64::NEG_INFINITY), value)
}

/// `value` in the lanes that are `valid`, and NaN in the rest.
#[inline(always)]
pub fn requiring<R: Real>(valid: R::Mask, value: R) -> R {
    R::select(valid, value, R::splat(f64::NAN))
}

/// The lanes below zero.
#[inline(always)]
pub fn negative<R: Real>(x: R) -> R::Mask {
    x.less(R::splat(0.0))
}

/// The lanes that hold plus infinity.
#[inline(always)]
pub fn endless<R: Real>(x: R) -> R::Mask {
    x.equals(R::splat(f64::INFINITY))
}

/// The lanes that hold neither NaN nor one of 0, 1, 2, ...
#[inline(always)]
pub fn uncountable<R: Real>(x: R) -> R::Mask {
    negative(x) | R::splat(0.0).less((nearest_count(x) - x).abs()) | endless(x)
}

/// The whole number nearest to `x >= 0`.
#[inline(always)]
pub(crate) fn nearest_count<R: Real>(x: R) -> R {
    const NO_FRACTION: f64 = (1u64 << 52) as f64;
    R::select(x.less(R::splat(NO_FRACTION)), x + NO_FRACTION - NO_FRACTION, x)
}

/// Declares a distribution: `Name(parameter: TypeParameter in Domain, ...)`. See [`define`](crate::define).
#[macro_export]
macro_rules! distribution {
    ($(#[$meta:meta])* $name:ident($($field:ident: $type:ident in $domain:ident),+ $(,)?)) => {
        $(#[$meta])*
        pub struct $name<$($type = f64),+> {
            $($field: $type,)+
            prepared: <$name as $crate::plumbing::Formula<{ 1 + $crate::count!($($field)+) }>>::Prepared<f64>,
        }

        const _: () = {
            use $crate::plumbing::*;
            const N: usize = 1 + $crate::count!($($field)+);

            impl<$($type: Argument),+> $name<$($type),+> {
                /// Checks the arguments that are numbers. A model checks those that are expressions.
                #[inline]
                pub fn new($($field: $type),+) -> Result<Self, ParameterError> {
                    let prepared = checked::<$name, N>([None, $($field.numbers()),+])?;
                    Ok($name { $($field,)+ prepared })
                }
            }

            impl $name {
                $(
                    #[doc = concat!("The parameter `", stringify!($field), "`.")]
                    #[inline]
                    pub fn $field(&self) -> f64 {
                        self.$field
                    }
                )+

                /// The log density, and its derivatives in `x` and then in each parameter.
                #[inline]
                pub fn log_density_and_partials(&self, x: f64) -> (f64, [f64; N]) {
                    flat_outside(<Self as Formula<N>>::eval(self.arguments(x), self.prepared))
                }
            }

            impl Parametric<N> for $name {
                const PARAMETERS: &'static [(&'static str, Domain)] = &[$((stringify!($field), Domain::$domain)),+];

                #[inline]
                fn from_parameters(parameters: &[f64]) -> Option<Self> {
                    let &[$($field),+] = parameters else { return None };
                    Self::new($($field),+).ok()
                }

                #[inline(always)]
                fn arguments(&self, x: f64) -> [f64; N] {
                    [x, $(self.$field),+]
                }

                // Out of line, so that the kernels are compiled here and not in each user's crate.
                #[inline(never)]
                fn family() -> &'static dyn Family {
                    FamilyOf::<Self, N>::FAMILY
                }
            }

            impl Univariate for $name {
                #[inline]
                fn range(&self) -> Range {
                    range(self)
                }

                #[inline]
                fn log_density(&self, x: f64) -> f64 {
                    <Self as Formula<N>>::eval(self.arguments(x), self.prepared).0
                }

                fn partials(&self, x: f64) -> Vec<f64> {
                    self.log_density_and_partials(x).1.to_vec()
                }

                #[inline]
                fn log_tail(&self, tail: Tail, x: f64) -> f64 {
                    log_tail(self, tail, x)
                }

                #[inline]
                fn cdf(&self, x: f64) -> f64 {
                    plain_tail(self, Tail::Lower, x)
                }

                #[inline]
                fn survival(&self, x: f64) -> f64 {
                    plain_tail(self, Tail::Upper, x)
                }

                #[inline]
                fn quantile(&self, probability: f64) -> f64 {
                    quantile(self, probability)
                }

                fn log_tail_partials(&self, tail: Tail, x: f64) -> Vec<f64> {
                    log_tail_and_partials::<f64, Self, N>(self.arguments(x), tail).1.to_vec()
                }

                #[inline]
                fn mean(&self) -> f64 {
                    self.moments().0
                }

                #[inline]
                fn variance(&self) -> f64 {
                    self.moments().1
                }

                fn draw(&self, rng: &mut dyn Rng) -> f64 {
                    self.generate(rng)
                }

                fn inverse_log_tail(&self, tail: Tail, log_probability: f64) -> f64 {
                    inverse_log_tail(self, tail, log_probability)
                }

                fn log_densities(&self, values: &[f64], results: &mut [f64]) -> Result<(), LayoutError> {
                    log_densities(self, values, results)
                }
            }

            impl<$($type: Numbers),+> $name<$($type),+> {
                /// The log density of each of `values`, under its own element of each parameter that is a slice.
                ///
                /// # Errors
                /// If the lengths differ.
                pub fn pointwise(&self, values: &[f64], results: &mut [f64]) -> Result<(), LayoutError> {
                    evaluate(<$name>::family(), &[values, $(self.$field.elements()),+], results)
                }
            }

            impl Distribution<f64> for $name {
                #[inline]
                fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> f64 {
                    self.generate(rng)
                }
            }

            impl LogDensity for $name {
                fn dim(&self) -> usize {
                    1
                }

                fn value_and_gradient(&self, position: &[f64], gradient: &mut [f64]) -> Result<f64, DensityError> {
                    as_log_density(self.range(), position, gradient, |x| {
                        let (value, partials) = self.log_density_and_partials(x);
                        (value, partials[0])
                    })
                }

                fn start(&self) -> Option<Vec<f64>> {
                    Some(vec![self.median()])
                }
            }

            impl<$($type: Argument),+> Component for $name<$($type),+> {
                fn numeric(&self) -> Option<Box<dyn Univariate>> {
                    boxed::<$name, N>(&[$(scalar(&self.$field)?),+])
                }
            }

            impl<Target, $($type: Into<Target>),+> Describe<Target> for $name<$($type),+> {
                fn describe(self) -> Result<Description<Target>, ParameterError> {
                    Ok(Description::Univariate { family: <$name>::family(), parameters: vec![$(self.$field.into()),+] })
                }
            }

            impl<$($type: std::fmt::Debug),+> std::fmt::Debug for $name<$($type),+> {
                fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    formatter.debug_struct(stringify!($name))$(.field(stringify!($field), &self.$field))+.finish()
                }
            }

            impl<$($type: Clone),+> Clone for $name<$($type),+> {
                fn clone(&self) -> Self {
                    $name { $($field: self.$field.clone(),)+ prepared: self.prepared }
                }
            }

            impl<$($type: Copy),+> Copy for $name<$($type),+> {}

            impl<$($type: PartialEq),+> PartialEq for $name<$($type),+> {
                fn eq(&self, other: &Self) -> bool {
                    $(self.$field == other.$field)&&+
                }
            }
        };
    };
}

/// Implements [`Tails`](crate::define::Tails) over a number type `R`. See [`define`](crate::define).
///
/// - `tails!(Name, value [x, ...], tail => log)` differentiates with dual numbers, one lane at a time.
/// - `tails!(Name, partials [x, ...], tail => (log, [...]))` is for a closed form, and is vectorised.
#[macro_export]
macro_rules! tails {
    ($name:ident, value [$($argument:tt),+], $tail:ident => $body:expr) => {
        $crate::tails!(@both $name, { $crate::count!($($argument)+) }, false, arguments, $tail,
            { let [$($argument),+] = arguments; $body },
            $crate::plumbing::differentiate_tail::<R, Self, _>(arguments, $tail));
    };
    ($name:ident, partials [$($argument:tt),+], $tail:ident => $body:expr) => {
        $crate::tails!(@both $name, { $crate::count!($($argument)+) }, true, arguments, $tail,
            Self::with_partials(arguments, $tail).0,
            { let [$($argument),+] = arguments; $body });
    };
    (@both $name:ident, $count:tt, $vectorised:tt, $arguments:ident, $tail:ident, $value:expr, $both:expr) => {
        impl $crate::define::Tails<$count> for $name {
            const VECTORISED: bool = $vectorised;

            #[inline(always)]
            fn value<R: $crate::define::Real>($arguments: [R; $count], $tail: $crate::Tail) -> R {
                $value
            }

            #[inline(always)]
            fn with_partials<R: $crate::define::Real>($arguments: [R; $count], $tail: $crate::Tail) -> (R, [R; $count]) {
                $both
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! count {
    () => { 0 };
    ($first:tt $($rest:tt)*) => { 1 + $crate::count!($($rest)*) };
}
