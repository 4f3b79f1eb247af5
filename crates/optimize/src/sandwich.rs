//! Standard errors that hold when the likelihood is wrong (Huber, 1967; White, 1982).

use nalgebra::{DMatrix, DVectorView};
use plausi_core::{LayoutError, LogDensity};

use crate::layout::logarithmic;
use crate::{Cause, Fit, FitError, Method};

/// The observations whose scores are held at once.
const BLOCK: usize = 2048;

impl Fit {
    /// The same MLE with sandwich (HC0) errors, which need only that the observations are independent.
    /// `model` is the one that was fitted, and has a [`pointwise`](LogDensity::pointwise) likelihood.
    pub fn sandwich(&self, model: &dyn LogDensity) -> Result<Fit, FitError> {
        let axes = self.axes_for(model)?;
        let refuse = |message: &str| Cause::Invalid(message.into());
        let pointwise = model.pointwise().filter(|_| self.method == Method::Mle);
        let pointwise =
            pointwise.ok_or_else(|| refuse("sandwich errors need an MLE, and a pointwise likelihood"))?;
        let (observations, count) = (pointwise.observations(), axes.ncols());
        if observations <= count {
            return Err(refuse("sandwich errors need more observations than parameters").into());
        }

        // Along the axes the bread is the identity, and the scores are central differences.
        let (logarithmic, centre) =
            (logarithmic(&self.variables, axes.nrows()), DVectorView::from(self.position()));
        let (mut positions, mut steps) = (Vec::new(), Vec::new());
        for axis in axes.column_iter() {
            let step = self.step / logarithmic.iter().fold(1.0, |most, &index| axis[index].abs().max(most));
            positions.extend((centre + axis * step).iter().chain(&(centre - axis * step)));
            steps.push(step);
        }
        let (mut meat, mut values) = (DMatrix::<f64>::zeros(count, count), Vec::new());
        for first in (0..observations).step_by(BLOCK) {
            let rows = BLOCK.min(observations - first);
            values.clear();
            pointwise.log_likelihoods(&positions, first..first + rows, &mut values)?;
            LayoutError::check_length("what `log_likelihoods` gave", 2 * count * rows, values.len())?;
            let score = |row, axis: usize| {
                (values[2 * axis * rows + row] - values[(2 * axis + 1) * rows + row]) / (2.0 * steps[axis])
            };
            let scores = DMatrix::from_fn(rows, count, score);
            meat.gemm(1.0, &scores.transpose(), &scores, 1.0);
        }

        let mut root = meat.clone();
        if count > 0 {
            let eigen = meat
                .norm()
                .is_finite()
                .then(|| meat.try_symmetric_eigen(f64::EPSILON, 100 * count))
                .flatten();
            let eigen = eigen
                .ok_or_else(|| refuse("some observation's likelihood is not finite beside the estimate"))?;
            root = eigen.eigenvectors
                * DMatrix::from_diagonal(&eigen.eigenvalues.map(|value| value.max(0.0).sqrt()));
        }
        let (estimates, covariance) =
            self.place(model).estimates(Some(&(axes * root)), self.step, self.level)?;
        let mut fit = Fit { estimates, covariance, ..self.clone() };
        fit.notes.push("The errors are sandwich (HC0) errors.".into());
        Ok(fit)
    }
}
