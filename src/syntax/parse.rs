//! The ways into the parser. Each reports what is wrong and gives as much of a tree as it can.

use std::ops::Range;

use super::ast::{Decl, DeclKind, Expr, ExprKind, File, Quoted};
use super::build::{Builder, Depth};
use super::errors::{Errors, Reported};
use super::stream::{Rule, pieces, prepare};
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
    let mut errors = Errors::new(text, file, limits);
    let decls = declarations(text, whole, &mut errors)
        .unwrap_or_else(|_| vec![Decl::new(DeclKind::Error(None), whole)]);
    let tokens = errors.tokens;
    errors.finish(diagnostics);
    (File { decls }, tokens)
}

fn declarations(text: &str, whole: Span, errors: &mut Errors) -> Result<Vec<Decl>, Reported> {
    let mut decls = vec![];
    for piece in pieces(text, &prepare(text, whole, errors)?) {
        Builder::run(text, piece, Rule::file, Depth::default(), errors, |builder, parts| {
            decls.append(&mut builder.declarations(parts));
            Ok(())
        })?;
    }
    Ok(decls)
}

/// Parses the part of a file's text that `span` covers as one expression.
pub fn parse_expr(
    text: &str,
    span: Span,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> Expr {
    let mut errors = Errors::new(text, span.file, limits);
    let parsed = Builder::lone_expr(text, span, Depth::default(), &mut errors);
    errors.finish(diagnostics);
    parsed.unwrap_or(Expr { kind: ExprKind::Error, span })
}

/// The tokens of a text, comments and line breaks included, whatever errors it has.
pub fn tokenize(text: &str, range: Range<usize>) -> Vec<Token> {
    let limits = Limits::default();
    let errors = &mut Errors::new(text, FileId::default(), &limits);
    let mut tokens = lexer::lex(text, range, usize::MAX, errors);
    lines::mark_ends(text, &mut tokens);
    tokens
}

/// The files that a text names after `leave`. Nothing else is that word followed by a string.
pub fn exits(text: &str, file: FileId) -> Vec<Quoted> {
    let mut tokens = if text.contains("leave") { tokenize(text, 0..text.len()) } else { vec![] };
    tokens.retain(|token| token.is_code() || token.kind == TokenKind::EndOfLine);
    let named = |pair: &[Token]| {
        if pair[0].text(text) != "leave" || pair[1].kind != TokenKind::String {
            return None;
        }
        let span = Span { file, start: pair[1].start, end: pair[1].end };
        match parse_expr(text, span, &Limits::default(), &mut vec![]).kind {
            ExprKind::Text(bytes) => Some(Quoted { bytes, span }),
            _ => None,
        }
    };
    tokens.windows(2).filter_map(named).collect()
}
