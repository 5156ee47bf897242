//! Cuts a text into commands.

use std::ops::Range;
use std::path::PathBuf;

use super::{first_word, verbs};
use crate::syntax::{PROMPT, STATEMENT_WORDS, TokenKind, is_incomplete, tokenize};

/// Commands, with the text in which diagnostics show them.
#[derive(Debug, Default)]
pub struct Script {
    /// What diagnostics call it.
    pub name: String,
    /// The file that it was read from.
    pub path: Option<PathBuf>,
    /// If it is a scenario's steps, where their paths start.
    pub(crate) scenario_folder: Option<PathBuf>,
    pub(crate) is_typed: bool,
    pub(crate) text: String,
    pub(crate) commands: Vec<Range<usize>>,
}

impl Script {
    /// A command ends with its line, unless Wire would go on. A line that starts with `//`, or
    /// with a `#` that is no entity's id, is a comment.
    pub fn new(name: impl Into<String>, text: String) -> Self {
        let mut commands: Vec<Range<usize>> = vec![];
        let (mut at, mut open) = (0, Open::default());
        for line in text.split_inclusive('\n') {
            let start = at + line.len() - line.trim_start().len();
            at += line.len();
            let line = line.trim();
            if is_comment(line) {
                continue;
            }
            match commands.last_mut() {
                Some(last) if open.takes(line) => {
                    last.end = start + line.len();
                    open.read(line);
                }
                _ => {
                    commands.push(start..start + line.len());
                    open = Open::first(line);
                }
            }
        }
        let commands = commands.into_iter().flat_map(|whole| split_verbs(&text, whole)).collect();
        Self { name: name.into(), text, commands, ..Self::default() }
    }

    /// What was typed at a prompt. Answers give no line numbers in it.
    pub fn typed(text: String) -> Self {
        Self { is_typed: true, ..Self::new(PROMPT, text) }
    }

    /// Whether a prompt should read another line before it runs this text.
    pub fn is_unfinished(text: &str) -> bool {
        let text = text.trim_start();
        !is_comment(text.trim_end()) && holds_wire(text) && is_incomplete(text)
    }
}

/// What the lines of a command so far leave open. Each line is read once, however long the command.
#[derive(Default)]
pub struct Open {
    is_wire: bool,
    brackets: isize,
    braces: isize,
    ends_in_operator: bool,
}

impl Open {
    /// After the first line of a command.
    pub fn first(line: &str) -> Self {
        let mut open = Self { is_wire: holds_wire(line) && !is_comment(line), ..Self::default() };
        open.read(line);
        open
    }

    /// Adds a later line.
    pub fn read(&mut self, line: &str) {
        let tokens = tokenize(line, 0..line.len());
        for token in &tokens {
            if matches!(token.text(line), "{" | "}") {
                self.braces += depth_change(token.kind);
            } else {
                self.brackets += depth_change(token.kind);
            }
        }
        if let Some(last) = tokens.iter().rfind(|token| token.is_code()) {
            self.ends_in_operator = is_incomplete(&format!("x {}", last.text(line)));
        }
    }

    /// Whether the command cannot end here.
    pub fn wants_more(&self) -> bool {
        self.is_wire && (self.brackets > 0 || self.braces > 0 || self.ends_in_operator)
    }

    /// A stray bracket must not swallow the commands that follow it.
    pub fn takes(&self, line: &str) -> bool {
        let word = first_word(line);
        let next = line[word.len()..].strip_prefix(' ').unwrap_or("=");
        let has_operand = next.starts_with(|c: char| c.is_alphanumeric() || "\"#".contains(c))
            && !matches!(first_word(next), "in" | "is" | "as");
        let is_statement =
            STATEMENT_WORDS.contains(&word) && !matches!(word, "if" | "match" | "spawn");
        if has_operand && (verbs::find(word).is_some() || is_statement && self.braces <= 0) {
            return false;
        }
        let joins = [".", "?.", "&&", "||", "->"].iter().any(|start| line.starts_with(start));
        self.wants_more() || self.is_wire && (joins || word == "else")
    }
}

fn depth_change(kind: TokenKind) -> isize {
    match kind {
        TokenKind::Open(_) => 1,
        TokenKind::Close(_) => -1,
        _ => 0,
    }
}

fn is_comment(line: &str) -> bool {
    let is_id = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    line.is_empty() || line.starts_with("//") || line.strip_prefix('#').is_some_and(|r| !is_id(r))
}

/// A path or a pattern may well end in `*` or hold a lone bracket.
fn holds_wire(line: &str) -> bool {
    verbs::starting(line).is_none_or(|verb| verb.argument == verbs::Argument::Wire)
}

/// The parts of `fire gate; tick 5`. Statements with no verb between them stay one part, so that
/// `when`s settle only after the last.
fn split_verbs(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let (mut ends, mut depth) = (vec![], 0);
    for token in tokenize(text, range.clone()) {
        depth += depth_change(token.kind);
        if depth == 0 && token.text(text) == ";" {
            ends.push(token.start as usize);
        }
    }
    let mut parts: Vec<Range<usize>> = vec![];
    let (mut start, mut follows_wire) = (range.start, false);
    for end in ends.into_iter().chain([range.end]) {
        let part = text[start..end].trim_start();
        let (from, part) = (end - part.len(), part.trim_end());
        start = end + 1;
        if is_comment(part) && !part.contains('\n') {
            continue;
        }
        let is_wire = verbs::starting(part).is_none();
        match parts.last_mut() {
            Some(last) if is_wire && follows_wire => last.end = from + part.len(),
            _ => parts.push(from..from + part.len()),
        }
        follows_wire = is_wire;
    }
    parts
}
