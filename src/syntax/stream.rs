//! The tokens as the grammar reads them, and the way from its matches back to the source.

use std::ops::Range;

use pest::Parser;
use pest::iterators::Pairs;

use super::errors::{Errors, Reported};
use super::token::{Token, TokenKind};
use super::{brackets, lexer, lines};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/wire.pest"]
struct Grammar;

/// Stack for one level of brackets in an unoptimised build, with room to spare.
const STACK_PER_LEVEL: usize = 48 << 10;

pub struct Stream {
    /// Comments and line breaks included. The last one stands for the end of the text.
    pub tokens: Vec<Token>,
    /// Each token that matters to the grammar, and a space after it.
    text: String,
    /// For each byte of `text`, and for its end, the index of its token.
    token_at: Vec<u32>,
}

impl Stream {
    pub fn new(
        source: &str,
        range: Range<usize>,
        nesting: usize,
        errors: &mut Errors,
    ) -> Result<Self, Reported> {
        let end = range.end as u32;
        let mut tokens = lexer::lex(source, range, errors);
        brackets::balance(source, &mut tokens, nesting, errors)?;
        lines::mark_ends(source, &mut tokens);

        let mut text = String::with_capacity(tokens.len() * 4);
        let mut token_at = Vec::with_capacity(tokens.len() * 4);
        for (index, token) in tokens.iter().enumerate() {
            text.push_str(match token.kind {
                TokenKind::Comment | TokenKind::LineBreak => continue,
                TokenKind::EndOfLine => ";",
                TokenKind::String => "\"",
                TokenKind::Invalid => "$",
                TokenKind::Open(bracket) => bracket.opener(),
                TokenKind::Close(bracket) => bracket.closer(),
                _ => token.text(source),
            });
            text.push(' ');
            token_at.resize(text.len(), index as u32);
        }
        token_at.push(tokens.len() as u32);
        tokens.push(Token { kind: TokenKind::EndOfLine, start: end, end });
        Ok(Self { tokens, text, token_at })
    }

    /// The grammar takes any tokens, so pest fails only when it runs short of stack. It then gets
    /// enough for the deepest text that is allowed.
    pub fn parse(&self, rule: Rule, nesting: usize) -> Option<Pairs<'_, Rule>> {
        let attempt = || Grammar::parse(rule, &self.text).ok();
        let levels = nesting.min(self.tokens.len()) + 16;
        attempt().or_else(|| stacker::grow(levels * STACK_PER_LEVEL, attempt))
    }

    /// The index of the token at an offset that pest gave.
    pub fn index_at(&self, offset: usize) -> usize {
        self.token_at[offset] as usize
    }
}
