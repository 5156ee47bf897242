//! Parts: the entities in the body of a class or of an entity.
//!
//! Each declaration of a part is a class, whose base is the class that it names, or the part that
//! it declares again. An owner holds each part in a key, and a part holds its owner in another, so
//! all instances share the code.

use rustc_hash::FxHashMap;

use super::classes::Classnames;
use super::outline::PlacedOutline;
use super::rows::RowOutline;
use super::{Declarer, about};
use crate::check::code::{BodyChecker, OUTER, Role};
use crate::check::copies::ID;
use crate::check::names::ValueName;
use crate::check::new_key;
use crate::id;
use crate::limits::{self, PART_DEPTH};
use crate::program::{Class, FnKind, Key, KeyId, KeyRole, Part, Placed, PlacedId};
use crate::syntax::ast::{self, Decl, DeclKind, ExprKind, Name};
use crate::syntax::{CONTEXT_WORDS, Diagnostic, Span, deeper};
use crate::value::{ClassId, Text, TypeId};

/// The syntax behind the class of a part.
#[derive(Clone, Copy)]
pub(super) struct PartOutline<'a> {
    pub decl: &'a Decl,
    pub entity: &'a ast::Entity,
    /// The `if` that counts: its own, or that of the part that it declares again.
    pub condition: Option<&'a ast::Expr>,
    /// The classname that it was given, if that is not its class's own.
    pub classname: Option<&'a [u8]>,
}

/// What one instance of a class amounts to.
#[derive(Clone, Copy)]
pub(super) enum Size {
    Measuring,
    /// It is in error, which is reported.
    Refused,
    Known {
        entities: usize,
        depth: usize,
    },
}

impl<'a> Declarer<'a> {
    /// Gives a class to each part of these classes, however deep. Each must come after its base.
    pub(super) fn declare_parts(&mut self, mut owners: Vec<ClassId>, classnames: &mut Classnames) {
        let mut done = 0;
        while let Some(&owner) = owners.get(done) {
            let first_new = self.env.schema.classes.len();
            self.parts_of(owner, classnames);
            owners.extend((first_new..self.env.schema.classes.len()).map(ClassId::from));
            done += 1;
        }
        for owner in owners {
            self.measure(owner);
        }
    }

    fn parts_of(&mut self, owner: ClassId, classnames: &mut Classnames) {
        let base = self.env.schema.classes[owner].base.unwrap_or(ClassId::ENTITY);
        let count = self.env.schema.classes[base].parts.len();
        if !self.env.may_copy(self.env.class_span(owner), |_| count * ID) {
            return;
        }
        let mut parts = self.env.schema.classes[base].parts.clone();
        let entities = self.outline.bodies[owner.index()].iter().filter_map(|&decl| {
            let DeclKind::Entity(entity) = &decl.kind else { return None };
            Some((decl, entity))
        });
        let entities: Vec<_> = entities.collect();
        let inherited = parts.iter().filter(|_| !entities.is_empty());
        let words = inherited.filter_map(|&class| self.env.schema.part(class));
        let mut places: FxHashMap<_, _> = words.map(|part| part.word.clone()).zip(0..).collect();
        let mut numbers = FxHashMap::default();
        for (decl, entity) in entities {
            let word = match entity.name.text.as_str() {
                "_" => unused_word(entity, &mut numbers, &places),
                word => word.to_owned(),
            };
            let place = *places.entry(word.clone()).or_insert(parts.len());
            let earlier = parts.get(place).copied();
            let is_own = |&class: &ClassId| self.env.owner_of(class) == Some(owner);
            if let Some(other) = earlier.filter(is_own) {
                self.env.report.duplicate(&entity.name, Some(self.env.class_span(other)));
                continue;
            }
            let class = self.part_class(owner, word, (decl, entity), earlier, classnames);
            match parts.get_mut(place) {
                Some(part) => *part = class,
                None => parts.push(class),
            }
        }
        self.env.schema.classes[owner].parts = parts;
    }

    fn part_class(
        &mut self,
        owner: ClassId,
        word: String,
        (decl, entity): (&'a Decl, &'a ast::Entity),
        earlier: Option<ClassId>,
        classnames: &mut Classnames,
    ) -> ClassId {
        let name = &entity.name;
        if name.text == "world" || name.text == OUTER || CONTEXT_WORDS.contains(&&*name.text) {
            self.env.report.duplicate(name, None);
        }
        let (written, classname) = match &entity.class {
            None => (Some(ClassId::ENTITY), None),
            Some(written) => self.class_spelled(written, entity.has_classname, classnames),
        };
        if let (Some(earlier), Some(class), Some(at)) = (earlier, written, &entity.class)
            && !self.env.schema.is_subclass(earlier, class)
            && !self.env.is_broken(earlier)
        {
            let was = &self.env.schema.classes[earlier].name;
            let message = format!("the part `{}` keeps its class, `{was}`", name.text);
            let error = Diagnostic::error("bad-type", at.span, message)
                .hint("leave the class out to add to the part, or give a new part another name");
            self.env.report.add(error.note(self.env.class_span(earlier), "it is declared here"));
        }
        let base = earlier.or(written).unwrap_or(ClassId::ENTITY);
        let path = format!("{}.{}", self.env.class_label(owner), name.text);
        self.env.may_copy(name.span, |_| path.len());
        let class = self.add_class(Class {
            name: self.env.schema.classes[base].name.clone(),
            base: Some(base),
            part: Some(Part { owner, word, path, ..Part::default() }.into()),
            about: about(decl, name.span),
            ..Class::default()
        });
        self.env.names.members[class.index()].is_broken = written.is_none();
        self.outline.bodies.push(entity.members.iter().collect());
        let inherited = earlier.and_then(|earlier| self.outline.parts[&earlier].condition);
        let condition = entity.condition.as_ref().or(inherited);
        self.outline.parts.insert(class, PartOutline { decl, entity, condition, classname });
        match (earlier, &entity.row) {
            (Some(earlier), _) => self.declare_again(class, earlier, entity),
            (None, Some(head)) => {
                self.declare_row(class, RowOutline { decl, entity, head, classname })
            }
            (None, None) => {}
        }
        class
    }

    /// Refuses a class that contains itself, or that is too large for even one instance.
    fn measure(&mut self, class: ClassId) -> Size {
        let parts = self.env.schema.classes[class].parts.clone();
        if parts.is_empty() {
            return Size::Known { entities: 1, depth: 0 };
        }
        if let Some(&size) = self.outline.sizes.get(&class) {
            return size;
        }
        self.outline.sizes.insert(class, Size::Measuring);
        let size = deeper(|| self.sum_of_parts(class, &parts));
        self.outline.sizes.insert(class, size);
        size
    }

    fn sum_of_parts(&mut self, class: ClassId, parts: &[ClassId]) -> Size {
        let (mut total, mut deepest) = (1_usize, 0);
        for &part in parts {
            match self.measure(part) {
                Size::Known { entities, depth } => {
                    let entities = entities.saturating_mul(self.env.schema.copies(part) as usize);
                    (total, deepest) = (total.saturating_add(entities), deepest.max(depth + 1));
                }
                Size::Measuring => return self.refuse_ring(part),
                Size::Refused => return Size::Refused,
            }
        }
        let base = self.env.schema.classes[class].base;
        if let Some(Size::Refused) = base.map(|base| self.measure(base)) {
            return Size::Refused;
        }
        let (label, at) = (self.env.class_label(class), self.env.class_span(class));
        if deepest > PART_DEPTH {
            let message = format!("the parts of `{label}` are more than {PART_DEPTH} deep");
            self.env.report.error("limit", at, message);
            return Size::Refused;
        }
        if total > self.loaded.limits.entities {
            self.refuse_count(format!("one `{label}` with its parts is {total}"), at);
            return Size::Refused;
        }
        Size::Known { entities: total, depth: deepest }
    }

    /// How many entities an instance makes, itself included.
    pub(super) fn entities_in(&mut self, class: ClassId) -> usize {
        if let Size::Known { entities, .. } = self.measure(class) { entities } else { 1 }
    }

    fn refuse_ring(&mut self, class: ClassId) -> Size {
        let Some(part) = self.env.schema.part(class) else { return Size::Refused };
        let owners = std::iter::successors(Some(class), |&class| self.env.owner_of(class));
        let outermost = self.env.class_label(owners.last().unwrap_or(class));
        let message = format!("`{outermost}` contains itself, through its part `{}`", part.path);
        let hint = "to refer to another entity instead, declare a key, as in `next: Entity?`";
        self.env
            .report
            .add(Diagnostic::error("ring", self.env.class_span(class), message).hint(hint));
        Size::Refused
    }

    pub(super) fn refuse_count(&mut self, subject: String, at: Span) {
        let message =
            format!("{subject} entities, and the limit is {}", self.loaded.limits.entities);
        self.env
            .report
            .add(Diagnostic::error("limit", at, message).hint(limits::Limit::Entities.hint()));
    }

    /// Places the parts of the entity that was placed last, each followed by its own.
    pub(super) fn place_parts(&mut self, owner: PlacedId) {
        let Placed { class, about, .. } = &self.env.schema.placed[owner];
        let Some(&Size::Known { entities, .. }) = self.outline.sizes.get(class) else { return };
        let (total, at) = (owner.index().saturating_add(entities), about.span.unwrap_or_default());
        if total <= self.loaded.limits.entities {
            self.place_within(owner);
        } else if !std::mem::replace(&mut self.outline.is_full, true) {
            self.refuse_count(format!("with these parts the level has {total}"), at);
        }
    }

    fn place_within(&mut self, owner: PlacedId) {
        for (class, index) in
            Vec::from_iter(self.env.schema.each_part(self.env.schema.placed[owner].class))
        {
            let PartOutline { decl, entity, condition, .. } = self.outline.parts[&class];
            let (outer, word) = (&self.env.schema.placed[owner], &entity.name.text);
            let path = outer.identifier.as_ref().filter(|_| word != "_");
            let word = self.env.schema.part_word(class, index);
            let placed = Placed {
                identifier: path.map(|path| format!("{path}.{word}")),
                class,
                index,
                owner: Some(owner),
                is_absent: outer.is_absent
                    || condition.is_some_and(|test| matches!(test.kind, ExprKind::Bool(false))),
                span: decl.span,
                about: about(decl, entity.name.span),
                ..Placed::default()
            };
            let bytes = placed.identifier.as_ref().map_or(0, String::len) + decl.docs.len();
            if !self.env.may_copy(decl.span, |_| bytes) {
                return;
            }
            let id = id::push(&mut self.env.schema.placed, placed);
            self.env.schema.placed[owner].parts.push(id);
            if let Some(first) = self.env.schema.row(class).map(|row| row.first) {
                self.env.schema.placed_rows.entry((owner, first)).or_default().push(id);
            }
            self.env.names.conditional.extend(condition.map(|_| id));
            self.outline.placed.push(PlacedOutline::default());
            self.place_within(id);
        }
    }

    /// Declares the keys in which a class holds its own parts, and the one for its owner. Its
    /// other members are known by now.
    pub(super) fn link_keys(&mut self, class: ClassId) {
        for part in self.env.schema.classes[class].parts.clone() {
            if self.env.owner_of(part) == Some(class) {
                self.part_key(class, part);
            }
        }
        let Some(owner) = self.env.owner_of(class) else { return };
        let key = new_key(class, OUTER.into(), self.env.entity_type(owner), KeyRole::Outer, None);
        let inherited = self.declared_again(class).map(|part| part.outer);
        let key = self.link_key(key, inherited);
        self.part_mut(class).outer = key;
        let known = self.env.names.key_named(&self.env.schema, class, OUTER);
        if known == inherited {
            let values = &mut self.env.names.members[class.index()].values;
            values.entry(OUTER.into()).or_insert(ValueName::Key(key));
        }
    }

    fn part_key(&mut self, owner: ClassId, class: ClassId) {
        let PartOutline { decl, entity, .. } = self.outline.parts[&class];
        let (name, word): (&Name, _) = (&entity.name, self.part_mut(class).word.clone());
        let (one, is_row) = (self.env.entity_type(class), self.env.schema.row(class).is_some());
        let ty = if is_row { self.env.list_of(one, name.span) } else { one };
        let key = new_key(owner, word, ty, KeyRole::Part, None);
        let inherited = self.declared_again(class).map(|part| part.key);
        let key = self.link_key(Key { about: about(decl, name.span), ..key }, inherited);
        self.part_mut(class).key = key;
        if is_row {
            self.row_mut(class).list = key;
        }
        if name.text != "_" {
            self.name_member(owner, name, ValueName::Key(key));
        }
    }

    /// One that is declared again keeps its slot, and gets a narrower type.
    fn link_key(&mut self, key: Key, inherited: Option<KeyId>) -> KeyId {
        match inherited {
            Some(old) => self.env.replace_key(old, key),
            None => self.env.add_key(key),
        }
    }

    /// The part to which this one adds.
    pub(super) fn declared_again(&self, class: ClassId) -> Option<&Part> {
        self.env.schema.part(self.env.schema.classes[class].base?)
    }

    fn part_mut(&mut self, class: ClassId) -> &mut Part {
        self.env.schema.classes[class].part.get_or_insert_default()
    }

    /// Checks the `if` of each part, which runs on its owner.
    pub(super) fn part_conditions(&mut self) {
        for class in self.outline.base_first.clone() {
            let Some(owner) = self.env.owner_of(class) else { continue };
            let entity = self.outline.parts[&class].entity;
            let test = entity.condition.as_ref().filter(|_| self.env.schema.row(class).is_none());
            let own = test.map(|test| {
                let name = format!("{}.if", entity.name.text);
                let mut body = BodyChecker::member(self.env, owner, None, Role::Expression, &name);
                let id = body.add_function(FnKind::Condition, vec![], TypeId::BOOL, test.span);
                let code = body.guard(test).returned();
                body.finish_function(id, code);
                id
            });
            self.part_mut(class).condition = own.or_else(|| self.declared_again(class)?.condition);
        }
        let schema = &mut self.env.schema;
        for placed in &mut schema.placed {
            if let Some(part) = &schema.classes[placed.class].part {
                placed.condition = part.condition;
            }
        }
    }
}

/// For `entity _`: its class and a number, such as `Lamp#2`. Saves know the part by it.
fn unused_word<'a>(
    entity: &'a ast::Entity,
    numbers: &mut FxHashMap<&'a [u8], usize>,
    taken: &FxHashMap<String, usize>,
) -> String {
    let class = entity.class.as_ref().map_or(&b"Entity"[..], |class| &class.bytes);
    let number = numbers.entry(class).or_default();
    loop {
        *number += 1;
        let word = format!("{}#{number}", Text::decode(class));
        if !taken.contains_key(&word) {
            return word;
        }
    }
}
