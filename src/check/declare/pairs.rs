//! Map pairs, such as `"delay" = "0,5"`: matched to a key's spelling, and read as the game reads.

use rustc_hash::FxHashMap;

use super::settings::{First, Settings, Written};
use crate::check::Checker;
use crate::check::code::Role;
use crate::check::copies::footprint;
use crate::maps::Game;
use crate::program::{Builtin, KeyId, KeyRole, Schema};
use crate::syntax::ast::{self, ExprKind, Name, Quoted, TimeUnit};
use crate::syntax::{Diagnostic, Span};
use crate::value::escape::Shown;
use crate::value::map_text::{self, FloatText, Parsed};
use crate::value::{ClassId, Text, Type, TypeId, Value};

/// The keys of each class that has met a pair.
pub(super) struct Spelled {
    classes: FxHashMap<ClassId, ClassKeys>,
    /// See [`Game::reads_pairs_exactly`].
    is_exact: bool,
}

#[derive(Default)]
struct ClassKeys {
    /// By their spelling in lower case.
    spelled: FxHashMap<Vec<u8>, KeyId>,
    rest: Option<KeyId>,
}

impl Spelled {
    pub fn new(game: Option<Game>) -> Self {
        let is_exact = game.is_some_and(Game::reads_pairs_exactly);
        Self { classes: FxHashMap::default(), is_exact }
    }

    fn of(&mut self, schema: &Schema, class: ClassId) -> &ClassKeys {
        self.classes.entry(class).or_insert_with(|| {
            let mut keys = ClassKeys::default();
            for &id in &schema.classes[class].keys {
                let key = &schema.keys[id];
                keys.spelled
                    .extend(key.spelling.iter().map(|s| (s.as_bytes().to_ascii_lowercase(), id)));
                keys.rest = if key.role == KeyRole::Rest { Some(id) } else { keys.rest };
            }
            keys
        })
    }

    pub fn key(&mut self, schema: &Schema, class: ClassId, spelling: &[u8]) -> Option<KeyId> {
        let is_exact = self.is_exact;
        let spelling = if is_exact { spelling.trim_ascii_end() } else { spelling };
        let key = *self.of(schema, class).spelled.get(&spelling.to_ascii_lowercase())?;
        let own = schema.keys[key].spelling.as_ref()?;
        (!is_exact || own.as_bytes() == spelling).then_some(key)
    }

    pub fn rest(&mut self, schema: &Schema, class: ClassId) -> Option<KeyId> {
        self.of(schema, class).rest
    }
}

impl Checker<'_> {
    /// Applies a pair. If its value is code rather than text, this gives the key instead.
    pub(super) fn pair(
        &mut self,
        class: ClassId,
        name: &Quoted,
        value: &ast::Expr,
        spelled: &mut Spelled,
        settings: &mut Settings,
    ) -> Option<KeyId> {
        let is_classname = name.bytes.eq_ignore_ascii_case(b"classname");
        let key = spelled
            .key(self.schema, class, &name.bytes)
            .or(is_classname.then(|| Builtin::Classname.key()));
        let rest = spelled.rest(self.schema, class);
        let text = match self.pair_text(value) {
            Some(text) => text,
            None if key.is_some() => return key,
            None if rest.is_some() => self.constant_text(class, value)?,
            None => {
                self.unspelled(class, name, false);
                return None;
            }
        };
        let pair = Some((name.bytes.clone().into(), text.clone().into()));
        settings.written.push(Written { key: key.or(rest), pair, span: name.span.to(value.span) });
        match (key, rest) {
            // Other games' loaders leave out a pair that has no value.
            (Some(key), Some(rest)) if text.is_empty() && spelled.is_exact => {
                self.empty_pair(key, rest, name, settings);
            }
            (Some(_), _) if text.is_empty() && self.names.is_game => {}
            (Some(key), _) if self.is_settable(key, name.span) => {
                if matches!(self.kind(self.schema.keys[key].ty), Type::Target(_)) {
                    self.mention_name(value.span, &text);
                }
                if let Some(value) = self.read_pair(self.schema.keys[key].ty, &text, value.span) {
                    self.put(settings, key, First::Constant(value));
                }
            }
            (Some(_), _) => {}
            (None, Some(rest)) => {
                let texts = [(name.bytes.as_slice(), name.span), (&text, value.span)];
                settings.rest.extend(self.rest_item(rest, texts));
            }
            (None, None) => self.unspelled(class, name, self.names.is_game),
        }
        None
    }

    /// It clears its key. An empty text is also kept among the rest, to tell it from no pair.
    fn empty_pair(&mut self, key: KeyId, rest: KeyId, name: &Quoted, settings: &mut Settings) {
        let ty = self.schema.keys[key].ty;
        let Some((value, _)) = self.read_map_text(ty, b"") else { return };
        if matches!(self.kind(ty), Type::Text | Type::Target(_)) {
            let texts = [(name.bytes.trim_ascii_end(), name.span), (b"", name.span)];
            settings.rest.extend(self.rest_item(rest, texts));
        }
        if self.is_settable(key, name.span) {
            self.put(settings, key, First::Constant(value));
        }
    }

    /// A string, or the digits of a number. A time is in seconds.
    pub(super) fn pair_text(&self, value: &ast::Expr) -> Option<Vec<u8>> {
        Some(match &value.kind {
            ExprKind::Text(text) => text.clone(),
            ExprKind::Int(number) => number.to_string().into(),
            ExprKind::Float(number) => FloatText(*number).to_string().into(),
            ExprKind::Time { amount, unit: TimeUnit::Seconds } => amount.clone().into(),
            ExprKind::Time { amount, unit } => {
                let per_second = if *unit == TimeUnit::Ticks { self.schema.tickrate } else { 1000 };
                FloatText(amount.parse::<f64>().ok()? / f64::from(per_second)).to_string().into()
            }
            _ => return None,
        })
    }

    /// A constant as a map spells it. A pair that no key spells can hold nothing else.
    fn constant_text(&mut self, class: ClassId, value: &ast::Expr) -> Option<Vec<u8>> {
        self.enter(class, None, Role::Constant, "pair");
        let checked = self.typed_or_inferred(value, None);
        let ty = checked.ty;
        let text = map_text::spell(&self.require_constant(checked)?, self.schema.tickrate);
        if text.is_none() {
            self.unspellable(ty, value.span);
        }
        text
    }

    fn unspellable(&mut self, ty: TypeId, at: Span) {
        if ty != TypeId::ERROR {
            self.fail("type-mismatch", at, format!("map text cannot spell {}", self.a_type(ty)));
        }
    }

    fn unspelled(&mut self, class: ClassId, name: &Quoted, is_harmless: bool) {
        let keys = self.schema.classes[class].keys.iter().map(|&key| &self.schema.keys[key]);
        let spellings =
            keys.filter_map(|key| std::str::from_utf8(key.spelling.as_ref()?.as_bytes()).ok());
        let name = Name { text: Text::decode(&name.bytes).into_owned(), span: name.span };
        let hint = self.did_you_mean(&name.text, spellings);
        if is_harmless {
            let message = format!("`{}` has no key `{}`", self.class_label(class), name.text);
            self.report(Diagnostic {
                hint,
                ..Diagnostic::warning("unknown-key", name.span, message)
            });
        } else {
            self.unknown_member(class, "key", &name, hint);
        }
    }

    fn rest_item(&mut self, list: KeyId, texts: [(&[u8], Span); 2]) -> Option<Value> {
        let (name, fields) = self.rest_fields(self.schema.keys[list].ty)?;
        let (name, fields) = (name.to_owned(), fields.clone());
        let read = |((field, ty), (text, at))| Some((field, self.read_pair(ty, text, at)?));
        let fields = fields.into_iter().zip(texts).map(read).collect::<Option<_>>()?;
        Some(Value::Struct { name, fields })
    }

    /// Puts a body's other pairs after those that the list holds already.
    pub(super) fn collect_rest(
        &mut self,
        class: ClassId,
        spelled: &mut Spelled,
        settings: &mut Settings,
    ) {
        if settings.rest.is_empty() {
            return;
        }
        let Some(key) = spelled.rest(self.schema, class) else { return };
        let original = self.names.original(key);
        let constants = &self.schema.classes[class].constants;
        let inherited = constants.iter().position(|c| self.names.original(c.0) == original);
        let at = settings.written.first().map_or(Span::default(), |written| written.span);
        let inherited = inherited.filter(|&place| {
            self.may_copy(at, |checker| {
                footprint(&checker.schema.classes[class].constants[place].1)
            })
        });
        let inherited = inherited.map(|place| &self.schema.classes[class].constants[place].1);
        let mut items = match (settings.values.get(&original), inherited) {
            (Some((_, First::Constant(Value::List(items)))), _)
            | (None, Some(Value::List(items))) => items.clone(),
            _ => vec![],
        };
        items.append(&mut settings.rest);
        self.put(settings, key, First::Constant(Value::List(items)));
    }

    fn read_pair(&mut self, ty: TypeId, text: &[u8], at: Span) -> Option<Value> {
        let Some((value, is_junk)) = self.read_map_text(ty, text) else {
            self.unspellable(ty, at);
            return None;
        };
        if is_junk {
            let (text, ty) = (Shown(text), self.type_name(ty));
            let message = format!("{text} is not a clean `{ty}`, and reads as {}", value.quoted());
            let hint = text
                .0
                .contains(&b',')
                .then(|| "a decimal point is `.`, and spaces part axes".into());
            self.report(Diagnostic { hint, ..Diagnostic::warning("junk-value", at, message) });
        }
        Some(value)
    }

    /// The value, and whether part of the text was ignored. `None` if no text spells this type.
    pub(in crate::check) fn read_map_text(&self, ty: TypeId, text: &[u8]) -> Option<(Value, bool)> {
        fn read<T>(reading: Parsed<T>, wrap: impl Fn(T) -> Value) -> (Value, bool) {
            let is_junk = reading.is_junk();
            (wrap(reading.value), is_junk)
        }
        let ty = self.schema.types.required(ty);
        Some(match self.kind(ty) {
            Type::Text => (Value::Text(text.into()), false),
            Type::Target(_) if text.is_empty() => (Value::None, false),
            Type::Target(_) => (Value::Target(text.into()), false),
            Type::Bool => read(map_text::read_bool(text), Value::Bool),
            Type::Float => read(map_text::read_float(text), Value::Float),
            Type::Vec3 => read(map_text::read_vec3(text), Value::Vec3),
            Type::Time => read(map_text::read_time(text, self.schema.tickrate), Value::Time),
            Type::Int | Type::Enum(_) | Type::Bits(_) => {
                read(map_text::read_int(text), |number| self.numbered(ty, number))
            }
            _ => return None,
        })
    }
}
