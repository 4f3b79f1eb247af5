//! What holds at any position, for any data, and for statements of any shape.

use plausi_core::Shape;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::centring::{HIERARCHIES, hierarchy, is_the_same_posterior};
use crate::common::*;

fn shape() -> impl Strategy<Value = Shape> {
    prop_oneof![
        3 => Just(Shape::Scalar),
        4 => (0..4usize).prop_map(Shape::from),
        2 => (0..4usize, 0..4usize).prop_map(Shape::from),
    ]
}

/// One of many distributions, on arguments that are valid if only their shapes are.
fn distribution(kind: usize, a: Expr, b: Expr) -> Result<Description<Expr>, ParameterError> {
    let normals = || [a, -a].map(|mean| Normal::new(mean, 1.0));
    let spread = || b.exp().diagonal_matrix();
    match kind {
        0 => Normal::new(a, b.exp()).describe(),
        1 => Truncated::new(Normal::new(a, 1.0), -b.exp(), 5.0).describe(),
        2 => Censored::new(Normal::new(a, b.exp()), 0.0, 1.0).describe(),
        3 => Hurdle::new(b.sigmoid(), Poisson::log(a)).describe(),
        4 => Mixture::new(b.softmax(), normals()).describe(),
        5 => Mixture::new([b.sigmoid(), (-b).sigmoid()], normals()).describe(),
        6 => Categorical::logit(a).describe(),
        7 => Multinomial::logit(Expr::from(2.0).filled(b.shape()), a).describe(),
        8 => OrderedLogistic::new(a, b.exp().cumulative_sum()).describe(),
        9 => MvNormal::new(a, spread()).describe(),
        10 => MvStudentT::new(a.exp(), 0.0, spread()).describe(),
        11 => Dirichlet::new(a.exp()).describe(),
        12 => Wishart::new(a.exp() + 3.0, spread()).describe(),
        _ => Lkj::new(b.len(), a.exp()).describe(),
    }
}

proptest! {
    #[test]
    fn positions_round_trip(seed: u64, reach in 0.0..3.0) {
        let model = crate::priors::every_constraint();
        let position: Vec<f64> = noise(model.dim(), seed).iter().map(|x| reach * x).collect();
        all_within(1e-7, &model.unconstrain(&constrain(&model, &position)).unwrap(), &position);
    }

    #[test]
    fn any_weights_give_the_same_posterior(kind in 0..HIERARCHIES, seed: u64, weights in vec(0.0..=1.0, 9)) {
        let model = hierarchy(kind);
        let count = model.centring().unwrap().coordinates().len();
        is_the_same_posterior(&model, &noise(model.dim(), seed), &weights[..count]);
    }

    #[test]
    fn any_regression_equals_its_sum_of_rows(rows in 1..200usize, columns in 0..5usize, groups in 1..30usize, seed: u32) {
        let draw = |count, part: u64| noise(count, u64::from(seed) * 8 + part);
        let (x, y) = (DMatrix::from_vec(rows, columns, draw(rows * columns, 0)), draw(rows, 1));
        let group: Vec<usize> = draw(rows, 2).iter().map(|u| (u * u * groups as f64) as usize % groups).collect();
        let weights: Vec<f64> = draw(rows, 3).iter().map(|weight| weight.max(0.0)).collect();
        let model = build(|m| {
            let [a, b] = [("a", groups), ("b", columns)].map(|(name, count)| m.params(name, count, Normal::new(0.0, 1.0)));
            m.observe_weighted("y", &y, &weights, Normal::new(a.index_by(&group) + &x * b, 0.7));
        });
        let values = draw(groups + columns, 4);
        let slopes = &x * DVector::from_row_slice(&values[groups..]);
        let expected = (0..rows).map(|row| weights[row] * normal(y[row], values[group[row]] + slopes[row], 0.7));
        close(at(&model, Target::Likelihood, &values), expected.sum());
        all_within(1e-10, &evaluate(&model, &values), &evaluate(&model.unoptimised().unwrap(), &values));
    }

    /// Whatever the shapes, a statement is refused at the user's line, or has one finite term per draw.
    #[test]
    fn any_shapes_are_refused_or_right(statements in vec((0..14usize, 0..3usize, [shape(), shape(), shape()]), 20)) {
        for (kind, role, [first, second, own]) in statements {
            let result = Model::build(|m| {
                let [a, b] = [("a", first), ("b", second)].map(|(name, shape)| m.params(name, shape, Normal::new(0.0, 0.3)));
                match role {
                    0 => m.observe("y", Expr::from(1.0).filled(own), distribution(kind, a, b)),
                    1 => m.observe("y", None::<f64>, distribution(kind, a, b)),
                    _ => _ = m.params("y", own, distribution(kind, a, b)),
                }
            });
            let model = match result {
                Ok(model) => model,
                Err(error) => {
                    says(error, &["properties.rs"]);
                    continue;
                }
            };
            let position = noise(model.dim(), 1);
            let got = evaluate(&model, &position);
            prop_assert!(got.iter().all(|x| x.is_finite()), "{:?}", model.explain(&position));
            all_within(1e-10, &got, &evaluate(&model.unoptimised().unwrap(), &position));
            if role == 0 {
                let draws = match (kind, own) {
                    (7 | 9..=11, Shape::Matrix(rows, _)) => rows,
                    (7 | 9.., _) => 1,
                    _ => own.size(),
                };
                prop_assert_eq!(model.pointwise().map_or(0, |rows| rows.observations()), draws);
            }
            prop_assert!(model.simulate(1, 1).unwrap().columns().all(|column| column[0].is_finite()));
        }
    }
}
