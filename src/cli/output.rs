//! Standard output for results, and standard error for all else.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};

use super::{Failure, Outcome, Status, limits};
use crate::session::trace::printable_json;
use crate::value::escape::printable;

pub const BAD: Style = AnsiColor::BrightRed.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::BrightGreen.on_default().bold();
const STRONG: Style = Style::new().bold();

/// Buffers what is written to it, byte for byte, for standard output.
pub struct Output {
    stdout: BufWriter<Stdout>,
    has_colour: bool,
}

impl Output {
    pub fn new() -> Self {
        // Making the stream also turns escape codes on in a Windows console.
        let has_colour = AutoStream::auto(io::stdout()).current_choice() == ColorChoice::AlwaysAnsi;
        Self { stdout: BufWriter::with_capacity(64 << 10, io::stdout()), has_colour }
    }

    /// The style if standard output takes colours, else none. Use it as `{style}text{style:#}`.
    pub fn style(&self, style: Style) -> Style {
        if self.has_colour { style } else { Style::new() }
    }

    /// Prints one JSON document.
    pub fn json(&mut self, value: &impl serde::Serialize) -> io::Result<()> {
        writeln!(self.stdout, "{}", printable_json(serde_json::to_string_pretty(value)?))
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
        let message = limits::hinted(message.to_string());
        self.aside(format_args!("{style}{label}{style:#}: {}", printable(&message)));
    }

    /// Prints a line on standard error, after all results so far. Its styles are dropped where
    /// they are not wanted. The caller escapes any text that came from a file.
    pub fn aside(&mut self, text: impl Display) {
        // A failed flush fails again in `finish`, and a failure of standard error cannot be told.
        let _ = self.stdout.flush();
        let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
    }

    /// Flushes. The subcommand's own failure counts before a failure to do so.
    pub(super) fn finish(&mut self, outcome: Outcome) -> Outcome {
        let flushed = self.stdout.flush();
        let status = outcome?;
        match flushed {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(status),
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stdout.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stdout.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}
