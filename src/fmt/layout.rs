//! Which token starts a line, and how far it is indented.

use super::page::Page;
use super::spacing::Spacing;
use crate::syntax::{Bracket, Token, TokenKind, goes_on};

const OPEN_BRACE: TokenKind = TokenKind::Open(Bracket::Curly);
const CLOSE_BRACE: TokenKind = TokenKind::Close(Bracket::Curly);

/// Lays out the tokens of a text that has no syntax errors.
pub fn lay_out<'a>(text: &'a str, tokens: &[Token], spacing: &Spacing) -> Page<'a> {
    let (code, gaps) = separate(text, tokens);
    let is_multiline = multiline_braces(&code, &gaps);
    let mut layout =
        Layout { text, code: &code, page: Page::default(), level: Level::default(), outer: vec![] };
    for (index, &token) in code.iter().enumerate() {
        let forced = token.kind == CLOSE_BRACE && is_multiline[index]
            || index > 0 && code[index - 1].kind == OPEN_BRACE && is_multiline[index - 1];
        if index == 0 || forced || layout.keeps_break(index, &gaps[index]) {
            layout.start_line(index, &gaps[index]);
        } else if spacing.has_space(&code[..index], token) {
            layout.page.write(" ");
        }
        layout.write(token);
    }
    layout.comments(&gaps[code.len()], 0, !code.is_empty(), true);
    layout.page
}

/// The comments and line breaks between two tokens of code.
#[derive(Default)]
struct Gap {
    /// Each comment, and how many line breaks stand before it.
    comments: Vec<(usize, Token)>,
    /// The line breaks after the last comment.
    breaks: usize,
    ends_statement: bool,
}

/// The code, and the gap before each of its tokens and after the last. Needless `;`s are dropped.
fn separate(text: &str, tokens: &[Token]) -> (Vec<Token>, Vec<Gap>) {
    let (mut code, mut gaps, mut gap) = (vec![], vec![], Gap::default());
    for (index, &token) in tokens.iter().enumerate() {
        if token.kind == TokenKind::Comment {
            gap.comments.push((std::mem::take(&mut gap.breaks), token));
        } else if token.is_line_break() {
            gap.breaks += 1;
            gap.ends_statement |= token.kind == TokenKind::EndOfLine;
        } else if token.text(text) != ";" || !is_needless(text, &code, &gap, &tokens[index + 1..]) {
            code.push(token);
            gaps.push(std::mem::take(&mut gap));
        }
    }
    gaps.push(gap);
    (code, gaps)
}

/// Whether a `;` separates nothing that a line break or a brace does not.
fn is_needless(text: &str, before: &[Token], gap: &Gap, after: &[Token]) -> bool {
    let Some(next) = after.iter().position(|token| token.is_code()) else { return true };
    let follows_nothing = before.last().is_none_or(|last| last.kind == OPEN_BRACE);
    let has_break = next > 0 || gap.breaks > 0;
    follows_nothing
        || matches!(after[next].text(text), "}" | ";")
        || has_break && !goes_on(text, before, &after[next..])
}

/// For each brace, whether there is something inside it and that does not fit on its line.
fn multiline_braces(code: &[Token], gaps: &[Gap]) -> Vec<bool> {
    let mut is_multiline = vec![false; code.len()];
    let (mut open, mut last_break) = (vec![], 0);
    for (index, token) in code.iter().enumerate() {
        if gaps[index].breaks > 0 {
            last_break = index;
        }
        if token.kind == OPEN_BRACE {
            open.push(index);
        } else if token.kind == CLOSE_BRACE
            && let Some(opener) = open.pop()
            && last_break > opener
            && (index > opener + 1 || !gaps[index].comments.is_empty())
        {
            is_multiline[opener] = true;
            is_multiline[index] = true;
        }
    }
    is_multiline
}

/// The inside of a pair of brackets, or the top level.
#[derive(Default)]
struct Level {
    in_list: bool,
    /// That of its items. The closing bracket has one less.
    indent: usize,
    /// The indent of the line on which the current item began.
    item_indent: usize,
    /// Whether a comma goes on with the current item, as in `assert a, "why"`.
    item_has_commas: bool,
}

struct Layout<'a, 'c> {
    text: &'a str,
    code: &'c [Token],
    page: Page<'a>,
    level: Level,
    outer: Vec<Level>,
}

impl Layout<'_, '_> {
    fn word(&self, index: usize) -> &str {
        self.code.get(index).map_or("", |token| token.text(self.text))
    }

    fn keeps_break(&self, index: usize, gap: &Gap) -> bool {
        let moves_up = match self.word(index) {
            "{" | "}" => true,
            "else" => self.page.code() == "}" && !gap.ends_statement,
            _ => false,
        };
        !gap.comments.is_empty() || gap.breaks > 0 && !moves_up
    }

    /// Whether the token, which starts a line, belongs to the item of the line before.
    fn continues(&self, index: usize, gap: &Gap) -> bool {
        index > 0
            && !gap.ends_statement
            && match self.word(index - 1) {
                "(" | "[" | "{" | ";" => false,
                "," => self.level.item_has_commas,
                _ => true,
            }
    }

    fn start_line(&mut self, index: usize, gap: &Gap) {
        let closes = matches!(self.code[index].kind, TokenKind::Close(_));
        let continues = !closes && self.continues(index, gap);
        let hangs = continues && !matches!(self.word(index), "else" | "{");
        let indent = self.level.indent + usize::from(hangs);
        let opens = index == 0 || matches!(self.code[index - 1].kind, TokenKind::Open(_));

        self.comments(gap, indent, index > 0, !opens);
        if gap.breaks > 1 && !closes && !continues && (!opens || !gap.comments.is_empty()) {
            self.page.blank_line();
        }
        self.page.new_line(indent - usize::from(closes));
        if !continues && !closes {
            self.level.item_indent = indent;
            self.level.item_has_commas = !self.level.in_list
                && matches!(self.word(index), "assert" | "class" | "for")
                && !matches!(self.word(index + 1), "=" | ":" | ",");
        }
    }

    fn comments(&mut self, gap: &Gap, indent: usize, follows_code: bool, may_space: bool) {
        for (position, &(breaks, comment)) in gap.comments.iter().enumerate() {
            if breaks > 1 && (may_space || position > 0) {
                self.page.blank_line();
            }
            if breaks > 0 || !follows_code {
                self.page.new_line(indent);
            }
            self.page.comment(comment.text(self.text));
        }
    }

    fn write(&mut self, token: Token) {
        self.page.write(token.text(self.text));
        match token.kind {
            TokenKind::Open(bracket) => {
                let in_list = bracket != Bracket::Curly;
                // A block lines up with its statement, however many lines the head takes.
                let line = self.page.indent();
                let indent = 1 + if in_list { line } else { self.level.item_indent };
                let inner = Level { in_list, indent, item_indent: line, item_has_commas: false };
                self.outer.push(std::mem::replace(&mut self.level, inner));
            }
            TokenKind::Close(_) => self.level = self.outer.pop().unwrap_or_default(),
            _ => {}
        }
    }
}
