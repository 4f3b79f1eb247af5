use plausi_autodiff::{Expr, Function, Graph, Interpreter, Objective};
use plausi_math::Level;

pub fn wave(count: usize, phase: f64) -> Vec<f64> {
    (0..count).map(|index| (phase + 1.7 * index as f64 + 0.013 * (index * index) as f64).sin()).collect()
}

#[track_caller]
pub fn assert_close(got: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    assert_eq!(got.len(), expected.len(), "{what}");
    let scale = expected.iter().fold(1.0, |scale, x| x.abs().max(scale));
    for (index, (got, expected)) in got.iter().zip(expected).enumerate() {
        assert!((got - expected).abs() <= tolerance * scale, "{what}, element {index}: {got} for {expected}");
    }
}

/// The derivative of `function` along `direction`, by a five-point stencil.
fn slope(function: impl Fn(&[f64]) -> Vec<f64>, position: &[f64], direction: &[f64]) -> Vec<f64> {
    let step = 1e-4;
    let at = |shift: f64| {
        function(&position.iter().zip(direction).map(|(x, d)| x + shift * step * d).collect::<Vec<_>>())
    };
    let [a, b, c, d] = [-2.0, -1.0, 1.0, 2.0].map(at);
    (0..a.len())
        .map(|index| (a[index] - 8.0 * b[index] + 8.0 * c[index] - d[index]) / (12.0 * step))
        .collect()
}

/// Holds every way of running `recorded` to `plain`, which is the same function on numbers: values,
/// gradients of their sum, and second derivatives.
#[track_caller]
pub fn check(dim: usize, recorded: impl FnOnce(Expr) -> Expr, plain: impl Fn(&[f64]) -> Vec<f64>) {
    let (graph, output) = Graph::record(|| recorded(Expr::input(dim)).handle()).unwrap();
    let positions: Vec<f64> = (0..5).flat_map(|case| wave(dim, f64::from(case))).collect();
    let total = |position: &[f64]| vec![plain(position).iter().sum::<f64>()];
    let last = &positions[4 * dim..];

    let (mut outputs, mut interpreter) = (Vec::new(), Interpreter::new(&graph));
    Function::new(&graph, output).unwrap().evaluate(&positions, &mut outputs).unwrap();
    assert_close(&outputs, &positions.chunks(dim).flat_map(&plain).collect::<Vec<_>>(), 1e-11, "outputs");
    interpreter.set(0, last).unwrap();
    assert_close(interpreter.value(output), &plain(last), 1e-11, "interpreter");

    let (slow, fast) =
        (Objective::new(&graph, output).unwrap(), Objective::optimised(&graph, output).unwrap());
    let gradient_at = |position: &[f64]| {
        let mut gradient = vec![f64::NAN; dim];
        slow.value_and_gradient(position, &mut gradient).unwrap();
        gradient
    };
    let expected_values: Vec<f64> = positions.chunks(dim).flat_map(total).collect();
    let expected_gradients: Vec<f64> = positions.chunks(dim).flat_map(gradient_at).collect();
    for direction in [wave(dim, 7.0), wave(dim, 8.0)] {
        let along: f64 = gradient_at(last).iter().zip(&direction).map(|(partial, d)| partial * d).sum();
        assert_close(&[along], &slope(total, last, &direction), 1e-6, "gradient");
    }

    let layouts = Level::available().into_iter().flat_map(|level| [1, 2, 4, 8].map(|lanes| (level, lanes)));
    for (level, lanes) in layouts.filter(|(level, lanes)| *lanes <= level.width()) {
        for (objective, name) in [(&slow, "recorded"), (&fast, "optimised")] {
            let (mut machine, what) =
                (objective.machine_with(level, lanes), format!("{name}, {level}, {lanes} lanes"));
            let (mut values, mut gradients) = (vec![f64::NAN; 5], vec![f64::NAN; 5 * dim]);
            machine.gradients(&positions, &mut values, &mut gradients).unwrap();
            assert_close(&values, &expected_values, 1e-10, &what);
            assert_close(&gradients, &expected_gradients, 1e-10, &what);

            // In another lane, beside NaN, a position gives the very same bits.
            let (mut pair, mut again) = ([0.0; 2], vec![0.0; 2 * dim]);
            machine.gradients(&[&vec![f64::NAN; dim], last].concat(), &mut pair, &mut again).unwrap();
            assert_eq!((pair[1], &again[dim..]), (values[4], &gradients[4 * dim..]), "{what}");
        }
    }

    let Some(second_order) = fast.second_order() else { return };
    let (directions, mut products) = (&positions[..3 * dim], vec![f64::NAN; 3 * dim]);
    second_order.products(last, directions, &mut products).unwrap();
    let expected: Vec<f64> =
        directions.chunks(dim).flat_map(|direction| slope(gradient_at, last, direction)).collect();
    assert_close(&products, &expected, 1e-6, "Hessian products");
    if dim <= 64 {
        let mut hessian = vec![f64::NAN; dim * dim];
        second_order.columns(last, &(0..dim).collect::<Vec<_>>(), &mut hessian).unwrap();
        let product: Vec<f64> = hessian
            .chunks(dim)
            .map(|column| column.iter().zip(directions).map(|(h, d)| h * d).sum())
            .collect();
        assert_close(&product, &products[..dim], 1e-10, "Hessian");
        let (some, mut columns): (Vec<usize>, _) =
            ((0..dim).rev().step_by(2).collect(), vec![f64::NAN; dim.div_ceil(2) * dim]);
        second_order.columns(last, &some, &mut columns).unwrap();
        assert_close(
            &columns,
            &some.iter().flat_map(|&column| &hessian[column * dim..][..dim]).copied().collect::<Vec<_>>(),
            1e-10,
            "columns",
        );
    }
}
