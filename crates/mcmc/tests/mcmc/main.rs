//! The sampler, through its public interface.

mod adaptation;
mod balance;
mod control;
mod errors;
mod lanes;
mod motion;
mod settings;
mod targets;
