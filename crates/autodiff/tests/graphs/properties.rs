//! Random graphs. Each step is carried out twice: on expressions, and on plain vectors.

use nalgebra::DMatrix;
use plausi_autodiff::{Expr, select};
use proptest::prelude::*;

use crate::harness::{check, wave};

const INPUTS: usize = 11;
const KINDS: u8 = 20;

/// What to do, and which earlier values to do it to.
type Step = (u8, usize, usize, usize);

/// Scalars are vectors of one element. Every step keeps values of order one.
fn plain(rows: usize, steps: &[Step], x: &[f64]) -> Vec<f64> {
    let by_row = |element: &dyn Fn(usize) -> f64| (0..rows).map(element).collect::<Vec<f64>>();
    let mut vectors = vec![by_row(&|row| x[row % INPUTS]), wave(rows, 0.5)];
    let mut scalars = vec![x[0], x[1], 0.7];
    for &(kind, first, second, third) in steps {
        let (a, b) = (&vectors[first % vectors.len()], &vectors[second % vectors.len()]);
        let (s, t) = (scalars[third % scalars.len()], scalars[second % scalars.len()]);
        let (data, other) = (wave(rows, first as f64), wave(rows, 0.3 + second as f64));
        let vector = match kind {
            0 => by_row(&|row| (a[row] + b[row]) * 0.5),
            1 => by_row(&|row| a[row] * b[row] - s),
            2 => by_row(&|row| a[row] / (b[row] * b[row] + 1.0)),
            3 => by_row(&|row| (-a[row] * a[row]).exp() * s + b[row]),
            4 => by_row(&|row| (a[row] * a[row] + 1.0).sqrt().ln()),
            5 => by_row(&|row| (a[row].exp() + b[row].exp()).ln()),
            6 => by_row(&|row| if data[row] > 0.0 { a[row].exp().ln_1p() } else { b[row] * s }),
            7 => by_row(&|row| a[(row * row + third) % rows]),
            8 => by_row(&|row| x[row * INPUTS / rows]),
            9 => by_row(&|row| s + t * data[row] - x[2] * other[row] / 2.0 - a[row]),
            10 => by_row(&|row| (0..INPUTS).map(|column| x[column] * design(row, column)).sum::<f64>() + s),
            11 => by_row(&|row| if row == 0 { s } else { a[row - 1] }),
            12 => by_row(&|row| (a[row] * data[row] + x[row % 3]).tanh() * s.sin()),
            13 => (0..rows)
                .scan(s, |state, row| {
                    *state = (a[row] - t).powi(2).tanh() + *state * (x[3] * 0.5);
                    Some((*state * *state + 1.0).sqrt())
                })
                .collect(),
            14 => by_row(&|row| (0..INPUTS).map(|column| x[column] * design(row, column)).sum::<f64>().sin()),
            15 => by_row(&|row| a[..=row].iter().sum::<f64>() / rows as f64),
            _ => {
                scalars.push(match kind {
                    16 => a.iter().sum::<f64>() / rows as f64,
                    17 => a[third % rows] * s + t,
                    18 => (a.iter().map(|a| a.exp()).sum::<f64>() / rows as f64).ln(),
                    _ => (s * t).cos(),
                });
                continue;
            }
        };
        vectors.push(vector);
    }
    [&vectors[vectors.len() - 1][..], &vectors[vectors.len() / 2], &scalars[scalars.len() - 1..]].concat()
}

fn design(row: usize, column: usize) -> f64 {
    ((row * 7 + column * column) as f64).cos() / 3.0
}

fn recorded(rows: usize, steps: &[Step], x: Expr) -> Expr {
    let by_row = |element: &dyn Fn(usize) -> Expr| (0..rows).map(element).collect::<Expr>();
    let mut vectors = vec![x.index_by((0..rows).map(|row| row % INPUTS)), wave(rows, 0.5).into()];
    let mut scalars = vec![x.at(0), x.at(1), 0.7.into()];
    for &(kind, first, second, third) in steps {
        let (a, b) = (vectors[first % vectors.len()], vectors[second % vectors.len()]);
        let (s, t) = (scalars[third % scalars.len()], scalars[second % scalars.len()]);
        let (data, other) = (wave(rows, first as f64), wave(rows, 0.3 + second as f64));
        let vector = match kind {
            0 => (a + b) * 0.5,
            1 => a * b - s,
            2 => a / (b.square() + 1.0),
            3 => (-a * a).exp() * s + b,
            4 => (a * a + 1.0).sqrt().ln(),
            5 => a.log_add_exp(b),
            6 => select(Expr::from(&data).greater(0.0), a.softplus(), b * s),
            7 => a.index_by((0..rows).map(|row| (row * row + third) % rows)),
            8 => x.index_by((0..rows).map(|row| row * INPUTS / rows)),
            9 => s + t * &data - x.at(2) * &other / 2.0 - a,
            10 => &DMatrix::from_fn(rows, INPUTS, design) * x + s,
            11 => Expr::concatenate([s, a.slice(..rows - 1)]),
            12 => by_row(&|row| (a.at(row) * data[row] + x.at(row % 3)).tanh() * s.sin()),
            13 => (0..rows)
                .scan(s, |state, row| {
                    *state = (a.at(row) - t).powi(2).tanh() + *state * (x.at(3) * 0.5);
                    Some((state.square() + 1.0).sqrt())
                })
                .collect(),
            14 => {
                by_row(&|row| x.dot((0..INPUTS).map(|column| design(row, column)).collect::<Vec<_>>()).sin())
            }
            15 => a.cumulative_sum() / rows as f64,
            _ => {
                scalars.push(match kind {
                    16 => a.mean(),
                    17 => a.at(third % rows) * s + t,
                    18 => a.log_sum_exp() - (rows as f64).ln(),
                    _ => (s * t).cos(),
                });
                continue;
            }
        };
        vectors.push(vector);
    }
    Expr::concatenate([vectors[vectors.len() - 1], vectors[vectors.len() / 2], scalars[scalars.len() - 1]])
}

proptest! {
    #[test]
    fn optimised_equals_unoptimised_equals_differences(
        // Around a register, the fewest members of a class, a panel, and a block.
        rows in prop::sample::select(&[1usize, 2, 3, 7, 8, 9, 11, 17, 64, 65, 130, 257, 513][..]),
        steps in prop::collection::vec((0..KINDS, 0..60usize, 0..60usize, 0..60usize), 1..7),
    ) {
        check(INPUTS, |x| recorded(rows, &steps, x), |x| plain(rows, &steps, x));
    }
}
