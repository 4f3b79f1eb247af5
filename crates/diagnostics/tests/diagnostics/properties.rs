//! Invariances, and agreement with the definitions written out slowly.

use plausi_diagnostics::*;
use plausi_math::normal_quantile;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rand_distr::StandardNormal;

type Figure = fn(&[f64], usize) -> Estimate;

const OF_RANKS: [Figure; 3] = [ess_bulk, ess_tail, |draws, chains| ess_quantile(draws, chains, 0.3)];
const UNITLESS: [Figure; 4] = [r_hat, split_r_hat, ess_mean, ess_sd];
const ERRORS: [Figure; 3] = [mcse_mean, mcse_sd, |draws, chains| mcse_quantile(draws, chains, 0.3)];

/// Autoregressive chains that may repeat draws, stand apart or have an outlier. The draws are
/// multiples of a power of two, so that shifting them is exact.
fn chains() -> impl Strategy<Value = (Vec<f64>, usize)> {
    let dynamics = (-0.8..1.0, prop_oneof![Just(0.0), 0.0..0.5], prop_oneof![Just(0.0), 0.0..4.0]);
    let grain = prop_oneof![Just(4.0), Just(16_777_216.0)];
    (1..5usize, 40..300usize, dynamics, grain, any::<bool>(), any::<u64>()).prop_map(
        |(chains, length, (correlation, repeats, gap), grain, outlier, seed)| {
            let (mut random, mut state) = (SmallRng::seed_from_u64(seed), 0.0);
            let mut draw = |index: usize| {
                if !random.random_bool(repeats) {
                    state = correlation * state + random.sample::<f64, _>(StandardNormal);
                }
                f64::round((state + gap * (index / length) as f64) * grain) / grain
            };
            let mut draws: Vec<f64> = (0..chains * length).map(&mut draw).collect();
            draws[3] += if outlier { 1e6 } else { 0.0 };
            (draws, chains)
        },
    )
}

#[track_caller]
fn assert_close(got: Estimate, expected: Estimate) {
    match (got, expected) {
        (Ok(got), Ok(expected)) if (got - expected).abs() <= 1e-7 * expected.abs() => {}
        _ => assert_eq!(got, expected),
    }
}

fn mapped(draws: &[f64], map: impl Fn(f64) -> f64) -> Vec<f64> {
    draws.iter().map(|&draw| map(draw)).collect()
}

/// Vehtari et al. (2021), formula by formula. A series is its half chains, one after another.
mod slow {
    use super::*;

    pub fn split(draws: &[f64], chains: usize) -> (Vec<f64>, usize) {
        let length = draws.len() / chains;
        let halves = |chain: &[f64]| [&chain[..length / 2], &chain[length - length / 2..]].concat();
        (draws.chunks(length).flat_map(halves).collect(), length / 2)
    }

    pub fn quantile(draws: &[f64], probability: f64) -> f64 {
        let mut sorted = draws.to_vec();
        sorted.sort_by(f64::total_cmp);
        let place = probability * (draws.len() - 1) as f64;
        let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
        below + place.fract() * (above - below)
    }

    pub fn normalised(series: &[f64]) -> Vec<f64> {
        mapped(series, |draw| {
            let below = series.iter().filter(|&&other| other < draw).count() as f64;
            let equal = series.iter().filter(|&&other| other == draw).count() as f64;
            normal_quantile((below + (equal + 1.0) / 2.0 - 0.375) / (series.len() as f64 + 0.25))
        })
    }

    fn mean(values: &[f64]) -> f64 {
        values.iter().sum::<f64>() / values.len() as f64
    }

    fn autocovariance(series: &[f64], n: usize, lag: usize) -> f64 {
        let products = |half: &[f64]| {
            let mean = mean(half);
            (lag..n).map(|time| (half[time] - mean) * (half[time - lag] - mean)).sum::<f64>()
        };
        series.chunks(n).map(products).sum::<f64>() / series.len() as f64
    }

    fn within_and_pooled(series: &[f64], n: usize) -> (f64, f64) {
        let means: Vec<f64> = series.chunks(n).map(mean).collect();
        let unbiased = |series, n| autocovariance(series, n, 0) * n as f64 / (n - 1) as f64;
        (unbiased(series, n), autocovariance(series, n, 0) + unbiased(&means, means.len()))
    }

    pub fn r_hat(series: &[f64], n: usize) -> f64 {
        let (within, pooled) = within_and_pooled(series, n);
        (pooled / within).sqrt()
    }

    /// None if a pair is so near zero that rounding decides where the sum ends, as counts can make it.
    pub fn ess(series: &[f64], n: usize) -> Option<f64> {
        let (within, pooled) = within_and_pooled(series, n);
        let mut rho: Vec<_> =
            (0..n).map(|lag| 1.0 - (within - autocovariance(series, n, lag)) / pooled).collect();
        rho[0] = 1.0;
        let pairs: Vec<f64> = rho.chunks(2).take((n - 1) / 2).map(|pair| pair[0] + pair[1]).collect();
        let end = pairs.iter().position(|&pair| pair <= 0.0).unwrap_or(pairs.len() - 1);
        let monotone = (0..end).map(|pair| pairs[..=pair].iter().copied().fold(f64::INFINITY, f64::min));
        let last = if pairs[end] < 0.0 { rho[2 * end].max(0.0) } else { rho[2 * end] };
        let (count, time) = (series.len() as f64, 2.0 * monotone.sum::<f64>() - 1.0 + last);
        pairs[..=end].iter().all(|pair| pair.abs() > 1e-12).then(|| count / time.max(1.0 / count.log10()))
    }
}

proptest! {
    #[test]
    fn convergence_matches_its_definition((draws, chains) in chains()) {
        let (series, n) = slow::split(&draws, chains);
        let (bulk, median) = (slow::normalised(&series), slow::quantile(&series, 0.5));
        let folded = slow::normalised(&mapped(&series, |draw| (draw - median).abs()));
        let got = Convergence::of(&draws, chains);
        assert_close(got.r_hat, Ok(slow::r_hat(&bulk, n).max(slow::r_hat(&folded, n))));
        assert_close(split_r_hat(&draws, chains), Ok(slow::r_hat(&series, n)));

        let tail = |probability| {
            let (cut, greatest) = (slow::quantile(&draws, probability), slow::quantile(&draws, 1.0));
            slow::ess(&mapped(&series, |draw| f64::from(draw <= cut && draw < greatest)), n)
        };
        let tails = tail(0.05).zip(tail(0.95)).map(|(lower, upper)| lower.min(upper));
        let mean = (ess_mean(&draws, chains), slow::ess(&series, n));
        for (got, expected) in [(got.ess_bulk, slow::ess(&bulk, n)), (got.ess_tail, tails), mean] {
            if let Some(expected) = expected {
                assert_close(got, Ok(expected));
            }
        }
    }

    #[test]
    fn quantiles_match_a_plain_sort((draws, _) in chains(), probability in 0.0..=1.0) {
        let expected = slow::quantile(&draws, probability);
        prop_assert!((quantile(&draws, probability)? - expected).abs() <= 1e-12 * (1.0 + expected.abs()));
    }

    #[test]
    fn figures_of_ranks_ignore_increasing_maps((draws, chains) in chains()) {
        for map in [f64::asinh, |draw: f64| draw.powi(5)] {
            for figure in OF_RANKS {
                prop_assert_eq!(figure(&mapped(&draws, map), chains), figure(&draws, chains));
            }
        }
    }

    #[test]
    fn only_errors_follow_the_scale_and_nothing_the_shift(
        (draws, chains) in chains(), shift in -1000..1000, power in -900..900,
    ) {
        let scale = 2f64.powi(power);
        let moved = mapped(&draws, |draw| (draw + f64::from(shift)) * scale);
        for figure in OF_RANKS.iter().chain(&UNITLESS) {
            assert_close(figure(&moved, chains), figure(&draws, chains));
        }
        for figure in ERRORS {
            assert_close(figure(&moved, chains), figure(&draws, chains).map(|error| error * scale));
        }
    }

    #[test]
    fn the_order_of_chains_is_immaterial((draws, chains) in chains()) {
        let reordered = draws.rchunks(draws.len() / chains).collect::<Vec<_>>().concat();
        for figure in OF_RANKS.iter().chain(&UNITLESS).chain(&ERRORS) {
            assert_close(figure(&reordered, chains), figure(&draws, chains));
        }
    }

    #[test]
    fn no_input_gives_nan_or_a_panic(
        draws in prop::collection::vec(prop_oneof![prop::num::f64::NORMAL, Just(0.0), Just(f64::MAX)], 0..50),
        chains in 0..3usize,
    ) {
        for figure in OF_RANKS.iter().chain(&UNITLESS).chain(&ERRORS) {
            prop_assert!(!figure(&draws, chains).is_ok_and(f64::is_nan));
        }
        prop_assert!(!Psis::new(&draws).is_ok_and(|psis| psis.ess().is_nan()));
    }

    #[test]
    fn smoothed_weights_sum_to_one_keep_their_order_and_ignore_a_shift((ratios, _) in chains()) {
        let (psis, shifted) = (Psis::new(&ratios)?, Psis::new(&mapped(&ratios, |ratio| ratio - 1500.0))?);
        let weights = psis.log_weights();
        prop_assert_eq!((shifted.log_weights(), shifted.tail()), (weights, psis.tail()));
        prop_assert!((weights.iter().map(|weight| weight.exp()).sum::<f64>() - 1.0).abs() < 1e-12);
        let mut pairs = ratios.windows(2).zip(weights.windows(2));
        prop_assert!(pairs.all(|(ratios, weights)| ratios[0] >= ratios[1] || weights[0] <= weights[1]));
    }
}
