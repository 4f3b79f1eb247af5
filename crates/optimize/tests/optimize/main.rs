//! The crate's behaviour on hand-written densities whose answers are known.

mod adam;
mod boundaries;
mod conditioning;
mod failures;
mod inference;
mod lasso;
mod mixtures;
mod mode;
mod problems;
mod settings;
