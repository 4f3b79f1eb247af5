//! Integrators against known motion, and transitions against known moments.

use std::f64::consts::PI;
use std::sync::{Arc, Mutex};

use plausi_mcmc::{
    Chains, Context, ExactNormal, FixedLength, Integrator, Leapfrog, LogDensity, Metric, NoUTurn, Note, Nuts,
    Point, Report, Sampler, Step, Subdivided, Transition, from_fn,
};

use crate::targets::{assert_mean, log_gammas, standard_normal, step_size};

/// Takes steps of the given times from a random momentum, and records where it has been.
struct Path<I>(I, Vec<f64>, Mutex<Vec<(Point, Step)>>);

impl<I: Integrator> Transition for Path<I> {
    type Scratch = ();

    async fn step(&self, point: &mut Point, (): &mut (), context: &mut Context<'_>) -> Report {
        point.refresh_momentum(&mut context.rng);
        let mut visited = vec![(point.clone(), Step::Whole)];
        for &time in &self.1 {
            let step = self.0.step(point, time, context).await;
            visited.push((point.clone(), step));
        }
        *self.2.lock().unwrap() = visited;
        Report::default()
    }
}

fn path(
    density: &dyn LogDensity,
    metric: Metric,
    integrator: impl Integrator,
    times: &[f64],
    seed: u64,
) -> Vec<(Point, Step)> {
    let (path, metric) = (Path(integrator, times.to_vec(), Mutex::default()), Arc::new(metric));
    let mut chains = Chains::new(density, &vec![0.7; density.dim()], seed).unwrap();
    chains.retune(|_, _, tuning| tuning.metric = metric.clone()).unwrap();
    chains.advance(&path, 1, &mut [()], |_, _, _, _| {}).unwrap();
    path.2.into_inner().unwrap()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// How far an integrator ends from the harmonic oscillator's position after a time of two.
fn error(integrator: impl Integrator, steps: usize) -> f64 {
    let visited =
        path(&standard_normal(9), Metric::identity(9), integrator, &vec![2.0 / steps as f64; steps], 1);
    let (start, (sine, cosine)) = (&visited[0].0, 2f64.sin_cos());
    let exact: Vec<f64> =
        start.position().iter().zip(start.momentum()).map(|(x, v)| x * cosine + v * sine).collect();
    distance(visited[steps].0.position(), &exact)
}

#[test]
fn leapfrog_is_of_second_order_and_exact_normal_is_exact() {
    assert!((error(Leapfrog, 50) / error(Leapfrog, 100) - 4.0).abs() < 0.01);
    assert!(error(ExactNormal, 1) < 1e-14 && error(ExactNormal, 7) < 1e-14);
}

#[test]
fn every_form_of_metric_is_the_map_that_it_states() {
    for (dim, rank) in [(3, 0), (3, 3), (37, 2), (37, 9), (37, 37), (70, 70)] {
        // The columns of a reflection are orthonormal.
        let entry = |row: usize, column: usize| f64::from(row == column) - 2.0 / dim as f64;
        let directions = (0..rank * dim).map(|index| entry(index % dim, index / dim)).collect();
        let (scale, stretch) =
            (|row: usize| 0.1 + 0.01 * row as f64, |direction: usize| 0.3 + 0.05 * direction as f64);
        let metric = Metric::new(
            vec![0.5; dim],
            (0..dim).map(scale).collect(),
            directions,
            (0..rank).map(stretch).collect(),
        );
        let map = |row: usize, column: usize| {
            let stretched: f64 =
                (0..rank).map(|k| entry(row, k) * (stretch(k) - 1.0) * entry(column, k)).sum();
            scale(row) * (f64::from(row == column) + stretched)
        };
        for (point, _) in path(&log_gammas(dim), metric.unwrap(), Leapfrog, &[0.1], 1) {
            let placed = |row| 0.5 + (0..dim).map(|k| map(row, k) * point.whitened()[k]).sum::<f64>();
            let pulled = |column| (0..dim).map(|k| map(k, column) * point.gradient()[k]).sum::<f64>();
            assert!(distance(point.position(), &(0..dim).map(placed).collect::<Vec<_>>()) < 1e-10);
            assert!(distance(point.whitened_gradient(), &(0..dim).map(pulled).collect::<Vec<_>>()) < 1e-10);
        }
    }
}

#[test]
fn a_subdivided_step_that_is_taken_can_be_taken_back() {
    let mut outcomes = Vec::new();
    for seed in 0..300 {
        let time = 0.5 + seed as f64 / 100.0;
        let visited =
            path(&log_gammas(3), Metric::identity(3), Subdivided::new(Leapfrog), &[time, -time], seed);
        let [(start, _), (_, forth), (end, back)] = &visited[..] else { unreachable!() };
        if matches!(forth, Step::Whole | Step::Subdivided) {
            assert_eq!(forth, back);
            assert!(
                distance(start.position(), end.position()) + distance(start.momentum(), end.momentum())
                    < 1e-9
            );
        }
        outcomes.push(*forth);
    }
    assert!([Step::Whole, Step::Subdivided, Step::Irreversible].iter().all(|step| outcomes.contains(step)));
}

/// With steps far too long, and no warm-up to hide behind.
fn assert_invariant(transition: impl Transition, size: f64) {
    let sampler = Sampler::with(transition).seed(1).warm_up(step_size(size)).starts([[1.0; 2]; 4]);
    let posterior = sampler.draws(20_000).unchecked().sample(&log_gammas(2)).unwrap();
    let draws = posterior.draws().column("x[0]").unwrap();
    assert_mean(draws, f64::exp, 2.0);
    assert_mean(draws, |x| (2.0 * x).exp(), 6.0);
    assert_mean(draws, |x| f64::from(x.exp() < 0.5), 1.0 - 1.5 * (-0.5f64).exp());
}

#[test]
fn every_combination_of_parts_leaves_the_target_invariant() {
    fn both(integrator: impl Integrator + Copy, size: f64) {
        assert_invariant(NoUTurn::new(integrator), size);
        assert_invariant(FixedLength::new(integrator, 3), size);
    }
    assert_invariant(plausi_mcmc::Blend::default(), 1.5);
    both(Leapfrog, 0.6);
    both(ExactNormal, 0.6);
    both(Subdivided::new(Leapfrog), 1.7);
    both(Subdivided { tolerance: 0.5, ..Subdivided::new(ExactNormal) }, 1.1);
}

#[test]
fn no_u_turn_is_missed_at_any_step_size() {
    for size in (0..60).map(|index| 0.05 * 1.045f64.powi(index)) {
        let sampler = Sampler::with(NoUTurn::new(Leapfrog)).seed(1).warm_up(step_size(size));
        let posterior = sampler.draws(50).unchecked().sample(&standard_normal(100)).unwrap();
        let times: Vec<f64> = posterior.reports().iter().map(|report| report.steps as f64 * size).collect();
        let mean = times.iter().sum::<f64>() / times.len() as f64;
        assert!((0.85 * PI..2.15 * PI).contains(&mean), "a mean time of {mean} with steps of {size}");
    }
}

#[test]
fn a_straight_slope_down_from_an_edge_is_proper() {
    // The log of a uniform distribution's upper bound, given six draws: an exponential from the largest.
    let edge = 70f64.ln();
    let density = from_fn(2, |x, gradient| {
        gradient.copy_from_slice(&[1.0 - 6.0 / x[0].exp() * x[0].exp(), -x[1]]);
        if x[0] < edge { f64::NEG_INFINITY } else { -5.0 * x[0] - 0.5 * x[1] * x[1] }
    });
    for seed in 0..5 {
        let posterior = Nuts::new().seed(seed).sample(&density).unwrap();
        assert_mean(posterior.draws().column("x[0]").unwrap(), |x| x, edge + 0.2);
    }
}

#[test]
fn a_hard_edge_is_respected_and_noted_but_nan_is_a_fault() {
    let half_normal = |outside| {
        from_fn(1, move |x, gradient| {
            gradient[0] = -x[0];
            if x[0] < 0.0 { outside } else { -0.5 * x[0] * x[0] }
        })
    };
    let posterior = Nuts::new().seed(1).sample(&half_normal(f64::NEG_INFINITY)).unwrap();
    assert_mean(posterior.draws().column("x[0]").unwrap(), |x| x, (2.0 / PI).sqrt());
    assert!(posterior.notes().iter().any(|note| matches!(note, Note::Blocked { .. })));
    assert!(posterior.evaluations() < 150 * posterior.draws().len() as u64, "{}", posterior.evaluations());

    assert!(Nuts::new().seed(1).sample(&half_normal(f64::NAN)).unwrap_err().to_string().contains("NaN"));
}
