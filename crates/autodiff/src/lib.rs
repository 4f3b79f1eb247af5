//! A record-once expression graph with an optimiser and vectorised reverse mode.
