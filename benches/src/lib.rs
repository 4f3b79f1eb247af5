//! The suite of posteriors, and what measures Plausi on it.
