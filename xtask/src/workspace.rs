//! The workspace's members, as `cargo metadata` describes them.

use std::process::Stdio;

use serde_json::Value;

use crate::{Result, cargo};

pub struct Member {
    pub package: String,
    pub published: bool,
    pub features: Vec<String>,
    /// The members that it is built on. Those that only its tests and examples use are left out.
    pub uses: Vec<String>,
}

pub fn members() -> Result<Vec<Member>> {
    let output = cargo("metadata --no-deps --format-version 1").stderr(Stdio::inherit()).output()?;
    let metadata: Value = serde_json::from_slice(&output.stdout)?;
    let members = metadata["packages"].as_array().and_then(|packages| packages.iter().map(member).collect());
    members.ok_or_else(|| "cargo metadata printed something unexpected".into())
}

pub fn member(package: &Value) -> Option<Member> {
    let name = |entry: &Value| entry["name"].as_str().map(String::from);
    let is_used = |dependency: &&Value| dependency["path"].is_string() && dependency["kind"] != "dev";
    Some(Member {
        package: name(package)?,
        published: package["publish"].is_null(),
        features: package["features"].as_object()?.keys().cloned().collect(),
        uses: package["dependencies"].as_array()?.iter().filter(is_used).map(name).collect::<Option<_>>()?,
    })
}
