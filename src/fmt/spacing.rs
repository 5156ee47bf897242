//! Whether a space stands between two tokens on a line.

use crate::syntax::{Bracket, Token, TokenKind};

pub struct Spacing<'a> {
    pub text: &'a str,
    pub operand_starts: Vec<u32>,
}

impl Spacing<'_> {
    /// Whether a space goes between the tokens so far and the next one.
    pub fn has_space(&self, before: &[Token], next: Token) -> bool {
        let closes_lambda = matches!(before, [.., bar, _] if self.opens_lambda(*bar));
        let joins = closes_lambda || self.joins_previous(next);
        match before.last() {
            // `?.` is one token.
            Some(last) if last.text(self.text) == "?" && next.text(self.text).starts_with('.') => {
                true
            }
            Some(&last) => !joins && !self.joins_next(last),
            None => false,
        }
    }

    fn starts_operand(&self, token: Token) -> bool {
        self.operand_starts.binary_search(&token.start).is_ok()
    }

    fn opens_lambda(&self, token: Token) -> bool {
        token.text(self.text) == "|" && self.starts_operand(token)
    }

    fn joins_next(&self, token: Token) -> bool {
        match (token.kind, token.text(self.text)) {
            (_, "(" | "[" | "." | "?." | ".." | "..=" | "@") | (TokenKind::Angle, "<") => true,
            (TokenKind::Symbol, _) => self.starts_operand(token),
            _ => false,
        }
    }

    fn joins_previous(&self, token: Token) -> bool {
        match (token.kind, token.text(self.text)) {
            (_, ")" | "]" | "," | ";" | ":" | "?" | "." | "?." | ".." | "..=") => true,
            (TokenKind::Angle, _) => true,
            (TokenKind::Open(Bracket::Round | Bracket::Square), _) => !self.starts_operand(token),
            _ => false,
        }
    }
}
