//! Probabilistic inference: state a model once, and get its posterior fast and checked.
