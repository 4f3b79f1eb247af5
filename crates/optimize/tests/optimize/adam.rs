use plausi_core::{Minibatches, Seed};
use plausi_optimize::argmin::core::Executor;
use plausi_optimize::{Adam, Batches, MinibatchAdam, Vector};

use crate::problems::{Family, Regression, assert_close, coin};

#[test]
fn two_steps_follow_the_papers_formulas() {
    let (mut adam, mut position) = (Adam::new(1), [0.0]);
    assert!(adam.step(&mut position, &[2.0], 0.1).unwrap());
    assert!(!adam.step(&mut position, &[f64::NAN], 0.1).unwrap());
    adam.step(&mut position, &[-1.0], 0.1).unwrap();
    let (mean, square) = ((0.09 * 2.0 - 0.1) / 0.19, (0.000999 * 4.0 + 0.001) / 0.001999f64);
    assert_close(position[0], 0.1 * 2.0 / (2.0 + 1e-8) + 0.1 * mean / (square.sqrt() + 1e-8), 1e-12);
    assert!(adam.step(&mut position, &[], 0.1).is_err() && adam.decays(1.0, 0.5).is_err());
}

#[test]
fn an_epoch_draws_each_row_once() {
    let mut batches = Batches::new(12, 4, Seed(1).stream(&[]));
    let mut rows: Vec<usize> = (0..batches.per_epoch()).flat_map(|_| batches.draw().to_vec()).collect();
    assert!(!rows.is_sorted());
    rows.sort_unstable();
    assert!(rows.into_iter().eq(0..12));
}

#[test]
fn minibatches_reach_the_maximum_alone_and_under_argmin() {
    let data = Regression::simulated(Family::Logistic, 2048, 5, 0);
    let (estimates, errors) = data.textbook();
    let (settings, mut position) = (MinibatchAdam::new().epochs(40), [0.0; 5]);
    assert_eq!(settings.run(&data, &mut position).unwrap().len(), 40);
    assert!((0..5).all(|k| (position[k] - estimates[k]).abs() < 0.1 * errors[k]), "{position:?}");

    let executor = Executor::new(&data as &dyn Minibatches, settings.clone());
    let result = executor.configure(|state| state.param(Vector(vec![0.0; 5]))).run().unwrap();
    assert_eq!(result.state.param.unwrap().0, position);
    assert!(
        settings.run(&coin(1.0, 1.0), &mut [0.0]).is_err()
            && settings.rate(-1.0).run(&data, &mut position).is_err()
    );
}
