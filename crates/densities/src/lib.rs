//! Probability distributions that are right in the tails, with closed-form inference.
