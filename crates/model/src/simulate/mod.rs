//! Running a model forwards: draws from the prior, and from the posterior predictive.

mod draw;

use plausi_autodiff::Interpreter;
use plausi_core::{Constraint, Draws, Seed, Shape, Stream, Variable};

use crate::array::Array;
use crate::recorded::{Parameter, Statement};
use crate::{Model, ModelError};

/// The most numbers that one simulation returns: 16 GB.
const MOST_VALUES: usize = 1 << 31;

/// Tries at a restricted prior before giving up.
const MOST_TRIES: usize = 10_000;

/// For each element of a parameter, its column among the given draws.
pub(crate) type Given<'a> = Vec<Option<&'a [f64]>>;

impl Model {
    /// Draws every parameter from its prior, and then every observation given those. The result holds the
    /// parameters, the derived quantities and the simulated observations.
    ///
    /// Flat priors and `add_log_prior` cannot be simulated.
    pub fn simulate(&self, count: usize, seed: impl Into<Seed>) -> Result<Draws, ModelError> {
        let parameters = &self.recorded().statements.parameters;
        self.run_forwards(
            &parameters.iter().map(|parameter| vec![None; parameter.inputs.len()]).collect::<Vec<_>>(),
            1,
            count,
            seed.into(),
        )
    }

    /// Simulates every observation once for each of any engine's `draws`, matching parameters by name. The
    /// result holds the parameters, the derived quantities and the simulated observations.
    ///
    /// To predict for new rows, build the same model on them, observing `None` or any valid numbers. A
    /// parameter that the draws lack comes from its prior, and so do new groups at the end of a hierarchical
    /// one. Data used as predictors, such as the past of a series, stay as they are.
    pub fn predict(&self, draws: &Draws, seed: impl Into<Seed>) -> Result<Draws, ModelError> {
        let parameters = &self.recorded().statements.parameters;
        let given: Vec<Given> =
            parameters.iter().map(|parameter| columns_for(parameter, draws)).collect::<Result<_, _>>()?;
        if !parameters.is_empty() && given.iter().flatten().all(Option::is_none) {
            return Err(ModelError::Mismatch("they hold none of its parameters".into()));
        }
        self.run_forwards(&given, draws.chains(), draws.len(), seed.into())
    }

    fn run_forwards(
        &self,
        given: &[Given],
        chains: usize,
        count: usize,
        seed: Seed,
    ) -> Result<Draws, ModelError> {
        let (recorded, statements) = (self.recorded(), &self.recorded().statements);
        if let Some(penalty) =
            statements.penalties.first().filter(|_| given.iter().flatten().any(Option::is_none))
        {
            return Err(cannot(&penalty.name, "a term added to the prior has no way to draw from it"));
        }
        let observations = statements
            .observations
            .iter()
            .filter(|observation| observation.statements.iter().all(|statement| statement.law.is_some()));
        let mut variables: Vec<Variable> = plausi_core::LogDensity::variables(self);
        variables.extend(observations.clone().map(|observation| match &observation.statements[..] {
            [only] => Variable::new(&observation.name, only.value.shape()).derived(),
            several => Variable::vector(&observation.name, several.len()).derived(),
        }));
        let width: usize = variables.iter().map(|variable| variable.shape.size()).sum();
        if width.max(1).saturating_mul(count) > MOST_VALUES {
            return Err(cannot(
                "the model",
                format!(
                    "{count} draws of {width} numbers are more than {MOST_VALUES}; ask for fewer at a time"
                ),
            ));
        }

        let (mut columns, mut interpreter) =
            (vec![Vec::with_capacity(count); width], Interpreter::new(&recorded.graph));
        for index in 0..count {
            let (rng, mut values) = (&mut seed.stream(&[index as u64]), Vec::with_capacity(width));
            interpreter.forget();
            for (parameter, given) in statements.parameters.iter().zip(given) {
                let drawn = if given.contains(&None) {
                    from_prior(parameter, &mut interpreter, rng)?
                } else {
                    Vec::new()
                };
                values.extend(
                    given.iter().enumerate().map(|(element, column)| {
                        column.map_or_else(|| drawn[element], |column| column[index])
                    }),
                );
                interpreter.set(parameter.inputs.start, &values[parameter.inputs.clone()])?;
            }
            statements
                .derived
                .iter()
                .for_each(|&(_, handle)| values.extend_from_slice(interpreter.value(handle)));
            for observation in observations.clone() {
                for statement in &observation.statements {
                    values.extend(
                        sample(statement, &mut interpreter, rng).map_err(|reason| {
                            cannot(&observation.name, format!("in draw {index}, {reason}"))
                        })?,
                    );
                }
            }
            columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
        }
        Ok(Draws::from_columns(variables, chains, columns)?)
    }
}

fn cannot(name: &str, reason: impl Into<String>) -> ModelError {
    ModelError::Simulation { name: name.to_owned(), reason: reason.into() }
}

pub(crate) fn columns_for<'a>(parameter: &Parameter, draws: &'a Draws) -> Result<Given<'a>, ModelError> {
    let Variable { name, shape, .. } = &parameter.variable;
    let Some(found) = draws.variables().iter().find(|variable| variable.name == *name) else {
        return Ok(vec![None; shape.size()]);
    };
    let ((rows, columns), (known_rows, known_columns)) = (shape.extents(), found.shape.extents());
    // More rows are new groups only if, given the other parameters, each row is a draw of its own.
    let by_rows = parameter
        .description()
        .is_some_and(|prior| !crate::law::is_of_vectors(prior) || matches!(shape, Shape::Matrix(..)));
    let grows =
        parameter.hierarchical && parameter.constraint.is_elementwise() && by_rows && known_rows < rows;
    if known_columns != columns || (known_rows != rows && !grows) {
        let advice =
            if known_rows < rows { "; new groups need a prior that depends on other parameters" } else { "" };
        return Err(ModelError::Mismatch(format!(
            "`{name}` is {} in them, and {shape} here{advice}",
            found.shape
        )));
    }
    let known = draws.variable(name)?;
    Ok((0..shape.size())
        .map(|element| {
            (element % rows < known_rows).then(|| known[element % rows + element / rows * known_rows])
        })
        .collect())
}

fn sample(
    statement: &Statement,
    interpreter: &mut Interpreter<'_>,
    rng: &mut Stream,
) -> Result<Vec<f64>, String> {
    let law = statement.law.as_ref().ok_or("it is a bare term")?;
    draw::from_law(&law.convert(&mut |&handle| Array::of(interpreter, handle)), statement.value.shape(), rng)
}

fn from_prior(
    parameter: &Parameter,
    interpreter: &mut Interpreter<'_>,
    rng: &mut Stream,
) -> Result<Vec<f64>, ModelError> {
    let name = &parameter.variable.name;
    let (Some(prior), Some(description)) = (&parameter.prior, parameter.description()) else {
        return Err(cannot(name, "its prior is flat; give it a distribution, such as `Uniform`"));
    };
    let alike = crate::law::shape_of(description, &|argument| argument.shape()) == Shape::Scalar;
    for _ in 0..MOST_TRIES {
        let mut values = sample(prior, interpreter, rng).map_err(|reason| cannot(name, reason))?;
        match (parameter.constraint, description) {
            _ if !parameter.restricted => {}
            (Constraint::SumToZero, plausi_densities::Description::Univariate { family, parameters })
                if family.name() == "Normal" =>
            {
                // Conditioning on the sum moves each element by its share of the variance.
                let scales = Array::of(interpreter, parameters[1]);
                let variance = |element| scales.beside(parameter.variable.shape, element).powi(2);
                let shift = values.iter().sum::<f64>() / (0..values.len()).map(variance).sum::<f64>();
                values
                    .iter_mut()
                    .enumerate()
                    .for_each(|(element, value)| *value -= shift * variance(element));
            }
            (Constraint::SumToZero, _) => {
                return Err(cannot(name, "only a Normal prior can be drawn from given its sum"));
            }
            _ if alike => values.sort_by(f64::total_cmp),
            _ if !values.is_sorted() => continue,
            _ => {}
        }
        return Ok(values);
    }
    Err(cannot(name, format!("none of {MOST_TRIES} draws from its prior was in order")))
}
