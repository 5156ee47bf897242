//! The files that a session's `save`, `load` and `record` read and write.

use std::path::{Path, PathBuf};

use super::options::LevelOptions;
use super::trial::Trial;
use super::{Failure, Status, files, level};
use crate::check::counted;
use crate::scenario;
use crate::session::Recipe;

pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    files::read(path).map_err(message)
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    files::write(path, bytes).map_err(message)
}

/// Writes a scenario, and runs it for its golden trace. Says what it wrote.
pub fn record(path: &Path, recipe: &Recipe, steps: &[String]) -> Result<String, String> {
    let path = match level::is_scenario(path) {
        true => path.to_owned(),
        false => PathBuf::from(format!("{}.test.yaml", path.display())),
    };
    write(&path, scenario::write(recipe, steps, &path).as_bytes())?;
    let mut trial = Trial::new(&path, true);
    if trial.run(&LevelOptions::default()) != Status::Fine {
        let report = anstream::adapter::strip_str(&trial.report).to_string();
        let cause = report.lines().next().unwrap_or_default();
        return Err(format!("{} was written, but fails when run afresh: {cause}", path.display()));
    }
    let (steps, golden) = (counted(steps.len(), "step"), scenario::golden_path(&path));
    Ok(format!("wrote {steps} to {}, and the trace to {}", path.display(), golden.display()))
}

fn message(failure: Failure) -> String {
    match failure {
        Failure::Message(_, message) => message,
        Failure::Reported(_) | Failure::ClosedPipe => String::new(),
    }
}
