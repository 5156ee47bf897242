//! Opens the level that a subcommand is given.

use std::path::{Path, PathBuf};

use super::options::LevelOptions;
use super::{Failure, Outcome, Output, Status, files};
use crate::checked_level::CheckedLevel;
use crate::load::{Disk, Roots, has_ending};
use crate::scenario::{Mistake, Scenario};
use crate::session::{Build, BuildConfig, Script};

/// A level that is ready to run.
pub struct Opened {
    pub build: Build,
    /// A scenario's steps, if the level was given as one.
    pub scripts: Vec<Script>,
}

impl Opened {
    /// Every file that was read.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let scripts = self.scripts.iter().filter_map(|script| script.path.clone());
        scripts.chain(self.build.loaded.paths.iter().cloned()).collect()
    }
}

/// Opens a level, or the level of a scenario. Errors are printed.
pub fn open(path: Option<&Path>, options: &LevelOptions, out: &mut Output) -> Outcome<Opened> {
    let (config, scripts) = match path {
        Some(path) if is_yaml(path) => {
            let Scenario { config, script } = scenario(path, options.file_size())?;
            (options.over(config), vec![script])
        }
        _ => (options.config(path), vec![]),
    };
    let unit = check(&config)?;
    name_detected_game(&unit, out);
    let build = Build::compile(config, unit).map_err(|(sources, errors)| {
        out.diagnostics(&sources, &errors);
        Failure::Reported(Status::Failed)
    })?;
    Ok(Opened { build, scripts })
}

/// Such a file is taken for a scenario when it is named. A search wants `.test.yaml`.
pub fn is_yaml(path: &Path) -> bool {
    has_ending(path, "yaml") || has_ending(path, "yml")
}

pub fn scenario(path: &Path, file_size: usize) -> Outcome<Scenario> {
    if !is_yaml(path) {
        let message =
            format!("{} is not a scenario; one is named `NAME.test.yaml`", path.display());
        return Err(Failure::wrong_call(message));
    }
    let text = files::read_text(path, file_size)?;
    Scenario::read(path, &text).map_err(|Mistake { line, message }| {
        Failure::Message(Status::Failed, format!("{}:{line}: {message}", path.display()))
    })
}

/// Reads and checks a level, and prints nothing.
pub fn check(config: &BuildConfig) -> Outcome<CheckedLevel> {
    if let Some(path) = config.path.as_deref().filter(|path| is_yaml(path)) {
        let message = format!("{} is a scenario, not a level; `test` runs it", path.display());
        return Err(Failure::wrong_call(message));
    }
    let unit = config.check(&Disk).map_err(Failure::wrong_call)?;
    if let Some(file) = foreign_file(config)
        && !unit.errors().is_empty()
    {
        let message = format!(
            "the level has errors, which are not shown since {} is outside the scenario's folder; \
             `--root FOLDER` allows another",
            file.display()
        );
        return Err(Failure::Message(Status::Failed, message));
    }
    match unit.checked.bad_settings.as_slice() {
        // In a broken level the flag's own declaration may be what is wrong.
        wrong @ [_, ..] if unit.errors().is_empty() => Err(Failure::wrong_call(wrong.join("\n"))),
        _ => Ok(unit),
    }
}

/// A file that a scenario names outside its folder and the roots. An error would quote it.
fn foreign_file(config: &BuildConfig) -> Option<&PathBuf> {
    let mut roots = Roots::new(&Disk, &config.load.roots);
    roots.add_folder_of(config.scenario.as_ref()?);
    config.path.iter().chain(&config.load.fgd).find(|file| !roots.contain(file))
}

/// The same, but a level with errors is a failure, and they are printed.
pub fn check_without_errors(config: &BuildConfig, out: &mut Output) -> Outcome<CheckedLevel> {
    let unit = check(config)?;
    name_detected_game(&unit, out);
    let errors = unit.errors();
    out.diagnostics(&unit.loaded.sources, &errors);
    if errors.is_empty() { Ok(unit) } else { Err(Failure::Reported(Status::Failed)) }
}

/// A wrong guess changes how a map plays, so the user is told of it.
pub fn name_detected_game(CheckedLevel { loaded, .. }: &CheckedLevel, out: &mut Output) {
    if let Some((map, game)) = loaded.detected_from.zip(loaded.game) {
        let name = &loaded.sources.file(map).name;
        out.note(format_args!("{name} looks like a {game} map; `--game` chooses another"));
    }
}
