//! The elementary functions, each with the rule for its derivative.

use crate::{Real, Unary, Vector};

macro_rules! unary {
    ($($type:ident, $name:literal, |$x:ident, $y:pat_param| $value:expr, $derivative:expr;)*) => {$(
        #[doc = concat!("[`Real::", $name, "`] as a [`Unary`].")]
        pub struct $type;

        impl Unary for $type {
            const NAME: &'static str = $name;

            #[inline(always)]
            fn value<V: Vector>($x: V) -> V {
                $value
            }

            #[inline(always)]
            #[allow(unused_variables)]
            fn derivative<R: Real>($x: R, $y: R) -> R {
                $derivative
            }
        }
    )*};
}

// Every `Vector` overrides the first five methods, so their values do not recurse.
unary! {
    Sqrt, "sqrt", |x, y| x.sqrt(), R::splat(0.5) / y;
    Exp, "exp", |x, y| x.exp(), y;
    ExpM1, "exp_m1", |x, _| x.exp_m1(), x.exp();
    Ln, "ln", |x, _| x.ln(), x.recip();
    Ln1p, "ln_1p", |x, _| x.ln_1p(), (x + 1.0).recip();
    Softplus, "softplus", |x, _| x.at_least(V::splat(0.0)) + (-x.abs()).exp().ln_1p(), x.sigmoid();
    Sigmoid, "sigmoid", |x, y| {
        let small = (-x.abs()).exp();
        V::select(x.less(V::splat(0.0)), small, V::splat(1.0)) / (small + 1.0)
    }, y * (-x).sigmoid();
    Tanh, "tanh", |x, _| {
        let shrunk = (x.abs() * -2.0).exp_m1();
        let size = -shrunk / (shrunk + 2.0);
        V::select(x.less(V::splat(0.0)), -size, size)
    }, (x * 2.0).sigmoid() * (x * -2.0).sigmoid() * 4.0;
}
