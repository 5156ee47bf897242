//! The workloads, their sizes and their right answers. The test suite reads them too.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Expected {
    pub dungeon: Vec<Dungeon>,
    #[serde(flatten)]
    pub workloads: IndexMap<String, Workload, FxBuildHasher>,
}

#[derive(Deserialize)]
pub struct Workload {
    #[serde(flatten)]
    full: Size,
    small: Size,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Size {
    pub n: u64,
    pub ticks: u64,
    pub checksum: u64,
}

#[derive(Deserialize)]
pub struct Dungeon {
    pub n: u64,
    pub softlock: bool,
    pub states: u64,
}

impl Expected {
    pub fn read() -> serde_json::Result<Self> {
        serde_json::from_str(include_str!("../workloads/expected.json"))
    }
}

impl Workload {
    pub fn size(&self, small: bool) -> Size {
        if small { self.small } else { self.full }
    }
}

impl Size {
    /// What every version of the workload prints.
    pub fn answer(&self) -> String {
        format!("checksum {}\n", self.checksum)
    }
}

impl Dungeon {
    /// The arguments of `tickwire`.
    pub fn arguments(&self) -> Vec<String> {
        let flags = format!("--format=json --set=n={} --set=softlock={}", self.n, self.softlock);
        arguments("verify", "dungeon", &flags)
    }

    /// Part of what `tickwire` prints, once its white space is gone.
    pub fn answer(&self) -> String {
        format!("\"states\":{},", self.states)
    }
}

/// The arguments of `tickwire` that run a workload.
pub fn run_arguments(name: &str, n: u64, ticks: u64) -> Vec<String> {
    arguments(
        "run",
        name,
        &format!("--quiet --set=n={n} --set=ticks_total={ticks} --ticks={ticks}"),
    )
}

pub fn file(name: &str, extension: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/workloads");
    folder.join(name).with_extension(extension)
}

fn arguments(verb: &str, name: &str, flags: &str) -> Vec<String> {
    let level = file(name, "wire").display().to_string();
    [verb, &level].into_iter().chain(flags.split(' ')).map(String::from).collect()
}
