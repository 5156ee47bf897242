//! The ways into the parser that only the prompt and the formatter take.

use super::ast::{Block, File, Snippet, Stmt, StmtKind};
use super::build::{Builder, Depth, Parts};
use super::errors::Errors;
use super::stream::{Rule, Stream, pieces, prepare};
use super::token::TokenKind;
use super::tokenize;
use super::{Diagnostic, FileId, Span, lines};
use crate::limits::Limits;
use pest::iterators::Pairs;

/// Parses the part of a file's text that `span` covers as a line typed at the prompt.
pub fn parse_snippet(
    text: &str,
    span: Span,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> Snippet {
    let mut errors = Errors::new(text, span.file, limits);
    let build = |builder: &mut Builder, mut parts: Parts| {
        Ok(match parts.accept(Rule::declarations) {
            Some(all) => Snippet::Declarations(File { decls: builder.declarations(all.into()) }),
            None => Snippet::Statements(Block { stmts: builder.statements(parts), span }),
        })
    };
    let parsed = prepare(text, span, &mut errors).and_then(|tokens| {
        Builder::run(text, &tokens, Rule::snippet, Depth::default(), &mut errors, build)
    });
    errors.finish(diagnostics);
    parsed.unwrap_or_else(|_| {
        Snippet::Statements(Block { stmts: vec![Stmt { kind: StmtKind::Error, span }], span })
    })
}

/// Where the brackets and signs are that start an operand, in order. In `f(a) - 1` there are none,
/// and in `return (a) * -1` there are two.
pub fn operand_starts(text: &str, limits: &Limits) -> Vec<u32> {
    use Rule::{collection, flag_reference, lambda, parentheses, prefix};
    const STARTERS: [Rule; 5] = [collection, flag_reference, lambda, parentheses, prefix];
    let errors = &mut Errors::new(text, FileId::default(), limits);
    let tokens = prepare(text, errors.span(0, text.len() as u32), errors).unwrap_or_default();
    let mut starts = vec![];
    for stream in pieces(text, &tokens).map(|piece| Stream::new(text, piece)) {
        let pairs = stream.parse(Rule::file, limits.capped_nesting());
        let pairs = pairs.into_iter().flat_map(Pairs::flatten);
        let starters = pairs.filter(|pair| STARTERS.contains(&pair.as_rule()));
        let offsets = starters.map(|pair| pair.as_span().start());
        starts.extend(offsets.map(|offset| stream.tokens[stream.index_at(offset)].start));
    }
    starts
}

/// Whether the prompt should read another line: a bracket is open, or an operator is last.
pub fn is_incomplete(text: &str) -> bool {
    let mut tokens = tokenize(text, 0..text.len());
    tokens.retain(|token| token.is_code());
    let mut open = vec![];
    for token in &tokens {
        match token.kind {
            TokenKind::Open(bracket) => open.push(bracket),
            TokenKind::Close(bracket) if open.pop() != Some(bracket) => return false,
            TokenKind::Invalid => return false,
            _ => {}
        }
    }
    !open.is_empty() || lines::wants_more(text, &tokens)
}
