//! Gives each class its base, and each entity its class.

use rustc_hash::FxHashMap;

use super::about;
use super::outline::{Outline, PlacedOutline};
use crate::check::Checker;
use crate::check::index::{Symbol, Wanted};
use crate::check::names::{Layer, TypeName, ValueName};
use crate::limits;
use crate::program::{About, Class, Placed, PlacedId};
use crate::syntax::ast::{self, Decl, DeclKind, Name, Quoted};
use crate::syntax::{Diagnostic, FileKind, Sources};
use crate::value::{ClassId, Text, matches_wildcard};

/// The classnames by which a map asks for classes.
#[derive(Default)]
struct Spellings {
    exact: FxHashMap<Vec<u8>, ClassId>,
    /// The one that wins comes first: the longest, and then the latest.
    wildcards: Vec<(Text, ClassId)>,
}

impl Spellings {
    fn find(&mut self, classname: &[u8]) -> Option<ClassId> {
        if let Some(&class) = self.exact.get(classname) {
            return Some(class);
        }
        let fits = |wildcard: &&(Text, _)| matches_wildcard(wildcard.0.as_bytes(), classname);
        let class = self.wildcards.iter().find(fits)?.1;
        self.exact.insert(classname.into(), class);
        Some(class)
    }
}

impl Checker<'_> {
    pub(super) fn classes(&mut self, outline: &mut Outline, sources: &Sources) {
        for &(id, class) in &outline.classes {
            let Some(base) = &class.base else { continue };
            match self.base_named(base, id) {
                Some(base) => self.schema.classes[id].base = Some(base),
                None => self.names.members[id.index()].is_broken = true,
            }
        }
        self.place_entities(outline, sources);
        outline.base_first = self.order_classes();
        for &id in &outline.base_first {
            let class = &self.schema.classes[id];
            if let Some(base) = class.base.filter(|_| class.only_for.is_some())
                && (id != ClassId::WORLD || base != ClassId::ENTITY)
            {
                self.schema.classes[id].name = self.schema.classes[base].name.clone();
            }
        }
    }

    /// `class Door: Door` extends the `Door` that it shadows.
    fn base_named(&mut self, name: &Name, subclass: ClassId) -> Option<ClassId> {
        let mut meanings = self.names.types.all(&name.text, self.names.layer(name.span));
        let nearest = (meanings.next(), meanings.next());
        drop(meanings);
        if let (Some((_, first)), Some((_, TypeName::Class(shadowed)))) = nearest
            && first == TypeName::Class(subclass)
        {
            self.mention(name.span, Symbol::Type(TypeName::Class(shadowed)));
            return Some(shadowed);
        }
        self.class_by_name(name)
    }

    /// Lists every class after its base. It cuts each ring, and each chain that is too long.
    fn order_classes(&mut self) -> Vec<ClassId> {
        const ON_PATH: usize = usize::MAX;
        let mut depths = vec![0; self.schema.classes.len()];
        depths[ClassId::ENTITY.index()] = 1;
        let mut order = vec![ClassId::ENTITY];
        for start in (0..depths.len()).map(ClassId::from) {
            let (mut path, mut class) = (vec![], start);
            while depths[class.index()] == 0 {
                depths[class.index()] = ON_PATH;
                path.push(class);
                class = self.schema.classes[class].base.unwrap_or(ClassId::ENTITY);
            }
            let mut depth = depths[class.index()];
            for class in path.into_iter().rev() {
                let info = &self.schema.classes[class];
                let name = &info.name;
                if depth == ON_PATH {
                    self.cut_base(class, "ring", format!("`{name}` inherits from itself"));
                    depth = 1;
                } else if depth > limits::CLASS_DEPTH && info.only_for.is_none() {
                    let message =
                        format!("`{name}` is more than {} classes deep", limits::CLASS_DEPTH);
                    self.cut_base(class, "limit", message);
                    depth = 1;
                }
                depth += 1;
                depths[class.index()] = depth;
                order.push(class);
            }
        }
        order
    }

    fn cut_base(&mut self, class: ClassId, code: &'static str, message: String) {
        let is_reported = code == "limit"
            && self.schema.lineage(class).any(|base| self.names.members[base.index()].is_broken);
        if !is_reported {
            self.fail(code, self.class_span(class), message);
        }
        self.schema.classes[class].base = Some(ClassId::ENTITY);
        self.names.members[class.index()].is_broken = true;
    }

    fn spellings(&mut self, outline: &Outline) -> Spellings {
        let mut classes: Vec<_> = outline.classes.iter().collect();
        classes.sort_by_key(|(_, class)| self.names.layer(class.name.span));
        let mut spellings = Spellings::default();
        for &(id, class) in classes {
            for spelling in &self.schema.classes[id].spellings {
                if spelling.as_bytes().contains(&b'*') {
                    spellings.wildcards.push((spelling.clone(), id));
                } else {
                    spellings.exact.insert(spelling.as_bytes().into(), id);
                }
                let in_library = self.names.layer(class.name.span) != Layer::LEVEL;
                self.names.is_game |= in_library && spelling.as_bytes() == b"*";
            }
        }
        spellings.wildcards.sort_by_key(|wildcard| wildcard.0.as_bytes().len());
        spellings.wildcards.reverse();
        spellings
    }

    fn place_entities(&mut self, outline: &mut Outline, sources: &Sources) {
        let mut spellings = self.spellings(outline);
        let mut entities = std::mem::take(&mut outline.entities);
        entities.sort_by_key(|(decl, _)| self.names.layer(decl.span) != Layer::LEVEL);
        outline.placed.push(PlacedOutline::default());
        let mut from_maps = vec![];
        for (decl, entity) in entities {
            let in_map = sources.file(decl.span.file).kind == FileKind::Map;
            let (class, classname) = match &entity.class {
                None => (Some(ClassId::ENTITY), None),
                Some(written) => {
                    let is_quoted = in_map || sources.text(written.span).ends_with('"');
                    self.class_spelled(written, is_quoted, &mut spellings)
                }
            };
            let class = class.or(in_map.then_some(ClassId::ENTITY));
            if entity.name.text == "world" {
                self.extend_world(decl, entity, class, outline);
                outline.placed[0].classname = classname;
                continue;
            }
            let id = self.place(decl, entity, class, outline);
            outline.placed[id.index()].classname = classname;
            match entity.name.text.as_str() {
                "_" => {}
                _ if in_map => from_maps.push((&entity.name.text, id)),
                _ => self.name_value(&entity.name, ValueName::Entity(id)),
            }
        }
        outline.map_identifiers = from_maps;
    }

    /// The class, and the classname unless that is only the class's name in Wire.
    fn class_spelled<'a>(
        &mut self,
        written: &'a Quoted,
        is_quoted: bool,
        spellings: &mut Spellings,
    ) -> (Option<ClassId>, Option<&'a [u8]>) {
        let name = Name { text: Text::decode(&written.bytes).into_owned(), span: written.span };
        if !is_quoted && self.find_type(&name).is_some() {
            return (self.class_by_name(&name), None);
        }
        self.offer(&name, Wanted::Class);
        let class = spellings.find(&written.bytes);
        let takes_any = |class: ClassId| self.schema.classes[class].spellings.contains(&"*".into());
        if class.is_none() {
            self.unknown_class(&name);
        } else if !self.names.is_game && class.is_some_and(takes_any) {
            let message = format!("there is no class `{}`", name.text);
            let hint = self.did_you_mean(&name.text, self.names.types.names());
            self.report(Diagnostic {
                hint,
                ..Diagnostic::warning("unknown-class", name.span, message)
            });
        }
        if let Some(class) = class {
            self.mention(name.span, Symbol::Type(TypeName::Class(class)));
        }
        (class, Some(&written.bytes))
    }

    fn extend_world<'a>(
        &mut self,
        decl: &Decl,
        entity: &'a ast::Entity,
        base: Option<ClassId>,
        outline: &mut Outline<'a>,
    ) {
        if let Some(condition) = &entity.condition {
            self.fail("misplaced", condition.span, "`world` always exists, so it takes no `if`");
        }
        match base {
            Some(ClassId::ENTITY) => {}
            Some(_) => self.schema.classes[ClassId::WORLD].base = base,
            None => self.names.members[ClassId::WORLD.index()].is_broken = true,
        }
        let world = &mut self.schema.placed[PlacedId::WORLD];
        (world.span, world.about) = (decl.span, about(decl, entity.name.span));
        outline.bodies[ClassId::WORLD.index()].extend(&entity.members);
    }

    fn place<'a>(
        &mut self,
        decl: &Decl,
        entity: &'a ast::Entity,
        base: Option<ClassId>,
        outline: &mut Outline<'a>,
    ) -> PlacedId {
        let id = PlacedId::from(self.schema.placed.len());
        let about = about(decl, entity.name.span);
        self.names.conditional.extend(entity.condition.as_ref().map(|_| id));
        let only_sets_keys = entity
            .members
            .iter()
            .all(|member| matches!(member.kind, DeclKind::Set { .. } | DeclKind::Pair { .. }));
        let class = base.filter(|_| only_sets_keys).unwrap_or_else(|| {
            let own = self.add_class(Class {
                base: base.or(Some(ClassId::ENTITY)),
                only_for: Some(id),
                about: About { span: about.span, ..Default::default() },
                ..Class::default()
            });
            self.names.members[own.index()].is_broken = base.is_none();
            outline.bodies.push(entity.members.iter().collect());
            own
        });
        self.schema.placed.push(Placed {
            identifier: (entity.name.text != "_").then(|| entity.name.text.clone()),
            class,
            condition: None,
            is_absent: (entity.condition.as_ref())
                .is_some_and(|test| matches!(test.kind, ast::ExprKind::Bool(false))),
            constants: vec![],
            setup: vec![],
            span: decl.span,
            about,
        });
        outline.placed.push(PlacedOutline {
            body: entity.members.iter().collect(),
            condition: entity.condition.as_ref(),
            ..PlacedOutline::default()
        });
        id
    }
}
