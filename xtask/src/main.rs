//! The project's checks and benchmarks, behind `cargo xtask`.

fn main() {}
