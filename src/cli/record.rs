//! The files that come from a play: saved games, recordings and the findings of `verify`.

use std::path::{Path, PathBuf};

use super::scenario_run::ScenarioRun;
use super::{Outcome, Output, Status, level};
use crate::check::counted;
use crate::tools::BuildConfig;
use crate::tools::scenario::{self, Step};
use crate::tools::session::{Destination, Files};
use crate::write::Kind;
use crate::{Disk, Level};

impl Files for Disk {
    fn save(&self, to: &Destination, bytes: &[u8]) -> Result<(), String> {
        to.write(Kind::Save, bytes)
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    /// The golden trace comes from running the new scenario.
    fn record(
        &self,
        mut to: Destination,
        config: &BuildConfig,
        steps: &[Step],
    ) -> Result<String, String> {
        if !level::is_yaml(&to.path) {
            to.path = PathBuf::from(format!("{}.test.yaml", to.path.display()));
        }
        let (path, golden) = (&to.path, scenario::golden_path(&to.path));
        if golden.exists() && !path.exists() && !to.force {
            return Err(format!(
                "cannot write {}: it is not this scenario's; name another file, or add `--force`",
                golden.display()
            ));
        }
        to.write(Kind::Recording, scenario::write(config, steps, path, self).as_bytes())?;
        // A scenario holds no limits or roots, so that no file can raise its own.
        let with_limits = |mut read: BuildConfig| {
            read.options.roots.clone_from(&config.options.roots);
            read.options.limits = config.options.limits.clone();
            read
        };
        let replay =
            ScenarioRun::new(path, true, config.options.limits.file_size).run(None, with_limits);
        if replay.status != Status::Fine {
            let cause = replay.report.summary.unwrap_or_default();
            return Err(format!(
                "{} was written, but fails when run afresh: {cause}",
                path.display()
            ));
        }
        let steps = counted(steps.len(), "step");
        Ok(format!("wrote {steps} to {}, and the trace to {}", path.display(), golden.display()))
    }
}

/// Writes the steps that `verify` has found, if it has found any.
pub fn write_finding(
    steps: Option<&[String]>,
    level: &Level,
    to: Destination,
    out: &mut Output,
) -> Outcome<()> {
    let name = to.path.display().to_string();
    let Some(steps) = steps else {
        out.note(format_args!("there is no finding and no win to write to {name}"));
        return Ok(());
    };
    let steps = scenario::steps_of_finding(level.clone(), steps);
    let text = scenario::write(level.config(), &steps, &to.path, &Disk);
    out.write_to(Some(to), Kind::Finding, text.as_bytes())?;
    out.note(format_args!("wrote {name}"));
    Ok(())
}
