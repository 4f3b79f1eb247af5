//! The discrete states that a mixture or a hidden Markov model summed out.

use nalgebra::DMatrix;
use plausi_autodiff::{Expr, Function, Graph, Objective};
use plausi_core::{Draws, LayoutError, LogDensity, Target};
use plausi_densities::Description;

use crate::explain::explain;
use crate::law::{self, Law};
use crate::simulate::columns_for;
use crate::{Model, ModelError};

/// The log weights of the states, as a function of the parameters' values.
struct Evidence {
    /// For each row and state its log weight; then for a chain, the log initial and transition probabilities.
    function: Function,
    rows: usize,
    states: usize,
    is_chain: bool,
}

impl Evidence {
    fn at(&self, values: &[f64]) -> Result<Vec<f64>, ModelError> {
        let mut weights = Vec::new();
        self.function.evaluate(values, &mut weights)?;
        Ok(weights)
    }
}

/// The best path through the weights of an [`Evidence`], and its log weight.
fn viterbi(mut weights: Vec<f64>, rows: usize, states: usize) -> (Vec<usize>, f64) {
    if rows == 0 {
        return (Vec::new(), 0.0);
    }
    // A mixture is a chain in which every move is free.
    weights.resize((rows + 1 + states) * states, 0.0);
    let (emissions, chain) = weights.split_at(rows * states);
    let (initial, transitions) = chain.split_at(states);
    let best = |score: &dyn Fn(usize) -> f64| {
        (0..states).rev().max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or(0)
    };

    let mut scores: Vec<f64> = (0..states).map(|state| initial[state] + emissions[state * rows]).collect();
    let mut predecessors = Vec::with_capacity(rows * states);
    for row in 1..rows {
        let step = |to: usize| {
            let score = |from: usize| scores[from] + transitions[from + to * states];
            let from = best(&score);
            predecessors.push(from);
            score(from) + emissions[row + to * rows]
        };
        scores = (0..states).map(step).collect();
    }
    let mut path = vec![best(&|state| scores[state])];
    let log_weight = if weights.iter().any(|weight| weight.is_nan()) { f64::NAN } else { scores[path[0]] };
    for step in predecessors.chunks(states).rev() {
        path.push(step[path[path.len() - 1]]);
    }
    path.reverse();
    (path, log_weight)
}

impl Model {
    /// For each observation (row) under `name`, the probability of each component or hidden state (column)
    /// given all the data, averaged over any engine's `draws`. Parameters are matched by name, so the model
    /// may be built on new data.
    pub fn state_probabilities(&self, name: &str, draws: &Draws) -> Result<DMatrix<f64>, ModelError> {
        let evidence = self.evidence(name)?;
        let (rows, states) = (evidence.rows, evidence.states);
        // A state's probability is the derivative of the log likelihood in that state's log weight.
        let (graph, total) = Graph::record(|| {
            let weights = Expr::input((rows, states));
            match evidence.is_chain {
                true => Expr::markov_forward(Expr::input(states), Expr::input((states, states)), weights)
                    .row(rows - 1),
                false => weights,
            }
            .log_sum_exp()
            .handle()
        })?;
        let (objective, mut sum) = (Objective::optimised(&graph, total)?, DMatrix::zeros(rows, states));
        let mut gradient = vec![0.0; objective.inputs()];
        for values in self.parameters_in(draws)? {
            let log_likelihood = objective.value_and_gradient(&evidence.at(&values)?, &mut gradient)?;
            self.check_possible(log_likelihood, &values)?;
            sum.iter_mut().zip(&gradient).for_each(|(sum, probability)| *sum += probability);
        }
        Ok(sum / draws.len() as f64)
    }

    /// The most probable sequence of states under `name` at one unconstrained position, such as a fit's, by
    /// Viterbi's algorithm (1967). For a mixture it is each row's most probable component.
    pub fn most_likely_states(&self, name: &str, position: &[f64]) -> Result<Vec<usize>, ModelError> {
        LayoutError::check_length("the position", self.dim(), position.len())?;
        let (evidence, mut values) = (self.evidence(name)?, Vec::new());
        self.constrain(position, &mut values)?;
        values.truncate(self.recorded().graph.inputs());
        let (path, log_weight) = viterbi(evidence.at(&values)?, evidence.rows, evidence.states);
        self.check_possible(log_weight, &values).map(|()| path)
    }

    /// The values of all parameters, draw by draw.
    fn parameters_in(&self, draws: &Draws) -> Result<impl Iterator<Item = Vec<f64>>, ModelError> {
        if draws.is_empty() {
            return Err(ModelError::Mismatch("there are none".into()));
        }
        let mut columns = Vec::new();
        for parameter in &self.recorded().statements.parameters {
            let lacking =
                || ModelError::Mismatch(format!("they lack `{}`, or part of it", parameter.variable.name));
            columns.extend(
                columns_for(parameter, draws)?.into_iter().collect::<Option<Vec<_>>>().ok_or_else(lacking)?,
            );
        }
        Ok((0..draws.len()).map(move |draw| columns.iter().map(|column| column[draw]).collect()))
    }

    fn check_possible(&self, log_likelihood: f64, values: &[f64]) -> Result<(), ModelError> {
        let reason = || {
            explain(self.recorded(), values, Target::Likelihood)
                .unwrap_or_else(|| "the likelihood is not finite".into())
        };
        if log_likelihood.is_finite() { Ok(()) } else { Err(ModelError::Mismatch(reason())) }
    }

    fn evidence(&self, name: &str) -> Result<Evidence, ModelError> {
        let (recorded, missing) = (self.recorded(), || ModelError::NoStates(name.to_owned()));
        let observation = recorded
            .statements
            .observations
            .iter()
            .find(|observation| observation.name == name)
            .ok_or_else(missing)?;
        let (graph, found) = Graph::record(|| {
            let (mut replay, mut chain, mut columns) =
                (recorded.replay(), Vec::new(), Vec::<Vec<Expr>>::new());
            for statement in &observation.statements {
                let value = statement.log_density.map(|_| replay.get(statement.value))?;
                let own = match statement.law.as_ref()?.convert(&mut |&handle| replay.get(handle)) {
                    Law::Independent(Description::Mixture { weights, components }) => {
                        law::weighted_components(&weights, &components, |component| {
                            law::log_density(component, value)
                        })
                        .ok()?
                    }
                    Law::Markov { initial, transitions, emissions } if observation.statements.len() == 1 => {
                        chain = vec![initial.ln(), transitions.ln()];
                        law::columns(law::log_emissions(&emissions, value).ok()?)
                    }
                    _ => return None,
                };
                columns.resize(
                    if columns.is_empty() || columns.len() == own.len() { own.len() } else { return None },
                    Vec::new(),
                );
                columns.iter_mut().zip(own).for_each(|(column, piece)| column.push(piece));
            }
            let weights = Expr::from_columns(columns.into_iter().map(Expr::concatenate));
            Some((
                weights.shape().extents(),
                !chain.is_empty(),
                Expr::concatenate([weights].into_iter().chain(chain)).handle(),
            ))
        })?;
        let ((rows, states), is_chain, output) = found.ok_or_else(missing)?;
        Ok(Evidence { function: Function::new(&graph, output)?, rows, states, is_chain })
    }
}
