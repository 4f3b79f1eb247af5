//! Each setting does what it says.

use std::sync::{Arc, Mutex};

use plausi_diagnostics::mcse_mean;
use plausi_mcmc::warmup::Stage;
use plausi_mcmc::{
    Chains, Constrained, Constraint, Error, Halt, Kernel, LogDensity, Note, Nuts, Posterior, Streamed,
    Variable, from_fn, warmup,
};

use crate::targets::{assert_mean, log_gammas, standard_normal, step_size};

/// A standard normal `a`, and two half-normal `b`.
fn named() -> impl LogDensity {
    let variables = [Variable::scalar("a"), Variable::vector("b", 2).constrained(Constraint::Lower(0.0))];
    Constrained::new(standard_normal(3), variables).unwrap()
}

#[test]
fn a_posterior_can_be_held_by_a_server() {
    fn is_shareable<T: Send + Sync + 'static>() {}
    is_shareable::<(Posterior, Nuts, Error)>();
}

#[test]
fn a_run_goes_on_to_its_target_precision() {
    let posterior = Nuts::new().seed(1).ess(20_000).sample(&log_gammas(2)).unwrap();
    assert!(posterior.notes().iter().any(|note| matches!(note, Note::Extended { .. })));
    for row in posterior.summary().rows() {
        assert!(row.convergence.ess_bulk.unwrap().min(row.convergence.ess_tail.unwrap()) >= 20_000.0);
    }
    let posterior = Nuts::new().seed(1).mcse(0.005).sample(&standard_normal(1)).unwrap();
    assert!(mcse_mean(posterior.draws().column("x[0]").unwrap(), 4).unwrap() < 0.0051);

    let result = Nuts::new().seed(1).ess(20_000).max_draws(2000).sample(&standard_normal(1));
    assert!(result.unwrap_err().to_string().contains("short of 20000"));
}

#[test]
fn any_number_of_chains_and_draws_ends_in_a_pass() {
    for (chains, draws) in [(1, 1000), (2, 1), (3, 77), (40, 30)] {
        let posterior = Nuts::new().seed(1).chains(chains).draws(draws).sample(&log_gammas(3)).unwrap();
        assert_eq!(posterior.draws().chains(), chains);
        assert!(posterior.draws().draws_per_chain() >= draws);
        assert!(posterior.summary().rows().iter().all(|row| row.convergence.ess_tail.unwrap() >= 400.0));
    }
}

#[test]
fn starts_are_used_exactly_or_refused() {
    struct Expect;
    impl Stage for Expect {
        fn run(&self, chains: &mut Chains<'_>, _: &dyn Kernel) -> Result<(), Halt> {
            assert_eq!(chains.as_slice()[1].point().position(), [-3.0, 0.0, 2f64.ln()]);
            Ok(())
        }
    }
    let starts = [[0.0, 1.0, 1.0], [-3.0, 1.0, 2.0]];
    let mut stages = warmup::automatic();
    stages.insert(0, Arc::new(Expect));
    assert_eq!(
        Nuts::new().seed(1).starts(starts).warm_up(stages).sample(&named()).unwrap().draws().chains(),
        2
    );

    let error = Nuts::new().starts([[0.0, 1.0, 0.0]]).sample(&named()).unwrap_err();
    assert!(matches!(error, Error::Start { chain: 0, .. }) && error.to_string().contains("`b"), "{error}");
    let nowhere = from_fn(1, |_, _| f64::NEG_INFINITY);
    assert!(matches!(Nuts::new().starts([[0.0]]).sample(&nowhere), Err(Error::Start { chain: 0, .. })));
}

#[test]
fn a_start_at_the_mode_and_no_warm_up_are_both_valid() {
    let at_mode = Nuts::new().seed(1).starts([[0.0; 3]; 4]);
    for sampler in [at_mode.clone(), at_mode.warm_up(vec![]), Nuts::new().seed(1).warm_up(vec![])] {
        let posterior = sampler.sample(&standard_normal(3)).unwrap();
        assert_mean(posterior.draws().column("x[2]").unwrap(), |x| x * x, 1.0);
    }
}

#[test]
fn thinning_keeps_every_nth_draw() {
    let sampler = Nuts::new().seed(1).chains(1).warm_up(step_size(0.5)).unchecked();
    let all = sampler.clone().draws(900).sample(&log_gammas(1)).unwrap();
    let thinned = sampler.draws(300).thin(3).sample(&log_gammas(1)).unwrap();
    let every_third = all.draws().column("x[0]").unwrap().iter().skip(2).step_by(3);
    assert!(every_third.eq(thinned.draws().column("x[0]").unwrap()));
}

#[test]
fn only_the_chosen_variables_are_kept() {
    let all = Nuts::new().seed(1).sample(&named()).unwrap();
    let some = Nuts::new().seed(1).keep(["b"]).sample(&named()).unwrap();
    assert!(some.draws().names().eq(["b[0]", "b[1]"]) && some.draws().positions().is_none());
    assert!(some.draws().variable("b") == all.draws().variable("b"));
}

#[test]
fn a_sink_ends_up_with_the_kept_draws() {
    let chains = Arc::new(Mutex::new((vec![Vec::new(); 4], 0)));
    let shared = chains.clone();
    let sink = move |streamed: Streamed<'_>| {
        let (chains, discards) = &mut *shared.lock().unwrap();
        match streamed {
            Streamed::Draws(draws) => {
                let blocks = draws.column("x[0]").unwrap().chunks(draws.draws_per_chain());
                chains.iter_mut().zip(blocks).for_each(|(chain, block)| chain.extend_from_slice(block));
            }
            Streamed::Discard => (*chains, *discards) = (vec![Vec::new(); 4], *discards + 1),
        }
    };
    // So low a target makes steps long enough to diverge, and warm-up is repeated.
    let posterior =
        Nuts::reference().seed(1).target_acceptance(0.2).sink(sink).sample(&log_gammas(2)).unwrap();
    assert!(matches!(posterior.notes()[0], Note::Readapted { .. }));
    let (chains, discards) = &*chains.lock().unwrap();
    assert!(*discards > 0 && chains.concat() == posterior.draws().column("x[0]").unwrap());
}
