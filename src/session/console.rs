//! What a session needs from whoever runs it. The session itself prints and writes nothing.

use std::path::{Path, PathBuf};

use super::Step;
use crate::api::{locate, locate_all};
use crate::build::BuildConfig;
use crate::load::{FileSystem, NoFiles, Roots};
use crate::syntax::{self, Sources};
use crate::{Diagnostic, Event, Location};

/// Takes a session's output as it comes. Whatever it does not take is dropped.
pub trait Console: Send {
    /// An answer of one or more lines, or a part of a folded trace. It is safe for a terminal.
    fn result(&mut self, _text: &str) {}

    /// The same for an answer that is no part of the results.
    fn aside(&mut self, _text: &str) {}

    /// An event, with what the trace shows of it, and a way to find the code that did it.
    fn event(&mut self, _event: &Event, line: &str, _locate: &dyn Fn() -> Option<Location>) {
        self.result(line);
    }

    /// A remark, such as what a `load` had to drop.
    fn note(&mut self, _text: &str) {}

    /// A command has failed, or there has been a fault or a broken invariant.
    fn diagnostics(&mut self, _all: &[Diagnostic]) {}

    /// A `break` or `watch` has stopped the level. An answer says so too.
    fn stopped(&mut self, _stop: Stop) {}

    /// Shows all results so far.
    fn flush(&mut self) {}

    /// Whether nobody reads the results any more. The run goes on, since its end may yet fail.
    fn is_closed(&self) -> bool {
        false
    }

    /// Whether the user has pressed Ctrl-C, or the results cannot be written.
    fn is_interrupted(&self) -> bool {
        false
    }
}

impl dyn Console + '_ {
    pub(super) fn show(&mut self, sources: &Sources, event: &Event, line: &str) {
        self.event(event, line, &|| event.span.map(|span| locate(sources, span)));
    }

    pub(super) fn report(&mut self, sources: &Sources, all: &[syntax::Diagnostic]) {
        self.diagnostics(&locate_all(sources, all));
    }
}

/// A `break` or `watch` that has been reached.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stop {
    /// As `delete` takes it.
    pub number: usize,
    /// When it was reached.
    pub tick: i64,
    /// What runs next, if the level stands in a handler.
    pub location: Option<Location>,
}

/// Shows nothing.
pub struct NoConsole;

impl Console for NoConsole {}

/// Where `reload` and `load` read, and where `save` and `record` write. Errors are whole messages.
pub trait Files: FileSystem + Sync {
    /// Writes a saved game.
    fn save(&self, to: &Destination, _bytes: &[u8]) -> Result<(), String> {
        Err(to.cannot("there are no files"))
    }

    /// Writes a scenario, and says so.
    fn record(&self, to: Destination, _: &BuildConfig, _: &[Step]) -> Result<String, String> {
        Err(to.cannot("there are no files"))
    }

    /// Whether a `save` would replace something.
    fn is_file(&self, path: &Path) -> bool {
        self.read(path, 0).is_ok()
    }
}

impl Files for NoFiles {}

/// Where to write, and what must not come to harm there.
#[derive(Clone, Debug, Default)]
pub struct Destination {
    pub path: PathBuf,
    /// Whether any file may be replaced.
    pub force: bool,
    /// The files that the command has read.
    pub inputs: Vec<PathBuf>,
    /// The folder of the scenario that asks for the write.
    pub scenario_folder: Option<PathBuf>,
}

impl Destination {
    /// A scenario cannot leave its folder, and cannot force. `real` is where the path leads.
    pub fn confine(&self, files: &dyn FileSystem, real: &Path) -> Result<(), &'static str> {
        let Some(folder) = &self.scenario_folder else { return Ok(()) };
        if !Roots::new(files, std::slice::from_ref(folder)).contain(real) {
            return Err("a scenario writes only inside its own folder");
        }
        if self.force { Err("a scenario cannot force a write") } else { Ok(()) }
    }

    /// The message for a write that has failed.
    pub fn cannot(&self, why: &str) -> String {
        format!("cannot write {}: {why}", self.path.display())
    }
}
