//! Opens the level that a subcommand is given.

use super::{Failure, Outcome, Output, Status};
use crate::load::Disk;
use crate::session::{Draft, Recipe};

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
