//! Goals and invariants. One in a class is checked again for each placed instance, which stands
//! for `self`, so the tools take it for one at the top level.

use rustc_hash::FxHashMap;

use super::{Declarer, Member, about};
use crate::check::code::{BodyChecker, Frame, Role};
use crate::check::copies::ITEM;
use crate::check::new_key;
use crate::check::tree::Expr;
use crate::program::{FnId, FnKind, KeyId, KeyRole, PlacedId, Property};
use crate::syntax::Span;
use crate::syntax::ast::{self, Decl, DeclKind, Name};
use crate::value::{ClassId, TypeId};

#[derive(Clone, Copy)]
struct Written<'a> {
    class: ClassId,
    decl: &'a Decl,
    name: &'a Name,
    condition: &'a ast::Expr,
    is_goal: bool,
}

impl<'a> Written<'a> {
    fn of(&Member { class, decl, .. }: &Member<'a>) -> Option<Self> {
        let (DeclKind::Goal { name, condition } | DeclKind::Invariant { name, condition }) =
            &decl.kind
        else {
            return None;
        };
        let is_goal = matches!(decl.kind, DeclKind::Goal { .. });
        Some(Self { class, decl, name, condition, is_goal })
    }

    fn frame(self, name: &str) -> Frame {
        let label = format!("{} {name}", if self.is_goal { "goal" } else { "invariant" });
        Frame::new(self.class, None, Role::Expression, label)
    }

    fn function(self, body: &mut BodyChecker, condition: Expr) -> FnId {
        let id = body.add_function(FnKind::Condition, vec![], TypeId::BOOL, self.decl.span);
        body.env.schema.functions[id].about = about(self.decl, self.name.span);
        body.finish_function(id, condition.returned());
        id
    }
}

impl Declarer<'_> {
    /// Those of the top level come first, and then each instance's.
    pub(super) fn properties(&mut self, members: &[Member]) {
        let mut by_class = FxHashMap::<_, Vec<_>>::default();
        for written in members.iter().filter_map(Written::of) {
            by_class.entry(written.class).or_default().push(written);
            // For a class, this finds the errors even if it has no instance.
            let name = self.env.names.path_of(written.name);
            let mut body = BodyChecker::new(self.env, written.frame(&name));
            let code = body.guard(written.condition);
            let condition = written.function(&mut body, code);
            if written.class == ClassId::WORLD {
                self.add_property(written, Property { name, condition, instance: None });
            }
        }
        for &class in by_class.keys() {
            let all = self.env.schema.lineage(class).filter_map(|class| by_class.get(&class));
            let name = |&Written { name, .. }: &Written| match class {
                ClassId::WORLD => Name { text: self.env.names.path_of(name), span: name.span },
                _ => name.clone(),
            };
            let names: Vec<_> = all.flatten().map(name).collect();
            self.require_unique(&names);
        }
        by_class.remove(&ClassId::WORLD);
        let mark = self.env.report.mark();
        for id in (0..self.env.schema.placed.len()).map(PlacedId::from) {
            let lineage = self.env.schema.lineage(self.env.schema.placed[id].class);
            let own: Vec<_> = lineage.filter_map(|class| by_class.get(&class)).collect();
            self.instance_properties(id, &Vec::from_iter(own.into_iter().rev().flatten().copied()));
        }
        self.env.report.take_since(mark);
    }

    fn add_property(&mut self, written: Written, property: Property) {
        let schema = &mut self.env.schema;
        if written.is_goal { &mut schema.goals } else { &mut schema.invariants }.push(property);
    }

    fn instance_properties(&mut self, id: PlacedId, all: &[Written]) {
        let schema = &self.env.schema;
        let Some(first) = all.first().filter(|_| !schema.placed[id].is_absent) else { return };
        let unnamed = || format!("{}#{}", schema.classes[schema.placed[id].class].name, id.0);
        let path = schema.placed_path(id).unwrap_or_else(unnamed);
        let was_placed = (schema.is_conditional(id) && all.iter().any(|it| it.is_goal))
            .then(|| self.was_placed(id, &path, first.name.span));
        for &written in all {
            let (name, at) = (format!("{path}.{}", written.name.text), written.condition.span);
            if !self.env.may_copy(at, |_| (at.end - at.start) as usize * ITEM / 4 + name.len()) {
                return;
            }
            let mut body = BodyChecker::new(self.env, written.frame(&name));
            body.frame.instance = Some(id);
            let code = body.guard(written.condition);
            let code = if written.is_goal {
                body.instance_goal(code, was_placed)
            } else {
                body.instance_invariant(code)
            };
            body.frame.class = ClassId::WORLD;
            let condition = written.function(&mut body, code);
            self.add_property(written, Property { name, condition, instance: Some(id) });
        }
    }

    /// A key of `world`, which no source can name, that tells being left out from being removed.
    fn was_placed(&mut self, id: PlacedId, path: &str, at: Span) -> KeyId {
        let name = format!("{path}#placed");
        // In a campaign it belongs to the entity's levels, since another may have the same path.
        let home = self.env.schema.campaign.as_ref().map(|_| self.env.schema.placed_at(id));
        let key = new_key(ClassId::WORLD, name.clone(), TypeId::BOOL, KeyRole::Plain, home);
        let key = self.env.add_key(key);
        let frame = Frame::new(ClassId::WORLD, None, Role::Expression, name);
        let mut body = BodyChecker::new(self.env, frame);
        body.frame.instance = Some(id);
        body.frame.class = body.env.schema.placed[id].class;
        let exists = body.instance_exists(at);
        body.frame.class = ClassId::WORLD;
        let function =
            body.add_function(FnKind::Setup(Some(key)), vec![], TypeId::VOID, home.unwrap_or(at));
        let code = body.key_of(body.world(at), key, at).assigned(exists);
        body.finish_function(function, code);
        self.outline.placed[0].computed.push((key, function));
        key
    }
}
