//! Rows: `entity torch[i in 0..8]: Torch { }`.
//!
//! A row is one class, so its members share their code. Each holds the variable in a key, and
//! `world`, or the owner of a row that is a part, lists them in another.

use rustc_hash::FxHashMap;

use super::classes::Classnames;
use super::outline::PlacedOutline;
use super::{Declarer, Pending, about};
use crate::check::code::{BodyChecker, Sequence};
use crate::check::copies::ITEM;
use crate::check::index::Symbol;
use crate::check::names::ValueName;
use crate::check::{Env, Options, new_key};
use crate::id;
use crate::load::Loaded;
use crate::program::{Class, Key, KeyRole, Placed, PlacedId, Row, RowMember};
use crate::syntax::ast::{self, Decl, DeclKind, ExprKind};
use crate::syntax::{CONTEXT_WORDS, Diagnostic, Span};
use crate::value::{ClassId, TypeId, Value};

/// The length of each row, by the span of what it runs over.
pub(super) type Lengths = FxHashMap<Span, usize>;

/// The syntax behind the class of a row.
#[derive(Clone, Copy)]
pub(super) struct RowOutline<'a> {
    pub decl: &'a Decl,
    pub entity: &'a ast::Entity,
    pub head: &'a ast::Row,
    /// The classname that it was given, if that is not its class's own.
    pub classname: Option<&'a [u8]>,
}

/// Lengths decide the ids of entities, and come from constants, which may name entities. So the
/// declarations are first read with every row empty, only to learn the lengths.
pub(super) fn lengths(loaded: &Loaded, options: &Options) -> Lengths {
    if !loaded.files.iter().any(|file| has_row(&file.tree.decls)) {
        return Lengths::default();
    }
    let mut env = Env::default();
    let mut declarer = Declarer::new(&mut env, loaded, options, Lengths::default());
    declarer.names();
    _ = declarer.tickrate(options.tickrate);
    declarer.resolve_all(declarer.pending_rows().collect());
    let length = |(class, sequence): (&ClassId, &Sequence)| {
        (declarer.outline.rows[class].head.over.span, sequence.len() as usize)
    };
    declarer.env.names.sequences.iter().map(length).collect()
}

fn has_row(decls: &[Decl]) -> bool {
    decls.iter().any(|decl| {
        matches!(&decl.kind, DeclKind::Entity(entity) if entity.row.is_some())
            || has_row(decl.members())
    })
}

impl<'a> Declarer<'a> {
    fn length(&self, head: &ast::Row) -> usize {
        self.outline.lengths.get(&head.over.span).copied().unwrap_or(0)
    }

    /// Before any is placed, so that a level that is too large is refused at once.
    pub(super) fn require_room_for_rows(&mut self) {
        let entities = self.outline.entities.iter().filter(|it| it.1.name.text != "world");
        let rows = || entities.clone().filter_map(|it| it.1.row.as_ref());
        let Some(longest) = rows().max_by_key(|head| self.length(head)) else { return };
        let count = |it: &(_, &ast::Entity)| it.1.row.as_ref().map_or(1, |head| self.length(head));
        let total = entities.clone().map(count).fold(1, usize::saturating_add);
        self.has_room_for(total, longest.over.span);
    }

    fn has_room_for(&mut self, total: usize, at: Span) -> bool {
        if total > self.loaded.limits.entities && !self.outline.is_full {
            self.outline.is_full = true;
            self.refuse_count(format!("with this row the level has {total}"), at);
        }
        !self.outline.is_full
    }

    /// Makes a class that of a row. Its keys and its values follow.
    pub(super) fn declare_row(&mut self, class: ClassId, outline: RowOutline<'a>) {
        let (name, len) = (&outline.entity.name, self.length(outline.head));
        let fits = !self.outline.is_full && self.env.may_copy(name.span, |_| len * ITEM);
        let member = RowMember { value: Value::None, setup: None, condition: None };
        let members = vec![member; if fits { len } else { 0 }];
        let is_part = self.env.schema.part(class).is_some();
        let word = if is_part { name.text.clone() } else { self.env.names.path_of(name) };
        let row = Row { word, first: class, members, ..Row::default() };
        self.env.schema.classes[class].row = Some(row.into());
        self.outline.rows.insert(class, outline);
    }

    /// A part that is declared again stays what it was: one entity, or the same row.
    pub(super) fn declare_again(&mut self, class: ClassId, earlier: ClassId, entity: &ast::Entity) {
        let first = self.env.schema.row(earlier).map(|row| self.outline.rows[&row.first].head);
        let words = |head: &ast::Row| {
            let over = self.loaded.sources.text(head.over.span);
            (head.variable.text.clone(), String::from_iter(over.split_whitespace()))
        };
        if let Some(head) = entity.row.as_ref().filter(|head| first.map(words) != Some(words(head)))
        {
            let message = format!("the part `{}` keeps its number of members", entity.name.text);
            let error = Diagnostic::error("bad-type", head.over.span, message)
                .hint("leave the brackets out to add to it, or give a new row another name");
            self.env.report.add(error.note(self.env.class_span(earlier), "it is declared here"));
        }
        let count = self.env.schema.copies(earlier) as usize;
        if self.env.may_copy(entity.name.span, |_| count * ITEM) {
            self.env.schema.classes[class].row = self.env.schema.classes[earlier].row.clone();
        }
    }

    /// Places a row at top level. `base` is `None` if its class is in error.
    pub(super) fn place_row(
        &mut self,
        outline @ RowOutline { decl, entity, head, .. }: RowOutline<'a>,
        base: Option<ClassId>,
        classnames: &mut Classnames,
    ) {
        let about = about(decl, entity.name.span);
        let class = self.add_class(Class {
            base: base.or(Some(ClassId::ENTITY)),
            about: about.clone(),
            ..Class::default()
        });
        self.env.names.members[class.index()].is_broken = base.is_none();
        self.outline.bodies.push(entity.members.iter().collect());
        self.outline.top_level_rows.push(class);
        self.declare_row(class, outline);
        self.declare_parts(vec![class], classnames);

        let (len, word) = (self.env.schema.copies(class), self.env.names.path_of(&entity.name));
        let count = self.entities_in(class).saturating_mul(len as usize);
        let bytes = |_: &Env| len as usize * (word.len() + decl.docs.len());
        if !self.has_room_for(count.saturating_add(self.env.schema.placed.len()), head.over.span)
            || !self.env.may_copy(decl.span, bytes)
        {
            return;
        }
        let condition = entity.condition.as_ref();
        for index in 0..len {
            let placed = Placed {
                identifier: (entity.name.text != "_").then(|| format!("{word}[{index}]")),
                class,
                index,
                is_absent: condition.is_some_and(|it| matches!(it.kind, ExprKind::Bool(false))),
                span: decl.span,
                about: about.clone(),
                ..Placed::default()
            };
            let id = id::push(&mut self.env.schema.placed, placed);
            self.env.schema.placed_rows.entry((PlacedId::WORLD, class)).or_default().push(id);
            self.env.names.conditional.extend(condition.map(|_| id));
            self.outline.placed.push(PlacedOutline::default());
            self.place_parts(id);
        }
    }

    /// Declares the keys that a class has as a row, or as `world`.
    pub(super) fn row_keys(&mut self, class: ClassId) {
        if class == ClassId::WORLD {
            for row in self.outline.top_level_rows.clone() {
                self.list_key(row);
            }
        }
        let Some(row) = self.env.schema.row(class) else { return };
        let (variable, index) =
            match (self.outline.rows.get(&class), self.env.schema.row(row.first)) {
                (Some(RowOutline { head, .. }), _) => {
                    let name = &head.variable;
                    if name.text == "world" || CONTEXT_WORDS.contains(&name.text.as_str()) {
                        self.env.report.duplicate(name, None);
                    }
                    let key = |word: &str, ty, at| {
                        new_key(class, word.into(), ty, KeyRole::RowVariable, at)
                    };
                    let variable =
                        self.env.add_key(key(&name.text, TypeId::ERROR, Some(name.span)));
                    self.env
                        .mention_declaration(name.span, Symbol::Value(ValueName::Key(variable)));
                    (variable, self.env.add_key(key("#index", TypeId::INT, None)))
                }
                (None, first) => {
                    first.map(|first| (first.variable, first.index)).unwrap_or_default()
                }
            };
        if let Some(head) = self.outline.parts.get(&class).and_then(|it| it.entity.row.as_ref()) {
            self.env.mention(head.variable.span, Symbol::Value(ValueName::Key(variable)));
        }
        let row = self.row_mut(class);
        (row.variable, row.index) = (variable, index);
    }

    fn list_key(&mut self, class: ClassId) {
        let RowOutline { decl, entity, .. } = self.outline.rows[&class];
        let (name, item) = (&entity.name, self.env.entity_type(class));
        let ty = self.env.list_of(item, name.span);
        let key = new_key(ClassId::WORLD, self.env.names.path_of(name), ty, KeyRole::Part, None);
        let key = self.env.add_key(Key { about: about(decl, name.span), ..key });
        self.row_mut(class).list = key;
        if name.text != "_" {
            self.name_value(name, ValueName::Key(key));
        }
    }

    pub(super) fn row_mut(&mut self, class: ClassId) -> &mut Row {
        self.env.schema.classes[class].row.get_or_insert_default()
    }

    pub(super) fn pending_rows(&self) -> impl Iterator<Item = Pending> {
        self.outline.rows.keys().map(|&class| Pending::Row(class))
    }

    /// Works out what a row runs over, unless that needs something that is pending.
    pub(super) fn resolve_row(&mut self, class: ClassId) {
        let (over, limit) = (&self.outline.rows[&class].head.over, self.loaded.limits.entities);
        let owner = self.env.owner_of(class).unwrap_or(ClassId::WORLD);
        let (mut sequence, ty) = BodyChecker::constant(self.env, owner, "row").sequence(over);
        if !self.env.blocked.is_empty() {
            return;
        }
        if sequence.len() > limit.min(u32::MAX as usize) as u128 {
            self.refuse_count(format!("this row has {}", sequence.len()), over.span);
            sequence = Sequence::Failed;
        }
        let measured = self.outline.lengths.get(&over.span);
        if sequence.len() > 0 && measured.is_some_and(|&len| len as u128 != sequence.len()) {
            let message = "the length of this row depends on the members of another";
            self.env.report.error("bad-constant", over.span, message);
            sequence = Sequence::Failed;
        }
        let variable = self.row_mut(class).variable;
        self.env.schema.keys[variable].ty = ty;
        self.env.names.sequences.insert(class, sequence);
    }
}
