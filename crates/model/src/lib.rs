//! Priors and observations compiled to a fast log density.
