use nalgebra::DMatrix;
use plausi_autodiff::{Expr, Graph, Objective};

fn fault(body: impl FnOnce() -> Expr) -> String {
    Graph::record(|| body().handle()).err().expect("a fault").to_string()
}

#[test]
fn a_shape_error_names_both_operands_and_the_line() {
    let (message, line) = (fault(|| Expr::input(3).named("beta") + Expr::data("x", [1.0, 2.0])), line!());
    assert!(message.starts_with(&format!("{}:{line}:", file!())), "{message}");
    assert!(
        message.contains("`+` cannot combine `beta` (a vector of 3) with `x` (a vector of 2)"),
        "{message}"
    );
}

#[test]
fn each_fault_names_its_cause() {
    let square = |value| DMatrix::from_element(2, 2, value);
    let cases = [
        (fault(|| Expr::input(1) * Expr::input(2)), "a vector of 1 with a vector of 2"),
        (fault(|| &square(1.0) * Expr::input(3)), "a 2 by 2 matrix with a vector of 3"),
        (fault(|| &square(f64::INFINITY) * Expr::input(2)), "finite numbers, not inf at [0,0]"),
        (fault(|| Expr::data("x", square(f64::NAN))), "`x[0,0]` is NaN"),
        (fault(|| Expr::input(2) + [1.0, f64::NAN]), "element [1] of a vector of 2 is NaN"),
        (fault(|| Expr::input(2).at(2)), "index 2 is past the end"),
        (fault(|| Expr::input(2).slice(1..usize::MAX)), "index 2 is past the end"),
        (fault(|| Expr::input((2, 3)).cholesky()), "a square matrix"),
        (fault(|| Expr::input((usize::MAX, 2))), "too large"),
        (fault(|| Expr::input(0).mean()), "at least one element"),
        // The first fault is the one reported.
        (fault(|| Expr::input(2).at(5).at(0).cholesky()), "index 5"),
    ];
    for (message, expected) in cases {
        assert!(message.contains(expected) && message.contains("faults.rs"), "{message}");
    }
}

#[test]
fn code_after_a_fault_still_sees_its_shapes() {
    let message = fault(|| Expr::data("x", [f64::NAN, 1.0]).elements()[1] + Expr::input(3).elements()[2]);
    assert!(message.contains("`x[0]` is NaN"), "{message}");
}

#[test]
fn expressions_belong_to_one_recording() {
    let (_, escaped) = Graph::record(|| Expr::input(2)).unwrap();
    assert!(fault(|| escaped + Expr::input(2)).contains("another model"));
    let outside = Expr::from(1.0).exp();
    assert!(fault(|| outside).contains("another model"));
    let nested = Graph::record(|| {
        let outer = Expr::input(1);
        assert!(fault(|| outer.exp()).contains("another model"));
        assert!(
            std::panic::catch_unwind(|| Graph::record(|| std::panic::resume_unwind(Box::new(())))).is_err()
        );
        outer.exp()
    });
    assert!(nested.is_ok());
}

#[test]
fn handles_and_calls_are_checked() {
    let (graph, (late, output)) = Graph::record(|| {
        let x = Expr::input(3);
        (x.sum(), (x.at(0).exp() + x.slice(1..).exp().sum()).handle())
    })
    .unwrap();
    assert!(Objective::optimised(&graph, late.handle()).is_err());
    assert!(Objective::new(&Graph::record(|| Expr::input(3).exp().exp().exp()).unwrap().0, output).is_err());
    let objective = Objective::optimised(&graph, output).unwrap();
    assert!(fault(|| objective.call(&[])).contains("has length 0, but 3"));
    assert!(fault(|| objective.call(&[[1.0, 2.0].into()])).contains("has length 2, but 3"));
    assert!(fault(|| (Expr::input(3) + Expr::input(2)).elements()[1]).contains("cannot combine"));
}

#[test]
fn empty_vectors_and_wrong_lengths() {
    let (graph, output) = Graph::record(|| {
        let (none, x) = (Expr::input(0), Expr::input(2));
        ((none * x.at(0)).exp().sum() + &DMatrix::zeros(2, 0) * none + x.at(1)).handle()
    })
    .unwrap();
    let (objective, mut gradient) = (Objective::optimised(&graph, output).unwrap(), [f64::NAN; 2]);
    assert_eq!((objective.value_and_gradient(&[1.0, 2.0], &mut gradient), gradient), (Ok(4.0), [0.0, 2.0]));
    assert!(objective.value_and_gradient(&[1.0], &mut gradient).is_err());
    assert!(objective.value_and_gradient(&[1.0, 2.0], &mut [0.0]).is_err());
}
