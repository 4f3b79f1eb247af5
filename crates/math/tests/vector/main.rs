//! The vector paths, each on every instruction set that this machine has.

mod elementary;
mod kernels;
mod log_space;
mod properties;
