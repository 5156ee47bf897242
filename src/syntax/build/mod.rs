//! Builds the syntax tree from pest's pairs, and reports the parts that the grammar found missing.

mod decl;
mod expected;
mod expr;
mod literal;
mod primary;
mod stmt;

use Expected::Other;
use expected::Expected;
pub(super) use expr::symbol_of;
use pest::iterators::Pairs;

use super::ast::{Expr, Name};
use super::errors::{Errors, Reported};
use super::stream::{Rule, Stream, prepare};
use super::token::{Token, TokenKind};
use super::{Span, deeper};

type Pair<'a> = pest::iterators::Pair<'a, Rule>;
type Built<T> = Result<T, Reported>;
type Build<B, T> = fn(&mut B, &mut Parts) -> Built<T>;

/// The children of a pair, taken from the front.
pub struct Parts<'a> {
    next: Option<Pair<'a>>,
    later: Pairs<'a, Rule>,
    /// Where the pair ends, for a part that is wanted after its last.
    end: usize,
}

impl<'a> Parts<'a> {
    fn new(mut later: Pairs<'a, Rule>, end: usize) -> Self {
        Self { next: later.next(), later, end }
    }

    fn peek(&self) -> Option<Rule> {
        self.next.as_ref().map(Pair::as_rule)
    }

    pub fn accept(&mut self, rule: Rule) -> Option<Pair<'a>> {
        if self.peek() == Some(rule) { self.next() } else { None }
    }

    /// The next part, whatever it is, unless it is missing.
    fn accept_any(&mut self) -> Option<Pair<'a>> {
        if self.peek() == Some(Rule::missing) { None } else { self.next() }
    }

    fn offset(&self) -> usize {
        self.next.as_ref().map_or(self.end, |pair| pair.as_span().start())
    }
}

impl<'a> From<Pair<'a>> for Parts<'a> {
    fn from(pair: Pair<'a>) -> Self {
        let end = pair.as_span().end();
        Self::new(pair.into_inner(), end)
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = Pair<'a>;

    fn next(&mut self) -> Option<Pair<'a>> {
        std::mem::replace(&mut self.next, self.later.next()).filter(|p| p.as_rule() != Rule::EOI)
    }
}

/// How far down the tree the builder is.
#[derive(Clone, Copy, Default)]
pub struct Depth {
    levels: usize,
    operators: usize,
}

pub struct Builder<'a, 't> {
    text: &'a str,
    stream: &'a Stream<'a>,
    depth: Depth,
    errors: &'a mut Errors<'t>,
}

impl Builder<'_, '_> {
    /// Parses tokens with one of the grammar's entry rules, and builds a tree from them.
    pub fn run<T>(
        text: &str,
        tokens: &[Token],
        rule: Rule,
        depth: Depth,
        errors: &mut Errors,
        build: impl FnOnce(&mut Builder, Parts) -> Built<T>,
    ) -> Built<T> {
        let (stream, nesting) = (&Stream::new(text, tokens), errors.limits.capped_nesting());
        let whole = errors.span(tokens[0].start, tokens[tokens.len() - 1].end);
        let pairs = stream.parse(rule, nesting).ok_or_else(|| errors.too_deep(whole))?;
        build(&mut Builder { text, stream, depth, errors }, Parts::new(pairs, 0))
    }

    pub fn lone_expr(text: &str, span: Span, depth: Depth, errors: &mut Errors) -> Built<Expr> {
        let tokens = prepare(text, span, errors)?;
        Self::run(text, &tokens, Rule::expression, depth, errors, |builder, mut parts| {
            let expr = builder.value(&mut parts)?;
            builder.finish(&mut parts, Other("the end of the expression"))?;
            Ok(expr)
        })
    }
}

impl<'a> Builder<'a, '_> {
    fn index(&self, pair: &Pair) -> usize {
        self.stream.index_at(pair.as_span().start())
    }

    fn token(&self, index: usize) -> Token {
        self.stream.tokens[index]
    }

    fn token_span(&self, token: Token) -> Span {
        self.errors.span(token.start, token.end)
    }

    fn span(&self, pair: &Pair) -> Span {
        let span = pair.as_span();
        let first = self.token(self.stream.index_at(span.start()));
        let last = self.token(self.stream.index_at(span.end().max(span.start() + 1) - 1));
        self.errors.span(first.start, last.end)
    }

    /// The text of a pair's first token.
    fn first_word(&self, pair: &Pair) -> &'a str {
        self.token(self.index(pair)).text(self.text)
    }

    /// The last token before this one that the grammar saw.
    fn previous(&self, index: usize) -> Option<Token> {
        let before = self.stream.tokens[..index].iter().rev();
        before.copied().find(|token| token.is_code() || token.kind == TokenKind::EndOfLine)
    }

    fn word(&self, pair: &Pair) -> Name {
        self.word_at(self.index(pair))
    }

    fn word_at(&self, index: usize) -> Name {
        let token = self.token(index);
        Name { text: token.text(self.text).into(), span: self.token_span(token) }
    }

    /// The next part, which should be `rule`. Users know it as `what`.
    fn need<'p>(&mut self, parts: &mut Parts<'p>, rule: Rule, what: Expected) -> Built<Pair<'p>> {
        parts.accept(rule).ok_or_else(|| self.missing(parts, what))
    }

    fn missing(&mut self, parts: &Parts, what: Expected) -> Reported {
        self.expected(what, self.stream.index_at(parts.offset()))
    }

    /// Reports that a `sign` is missing or, if the text has just had one, `what` comes after it.
    fn missing_after(&mut self, parts: &Parts, sign: &'static str, what: Expected) -> Reported {
        let before = self.previous(self.stream.index_at(parts.offset()));
        let has_sign = before.is_some_and(|token| token.text(self.text) == sign);
        self.missing(parts, if has_sign { what } else { Expected::Sign(sign) })
    }

    fn name(&mut self, parts: &mut Parts, what: Expected) -> Built<Name> {
        let pair = self.need(parts, Rule::word, what)?;
        Ok(self.word(&pair))
    }

    fn path(&mut self, parts: &mut Parts, what: Expected) -> Built<Vec<Name>> {
        let mut words = Parts::from(self.need(parts, Rule::path, what)?);
        let mut path = vec![];
        while words.peek().is_some() {
            path.push(self.name(&mut words, what)?);
        }
        Ok(path)
    }

    /// A path as one name, with the dots in it.
    fn dotted(&mut self, parts: &mut Parts, what: Expected) -> Built<Name> {
        let path = self.path(parts, what)?;
        let words: Vec<_> = path.iter().map(|name| name.text.as_str()).collect();
        Ok(Name { text: words.join("."), span: path[0].span.to(path[path.len() - 1].span) })
    }

    /// Reports whatever is left of the parts, in whose place `what` should stand.
    fn finish(&mut self, parts: &mut Parts, what: Expected) -> Built<()> {
        if let Some(extra) = parts.next() {
            return Err(self.expected(what, self.index(&extra)));
        }
        // Where a missing `)` belongs is a guess, and a wrong guess would give type errors.
        let last = self.token(self.stream.index_at(parts.end.saturating_sub(1)));
        if last.is_supplied() { Err(Reported) } else { Ok(()) }
    }

    /// Builds the part if it is there.
    fn optional<T>(
        &mut self,
        parts: &mut Parts,
        rule: Rule,
        build: Build<Self, T>,
    ) -> Built<Option<T>> {
        parts.accept(rule).map(|pair| build(self, &mut pair.into())).transpose()
    }

    /// Builds the part for as long as there is another.
    fn repeated<T>(
        &mut self,
        parts: &mut Parts,
        rule: Rule,
        build: Build<Self, T>,
    ) -> Built<Vec<T>> {
        std::iter::from_fn(|| self.optional(parts, rule, build).transpose()).collect()
    }

    /// Builds something that lies `levels` further down the tree.
    fn nested<T>(
        &mut self,
        levels: usize,
        span: Span,
        build: impl FnOnce(&mut Self) -> Built<T>,
    ) -> Built<T> {
        if self.depth.levels + levels > self.errors.limits.capped_nesting() {
            return Err(self.errors.too_deep(span));
        }
        self.depth.levels += levels;
        let built = deeper(|| build(self));
        self.depth.levels -= levels;
        built
    }

    /// Builds each item of a body. One with an error gives the pair, and its line is skipped.
    fn items<'p, T>(
        &mut self,
        mut parts: Parts<'p>,
        mut build: impl FnMut(&mut Self, Pair<'p>) -> Built<T>,
        mut recover: impl FnMut(&mut Self, Pair<'p>) -> Option<T>,
    ) -> Vec<T> {
        let mut items = vec![];
        while let Some(pair) = parts.next() {
            let mut built = build(self, pair.clone());
            while let Some(extra) = &parts.next
                && !self.is_separate(extra, built.is_ok())
            {
                if built.is_ok() {
                    built = Err(self.expected(Expected::EndOfLine, self.index(extra)));
                }
                parts.next();
            }
            items.extend(built.ok().or_else(|| recover(self, pair)));
        }
        // Most bodies hold one or two items, and an item is large.
        items.shrink_to_fit();
        items
    }

    /// Whether a pair starts an item of its own. After a sound item, a `}` separates too.
    fn is_separate(&self, pair: &Pair, after_sound_item: bool) -> bool {
        let Some(before) = self.previous(self.index(pair)) else { return true };
        pair.as_rule() == Rule::EOI
            || before.kind == TokenKind::EndOfLine
            || match before.text(self.text) {
                ";" => true,
                "," => after_sound_item || self.token(self.index(pair) - 1).is_line_break(),
                "}" => after_sound_item && pair.as_rule() != Rule::junk,
                _ => false,
            }
    }

    /// Builds items that are of no use unless all are sound. Each error is still reported.
    fn all_items<'p, T>(
        &mut self,
        parts: Parts<'p>,
        (rule, what): (Rule, Expected),
        mut build: impl FnMut(&mut Self, Pair<'p>) -> Built<T>,
    ) -> Built<Vec<T>> {
        let mut outcome = Ok(());
        let item = |this: &mut Self, pair: Pair<'p>| {
            if pair.as_rule() != rule {
                return Err(this.expected(what, this.index(&pair)));
            }
            build(this, pair)
        };
        let items = self.items(parts, item, |_, _| {
            outcome = Err(Reported);
            None
        });
        outcome.map(|()| items)
    }

    /// The `///` lines straight above a pair.
    fn docs(&self, pair: &Pair) -> String {
        let before = self.stream.tokens[..self.index(pair)].iter().rev();
        let mut before = before.filter(|token| token.text(self.text) != ";").peekable();
        let mut lines = vec![];
        while let Some(token) = before.next_if(|token| !token.is_code()) {
            let trails_code = before.peek().is_some_and(|token| token.is_code());
            if let Some(line) = token.text(self.text).strip_prefix("///")
                && !line.starts_with('/')
                && !trails_code
            {
                lines.push(line.strip_prefix(' ').unwrap_or(line));
            }
        }
        lines.reverse();
        lines.join("\n")
    }
}
