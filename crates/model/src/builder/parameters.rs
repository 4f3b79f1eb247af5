//! Declaring parameters.

use std::panic::Location;

use plausi_autodiff::Expr;
use plausi_core::{Constraint, Role, Shape, Variable};

use super::{Builder, Claim};
use crate::error::invalid;
use crate::law::{self, Law};
use crate::prior::Resolved;
use crate::recorded::{Parameter, Source, Statement};
use crate::{IntoPrior, Prior, check};

impl Builder {
    /// A parameter with this prior. The prior's support sets its constraint, and the prior's arguments
    /// its shape.
    #[track_caller]
    pub fn param(&self, name: &str, prior: impl IntoPrior) -> Expr {
        self.parameter(name, None, prior.into_prior(), Location::caller())
    }

    /// A vector of parameters, or with `(rows, columns)` a matrix. Under a distribution of vectors, such as
    /// `MvNormal` or `Dirichlet`, it is a matrix with that many rows, each a draw.
    ///
    /// A constraint on vectors, such as `ordered`, holds for each row of a matrix. Each row is then reported
    /// as a variable of its own: `name[0]`, `name[1]` and so on.
    #[track_caller]
    pub fn params(&self, name: &str, shape: impl Into<Shape>, prior: impl IntoPrior) -> Expr {
        self.parameter(name, Some(shape.into()), prior.into_prior(), Location::caller())
    }

    fn parameter(&self, name: &str, asked: Option<Shape>, prior: Prior, at: Source) -> Expr {
        use Constraint::{Ordered, PositiveOrdered, Simplex, SumToZero};
        let shape = prior.shape(asked);
        let declared = self.checked(name, shape, 0, at, || prior.resolve(shape)).and_then(|prior| {
            let (Simplex | Ordered | PositiveOrdered | SumToZero, Shape::Matrix(rows, _)) =
                (prior.constraint, shape)
            else {
                return self.declare(name, prior, at);
            };
            self.claim(name, Claim::Nothing, at);
            let declare = |row: usize| self.declare(&format!("{name}[{row}]"), prior.row(row), at);
            Some(
                Expr::from_rows((0..rows).map(declare).collect::<Option<Vec<_>>>()?)
                    .reshape(shape)
                    .named(name),
            )
        });
        // After a fault the closure runs on, so it still gets something of the shape that it expects.
        declared.unwrap_or_else(|| Expr::input(shape))
    }

    fn declare(&self, name: &str, prior: Resolved, at: Source) -> Option<Expr> {
        let Resolved { constraint, shape, restricted, .. } = prior;
        self.claim(name, Claim::Nothing, at);
        let (value, bounds, statement) = self.checked(name, shape, 0, at, || {
            if !constraint.fits(shape) {
                return invalid(format!("{shape} is not among {}", constraint.map(|_| "its bound")));
            }
            let (value, bounds) = (Expr::input(shape).named(name), constraint.map(Expr::handle));
            let Some(description) = &prior.description else { return Ok((value, bounds, None)) };
            let log_density = law::log_density_inside(description, value)?;
            let log_density =
                prior.log_mass()?.map_or(log_density, |mass| log_density - mass / shape.size().max(1) as f64);
            let law = Law::Independent(description.clone());
            check::structure(&law)?;
            Ok((value, bounds, Some(Statement::new(value, Some(&law), Some(log_density), at))))
        })?;

        let one_number = |bound: Expr| {
            bound.inspect(|all| all.first().copied().filter(|x| all.iter().all(|y| x == y))).flatten()
        };
        let arguments = prior.description.as_ref().map(law::arguments).unwrap_or_default();
        let parameters = &mut self.state.borrow_mut().statements.parameters;
        let (coordinate, input) =
            parameters.last().map_or((0, 0), |last| (last.coordinates.end, last.inputs.end));
        parameters.push(Parameter {
            variable: Variable {
                name: name.to_owned(),
                shape,
                role: Role::Parameter(constraint.map(one_number)),
            },
            constraint: bounds,
            coordinates: coordinate..coordinate + constraint.free_size(shape),
            inputs: input..input + shape.size(),
            prior: statement,
            restricted,
            hierarchical: !arguments.into_iter().all(Expr::is_constant),
            at,
        });
        Some(value)
    }
}
