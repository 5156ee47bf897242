//! The ways into the parser. Each reports what is wrong and gives as much of a tree as it can.

use std::ops::Range;

use pest::iterators::Pairs;

use super::ast::{Block, Decl, DeclKind, Expr, ExprKind, File, Snippet, Stmt, StmtKind};
use super::build::{Builder, Depth};
use super::errors::Errors;
use super::stream::{Rule, Stream};
use super::token::{Token, TokenKind};
use super::{Diagnostic, FileId, Span, lexer, lines};
use crate::limits::Limits;

pub fn parse_file(
    text: &str,
    file: FileId,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> File {
    let whole = Span { file, start: 0, end: text.len() as u32 };
    let mut errors = Errors::new(text, file);
    let parsed =
        Builder::run(text, whole, Rule::file, Depth::new(limits), &mut errors, |b, parts| {
            Ok(b.file(parts))
        });
    errors.finish(diagnostics);
    parsed.unwrap_or_else(|_| {
        let kind = DeclKind::Error(None);
        let decl = Decl { docs: String::new(), attributes: vec![], kind, span: whole };
        File { decls: vec![decl], comments: vec![] }
    })
}

/// Parses the part of a file's text that `span` covers as a line typed at the prompt.
pub fn parse_snippet(
    text: &str,
    span: Span,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> Snippet {
    let mut errors = Errors::new(text, span.file);
    let depth = Depth::new(limits);
    let parsed = Builder::run(text, span, Rule::snippet, depth, &mut errors, |b, mut parts| {
        Ok(match parts.accept(Rule::declarations) {
            Some(declarations) => Snippet::Declarations(b.file(declarations.into())),
            None => Snippet::Statements(Block { stmts: b.statements(parts), span }),
        })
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
    let mut tokens = lexer::lex(text, range, &mut Errors::new(text, FileId::default()));
    lines::mark_ends(text, &mut tokens);
    tokens
}

/// Where the brackets and signs are that start an operand, in order. In `f(a) - 1` there are none,
/// and in `return (a) * -1` there are two.
pub fn operand_starts(text: &str, limits: &Limits) -> Vec<u32> {
    let errors = &mut Errors::new(text, FileId::default());
    let Ok(stream) = Stream::new(text, 0..text.len(), limits.nesting, errors) else {
        return vec![];
    };
    let pairs = stream.parse(Rule::file, limits.nesting).into_iter().flat_map(Pairs::flatten);
    let starts = pairs.filter(|pair| {
        use Rule::{collection, flag_reference, lambda, parentheses, prefix, signed};
        matches!(
            pair.as_rule(),
            prefix | signed | flag_reference | lambda | parentheses | collection
        )
    });
    starts.map(|pair| stream.tokens[stream.index_at(pair.as_span().start())].start).collect()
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
