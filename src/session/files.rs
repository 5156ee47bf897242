//! `save` and `record`: the verbs that write a file.

use std::path::PathBuf;

use super::command::Word;
use super::{CommandError, Destination, Result, Session, error_of};
use crate::limits::Limit;
use crate::save::SaveError;
use crate::syntax::{Diagnostic, DiagnosticKind, Span};

impl Session<'_> {
    pub(super) fn write_save(&mut self, file: &Word, force: bool, bytes: &[u8]) -> Result {
        let destination = self.destination(file, force);
        if self.has_failed_load && !force && self.files.is_file(&destination.path) {
            let message = "the last `load` failed, so this would save another game over that file";
            let hint = "name another file, or add `--force`";
            return Err(file_error(file.span, message.into()).hint(hint).into());
        }
        self.console.flush();
        Ok(self.files.save(&destination, bytes).map_err(|why| file_error(file.span, why))?)
    }

    pub(super) fn record_scenario(&mut self, file: &Word, force: bool) -> Result {
        let (to, mut config) = (self.destination(file, force), self.history.build().config.clone());
        let mut steps = self.journal.steps.clone();
        if self.tape.is_some() {
            (config.path, steps) = self.transcribe(&to, file.span)?;
        }
        let written = self.files.record(to, &config, &steps);
        self.reply(written.map_err(|why| file_error(file.span, why))?)
    }

    /// For a save on its way to or from bytes, where the only limit is that on a file.
    pub(super) fn refused_file(&self, error: SaveError) -> CommandError {
        if !matches!(error, SaveError::TooLarge(_)) {
            return self.refused(error);
        }
        Diagnostic { limit: Some(Limit::FileSize), ..self.error("save", error.to_string()) }.into()
    }

    pub(super) fn path(&self, file: &Word) -> PathBuf {
        self.scenario_folder.clone().unwrap_or_default().join(&file.text)
    }

    fn destination(&self, file: &Word, force: bool) -> Destination {
        let inputs = [self.paths(), self.script_files.clone()].concat();
        let scenario_folder = self.scenario_folder.clone();
        Destination { path: self.path(file), force, inputs, scenario_folder }
    }
}

pub(super) fn file_error(at: Span, why: String) -> Diagnostic {
    error_of(DiagnosticKind::File, "file", at, why)
}
