//! What a session needs from whoever runs it. The session itself prints nothing.

use super::command::first_word;
use super::{BuildConfig, Listener, Script};
use crate::load::FileSystem;
use crate::syntax::{Diagnostic, Sources};
use crate::write::Destination;

pub trait Console: Send {
    /// A line of the trace, or an answer of one or more lines. It is safe for a terminal.
    fn result(&mut self, text: &str);

    /// The same for an answer that is no part of the results.
    fn aside(&mut self, text: &str);

    fn note(&mut self, text: &str);

    fn diagnostics(&mut self, sources: &Sources, all: &[Diagnostic]);

    /// Shows all results so far.
    fn flush(&mut self) {}

    /// Whether nobody reads the results any more. The run goes on, since its end may yet fail.
    fn is_closed(&self) -> bool {
        false
    }

    /// Whether the user has pressed Ctrl-C, or the results cannot be written.
    fn is_interrupted(&self) -> bool;

    /// Someone else who wants to see the level run. It cannot pause it.
    fn listener(&mut self) -> Option<&mut dyn Listener> {
        None
    }
}

/// Where `reload` and `load` read, and where `save` and `record` write.
pub trait Files: FileSystem + Sync {
    fn save(&self, to: &Destination, bytes: &[u8]) -> Result<(), String>;

    /// Writes a scenario and its golden trace, and says so.
    fn record(
        &self,
        to: Destination,
        config: &BuildConfig,
        steps: &[String],
    ) -> Result<String, String>;
}

#[derive(Clone, Debug)]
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
    /// Settings that pay only for what these scripts use.
    pub fn for_scripts<'a>(scripts: impl IntoIterator<Item = &'a Script>) -> Self {
        let scripts = Vec::from_iter(scripts);
        let mut settings = Self {
            is_json: false,
            is_quiet: false,
            is_prompt: false,
            hides_load: false,
            stops_at_failure: false,
            keeps_checkpoints: false,
            keeps_trace: false,
            folds_chains: scripts.iter().all(|script| script.scenario_folder.is_none()),
        };
        for line in scripts.into_iter().flat_map(|script| script.text.split(['\n', ';'])) {
            let verb = first_word(line.trim_start());
            settings.keeps_checkpoints |=
                matches!(verb, "back" | "seek" | "undo" | "why" | "where");
            settings.keeps_trace |= verb == "expect" && line.contains("trace");
        }
        settings
    }
}
