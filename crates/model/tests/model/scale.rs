//! What a server, a sampler's inner loop and a long series need of a model.

use crate::common::*;

#[test]
fn a_model_is_shared_among_threads() {
    fn sendable<T: Send + Sync + 'static>(value: T) -> T {
        value
    }
    let model = sendable(crate::centring::hierarchy(5));
    let position = noise(model.dim(), 1);
    let results = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| evaluate(&model, &position))).map(|thread| thread.join().unwrap())
    });
    assert!(results.iter().all(|result| *result == evaluate(&model, &position)));
}

#[test]
fn gradients_allocate_nothing() {
    let series = build(|m| {
        let (x, moves) =
            (DMatrix::from_vec(500, 3, noise(1500, 1)), m.params("moves", (2, 2), Flat.simplex()));
        let mean = &x * m.params("beta", 3, Normal::new(0.0, 1.0));
        m.observe(
            "y",
            noise(500, 2),
            HiddenMarkov::new([0.5; 2], moves, [mean, -mean].map(|mean| Normal::new(mean, 1.0))),
        );
    });
    for model in [series, crate::priors::every_constraint(), crate::centring::hierarchy(7)] {
        for width in [1, 4] {
            let (mut evaluator, positions) = (model.evaluator(width), noise(width * model.dim(), 1));
            let (mut values, mut gradients) = (vec![0.0; width], positions.clone());
            let counted = allocation_counter::measure(|| {
                evaluator.evaluate(&positions, &mut values, &mut gradients).unwrap()
            });
            assert_eq!(counted.count_total, 0);
        }
    }
}

#[test]
fn a_million_scalar_steps_need_no_deep_stack() {
    let steps = 1_000_000;
    let run = move || {
        let model = build(|m| {
            let rate = m.param("rate", Flat);
            m.observe("y", 0.0, Normal::new((0..steps).fold(Expr::from(1.0), |x, _| x * rate), 1.0));
        });
        evaluate(&model, &[1.0 + 1e-7])
    };
    let got = std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
    let last = (1.0 + 1e-7f64).powf(steps.into());
    all_within(1e-8, &got, &[normal(0.0, last, 1.0), -last * last * f64::from(steps) / (1.0 + 1e-7)]);
}

#[test]
fn a_gaussian_evaluator_has_one_size_whatever_the_rows() {
    // What a model holds grows with its rows, but what an evaluator works on does not.
    let bytes = [100, 20_000].map(|rows| {
        let x = DMatrix::from_vec(rows, 3, noise(3 * rows, 1));
        let model = build(|m| {
            m.observe("y", noise(rows, 2), Normal::new(&x * m.params("b", 3, Flat), m.param("s", Flat)))
        });
        drop(model.evaluator(1));
        allocation_counter::measure(|| drop(model.evaluator(1))).bytes_total
    });
    assert_eq!(bytes[0], bytes[1]);
}
