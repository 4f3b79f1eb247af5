//! Maximum likelihood, MAP and Laplace approximations.
