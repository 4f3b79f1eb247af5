//! The crate's behaviour on hand-written densities whose answers are known.

mod mode;
mod problems;
