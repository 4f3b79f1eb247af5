//! The parameter type that argmin's solvers work on.

use std::ops::{Deref, DerefMut};

use argmin_math::{
    ArgminAdd, ArgminDot, ArgminL1Norm, ArgminL2Norm, ArgminMinMax, ArgminMul, ArgminSignum, ArgminSub,
    ArgminZeroLike,
};

/// An unconstrained position or a gradient, with the arithmetic that argmin's solvers ask for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vector(pub Vec<f64>);

impl Vector {
    fn map(&self, function: impl Fn(f64) -> f64) -> Vector {
        Vector(self.iter().map(|&x| function(x)).collect())
    }

    fn zip(&self, other: &Vector, function: impl Fn(f64, f64) -> f64) -> Vector {
        Vector(self.iter().zip(other.iter()).map(|(&x, &y)| function(x, y)).collect())
    }
}

impl Deref for Vector {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl DerefMut for Vector {
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.0
    }
}

macro_rules! elementwise {
    ($($name:ident $method:ident $operator:tt),*) => {$(
        impl $name<Vector, Vector> for Vector {
            fn $method(&self, other: &Vector) -> Vector {
                self.zip(other, |x, y| x $operator y)
            }
        }

        impl $name<f64, Vector> for Vector {
            fn $method(&self, other: &f64) -> Vector {
                self.map(|x| x $operator other)
            }
        }

        impl $name<Vector, Vector> for f64 {
            fn $method(&self, other: &Vector) -> Vector {
                other.map(|y| self $operator y)
            }
        }
    )*};
}

elementwise!(ArgminAdd add +, ArgminSub sub -, ArgminMul mul *);

impl ArgminDot<Vector, f64> for Vector {
    fn dot(&self, other: &Vector) -> f64 {
        self.iter().zip(other.iter()).map(|(x, y)| x * y).sum()
    }
}

impl ArgminL1Norm<f64> for Vector {
    fn l1_norm(&self) -> f64 {
        self.iter().map(|x| x.abs()).sum()
    }
}

impl ArgminL2Norm<f64> for Vector {
    fn l2_norm(&self) -> f64 {
        self.dot(self).sqrt()
    }
}

impl ArgminZeroLike for Vector {
    fn zero_like(&self) -> Vector {
        self.map(|_| 0.0)
    }
}

impl ArgminSignum for Vector {
    fn signum(self) -> Vector {
        self.map(f64::signum)
    }
}

impl ArgminMinMax for Vector {
    fn min(x: &Vector, y: &Vector) -> Vector {
        x.zip(y, f64::min)
    }

    fn max(x: &Vector, y: &Vector) -> Vector {
        x.zip(y, f64::max)
    }
}

/// A symmetric matrix, as its columns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix(pub Vec<Vector>);

impl ArgminDot<Vector, Vector> for Matrix {
    fn dot(&self, other: &Vector) -> Vector {
        Vector(self.0.iter().map(|column| column.dot(other)).collect())
    }
}
