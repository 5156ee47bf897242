//! How a session shows its results, and how much it keeps.

use super::Script;
use super::command::{self, Command};
use crate::Level;
use crate::syntax::Span;

/// Start from [`Settings::for_prompt`] or [`Settings::for_scripts`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// One JSON object for each event, in place of text.
    pub is_json: bool,
    /// Only what `print` prints, and faults.
    pub is_quiet: bool,
    /// Whether a person is there, who is asked nothing twice and forces what a script must not.
    pub is_prompt: bool,
    /// Whether the trace leaves out the writes and changes of state during the load. A map has
    /// thousands.
    pub hides_load: bool,
    /// Whether a command that fails is the last, as in a scenario.
    pub stops_at_failure: bool,
    /// Going back works without checkpoints too, but starts from the beginning each time.
    pub keeps_checkpoints: bool,
    /// Whether the trace is made even while it is not shown, for `expect trace`.
    pub keeps_trace: bool,
    /// Whether the text trace folds a chain that repeats. That of a scenario is whole, since it is
    /// what its golden trace holds.
    pub folds_chains: bool,
}

impl Settings {
    /// For commands that are not known beforehand.
    pub fn for_prompt(level: &Level) -> Self {
        Self {
            is_prompt: true,
            keeps_checkpoints: true,
            folds_chains: true,
            hides_load: level.build.loaded.game.is_some(),
            ..Self::default()
        }
    }

    /// Settings that pay only for what these scripts use.
    pub fn for_scripts<'a>(scripts: impl IntoIterator<Item = &'a Script>) -> Self {
        let mut settings = Self { folds_chains: true, ..Self::default() };
        for script in scripts {
            settings.folds_chains &= script.scenario_folder.is_none();
            for line in script.commands.iter().map(|range| &script.text[range.clone()]) {
                match command::parse(line, Span::default(), &|_| false) {
                    Ok(Command::ExpectTrace(_)) => settings.keeps_trace = true,
                    Ok(Command::Back(_) | Command::Seek(_) | Command::Undo)
                    | Ok(Command::Why(_) | Command::Where) => settings.keeps_checkpoints = true,
                    _ => {}
                }
            }
        }
        settings
    }
}
