//! What a game grows by when it embeds an empty level.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::measure::Job;
use crate::table::Table;
use crate::{Bench, Result};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const MIB: f64 = (1 << 20) as f64;

pub fn compare(bench: &Bench) -> Result<Table> {
    let caption = "What a game grows by when it embeds an empty level.";
    let mut table = Table::new(caption, ["The game's profile", "Binary", "Peak memory"]);
    let small = include_str!("../embedded/small.toml");
    for (name, label, profile) in [("small", "For size", small), ("default", "Cargo's default", "")]
    {
        let manifest = write_package(name, profile)?;
        let (without, with) = (measure(bench, &manifest, "")?, measure(bench, &manifest, "level")?);
        table.row(label, [0, 1].map(|at| format!("{:.2} MiB", (with[at] - without[at]) / MIB)));
    }
    Ok(table)
}

/// The game is a package apart, so that it has none of this one's features or profiles. Its folder
/// is kept, since the first build takes minutes.
fn write_package(name: &str, profile: &str) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("game").join(name);
    let source = Path::new(ROOT).join("benches/embedded/game.rs");
    let manifest = format!(
        r#"package = {{ name = "game", edition = "2024" }}
        bin = [{{ name = "game", path = {source:?} }}]
        dependencies.tickwire = {{ path = {ROOT:?}, default-features = false, optional = true }}
        features.level = ["dep:tickwire"]
        [workspace]
        {profile}"#
    );
    fs::create_dir_all(&folder)?;
    fs::copy(Path::new(ROOT).join("Cargo.lock"), folder.join("Cargo.lock"))?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    Ok(folder.join("Cargo.toml"))
}

/// The bytes in the game's binary, and the most that it has had resident.
fn measure(bench: &Bench, manifest: &Path, features: &str) -> Result<[f64; 2]> {
    let target = manifest.with_file_name("target");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--features", features]);
    cargo.arg("--manifest-path").arg(manifest).arg("--target-dir").arg(&target);
    Job::new(cargo, "").run()?;

    let game = target.join("release/game").with_extension(env::consts::EXE_EXTENSION);
    let peak = |_| {
        let report = String::from_utf8(Command::new(&game).output()?.stdout)?;
        match report.split_whitespace().next() {
            Some(kib) => Ok(kib.parse::<f64>()? * 1024.0),
            None => Ok(Job::new(Command::new(&game), "").run()?.memory * MIB),
        }
    };
    let mut peaks = (0..bench.repeats).map(peak).collect::<Result<Vec<_>>>()?;
    peaks.sort_by(f64::total_cmp);
    Ok([fs::metadata(&game)?.len() as f64, peaks[peaks.len() / 2]])
}
