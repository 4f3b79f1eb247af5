//! Splices constraints and centring in front of the recorded graph.

use plausi_autodiff::{Expr, Replay, select};
use plausi_core::{Constraint, Shape, Target};

use super::frames;
use crate::law;
use crate::recorded::Recorded;

/// A model as a function of the unconstrained position, in the current recording.
pub(super) struct Unfolded<'a> {
    recorded: &'a Recorded,
    /// The recorded graph, with each parameter bound to its value.
    pub(super) replay: Replay<'a>,
    pub(super) values: Vec<Expr>,
    /// For each parameter that can be recentred, its coordinates' locations and log scales.
    pub(super) frames: Vec<[Expr; 2]>,
    densities: Vec<Share>,
}

/// A parameter's share of the posterior, beside its recorded prior.
enum Share {
    Jacobian(Expr),
    /// Prior and Jacobian together, in place of the recorded prior.
    Recentred(Expr),
}

/// A scalar as it is, and anything else with an element for each of `shape`, as a vector.
pub(super) fn flat(argument: Expr, shape: Shape) -> Expr {
    if argument.shape() == Shape::Scalar { argument } else { argument.filled(shape).flatten() }
}

impl<'a> Unfolded<'a> {
    /// `weights` is empty, or has an element for each coordinate that can be recentred.
    pub(super) fn new(recorded: &'a Recorded, mut weights: &[f64]) -> Self {
        let mut replay = Replay::new(&recorded.graph);
        let (mut values, mut frames, mut densities) = (Vec::new(), Vec::new(), Vec::new());
        for parameter in &recorded.statements.parameters {
            let shape = parameter.variable.shape;
            let mut free = Expr::input(parameter.coordinates.len());
            let mut recentred = None;
            if let Some(description) =
                parameter.description().filter(|_| !weights.is_empty() && frames::can_recentre(parameter))
            {
                let own;
                (own, weights) = weights.split_at(free.len());
                let description = law::convert(description, &mut |&handle| replay.get(handle));
                if let Some(moved) = frames::recentre(parameter, &description, free, own) {
                    frames.push(moved.frame);
                    if own.iter().any(|&weight| weight != 1.0) {
                        (free, recentred) = (moved.centred, Some(moved.log_density));
                    }
                }
            }

            let constraint = parameter.constraint.map(|bound| flat(replay.get(bound), shape));
            let (value, log_jacobian) = if constraint.is_elementwise() {
                // To a constraint of single numbers, a whole vector is one number.
                let mut value = [free];
                let log_jacobian = constraint.constrain(&[free], &mut value);
                (value[0], log_jacobian.sum())
            } else {
                let mut elements = vec![free; shape.size()];
                let log_jacobian = constraint.constrain(&free.elements(), &mut elements);
                (Expr::concatenate(elements), log_jacobian)
            };
            replay.bind(parameter.inputs.start, value);
            values.push(value);
            densities.push(recentred.map_or(Share::Jacobian(log_jacobian), Share::Recentred));
        }
        Unfolded { recorded, replay, values, frames, densities }
    }

    /// All of a target but the likelihood. If `smooth`, fixed Laplace priors keep only their constants.
    pub(super) fn log_prior(&mut self, target: Target, smooth: bool) -> Expr {
        let (statements, mut terms) = (&self.recorded.statements, Vec::new());
        // Bounds that have crossed leave no support. The posterior's Jacobian says so already.
        for parameter in statements.parameters.iter().filter(|_| target != Target::Posterior) {
            if let Constraint::Interval(lower, upper) =
                parameter.constraint.map(|bound| self.replay.get(bound))
            {
                terms.push(select(lower.less(upper), 0.0, f64::NEG_INFINITY));
            }
        }
        if target == Target::Likelihood {
            return Expr::concatenate(terms).sum();
        }
        for (parameter, share) in statements.parameters.iter().zip(&self.densities) {
            match (share, frames::fixed_laplace(parameter).filter(|_| smooth)) {
                (Share::Recentred(log_density), _) => terms.push(*log_density),
                (_, Some([_, scale])) => {
                    terms.push(-(self.replay.get(scale) * 2.0).ln().filled(parameter.variable.shape))
                }
                (Share::Jacobian(log_jacobian), None) => {
                    terms.extend(
                        parameter.prior.iter().filter_map(|prior| Some(self.replay.get(prior.log_density?))),
                    );
                    terms.extend((target == Target::Posterior).then_some(log_jacobian));
                }
            }
        }
        let penalties = statements.penalties.iter().flat_map(|penalty| &penalty.statements);
        terms.extend(penalties.filter_map(|penalty| Some(self.replay.get(penalty.log_density?))));
        Expr::concatenate(terms).sum()
    }
}
