//! Map pairs, such as `"delay" = "0,5"`: matched to a key's spelling, and read as the game reads.

use rustc_hash::FxHashMap;

use super::outline::Outline;
use super::settings::{FirstValue, Settings, Written};
use crate::check::code::BodyChecker;
use crate::check::copies::footprint;
use crate::check::lookup::MemberKind;
use crate::maps::Game;
use crate::program::{Builtin, KeyId, KeyRole, Schema};
use crate::syntax::ast::{self, ExprKind, Name, Quoted, TimeUnit};
use crate::syntax::{Diagnostic, Span};
use crate::value::escape::Shown;
use crate::value::map_text::{self, FloatText};
use crate::value::{ClassId, Text, Type, TypeId, Value};

/// The keys of each class that has met a pair.
pub(super) struct KeySpellings {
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

impl KeySpellings {
    pub fn new(game: Option<Game>) -> Self {
        let is_exact = game.is_some_and(Game::reads_pairs_exactly);
        Self { classes: FxHashMap::default(), is_exact }
    }

    fn of(&mut self, schema: &Schema, class: ClassId) -> &ClassKeys {
        self.classes.entry(class).or_insert_with(|| {
            let mut keys = ClassKeys::default();
            for &id in &schema.classes[class].keys {
                let key = &schema.keys[id];
                if let Some(spelling) = &key.spelling {
                    keys.spelled.insert(spelling.as_bytes().to_ascii_lowercase(), id);
                }
                if key.role == KeyRole::Rest {
                    keys.rest = Some(id);
                }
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

impl Settings<'_> {
    /// Applies a pair. If its value is code rather than text, this gives the key instead.
    pub(super) fn pair(&mut self, name: &Quoted, value: &ast::Expr) -> Option<KeyId> {
        let is_classname = name.bytes.eq_ignore_ascii_case(b"classname");
        let key = self.spellings.key(&self.env.schema, self.class, &name.bytes);
        let key = key.or(is_classname.then(|| Builtin::Classname.key()));
        let rest = self.spellings.rest(&self.env.schema, self.class);
        let text = match self.pair_text(value) {
            Some(text) => text,
            None if key.is_some() => return key,
            None if rest.is_some() => self.constant_text(value)?,
            None => {
                self.unspelled(name, false);
                return None;
            }
        };
        let is_target = key.is_some_and(|key| self.env.is_target(self.env.schema.keys[key].ty));
        let path = is_target.then(|| self.env.name_in_module(&text, value.span)).flatten();
        let text = path.unwrap_or(text);
        let pair = Some((name.bytes.clone().into(), text.clone().into()));
        self.written.push(Written { key: key.or(rest), pair, span: name.span.to(value.span) });
        match (key, rest) {
            // Other games' loaders leave out a pair that has no value.
            (Some(key), Some(rest)) if text.is_empty() && self.spellings.is_exact => {
                self.empty_pair(key, rest, name);
            }
            (Some(_), _) if text.is_empty() && self.env.names.is_game => {}
            (Some(key), _) if self.env.is_settable(key, name.span) => {
                if is_target {
                    self.env.mention_name(value.span, &text);
                }
                if let Some(value) = self.read_pair(self.env.schema.keys[key].ty, &text, value.span)
                {
                    self.put(key, FirstValue::Constant(value));
                }
            }
            (Some(_), _) => {}
            (None, Some(rest)) => {
                let texts = [(name.bytes.as_slice(), name.span), (&text, value.span)];
                self.add_to_rest(rest, texts);
            }
            (None, None) => self.unspelled(name, self.env.names.is_game),
        }
        None
    }

    /// A manager's pair is keyed by a name, perhaps with a `#1`. In a module this gives its path.
    pub(super) fn cue_in_module(&mut self, name: &Quoted, outline: &Outline) -> Option<Quoted> {
        let (schema, modules) = (&self.env.schema, &self.env.names.modules);
        if modules.is_empty() || self.spellings.key(schema, self.class, &name.bytes).is_some() {
            return None;
        }
        let rest = self.spellings.rest(schema, self.class)?;
        let (_, attributes) = outline.key_attributes.iter().find(|it| it.0 == rest)?;
        attributes.iter().find(|it| it.name.text == "cues")?;
        let end = name.bytes.iter().position(|&byte| byte == b'#').unwrap_or(name.bytes.len());
        let mut bytes = self.env.name_in_module(&name.bytes[..end], name.span)?;
        bytes.extend(&name.bytes[end..]);
        Some(Quoted { bytes, span: name.span })
    }

    /// It clears its key. An empty text is also kept among the rest, to tell it from no pair.
    fn empty_pair(&mut self, key: KeyId, rest: KeyId, name: &Quoted) {
        let ty = self.env.schema.keys[key].ty;
        let Some((value, _)) = self.env.read_map_text(ty, b"") else { return };
        if matches!(self.env.kind(ty), Type::Text | Type::Target(_)) {
            let texts = [(name.bytes.trim_ascii_end(), name.span), (b"", name.span)];
            self.add_to_rest(rest, texts);
        }
        if self.env.is_settable(key, name.span) {
            self.put(key, FirstValue::Constant(value));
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
                let per_second =
                    if *unit == TimeUnit::Ticks { self.env.schema.tickrate } else { 1000 };
                FloatText(amount.parse::<f64>().ok()? / f64::from(per_second)).to_string().into()
            }
            _ => return None,
        })
    }

    /// A constant as a map spells it. A pair that no key spells can hold nothing else.
    fn constant_text(&mut self, value: &ast::Expr) -> Option<Vec<u8>> {
        let mut body = BodyChecker::constant(self.env, self.class, "pair");
        let checked = body.typed_or_inferred(value, None);
        let ty = checked.ty;
        let text = map_text::spell(&body.require_constant(checked)?, self.env.schema.tickrate);
        if text.is_none() {
            self.unspellable(ty, value.span);
        }
        text
    }

    fn unspellable(&mut self, ty: TypeId, at: Span) {
        if ty != TypeId::ERROR {
            let message = format!("map text cannot spell {}", self.env.a_type(ty));
            self.env.report.error("type-mismatch", at, message);
        }
    }

    fn unspelled(&mut self, name: &Quoted, is_harmless: bool) {
        let keys =
            self.env.schema.classes[self.class].keys.iter().map(|&key| &self.env.schema.keys[key]);
        let spellings =
            keys.filter_map(|key| std::str::from_utf8(key.spelling.as_ref()?.as_bytes()).ok());
        let name = Name { text: Text::decode(&name.bytes).into_owned(), span: name.span };
        let hint = self.env.report.did_you_mean(&name.text, spellings);
        if is_harmless {
            let message =
                format!("`{}` has no key `{}`", self.env.class_label(self.class), name.text);
            self.env
                .report
                .add(Diagnostic::warning("unknown-key", name.span, message).maybe_hint(hint));
        } else {
            self.env.unknown_member(self.class, MemberKind::Key, &name, hint);
        }
    }

    fn add_to_rest(&mut self, list: KeyId, texts: [(&[u8], Span); 2]) {
        let Some((name, fields)) = self.env.rest_fields(self.env.schema.keys[list].ty) else {
            return;
        };
        let (name, fields) = (name.to_owned(), fields.clone());
        let read = |((field, ty), (text, at))| Some((field, self.read_pair(ty, text, at)?));
        if let Some(fields) = fields.into_iter().zip(texts).map(read).collect() {
            self.rest.push(Value::Struct { name, fields });
        }
    }

    /// Puts a body's other pairs after those that the list holds already.
    pub(super) fn collect_rest(&mut self) {
        if self.rest.is_empty() {
            return;
        }
        let Some(key) = self.spellings.rest(&self.env.schema, self.class) else { return };
        let original = self.env.names.original(key);
        let constants = &self.env.schema.classes[self.class].constants;
        let place = constants.iter().position(|c| self.env.names.original(c.0) == original);
        let at = self.written.first().map_or(Span::default(), |written| written.span);
        let class = self.class;
        let place = place.filter(|&place| {
            self.env.may_copy(at, |env| footprint(&env.schema.classes[class].constants[place].1))
        });
        let inherited = place.map(|place| &self.env.schema.classes[class].constants[place].1);
        let mut items = match (self.values.get(&original), inherited) {
            (Some((_, FirstValue::Constant(Value::List(items)))), _)
            | (None, Some(Value::List(items))) => items.clone(),
            _ => vec![],
        };
        items.append(&mut self.rest);
        self.put(key, FirstValue::Constant(Value::List(items)));
    }

    fn read_pair(&mut self, ty: TypeId, text: &[u8], at: Span) -> Option<Value> {
        let Some((value, is_junk)) = self.env.read_map_text(ty, text) else {
            self.unspellable(ty, at);
            return None;
        };
        if is_junk {
            let (text, ty) = (Shown(text), self.env.type_name(ty));
            let message = format!("{text} is not a clean `{ty}`, and reads as {}", value.quoted());
            let has_comma = text.0.contains(&b',');
            let hint = has_comma.then_some("a decimal point is `.`, and spaces part axes");
            self.env.report.add(Diagnostic::warning("junk-value", at, message).maybe_hint(hint));
        }
        Some(value)
    }
}
