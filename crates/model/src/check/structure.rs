//! Equalities that a density takes on trust: that probabilities sum to one, and that a matrix is symmetric
//! or triangular.
//!
//! A formula would give a finite, wrong answer without them, and testing them at every gradient would be
//! slow. A model that meets them does so by construction, so one arbitrary point tells.

use plausi_autodiff::{Expr, Interpreter};
use plausi_core::Shape;
use plausi_densities::{Chances, Description, Spread, Weights};

use crate::ModelError;
use crate::array::Array;
use crate::compile::values::set_parameters;
use crate::error::{Fault, invalid};
use crate::law::{self, Law};
use crate::recorded::Recorded;

/// Numbers that were typed or rounded are held to this.
pub(super) const TOLERANCE: f64 = 1e-8;

/// Computed ones may have lost digits at a point that the posterior never visits.
const COMPUTED_TOLERANCE: f64 = 1e-4;

pub(crate) fn of_constants(law: &Law<Expr>) -> Result<(), Fault> {
    Reader { read: &mut |&argument| Array::constant(argument), exact: true }.law(law)
}

pub(super) fn at_a_point(recorded: &Recorded) -> Result<(), ModelError> {
    // Irrational steps, so that no two coordinates agree or cancel by accident.
    let arbitrary = |coordinate: usize| ((coordinate + 1) as f64 * std::f64::consts::SQRT_2).fract() - 0.4;
    let mut point = None;
    let read = &mut |&argument: &_| {
        let interpreter = point.get_or_insert_with(|| {
            let mut interpreter = Interpreter::new(&recorded.graph);
            set_parameters(recorded, &mut interpreter, |parameter, _| {
                parameter.coordinates.clone().map(arbitrary).collect()
            });
            interpreter
        });
        Some(Array::of(interpreter, argument))
    };
    let mut reader = Reader { read, exact: false };
    for term in recorded.statements.terms() {
        for (index, statement) in term.statements.iter().enumerate() {
            let result = statement.law.iter().try_for_each(|law| reader.law(law));
            result.map_err(|fault| fault.in_statement(term.name_of(index), Shape::Scalar, statement.at))?;
        }
    }
    Ok(())
}

/// Checks those arguments that it can read. NaN passes, as evaluation does not hide it.
struct Reader<'a, A> {
    read: &'a mut dyn FnMut(&A) -> Option<Array>,
    /// Whether the numbers hold at every point, and not just at one.
    exact: bool,
}

impl<A> Reader<'_, A> {
    fn tolerance(&self) -> f64 {
        if self.exact { TOLERANCE } else { COMPUTED_TOLERANCE }
    }

    fn law(&mut self, law: &Law<A>) -> Result<(), Fault> {
        if let Law::Markov { initial, transitions, .. } = law {
            self.rows("initial probabilities", initial)?;
            self.rows("transition probabilities", transitions)?;
        }
        law.descriptions().iter().try_for_each(|description| self.description(description))
    }

    fn description(&mut self, description: &Description<A>) -> Result<(), Fault> {
        use Description::*;
        match description {
            Truncated { inner, .. }
            | Censored { inner, .. }
            | ZeroInflated { inner, .. }
            | Hurdle { inner, .. } => self.description(inner),
            Mixture { weights, components } => {
                match weights {
                    Weights::Together(weights) => self.rows("weights", weights)?,
                    Weights::Apart(weights) => self.apart(weights)?,
                }
                components.iter().try_for_each(|component| self.description(component))
            }
            Categorical { chances: Chances::Probabilities(given) }
            | Multinomial { chances: Chances::Probabilities(given), .. } => self.rows("probabilities", given),
            MvNormal { spread, .. } | MvStudentT { spread, .. } | Wishart { spread, .. } => {
                self.spread(spread)
            }
            _ => Ok(()),
        }
    }

    /// A vector of probabilities, or a matrix with one in each row.
    fn rows(&mut self, what: &str, argument: &A) -> Result<(), Fault> {
        let Some(array) = (self.read)(argument) else { return Ok(()) };
        let (rows, _) = law::draws_and_length(array.shape);
        (0..rows)
            .try_for_each(|row| self.sum_to_one(what, (rows > 1).then_some(row), array.row(row).into_iter()))
    }

    fn apart(&mut self, weights: &[A]) -> Result<(), Fault> {
        let Some(arrays) = weights.iter().map(&mut self.read).collect::<Option<Vec<_>>>() else {
            return Ok(());
        };
        let shape = law::widest(arrays.iter().map(|array| array.shape));
        (0..shape.size()).try_for_each(|row| {
            let weights = arrays.iter().map(|array| array.beside(shape, row));
            self.sum_to_one("weights", (shape.size() > 1).then_some(row), weights)
        })
    }

    fn sum_to_one(
        &self,
        what: &str,
        row: Option<usize>,
        parts: impl Iterator<Item = f64> + Clone,
    ) -> Result<(), Fault> {
        let (total, place) =
            (parts.clone().sum::<f64>(), || row.map_or(String::new(), |row| format!(" in row {row}")));
        if let Some(negative) = parts.clone().find(|&part| part < 0.0).filter(|_| self.exact) {
            return invalid(format!("the {what}{} include {negative}, which is negative", place()));
        }
        // Parts of mixed sign can cancel, and lose their digits.
        if (total - 1.0).abs() > self.tolerance() * parts.map(f64::abs).sum::<f64>() {
            let total = if self.exact { format!("sum to {total}, not") } else { "do not always sum".into() };
            return invalid(format!("the {what}{} {total} to one", place()));
        }
        Ok(())
    }

    fn spread(&mut self, spread: &Spread<A>) -> Result<(), Fault> {
        let Some(Array { shape, values }) = (self.read)(law::matrix_of(spread)) else { return Ok(()) };
        let size = shape.extents().0;
        let entry = |row: usize, column: usize| values[row + column * size];
        for (row, column) in (0..size).flat_map(|column| (0..column).map(move |row| (row, column))) {
            let (mirror, problem) = match spread {
                Spread::Cholesky(_) => (0.0, "the Cholesky factor is not lower triangular"),
                _ => (entry(column, row), "the matrix is not symmetric (`cholesky` takes a factor)"),
            };
            let scale = entry(row, row).abs().sqrt() * entry(column, column).abs().sqrt();
            if (entry(row, column) - mirror).abs() > self.tolerance() * scale {
                return invalid(format!("{problem}, at row {row} and column {column}"));
            }
        }
        Ok(())
    }
}
