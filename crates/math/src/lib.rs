//! Number types, special functions and run-time vector dispatch for probabilistic inference.
