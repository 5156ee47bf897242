//! The console of `run` and `repl`: a session's output goes to the standard streams.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Outcome, Output};
use crate::session::{Console, Record};
use crate::syntax::{Diagnostic, Sources};

pub struct Terminal<'a> {
    out: &'a mut Output,
    /// Whether each line is shown at once.
    is_eager: bool,
    /// Where results go nowhere, they are not even kept.
    pub is_mute: bool,
    pub interrupt: Option<&'static AtomicBool>,
    failure: Option<io::Error>,
}

impl<'a> Terminal<'a> {
    pub fn new(out: &'a mut Output) -> Self {
        let is_eager = io::IsTerminal::is_terminal(&io::stdout());
        Self { out, is_eager, is_mute: false, interrupt: None, failure: None }
    }

    pub fn finish(self, record: Record) -> Outcome {
        self.failure.map_or(Ok(()), Err)?;
        Ok(record.into())
    }
}

impl Console for Terminal<'_> {
    fn result(&mut self, text: &str) {
        if self.failure.is_none() && !self.is_mute {
            self.failure = writeln!(self.out, "{text}").err();
            if self.is_eager {
                self.flush();
            }
        }
    }

    fn aside(&mut self, text: &str) {
        self.out.aside(text);
    }

    fn note(&mut self, text: &str) {
        if self.failure.is_none() {
            self.out.note(text);
        }
    }

    fn diagnostics(&mut self, sources: &Sources, all: &[Diagnostic]) {
        if self.failure.is_none() {
            self.out.diagnostics(sources, all);
        }
    }

    fn flush(&mut self) {
        self.failure = self.failure.take().or_else(|| self.out.flush().err());
    }

    fn is_interrupted(&self) -> bool {
        self.failure.is_some() || self.interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }
}
