//! The statements that a model is made of.

use std::cell::RefCell;
use std::panic::Location;
use std::sync::OnceLock;

use nalgebra::{DMatrix, DVector};
use plausi_autodiff::{Expr, Graph, Handle};
use plausi_core::{Constraint, Role, Shape, Variable};
use plausi_densities::Describe;
use plausi_math::Argument;
use rustc_hash::FxHashMap;

use crate::error::{Fault, invalid};
use crate::law::{self, Law, Likelihood, check};
use crate::prior::Resolved;
use crate::recorded::{Observation, Parameter, Recorded, Source, Statement, Statements};
use crate::{IntoPrior, ModelError, Prior};

/// Collects a model's statements inside [`Model::build`](crate::Model::build).
///
/// No method returns an error. The first fault is kept, and `build` returns it.
pub struct Builder(RefCell<State>);

#[derive(Default)]
struct State {
    statements: Statements,
    /// Every name, with the observation that single numbers under it are added to.
    names: FxHashMap<String, Option<usize>>,
    likelihood: Vec<Expr>,
    pointwise: Vec<Vec<Expr>>,
    error: Option<ModelError>,
}

/// What [`Builder::observe`] takes as data: a number, a slice, a vector or a matrix.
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

impl Builder {
    /// A parameter with this prior. The prior's support sets its constraint, and the prior's arguments
    /// its shape.
    #[track_caller]
    pub fn param(&self, name: &str, prior: impl IntoPrior) -> Expr {
        self.parameter(name, None, prior.into_prior(), Location::caller())
    }

    /// A vector of parameters, or with `(rows, columns)` a matrix. Under a distribution of vectors, such as
    /// `MvNormal` or `Dirichlet`, it is a matrix with that many rows, each a draw.
    #[track_caller]
    pub fn params(&self, name: &str, shape: impl Into<Shape>, prior: impl IntoPrior) -> Expr {
        self.parameter(name, Some(shape.into()), prior.into_prior(), Location::caller())
    }

    /// Data under a name, which error messages then use. A matrix times a vector is a linear predictor.
    #[track_caller]
    pub fn data(&self, name: &str, values: impl Argument) -> Expr {
        Expr::data(name, values)
    }

    /// States that `values` were drawn from a distribution. Each element is one observation, or under a
    /// distribution of vectors each row. A loop may observe single numbers again and again under one name.
    #[track_caller]
    pub fn observe(&self, name: &str, values: impl Observed, distribution: impl Likelihood) {
        self.observation(
            name,
            values.record(name),
            None,
            distribution.law().0.map_err(Fault::from),
            Location::caller(),
        );
    }

    /// Like [`observe`](Builder::observe), with each observation's log likelihood times a weight of zero
    /// or more. A weight of two counts as seeing it twice.
    #[track_caller]
    pub fn observe_weighted(
        &self,
        name: &str,
        values: impl Observed,
        weights: impl Into<Expr>,
        distribution: impl Likelihood,
    ) {
        let (values, law) = (values.record(name), distribution.law().0.map_err(Fault::from));
        self.observation(name, values, Some(weights.into()), law, Location::caller());
    }

    /// Reports a function of the parameters under this name, beside them. Returns it.
    #[track_caller]
    pub fn derive(&self, name: &str, value: impl Into<Expr>) -> Expr {
        let value = value.into().named(name);
        if self.claim(name, Location::caller()) {
            self.0.borrow_mut().statements.derived.push((name.to_owned(), value.handle()));
        }
        value
    }

    /// Adds a term to the log likelihood. Each element counts as one observation.
    #[track_caller]
    pub fn add_log_likelihood(&self, name: &str, term: impl Into<Expr>) {
        let term = term.into();
        let statement =
            Statement { value: term.handle(), law: None, log_density: term.handle(), at: Location::caller() };
        self.append(name, statement, Some([term, term]));
    }

    /// Adds the elements of a term to the log prior. Maximum likelihood ignores it.
    #[track_caller]
    pub fn add_log_prior(&self, name: &str, term: impl Into<Expr>) {
        let (term, at) = (term.into().handle(), Location::caller());
        if self.claim(name, at) {
            let statements = vec![Statement { value: term, law: None, log_density: term, at }];
            self.0.borrow_mut().statements.penalties.push(Observation { name: name.to_owned(), statements });
        }
    }

    /// The log density of each observation in `value`, without adding it to the model.
    #[track_caller]
    pub fn log_density(&self, value: impl Into<Expr>, distribution: impl Describe<Expr>) -> Expr {
        let (value, description) = (value.into(), distribution.describe());
        let result = self.checked("log_density", value.shape(), 0, Location::caller(), || {
            let law = Law::Independent(description?);
            check::statement(&law, value)?;
            Ok(law.log_density(value)?[0])
        });
        result.unwrap_or(value)
    }

    /// Runs one statement, unless the model has already failed, and keeps its fault. `first` is the row of a
    /// single number among those of its name.
    fn checked<T>(
        &self,
        name: &str,
        shape: Shape,
        first: usize,
        at: Source,
        work: impl FnOnce() -> Result<T, Fault>,
    ) -> Option<T> {
        if self.0.borrow().error.is_some() || !Expr::is_recording_sound() {
            return None;
        }
        let fault = match work() {
            Ok(result) => return Some(result),
            // What follows from a faulty expression is noise; the expression's own error is the one to report.
            Err(_) if !Expr::is_recording_sound() => return None,
            Err(fault) => fault,
        };
        let name = if first > 0 { format!("{name}[{first}]") } else { name.to_owned() };
        self.0.borrow_mut().error = Some(match fault {
            Fault::Distribution(cause) => ModelError::Distribution { name, cause, at },
            Fault::Invalid(reason) => ModelError::Invalid { name, reason, at },
            Fault::OutsideSupport { element, value, requirement } => ModelError::OutsideSupport {
                element: shape.element_name(&name, element),
                value,
                requirement,
                at,
            },
        });
        None
    }

    fn claim(&self, name: &str, at: Source) -> bool {
        let state = &mut *self.0.borrow_mut();
        let fresh = state.names.insert(name.to_owned(), None).is_none();
        if !fresh && Expr::is_recording_sound() {
            state.error.get_or_insert(ModelError::DuplicateName { name: name.to_owned(), at });
        }
        fresh
    }

    fn parameter(&self, name: &str, asked: Option<Shape>, prior: Prior, at: Source) -> Expr {
        // After a fault the closure runs on, so it still gets something of the shape that it expects.
        let stand_in = || Expr::input(asked.unwrap_or(Shape::Scalar));
        let Some(prior) = self.checked(name, Shape::Scalar, 0, at, || prior.resolve(asked)) else {
            return stand_in();
        };
        match (prior.constraint, prior.shape) {
            (
                Constraint::Simplex
                | Constraint::Ordered
                | Constraint::PositiveOrdered
                | Constraint::SumToZero,
                Shape::Matrix(rows, columns),
            ) => {
                // Each row is a variable of its own, with its own row of any matrix argument.
                self.claim(name, at);
                let declare = |row: usize| {
                    let pick = &mut |argument: &Expr| {
                        if argument.shape() == prior.shape { argument.row(row) } else { *argument }
                    };
                    let description =
                        prior.description.as_ref().map(|description| law::convert(description, pick));
                    self.declare(
                        &format!("{name}[{row}]"),
                        Resolved { description, shape: columns.into(), ..prior },
                        at,
                    )
                };
                (0..rows)
                    .map(declare)
                    .collect::<Option<Vec<_>>>()
                    .map_or_else(stand_in, |rows| Expr::from_rows(rows).named(name))
            }
            _ => self.declare(name, prior, at).unwrap_or_else(stand_in),
        }
    }

    fn declare(&self, name: &str, prior: Resolved, at: Source) -> Option<Expr> {
        let Resolved { constraint, shape, restricted, .. } = prior;
        self.claim(name, at);
        let (value, statement) = self.checked(name, shape, 0, at, || {
            if !constraint.fits(shape) {
                return invalid(format!("{shape} is not among {}", constraint.map(|_| "its bound")));
            }
            let value = Expr::input(shape).named(name);
            let Some(description) = &prior.description else { return Ok((value, None)) };
            let law = Law::Independent(description.clone());
            check::statement(&law, value)?;
            let log_density = law::log_density_inside(description, value)?;
            let log_density =
                prior.log_mass()?.map_or(log_density, |mass| log_density - mass / shape.size() as f64);
            let law = Some(law.convert(&mut |argument| argument.handle()));
            Ok((value, Some(Statement { value: value.handle(), law, log_density: log_density.handle(), at })))
        })?;

        let one_number = |bound: Expr| {
            bound.inspect(|all| all.first().copied().filter(|x| all.iter().all(|y| x == y))).flatten()
        };
        let arguments = prior.description.as_ref().map(law::arguments).unwrap_or_default();
        let parameters = &mut self.0.borrow_mut().statements.parameters;
        let (coordinate, input) =
            parameters.last().map_or((0, 0), |last| (last.coordinates.end, last.inputs.end));
        parameters.push(Parameter {
            variable: Variable {
                name: name.to_owned(),
                shape,
                role: Role::Parameter(constraint.map(one_number)),
            },
            constraint: constraint.map(Expr::handle),
            coordinates: coordinate..coordinate + constraint.free_size(shape),
            inputs: input..input + shape.size(),
            prior: statement,
            restricted,
            hierarchical: !arguments.into_iter().all(Expr::is_constant),
            at,
        });
        Some(value)
    }

    fn observation(
        &self,
        name: &str,
        values: Option<Expr>,
        weights: Option<Expr>,
        law: Result<Law<Expr>, Fault>,
        at: Source,
    ) {
        let state = self.0.borrow();
        let earlier =
            state.names.get(name).copied().flatten().map_or(0, |index| state.pointwise[index].len());
        drop(state);
        let recorded = self.checked(name, values.map_or(Shape::Scalar, Expr::shape), earlier, at, || {
            let law = law?;
            let Some(value) = values else {
                let unknown = Expr::from(0.0).filled(law.natural_shape());
                return Ok((law, unknown, None));
            };
            if !value.is_constant() {
                return invalid("what is observed must be data; for a function of parameters use `log_density` and `add_log_likelihood`");
            }
            check::statement(&law, value)?;
            let [pointwise, total] = law.log_density(value)?;
            let Some(weights) = weights else { return Ok((law, value, Some([pointwise, total]))) };
            check::weights(&law, weights, pointwise)?;
            Ok((law, value, Some([pointwise.weighted(weights); 2])))
        });
        let Some((law, value, terms)) = recorded else { return };
        let log_density = terms.map_or_else(|| Expr::from([0.0; 0]), |[pointwise, _]| pointwise).handle();
        let law = Some(law.convert(&mut |argument| argument.handle()));
        self.append(name, Statement { value: value.handle(), law, log_density, at }, terms);
    }

    /// `terms` are the log likelihood of each row, and anything with the same sum.
    fn append(&self, name: &str, statement: Statement, terms: Option<[Expr; 2]>) {
        let single = statement.value.shape() == Shape::Scalar;
        let open = self.0.borrow().names.get(name).copied().flatten().filter(|_| single);
        if open.is_none() && !self.claim(name, statement.at) {
            return;
        }
        let state = &mut *self.0.borrow_mut();
        let index = open.unwrap_or_else(|| {
            state.names.insert(name.to_owned(), single.then_some(state.pointwise.len()));
            state.statements.observations.push(Observation { name: name.to_owned(), statements: Vec::new() });
            state.pointwise.push(Vec::new());
            state.pointwise.len() - 1
        });
        state.statements.observations[index].statements.push(statement);
        if let Some([pointwise, total]) = terms {
            state.pointwise[index].push(pointwise);
            state.likelihood.push(total);
        }
    }
}

/// Runs the user's closure.
pub(crate) fn record(statements: impl FnOnce(&Builder)) -> Result<Recorded, ModelError> {
    let builder = Builder(RefCell::default());
    let recording = Graph::record(|| {
        statements(&builder);
        let state = builder.0.borrow();
        let pointwise: Vec<Handle> =
            state.pointwise.iter().map(|rows| Expr::concatenate(rows).handle()).collect();
        (Expr::concatenate(&state.likelihood).handle(), pointwise)
    });
    let State { statements, error, .. } = builder.0.into_inner();
    // A statement's fault is only kept while the expressions are sound, so it came first.
    let (graph, (log_likelihood, pointwise)) = error.map_or(recording.map_err(ModelError::from), Err)?;
    let declared = statements.parameters.last().map_or(0, |parameter| parameter.inputs.end);
    plausi_core::LayoutError::check_length(
        "the list of inputs (use `param`, not `Expr::input`)",
        declared,
        graph.inputs(),
    )?;
    let (optimised_likelihood, optimised_pointwise) = (OnceLock::new(), OnceLock::new());
    let recorded =
        Recorded { graph, statements, log_likelihood, pointwise, optimised_likelihood, optimised_pointwise };
    check::flat_parameters_are_used(&recorded)?;
    Ok(recorded)
}
