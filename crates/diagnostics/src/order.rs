//! Sorting draws, and remembering where each came from.
//!
//! Each draw is rounded to one of four million even steps between the least and the greatest, and
//! two passes of a radix sort put the steps in order. Draws that share a step are rare, and a
//! comparison sort settles them, so no input costs more than `n log n`.

use crate::column::Column;

const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;
/// A key holds a draw's step in its two highest digits, and the draw's index below them.
const INDEX_BITS: u32 = u64::BITS - 2 * DIGIT_BITS;
const INDEX_MASK: u64 = (1 << INDEX_BITS) - 1;

/// Values in ascending order.
#[derive(Default)]
pub(crate) struct Order {
    pub values: Vec<f64>,
    /// Where in its column each value stood.
    pub indices: Vec<usize>,
}

/// The scratch space of a sort.
#[derive(Default)]
pub(crate) struct Sorter {
    keys: Vec<u64>,
    spare: Vec<u64>,
}

impl Sorter {
    pub fn sort(&mut self, column: Column, order: &mut Order) {
        self.sort_by_step(column);
        let (keys, draws) = (&self.keys, column.draws);
        let Order { values, indices } = order;
        indices.clear();
        indices.extend(keys.iter().map(|key| (key & INDEX_MASK) as usize));
        values.clear();
        values.extend(indices.iter().map(|&index| draws[index]));

        let mut settled = 0;
        while let Some(offset) = values[settled..].windows(2).position(|pair| pair[0] > pair[1]) {
            let descent = settled + offset;
            let same_step = |key: &&u64| *key >> INDEX_BITS == keys[descent] >> INDEX_BITS;
            let start = descent - keys[..descent].iter().rev().take_while(same_step).count();
            settled = descent + keys[descent..].iter().take_while(same_step).count();
            indices[start..settled].sort_unstable_by(|&a, &b| draws[a].total_cmp(&draws[b]));
            (start..settled).for_each(|place| values[place] = draws[indices[place]]);
        }
    }

    fn sort_by_step(&mut self, Column { draws, least, greatest, .. }: Column) {
        const LAST_STEP: f64 = (DIGITS * DIGITS - 1) as f64;
        /// Adding this leaves the nearest integer in the low bits.
        const ROUNDER: f64 = (1u64 << 52) as f64;
        let scale = LAST_STEP / (greatest - least);
        self.keys.clear();
        self.keys.extend(draws.iter().zip(0..).map(|(draw, index)| {
            // A range that is zero or overflows gives NaN, which `min` sends to the last step.
            let step = ((draw - least) * scale).min(LAST_STEP);
            (step + ROUNDER).to_bits() << INDEX_BITS | index
        }));

        let digit = |key: u64, pass: u32| (key >> (INDEX_BITS + pass * DIGIT_BITS)) as usize % DIGITS;
        let mut starts = [[0; DIGITS]; 2];
        for &key in &self.keys {
            starts[0][digit(key, 0)] += 1;
            starts[1][digit(key, 1)] += 1;
        }
        self.spare.resize(draws.len(), 0);
        for (starts, pass) in starts.iter_mut().zip(0..) {
            let mut total = 0;
            for start in starts.iter_mut() {
                (*start, total) = (total, total + *start);
            }
            let target = &mut self.spare[..];
            for &key in &self.keys {
                let place = &mut starts[digit(key, pass)];
                target[*place] = key;
                *place += 1;
            }
            std::mem::swap(&mut self.keys, &mut self.spare);
        }
    }
}

impl Order {
    pub fn of(column: Column) -> Order {
        let mut order = Order::default();
        Sorter::default().sort(column, &mut order);
        order
    }

    /// Becomes `source` without the middle draw of each chain of this odd length.
    pub fn drop_middles(&mut self, source: &Order, length: usize) {
        self.values.clear();
        self.indices.clear();
        for (&value, &index) in source.values.iter().zip(&source.indices) {
            if index % length != length / 2 {
                self.values.push(value);
                self.indices.push(index);
            }
        }
    }

    /// Becomes the order of the distances of `source`, which is not empty, from its median.
    ///
    /// The farthest of the remaining draws is at one end or the other, so this is a merge.
    pub fn fold(&mut self, source: &Order) {
        let count = source.values.len();
        let (values, indices) = (&source.values[..], &source.indices[..count]);
        let median = values[(count - 1) / 2].midpoint(values[count / 2]);
        self.values.resize(count, 0.0);
        self.indices.resize(count, 0);
        let (mut low, mut high) = (0, count - 1);
        for (distance, index) in self.values.iter_mut().zip(&mut self.indices).rev() {
            let from_below = median - values[low] >= values[high] - median;
            let taken = std::hint::select_unpredictable(from_below, low, high);
            (*distance, *index) = ((values[taken] - median).abs(), indices[taken]);
            low += usize::from(from_below);
            high = high.wrapping_sub(usize::from(!from_below));
        }
    }
}
