//! "Expected this, found that", with advice for the habits that other languages leave.

use std::fmt;

use self::Expected::Other;
use super::{Builder, Pair};
use crate::syntax::errors::{Reported, excerpt, syntax_error};
use crate::syntax::token::{DECLARATION_WORDS, STATEMENT_WORDS, Token, TokenKind, is_name};
use crate::syntax::{Diagnostic, did_you_mean};

const ONE_TARGET: &str = "a wire has one target; write another wire for the next";

/// How far back a hint looks for the start of its statement.
const WORDS_READ: usize = 40;

/// What should stand somewhere. Those that call for their own advice have a variant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expected<'a> {
    Block,
    /// A block or a wire.
    Response,
    Type,
    Value,
    EndOfLine,
    Sign(&'a str),
    /// The name after this keyword.
    NameFor(&'a str),
    /// Anything else, in words.
    Other(&'a str),
}

impl Expected<'_> {
    pub fn in_arguments(is_first: bool) -> Self {
        if is_first { Self::Value } else { Self::Other("`,` or `)`") }
    }
}

impl fmt::Display for Expected<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Block => f.write_str("`{`"),
            Self::Response => f.write_str("`{` or `->`"),
            Self::Type => f.write_str("a type"),
            Self::Value => f.write_str("a value"),
            Self::EndOfLine => f.write_str("the end of the line"),
            Self::Sign(sign) => write!(f, "`{sign}`"),
            Self::NameFor(keyword) => write!(f, "a name for the {keyword}"),
            Self::Other(words) => f.write_str(words),
        }
    }
}

impl Builder<'_, '_> {
    /// Reports that `what` should stand where the token at `index` does.
    pub(super) fn expected(&mut self, what: Expected, index: usize) -> Reported {
        let token = self.token(index);
        if token.is_supplied()
            || token.kind == TokenKind::Invalid
            || self.errors.is_muted(token.start)
        {
            return Reported;
        }
        self.errors.report(self.mismatch(what, index).maybe_hint(self.advice(what, index)))
    }

    /// Reports a line of a file or a body that is no declaration.
    pub(super) fn not_a_declaration(&mut self, junk: &Pair) -> Reported {
        let (index, word) = (self.index(junk), self.first_word(junk));
        if self.token(index).kind != TokenKind::Word {
            return self.expected(Other("a declaration"), index);
        }
        let next = self.token(index + 1).text(self.text);
        let hint = match word {
            _ if self.follows_a_wire(index) => ONE_TARGET.into(),
            "on" => "a reaction is written `OnPressed { }` or `OnPressed -> gate.Open`".into(),
            _ if word.starts_with(char::is_uppercase) && is_name(next) => {
                format!("to place an entity, write `entity {next}: {word} {{ }}`")
            }
            "let" | "var" => "outside a handler, write `const NAME = 1`, `flag name: int = 1` or a key, `name: int = 1`".into(),
            "regional" => "write `regional flag name`".into(),
            "history" => "write `history state Name { }`".into(),
"host" => "write `host fn name()`".into(),
            "import" | "include" | "require" => "write `use std.logic` or `use \"file.wire\"`".into(),
            "function" | "func" | "def" => "a function starts with `fn`".into(),
            _ if STATEMENT_WORDS.contains(&word) || next.len() == 2 && next.ends_with('=') => {
                "a statement belongs in a handler, such as `OnSpawn { }`".into()
            }
            _ => did_you_mean(word, DECLARATION_WORDS.iter().copied())
                .unwrap_or_else(|| "a key is set with `name = value`, and declared with `name: type`".into()),
        };
        self.errors.report(self.mismatch(Other("a declaration"), index).hint(hint))
    }

    fn mismatch(&self, what: Expected, index: usize) -> Diagnostic {
        let token = self.token(index);
        if !token.is_line_break() {
            let message = format!("expected {what}, found {}", excerpt(token.text(self.text)));
            return syntax_error(self.token_span(token), message);
        }
        // The mark goes straight after the code, not after a comment or on a later line.
        match self.previous(index) {
            Some(last) => {
                let message = format!("expected {what} after {}", excerpt(last.text(self.text)));
                syntax_error(self.errors.span(last.end, last.end), message)
            }
            None => syntax_error(self.token_span(token), format!("expected {what}")),
        }
    }

    fn advice(&self, what: Expected, index: usize) -> Option<String> {
        let text = |token: Option<Token>| token.map_or("", |token| token.text(self.text));
        let before = self.previous(index);
        let found = text(Some(self.token(index)));
        let after_number = before.is_some_and(|token| token.kind == TokenKind::Number);
        let is_word = self.token(index).kind == TokenKind::Word;
        let head = self.statement_before(index);
        let wants_block = matches!(what, Expected::Block | Expected::Response);
        let is_wire = head.contains(&"->") && !head.contains(&"fn");
        let hint = match (text(before), found) {
            _ if self.follows_a_wire(index) => ONE_TARGET,
            (_, "after" | "then" | "goto" | "->")
                if matches!(head[..], ["state", ..] | ["history", "state", ..]) =>
            {
                "a state that ends after a time is written `state Rising for 1s then Open`"
            }
            (_, "delay" | "wait") if is_wire => "a delay is written `after 1s`",
            (_, "if") if is_wire => "the `if` stands before the `->`",
            (_, "=" | "+=" | "-=") if is_wire => {
                "a wire only fires; to do more, write a block in its place: `OnPressed { open = true }`"
            }
            (_, "when") if matches!(head[..], ["action" | "input", ..]) => {
                "a guard starts with `if`"
            }
            (_, "not") if wants_block => "write `!(gate in Opened)`",
            ("sleep" | "delay" | "after", _) if head.len() == 1 => "write `wait 1s`",
            (")", ":") if head.contains(&"fn") => "the result's type follows `->`",
            _ if matches!(head[..], ["goal" | "invariant", ..]) && !head.contains(&":") => {
                return Some(format!("write `{} name: condition`", head[0]));
            }
            _ if matches!((&head[..], found), ([output, ":", ..], _) | ([output], ":") if output.starts_with("On")) => {
                "a wire's arrow is `->`"
            }
            (_, "and") => "write `&&`",
            (_, "or") => "write `||`",
            ("not", _) => "write `!` for `not`",
            (_, "then" | "do") => "a block stands between `{` and `}`",
            (_, "elif" | "elseif") | ("elif" | "elseif", _) => "write `else if`",
            (_, "else") => "`else` follows the `}` of an `if`",
            ("+", "+") | ("-", "-") => "write `+= 1` or `-= 1`",
            ("*", "*") => "write `pow(x, y)`",
            ("==" | "!=", "=") => "write `==` or `!=`",
            (":", ":") => "write `.` between the parts of a name",
            (_, "~") => "write `!=` for \"is not equal\"",
            (_, "?") => "write `if condition { a } else { b }` to choose a value",
            (_, "=>") => "a wire's arrow is `->`",
            (_, "=") if wants_block => "write `==` to compare",
            (_, ":") if what == Expected::Sign("=") => "write `key = value`",
            (_, "<") if what == Expected::EndOfLine => {
                "only `list`, `map` and `target` take a type in `<>`"
            }
            (_, "[") if what == Expected::Type => "a list's type is written `list<int>`",
            (_, "t" | "ticks" | "s" | "sec" | "seconds" | "ms") if after_number => {
                "a time is written `30t`, `2s` or `250ms`"
            }
            (_, "extends") => "write `class Name: Base`",
            (":", _) if what == Expected::Type => "`:` declares a key's type; `=` sets its value",
            ("bool" | "int" | "float" | "string" | "vec3", _) if is_word => {
                "a type follows its name: `count: int`"
            }
            (_, "+" | "*" | "/") if before.is_some_and(|t| t.kind == TokenKind::EndOfLine) => {
                "to go on with a line, put the operator at its end"
            }
            ("}", _) if self.closes_a_head(index) => {
                "in the head of an `if`, `while`, `for`, `match` or `when`, a struct or `spawn` literal needs parentheses"
            }
            (_, "{") if what == Expected::Value => {
                "a list is written `[1, 2]`, and a map `[\"a\": 1]`"
            }
            _ if what == Expected::EndOfLine => return self.misspelt_keyword(index),
            _ => return None,
        };
        Some(hint.into())
    }

    /// The words and signs from the start of a statement or declaration up to this token.
    fn statement_before(&self, index: usize) -> Vec<&str> {
        let before = self.stream.tokens[..index].iter().rev().take(WORDS_READ);
        let code = before.take_while(|token| token.kind != TokenKind::EndOfLine);
        let words = code.filter(|token| token.is_code()).map(|token| token.text(self.text));
        let mut words: Vec<_> =
            words.take_while(|word| !matches!(*word, ";" | "{" | "}")).collect();
        words.reverse();
        words
    }

    /// Whether this token is in or just after the `b.Open` of `-> a.Open, b.Open`.
    fn follows_a_wire(&self, index: usize) -> bool {
        let head = self.statement_before(index);
        let mut parts = head.rsplit(|&word| word == ",");
        let (last, wire) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let is_closed = wire.contains(&"(") == wire.contains(&")");
        wire.contains(&"->") && is_closed && last.iter().all(|&word| word == "." || is_name(word))
    }

    /// Whether the token after a `}` suggests that those braces were meant as a literal.
    fn closes_a_head(&self, index: usize) -> bool {
        let token = self.token(index);
        token.kind == TokenKind::Symbol || token.text(self.text) == "{"
    }

    /// In `fier gate` the first word is to blame, and in `fire gate aftr 1s` the unexpected one.
    fn misspelt_keyword(&self, index: usize) -> Option<String> {
        let found = self.token(index).text(self.text);
        let before = self.previous(index)?.text(self.text);
        if before == "local" {
            return Some("write `let` for a constant, or `var` for a variable".into());
        }
        did_you_mean(found, ["after", "once", "times", "within"])
            .or_else(|| did_you_mean(before, STATEMENT_WORDS.iter().copied().chain(["until"])))
    }
}
