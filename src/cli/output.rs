//! Standard output for results, and standard error for all else.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};

use super::{Failure, Outcome, Status};
use crate::Diagnostic;
use crate::value::escape::{printable, printable_json};

pub const BAD: Style = AnsiColor::BrightRed.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::BrightGreen.on_default().bold();
const STRONG: Style = Style::new().bold();

/// Buffers what is written to it, byte for byte, for standard output.
///
/// A write never fails, so that no check or report is skipped for want of a reader. The first
/// failure is kept for the end, where a closed pipe is no error.
pub struct Output {
    stdout: BufWriter<Stdout>,
    has_colour: bool,
    failure: Option<io::Error>,
    /// Whether each of a session's results is shown at once, and whether none is.
    is_eager: bool,
    pub is_mute: bool,
    /// What Ctrl-C sets, if it is to end only a command.
    pub interrupt: Option<&'static AtomicBool>,
    /// Set while the cursor stands in a prompt. The next output wipes that line, and clears this.
    pub is_at_prompt: Arc<AtomicBool>,
}

impl Output {
    pub fn new() -> Self {
        // Making the stream also turns escape codes on in a Windows console.
        let has_colour = AutoStream::auto(io::stdout()).current_choice() == ColorChoice::AlwaysAnsi;
        Self {
            stdout: BufWriter::with_capacity(64 << 10, io::stdout()),
            has_colour,
            failure: None,
            is_eager: io::stdout().is_terminal(),
            is_mute: false,
            interrupt: None,
            is_at_prompt: Arc::default(),
        }
    }

    /// Whether its reader has gone.
    pub fn is_closed(&self) -> bool {
        self.failure.as_ref().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    }

    /// Whether results have been lost in another way, as on a full disk.
    pub fn has_failed(&self) -> bool {
        self.failure.is_some() && !self.is_closed()
    }

    /// The style if standard output takes colours, else none. Use it as `{style}text{style:#}`.
    pub fn style(&self, style: Style) -> Style {
        if self.has_colour { style } else { Style::new() }
    }

    /// Prints one JSON document.
    pub fn json(&mut self, value: &impl serde::Serialize) -> io::Result<()> {
        writeln!(self, "{}", printable_json(serde_json::to_string_pretty(value)?))
    }

    pub fn error(&mut self, message: impl Display) {
        self.labelled(BAD, "error", message);
    }

    /// Prints the error of one file, which must not keep the others from their turn.
    pub fn go_on<T>(&mut self, outcome: Outcome<T>, worst: &mut Status) -> Outcome<Option<T>> {
        match outcome {
            Err(Failure::Message(status, message)) => {
                self.error(message);
                *worst = status.max(*worst);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub fn warning(&mut self, message: impl Display) {
        self.labelled(DOUBTFUL, "warning", message);
    }

    pub fn note(&mut self, message: impl Display) {
        self.labelled(STRONG, "note", message);
    }

    fn labelled(&mut self, style: Style, label: &str, message: impl Display) {
        let message = message.to_string();
        self.aside(format_args!("{style}{label}{style:#}: {}", printable(&message)));
    }

    /// Prints a line on standard error, after all results so far. Its styles are dropped where
    /// they are not wanted. The caller escapes any text that came from a file.
    pub fn aside(&mut self, text: impl Display) {
        self.leave_prompt();
        let _ = self.flush();
        // There is nowhere to tell of a failure of standard error.
        let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
    }

    fn leave_prompt(&mut self) {
        if self.is_at_prompt.load(Ordering::Relaxed) {
            self.is_at_prompt.store(false, Ordering::Relaxed);
            let _ = self.write_all(b"\r\x1b[K");
        }
    }

    /// Flushes. The subcommand's own failure counts before a failure to do so.
    pub(super) fn finish(&mut self, outcome: Outcome) -> Outcome {
        self.flush()?;
        let status = outcome?;
        match self.failure.take() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(status),
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            self.failure = self.stdout.write_all(bytes).err();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.failure.is_none() {
            self.failure = self.stdout.flush().err();
        }
        Ok(())
    }
}

impl crate::tools::session::Console for Output {
    fn result(&mut self, text: &str) {
        if !self.is_mute {
            self.leave_prompt();
            let _ = writeln!(self, "{text}");
            if self.is_eager {
                let _ = Write::flush(self);
            }
        }
    }

    fn aside(&mut self, text: &str) {
        self.aside(text);
    }

    fn note(&mut self, text: &str) {
        self.note(text);
    }

    fn diagnostics(&mut self, all: &[Diagnostic]) {
        self.diagnostics(all);
    }

    fn flush(&mut self) {
        let _ = Write::flush(self);
    }

    fn is_closed(&self) -> bool {
        self.is_closed()
    }

    fn is_interrupted(&self) -> bool {
        self.has_failed() || self.interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }
}
