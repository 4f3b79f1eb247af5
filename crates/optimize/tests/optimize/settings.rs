//! Budgets, control, argmin's solvers and observers, and bad settings.

use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use plausi_core::{Cancel, Control, Interruption, from_fn};
use plausi_optimize::argmin::core::observers::{Observe, ObserverMode};
use plausi_optimize::argmin::core::{Error, KV};
use plausi_optimize::argmin::solver::linesearch::MoreThuenteLineSearch;
use plausi_optimize::argmin::solver::neldermead::NelderMead;
use plausi_optimize::argmin::solver::quasinewton::LBFGS;
use plausi_optimize::argmin::solver::trustregion::{Steihaug, TrustRegion};
use plausi_optimize::{Cause, Laplace, Mle, State, Vector, mle};

use crate::problems::{Family, Regression, assert_close, cause, coin};

struct Costs(Sender<f64>);

impl Observe<State> for Costs {
    fn observe_iter(&mut self, state: &State, _: &KV) -> Result<(), Error> {
        Ok(self.0.send(state.cost)?)
    }
}

#[test]
fn argmins_solvers_and_observers_plug_in() {
    let data = Regression { hessian: Some(1.0), ..Regression::simulated(Family::Logistic, 100, 2, 0) };
    let (estimates, errors) = data.textbook();
    let simplex = |start: &Vector| vec![start.clone(), Vector(vec![1.0, 0.0]), Vector(vec![0.0, 1.0])];
    for settings in [
        Mle::new(),
        Mle::new().solver(|_| LBFGS::new(MoreThuenteLineSearch::new(), 5)),
        Mle::new().solver(move |start| NelderMead::new(simplex(start))),
        Mle::new().solver(|_| TrustRegion::new(Steihaug::new())).evaluations(200),
    ] {
        let (sender, costs) = channel();
        let fit = settings.observer(Costs(sender), ObserverMode::Always).fit(&data).unwrap();
        assert_close(fit.position()[1], estimates[1], 1e-8);
        assert_close(fit.estimates()[1].std_error.unwrap(), errors[1], 1e-6);
        let costs: Vec<f64> = costs.try_iter().collect();
        assert!(costs.len() > 3 && costs[costs.len() - 1] == -fit.log_density());
    }
}

#[test]
fn a_spent_budget_and_an_interruption_keep_what_was_reached() {
    let data = Regression::simulated(Family::Poisson, 100, 8, 0);
    let error = Mle::new().evaluations(8).fit(&data).unwrap_err();
    assert!(matches!(error.cause, Cause::Budget { evaluations: 8 }));
    let partial = error.partial.unwrap();
    assert!(partial.log_density() > -100.0 && partial.covariance().is_none() && partial.aic().is_none());
    assert!(partial.to_string().contains("stopped at"));

    let cancel = Cancel::default();
    let control = Control::default().cancel_with(&cancel).on_progress(move |progress| {
        if progress.done > 5 {
            cancel.cancel();
        }
    });
    let error = Mle::new().control(control).fit(&data).unwrap_err();
    assert!(matches!(error.cause, Cause::Interrupted(Interruption::Cancelled)) && error.partial.is_some());
    let late = Mle::new().control(Control::default().timeout(Duration::ZERO));
    assert!(matches!(cause(late.fit(&data)), Cause::Interrupted(Interruption::Deadline)));
}

#[test]
fn bad_settings_are_refused() {
    let model = coin(2.0, 3.0);
    for settings in [
        Mle::new().level(1.0),
        Mle::new().level(f64::NAN),
        Mle::new().starts(0),
        Mle::new().starts(usize::MAX),
        Mle::new().start([1.5]),
        Mle::new().start([0.5, 0.5]),
        Mle::new().start_position([f64::NAN]),
        Mle::new().start_position([]),
        Mle::new().evaluations(0),
    ] {
        assert!(settings.fit(&model).unwrap_err().partial.is_none(), "{settings:?}");
    }
    assert!(Laplace::new().draws(usize::MAX).fit(&model).is_err());
    assert!(Laplace::new().draws(0).fit(&model).unwrap().draws().is_empty());
    assert!(mle(&model).unwrap().value("q").is_err());
}

#[test]
fn a_start_at_the_mode_and_a_model_without_parameters_are_fine() {
    assert_close(
        Mle::new().start([0.5]).fit(&coin(2.0, 2.0)).unwrap().estimates()[0].std_error.unwrap(),
        0.25,
        1e-6,
    );
    assert_eq!(mle(&from_fn(0, |_, _| -3.0)).unwrap().aic(), Some(6.0));
}
