//! The peers' environment, and calls into the Python scripts of `benches/peers/`.

use std::{
    env,
    io::{BufRead, BufReader, Write},
    path::{self, Path, PathBuf},
    process::{Child, ChildStdout, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const MANIFEST_DIR: &str = env!("CARGO_MANIFEST_DIR");

/// The folder where peers are installed and built: `PLAUSI_PEERS`, or else `target/peers`.
pub fn cache() -> Result<PathBuf> {
    let default = || Path::new(MANIFEST_DIR).with_file_name("target").join("peers");
    Ok(path::absolute(env::var_os("PLAUSI_PEERS").map_or_else(default, PathBuf::from))?)
}

/// A running script. It keeps its state between calls, so that it can load once and then take turns with us.
pub struct Script {
    name: String,
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Script {
    /// Installs CmdStan, Python and the PyPI `packages` where they are missing, and starts
    /// `benches/peers/NAME.py` with its libraries held to one thread.
    pub fn start(name: &str, packages: &[&str]) -> Result<Self> {
        let environment = cache()?.join("environment");
        let python = environment.join("bin/python");
        if !python.exists() {
            run(Command::new("micromamba")
                .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"])
                .args(["cmdstan=2.39", "python=3.13", "pip", "--prefix"])
                .arg(&environment))?;
        }
        run(Command::new(&python)
            .args(["-m", "pip", "install", "--quiet", "--root-user-action=ignore", "numpy"])
            .args(packages))?;

        let mut process = Command::new(&python)
            .arg(Path::new(MANIFEST_DIR).join("peers/serve.py"))
            .arg(name)
            .envs(
                ["OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"].map(|pool| (format!("{pool}_NUM_THREADS"), "1")),
            )
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().context("the script has no output")?);
        Ok(Self { name: name.into(), process, replies })
    }

    /// Calls one of the script's functions. `arguments` is an object of its keyword arguments.
    pub fn call<T: DeserializeOwned>(&mut self, function: &str, arguments: Value) -> Result<T> {
        let mut exchange = || {
            let requests = self.process.stdin.as_mut().context("the script has no input")?;
            requests.write_all(format!("{}\n", json!([function, arguments])).as_bytes())?;
            let mut reply = String::new();
            ensure!(self.replies.read_line(&mut reply)? > 0, "it stopped, with the message above");
            Ok(serde_json::from_str(&reply)?)
        };
        exchange().with_context(|| format!("calling {function} in {}.py", self.name))
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        // Waiting closes the script's input, which ends it.
        let _ = self.process.wait();
    }
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("starting {}", command.get_program().display()))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}
