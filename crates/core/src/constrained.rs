//! Names and constraints for a hand-written density.

use std::sync::Arc;

use plausi_math::{Real, Tape, Traced};

use crate::density::OneByOne;
use crate::variable::total_size;
use crate::{Constraint, DensityError, Evaluator, LayoutError, LogDensity, Role, Target, Variable};

/// Turns a density of named, constrained variables into one over unconstrained coordinates.
///
/// The inner density sees the elements of the variables in order, and knows nothing of Jacobians.
/// The values lie within their supports, except that an extreme position may round to an end.
/// It is offered unchanged as [`Target::Joint`].
pub struct Constrained<D> {
    parts: Arc<Parts<D>>,
    /// The twin without the Jacobian. Only the density with the Jacobian has one.
    joint: Option<Box<Constrained<D>>>,
}

struct Parts<D> {
    inner: D,
    variables: Vec<Variable>,
    blocks: Vec<Block>,
    dim: usize,
}

/// One variable's constraint, and its places in the position and among the values.
struct Block {
    constraint: Constraint,
    free: std::ops::Range<usize>,
    values: std::ops::Range<usize>,
}

impl<D: LogDensity> Constrained<D> {
    /// Fails if the variables do not add up to the density's dimension, or a constraint is impossible.
    pub fn new(inner: D, variables: impl IntoIterator<Item = Variable>) -> Result<Self, LayoutError> {
        let mut variables: Vec<Variable> = variables.into_iter().collect();
        LayoutError::check_length(
            "the list of the variables' elements",
            inner.dim(),
            total_size(&variables)?,
        )?;
        let (mut blocks, mut dim, mut size) = (Vec::new(), 0, 0);
        for Variable { name, shape, role } in &mut variables {
            let refuse = |reason: String| LayoutError::Constraint { name: name.clone(), reason };
            let Role::Parameter(stated) = *role else { return Err(refuse("it is not a parameter".into())) };
            let stated = stated.map(|bound| bound.unwrap_or(f64::NAN));
            let constraint =
                stated.simplified().ok_or_else(|| refuse(format!("{stated} are an empty set")))?;
            if !constraint.fits(*shape) {
                return Err(refuse(format!("{shape} is not among {constraint}")));
            }
            *role = Role::Parameter(constraint.map(Some));
            let (free, values) = (dim..dim + constraint.free_size(*shape), size..size + shape.size());
            (dim, size) = (free.end, values.end);
            blocks.push(Block { constraint, free, values });
        }
        let parts = Arc::new(Parts { inner, variables, blocks, dim });
        Ok(Constrained { joint: Some(Box::new(Constrained { parts: parts.clone(), joint: None })), parts })
    }
}

/// Hands a vector's allocation to elements of another type of the same size. Traced numbers borrow
/// their tape, so between calls their room is kept as plain words.
fn recycle<T, U>(elements: Vec<T>) -> Vec<U> {
    elements.into_iter().filter_map(|_| None).collect()
}

impl<D: LogDensity + Send> LogDensity for Constrained<D> {
    fn dim(&self) -> usize {
        self.parts.dim
    }

    fn value_and_gradient(&self, position: &[f64], gradient: &mut [f64]) -> Result<f64, DensityError> {
        self.evaluator(1).value_and_gradient(position, gradient)
    }

    fn evaluator(&self, _: usize) -> Box<dyn Evaluator + Send + '_> {
        let Parts { inner, blocks, dim, .. } = &*self.parts;
        let jacobian_weight = f64::from(self.joint.is_some());
        let mut evaluator = inner.evaluator(1);
        let (mut values, mut partials) = (vec![0.0; inner.dim()], vec![0.0; inner.dim()]);
        let (mut tape, mut spare) = (Tape::default(), Vec::<[usize; 3]>::new());
        Box::new(OneByOne::new(*dim, move |position, gradient| {
            tape.clear();
            let mut numbers: Vec<Traced> = recycle(std::mem::take(&mut spare));
            numbers.extend(position.iter().map(|&x| tape.variable(x)));
            numbers.resize(dim + values.len(), Traced::splat(0.0));
            let (free, images) = numbers.split_at_mut(*dim);
            let mut log_jacobian = Traced::splat(0.0);
            for block in blocks {
                let constraint = block.constraint.map(Traced::splat);
                log_jacobian +=
                    constraint.constrain(&free[block.free.clone()], &mut images[block.values.clone()]);
            }
            values.iter_mut().zip(&*images).for_each(|(value, image)| *value = image.value);
            let value = evaluator.value_and_gradient(&values, &mut partials)?;

            images.iter().zip(&partials).for_each(|(image, &partial)| image.seed(partial));
            log_jacobian.seed(jacobian_weight);
            tape.reverse();
            gradient.iter_mut().zip(&*free).for_each(|(partial, x)| *partial = x.adjoint());
            spare = recycle(numbers);
            Ok(value + jacobian_weight.chain(log_jacobian.value))
        }))
    }

    fn target(&self, which: Target) -> Option<&dyn LogDensity> {
        match (which, &self.joint) {
            (Target::Joint, Some(joint)) => Some(&**joint),
            (Target::Joint, None) | (Target::Posterior, Some(_)) => Some(self),
            _ => None,
        }
    }

    fn start(&self) -> Option<Vec<f64>> {
        self.unconstrain(&self.parts.inner.start()?).ok()
    }

    fn variables(&self) -> Vec<Variable> {
        self.parts.variables.clone()
    }

    fn constrain(&self, positions: &[f64], values: &mut Vec<f64>) -> Result<(), DensityError> {
        for position in positions.chunks(self.dim().max(1)) {
            LayoutError::check_length("the position", self.dim(), position.len())?;
            let start = values.len();
            values.resize(start + self.parts.inner.dim(), 0.0);
            for block in &self.parts.blocks {
                block
                    .constraint
                    .constrain(&position[block.free.clone()], &mut values[start..][block.values.clone()]);
            }
        }
        Ok(())
    }

    fn unconstrain(&self, values: &[f64]) -> Result<Vec<f64>, DensityError> {
        LayoutError::check_length("the list of values", self.parts.inner.dim(), values.len())?;
        let mut position = Vec::with_capacity(self.dim());
        for (block, variable) in self.parts.blocks.iter().zip(&self.parts.variables) {
            let outside = || LayoutError::OutsideSupport {
                name: variable.name.clone(),
                support: block.constraint.to_string(),
            };
            position.extend(block.constraint.unconstrain(&values[block.values.clone()]).ok_or_else(outside)?);
        }
        Ok(position)
    }
}
