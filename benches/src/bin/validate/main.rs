//! Holds the engines to answers known from mathematics or from long runs of other software.

mod conjugate;
mod hard;
mod known;
mod optimize;
mod references;
mod tables;

use std::path::PathBuf;

use plausi_benches::validation::Validation;

/// Each topic is a module, whose `run` calls [`Validation::case`] for each of its cases.
const TOPICS: &[fn(&mut Validation)] =
    &[optimize::run, references::run, tables::run, conjugate::run, hard::run];

/// Hold the engines to known answers.
#[derive(argh::FromArgs)]
struct Arguments {
    /// run only the cases whose names contain this
    #[argh(positional)]
    filter: Option<String>,
    /// the seed (default 1)
    #[argh(option, default = "1")]
    seed: u64,
    /// the folder that holds posteriordb/, which adds the cases on real data
    #[argh(option)]
    shared: Option<PathBuf>,
}

fn main() -> anyhow::Result<()> {
    let Arguments { filter, seed, shared } = argh::from_env();
    let mut validation = Validation::new(seed, shared, filter.unwrap_or_default());
    for topic in TOPICS {
        topic(&mut validation);
    }
    validation.finish()
}
