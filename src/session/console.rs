//! What a session needs from whoever runs it. The session itself prints and writes nothing.

use std::path::{Path, PathBuf};

use super::{Listener, Step};
use crate::build::BuildConfig;
use crate::load::{FileSystem, NoFiles, Roots};
use crate::runtime::Event;
use crate::syntax::{Diagnostic, Sources, Span};

/// Whatever it does not take is dropped.
pub trait Console: Send {
    /// An answer of one or more lines, or a part of a folded trace. It is safe for a terminal.
    fn result(&mut self, _text: &str) {}

    /// The same for an answer that is no part of the results.
    fn aside(&mut self, _text: &str) {}

    /// An event, with what the trace shows of it.
    fn event(&mut self, _sources: &Sources, _event: &Event, line: &str) {
        self.result(line);
    }

    fn note(&mut self, _text: &str) {}

    fn diagnostics(&mut self, _sources: &Sources, _all: &[Diagnostic]) {}

    /// A `break` or `watch` has stopped the level. An answer says so too.
    fn stopped(&mut self, _sources: &Sources, _number: usize, _tick: i64, _at: Option<Span>) {}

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

    /// Someone else who wants to see the level run. It cannot pause it.
    fn listener(&mut self) -> Option<&mut dyn Listener> {
        None
    }
}

pub struct NoConsole;

impl Console for NoConsole {}

/// Where `reload` and `load` read, and where `save` and `record` write. Errors are whole messages.
pub trait Files: FileSystem + Sync {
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

    pub fn cannot(&self, why: &str) -> String {
        format!("cannot write {}: {why}", self.path.display())
    }
}
