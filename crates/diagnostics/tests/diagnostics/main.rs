//! The diagnostics against ArviZ, and on the inputs that commonly go wrong.

mod arviz;
mod edge_cases;
