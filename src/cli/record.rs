//! The files that come from a play: saved games, recordings and the findings of `verify`.

use std::path::{Path, PathBuf};

use super::scenario_run::ScenarioRun;
use super::{Outcome, Output, Status, level};
use crate::build::BuildConfig;
use crate::check::counted;
use crate::load::Disk;
use crate::scenario;
use crate::session::{Destination, Files, NoConsole, Script, Session, Settings, Step};
use crate::write::Kind;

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
            read.load.roots.clone_from(&config.load.roots);
            read.load.limits = config.load.limits.clone();
            read.limits = config.limits;
            read
        };
        let replay = ScenarioRun::new(path, true, config.load.limits.file_size).run(with_limits);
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
    config: &BuildConfig,
    to: Destination,
    out: &mut Output,
) -> Outcome<()> {
    let name = to.path.display().to_string();
    let Some(steps) = steps else {
        out.note(format_args!("there is no finding and no win to write to {name}"));
        return Ok(());
    };
    let steps: Vec<_> = expecting_breaches(steps, config).into_iter().map(Step::Command).collect();
    let text = scenario::write(config, &steps, &to.path, &Disk);
    out.write_to(Some(to), Kind::Finding, text.as_bytes())?;
    out.note(format_args!("wrote {name}"));
    Ok(())
}

/// The steps of a finding, and one more for each invariant that they break but do not expect.
fn expecting_breaches(steps: &[String], config: &BuildConfig) -> Vec<String> {
    let mut steps = steps.to_vec();
    let Ok(checked) = config.clone().check(&Disk) else { return steps };
    let Ok(build) = checked.build() else { return steps };
    let script = Script { scenario_folder: Some(".".into()), ..Script::new("", steps.join("\n")) };
    let (settings, mut console) =
        (Settings { is_quiet: true, ..Settings::for_scripts([&script]) }, NoConsole);
    let mut session = Session::start(build, settings, &mut console, &Disk);
    session.execute(&script);
    if session.failures().breaches > 0 {
        steps.extend(session.broken_invariants().map(|name| format!("expect broken {name}")));
    }
    steps
}
