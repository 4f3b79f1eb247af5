//! Finds the first of equal nodes, mostly without hashing.
//!
//! In a recurrence of a million steps nearly every node is new, and a table of them all would miss the
//! cache on each look-up. So a caller may name an *anchor*, such as the newest operand, that equal nodes
//! must share. The first node at each anchor is kept in a plain array, and only later ones are hashed.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::graph::Id;

#[derive(Clone)]
pub(crate) struct Interner<K> {
    anchored: Vec<Id>,
    hashed: FxHashMap<K, Id>,
}

impl<K> Default for Interner<K> {
    fn default() -> Self {
        Interner { anchored: Vec::new(), hashed: FxHashMap::default() }
    }
}

impl<K: Hash + Eq> Interner<K> {
    /// The first node offered that has the same key as `id`.
    #[inline]
    pub(crate) fn first(&mut self, id: Id, anchor: Option<usize>, key: impl Fn(Id) -> K) -> Id {
        if let Some(anchor) = anchor {
            if anchor >= self.anchored.len() {
                self.anchored.resize(anchor + 64, Id::NONE);
            }
            let first = &mut self.anchored[anchor];
            if *first == Id::NONE {
                *first = id;
            }
            if *first == id || key(*first) == key(id) {
                return *first;
            }
        }
        *self.hashed.entry(key(id)).or_insert(id)
    }

    /// Forgets the hashed nodes if there are more than fit in cache.
    pub(crate) fn trim(&mut self) {
        if self.hashed.len() > 1 << 13 {
            self.hashed.clear();
        }
    }
}
