//! Opens the level that a subcommand is given.

use std::path::Path;

use super::options::LevelOptions;
use super::{Failure, Outcome, Output, Status, files};
use crate::load::{Disk, text};
use crate::scenario::{Mistake, Scenario};
use crate::session::{Draft, Edition, Recipe, Script};

/// A level that is ready to run.
pub struct Opened {
    pub edition: Edition,
    /// A scenario's steps, if the level was given as one.
    pub scripts: Vec<Script>,
}

/// Opens a level, or the level of a scenario. Errors are printed.
pub fn open(path: Option<&Path>, options: &LevelOptions, out: &mut Output) -> Outcome<Opened> {
    let (recipe, scripts) = match path.filter(|path| is_scenario(path)).map(scenario).transpose()? {
        Some(Scenario { recipe, script }) => (options.over(recipe), vec![script]),
        None => (options.recipe(path), vec![]),
    };
    let draft = draft(&recipe)?;
    name_detected_game(&draft, out);
    let edition = Edition::compile(recipe, draft).map_err(|(sources, errors)| {
        out.diagnostics(&sources, &errors);
        Failure::Reported(Status::Failed)
    })?;
    Ok(Opened { edition, scripts })
}

pub fn is_scenario(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| ["yaml", "yml"].iter().any(|yaml| end.eq_ignore_ascii_case(yaml)))
}

pub fn scenario(path: &Path) -> Outcome<Scenario> {
    if !is_scenario(path) {
        let message =
            format!("{} is not a scenario; one is named `NAME.test.yaml`", path.display());
        return Err(Failure::wrong_call(message));
    }
    Scenario::read(path, &text::decode(&files::read(path)?)).map_err(|Mistake { line, message }| {
        Failure::Message(Status::Failed, format!("{}:{line}: {message}", path.display()))
    })
}

/// Reads and checks a level, and prints nothing.
pub fn draft(recipe: &Recipe) -> Outcome<Draft> {
    let draft = recipe.draft(&Disk).map_err(Failure::wrong_call)?;
    let is_sound = || !draft.diagnostics().iter().any(|diagnostic| diagnostic.is_error());
    match draft.checked.bad_settings.as_slice() {
        // In a broken level the flag's own declaration may be what is wrong.
        wrong @ [_, ..] if is_sound() => Err(Failure::wrong_call(wrong.join("\n"))),
        _ => Ok(draft),
    }
}

/// The same, but a level with errors is a failure, and they are printed.
pub fn sound_draft(recipe: &Recipe, out: &mut Output) -> Outcome<Draft> {
    let draft = draft(recipe)?;
    name_detected_game(&draft, out);
    let mut errors = draft.diagnostics();
    errors.retain(|diagnostic| diagnostic.is_error());
    out.diagnostics(&draft.loaded.sources, &errors);
    if errors.is_empty() { Ok(draft) } else { Err(Failure::Reported(Status::Failed)) }
}

/// A wrong guess changes how a map plays, so the user is told of it.
pub fn name_detected_game(Draft { loaded, .. }: &Draft, out: &mut Output) {
    if let Some((map, game)) = loaded.detected_from.zip(loaded.game) {
        let name = &loaded.sources.file(map).name;
        out.note(format_args!("{name} looks like a {game} map; `--game` chooses another"));
    }
}
