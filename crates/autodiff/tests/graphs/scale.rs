use nalgebra::{DMatrix, DVector};
use plausi_autodiff::{Expr, Graph, Objective};

use crate::harness::{assert_close, wave};

#[test]
fn evaluating_does_not_allocate() {
    let design = DMatrix::from_vec(700, 4, wave(2800, 0.0));
    let (graph, output) = Graph::record(|| {
        let x = Expr::input(4);
        let solved = x.reshape((2, 2)).add_diagonal(3.0).cholesky().solve_lower(x.slice(1..3));
        ((&design * x).softplus().sum() + solved.log_sum_exp() * x.at(0)).handle()
    })
    .unwrap();
    for width in [1, 4] {
        let mut machine = Objective::optimised(&graph, output).unwrap().machine(width);
        let (positions, mut values, mut gradients) =
            (wave(4 * width, 0.0), vec![0.0; width], vec![0.0; 4 * width]);
        let counts = allocation_counter::measure(|| {
            machine.gradients(&positions, &mut values, &mut gradients).unwrap()
        });
        assert_eq!(counts.count_total, 0);
    }
}

#[test]
fn a_large_gradient_has_the_same_bits_on_any_number_of_threads() {
    let (rows, columns) = (100_003, 20);
    let design = DMatrix::from_fn(rows, columns, |row, column| {
        ((row * 31 + column * column * 17) % 101) as f64 / 101.0 - 0.5
    });
    let (graph, output) = Graph::record(|| (&design * Expr::input(columns)).softplus().handle()).unwrap();
    let (objective, positions) = (Objective::optimised(&graph, output).unwrap(), wave(3 * columns, 0.0));
    assert_eq!(objective.preferred_width(3), 3, "positions should share each pass over a large matrix");
    let on = |threads| {
        let (mut values, mut gradients) = (vec![0.0; 3], vec![0.0; 3 * columns]);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| objective.machine(3).gradients(&positions, &mut values, &mut gradients)).unwrap();
        (values, gradients)
    };
    let (values, gradients) = on(1);
    assert_eq!((values.clone(), gradients.clone()), on(4));
    let predictor = &design * DVector::from_column_slice(&positions[2 * columns..]);
    assert_close(&values[2..], &[predictor.map(|eta| eta.exp().ln_1p()).sum()], 1e-11, "value");
    assert_close(
        &gradients[2 * columns..],
        design.tr_mul(&predictor.map(|eta| 1.0 / (1.0 + (-eta).exp()))).as_slice(),
        1e-11,
        "gradient",
    );
}

#[test]
fn a_long_recurrence_needs_no_stack() {
    let steps = 200_000;
    let (graph, output) = Graph::record(|| {
        let rate = Expr::input(1).at(0);
        (0..steps).fold(Expr::from(1.0), |state, _| state * rate).handle()
    })
    .unwrap();
    let mut gradient = [0.0];
    let value = Objective::optimised(&graph, output)
        .unwrap()
        .value_and_gradient(&[1.0 + 1e-6], &mut gradient)
        .unwrap();
    let expected = (1.0f64 + 1e-6).powf(f64::from(steps));
    assert_close(
        &[value, gradient[0] / f64::from(steps)],
        &[expected, expected / (1.0 + 1e-6)],
        1e-10,
        "power",
    );
}
