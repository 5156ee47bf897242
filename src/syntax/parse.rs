//! The ways into the parser. Each reports what is wrong and gives as much of a tree as it can.

use std::ops::Range;

use pest::iterators::Pairs;

use super::ast::{Block, Decl, DeclKind, Expr, ExprKind, File, Snippet, Stmt, StmtKind};
use super::build::{Builder, Depth, Parts};
use super::errors::{Errors, Reported};
use super::stream::{Rule, Stream, pieces, prepare};
use super::token::{Token, TokenKind};
use super::{Diagnostic, FileId, Span, lexer, lines};
use crate::limits::Limits;

pub fn parse_file(
    text: &str,
    file: FileId,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> File {
    parse_and_count(text, file, limits, diagnostics).0
}

/// The same, and how many tokens were read.
pub fn parse_and_count(
    text: &str,
    file: FileId,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> (File, usize) {
    let whole = Span { file, start: 0, end: text.len() as u32 };
    let mut errors = Errors::new(text, file);
    let decls = declarations(text, whole, limits, &mut errors)
        .unwrap_or_else(|_| vec![Decl::new(DeclKind::Error(None), whole)]);
    let tokens = errors.tokens;
    errors.finish(diagnostics);
    (File { decls }, tokens)
}

fn declarations(
    text: &str,
    whole: Span,
    limits: &Limits,
    errors: &mut Errors,
) -> Result<Vec<Decl>, Reported> {
    let mut decls = vec![];
    for piece in pieces(text, &prepare(text, whole, limits, errors)?) {
        Builder::run(text, piece, Rule::file, Depth::new(limits), errors, |builder, parts| {
            decls.append(&mut builder.declarations(parts));
            Ok(())
        })?;
    }
    Ok(decls)
}

/// Parses the part of a file's text that `span` covers as a line typed at the prompt.
pub fn parse_snippet(
    text: &str,
    span: Span,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> Snippet {
    let mut errors = Errors::new(text, span.file);
    let build = |builder: &mut Builder, mut parts: Parts| {
        Ok(match parts.accept(Rule::declarations) {
            Some(all) => Snippet::Declarations(File { decls: builder.declarations(all.into()) }),
            None => Snippet::Statements(Block { stmts: builder.statements(parts), span }),
        })
    };
    let parsed = prepare(text, span, limits, &mut errors).and_then(|tokens| {
        Builder::run(text, &tokens, Rule::snippet, Depth::new(limits), &mut errors, build)
    });
    errors.finish(diagnostics);
    parsed.unwrap_or_else(|_| {
        Snippet::Statements(Block { stmts: vec![Stmt { kind: StmtKind::Error, span }], span })
    })
}

/// Parses the part of a file's text that `span` covers as one expression.
pub fn parse_expr(
    text: &str,
    span: Span,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> Expr {
    let mut errors = Errors::new(text, span.file);
    let parsed = Builder::lone_expr(text, span, Depth::new(limits), &mut errors);
    errors.finish(diagnostics);
    parsed.unwrap_or(Expr { kind: ExprKind::Error, span })
}

/// The tokens of a text, comments and line breaks included, whatever errors it has.
pub fn tokenize(text: &str, range: Range<usize>) -> Vec<Token> {
    let mut tokens = lexer::lex(text, range, usize::MAX, &mut Errors::new(text, FileId::default()));
    lines::mark_ends(text, &mut tokens);
    tokens
}

/// Where the brackets and signs are that start an operand, in order. In `f(a) - 1` there are none,
/// and in `return (a) * -1` there are two.
pub fn operand_starts(text: &str, limits: &Limits) -> Vec<u32> {
    use Rule::{collection, flag_reference, lambda, parentheses, prefix};
    const STARTERS: [Rule; 5] = [collection, flag_reference, lambda, parentheses, prefix];
    let errors = &mut Errors::new(text, FileId::default());
    let tokens =
        prepare(text, errors.span(0, text.len() as u32), limits, errors).unwrap_or_default();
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
