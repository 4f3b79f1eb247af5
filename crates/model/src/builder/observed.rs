//! What can be observed.

use nalgebra::{DMatrix, DVector};
use plausi_autodiff::Expr;

/// What [`Builder::observe`](crate::Builder::observe) takes as data: a number, a slice, a vector or a matrix.
///
/// `None` stands for outcomes that are not known, so that one function can build a model both for fitting
/// and for [`predict`](crate::Model::predict). They add nothing to the likelihood.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be observed",
    note = "data are `f64`, counts and categories too"
)]
pub trait Observed {
    /// The data as a constant of the current model, if there are any.
    #[track_caller]
    fn record(self, name: &str) -> Option<Expr>;
}

macro_rules! observed {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> Observed for $type {
            fn record(self, name: &str) -> Option<Expr> {
                Some(Expr::data(name, self))
            }
        }
    )*};
}

observed!([] f64, [] &f64, [] &[f64], [const N: usize] [f64; N], [const N: usize] &[f64; N], [] Vec<f64>, [] &Vec<f64>,
    [] DVector<f64>, [] &DVector<f64>, [] DMatrix<f64>, [] &DMatrix<f64>);

impl Observed for Expr {
    fn record(self, _: &str) -> Option<Expr> {
        Some(self)
    }
}

impl<T: Observed> Observed for Option<T> {
    fn record(self, name: &str) -> Option<Expr> {
        self?.record(name)
    }
}
