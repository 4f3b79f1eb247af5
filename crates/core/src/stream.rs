//! Random streams that depend on what they are for, and not on the order in which they are made.

use std::hash::{BuildHasher, RandomState};

use rand::SeedableRng;

/// The generator that engines use. Its output is the same on every platform and in every release of
/// rand, and it is cheap enough to make one per transition.
pub type Stream = rand::rngs::Xoshiro256PlusPlus;

/// The root of a family of independent streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Seed(pub u64);

impl Seed {
    /// A seed that differs from run to run. Results record it, so a run can still be repeated.
    pub fn fresh() -> Seed {
        Seed(RandomState::new().hash_one(()))
    }

    /// The stream at a path such as `[chain, iteration]`.
    #[inline]
    pub fn stream(self, path: &[u64]) -> Stream {
        // Each word of the state hashes the whole path under its own key, so that two paths would have
        // to collide in all 256 bits to share a stream.
        let mut words = [1u64, 2, 3, 4].map(|key| mix(self.0.wrapping_add(mix(key))));
        for &step in path {
            words = words.map(|word| mix(word.wrapping_add(step)));
        }
        let mut state = [0; 32];
        for (bytes, word) in state.chunks_exact_mut(8).zip(words) {
            bytes.copy_from_slice(&word.to_le_bytes());
        }
        Stream::from_seed(state)
    }
}

impl From<u64> for Seed {
    fn from(seed: u64) -> Seed {
        Seed(seed)
    }
}

/// One step of SplitMix64 (Steele, Lea and Flood, 2014), a bijection in which every bit affects every other.
#[inline]
fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}
