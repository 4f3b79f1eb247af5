use std::collections::HashSet;
use std::time::Duration;

use plausi_core::rand::RngExt;
use plausi_core::{Cancel, Constrained, Constraint, Control, Draws, Interruption, Seed, Variable, from_fn};

#[test]
fn draws_are_named_and_constrained() {
    let variables = [Variable::scalar("s").constrained(Constraint::Lower(0.0)), Variable::new("m", (1, 2))];
    let density = Constrained::new(from_fn(3, |_, _| 0.0), variables).unwrap();
    let positions: Vec<f64> = (0..450).map(f64::from).collect();
    let draws = Draws::from_positions(&density, 2, positions.clone()).unwrap();
    assert_eq!(draws.names().collect::<Vec<_>>(), ["s", "m[0,0]", "m[0,1]"]);
    assert_eq!((draws.chains(), draws.draws_per_chain(), draws.positions()), (2, 75, Some(&positions[..])));
    assert_eq!(draws.column("s").unwrap()[100], 300f64.exp());
    assert_eq!(
        draws.column("m[0,1]").unwrap(),
        positions[2..].iter().step_by(3).copied().collect::<Vec<_>>()
    );
    assert_eq!(draws.variable("m").unwrap()[0][149], 448.0);
    assert!(draws.column("m").is_err() && Draws::from_positions(&density, 4, positions).is_err());
}

#[test]
fn ragged_columns_are_refused() {
    let variables = || vec![Variable::vector("x", 2)];
    assert!(Draws::from_columns(variables(), 2, [[1.0, 2.0], [3.0, 4.0]]).is_ok());
    assert!(Draws::from_columns(variables(), 0, [[1.0, 2.0], [3.0, 4.0]]).is_err());
    assert!(Draws::from_columns(variables(), 2, [[1.0; 3], [3.0; 3]]).is_err());
    assert!(Draws::from_columns(variables(), 1, [vec![1.0; 3], vec![3.0; 2]]).is_err());
    assert!(Draws::from_columns(variables(), 1, [[1.0; 3]]).is_err());
}

#[cfg(feature = "serde")]
#[test]
fn stored_draws_are_checked_when_read() {
    let draws = Draws::from_columns(vec![Variable::scalar("x")], 1, [[1.0, 2.0]]).unwrap();
    let text = serde_json::to_string(&draws).unwrap();
    assert_eq!(serde_json::from_str::<Draws>(&text).unwrap(), draws);
    assert!(serde_json::from_str::<Draws>(&text.replace("\"length\":2", "\"length\":3")).is_err());
}

#[test]
fn neighbouring_streams_differ_and_are_uncorrelated() {
    let first = |seed, path: &[u64]| Seed(seed).stream(path).random::<f64>();
    assert_eq!(first(1, &[2, 3]), first(1, &[2, 3]));
    let cube = || (0..27_000).map(|index| (index / 900, index / 30 % 30, index % 30));
    assert_eq!(
        cube().map(|(seed, a, b)| first(seed, &[a, b]).to_bits()).collect::<HashSet<_>>().len(),
        27_000
    );
    // A product of two centred uniforms has standard deviation 1/12.
    let sum: f64 =
        cube().map(|(seed, a, b)| (first(seed, &[a, b]) - 0.5) * (first(seed, &[a, b + 1]) - 0.5)).sum();
    assert!(sum.abs() < 5.0 * 27_000f64.sqrt() / 12.0);
}

#[test]
fn control_stops_on_a_deadline_or_a_switch() {
    assert_eq!(Control::default().timeout(Duration::ZERO).check(), Err(Interruption::Deadline));
    let cancel = Cancel::default();
    let control = Control::default().timeout(Duration::MAX).cancel_with(&cancel);
    assert_eq!(control.check(), Ok(()));
    cancel.cancel();
    assert_eq!(control.check(), Err(Interruption::Cancelled));
}
