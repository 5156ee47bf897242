//! The tokens as the grammar reads them, and the way from its matches back to the source.

use pest::Parser;
use pest::iterators::Pairs;

use super::errors::{Errors, Reported};
use super::token::{Token, TokenKind};
use super::{Span, brackets, lexer, lines};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/wire.pest"]
struct Grammar;

/// Stack for one level of brackets in an unoptimised build, with room to spare.
const STACK_PER_LEVEL: usize = 48 << 10;

/// About how many tokens of a file pest gets at once. Its pairs take far more memory than the tree.
const PIECE: usize = 2000;

/// The tokens of a span, balanced and with their lines ended. The last stands for the span's end.
pub fn prepare(source: &str, span: Span, errors: &mut Errors) -> Result<Vec<Token>, Reported> {
    let range = span.start as usize..span.end as usize;
    let mut tokens = lexer::lex(source, range, errors.limits.tokens, errors);
    errors.count_tokens(&tokens)?;
    brackets::balance(source, &mut tokens, errors)?;
    lines::mark_ends(source, &mut tokens);
    tokens.push(Token { kind: TokenKind::EndOfLine, start: span.end, end: span.end });
    Ok(tokens)
}

/// Cuts a file's tokens between declarations. Each piece ends with the end of a line.
pub fn pieces<'a>(source: &'a str, tokens: &'a [Token]) -> impl Iterator<Item = &'a [Token]> {
    let (mut depth, mut length, mut has_attribute) = (0, 0, false);
    tokens.split_inclusive(move |token| {
        length += 1;
        match token.kind {
            TokenKind::Open(_) => depth += 1,
            TokenKind::Close(_) => depth -= 1,
            TokenKind::Symbol if depth == 0 => has_attribute |= token.text(source) == "@",
            TokenKind::EndOfLine if depth == 0 => {
                let may_cut = !std::mem::take(&mut has_attribute) && length >= PIECE;
                if may_cut {
                    length = 0;
                }
                return may_cut;
            }
            _ => {}
        }
        false
    })
}

pub struct Stream<'a> {
    /// Comments and line breaks included. The last one stands for the end of the text.
    pub tokens: &'a [Token],
    /// Each token that matters to the grammar, and a space after it.
    text: String,
    /// For each byte of `text`, and for its end, the index of its token.
    token_at: Vec<u32>,
}

impl<'a> Stream<'a> {
    pub fn new(source: &str, tokens: &'a [Token]) -> Self {
        let last = tokens.len() - 1;
        let mut text = String::with_capacity(tokens.len() * 4);
        let mut token_at = Vec::with_capacity(tokens.len() * 4);
        for (index, token) in tokens[..last].iter().enumerate() {
            text.push_str(match token.kind {
                TokenKind::Comment | TokenKind::LineBreak => continue,
                TokenKind::EndOfLine => ";",
                TokenKind::String => "\"",
                TokenKind::Invalid => "$",
                TokenKind::Open(bracket) => bracket.opener(),
                TokenKind::Close(bracket) => bracket.closer(),
                TokenKind::Word | TokenKind::Number | TokenKind::Symbol | TokenKind::Angle => {
                    token.text(source)
                }
            });
            text.push(' ');
            token_at.resize(text.len(), index as u32);
        }
        token_at.push(last as u32);
        Self { tokens, text, token_at }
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
