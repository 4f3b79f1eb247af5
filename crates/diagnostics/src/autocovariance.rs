//! Lagged products of centred series, computed only as far as they are asked for.
//!
//! A chain that mixes needs a handful of lags, which dot products give faster than any transform. One
//! that does not may need them all, and then the Fourier transform keeps the cost at `n log n`.

use plausi_math::{Level, Task, Vector};
use realfft::RealFftPlanner;

/// The lags computed in one pass over the series.
const BLOCK: usize = 8;
/// The zeros after each series, enough for the widest register to read past its end at every lag of a block.
const PADDING: usize = 2 * BLOCK;
/// The transform costs about as much as this many lags for each doubling of the length.
const LAGS_PER_DOUBLING: usize = 16;

/// Several centred series of one length.
#[derive(Default)]
pub(crate) struct Autocovariance {
    series: Vec<f64>,
    length: usize,
    /// For each lag so far, the sum of `x[t] * x[t + lag]` over every series.
    products: Vec<f64>,
    planner: Option<RealFftPlanner<f64>>,
}

impl Autocovariance {
    /// Forgets the last series, and returns the new ones, to be filled.
    pub fn reset(&mut self, count: usize, length: usize) -> impl Iterator<Item = &mut [f64]> {
        if self.length != length {
            self.series.clear();
        }
        self.length = length;
        self.products.clear();
        self.series.resize(count * (length + PADDING), 0.0);
        self.series.chunks_exact_mut(length + PADDING).map(move |series| &mut series[..length])
    }

    /// The mean over the series of the autocovariance at a lag below their length, which is its divisor.
    pub fn at(&mut self, lag: usize) -> f64 {
        while self.products.len() <= lag {
            let first = self.products.len();
            if first < LAGS_PER_DOUBLING * self.length.ilog2() as usize {
                let block = Block { series: &self.series, length: self.length, first };
                self.products.extend(Level::best().dispatch(block));
            } else {
                self.transform();
            }
        }
        self.products[lag] / (self.series.len() / (self.length + PADDING) * self.length) as f64
    }

    /// Every lag at once, as the inverse transform of the summed power spectra.
    fn transform(&mut self) {
        const SIZED: &str = "the plan made these buffers, and a power spectrum is real";
        // Twice the length, so that no product wraps around.
        let size = (2 * self.length).next_power_of_two();
        let planner = self.planner.get_or_insert_with(RealFftPlanner::new);
        let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
        let (mut signal, mut scratch) = (forward.make_input_vec(), forward.make_scratch_vec());
        let (mut spectrum, mut power) = (forward.make_output_vec(), inverse.make_input_vec());
        for series in self.series.chunks_exact(self.length + PADDING) {
            signal[..self.length].copy_from_slice(&series[..self.length]);
            signal[self.length..].fill(0.0);
            forward.process_with_scratch(&mut signal, &mut spectrum, &mut scratch).expect(SIZED);
            power.iter_mut().zip(&spectrum).for_each(|(power, term)| power.re += term.norm_sqr());
        }
        inverse.process(&mut power, &mut signal).expect(SIZED);
        let known = self.products.len();
        self.products.extend(signal[known..self.length].iter().map(|product| product / size as f64));
    }
}

/// The products at `BLOCK` lags, from `first` on.
struct Block<'a> {
    series: &'a [f64],
    length: usize,
    first: usize,
}

impl Task for Block<'_> {
    type Output = [f64; BLOCK];

    #[inline(always)]
    fn run<V: Vector>(self) -> [f64; BLOCK] {
        let mut sums = [V::splat(0.0); BLOCK];
        for series in self.series.chunks_exact(self.length + PADDING) {
            for time in (0..self.length - self.first).step_by(V::WIDTH) {
                let earlier = V::load(&series[time..]);
                let later = &series[time + self.first..][..V::WIDTH + BLOCK];
                for (lag, sum) in sums.iter_mut().enumerate() {
                    *sum = earlier.mul_add(V::load(&later[lag..]), *sum);
                }
            }
        }
        let mut totals = [0.0; BLOCK];
        for (total, sum) in totals.iter_mut().zip(sums) {
            *total = sum.total();
        }
        totals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_and_the_transform_match_the_definition() {
        let mut autocovariance = Autocovariance::default();
        for length in [301, 2, 9, 256] {
            let value = |series: usize, time: usize| ((series * 1000 + time * time) as f64).sin();
            for (index, series) in autocovariance.reset(3, length).enumerate() {
                series.iter_mut().enumerate().for_each(|(time, slot)| *slot = value(index, time));
            }
            for lag in 0..length {
                let products = |series| (lag..length).map(move |t| value(series, t) * value(series, t - lag));
                let expected: f64 = (0..3).flat_map(products).sum();
                assert!((autocovariance.at(lag) * (3 * length) as f64 - expected).abs() < 1e-11);
                for level in Level::available() {
                    let block = Block { series: &autocovariance.series, length, first: lag - lag % BLOCK };
                    assert!((level.dispatch(block)[lag % BLOCK] - expected).abs() < 1e-11, "{level}");
                }
            }
        }
    }
}
