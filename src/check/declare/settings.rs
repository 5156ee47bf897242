//! The first values of keys and flags: a constant where that can be, and otherwise a function.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tickwire_vm::sort::SharedSort;

use super::Declarer;
use super::carried::Offers;
use super::outline::{Computed, Outline};
use super::pairs::KeySpellings;
use super::parts::PartOutline;
use crate::check::Env;
use crate::check::code::{BodyChecker, Frame, Role};
use crate::check::copies::{ID, ITEM, footprint};
use crate::check::index::{Symbol, Wanted};
use crate::check::lookup::MemberKind;
use crate::check::names::ValueName;
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Builtin, FnId, FnKind, KeyId, Part, PlacedId};
use crate::syntax::ast::{self, Decl, DeclKind, Name};
use crate::syntax::{Diagnostic, Severity, Span};
use crate::value::{ClassId, Text, Type, TypeId, Value};

/// A key as an entity's body sets it, for the lints.
#[derive(Clone, Debug)]
pub struct Written {
    /// The `as "*"` list, for a pair that no key spells. `None` if it went nowhere.
    pub key: Option<KeyId>,
    /// The key and the text of a map pair.
    pub pair: Option<(Text, Text)>,
    pub span: Span,
}

#[derive(Clone)]
pub(super) enum FirstValue {
    Constant(Value),
    Computed(FnId),
}

/// Gathers what the body of one class or entity sets.
pub(super) struct Settings<'a> {
    pub env: &'a mut Env,
    pub spellings: &'a mut KeySpellings,
    pub class: ClassId,
    /// By the key's first declaration, so that a key and its respelling are one entry.
    pub values: IndexMap<KeyId, (KeyId, FirstValue), FxBuildHasher>,
    pub written: Vec<Written>,
    /// The items for the `as "*"` list.
    pub rest: Vec<Value>,
    named_at: FxHashMap<KeyId, Span>,
}

impl Declarer<'_> {
    pub(super) fn settings(&mut self) -> Vec<Vec<Written>> {
        self.outline.computed = vec![vec![]; self.env.schema.classes.len()];
        self.row_values();
        for class in self.outline.base_first.clone() {
            self.class_settings(class);
        }
        self.find_varying_settings();
        for id in (0..self.outline.placed.len()).map(PlacedId::from) {
            let name = self.first_name(id);
            if let Some(name) = name.clone().filter(|name| !name.is_empty()) {
                for level in self.env.schema.each_level(self.env.schema.levels_of(id)) {
                    let known = self.env.names.entities_by_name.entry(level).or_default();
                    known.entry(name.clone()).and_modify(|sole| *sole = None).or_insert(Some(id));
                }
            }
            self.env.names.first_names.push(name);
        }
        (0..self.outline.placed.len()).map(|id| self.entity_settings(id.into())).collect()
    }

    /// The body of an entity is left to [`Self::entity_settings`], even if it is a class too.
    fn class_settings(&mut self, class: ClassId) {
        let info = &self.env.schema.classes[class];
        let (base, name, is_class) = (info.base, info.name.clone(), info.is_named());
        let part = info.part.clone();
        let exact = info.spellings.iter().find(|spelling| !spelling.as_bytes().contains(&b'*'));
        let classname = exact.cloned().unwrap_or_else(|| name.as_str().into());
        let mut settings = Settings::new(self.env, &mut self.key_spellings, class);
        if let Some(base) = base {
            settings.inherit(base, &self.outline.computed[base.index()]);
        }
        if is_class || class == ClassId::WORLD && base == Some(ClassId::ENTITY) {
            settings.put(Builtin::Classname.key(), FirstValue::Constant(Value::Text(classname)));
        }
        if is_class {
            settings.apply(&self.outline, &self.outline.bodies[class.index()], false, &name);
        }
        if let Some(part) = part {
            settings.apply_part(&mut self.outline, &part);
        } else if let Some(row) = self.outline.rows.get(&class) {
            settings.apply_shared(row.classname, &row.entity.name.text, &mut self.outline);
        }
        settings.list_rows(&self.outline);
        let (constants, computed) = settings.split();
        self.env.schema.classes[class].constants = constants;
        self.outline.computed[class.index()] = computed;
    }

    fn entity_settings(&mut self, id: PlacedId) -> Vec<Written> {
        let of_member = self.member_settings(id);
        let placed = &self.env.schema.placed[id];
        let (class, identifier) = (placed.class, placed.identifier.clone());
        let text = |bytes: &[u8]| FirstValue::Constant(Value::Text(bytes.into()));
        let name = self.env.names.first_names[id.index()].as_deref();
        let name = name.filter(|name| !name.is_empty() || placed.owner.is_some()).map(text);
        let mut settings = Settings::new(self.env, &mut self.key_spellings, class);
        if let Some(name) = name {
            settings.put(Builtin::Name.key(), name);
        }
        for (key, first) in of_member {
            settings.put(key, first);
        }
        if let Some(classname) = self.outline.placed[id.index()].classname {
            settings.put(Builtin::Classname.key(), text(classname));
        }
        let is_shared = id == PlacedId::WORLD && settings.env.schema.campaign.is_some();
        let body = if is_shared { &[][..] } else { &self.outline.placed[id.index()].body };
        settings.apply(&self.outline, body, true, identifier.as_deref().unwrap_or("_"));
        let mut written = std::mem::take(&mut settings.written);
        if let Some(shared) = self.outline.written.get(&class)
            && settings.env.may_copy(settings.env.class_span(class), |_| shared.len() * ITEM)
        {
            written.clone_from(shared);
        }
        let (mut constants, mut computed) = settings.split();
        if is_shared {
            let offers = self.offers_to_world(&mut written);
            let merged = self.merge_offers(offers);
            constants.retain(|own| merged.0.iter().all(|set| set.0 != own.0));
            constants.extend(merged.0);
            computed.extend(merged.1);
        }
        self.env.schema.placed[id].constants = constants;
        self.outline.placed[id.index()].computed = computed;
        written
    }

    /// What each file of a campaign gives the keys of `world`, a flag's silent zero included.
    fn offers_to_world(&mut self, written: &mut Vec<Written>) -> Offers {
        let (mut offers, mut body) = (Offers::default(), self.outline.placed[0].body.clone());
        body.shared_sort_by_key(|decl| self.outline.file_order[decl.span.file.index()]);
        for decls in body.chunk_by(|a, b| a.span.file == b.span.file) {
            let mut settings = Settings::new(self.env, &mut self.key_spellings, ClassId::WORLD);
            for decl in decls {
                if let DeclKind::Flag { name, .. } = &decl.kind
                    && let Some(&key) = self.outline.declared_keys.get(&name.span)
                {
                    let zero = settings.env.first_value(settings.env.schema.keys[key].ty);
                    settings.put(key, FirstValue::Constant(zero));
                }
            }
            settings.apply(&self.outline, decls, true, "world");
            written.append(&mut settings.written);
            for (key, first) in settings.values.into_values() {
                offers.entry(key).or_default().push((decls[0].span, first));
            }
        }
        offers
    }

    /// The name with which an entity starts, unless code has to compute it.
    fn first_name(&mut self, id: PlacedId) -> Option<Vec<u8>> {
        let placed = &self.env.schema.placed[id];
        let is_name = |key: KeyId| self.env.names.original(key) == Builtin::Name.key();
        let own =
            self.outline.placed[id.index()].body.iter().rev().find_map(|decl| match &decl.kind {
                DeclKind::Set { name, value } | DeclKind::Key { name, value: Some(value), .. } => {
                    (name.text == "name").then_some(value)
                }
                DeclKind::Pair { key, value } => {
                    let key = self.key_spellings.key(&self.env.schema, placed.class, &key.bytes);
                    key.is_some_and(is_name).then_some(value)
                }
                _ => None,
            });
        if let Some(value) = own {
            let ast::ExprKind::Text(name) = &value.kind else { return None };
            return Some(name.clone());
        }
        let mut computed = self.outline.computed[placed.class.index()].iter();
        if let Some(&(key, function)) = computed.find(|computed| is_name(computed.0)) {
            if !self.outline.path_names.contains(&function) {
                let FirstValue::Constant(Value::Text(name)) =
                    self.member_setting(id, key, function)?
                else {
                    return None;
                };
                return Some(name.as_bytes().into());
            }
            let owner = placed.owner?;
            let start = self.env.names.first_names[owner.index()].as_deref()?;
            let word = self.env.schema.part_word(placed.class, placed.index);
            let name =
                if start.is_empty() { vec![] } else { [start, b".", word.as_bytes()].concat() };
            let at = placed.span;
            return self.env.may_copy(at, |_| name.len()).then_some(name);
        }
        let constants = &self.env.schema.classes[placed.class].constants;
        match constants.iter().find(|constant| is_name(constant.0)) {
            Some((_, Value::Text(name))) => Some(name.as_bytes().into()),
            // In a game, `world` is a name like any other, and the map's entities may bear it.
            _ if id == PlacedId::WORLD && self.env.names.is_game => Some(vec![]),
            _ => Some(placed.identifier.clone().unwrap_or_default().into()),
        }
    }
}

impl<'a> Settings<'a> {
    fn new(env: &'a mut Env, spellings: &'a mut KeySpellings, class: ClassId) -> Self {
        let (values, written, rest, named_at) = Default::default();
        Self { env, spellings, class, values, written, rest, named_at }
    }

    fn split(self) -> (Vec<(KeyId, Value)>, Computed) {
        let (mut constants, mut computed) = (vec![], vec![]);
        for (key, first) in self.values.into_values() {
            match first {
                FirstValue::Constant(value) => constants.push((key, value)),
                FirstValue::Computed(function) => computed.push((key, function)),
            }
        }
        (constants, computed)
    }

    fn inherit(&mut self, base: ClassId, computed: &Computed) {
        let bytes = |env: &Env| {
            let constants = env.schema.classes[base].constants.iter();
            constants.map(|constant| footprint(&constant.1)).sum::<usize>() + computed.len() * ID
        };
        if self.env.may_copy(self.env.class_span(self.class), bytes) {
            for (key, value) in self.env.schema.classes[base].constants.clone() {
                self.put(key, FirstValue::Constant(value));
            }
            for &(key, function) in computed {
                self.put(key, FirstValue::Computed(function));
            }
        }
    }

    pub(super) fn put(&mut self, key: KeyId, first: FirstValue) {
        self.values.insert(self.env.names.original(key), (key, first));
    }

    /// A part is its owner's child and is named after it, unless its body says otherwise.
    fn apply_part(&mut self, outline: &mut Outline, part: &Part) {
        let PartOutline { entity, classname, .. } = outline.parts[&self.class];
        let (word, at) = (&entity.name, entity.name.span);
        let base = self.env.schema.classes[self.class].base.unwrap_or(ClassId::ENTITY);
        if let Some(written) = outline.written.get(&base) {
            self.written.clone_from(written);
        } else {
            let (parent, name) = (Builtin::Parent.key(), Builtin::Name.key());
            let mut body = self.checker(parent, true, &part.path);
            let value = body.owner_as_parent(part.owner, at);
            let function = computed(body, parent, value, at);
            self.put(parent, FirstValue::Computed(function));
            if word.text != "_" && !self.values.contains_key(&name) {
                let mut body = self.checker(name, true, &part.path);
                let value = body.path_as_name(part.owner, word);
                let function = computed(body, name, value, at);
                self.put(name, FirstValue::Computed(function));
                outline.path_names.insert(function);
            }
        }
        self.apply_shared(classname, &part.path, outline);
    }

    /// The body of a part or of a row, which many placed entities may have.
    fn apply_shared(&mut self, classname: Option<&[u8]>, path: &str, outline: &mut Outline) {
        if let Some(classname) = classname {
            self.put(Builtin::Classname.key(), FirstValue::Constant(Value::Text(classname.into())));
        }
        self.apply(outline, &outline.bodies[self.class.index()], true, path);
        outline.written.insert(self.class, std::mem::take(&mut self.written));
    }

    /// Each row starts as a list with a place for every member.
    fn list_rows(&mut self, outline: &Outline) {
        let rows = match self.class {
            ClassId::WORLD => outline.top_level_rows.clone(),
            class => self.env.schema.classes[class].parts.clone(),
        };
        for class in rows {
            let is_own = self.env.owner_of(class).is_none_or(|owner| owner == self.class);
            if let Some(row) = self.env.schema.row(class).filter(|_| is_own) {
                let places = Value::List(vec![Value::None; row.members.len()]);
                self.put(row.list, FirstValue::Constant(places));
            }
        }
    }

    fn checker(&mut self, key: KeyId, is_placed: bool, owner: &str) -> BodyChecker<'_> {
        let name = format!("{owner}.{}", self.env.schema.keys[key].name);
        let role = Role::Setting { key, is_placed };
        BodyChecker::new(self.env, Frame::new(self.class, None, role, name))
    }

    fn apply(&mut self, outline: &Outline, body: &[&Decl], is_placed: bool, owner: &str) {
        for decl in body {
            let Some((key, value)) = self.setting(decl, outline) else {
                continue;
            };
            self.written.push(Written { key: Some(key), pair: None, span: decl.span });
            let is_placed = is_placed || !self.env.schema.classes[self.class].is_named();
            let first = first_value(self.checker(key, is_placed, owner), key, value, decl.span);
            self.put(key, first);
        }
        self.collect_rest();
    }

    /// The key that a declaration sets, and the code for its value. What needs no code is done here.
    fn setting<'d>(&mut self, decl: &'d Decl, outline: &Outline) -> Option<(KeyId, &'d ast::Expr)> {
        let (key, value) = match &decl.kind {
            DeclKind::Key { name, value, .. } | DeclKind::Flag { name, value, .. } => {
                let key = *outline.declared_keys.get(&name.span)?;
                let ty = self.env.schema.keys[key].ty;
                if matches!(self.env.kind(ty), Type::Struct(_))
                    && self.env.names.original(key) == key
                {
                    let defaults = self.env.first_value(ty);
                    self.put(key, FirstValue::Constant(defaults));
                }
                (key, value.as_ref()?)
            }
            DeclKind::Set { name, value } => {
                let key = self.key_to_set(name, value)?;
                if let Some(first) = self.named_at.insert(key, name.span) {
                    let message = format!("`{}` is set twice", name.text);
                    let error = Diagnostic::error("duplicate", name.span, message);
                    self.env.report.add(error.note(first, "it is first set here"));
                }
                (key, value)
            }
            DeclKind::Pair { key, value } => {
                let cue = self.cue_in_module(key, outline);
                (self.pair(cue.as_ref().unwrap_or(key), value)?, value)
            }
            _ => return None,
        };
        self.env.is_settable(key, decl.span).then_some((key, value))
    }

    fn key_to_set(&mut self, name: &Name, value: &ast::Expr) -> Option<KeyId> {
        self.env.offer(name, Wanted::Setting(self.env.entity_type(self.class)));
        if let Some(ValueName::Key(key)) = self.env.member_value(self.class, name) {
            self.env.mention(name.span, Symbol::Value(ValueName::Key(key)));
            return Some(key);
        }
        let pair = ast::Quoted { bytes: name.text.clone().into(), span: name.span };
        if self.env.names.is_game
            && self.spellings.key(&self.env.schema, self.class, &pair.bytes).is_some()
        {
            return self.pair(&pair, value);
        }
        let known = self.env.member_names(self.class, |all| &all.values);
        let hint =
            self.env.report.did_you_mean(&name.text, known).unwrap_or_else(|| match self.class {
                ClassId::WORLD => format!("to declare it, write `flag {} = ...`", name.text),
                _ => format!("to declare it, give it a type, as in `{}: int = 0`", name.text),
            });
        let mark = self.env.report.mark();
        self.env.unknown_member(self.class, MemberKind::Key, name, Some(hint));
        // The game would keep such a pair and carry on.
        let is_constant = matches!(&value.kind, ast::ExprKind::Name(word) if matches!(
            self.env.names.values.get(word, self.env.names.layer(value.span)),
            Some(ValueName::Const(_))
        ));
        if self.env.names.is_game
            && self.spellings.rest(&self.env.schema, self.class).is_some()
            && (is_constant || self.pair_text(value).is_some())
        {
            for error in self.env.report.take_since(mark) {
                self.env.report.add(Diagnostic { severity: Severity::Warning, ..error });
            }
            self.pair(&pair, value);
        }
        None
    }
}

fn first_value(mut body: BodyChecker, key: KeyId, value: &ast::Expr, at: Span) -> FirstValue {
    let value = body.typed(value, body.env.schema.keys[key].ty);
    match value.kind {
        ExprKind::Const(value) => FirstValue::Constant(value),
        ExprKind::Error => FirstValue::Constant(Value::None),
        _ => FirstValue::Computed(computed(body, key, value, at)),
    }
}

pub(super) fn computed(mut body: BodyChecker, key: KeyId, value: Expr, at: Span) -> FnId {
    let function = body.add_function(FnKind::Setup(Some(key)), vec![], TypeId::VOID, at);
    let place = body.key_of(body.this(at), key, at);
    body.finish_function(function, place.assigned(value));
    function
}
