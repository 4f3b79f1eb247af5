//! From the parameters' values back to a position, in the centred form.

use plausi_autodiff::{Handle, Interpreter};
use plausi_core::{Constraint, DensityError, LayoutError, Shape};
use plausi_densities::Description;

use super::frames;
use crate::array::Array;
use crate::recorded::{Parameter, Recorded};

/// An argument's value for each element of a variable of this shape.
pub(crate) fn elements(interpreter: &mut Interpreter<'_>, argument: Handle, shape: Shape) -> Vec<f64> {
    let array = Array::of(interpreter, argument);
    (0..shape.size()).map(|element| array.beside(shape, element)).collect()
}

/// The parameter's constraint with numbers for bounds: one for each element, or one for the whole.
fn constraints(interpreter: &mut Interpreter<'_>, parameter: &Parameter) -> Vec<Constraint> {
    let (shape, mut bounds) = (parameter.variable.shape, Vec::new());
    let placed = parameter.constraint.map(|bound| {
        bounds.push(elements(interpreter, bound, shape));
        bounds.len() - 1
    });
    let count = if placed.is_elementwise() { shape.size() } else { 1 };
    (0..count).map(|element| placed.map(|place| bounds[place][element])).collect()
}

pub(super) fn unconstrain(recorded: &Recorded, values: &[f64]) -> Result<Vec<f64>, DensityError> {
    LayoutError::check_length("the list of values", recorded.graph.inputs(), values.len())?;
    let (mut interpreter, mut position) = (Interpreter::new(&recorded.graph), Vec::new());
    interpreter.set(0, values).map_err(DensityError::new)?;
    for parameter in &recorded.statements.parameters {
        let (constraints, variable) = (constraints(&mut interpreter, parameter), &parameter.variable);
        let pieces = values[parameter.inputs.clone()]
            .chunks((parameter.inputs.len() / constraints.len().max(1)).max(1));
        for (element, (constraint, piece)) in constraints.iter().zip(pieces).enumerate() {
            let shape = if constraint.is_elementwise() { variable.shape } else { Shape::Scalar };
            let outside = || LayoutError::OutsideSupport {
                name: shape.element_name(&variable.name, element),
                support: constraint.to_string(),
            };
            position.extend(constraint.unconstrain(piece).ok_or_else(outside)?);
        }
    }
    Ok(position)
}

/// Gives the interpreter each parameter's value in turn, from the coordinates that `choose` picks for it.
/// Returns the position.
pub(crate) fn set_parameters(
    recorded: &Recorded,
    interpreter: &mut Interpreter<'_>,
    choose: impl Fn(&Parameter, &mut Interpreter<'_>) -> Vec<f64>,
) -> Vec<f64> {
    let mut position = Vec::new();
    for parameter in &recorded.statements.parameters {
        let (free, mut values) = (choose(parameter, interpreter), vec![0.0; parameter.inputs.len()]);
        for (element, constraint) in constraints(interpreter, parameter).into_iter().enumerate() {
            match constraint.is_elementwise() {
                true => constraint.constrain(&free[element..=element], &mut values[element..=element]),
                false => constraint.constrain(&free, &mut values),
            };
        }
        interpreter.set(parameter.inputs.start, &values).expect("the graph has an input for each element");
        position.extend(free);
    }
    position
}

/// Each coordinate at its prior's location if it has one, and otherwise at zero.
pub(super) fn start(recorded: &Recorded) -> Option<Vec<f64>> {
    let position =
        set_parameters(recorded, &mut Interpreter::new(&recorded.graph), |parameter, interpreter| {
            let shape = parameter.variable.shape;
            match (parameter.description(), frames::location_and_scale(parameter)) {
                (Some(Description::Univariate { parameters, .. }), Some([location, _])) => {
                    elements(interpreter, parameters[location], shape)
                }
                (
                    Some(
                        Description::MvNormal { mean: location, .. }
                        | Description::MvStudentT { location, .. },
                    ),
                    _,
                ) => {
                    let mut location = Array::of(interpreter, *location);
                    if let (Shape::Matrix(..), Shape::Vector(length)) = (shape, location.shape) {
                        location.shape = Shape::Matrix(1, length);
                    }
                    (0..shape.size()).map(|element| location.beside(shape, element)).collect()
                }
                _ => vec![0.0; parameter.coordinates.len()],
            }
        });
    position.iter().all(|x| x.is_finite()).then_some(position)
}
