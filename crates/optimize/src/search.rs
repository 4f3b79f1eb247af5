//! One climb from one start, to a certified maximum or to the reason why there is none.
//!
//! Newton's method and L-BFGS are two ends of one scheme here. After each Hessian, L-BFGS goes on from
//! it for as many gradients as that Hessian cost. So a cheap Hessian is taken at every step, and a dear
//! one perhaps only once, for the standard errors.

use nalgebra::{DMatrix, DVector};
use plausi_core::{LogDensity, Progress};

use crate::Cause;
use crate::boundary::{self, Limit};
use crate::certificate::{Certificate, certify, wrong_gradient};
use crate::degeneracy::{self, Finding, involved};
use crate::differences::step_for;
use crate::information::{Information, MOST_COORDINATES};
use crate::lbfgs::{Lbfgs, Step};
use crate::objective::{Halt, Objective, Point};
use crate::push::{EarlyPush, HOME, come_back, is_felt, pushed};

/// The length of Newton's step, in standard deviations, at which a search has converged.
pub(crate) const TOLERANCE: f64 = 1e-6;
/// The length that will do if rounding allows no less.
const LOOSE_TOLERANCE: f64 = 3e-3;
/// The most Hessians.
const ROUNDS: usize = 400;
/// The most if they are large, and the most checks without one, each of which ends a whole climb.
const FEW_ROUNDS: usize = 20;
/// The most coordinates at which factorising a Hessian takes no time to speak of.
pub(crate) const MODEST: usize = 200;
/// After this many rounds, it may be an unresolved Hessian that holds the search back.
const COARSE_ROUNDS: usize = 12;
/// The cost in gradients up to which the first step is Newton's.
const CHEAP_HESSIAN: f64 = 4.0;

/// What is known about a maximum besides its place.
#[derive(Clone, Debug, Default)]
pub(crate) struct Peak {
    /// The square root of the covariance, unless no Hessian was formed.
    pub axes: Option<DMatrix<f64>>,
    /// A step for differences along the axes, in standard deviations.
    pub step: f64,
    /// How far off the true maximum may be, in standard deviations.
    pub distance: f64,
}

/// The end of a search.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub point: Point,
    /// Rough standard deviations of the coordinates, each given the others.
    pub scales: DVector<f64>,
    pub limits: Vec<Limit>,
    pub outcome: Result<Peak, Cause>,
    /// Whether it met a saddle, which suggests that there are other maxima.
    pub met_saddle: bool,
    /// Whether it met a place that is not concave, without which there can be no others.
    pub met_convexity: bool,
}

pub(crate) type Outcome = Option<Result<Peak, Cause>>;

pub(crate) struct Search<'a, 'b> {
    /// It has the names and constraints, which the density that is climbed may lack.
    model: &'a dyn LogDensity,
    pub objective: &'a mut Objective<'b>,
    pub lbfgs: Lbfgs,
    pub start: DVector<f64>,
    limits: Vec<Limit>,
    /// Whether to form Hessians.
    dense: bool,
    early_push: Option<EarlyPush>,
    /// Whether a saddle is to be left, or reported.
    pub leaves_saddles: bool,
    /// The count of evaluations up to which L-BFGS goes on.
    glide_until: usize,
    /// Whether Hessians are to be refined. Far from the optimum that is not worth the gradients.
    precise: bool,
    /// The standard deviations by the last Hessian, which are infinite where it was flat.
    measured: Option<DVector<f64>>,
    met_saddle: bool,
    rounds: usize,
    /// The rounds since the value last rose or the distance last fell, and their best so far.
    idle: usize,
    highest: f64,
    least_distance: f64,
}

impl<'a, 'b> Search<'a, 'b> {
    /// `point` has been evaluated, and is finite.
    pub fn new(
        model: &'a dyn LogDensity,
        objective: &'a mut Objective<'b>,
        point: Point,
        wants_axes: bool,
    ) -> Self {
        let worthwhile = wants_axes || objective.hessian_cost() <= 2.0 * CHEAP_HESSIAN;
        let dense = worthwhile && objective.free().len() <= MOST_COORDINATES;
        Search {
            model,
            dense,
            early_push: (!dense && objective.density.preferred_width(2) > 1).then(EarlyPush::default),
            objective,
            start: point.position.clone(),
            lbfgs: Lbfgs::new(point),
            limits: Vec::new(),
            leaves_saddles: true,
            glide_until: 0,
            precise: false,
            measured: None,
            met_saddle: false,
            rounds: 0,
            idle: 0,
            highest: f64::NEG_INFINITY,
            least_distance: f64::INFINITY,
        }
    }

    /// Takes one step, and returns the outcome if that was the last.
    pub fn advance(&mut self) -> Outcome {
        let Objective { evaluations, budget, control, .. } = *self.objective;
        control.report(Progress { stage: "search", done: evaluations, planned: budget });
        self.try_advance().unwrap_or_else(|halt| Some(Err(Cause::halted(halt, self.objective.evaluations))))
    }

    pub fn finish(self, outcome: Result<Peak, Cause>) -> Run {
        self.objective.held.retain(|&held| self.limits.iter().all(|limit| limit.coordinate != held));
        let scales = self.measured.unwrap_or_else(|| self.lbfgs.variances.map(f64::sqrt));
        Run {
            point: self.lbfgs.point,
            scales,
            limits: self.limits,
            outcome,
            met_saddle: self.met_saddle,
            met_convexity: self.objective.met_convexity,
        }
    }

    fn try_advance(&mut self) -> Result<Outcome, Halt> {
        if self.objective.evaluations < self.glide_until {
            let step = match &mut self.early_push {
                Some(push) => push.step(self.objective, &mut self.lbfgs)?,
                None => self.lbfgs.step(self.objective, 0.3 * TOLERANCE)?,
            };
            if step == Step::Moved {
                return Ok(None);
            }
            self.glide_until = 0;
        }
        self.rounds += 1;
        let cost = self.round_cost();
        if self.rounds == 1
            && !(self.dense && cost <= CHEAP_HESSIAN && self.objective.density.curvature().is_some())
        {
            self.lbfgs.rescale(self.objective)?;
            self.glide(if self.dense { 20.0 + 3.0 * cost } else { f64::INFINITY })
        } else if self.dense {
            self.round_with_hessian()
        } else {
            self.round_without_hessian()
        }
    }

    /// A large Hessian takes long to factorise, which no count of gradients shows.
    fn is_spent(&self) -> bool {
        let size = (self.start.len() - self.objective.held.len()).max(MODEST);
        self.rounds
            > if self.dense { (ROUNDS * MODEST.pow(2) / size.pow(2)).max(FEW_ROUNDS) } else { FEW_ROUNDS }
    }

    /// About how many gradients a Hessian costs, with its factorisation.
    fn round_cost(&self) -> f64 {
        let size = self.start.len() - self.objective.held.len();
        self.objective.hessian_cost() + if size > MODEST { size as f64 } else { 0.0 }
    }

    fn glide(&mut self, evaluations: f64) -> Result<Outcome, Halt> {
        self.glide_until = self.objective.evaluations.saturating_add(evaluations.max(1.0) as usize);
        Ok(None)
    }

    /// Notes the progress of a round, and returns whether several have now made none.
    fn has_stalled(&mut self, distance: f64) -> bool {
        let point = &self.lbfgs.point;
        let gained = point.value > self.highest + point.slack() + self.lbfgs.line.noise;
        if gained || distance < 0.9 * self.least_distance {
            (self.idle, self.least_distance) = (0, distance);
        } else {
            self.idle += 1;
        }
        self.highest = self.highest.max(point.value);
        self.idle >= 3
    }

    /// Goes on afresh from a point that was not reached by a step.
    fn resume(&mut self, point: Point) -> Result<Outcome, Halt> {
        (self.idle, self.least_distance) = (0, f64::INFINITY);
        self.lbfgs.jump(point);
        if self.dense {
            return Ok(None);
        }
        self.lbfgs.rescale(self.objective)?;
        self.glide(f64::INFINITY)
    }

    /// Reviews the boundary for the logs and logits that `is_slack`. Returns whether anything changed.
    fn review(&mut self, point: &mut Point, is_slack: impl Fn(usize) -> bool) -> Result<bool, Halt> {
        let free = self.objective.free();
        let logarithmic = self.objective.logarithmic.iter().copied();
        let slack =
            logarithmic.filter(|&index| is_slack(index) && free.binary_search(&index).is_ok()).collect();
        boundary::review(self.objective, point, &mut self.limits, slack)
    }

    fn round_with_hessian(&mut self) -> Result<Outcome, Halt> {
        let mut point = self.lbfgs.point.clone();
        if let Some(cause) = degeneracy::overflow(self.objective, &point) {
            return Ok(Some(Err(cause)));
        }
        let coarse = Information::measure(self.objective, &point, &self.lbfgs.variances)?;
        for (variance, stiffness) in self.lbfgs.variances.iter_mut().zip(&coarse.stiffness) {
            *variance = Some(stiffness.powi(-2)).filter(|fresh| fresh.is_normal()).unwrap_or(*variance);
        }
        self.measured = Some(coarse.stiffness.map(f64::recip));
        self.objective.met_convexity |= !coarse.upward.is_empty();
        let near = coarse.distance(&point) < 0.03 || self.idle > 0;
        if near && !self.is_spent() && self.review(&mut point, |index| coarse.stiffness[index] < 0.03)? {
            return self.resume(point);
        }
        self.precise |= near || self.rounds > COARSE_ROUNDS;
        let refined = if self.precise && !(coarse.resolved && coarse.flat == 0) {
            Some(coarse.refined(self.objective, &point)?)
        } else {
            None
        };
        let curved = refined.as_ref().and_then(|refined| refined.curved(&point));
        let guide = curved.as_ref().unwrap_or(&coarse);
        let (distance, resolution) = (guide.distance(&point), guide.resolution(&point));
        self.lbfgs.line.noise = 10.0 * resolution;

        let stalled = self.has_stalled(distance);
        let converged = distance <= TOLERANCE.max(resolution);
        if converged || stalled || self.is_spent() {
            let level = distance <= LOOSE_TOLERANCE.max(10.0 * resolution);
            return self.conclude(point, refined.as_ref().unwrap_or(&coarse), guide, level);
        }
        self.lbfgs.restart(Some(guide.axes.clone()));
        self.glide(self.round_cost())
    }

    fn conclude(
        &mut self,
        point: Point,
        information: &Information,
        guide: &Information,
        level: bool,
    ) -> Result<Outcome, Halt> {
        let spent = self.is_spent();
        let scales = self.lbfgs.variances.map(f64::sqrt);
        if !level
            && !spent
            && let Some(higher) = degeneracy::nearer_origin(self.objective, &point)?
        {
            return self.resume(higher);
        }
        if let Some(cause) = degeneracy::collapse(self.objective, &point, &guide.stiffness)? {
            return Ok(Some(Err(cause)));
        }
        if let Some(higher) = degeneracy::off_saddle(self.objective, &point, guide)?.filter(|_| !spent) {
            self.met_saddle = true;
            if self.leaves_saddles || !level {
                return self.resume(higher);
            }
            let shares = (higher.position - point.position).component_div(&scales);
            return Ok(Some(Err(Cause::Saddle { parameters: involved(self.objective, &shares) })));
        }
        if !level {
            return self.unfinished(&point, &scales);
        }
        match certify(self.objective, &point, information)? {
            Certificate::Maximum => {}
            Certificate::Inconsistent => {
                if let Some(cause) = wrong_gradient(self.objective, &point, &scales) {
                    return Ok(Some(Err(cause)));
                }
            }
            Certificate::NotQuadratic => {
                let idle = boundary::undetermined(self.model, self.objective, &point, &self.limits)?;
                let finding = degeneracy::diagnose(self.objective, &point, &self.start, information, &idle)?;
                return self.act_on(finding);
            }
        }
        // The certificate has shown that this last step is safe, and it squares the error.
        self.lbfgs.point.position += information.newton_step(&point);
        let (distance, resolution) = (information.distance(&point), information.resolution(&point));
        self.lbfgs.point.value += 0.5 * distance * distance;
        self.accept(Peak { axes: Some(information.axes.clone()), step: step_for(resolution), distance })
    }

    fn unfinished(&mut self, point: &Point, scales: &DVector<f64>) -> Result<Outcome, Halt> {
        let otherwise = if self.is_spent() {
            Cause::Budget { evaluations: self.objective.evaluations }
        } else {
            Cause::Stalled { parameters: involved(self.objective, &point.gradient.component_mul(scales)) }
        };
        Ok(Some(Err(degeneracy::unfinished(self.objective, point, &self.start, scales, otherwise)?)))
    }

    fn act_on(&mut self, finding: Finding) -> Result<Outcome, Halt> {
        match finding {
            Finding::Higher(point) if !self.is_spent() => self.resume(point),
            Finding::Higher(_) => Err(Halt::Budget),
            Finding::Failure(cause) => Ok(Some(Err(cause))),
        }
    }

    fn accept(&mut self, peak: Peak) -> Result<Outcome, Halt> {
        let idle = boundary::undetermined(self.model, self.objective, &self.lbfgs.point, &self.limits)?;
        let parameters = self.objective.names(&idle);
        Ok(Some(if idle.is_empty() { Ok(peak) } else { Err(Cause::NotIdentified { parameters }) }))
    }

    /// Without a Hessian, the test of a maximum is that the search comes back to it after a push.
    fn round_without_hessian(&mut self) -> Result<Outcome, Halt> {
        let mut point = self.lbfgs.point.clone();
        let scales = self.lbfgs.variances.map(f64::sqrt);
        let slope = point.gradient.component_mul(&scales).norm();
        if let Some(push) = self.early_push.take().filter(|_| slope <= LOOSE_TOLERANCE)
            && push.comes_back(self.objective, &mut self.lbfgs)?
        {
            return self.accept(Peak { distance: slope, ..Peak::default() });
        }
        let pushed = self.objective.at(pushed(self.objective, &point, &scales))?;
        let (returned, miss) = come_back(self.objective, &mut self.lbfgs, pushed, &scales)?;
        let home =
            miss.norm() <= HOME && slope <= LOOSE_TOLERANCE && is_felt(self.objective, &point, &scales);
        let astray = |index: usize| !home && (miss[index].abs() > HOME / 10.0 || scales[index] > 30.0);

        if !home && miss.len() <= MOST_COORDINATES {
            self.dense = true;
            return self.resume(point);
        } else if !home && let Some(cause) = degeneracy::separation(self.objective, &point)? {
            return Ok(Some(Err(cause)));
        } else if !self.is_spent() && self.review(&mut point, astray)? {
            return self.resume(point);
        } else if home {
            return self.accept(Peak { distance: slope, ..Peak::default() });
        } else if let Some(cause) = degeneracy::overflow(self.objective, &point) {
            return Ok(Some(Err(cause)));
        } else if !self.is_spent() && !self.has_stalled(slope.max(TOLERANCE)) {
            let higher = if returned.value > point.value { returned } else { point };
            self.lbfgs.jump(higher);
            self.lbfgs.rescale(self.objective)?;
            return self.glide(f64::INFINITY);
        } else if let Some(cause) = degeneracy::collapse(self.objective, &point, &scales.map(f64::recip))? {
            return Ok(Some(Err(cause)));
        } else if slope > LOOSE_TOLERANCE {
            return self.unfinished(&point, &scales);
        }
        let least = 0.02 * miss.amax();
        let travel = (&point.position - &self.start)
            .zip_map(&miss, |travel, miss| travel * f64::from(miss.abs() > least));
        let finding = degeneracy::runaway(
            self.objective,
            &point,
            &DVector::repeat(miss.len(), 1.0),
            vec![travel],
            &DMatrix::zeros(miss.len(), 0),
        )?;
        let unidentified = Cause::NotIdentified { parameters: involved(self.objective, &miss) };
        self.act_on(finding.unwrap_or(Finding::Failure(unidentified)))
    }
}
