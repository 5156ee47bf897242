//! What `export` needs to write parts as entities of their own. A part takes its name, its place
//! and often its keys from its owner, so they are read from a level that has been set up.

use rustc_hash::FxHashMap;

use super::export::cannot_hold;
use super::{all_decls, own_decls};
use crate::check::Checked;
use crate::check::tree::{Expr, ExprKind};
use crate::load::Loaded;
use crate::program::{KeyId, PlacedId, Program, Schema};
use crate::runtime::{Event, EventKind, World};
use crate::syntax::ast::{Decl, DeclKind};
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, Value};

pub(super) struct Parts<'a> {
    schema: &'a Schema,
    /// The level's own classes and entities, by the spans of their names.
    decls: FxHashMap<Span, &'a Decl>,
    /// The level just before its first `OnSpawn`, if it has parts or rows.
    set_up: Option<(Program, World)>,
}

impl<'a> Parts<'a> {
    pub fn new(loaded: &'a Loaded, checked: &'a Checked, errors: &mut Vec<Diagnostic>) -> Self {
        let named = all_decls(own_decls(loaded)).filter_map(|decl| match &decl.kind {
            DeclKind::Class(class) => Some((class.name.span, decl)),
            DeclKind::Entity(entity) => Some((entity.name.span, decl)),
            _ => None,
        });
        let mut parts = Self { schema: &checked.schema, decls: named.collect(), set_up: None };
        if checked.schema.placed.iter().any(|placed| checked.schema.shares_declaration(placed)) {
            parts.set_up = parts.run_set_up(loaded, checked).map_err(|it| errors.extend(it)).ok();
        }
        parts
    }

    fn run_set_up(
        &self,
        loaded: &Loaded,
        checked: &Checked,
    ) -> Result<(Program, World), Vec<Diagnostic>> {
        let involved = self
            .schema
            .placed
            .iter()
            .filter(|it| self.schema.shares_declaration(it) || !it.parts.is_empty());
        let mut errors = vec![];
        for step in involved.flat_map(|placed| placed.setup.iter().chain(&placed.condition)) {
            let at = self.schema.functions[*step].span;
            if self.schema.scope(at).is_none_or(|scope| !scope.starts_with("std."))
                && checked.bodies[step.index()].code.contains(varies)
            {
                errors.push(cannot_hold("a value that may differ from run to run", at));
            }
        }
        let (program, mut events) =
            (crate::compile::compile(self.schema.clone(), &checked.bodies)?, vec![]);
        let world = crate::save::set_up(
            &program,
            program.schema.start_level(),
            loaded.limits.clone(),
            &mut events,
        );
        for Event { kind, .. } in events {
            if let EventKind::Fault { message, chain, .. } = kind {
                let at = chain.first().map(|link| link.span).unwrap_or_default();
                errors.push(cannot_hold(format_args!("a value that faults: {message}"), at));
            }
        }
        if errors.is_empty() { Ok((program, world)) } else { Err(errors) }
    }

    /// Whether it is of none of the game's classes, and only holds parts. It leaves no entity.
    pub fn is_group(&self, class: ClassId) -> bool {
        let is_own = |class: ClassId| {
            let declared = self.schema.classes[class].about.span;
            declared.is_none_or(|at| self.decls.contains_key(&at))
        };
        !self.schema.classes[class].parts.is_empty() && self.schema.lineage(class).all(is_own)
    }

    /// What the level itself declares of an entity, from the base down.
    pub fn members(&self, placed: PlacedId) -> Vec<&'a Decl> {
        let placed = &self.schema.placed[placed];
        let classes =
            self.schema.lineage(placed.class).map(|it| self.schema.classes[it].about.span);
        let mut names = Vec::from_iter([placed.about.span].into_iter().chain(classes).flatten());
        names.dedup();
        names.iter().rev().filter_map(|at| self.decls.get(at)).flat_map(|it| it.members()).collect()
    }

    /// The declaration that gives a part its class.
    pub fn first_declaration(&self, class: ClassId) -> Option<&'a Decl> {
        let first =
            self.schema.lineage(class).filter(|&it| self.schema.part(it).is_some()).last()?;
        self.decls.get(&self.schema.classes[first].about.span?).copied()
    }

    /// `None` if the entity is left out.
    pub fn value(&self, placed: PlacedId, key: KeyId) -> Option<Value> {
        let (program, world) = self.set_up.as_ref()?;
        let entity = Some(world.placed(placed)).filter(|&entity| world.exists(entity))?;
        Some(world.key_value(program, entity, key))
    }
}

fn varies(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Intrinsic { op, .. } => op.has_effect(),
        ExprKind::Host { .. } | ExprKind::Spawn { .. } => true,
        _ => false,
    }
}
