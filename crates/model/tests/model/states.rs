//! Mixtures and hidden Markov models, against a list of every path.

use crate::common::*;

/// Every path of states, with its joint probability with the data.
fn paths(initial: &[f64], transitions: &DMatrix<f64>, emissions: &DMatrix<f64>) -> Vec<(Vec<usize>, f64)> {
    let (steps, states) = emissions.shape();
    let weigh = |code: usize| {
        let path: Vec<usize> = (0..steps).map(|step| code / states.pow(step as u32) % states).collect();
        let moves: f64 = path.windows(2).map(|pair| transitions[(pair[0], pair[1])]).product();
        let weight = initial[path[0]]
            * moves
            * (0..steps).map(|step| emissions[(step, path[step])].exp()).product::<f64>();
        (path, weight)
    };
    (0..states.pow(steps as u32)).map(weigh).collect()
}

/// `emissions` has the log density of each step under each state.
#[track_caller]
fn equals_enumeration(
    model: &Model,
    values: &[f64],
    initial: &[f64],
    transitions: &DMatrix<f64>,
    emissions: &DMatrix<f64>,
) {
    let (steps, states) = emissions.shape();
    let so_far = |steps: usize| match steps {
        0 => 1.0,
        _ => paths(initial, transitions, &emissions.rows(0, steps).into()).iter().map(|path| path.1).sum(),
    };
    has_rows(
        model,
        values,
        &(0..steps).map(|step| f64::ln(so_far(step + 1) / so_far(step))).collect::<Vec<_>>(),
    );

    let (paths, draws, total) =
        (paths(initial, transitions, emissions), draw_at(model, values), so_far(steps));
    let through = |step: usize, state| {
        paths.iter().filter(|path| path.0[step] == state).map(|path| path.1 / total).sum()
    };
    all_close(
        model.state_probabilities("y", &draws).unwrap().as_slice(),
        DMatrix::from_fn(steps, states, through).as_slice(),
    );
    let best = paths.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    assert_eq!(model.most_likely_states("y", draws.positions().unwrap()).unwrap(), best.0);
}

const Y: [f64; 6] = [-1.2, 0.3, 2.5, 0.9, -0.4, 2.0];
const MEANS: [f64; 3] = [-1.0, 0.5, 2.0];

fn emissions(steps: usize) -> DMatrix<f64> {
    DMatrix::from_fn(steps, 3, |step, state| normal(Y[step], MEANS[state], 0.8))
}

fn components(m: &Builder) -> [Result<Normal<Expr>, ParameterError>; 3] {
    let means = m.params("means", 3, Flat);
    [0, 1, 2].map(|state| Normal::new(means.at(state), 0.8))
}

#[test]
fn a_chain() {
    let (initial, transitions) =
        ([0.2, 0.5, 0.3], matrix([[0.7, 0.2, 0.1], [0.05, 0.6, 0.35], [0.3, 0.3, 0.4]]));
    for steps in [1, 3, 6] {
        let model = build(|m| {
            let (initial, transitions) =
                (m.params("initial", 3, Flat.simplex()), m.params("moves", (3, 3), Flat.simplex()));
            m.observe("y", &Y[..steps], HiddenMarkov::new(initial, transitions, components(m)));
        });
        let values = [&initial, transitions.transpose().as_slice(), &MEANS].concat();
        equals_enumeration(&model, &values, &initial, &transitions, &emissions(steps));
    }
}

#[test]
fn a_chain_with_structural_zeros() {
    let model = build(|m| {
        let stay = m.param("stay", Beta::new(2.0, 2.0));
        let moves = stay * matrix([[1.0, -1.0, 0.0], [0.0, 1.0, -1.0], [0.0; 3]])
            + matrix([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 1.0]]);
        m.observe("y", Y, HiddenMarkov::new([1.0, 0.0, 0.0], moves, components(m)));
    });
    let transitions = matrix([[0.6, 0.4, 0.0], [0.0, 0.6, 0.4], [0.0, 0.0, 1.0]]);
    equals_enumeration(&model, &[&[0.6], &MEANS[..]].concat(), &[1.0, 0.0, 0.0], &transitions, &emissions(6));
}

#[test]
fn a_state_that_cannot_emit_some_values() {
    let (y, transitions) = ([0.0, 2.0, 0.0, 0.0, 1.0], matrix([[0.7, 0.3], [0.4, 0.6]]));
    let model = build(|m| {
        let rates = [0.0.into(), m.param("rate", Flat)];
        m.observe("y", y, HiddenMarkov::new([0.5, 0.5], &transitions, rates.map(Poisson::new)));
    });
    let emissions =
        DMatrix::from_fn(5, 2, |step, state| Poisson::new([0.0, 1.5][state]).unwrap().log_density(y[step]));
    equals_enumeration(&model, &[1.5], &[0.5, 0.5], &transitions, &emissions);
}

#[test]
fn a_chain_of_vectors() {
    let (y, transitions) = (DMatrix::from_vec(3, 2, Y.to_vec()), matrix([[0.7, 0.3], [0.4, 0.6]]));
    let model = build(|m| {
        let mean = m.param("mean", Flat);
        let emissions = [mean, -mean].map(|mean| MvNormal::new(mean, DMatrix::identity(2, 2)));
        m.observe("y", &y, HiddenMarkov::new([0.5, 0.5], &transitions, emissions));
    });
    let emissions = DMatrix::from_fn(3, 2, |step, state| {
        y.row(step).iter().map(|&y| normal(y, [0.7, -0.7][state], 1.0)).sum()
    });
    equals_enumeration(&model, &[0.7], &[0.5, 0.5], &transitions, &emissions);
    assert_eq!(model.predict(&draw_at(&model, &[0.7]), 1).unwrap().variable("y").unwrap().len(), 6);
}

#[test]
fn a_mixture_is_a_chain_without_memory() {
    let weights = [0.2, 0.5, 0.3];
    let forms: [Statement<Expr>; 4] = [
        &|m, weights| m.observe("y", Y, Mixture::new(weights, components(m))),
        &|m, weights| m.observe("y", Y, Mixture::new(weights.elements(), components(m))),
        &|m, weights| m.observe("y", Y, Mixture::new(weights.transpose().filled((6, 3)), components(m))),
        &|m, weights| {
            let mixture = Mixture::new(weights, components(m));
            Y.iter().for_each(|y| m.observe("y", y, mixture.clone()));
        },
    ];
    for form in forms {
        let model = build(|m| form(m, m.params("weights", 3, Flat.simplex())));
        equals_enumeration(
            &model,
            &[weights, MEANS].concat(),
            &weights,
            &matrix([weights; 3]),
            &emissions(6),
        );
    }
}

#[test]
fn probabilities_average_over_draws_matched_by_name() {
    let model = build(|m| {
        let p = m.param("p", Flat.between(0.0, 1.0));
        m.observe("y", 1.0, Mixture::new([p, 1.0 - p], [Bernoulli::new(0.75), Bernoulli::new(0.25)]));
        m.observe("plain", 1.0, Bernoulli::new(p));
    });
    let draws =
        |name: &str, values: &[f64]| Draws::from_columns(vec![Variable::scalar(name)], 1, [values]).unwrap();
    all_close(model.state_probabilities("y", &draws("p", &[0.5, 0.1])).unwrap().as_slice(), &[0.5, 0.5]);
    assert_eq!(model.most_likely_states("y", &[-2.0]).unwrap(), [1]);
    says(model.state_probabilities("y", &draws("q", &[0.5])).unwrap_err(), &["lack `p`"]);
    says(model.state_probabilities("y", &draws("p", &[])).unwrap_err(), &["none"]);
    says(model.state_probabilities("y", &draws("p", &[2.0])).unwrap_err(), &["`y`", "NaN"]);
    says(model.state_probabilities("plain", &draws("p", &[0.5])).unwrap_err(), &["`plain`", "no states"]);
}

#[test]
fn a_long_mixture_of_close_components() {
    let y: Vec<f64> = (0..3000).map(|row| f64::from(row).sin()).collect();
    let model = Model::build(|m| {
        let shift = m.param("shift", plausi_model::Flat);
        let components = [Normal::new(shift, 1.0), Normal::new(-shift, 1.0)];
        m.observe("y", &y, plausi_densities::Mixture::new([0.5, 0.5], components));
    })
    .unwrap();
    // With equal weights, the density is a standard normal's times cosh(shift y) exp(-shift^2 / 2).
    let term = |y: f64| (0.1 * y).cosh().ln() - 0.005 - 0.5 * (y * y + std::f64::consts::TAU.ln());
    let value = plausi_core::LogDensity::value(&model, &[0.1]).unwrap();
    assert!((value - y.iter().map(|&y| term(y)).sum::<f64>()).abs() < 1e-9);
}
