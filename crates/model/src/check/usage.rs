//! Parameters that nothing pins down.

use plausi_core::Constraint;

use crate::ModelError;
use crate::recorded::Recorded;

/// A flat prior on an unbounded range, that no term depends on, makes the posterior improper.
pub(super) fn flat_parameters_are_used(recorded: &Recorded) -> Result<(), ModelError> {
    let statements = &recorded.statements;
    let improper = statements.parameters.iter().filter(|parameter| {
        let bounded = matches!(
            parameter.constraint,
            Constraint::Interval(..) | Constraint::Simplex | Constraint::CholeskyCorrelation
        );
        parameter.prior.is_none() && !bounded && !parameter.coordinates.is_empty()
    });
    // A model without outcomes is for prediction, and takes its parameters from draws.
    let terms = || statements.terms().flat_map(|term| term.statements).map(|statement| statement.log_density);
    if improper.clone().next().is_none()
        || statements.observations.is_empty() && !statements.derived.is_empty()
        || terms().any(|term| term.is_none())
    {
        return Ok(());
    }
    let mut roots: Vec<_> = terms().flatten().collect();
    for parameter in &statements.parameters {
        parameter.constraint.map(|bound| roots.push(bound));
    }
    let used = recorded.graph.inputs_used_by(roots);
    for parameter in improper {
        let (used, variable) = (&used[parameter.inputs.clone()], &parameter.variable);
        let unused = used
            .iter()
            .position(|used| !used)
            .filter(|_| parameter.constraint.is_elementwise() || !used.contains(&true));
        if let Some(element) = unused {
            return Err(ModelError::Unused {
                element: variable.shape.element_name(&variable.name, element),
                at: parameter.at,
            });
        }
    }
    Ok(())
}
