//! Opens the level that a subcommand is given.

use std::path::{Path, PathBuf};

use super::options::LevelOptions;
use super::{Failure, Outcome, Output, Status, files};
use crate::load::{Disk, FileSystem, has_ending};
use crate::tools::scenario::Scenario;
use crate::tools::session::{Console, Script, Session, Settings};
use crate::tools::{BuildConfig, CheckedLevel, Replay};
use crate::{Game, Level, Options};

/// A level that is ready to run.
pub struct Opened {
    pub level: Level,
    /// A scenario's steps, if the level was given as one.
    pub scripts: Vec<Script>,
    /// A game's recording and its file, if the level was given as one.
    pub replay: Option<(Replay, PathBuf)>,
}

impl Opened {
    /// Every file that was read.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let scripts = self.scripts.iter().filter_map(|script| script.path.clone());
        let recording = self.replay.iter().map(|(_, path)| path.clone());
        scripts.chain(recording).chain(self.level.paths().iter().cloned()).collect()
    }

    /// Loads the level, or plays the recording, and then runs the scripts.
    pub fn play(self, settings: Settings, console: &mut dyn Console) -> Session<'_> {
        let mut session = match self.replay {
            Some((replay, _)) => {
                let mut session = Session::replay(replay, settings, console, &Disk);
                session.check_replay();
                session
            }
            None => Session::start(self.level, settings, console, &Disk),
        };
        for script in &self.scripts {
            session.execute(script);
        }
        session
    }
}

/// Opens a level, or the level of a scenario or of a recording.
pub fn open(path: Option<&Path>, options: &LevelOptions, out: &mut Output) -> Outcome<Opened> {
    let (config, scripts) = match path {
        Some(path) if is_recording(path) => return open_recording(path, options),
        Some(path) if is_yaml(path) => {
            let Scenario { config, script, .. } = scenario(path, options.file_size())?;
            (options.over(config), vec![script])
        }
        _ => (options.config(path), vec![]),
    };
    Ok(Opened { level: check_without_errors(config, out)?.compile()?, scripts, replay: None })
}

/// By its name too, so that one that has lost its start is not read as Wire.
fn is_recording(path: &Path) -> bool {
    has_ending(path, "replay") || Disk.read(path, 100).is_ok_and(|start| Replay::is_one(&start))
}

fn open_recording(path: &Path, options: &LevelOptions) -> Outcome<Opened> {
    let options = options.config(None).options;
    let Options { flags, seed, tickrate, game, fgd, limits, .. } = &options;
    if !flags.is_empty() || *seed != 0 || tickrate.is_some() || game.is_some() || !fgd.is_empty() {
        return Err(Failure::wrong_call(
            "a recording has its level's options, which cannot be changed",
        ));
    }
    // It holds a level, saves and steps, each of which may be as large as a file.
    let bytes = files::read(path, limits.file_size.saturating_mul(8))?;
    let replay = Replay::read(&bytes, &options)?;
    Ok(Opened {
        level: replay.level().clone(),
        scripts: vec![],
        replay: Some((replay, path.into())),
    })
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
    Ok(Scenario::parse(path, &files::read_text(path, file_size)?)?)
}

/// Reads and checks a level, and prints nothing.
pub fn check(config: BuildConfig) -> Outcome<CheckedLevel> {
    if let Some(path) = config.path.as_deref().filter(|path| is_yaml(path)) {
        let message = format!("{} is a scenario, not a level; `test` runs it", path.display());
        return Err(Failure::wrong_call(message));
    }
    if let Some(path) = config.path.as_deref().filter(|path| is_recording(path)) {
        let message = format!("{} is a recording, not a level; `repl` plays it", path.display());
        return Err(Failure::wrong_call(message));
    }
    Ok(config.open(&Disk)?)
}

/// The same, but a level with errors is a failure.
pub fn check_without_errors(config: BuildConfig, out: &mut Output) -> Outcome<CheckedLevel> {
    let checked = check(config)?;
    name_detected_game(&checked, out);
    require_no_errors(checked)
}

/// The library's own error has only the first hundred.
pub fn require_no_errors(level: CheckedLevel) -> Outcome<CheckedLevel> {
    let errors = level.errors();
    if errors.is_empty() { Ok(level) } else { Err(Failure::Source(Status::Failed, errors)) }
}

/// A wrong guess changes how a map plays, so the user is told of it.
pub fn name_detected_game(level: &CheckedLevel, out: &mut Output) {
    if let Some((name, game)) = level.detected_game() {
        note_game(name, game, out);
    }
}

pub fn note_game(map: &str, game: Game, out: &mut Output) {
    out.note(format_args!("{map} looks like a {game} map; `--game` chooses another"));
}
