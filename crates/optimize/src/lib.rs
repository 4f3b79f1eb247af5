//! Maximum likelihood, MAP and Laplace approximations that say when there is no answer.

#[allow(dead_code)]
mod layout;
mod lbfgs;
mod line_search;
mod mode;
#[allow(dead_code)]
mod objective;
mod scaling;

pub use mode::{Mode, ModeSearch, Stop};
