//! The line editor of the prompt: history, completion and commands of several lines.

use std::path::PathBuf;

use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, ExternalPrinter, Helper};

use super::{Failure, Outcome};
use crate::tools::session::{Completion, Script};

const HISTORY_LINES: usize = 1000;

pub struct Editor<'a> {
    inner: rustyline::Editor<LineHelper<'a>, FileHistory>,
    history_file: Option<PathBuf>,
}

impl<'a> Editor<'a> {
    /// `complete` gets the text before the cursor.
    pub fn new(complete: &'a dyn Fn(&str) -> Completion) -> Outcome<Self> {
        let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true);
        let config = config.max_history_size(HISTORY_LINES)?.build();
        let mut inner = rustyline::Editor::with_config(config)?;
        inner.set_helper(Some(LineHelper { complete }));
        let history_file = history_file();
        if let Some(file) = &history_file {
            // There is none the first time.
            let _ = inner.load_history(file);
        }
        Ok(Self { inner, history_file })
    }

    /// The next command, or `None` at Ctrl-D. Ctrl-C gives an empty one.
    pub fn read(&mut self, prompt: &str) -> Outcome<Option<String>> {
        let line = match self.inner.readline(prompt) {
            Err(ReadlineError::Eof) => return Ok(None),
            Err(ReadlineError::Interrupted) => String::new(),
            line => line?,
        };
        if let Some(file) = &self.history_file {
            // The prompt works just as well in a read-only home.
            let _ = self.inner.append_history(file);
        }
        Ok(Some(line))
    }

    /// Prints above the line that is being typed. A very plain terminal cannot.
    pub fn printer(&mut self) -> Option<Box<dyn ExternalPrinter + Send>> {
        Some(Box::new(self.inner.create_external_printer().ok()?))
    }
}

/// `TICKWIRE_HISTORY` names another file, or none if it is empty.
fn history_file() -> Option<PathBuf> {
    match std::env::var_os("TICKWIRE_HISTORY") {
        Some(file) => (!file.is_empty()).then(|| file.into()),
        None => Some(std::env::home_dir()?.join(".tickwire_history")),
    }
}

impl From<ReadlineError> for Failure {
    fn from(error: ReadlineError) -> Self {
        Self::wrong_call(format_args!("cannot read the terminal: {error}"))
    }
}

struct LineHelper<'a> {
    complete: &'a dyn Fn(&str) -> Completion,
}

impl Completer for LineHelper<'_> {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        match (self.complete)(&line[..at]) {
            Completion::Path => FilenameCompleter::new().complete_path(line, at),
            Completion::Words { start, words } => {
                let pair = |word: String| Pair { display: word.clone(), replacement: word };
                Ok((start, words.into_iter().map(pair).collect()))
            }
        }
    }
}

impl Validator for LineHelper<'_> {
    /// An empty line ends even an unfinished command, so that a stray bracket traps nobody.
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let text = context.input();
        let goes_on = !text.ends_with('\n') && Script::is_unfinished(text);
        Ok(if goes_on { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Hinter for LineHelper<'_> {
    type Hint = String;
}

impl Highlighter for LineHelper<'_> {}

impl Helper for LineHelper<'_> {}
