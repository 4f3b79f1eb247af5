//! The density adapters, constraints, draws, streams and controls.

mod adapters;
mod properties;
mod results;
