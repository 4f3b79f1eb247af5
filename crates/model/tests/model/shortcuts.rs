//! Sufficient statistics and vectorised loops, against the model as it was recorded.

use crate::common::*;

const ROWS: usize = 300;

fn weights() -> Vec<f64> {
    noise(ROWS, 9).iter().map(|weight| (2.0 * weight + 1.0).max(0.0)).collect()
}

#[track_caller]
fn equals_its_twin(statements: impl FnOnce(&Builder)) {
    let model = build(statements);
    is_consistent(&model, &noise(model.dim(), 7));
}

#[test]
fn linear_gaussian_models() {
    let (x, y, z) = (DMatrix::from_vec(ROWS, 3, noise(3 * ROWS, 1)), noise(ROWS, 2), noise(ROWS, 3));
    let [groups, others] =
        [5, 3].map(|count| (0..ROWS).map(|row| row * row % 11 % count).collect::<Vec<_>>());
    let collinear = DMatrix::from_fn(ROWS, 4, |row, column| [z[row], 2.0 * z[row], 1.0, 0.0][column]);
    let free = |m: &Builder, name, count: usize| m.params(name, count, Normal::new(0.0, 1.0));
    let one = |m: &Builder, name| m.param(name, Normal::new(0.0, 1.0));
    let means: [&dyn Fn(&Builder) -> Expr; 10] = [
        &|_| 0.5.into(),
        &|m| one(m, "a"),
        &|m| &x * free(m, "b", 3) + &z,
        &|m| one(m, "a") - one(m, "b").exp() * &z / 3.0 + one(m, "c") * &z * &z,
        &|m| one(m, "a") + &collinear * free(m, "b", 4),
        // The last group has no rows.
        &|m| free(m, "a", 6).index_by(&groups) + &x * free(m, "b", 3),
        &|m| free(m, "a", 5).index_by(&groups) + free(m, "b", 3).index_by(&others) * &z,
        &|m| (one(m, "a") + one(m, "s").exp() * free(m, "b", 5)).index_by(&groups),
        &|m| one(m, "s") * (&x * free(m, "b", 3) - 1.0),
        &|m| (one(m, "a") * &z).tanh(),
    ];
    let (errors, positive) =
        (sample(ROWS, 4, Uniform::new(0.5, 2.0).unwrap()), sample(ROWS, 5, Exponential::new(1.0).unwrap()));
    let sigma = |m: &Builder| m.param("sigma", Exponential::new(1.0));
    for mean in means {
        equals_its_twin(|m| m.observe("y", &y, Normal::new(mean(m), sigma(m))));
        equals_its_twin(|m| m.observe("y", &y, Normal::new(mean(m), &errors)));
        equals_its_twin(|m| m.observe("y", &y, Normal::new(mean(m), sigma(m) * &errors)));
        equals_its_twin(|m| m.observe_weighted("y", &y, weights(), Normal::new(mean(m), sigma(m))));
        equals_its_twin(|m| m.observe_weighted("y", &y, weights(), Normal::new(mean(m), &errors)));
        equals_its_twin(|m| m.observe_weighted("y", &positive, weights(), LogNormal::new(mean(m), sigma(m))));
        equals_its_twin(|m| {
            m.observe(
                "y",
                &positive,
                RightCensored::new(LogNormal::new(mean(m), sigma(m)), Expr::from(&z).less(0.5)),
            )
        });
        equals_its_twin(|m| {
            m.add_log_likelihood("y", m.log_density(&y, Normal::new(mean(m), sigma(m))).weighted(&z))
        });
    }
}

#[test]
fn weighted_exponential_families_and_tallies() {
    let shares = sample(ROWS, 1, Beta::new(0.5, 2.0).unwrap());
    let counts = sample(ROWS, 2, Binomial::new(6.0, 0.3).unwrap());
    let trials: Vec<f64> = (0..ROWS).map(|row| (6 + row % 2) as f64).collect();
    let two = |m: &Builder| ["a", "b"].map(|name| m.param(name, Exponential::new(1.0)));
    for weights in [weights(), vec![0.0; ROWS], vec![2.5; ROWS]] {
        let laws: [Statement<[Expr; 2]>; 7] = [
            &|m, [a, _]| m.observe_weighted("y", &shares, &weights, Exponential::new(a)),
            &|m, [a, b]| m.observe_weighted("y", &shares, &weights, Gamma::new(a, b)),
            &|m, [a, b]| {
                m.observe_weighted("y", Expr::from(&shares) + 0.1, &weights, InverseGamma::new(a, b))
            },
            &|m, [a, b]| m.observe_weighted("y", &shares, &weights, Beta::new(a, b)),
            &|m, [a, b]| m.observe_weighted("y", &shares, &weights, Normal::new(a, b)),
            &|m, [a, b]| m.observe_weighted("y", &counts, &weights, NegativeBinomial::new(a, b)),
            &|m, [a, b]| m.observe_weighted("y", &counts, &weights, BetaBinomial::new(&trials, a, b)),
        ];
        laws.iter().for_each(|law| equals_its_twin(|m| law(m, two(m))));
    }
}

#[test]
fn data_near_a_billion_keep_their_digits() {
    // Subtracting sums of squares would leave no digit here. The inputs themselves are rounded to 1e-7.
    let (x, errors) = (noise(ROWS, 1), noise(ROWS, 2));
    let y: Vec<f64> = x.iter().zip(&errors).map(|(x, error)| 1e9 + 2.0 * x + error).collect();
    let model = build(|m| {
        let mean = m.param("a", Flat) + m.param("b", Flat) * &x;
        m.observe("y", &y, Normal::new(mean, m.param("sigma", Flat)));
    });
    let residuals: Vec<f64> = x.iter().zip(&y).map(|(x, y)| (y - 1e9) - 0.25 - 2.0 * x).collect();
    let got = evaluate(&model, &[1e9 + 0.25, 2.0, 0.5]);
    within(1e-6, got[0], residuals.iter().map(|&residual| normal(residual, 0.0, 0.5)).sum());
    within(1e-6, got[1], residuals.iter().sum::<f64>() / 0.25);

    let y: Vec<f64> = errors.iter().map(|error| 1e9 + 1e3 * error).collect();
    for (inverse, second) in [(false, 3e3), (true, 3e21)] {
        let model = build(|m| {
            let [shape, second] = ["shape", "second"].map(|name| m.param(name, Flat));
            if inverse {
                m.observe("y", &y, InverseGamma::new(shape, second))
            } else {
                m.observe("y", &y, Gamma::new(shape, second))
            }
        });
        within(
            1e-8,
            model.value(&[3e12, second]).unwrap(),
            model.unoptimised().unwrap().value(&[3e12, second]).unwrap(),
        );
    }
}

#[test]
fn a_loop_equals_its_vector_form() {
    let (x, y, weights) = (noise(ROWS, 1), sample(ROWS, 2, Poisson::new(2.0).unwrap()), weights());
    let groups: Vec<usize> = (0..ROWS).map(|row| row % 4).collect();
    let laws: [Statement<[Expr; 4]>; 4] = [
        &|m, [y, weight, mean, scale]| m.observe_weighted("y", y, weight, Normal::new(mean, scale)),
        &|m, [y, _, mean, scale]| m.observe("y", y, NegativeBinomial::log(mean, scale)),
        &|m, [y, _, mean, scale]| m.observe("y", y, Censored::new(Normal::new(mean, scale), 0.0, INFINITY)),
        &|m, [y, _, mean, scale]| {
            m.observe("y", y, Mixture::new([0.25, 0.75], [Poisson::log(mean), Poisson::log(scale)]))
        },
    ];
    let declare =
        |m: &Builder| [m.params("a", 4, Flat), m.param("b", Flat), m.param("scale", Flat.above(0.0))];
    for law in laws {
        let vector = build(|m| {
            let [a, b, scale] = declare(m);
            law(m, [(&y).into(), (&weights).into(), a.index_by(&groups) + b * &x, scale]);
        });
        let looped = build(|m| {
            let [a, b, scale] = declare(m);
            (0..ROWS).for_each(|row| {
                law(m, [y[row].into(), weights[row].into(), a.at(groups[row]) + b * x[row], scale])
            });
        });
        let values = [0.1, -0.3, 0.5, 0.7, -0.4, 1.5];
        has_rows(&looped, &values, &pointwise(&vector, &values));
    }
}
