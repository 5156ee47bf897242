//! A level's entities as the pairs of a map. Whatever a map cannot hold is an error.

use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::exact::Constants;
use super::parts::Parts;
use super::{Declared, entities, own_decls};
use crate::check::{Checked, Written};
use crate::load::{Loaded, library};
use crate::maps::write::{Entity, Pair};
use crate::program::{Builtin, Home, KeyId, KeyRole, PlacedId, Schema};
use crate::syntax::ast::{Decl, DeclKind, Expr, ExprKind};
use crate::syntax::{Diagnostic, Span};
use crate::value::map_text::{self, FloatText};
use crate::value::{ClassId, Text, Type, TypeId, Value, matches_wildcard};

pub const USE_BUILD: &str = "`tickwire build` compiles logic to the game's entities";

/// Keys, each with its text.
type Pairs = Vec<(Vec<u8>, Vec<u8>)>;

/// The entities of a level on a game's library, for [`crate::maps::write`].
pub fn export(loaded: &Loaded, checked: &Checked, errors: &mut Vec<Diagnostic>) -> Vec<Entity> {
    let entities = entities(loaded, checked);
    let exporter = Exporter::new(loaded, checked, &entities, errors);

    let classes = crate::id::enumerate::<ClassId, _>(&checked.schema.classes);
    let groups = classes.filter(|&(id, _)| exporter.parts.is_group(id));
    let groups: FxHashSet<_> = groups.filter_map(|(_, class)| class.about.span).collect();
    let is_group = |decl: &Decl| matches!(&decl.kind, DeclKind::Class(class) if groups.contains(&class.name.span));
    let others = own_decls(loaded).filter(|decl| !is_group(decl));
    errors.extend(others.filter_map(|decl| unexportable(decl, true)));
    let exported = entities.iter().filter_map(|it| exporter.entity_or_part(it, errors)).collect();
    errors.shared_sort_by_key(|error| error.span);
    errors.dedup();
    exported
}

/// Only the entities that are wanted, and without the reactions in their bodies, which `build` compiles.
pub fn export_without_logic(
    loaded: &Loaded,
    checked: &Checked,
    is_wanted: &dyn Fn(PlacedId) -> bool,
    errors: &mut Vec<Diagnostic>,
) -> Vec<(PlacedId, Entity)> {
    let entities = entities(loaded, checked);
    let exporter =
        Exporter { skips_reactions: true, ..Exporter::new(loaded, checked, &entities, errors) };
    let wanted = entities.iter().filter(|entity| is_wanted(entity.id));
    wanted.filter_map(|it| Some((it.id, exporter.entity_or_part(it, errors)?))).collect()
}

pub(super) fn cannot_hold(what: impl std::fmt::Display, span: Span) -> Diagnostic {
    Diagnostic::error("cannot-export", span, format!("a map cannot hold {what}"))
}

/// Tests and constants leave no trace in a map, and need none.
fn unexportable(decl: &Decl, is_top_level: bool) -> Option<Diagnostic> {
    let (kind, name) = match &decl.kind {
        DeclKind::Class(class) => ("the class", &class.name),
        DeclKind::Flag { name, .. } => ("the flag", name),
        DeclKind::Fn(function) => ("the function", &function.name),
        DeclKind::Key { name, .. } => ("the new key", name),
        DeclKind::Input(input) if input.is_action => ("the action", &input.name),
        DeclKind::Input(input) => ("the input handler", &input.name),
        DeclKind::Output { name, .. } => ("the output", name),
        DeclKind::Reaction { trigger, .. } => ("the handler for", &trigger.output),
        DeclKind::State { name, .. } => ("the state", name),
        DeclKind::Every { .. } => {
            return Some(cannot_hold("an `every`", decl.span).hint(USE_BUILD));
        }
        DeclKind::When { .. } => {
            return Some(cannot_hold("a `when`", decl.span).hint(USE_BUILD));
        }
        DeclKind::Set { .. } | DeclKind::Pair { .. } if is_top_level => {
            let error = cannot_hold("a key that stands outside any entity", decl.span);
            return Some(error.hint("move it into `entity world: worldspawn { }`"));
        }
        _ => return None,
    };
    Some(cannot_hold(format_args!("{kind} `{}`", name.text), name.span).hint(USE_BUILD))
}

fn constant<'a>(entity: &Declared<'a>, key: KeyId) -> Option<&'a Value> {
    entity.placed.constants.iter().find(|constant| constant.0 == key).map(|constant| &constant.1)
}

struct Exporter<'a> {
    loaded: &'a Loaded,
    schema: &'a Schema,
    constants: Constants<'a>,
    /// Each entity's name, by its identifier.
    names: FxHashMap<&'a str, &'a Value>,
    parts: Parts<'a>,
    skips_reactions: bool,
}

impl<'a> Exporter<'a> {
    fn new(
        loaded: &'a Loaded,
        checked: &'a Checked,
        entities: &[Declared<'a>],
        errors: &mut Vec<Diagnostic>,
    ) -> Self {
        let names = entities.iter().filter_map(|entity| {
            Some((entity.placed.identifier.as_deref()?, constant(entity, Builtin::Name.key())?))
        });
        Self {
            loaded,
            schema: &checked.schema,
            constants: Constants::new(own_decls(loaded), &loaded.modules, checked.schema.tickrate),
            names: names.collect(),
            parts: Parts::new(loaded, checked, errors),
            skips_reactions: false,
        }
    }
}

impl Exporter<'_> {
    /// Several declarations may add to `world`, as a level does to that of a map that it uses.
    fn members<'e>(&'e self, entity: &Declared<'e>) -> Vec<&'e Decl> {
        if entity.placed.owner.is_some() {
            return self.parts.members(entity.id);
        }
        if entity.placed.class != ClassId::WORLD {
            return entity.syntax.members.iter().collect();
        }
        let bodies = own_decls(self.loaded).filter_map(|decl| match &decl.kind {
            DeclKind::Entity(world) if world.name.text == "world" => Some(&world.members),
            _ => None,
        });
        bodies.flatten().collect()
    }

    /// `None` for a group of parts, and for a part or a member of a row that its `if` leaves out.
    fn entity_or_part(&self, entity: &Declared, errors: &mut Vec<Diagnostic>) -> Option<Entity> {
        let Declared { id, placed, .. } = *entity;
        let test = entity.syntax.condition.as_ref().filter(|_| placed.owner.is_none());
        if placed.is_absent && entity.syntax.row.is_some() {
            return None;
        }
        if let Some(test) = test.filter(|_| !placed.is_absent && placed.condition.is_some()) {
            errors.push(cannot_hold("an entity's `if`", test.span));
        }
        if self.parts.is_group(placed.class) {
            // Its keys are there for its parts to read.
            let members = self.parts.members(id).into_iter();
            let code = members.filter(|decl| !matches!(decl.kind, DeclKind::Key { .. }));
            errors.extend(code.filter_map(|decl| unexportable(decl, false)));
            return None;
        }
        let first = self.parts.first_declaration(placed.class);
        let Some(DeclKind::Entity(syntax)) = first.map(|decl| &decl.kind) else {
            return Some(self.entity(entity, errors));
        };
        let origin = self.parts.value(id, KeyId::ORIGIN)?;
        let mut part = self.entity(&Declared { syntax, ..*entity }, errors);
        if let Some(value) =
            self.text(&origin).filter(|_| origin != Value::Vec3(Default::default()))
        {
            part.pairs.push(Pair {
                key: b"origin".into(),
                value,
                is_number: true,
                span: part.span,
            });
        }
        Some(part)
    }

    fn entity(&self, entity: &Declared, errors: &mut Vec<Diagnostic>) -> Entity {
        let (span, members) = (entity.syntax.name.span, self.members(entity));
        let reacts = |decl: &Decl| {
            matches!(
                decl.kind,
                DeclKind::Reaction { .. } | DeclKind::Every { .. } | DeclKind::When { .. }
            )
        };
        let held = members.iter().filter(|decl| !(self.skips_reactions && reacts(decl)));
        errors.extend(held.filter_map(|decl| unexportable(decl, false)));
        let owners = Vec::from_iter(self.schema.with_owners(entity.id).skip(1));
        let owners = owners.into_iter().rev().flat_map(|owner| self.parts.members(owner));
        let around = self.constants.with_keys(owners);
        let constants = around.inside(members.iter().copied());
        let values = members.iter().filter_map(|member| match &member.kind {
            DeclKind::Set { value, .. } | DeclKind::Pair { value, .. } => {
                Some((member.span, value))
            }
            _ => None,
        });
        let values: FxHashMap<_, _> = values.collect();

        let mut pairs = vec![];
        let mut add = |found: Result<Pairs, Box<Diagnostic>>, is_number, span| match found {
            Ok(found) => {
                let pair = |(key, value)| Pair { key, value, is_number, span };
                pairs.extend(found.into_iter().map(pair));
            }
            Err(error) => errors.push(*error),
        };
        add(self.heading(entity), false, span);
        for written in self.settings(entity) {
            let source = values.get(&written.span);
            let exact = source.and_then(|source| constants.seconds(source));
            if let Some((key, text)) = &written.pair {
                // A literal's digits are in the text already.
                let is_literal = matches!(
                    source.map(|source| &source.kind),
                    Some(ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Time { .. })
                );
                let text = match exact.filter(|_| !is_literal) {
                    Some(exact) => FloatText(exact).to_string().into(),
                    None => text.as_bytes().into(),
                };
                add(Ok(vec![(key.as_bytes().into(), text)]), exact.is_some(), written.span);
            } else if let Some((key, source)) = written.key.zip(source) {
                let ty = self.schema.types.required(self.schema.keys[key].ty);
                let is_text =
                    matches!(self.schema.types[ty], Type::Text | Type::Target(_) | Type::List(_));
                add(self.setting(entity, key, source, exact), !is_text, written.span);
            }
        }
        let brushes = &self.schema.classes[entity.placed.class].attributes.brush_classes;
        let needs_brushes =
            pairs.iter().find(|pair| pair.key == b"classname").is_some_and(|class| {
                brushes.iter().any(|pattern| matches_wildcard(pattern.as_bytes(), &class.value))
            });
        Entity { pairs, span, needs_brushes, is_absent: entity.placed.is_absent }
    }

    /// A part's place is written apart, and what a later declaration of it sets replaces the rest.
    fn settings<'e>(&self, entity: &Declared<'e>) -> Vec<&'e Written> {
        let mut all = Vec::from_iter(entity.written);
        if entity.placed.owner.is_some() {
            let place = [Builtin::Offset, Builtin::Parent].map(Home::Builtin);
            let mut seen = FxHashSet::from_iter(place.into_iter().chain([Home::ORIGIN]));
            let key = |set: &Written| set.key.map(|key| &self.schema.keys[key]);
            all.reverse();
            all.retain(|set| {
                key(set).is_none_or(|it| it.role == KeyRole::Rest || seen.insert(it.home))
            });
            all.reverse();
        }
        all
    }

    /// The pairs that the head of a declaration stands for.
    fn heading(&self, entity: &Declared) -> Result<Pairs, Box<Diagnostic>> {
        let sets = |builtin, verbatim_too: bool| {
            entity.written.iter().any(|Written { key, pair, .. }| {
                key.is_some_and(|key| self.schema.keys[key].home == Home::Builtin(builtin))
                    && (verbatim_too || pair.is_none())
            })
        };
        let mut pairs = vec![];
        if !sets(Builtin::Classname, false) {
            let classname = self.classname(entity)?;
            if !classname.is_empty() {
                pairs.push((b"classname".into(), classname));
            }
        }
        let identifier = &entity.syntax.name.text;
        let name = if self.schema.shares_declaration(entity.placed) {
            self.parts.value(entity.id, Builtin::Name.key()).and_then(|it| self.text(&it))
        } else {
            let path = || self.loaded.modules.qualify(entity.placed.span.file, identifier).into();
            (identifier != "_" && identifier != "world").then(path)
        };
        if let Some(name) = name.filter(|name| !name.is_empty() && !sets(Builtin::Name, true)) {
            pairs.push((b"targetname".into(), name));
        }
        Ok(pairs)
    }

    fn classname(&self, entity: &Declared) -> Result<Vec<u8>, Box<Diagnostic>> {
        let name = &entity.syntax.name;
        let refuse = |what: String| {
            let error = match &name.text[..] {
                "_" => cannot_hold(format_args!("this entity, {what}"), name.span),
                word => cannot_hold(format_args!("`{word}`, {what}"), name.span),
            };
            error.hint("give it one of the game's classes, such as `info_target`").into()
        };
        let Some(written) = &entity.syntax.class else {
            if entity.placed.class == ClassId::WORLD {
                return Ok(b"worldspawn".into());
            }
            return Err(refuse("which has no class".into()));
        };
        let mut lineage =
            self.schema.lineage(entity.placed.class).map(|id| &self.schema.classes[id]);
        let class = lineage.find(|class| class.is_named());
        let file =
            class.and_then(|class| class.about.span).map(|at| self.loaded.sources.file(at.file));
        let text = Text::decode(&written.bytes);
        if file.is_none_or(|file| !library::is_of_game(file)) {
            return Err(refuse(format!("since the game has no class `{text}`")));
        }
        let is_quoted = (written.span.end - written.span.start) as usize > written.bytes.len();
        let is_helper =
            |name: &str| !is_quoted && name == text && name.starts_with(char::is_uppercase);
        if class.is_some_and(|class| is_helper(&class.name)) {
            return Err(refuse(format!("since `{text}` stands for many classnames")));
        }
        Ok(written.bytes.clone())
    }

    fn setting(
        &self,
        entity: &Declared,
        id: KeyId,
        source: &Expr,
        exact: Option<f64>,
    ) -> Result<Pairs, Box<Diagnostic>> {
        let key = &self.schema.keys[id];
        let refuse = |what: &str| cannot_hold(format_args!("{what} `{}`", key.name), source.span);
        if key.spelling.is_none() && key.role != KeyRole::Rest {
            return Err(refuse("the key").hint("the game has no such key").into());
        }
        let named = || {
            let word = self.loaded.sources.text(source.span);
            let path = self.loaded.modules.qualify(source.span.file, word);
            self.names.get(&*path).or(self.names.get(word)).copied()
        };
        let is_shared = self.schema.shares_declaration(entity.placed);
        let of_part = is_shared.then(|| self.parts.value(entity.id, id)).flatten();
        let value = of_part.as_ref().or(constant(entity, id)).or_else(named);
        // A word in a part may mean a key of the game's, and not the owner's that was looked at.
        let is_near = |seconds: &f64| match of_part {
            Some(Value::Time(ticks)) => {
                (seconds * f64::from(self.schema.tickrate) - ticks as f64).abs() < 1.0
            }
            _ => true,
        };
        let unrounded = exact.filter(|_| key.ty == TypeId::TIME).filter(is_near);
        let pairs = match (&key.spelling, unrounded) {
            (Some(spelling), Some(seconds)) => {
                Some(vec![(spelling.as_bytes().into(), FloatText(seconds).to_string().into())])
            }
            // Quake takes an empty text for a name.
            (Some(_), None) if value == Some(&Value::None) => Some(vec![]),
            (Some(spelling), None) => value
                .and_then(|value| self.text(value))
                .map(|text| vec![(spelling.as_bytes().into(), text)]),
            (None, _) => value.and_then(|value| self.other_pairs(value)),
        };
        pairs.ok_or_else(|| refuse("a computed value for").hint("write a constant").into())
    }

    fn other_pairs(&self, list: &Value) -> Option<Pairs> {
        let Value::List(items) = list else { return None };
        let pair = |item: &Value| match item {
            Value::Struct { fields, .. } => {
                Some((self.text(&fields[0].1)?, self.text(&fields[1].1)?))
            }
            _ => None,
        };
        items.iter().map(pair).collect()
    }

    fn text(&self, value: &Value) -> Option<Vec<u8>> {
        map_text::spell(value, self.schema.tickrate)
    }
}
