//! A distribution over 0, 1, ..., held as the log of each mass and tail.

use std::f64::consts::LN_2;

use plausi_math::{Argument, Real, slice};
use rand::Rng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use crate::error::Named;
use crate::{Chances, ParameterError, Range, Tail};

/// The default is empty, and stands in where the chances are an expression.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    pub logs: Vec<f64>,
    /// The lower and the upper tail at each category.
    tails: Vec<[f64; 2]>,
    sampler: Option<WeightedIndex<f64>>,
}

impl Table {
    pub(crate) fn new(logs: Vec<f64>) -> Self {
        let (mut tails, mut sums) = (vec![[0.0; 2]; logs.len()], [f64::NEG_INFINITY; 2]);
        for (forward, backward) in (0..logs.len()).zip((0..logs.len()).rev()) {
            tails[backward][1] = sums[1];
            sums = [sums[0].log_add_exp(logs[forward]), sums[1].log_add_exp(logs[backward])];
            tails[forward][0] = sums[0];
        }
        // Near one, a sum has lost the digits that its complement still has.
        for pair in &mut tails {
            let smaller = usize::from(pair[0] >= -LN_2);
            pair[1 - smaller] = pair[smaller].log_1m_exp();
        }
        Table { sampler: WeightedIndex::new(logs.iter().map(|log| log.exp())).ok(), logs, tails }
    }

    /// Validates chances, if they are numbers.
    pub(crate) fn checked(
        name: &'static str,
        chances: &Chances<impl Argument>,
    ) -> Result<Self, ParameterError> {
        let (Chances::Probabilities(argument) | Chances::Logits(argument)) = chances;
        let logits = matches!(chances, Chances::Logits(_));
        let named = Named(name, if logits { "logits" } else { "probabilities" });
        let Some(mut logs) = named.vector(argument)?.map(<[f64]>::to_vec) else {
            return Ok(Table::default());
        };
        if logits {
            let total = slice::log_softmax(&mut logs);
            named.require(
                total.is_finite(),
                "be finite or minus infinity, and not all of them minus infinity",
            )?;
        } else {
            named.simplex(&logs)?;
            logs.iter_mut().for_each(|value| *value = value.ln());
        }
        Ok(Table::new(logs))
    }

    /// The category `x`, if it is one and has mass.
    #[inline]
    pub(crate) fn category(&self, x: f64) -> Option<usize> {
        let index = x as u32 as usize;
        (index as f64 == x && *self.logs.get(index)? > f64::NEG_INFINITY).then_some(index)
    }

    /// The last category in the lower tail at `x`, if both tails have mass.
    pub(crate) fn split(&self, x: f64) -> Option<usize> {
        let divided = [Tail::Lower, Tail::Upper].iter().all(|&tail| self.log_tail(tail, x).is_finite());
        divided.then_some(x as usize)
    }

    pub(crate) fn range(&self) -> Range {
        let possible = |log: &f64| *log > f64::NEG_INFINITY;
        let ends = [self.logs.iter().position(possible), self.logs.iter().rposition(possible)];
        let [lower, upper] = ends.map(|end| end.unwrap_or(0) as f64);
        Range { lower, upper, discrete: true }
    }

    #[inline]
    pub(crate) fn log_mass(&self, x: f64) -> f64 {
        self.category(x).map_or(if x.is_nan() { x } else { f64::NEG_INFINITY }, |index| self.logs[index])
    }

    #[inline]
    pub(crate) fn log_tail(&self, tail: Tail, x: f64) -> f64 {
        let pair = match self.tails.get(x as usize) {
            _ if x.is_nan() => [x; 2],
            _ if x < 0.0 => [f64::NEG_INFINITY, 0.0],
            Some(&pair) => pair,
            None => [0.0, f64::NEG_INFINITY],
        };
        pair[usize::from(tail == Tail::Upper)]
    }

    pub(crate) fn expectation(&self, function: impl Fn(f64) -> f64) -> f64 {
        self.logs.iter().enumerate().map(|(index, log)| log.exp() * function(index as f64)).sum()
    }

    pub(crate) fn index(&self, rng: &mut (impl Rng + ?Sized)) -> usize {
        self.sampler.as_ref().map_or(0, |sampler| sampler.sample(rng))
    }
}

/// The methods of `Univariate` that a field `table` answers.
macro_rules! from_table {
    () => {
        fn range(&self) -> $crate::Range {
            self.table.range()
        }

        #[inline]
        fn log_density(&self, x: f64) -> f64 {
            self.table.log_mass(x)
        }

        #[inline]
        fn log_tail(&self, tail: $crate::Tail, x: f64) -> f64 {
            self.table.log_tail(tail, x)
        }

        fn mean(&self) -> f64 {
            self.table.expectation(|x| x)
        }

        fn variance(&self) -> f64 {
            let mean = self.mean();
            self.table.expectation(|x| (x - mean) * (x - mean))
        }

        fn draw(&self, rng: &mut dyn rand::Rng) -> f64 {
            self.table.index(rng) as f64
        }
    };
}
pub(super) use from_table;
