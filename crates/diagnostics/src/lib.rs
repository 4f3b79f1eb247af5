//! R-hat, effective sample size, posterior summaries and Pareto-smoothed importance sampling.
