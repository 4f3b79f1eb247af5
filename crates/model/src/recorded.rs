//! A model as it was stated.
//!
//! The graph's inputs are the parameters' *constrained* values. Constraints, Jacobians and centring are
//! spliced in front later, so the likelihood is optimised once for every target, and simulation and
//! error messages can work in the user's terms.

use std::ops::Range;
use std::panic::Location;
use std::sync::OnceLock;

use plausi_autodiff::{Expr, Function, Graph, Handle, Objective, Replay};
use plausi_core::{Constraint, Variable};
use plausi_densities::Description;

use crate::law::Law;

pub(crate) type Source = &'static Location<'static>;

pub(crate) struct Recorded {
    pub(crate) graph: Graph,
    pub(crate) statements: Statements,
    /// The sum of all observations' terms.
    pub(crate) log_likelihood: Handle,
    /// For each observation, the log likelihood of its rows.
    pub(crate) pointwise: Vec<Handle>,
    pub(crate) optimised_likelihood: OnceLock<Objective>,
    pub(crate) optimised_pointwise: OnceLock<Vec<Function>>,
}

#[derive(Default)]
pub(crate) struct Statements {
    pub(crate) parameters: Vec<Parameter>,
    /// Added terms of the prior.
    pub(crate) penalties: Vec<Observation>,
    pub(crate) observations: Vec<Observation>,
    pub(crate) derived: Vec<(String, Handle)>,
}

pub(crate) struct Parameter {
    pub(crate) variable: Variable,
    pub(crate) constraint: Constraint<Handle>,
    /// Its coordinates in the position.
    pub(crate) coordinates: Range<usize>,
    /// Its inputs in the recorded graph.
    pub(crate) inputs: Range<usize>,
    /// `None` for a flat prior.
    pub(crate) prior: Option<Statement>,
    /// Whether the constraint is narrower than the prior's own support.
    pub(crate) restricted: bool,
    /// Whether any argument of the prior depends on other parameters.
    pub(crate) hierarchical: bool,
    pub(crate) at: Source,
}

/// One call of `observe`, or many for single numbers under one name.
pub(crate) struct Observation {
    pub(crate) name: String,
    pub(crate) statements: Vec<Statement>,
}

/// `value ~ law`, or a bare term.
pub(crate) struct Statement {
    pub(crate) value: Handle,
    pub(crate) law: Option<Law<Handle>>,
    /// One element per row.
    pub(crate) log_density: Handle,
    pub(crate) at: Source,
}

impl Parameter {
    pub(crate) fn description(&self) -> Option<&Description<Handle>> {
        match self.prior.as_ref()?.law.as_ref()? {
            Law::Independent(description) => Some(description),
            Law::Markov { .. } => None,
        }
    }
}

impl Recorded {
    pub(crate) fn dim(&self) -> usize {
        self.statements.parameters.last().map_or(0, |parameter| parameter.coordinates.end)
    }

    /// Makes the parameters' values the inputs of the current recording.
    pub(crate) fn replay(&self) -> Replay<'_> {
        let mut replay = Replay::new(&self.graph);
        for parameter in &self.statements.parameters {
            replay.bind(parameter.inputs.start, Expr::input(parameter.inputs.len()));
        }
        replay
    }

    pub(crate) fn rows(&self) -> usize {
        self.pointwise.iter().map(|handle| handle.shape().size()).sum()
    }

    pub(crate) fn derived_variables(&self) -> impl Iterator<Item = Variable> {
        self.statements.derived.iter().map(|(name, handle)| Variable::new(name, handle.shape()).derived())
    }
}
