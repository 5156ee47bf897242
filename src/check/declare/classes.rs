//! Gives each class its base, and each entity its class.

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use super::outline::PlacedOutline;
use super::rows::RowOutline;
use super::{Declarer, about};
use crate::check::index::{Symbol, Wanted};
use crate::check::names::{TypeName, ValueName};
use crate::limits;
use crate::program::{About, Class, LevelSet, Placed, PlacedId};
use crate::syntax::ast::{self, Decl, DeclKind, Name, Quoted};
use crate::syntax::{Diagnostic, FileKind};
use crate::value::{ClassId, Text, matches_wildcard};

/// The classnames by which a map asks for classes.
#[derive(Default)]
pub(super) struct Classnames {
    /// Each with the levels of a campaign that have it. The last that fits wins.
    exact: FxHashMap<Vec<u8>, Vec<(LevelSet, ClassId)>>,
    /// The one that wins comes first: the longest, and then the latest.
    wildcards: Vec<(Text, LevelSet, ClassId)>,
}

impl Classnames {
    fn find(&mut self, classname: &[u8], from: LevelSet) -> Option<ClassId> {
        let mut known = self.exact.get(classname).into_iter().flatten();
        if let Some(&(_, class)) = known.rfind(|it| it.0.covers(from)) {
            return Some(class);
        }
        let mut wildcards = self.wildcards.iter().filter(|it| it.1.covers(from));
        let class = wildcards.find(|it| matches_wildcard(it.0.as_bytes(), classname))?.2;
        self.exact.entry(classname.into()).or_default().insert(0, (from, class));
        Some(class)
    }
}

impl<'a> Declarer<'a> {
    pub(super) fn classes(&mut self) {
        for (id, class) in self.outline.classes.clone() {
            let Some(base) = &class.base else { continue };
            match self.base_named(base, id) {
                Some(base) => self.env.schema.classes[id].base = Some(base),
                None => self.env.names.members[id.index()].is_broken = true,
            }
        }
        self.place_entities();
        self.outline.base_first = self.order_classes();
        for &id in &self.outline.base_first {
            let class = &self.env.schema.classes[id];
            if let Some(base) = class.base.filter(|_| !class.is_named())
                && (id != ClassId::WORLD || base != ClassId::ENTITY)
            {
                self.env.schema.classes[id].name = self.env.schema.classes[base].name.clone();
            }
        }
    }

    /// `class Door: Door` extends the `Door` that it shadows.
    fn base_named(&mut self, name: &Name, subclass: ClassId) -> Option<ClassId> {
        let mut meanings = self.env.names.types.all(&name.text, self.env.names.layer(name.span));
        let nearest = (meanings.next(), meanings.next());
        drop(meanings);
        if let (Some((_, first)), Some((_, TypeName::Class(shadowed)))) = nearest
            && first == TypeName::Class(subclass)
        {
            self.env.mention(name.span, Symbol::Type(TypeName::Class(shadowed)));
            return Some(shadowed);
        }
        self.env.class_by_name(name)
    }

    /// Lists every class after its base. It cuts each ring, and each chain that is too long.
    fn order_classes(&mut self) -> Vec<ClassId> {
        const ON_PATH: usize = usize::MAX;
        let mut depths = vec![0; self.env.schema.classes.len()];
        depths[ClassId::ENTITY.index()] = 1;
        let mut order = vec![ClassId::ENTITY];
        for start in (0..depths.len()).map(ClassId::from) {
            let (mut path, mut class) = (vec![], start);
            while depths[class.index()] == 0 {
                depths[class.index()] = ON_PATH;
                path.push(class);
                class = self.env.schema.classes[class].base.unwrap_or(ClassId::ENTITY);
            }
            let mut depth = depths[class.index()];
            for class in path.into_iter().rev() {
                let info = &self.env.schema.classes[class];
                let name = &info.name;
                if depth == ON_PATH {
                    let message = format!("`{name}` inherits from itself");
                    self.env.report.error("ring", self.env.class_span(class), message);
                    self.cut_base(class);
                    depth = 1;
                } else if depth > limits::CLASS_DEPTH && info.is_named() {
                    let message =
                        format!("`{name}` is more than {} classes deep", limits::CLASS_DEPTH);
                    if !self.env.is_broken(class) {
                        self.env.report.error("limit", self.env.class_span(class), message);
                    }
                    self.cut_base(class);
                    depth = 1;
                }
                depth += 1;
                depths[class.index()] = depth;
                order.push(class);
            }
        }
        order
    }

    fn cut_base(&mut self, class: ClassId) {
        self.env.schema.classes[class].base = Some(ClassId::ENTITY);
        self.env.names.members[class.index()].is_broken = true;
    }

    fn classnames(&mut self) -> Classnames {
        let mut classes: Vec<_> = self.outline.classes.iter().collect();
        classes.shared_sort_by_key(|(_, class)| self.env.names.layer(class.name.span).rank);
        let mut classnames = Classnames::default();
        for &(id, class) in classes {
            let levels = self.env.names.levels_at(class.name.span);
            for spelling in &self.env.schema.classes[id].spellings {
                if spelling.as_bytes().contains(&b'*') {
                    classnames.wildcards.push((spelling.clone(), levels, id));
                } else {
                    classnames
                        .exact
                        .entry(spelling.as_bytes().into())
                        .or_default()
                        .push((levels, id));
                }
                let in_library = !self.env.names.is_level(class.name.span);
                self.env.names.is_game |= in_library && spelling.as_bytes() == b"*";
            }
        }
        classnames.wildcards.shared_sort_by_key(|wildcard| wildcard.0.as_bytes().len());
        classnames.wildcards.reverse();
        classnames
    }

    fn place_entities(&mut self) {
        let mut classnames = self.classnames();
        self.require_room_for_rows();
        let mut named = self.order_classes();
        named.retain(|&class| self.env.schema.classes[class].is_named());
        self.declare_parts(named, &mut classnames);
        let mut entities = std::mem::take(&mut self.outline.entities);
        entities.shared_sort_by_key(|(decl, _)| !self.env.names.is_level(decl.span));
        self.outline.placed.push(PlacedOutline::default());
        let mut from_maps = vec![];
        for (decl, entity) in entities {
            let in_map = self.loaded.sources.file(decl.span.file).kind == FileKind::Map;
            let (class, classname) = match &entity.class {
                None => (Some(ClassId::ENTITY), None),
                Some(written) => self.class_spelled(written, entity.has_classname, &mut classnames),
            };
            let class = class.or(in_map.then_some(ClassId::ENTITY));
            if entity.name.text == "world" {
                self.extend_world(decl, entity, class);
                self.outline.placed[0].classname = classname;
                continue;
            }
            if let Some(head) = &entity.row {
                self.place_row(
                    RowOutline { decl, entity, head, classname },
                    class,
                    &mut classnames,
                );
                continue;
            }
            let id = self.place(decl, entity, class);
            self.outline.placed[id.index()].classname = classname;
            let own = self.env.schema.placed[id].class;
            if !self.env.schema.classes[own].is_named() {
                self.declare_parts(vec![own], &mut classnames);
            }
            self.place_parts(id);
            match entity.name.text.as_str() {
                "_" => {}
                _ if in_map => from_maps.push((&entity.name, id)),
                _ => self.name_value(&entity.name, ValueName::Entity(id)),
            }
        }
        self.outline.map_identifiers = from_maps;
    }

    /// The class, and the classname unless that is only the class's name in Wire.
    pub(super) fn class_spelled(
        &mut self,
        written: &'a Quoted,
        is_quoted: bool,
        classnames: &mut Classnames,
    ) -> (Option<ClassId>, Option<&'a [u8]>) {
        let name = Name { text: Text::decode(&written.bytes).into_owned(), span: written.span };
        if !is_quoted && self.env.find_type(&name).is_some() {
            return (self.env.class_by_name(&name), None);
        }
        self.env.offer(&name, Wanted::Class);
        // A classname in quotes is the game's, whichever file declares it.
        let (names, from) = (&self.env.names, self.env.names.layer(name.span));
        let is_seen = |&class: &ClassId| {
            from.sees(&names.modules, names.layer(self.env.class_span(class)))
                && (names.modules.is_empty() || !name.text.contains('.'))
        };
        let class = classnames
            .find(&written.bytes, from.levels)
            .filter(|class| is_quoted || is_seen(class));
        let takes_any =
            |class: ClassId| self.env.schema.classes[class].spellings.contains(&"*".into());
        if class.is_none() {
            self.env.unknown_class(&name);
        } else if !self.env.names.is_game && class.is_some_and(takes_any) {
            let message = format!("there is no class `{}`", name.text);
            let hint = self.env.report.did_you_mean(&name.text, self.env.names.types.names());
            self.env
                .report
                .add(Diagnostic::warning("unknown-class", name.span, message).maybe_hint(hint));
        }
        if let Some(class) = class {
            self.env.mention(name.span, Symbol::Type(TypeName::Class(class)));
        }
        (class, Some(&written.bytes))
    }

    fn extend_world(&mut self, decl: &Decl, entity: &'a ast::Entity, base: Option<ClassId>) {
        if let Some(condition) = &entity.condition {
            let message = "`world` always exists, so it takes no `if`";
            self.env.report.error("misplaced", condition.span, message);
        }
        if let Some(row) = &entity.row {
            self.env.report.error("misplaced", row.over.span, "there is only one `world`");
        }
        match base {
            Some(ClassId::ENTITY) => {}
            Some(base) if !self.env.schema.classes[base].parts.is_empty() => {
                let message = "`world` cannot be of a class that has parts";
                self.env.report.error("misplaced", entity.name.span, message);
                self.env.names.members[ClassId::WORLD.index()].is_broken = true;
            }
            Some(_) => self.env.schema.classes[ClassId::WORLD].base = base,
            None => self.env.names.members[ClassId::WORLD.index()].is_broken = true,
        }
        let world = &mut self.env.schema.placed[PlacedId::WORLD];
        world.span = decl.span;
        world.about = about(decl, entity.name.span);
        self.outline.bodies[ClassId::WORLD.index()].extend(&entity.members);
    }

    fn place(&mut self, decl: &Decl, entity: &'a ast::Entity, base: Option<ClassId>) -> PlacedId {
        let id = PlacedId::from(self.env.schema.placed.len());
        let about = about(decl, entity.name.span);
        if entity.condition.is_some() {
            self.env.names.conditional.push(id);
        }
        let sets_key =
            |member: &Decl| matches!(member.kind, DeclKind::Set { .. } | DeclKind::Pair { .. });
        let only_sets_keys = entity.members.iter().all(sets_key);
        let class = base.filter(|_| only_sets_keys).unwrap_or_else(|| {
            let own = self.add_class(Class {
                base: base.or(Some(ClassId::ENTITY)),
                only_for: Some(id),
                about: About { span: about.span, ..Default::default() },
                ..Class::default()
            });
            self.env.names.members[own.index()].is_broken = base.is_none();
            self.outline.bodies.push(entity.members.iter().collect());
            own
        });
        self.env.schema.placed.push(Placed {
            identifier: (entity.name.text != "_").then(|| self.env.names.path_of(&entity.name)),
            class,
            is_absent: (entity.condition.as_ref())
                .is_some_and(|test| matches!(test.kind, ast::ExprKind::Bool(false))),
            span: decl.span,
            about,
            ..Placed::default()
        });
        self.outline.placed.push(PlacedOutline {
            body: entity.members.iter().collect(),
            condition: entity.condition.as_ref(),
            ..PlacedOutline::default()
        });
        id
    }
}
