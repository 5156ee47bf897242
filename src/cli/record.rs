//! The files that a session's `save` and `record` write.

use std::path::{Path, PathBuf};

use super::trial::Trial;
use super::{Failure, Status, files, level};
use crate::check::counted;
use crate::load::Disk;
use crate::scenario;
use crate::session::{Files, Recipe};

impl Files for Disk {
    fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), String> {
        files::write(path, bytes).map_err(|failure| match failure {
            Failure::Message(_, message) => message,
            Failure::Reported(_) | Failure::ClosedPipe => String::new(),
        })
    }

    /// The golden trace comes from running the new scenario.
    fn record(&self, path: &Path, recipe: &Recipe, steps: &[String]) -> Result<String, String> {
        let path = match level::is_yaml(path) {
            true => path.to_owned(),
            false => PathBuf::from(format!("{}.test.yaml", path.display())),
        };
        self.write(&path, scenario::write(recipe, steps, &path).as_bytes())?;
        let mut trial = Trial::new(&path, true, recipe.load.limits.file_size);
        // A scenario holds no limits, so that no file can raise its own.
        let with_limits = |mut read: Recipe| {
            (read.load.limits, read.limits) = (recipe.load.limits.clone(), recipe.limits);
            read
        };
        if trial.run(with_limits) != Status::Fine {
            let report = anstream::adapter::strip_str(&trial.report).to_string();
            let cause = report.lines().next().unwrap_or_default();
            return Err(format!(
                "{} was written, but fails when run afresh: {cause}",
                path.display()
            ));
        }
        let (steps, golden) = (counted(steps.len(), "step"), scenario::golden_path(&path));
        Ok(format!("wrote {steps} to {}, and the trace to {}", path.display(), golden.display()))
    }
}
