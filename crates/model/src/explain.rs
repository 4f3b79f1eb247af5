//! Says which term, which row and which argument make a density or its gradient non-finite.

use plausi_autodiff::{Expr, Graph, Handle, Interpreter, Objective};
use plausi_core::{Constraint, Shape, Target};
use plausi_densities::{Description, Weights};

use crate::array::Array;
use crate::compile::values::elements;
use crate::law;
use crate::recorded::{Parameter, Recorded, Term};

/// `values` are those of the parameters.
pub(crate) fn explain(recorded: &Recorded, values: &[f64], target: Target) -> Option<String> {
    let all = &recorded.statements;
    if let Some(input) = values.iter().position(|value| !value.is_finite()) {
        return Some(format!("`{}` is {}", input_name(recorded, input)?, values[input]));
    }
    let terms: Vec<Term> =
        all.terms().filter(|term| !term.is_prior || target != Target::Likelihood).collect();

    let mut interpreter = Interpreter::new(&recorded.graph);
    interpreter.set(0, values).ok()?;
    for Parameter { variable, constraint, at, .. } in &all.parameters {
        let Constraint::Interval(lower, upper) = *constraint else { continue };
        let [lower, upper] = [lower, upper].map(|bound| elements(&mut interpreter, bound, variable.shape));
        if let Some(element) = lower.iter().zip(&upper).position(|(lower, upper)| lower >= upper) {
            let (name, lower, upper) =
                (variable.shape.element_name(&variable.name, element), lower[element], upper[element]);
            return Some(format!(
                "the lower bound of `{name}` ({at}) is {lower}, which is not below its upper bound, {upper}"
            ));
        }
    }
    for term in &terms {
        for (index, statement) in term.statements.iter().enumerate() {
            let Some(log_density) = statement.log_density else { continue };
            let rows = interpreter.value(log_density);
            if let Some(row) = rows.iter().position(|value| !value.is_finite()) {
                return Some(term.describe(&format!("is {}", rows[row]), index, row, &mut interpreter));
            }
        }
    }
    for term in &terms {
        if let Some((index, row, input)) = term.bad_gradient(recorded, values) {
            let problem = format!(
                "has no finite gradient in `{}`, which is {}",
                input_name(recorded, input)?,
                values[input]
            );
            return Some(term.describe(&problem, index, row, &mut interpreter));
        }
    }
    None
}

fn input_name(recorded: &Recorded, input: usize) -> Option<String> {
    let parameter =
        recorded.statements.parameters.iter().find(|parameter| parameter.inputs.contains(&input))?;
    Some(parameter.variable.shape.element_name(&parameter.variable.name, input - parameter.inputs.start))
}

impl Term<'_> {
    /// The statement, the row and the input of a partial derivative that is not finite, by bisection.
    fn bad_gradient(&self, recorded: &Recorded, values: &[f64]) -> Option<(usize, usize, usize)> {
        let bad_input = |rows: std::ops::Range<usize>| {
            let (graph, output) = Graph::record(|| {
                let mut replay = recorded.replay();
                Expr::concatenate(
                    self.statements.iter().filter_map(|statement| Some(replay.get(statement.log_density?))),
                )
                .slice(rows)
                .handle()
            })
            .ok()?;
            let mut gradient = vec![0.0; values.len()];
            Objective::new(&graph, output).ok()?.value_and_gradient(values, &mut gradient).ok()?;
            gradient.iter().position(|partial| !partial.is_finite())
        };
        let sizes = self
            .statements
            .iter()
            .map(|statement| statement.log_density.map_or(0, |rows| rows.shape().size()));
        let mut rows = 0..sizes.clone().sum();
        let mut input = bad_input(rows.clone())?;
        while rows.len() > 1 {
            let middle = rows.start.midpoint(rows.end);
            match bad_input(rows.start..middle) {
                Some(found) => (rows.end, input) = (middle, found),
                None => rows.start = middle,
            }
        }
        let mut places =
            sizes.enumerate().flat_map(|(index, size)| (0..size).map(move |row| (index, row, input)));
        places.nth(rows.start)
    }

    fn describe(&self, problem: &str, index: usize, row: usize, interpreter: &mut Interpreter<'_>) -> String {
        let (statement, mut facts) = (&self.statements[index], Vec::new());
        let shape = statement.log_density.map_or(Shape::Scalar, Handle::shape);
        let place = shape.element_name(&self.name_of(index), row);
        let mut show = |argument: Handle| {
            let array = Array::of(interpreter, argument);
            (array.values.len() == 1 || statement.value.shape() == shape).then(|| array.beside(shape, row))
        };
        if let Some(law) = &statement.law {
            facts.extend(show(statement.value).map(|value| format!("the value is {value}")));
            law.descriptions().iter().for_each(|description| arguments(description, &mut show, &mut facts));
            facts.extend(
                law.descriptions()
                    .iter()
                    .filter_map(|description| whole_arguments(description, row, interpreter)),
            );
        }
        let facts = if facts.is_empty() { String::new() } else { format!(": {}", facts.join("; ")) };
        let kind = if self.is_prior { "prior" } else { "likelihood" };
        format!("the log {kind} of `{place}` ({}) {problem}{facts}", statement.at)
    }
}

/// The arguments that have one number per row.
fn arguments(
    description: &Description<Handle>,
    show: &mut dyn FnMut(Handle) -> Option<f64>,
    facts: &mut Vec<String>,
) {
    use Description::*;
    match description {
        Univariate { family, parameters } => {
            for (&argument, (name, domain)) in parameters.iter().zip(family.parameters()) {
                let Some(value) = show(argument) else { continue };
                let verdict =
                    if domain.contains(value) { String::new() } else { format!(", but must be {domain}") };
                facts.push(format!("the {name} of {} is {value}{verdict}", family.name()));
            }
        }
        Truncated { inner, lower, upper } | Censored { inner, lower, upper } => {
            facts.extend(
                show(*lower)
                    .zip(show(*upper))
                    .map(|(lower, upper)| format!("the limits are {lower} and {upper}")),
            );
            arguments(inner, show, facts);
        }
        ZeroInflated { zero, inner } | Hurdle { zero, inner } => {
            facts.extend(show(*zero).map(|zero| format!("the probability of zero is {zero}")));
            arguments(inner, show, facts);
        }
        Mixture { components, .. } => {
            components.iter().for_each(|component| arguments(component, show, facts))
        }
        _ => {}
    }
}

/// What is wrong with the arguments that are whole vectors or matrices.
fn whole_arguments(
    description: &Description<Handle>,
    row: usize,
    interpreter: &mut Interpreter<'_>,
) -> Option<String> {
    use Description::*;
    let mut listed = |what: &str, argument: Handle| {
        let values = Array::of(interpreter, argument).row(row);
        let more = if values.len() > 12 { " and more" } else { "" };
        Some(format!("the {what} are {:?}{more}", &values[..values.len().min(12)]))
    };
    match description {
        MvNormal { spread, .. } | MvStudentT { spread, .. } | Wishart { spread, .. } => {
            let handle = *law::matrix_of(spread);
            let (mut matrix, size) = (interpreter.value(handle).to_vec(), handle.shape().extents().0);
            let diagonal: Vec<f64> = matrix.iter().copied().step_by(size + 1).collect();
            if !matches!(spread, plausi_densities::Spread::Cholesky(_)) {
                plausi_math::cholesky(&mut matrix, size);
            }
            let row =
                matrix.iter().step_by(size + 1).position(|pivot| !(*pivot > 0.0 && pivot.is_finite()))?;
            Some(format!(
                "the matrix is not positive definite, from row {row} on, where its diagonal is {}",
                diagonal[row]
            ))
        }
        OrderedLogistic { cutpoints, .. } => listed("cutpoints", *cutpoints),
        Dirichlet { concentration } => listed("concentrations", *concentration),
        Categorical { chances } | Multinomial { chances, .. } => listed("chances", *law::chances_of(chances)),
        Mixture { weights: Weights::Together(weights), .. } => listed("weights", *weights),
        _ => None,
    }
}
