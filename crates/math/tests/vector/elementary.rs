use plausi_math::{Level, Task, Vector, slice};

struct Apply<'a>(&'a str, &'a mut [f64]);

impl Task for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        slice::map(
            self.1,
            #[inline(always)]
            |x: V| match self.0 {
                "exp" => x.exp(),
                "exp_m1" => x.exp_m1(),
                "ln" => x.ln(),
                "ln_1p" => x.ln_1p(),
                _ => x.softplus(),
            },
        );
    }
}

pub fn apply(level: Level, name: &str, arguments: &[f64]) -> Vec<f64> {
    let mut values = arguments.to_vec();
    level.dispatch(Apply(name, &mut values));
    values
}

pub fn ulps(got: f64, high: f64, low: f64) -> f64 {
    ((got - high) - low).abs() / (high.abs().next_up() - high.abs())
}

#[test]
fn within_two_ulp_of_mpmath() {
    for line in include_str!("elementary.txt").lines() {
        let (name, numbers) = line.split_once(' ').unwrap();
        let numbers: Vec<f64> = numbers.split(' ').map(|number| number.parse().unwrap()).collect();
        for level in Level::available() {
            let error = ulps(apply(level, name, &numbers[..1])[0], numbers[1], numbers[2]);
            assert!(error <= 2.0, "{level}: {line} is off by {error} ulp");
        }
    }
}

#[test]
fn right_at_infinities_nan_and_subnormals() {
    let (infinity, nan, tiny) = (f64::INFINITY, f64::NAN, 5e-324);
    let arguments =
        [nan, infinity, -infinity, 0.0, -1.0, -2.0, tiny, -tiny, f64::MAX, f64::MIN, 710.0, -746.0];
    let ln_2 = std::f64::consts::LN_2;
    // `None` marks an ordinary value, which the table covers.
    let cases: [(&str, [Option<f64>; 12]); 5] = [
        ("exp", [nan, infinity, 0.0, 1.0, 9.0, 9.0, 1.0, 1.0, infinity, 0.0, infinity, 0.0]),
        ("exp_m1", [nan, infinity, -1.0, 0.0, 9.0, 9.0, tiny, -tiny, infinity, -1.0, infinity, -1.0]),
        ("ln", [nan, infinity, nan, -infinity, nan, nan, -1074.0 * ln_2, nan, 1024.0 * ln_2, nan, 9.0, nan]),
        ("ln_1p", [nan, infinity, nan, 0.0, -infinity, nan, tiny, -tiny, 1024.0 * ln_2, nan, 9.0, nan]),
        ("softplus", [nan, infinity, 0.0, ln_2, 9.0, 9.0, ln_2, ln_2, f64::MAX, 0.0, 710.0, 0.0]),
    ]
    .map(|(name, row)| (name, row.map(|value| (value != 9.0).then_some(value))));
    for level in Level::available() {
        for (name, expected) in cases {
            for ((x, got), expected) in arguments.iter().zip(apply(level, name, &arguments)).zip(expected) {
                let right = |expected: f64| {
                    got == expected
                        || (got.is_nan() && expected.is_nan())
                        || (got / expected - 1.0).abs() < 3e-16
                };
                assert!(expected.is_none_or(right), "{level}: {name}({x:e}) = {got:e}");
            }
        }
    }
}

#[test]
fn slice_functions_cover_every_length() {
    type Pair = (fn(&mut [f64]), fn(f64) -> f64);
    let pairs: [Pair; 4] = [
        (slice::exp, f64::exp),
        (slice::ln, f64::ln),
        (slice::ln_1p, f64::ln_1p),
        (slice::softplus, |x| x.exp().ln_1p()),
    ];
    for (function, expected) in pairs {
        for length in 0..20 {
            let mut values: Vec<f64> = (0..length).map(|index| 2.0 + f64::from(index)).collect();
            function(&mut values);
            assert!(values.iter().zip(2..).all(|(&got, x)| ulps(got, expected(f64::from(x)), 0.0) <= 2.0));
        }
    }
}
