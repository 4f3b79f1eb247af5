//! A built model.

use std::fmt;
use std::sync::Arc;

use plausi_core::{LogDensity, Target, delegate_density};

use crate::compile::Density;
use crate::recorded::Recorded;
use crate::{Builder, ModelError, builder};

/// A model with its data. As a [`LogDensity`] it is the posterior of its unconstrained parameters, and
/// [`target`](LogDensity::target) gives the likelihood and the joint density.
///
/// Cloning is cheap, and it can be shared among threads.
#[derive(Clone)]
pub struct Model(Arc<Targets>);

struct Targets {
    likelihood: Density,
    joint: Density,
    posterior: Density,
}

impl Model {
    /// Runs `statements` once, records what they state, and checks shapes, names and data.
    pub fn build(statements: impl FnOnce(&Builder)) -> Result<Model, ModelError> {
        let recorded = Arc::new(builder::record(statements)?);
        let [likelihood, joint, posterior] = [Target::Likelihood, Target::Joint, Target::Posterior]
            .map(|target| Density::new(recorded.clone(), target));
        Ok(Model(Arc::new(Targets { likelihood, joint, posterior })))
    }

    /// The same model, evaluated exactly as it was recorded: the slow twin that the optimiser is tested against.
    pub fn unoptimised(&self) -> Result<Model, ModelError> {
        let Targets { likelihood, joint, posterior } = &*self.0;
        let (likelihood, joint, posterior) =
            (likelihood.as_recorded()?, joint.as_recorded()?, posterior.as_recorded()?);
        Ok(Model(Arc::new(Targets { likelihood, joint, posterior })))
    }

    pub(crate) fn recorded(&self) -> &Recorded {
        &self.0.posterior.recorded
    }
}

impl LogDensity for Model {
    delegate_density!(self => self.0.posterior; dim, value_and_gradient, evaluator, preferred_width, start, variables,
        constrain, unconstrain, explain, curvature, pointwise, minibatches, centring);

    fn target(&self, which: Target) -> Option<&dyn LogDensity> {
        Some(match which {
            Target::Likelihood => &self.0.likelihood,
            Target::Joint => &self.0.joint,
            Target::Posterior => &self.0.posterior,
        })
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<String> = self.variables().into_iter().map(|variable| variable.name).collect();
        formatter
            .debug_struct("Model")
            .field("variables", &names)
            .field("observations", &self.recorded().rows())
            .finish()
    }
}
