use plausi_core::from_fn;
use plausi_optimize::{ModeSearch, Stop};

use crate::problems::{Family, Regression};

#[test]
fn the_units_of_the_coordinates_do_not_matter() {
    for (seed, family) in
        (0..12).zip([Family::Logistic, Family::Poisson, Family::Gaussian].into_iter().cycle())
    {
        let plain = Regression::simulated(family, 500, 20, seed);
        let (estimates, errors) = plain.textbook();
        for spread in [0.0, 1.0, 3.0, 9.0, 15.0] {
            let unit = |column: usize| 10f64.powf(spread * (column as f64).sin());
            let mut scaled = plain.clone();
            (0..20).for_each(|column| scaled.x.column_mut(column).scale_mut(unit(column)));
            let mode = ModeSearch::new().tolerance(1e-5).run(&scaled, &[0.0; 20]).unwrap();
            assert_eq!(mode.stop, Stop::Level);
            assert!(mode.evaluations < 100, "{family:?}, {spread}: {}", mode.evaluations);
            for column in 0..20 {
                let miss = (mode.position[column] * unit(column) - estimates[column]) / errors[column];
                assert!(miss.abs() < 1e-3, "{family:?}, {spread}: {miss}");
            }
        }
    }
}

#[test]
fn it_follows_rosenbrocks_valley_and_keeps_to_its_budget() {
    let valley = from_fn(2, |x, gradient| {
        let depth = x[1] - x[0] * x[0];
        gradient.copy_from_slice(&[400.0 * depth * x[0] + 2.0 * (1.0 - x[0]), -200.0 * depth]);
        -100.0 * depth * depth - (1.0 - x[0]).powi(2)
    });
    let mode = ModeSearch::new().tolerance(1e-8).run(&valley, &[-1.2, 1.0]).unwrap();
    assert!(mode.position.iter().all(|x| (x - 1.0).abs() < 1e-6), "{mode:?}");
    let short = ModeSearch::new().evaluations(10).run(&valley, &[-1.2, 1.0]).unwrap();
    assert_eq!((short.stop, short.evaluations), (Stop::Budget, 10));
    assert_eq!(ModeSearch::new().run(&valley, &[f64::NAN, 0.0]).unwrap().stop, Stop::NotFinite);
    assert!(ModeSearch::new().run(&valley, &[0.0]).is_err());
}
