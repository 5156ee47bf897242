//! Reads an attribute's arguments from the left. Each reader reports what it cannot read.

use super::table::Entry;
use crate::check::Env;
use crate::check::code::BodyChecker;
use crate::maps::Game;
use crate::program::KeyId;
use crate::syntax::ast::{self, Attribute, ExprKind, Name};
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, Text, Type, TypeId, Value};

pub(super) struct Arguments<'a> {
    pub checker: BodyChecker<'a>,
    entry: &'static Entry,
    /// Of its name.
    pub span: Span,
    rest: &'a [ast::Expr],
    pub game: Option<Game>,
}

/// What a key that an argument names must hold.
#[derive(Clone, Copy)]
pub(super) enum KeyKind {
    /// Anything that is stored as one, such as a bool or a time.
    Number,
    /// A string or a target.
    Text,
    Either,
}

impl<'a> Arguments<'a> {
    /// Keys and constants are looked up in this class.
    pub fn new(
        env: &'a mut Env,
        class: ClassId,
        entry: &'static Entry,
        attribute: &'a Attribute,
        game: Option<Game>,
    ) -> Self {
        let checker = BodyChecker::constant(env, class, "attribute");
        Self { checker, entry, span: attribute.name.span, rest: &attribute.args, game }
    }

    /// Runs a reader, which must leave no argument over.
    pub fn read<T>(mut self, reader: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let read = reader(&mut self)?;
        match self.rest.first() {
            Some(extra) => self.miscounted(extra.span, "many"),
            None => Some(read),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn next(&mut self) -> Option<&'a ast::Expr> {
        self.rest.split_off_first().or_else(|| self.miscounted(self.span, "few"))
    }

    fn miscounted<T>(&mut self, at: Span, too: &str) -> Option<T> {
        let message = format!("`@{}` has too {too} arguments", self.entry.name);
        self.fail(Diagnostic::error("argument-count", at, message))
    }

    pub fn fail<T>(&mut self, mut error: Diagnostic) -> Option<T> {
        let Entry { name, example, .. } = self.entry;
        error.hint.get_or_insert_with(|| format!("it is written as in `@{name}{example}`"));
        self.checker.env.report.add(error);
        None
    }

    pub fn one_or_more<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut all = vec![read(self)?];
        while !self.is_empty() {
            all.push(read(self)?);
        }
        Some(all)
    }

    /// The meaning of one of some fixed words.
    pub fn word<T: Copy>(&mut self, meanings: &[(&str, T)]) -> Option<T> {
        let argument = self.next()?;
        let written = word_of(argument).unwrap_or_default();
        if let Some(&(_, meaning)) = meanings.iter().find(|(word, _)| *word == written) {
            return Some(meaning);
        }
        let words = || meanings.iter().map(|(word, _)| *word);
        let message = format!("expected `{}`", Vec::from_iter(words()).join("` or `"));
        let hint = self.checker.env.report.did_you_mean(written, words());
        self.fail(Diagnostic::error("unknown-name", argument.span, message).maybe_hint(hint))
    }

    /// Takes the last argument, if it is this word.
    pub fn last_word(&mut self, word: &str) -> bool {
        let is_there = self.rest.last().and_then(word_of) == Some(word);
        if is_there {
            self.rest.split_off_last();
        }
        is_there
    }

    pub fn key(&mut self, kind: KeyKind) -> Option<KeyId> {
        let argument = self.next()?;
        self.key_in(argument, kind)
    }

    pub fn key_in(&mut self, argument: &ast::Expr, kind: KeyKind) -> Option<KeyId> {
        let at = argument.span;
        let Some(word) = key_name(argument) else {
            return self.fail(Diagnostic::error("type-mismatch", at, "expected the name of a key"));
        };
        let name = Name { text: word.into(), span: at };
        let env = &mut self.checker.env;
        let key = env.key_by_name(self.checker.frame.class, &name)?;
        let ty = env.schema.keys[key].ty;
        let wanted = match (kind, env.kind(env.required(ty))) {
            (_, Type::Error) | (KeyKind::Text | KeyKind::Either, Type::Text | Type::Target(_)) => {
                return Some(key);
            }
            (
                KeyKind::Number | KeyKind::Either,
                Type::Bool | Type::Int | Type::Float | Type::Time | Type::Enum(_) | Type::Bits(_),
            ) => return Some(key),
            (KeyKind::Number, _) => "a number",
            (KeyKind::Text, _) => "a string or a target",
            (KeyKind::Either, _) => "a number, a string or a target",
        };
        let found = self.checker.env.a_type(ty);
        let message = format!("expected a key that holds {wanted}, and `{word}` is {found}");
        self.fail(Diagnostic::error("type-mismatch", at, message))
    }

    pub fn optional_key(&mut self, kind: KeyKind) -> Option<Option<KeyId>> {
        if self.is_empty() { Some(None) } else { self.key(kind).map(Some) }
    }

    fn constant(&mut self, ty: TypeId) -> Option<Value> {
        let argument = self.next()?;
        self.checker.constant_value(argument, ty)
    }

    pub fn int(&mut self) -> Option<i64> {
        self.constant(TypeId::INT)?.as_int()
    }

    pub fn ticks(&mut self) -> Option<u64> {
        u64::try_from(self.constant(TypeId::TIME)?.as_int()?).ok().or_else(|| {
            self.fail(Diagnostic::error("bad-constant", self.span, "this time cannot be negative"))
        })
    }

    pub fn count(&mut self) -> Option<usize> {
        usize::try_from(self.int()?).ok().or_else(|| {
            self.fail(Diagnostic::error("bad-constant", self.span, "a count cannot be negative"))
        })
    }

    /// Some bits of a key, which go by their names if its type has any.
    pub fn mask(&mut self, key: KeyId) -> Option<i64> {
        let argument = self.next()?;
        self.mask_in(argument, key)
    }

    pub fn mask_in(&mut self, argument: &ast::Expr, key: KeyId) -> Option<i64> {
        let ty = self.checker.env.schema.keys[key].ty;
        let has_names = matches!(self.checker.env.schema.types[ty], Type::Bits(_));
        self.checker.constant_value(argument, if has_names { ty } else { TypeId::INT })?.as_int()
    }

    pub fn text(&mut self) -> Option<Text> {
        if let Value::Text(text) = self.constant(TypeId::TEXT)? { Some(text) } else { None }
    }

    /// Words for a reference page, which is made without working out any constant.
    pub fn wording(&mut self) -> Option<()> {
        let argument = self.next()?;
        if let ExprKind::Text(_) = argument.kind {
            return Some(());
        }
        self.fail(Diagnostic::error("type-mismatch", argument.span, "expected text in quotes"))
    }
}

pub(super) fn word_of(argument: &ast::Expr) -> Option<&str> {
    if let ExprKind::Name(word) = &argument.kind { Some(word) } else { None }
}

/// `key`, or `self.key` for one that is spelled like a keyword.
fn key_name(argument: &ast::Expr) -> Option<&str> {
    if let ExprKind::Member { base, name, .. } = &argument.kind {
        return (word_of(base) == Some("self")).then_some(&name.text);
    }
    word_of(argument)
}
