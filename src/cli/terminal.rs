//! The console of `run` and `repl`: a session's output goes to the standard streams.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::Output;
use crate::session::Console;
use crate::syntax::{Diagnostic, Sources};

pub struct Terminal<'a> {
    out: &'a mut Output,
    /// Whether each line is shown at once.
    is_eager: bool,
    /// Where results go nowhere, they are not even kept.
    pub is_mute: bool,
    pub interrupt: Option<&'static AtomicBool>,
}

impl<'a> Terminal<'a> {
    pub fn new(out: &'a mut Output) -> Self {
        let is_eager = io::IsTerminal::is_terminal(&io::stdout());
        Self { out, is_eager, is_mute: false, interrupt: None }
    }
}

/// A failed write is [`Output`]'s to report.
impl Console for Terminal<'_> {
    fn result(&mut self, text: &str) {
        if !self.is_mute {
            let _ = writeln!(self.out, "{text}");
            if self.is_eager {
                self.flush();
            }
        }
    }

    fn aside(&mut self, text: &str) {
        self.out.aside(text);
    }

    fn note(&mut self, text: &str) {
        self.out.note(text);
    }

    fn diagnostics(&mut self, sources: &Sources, all: &[Diagnostic]) {
        self.out.diagnostics(sources, all);
    }

    fn flush(&mut self) {
        let _ = self.out.flush();
    }

    fn is_closed(&self) -> bool {
        self.out.is_closed()
    }

    fn is_interrupted(&self) -> bool {
        self.out.has_failed() || self.interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }
}
