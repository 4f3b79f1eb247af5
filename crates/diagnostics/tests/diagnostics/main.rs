//! The diagnostics against ArviZ, and on the inputs that commonly go wrong.

mod arviz;
mod edge_cases;
mod importance;
mod properties;
mod summary;
