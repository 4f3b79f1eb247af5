//! Any centring weights give the same posterior.

use crate::common::*;

pub fn hierarchy(kind: usize) -> Model {
    build(|m| {
        let (mu, tau) = (m.param("mu", Normal::new(0.0, 5.0)), m.param("tau", HalfCauchy::new(5.0)));
        let factor = || tau * m.param("factor", Lkj::cholesky(3, 2.0));
        let theta = match kind {
            0 => m.params("theta", 3, Normal::new(mu, tau)),
            1 => m.params("theta", 3, LogNormal::new(mu * [1.0, 2.0, 3.0], tau)),
            2 => m.params(
                "theta",
                (2, 2),
                StudentT::new(tau + 2.0, mu * [1.0, -1.0], (tau * [1.0, 2.0]).transpose()),
            ),
            3 => m.params(
                "theta",
                3,
                Gumbel::new(m.params("middle", 2, Logistic::new(mu, tau)).index_by([0, 1, 1]), tau),
            ),
            4 => m.param("theta", MvNormal::cholesky(mu * [1.0, 2.0, 3.0], factor())),
            5 => m.params("theta", 3, MvNormal::cholesky(mu * [1.0, 2.0, 3.0], factor())),
            6 => m.params(
                "theta",
                2,
                MvNormal::new(mu * matrix([[1.0, 2.0], [3.0, 4.0]]), tau * matrix([[2.0, 0.5], [0.5, 1.0]])),
            ),
            _ => m.param(
                "theta",
                MvNormal::new(mu, gp::squared_exponential([0.0, 1.0, 3.0], 1.0, tau).add_diagonal(0.1)),
            ),
        };
        m.observe("y", noise(theta.len(), 1), Normal::new(theta.flatten(), 1.0));
    })
}

pub const HIERARCHIES: usize = 8;

pub fn is_the_same_posterior(model: &Model, position: &[f64], weights: &[f64]) {
    let (centring, dim) = (model.centring().unwrap(), model.dim());
    let convert =
        |mut position: Vec<f64>| centring.convert(dim, &mut position, weights).map(|()| position).unwrap();
    let (other, moved) = (centring.with_weights(weights).unwrap(), convert(position.to_vec()));
    let values = constrain(model, position);
    all_within(1e-9, &constrain(&other, &moved), &values);
    all_within(1e-9, &other.unconstrain(&values).unwrap(), &moved);

    let jacobian = DMatrix::from_fn(dim, dim, |row, column| {
        let [below, above] = [-1e-5, 1e-5].map(|step| {
            let mut position = position.to_vec();
            position[column] += step;
            convert(position)[row]
        });
        (above - below) / 2e-5
    });
    within(1e-7, other.value(&moved).unwrap() + jacobian.determinant().ln(), model.value(position).unwrap());

    let mut back = moved.clone();
    other.centring().unwrap().convert(dim, &mut back, centring.weights()).unwrap();
    all_within(1e-9, &back, position);
}

#[test]
fn non_centred_half_centred_and_mixed() {
    for model in (0..HIERARCHIES).map(hierarchy) {
        let (position, count) = (noise(model.dim(), 2), model.centring().unwrap().coordinates().len());
        for weights in
            [vec![0.0; count], vec![0.5; count], (0..count).map(|index| (index % 3) as f64 / 2.0).collect()]
        {
            is_the_same_posterior(&model, &position, &weights);
            has_right_derivatives(&model.centring().unwrap().with_weights(&weights).unwrap(), &position);
        }
    }
}

#[test]
fn a_non_centred_funnel_is_a_round_normal() {
    let model =
        build(|m| _ = m.params("x", 9, Normal::new(0.0, (m.param("v", Normal::new(0.0, 3.0)) / 2.0).exp())));
    let centring = model.centring().unwrap();
    assert_eq!(centring.coordinates(), Vec::from_iter(1..10));
    let position = [&[-12.0], &noise(9, 1)[..]].concat();
    let expected = normal(-12.0, 0.0, 3.0) + position[1..].iter().map(|&z| normal(z, 0.0, 1.0)).sum::<f64>();
    close(centring.with_weights(&[0.0; 9]).unwrap().value(&position).unwrap(), expected);

    says(centring.with_weights(&[0.0; 8]).err().unwrap(), &["length 8"]);
    says(centring.with_weights(&[f64::NAN; 9]).err().unwrap(), &["from 0 to 1"]);
    assert!(model.target(Target::Joint).unwrap().centring().is_none());
}
