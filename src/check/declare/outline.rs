//! The first look at a level: it sorts the top-level declarations, and names the types.

use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{PartOutline, Size};
use super::rows::{Lengths, RowOutline};
use super::{Declarer, Member, Written, about};
use crate::check::index::Symbol;
use crate::check::layers::Rank;
use crate::check::names::{Layer, Members, StructInfo, TypeName};
use crate::check::types::PLAIN_TYPES;
use crate::id;
use crate::load::Loaded;
use crate::program::{Class, FnId, KeyId, PlacedId};
use crate::syntax::ast::{self, Decl, DeclKind, Name};
use crate::syntax::{FileKind, SourceFile, Span};
use crate::value::{ClassId, EnumId, EnumType, StructId, StructType, Type, TypeId};

/// Keys whose first value takes code, each with the function that sets it.
pub(super) type Computed = Vec<(KeyId, FnId)>;

/// The syntax behind the ids that have been given out, for the steps that follow.
#[derive(Default)]
pub(super) struct Outline<'a> {
    /// The place of each file in the order of loading.
    pub file_order: Vec<usize>,
    pub tickrates: Vec<&'a ast::Expr>,
    pub classes: Vec<(ClassId, &'a ast::Class)>,
    pub entities: Vec<(&'a Decl, &'a ast::Entity)>,
    pub enums: FxHashMap<EnumId, (bool, &'a [ast::Variant])>,
    pub structs: FxHashMap<StructId, &'a [ast::Field]>,
    /// By id, each with the class in which it stands.
    pub consts: Vec<(ClassId, &'a Decl)>,
    pub untyped_flags: FxHashMap<KeyId, &'a ast::Expr>,
    /// In a campaign: each later declaration of a flag that carries over, and each that does not.
    pub joined_flags: Vec<(KeyId, &'a Decl)>,
    pub regional_flags: Vec<(String, &'a Name)>,
    /// By class. The body of an entity with a class of its own is here too.
    pub bodies: Vec<Vec<&'a Decl>>,
    /// Every class, each after its base.
    pub base_first: Vec<ClassId>,
    /// By entity.
    pub placed: Vec<PlacedOutline<'a>>,
    /// By the class of each part.
    pub parts: FxHashMap<ClassId, PartOutline<'a>>,
    /// By the first class of each row.
    pub rows: FxHashMap<ClassId, RowOutline<'a>>,
    pub top_level_rows: Vec<ClassId>,
    pub lengths: Lengths,
    /// The first values that read a row's variable, by the function that computes each.
    pub varying: FxHashMap<FnId, &'a ast::Expr>,
    /// Of the classes that have parts.
    pub sizes: FxHashMap<ClassId, Size>,
    /// Whether a placed entity has been refused, for the limit on entities.
    pub is_full: bool,
    /// The functions that name a part after its owner.
    pub path_names: FxHashSet<FnId>,
    /// What the declarations of each part or row set.
    pub written: FxHashMap<ClassId, Vec<Written>>,
    /// The key that each `Key` or `Flag` declares, by the span of its name.
    pub declared_keys: FxHashMap<Span, KeyId>,
    /// By class, the functions that compute first values, inherited ones included.
    pub computed: Vec<Computed>,
    /// They count only where the level and its libraries leave them free.
    pub map_identifiers: Vec<(&'a Name, PlacedId)>,
    pub class_attributes: FxHashMap<ClassId, &'a [ast::Attribute]>,
    pub key_attributes: Vec<(KeyId, &'a [ast::Attribute])>,
    /// By id, each with the class in which it stands.
    pub hosts: Vec<(ClassId, &'a Decl)>,
    /// Those whose code has yet to be checked. A `fn` or an input has its function already,
    /// since other code must be able to name it.
    pub unchecked: Vec<(Member<'a>, Option<FnId>)>,
}

#[derive(Default)]
pub(super) struct PlacedOutline<'a> {
    pub body: Vec<&'a Decl>,
    pub condition: Option<&'a ast::Expr>,
    /// The classname that it was given, if that is not its class's own.
    pub classname: Option<&'a [u8]>,
    pub computed: Computed,
}

impl<'a> Declarer<'a> {
    pub(super) fn top_level(&mut self) {
        let loaded = self.loaded;
        self.env.names.set_files(ranks(loaded), &loaded.modules);
        self.declare_levels();
        self.env.schema.scopes = loaded.sources.files().map(|(_, file)| scope(file)).collect();
        self.env.names.is_incomplete = loaded.has_gaps;
        self.outline.bodies = vec![vec![], vec![]];
        self.outline.file_order = vec![0; self.env.names.layers.len()];
        for (place, file) in loaded.files.iter().enumerate() {
            self.outline.file_order[file.id.index()] = place;
        }
        for decl in self.without_replaced() {
            match &decl.kind {
                DeclKind::UseLibrary(_) | DeclKind::UseFile(..) => {}
                DeclKind::Tickrate(rate) => self.outline.tickrates.push(rate),
                DeclKind::Entity(entity) => self.outline.entities.push((decl, entity)),
                DeclKind::Class(class) => self.outline_class(decl, class),
                DeclKind::Enum { name, is_bits, variants } => {
                    self.outline_enum(name, *is_bits, variants);
                }
                DeclKind::Struct { name, fields } => {
                    let span = Some(name.span);
                    let empty =
                        StructType { name: self.env.names.path_of(name), span, fields: vec![] };
                    let id = id::push(&mut self.env.schema.types.structs, empty);
                    self.env.names.structs.push(StructInfo::default());
                    self.name_type(name, TypeName::Struct(id));
                    for (place, field) in fields.iter().enumerate() {
                        self.env.mention_declaration(field.name.span, Symbol::Field(id, place));
                    }
                    self.outline.structs.insert(id, fields);
                }
                DeclKind::Error(name) => {
                    self.env.names.broken.extend(name.iter().map(|n| n.text.clone()))
                }
                _ => self.outline.bodies[ClassId::WORLD.index()].push(decl),
            }
        }
    }

    /// A library that builds on another may replace its declarations, for both of them.
    fn without_replaced(&self) -> Vec<&'a Decl> {
        let mut latest = FxHashMap::default();
        let newest_first = self.loaded.files.iter().flat_map(|file| &file.tree.decls).rev();
        let newest_first = newest_first.filter(|decl| self.is_wanted(decl.span));
        let mut kept: Vec<_> = newest_first
            .filter(|decl| {
                let layer = self.env.names.layer(decl.span);
                let Some(name) = replaceable_name(decl).filter(|_| !layer.is_level()) else {
                    return true;
                };
                let key = (layer.rank, std::mem::discriminant(&decl.kind), name);
                *latest.entry(key).or_insert(decl.span.file) == decl.span.file
            })
            .collect();
        kept.reverse();
        kept
    }

    fn outline_class(&mut self, decl: &'a Decl, class: &'a ast::Class) {
        let mut spellings: Vec<_> =
            class.spellings.iter().map(|s| s.bytes.clone().into()).collect();
        let name = self.env.names.path_of(&class.name);
        if spellings.is_empty() {
            spellings.push(name.as_str().into());
        }
        let id = self.add_class(Class {
            name,
            base: Some(ClassId::ENTITY),
            spellings,
            about: about(decl, class.name.span),
            ..Class::default()
        });
        self.name_type(&class.name, TypeName::Class(id));
        self.outline.classes.push((id, class));
        self.outline.class_attributes.insert(id, &decl.attributes);
        self.outline.bodies.push(class.members.iter().collect());
    }

    pub(super) fn add_class(&mut self, class: Class) -> ClassId {
        let ty = self.env.schema.types.intern(Type::Entity(self.env.schema.classes.len().into()));
        self.env.names.members.push(Members { ty, ..Members::default() });
        id::push(&mut self.env.schema.classes, class)
    }

    fn outline_enum(&mut self, name: &Name, is_bits: bool, variants: &'a [ast::Variant]) {
        let id = EnumId::from(self.env.schema.types.enums.len());
        self.env.report.unique_names(variants.iter().map(|variant| &variant.name));

        let words = variants.iter().map(|variant| variant.name.text.clone()).collect();
        let empty = EnumType {
            name: self.env.names.path_of(name),
            span: Some(name.span),
            variants: vec![],
        };
        let ty = self.add_enum(empty, is_bits, words);

        self.name_type(name, TypeName::Enum(ty));
        for (place, variant) in variants.iter().enumerate() {
            self.env.report.require_capital(&variant.name, "an enum's value");
            self.env.mention_declaration(variant.name.span, Symbol::Variant(ty, place));
        }
        self.outline.enums.insert(id, (is_bits, variants));
    }

    pub(super) fn add_enum(
        &mut self,
        info: EnumType,
        is_bits: bool,
        variants: Vec<String>,
    ) -> TypeId {
        let layer = info.span.map_or(Layer::BUILT_IN, |at| self.env.names.layer(at));
        let id = id::push(&mut self.env.schema.types.enums, info);
        let ty =
            self.env.schema.types.intern(if is_bits { Type::Bits(id) } else { Type::Enum(id) });
        for (place, word) in variants.into_iter().enumerate().rev() {
            self.env.names.variants.add(&word, layer, (ty, place));
            self.env.names.variant_places.insert((ty, word), place);
        }
        ty
    }

    fn name_type(&mut self, name: &Name, meaning: TypeName) {
        self.env.mention_declaration(name.span, Symbol::Type(meaning));
        let layer = self.env.names.layer(name.span);
        let other = match self.env.names.types.in_layer(&name.text, layer) {
            Some(other) => self.env.type_declared_at(other),
            None if is_reserved_type(&name.text) => None,
            None => return self.env.names.types.add(&name.text, layer, meaning),
        };
        self.env.report.duplicate(name, other);
    }
}

fn is_reserved_type(name: &str) -> bool {
    let plain = PLAIN_TYPES.iter().map(|plain| plain.0);
    plain.chain(["list", "map", "Entity"]).any(|reserved| reserved == name)
}

fn replaceable_name(decl: &Decl) -> Option<&str> {
    let name = match &decl.kind {
        DeclKind::Flag { name, .. }
        | DeclKind::Const { name, .. }
        | DeclKind::Enum { name, .. }
        | DeclKind::Struct { name, .. } => name,
        DeclKind::Fn(function) => &function.name,
        DeclKind::Class(class) => &class.name,
        DeclKind::Entity(entity) if entity.name.text != "_" => &entity.name,
        _ => return None,
    };
    Some(&name.text)
}

/// All the files of a library have one scope, so that a declaration may move between them.
fn scope(file: &SourceFile) -> Option<String> {
    let library = || Vec::from_iter(file.name.split('.').take(2)).join(".");
    (file.kind == FileKind::Library).then(library)
}

/// Each file's rank. A library shares one with those that it is built on.
fn ranks(loaded: &Loaded) -> Vec<Rank> {
    let is_library = |id| loaded.sources.file(id).kind == FileKind::Library;
    let libraries = || loaded.files.iter().filter(|file| is_library(file.id));
    let used = libraries().flat_map(|file| &file.tree.decls).filter_map(|decl| match &decl.kind {
        DeclKind::UseLibrary(name) => Some(name.text.as_str()),
        _ => None,
    });
    let built_on: FxHashSet<_> = used.collect();
    let mut ranks = vec![Rank::LEVEL; loaded.sources.files().count()];
    let mut rank = Rank(1);
    for file in libraries() {
        ranks[file.id.index()] = rank;
        if !built_on.contains(loaded.sources.file(file.id).name.as_str()) {
            rank.0 += 1;
        }
    }
    ranks
}
