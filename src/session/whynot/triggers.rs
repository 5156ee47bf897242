//! What it takes for a handler to begin, or to go on from a wait.

use super::Explainer;
use super::graph::{Kind, Obstacle, Requirement, Way};
use super::need::{Args, Need};
use super::site_path::{SitePath, Stage};
use crate::check::tree::{Expr, ExprKind};
use crate::flow::{Object, Site};
use crate::program::{Builtin, FnId, FnKind, InputId, OutputId};
use crate::runtime::{Handle, Pending};
use crate::session::explain::{Bound, Env, Path};
use crate::syntax::Span;
use crate::syntax::ast::BinaryOp;
use crate::value::Value;

/// How many of the entities that a reaction hears are followed.
const MOST_SOURCES: usize = 20;

impl<'a> Explainer<'a, '_> {
    /// An obstacle that is just this need.
    pub(super) fn require(&mut self, kind: Kind, need: Need) -> Requirement {
        Obstacle::new(kind, self.status_of(&need), vec![self.graph.add(need)]).into()
    }

    pub(super) fn require_event(&mut self, need: Need) -> Requirement {
        self.require(Kind::Trigger, need)
    }

    /// For code of a placed entity that is gone, or of a class that has no entity.
    pub(super) fn require_entity(&mut self, object: Object) -> Requirement {
        let code = self.index.flow.code;
        let Some(placed) = code.placed_id(object) else {
            return self.require(Kind::State, Need::Spawn(code.class_of(object)));
        };
        let needs = self.arrivals(placed).into_iter().map(|need| self.graph.add(need)).collect();
        Obstacle::new(Kind::State, self.status_of(&Need::Return(placed)), needs).into()
    }

    pub(super) fn require_start(
        &mut self,
        site: &'a Site<'a>,
        this: Handle,
        args: Args,
        path: &SitePath<'a>,
    ) -> Vec<Requirement> {
        let (id, mut parts) = (site.handler.function, vec![]);
        if let Some(level) = self.require_level(id, this) {
            return vec![level];
        }
        let function = &self.schema().functions[id];
        let is_entry = function.kind == FnKind::Reaction(OutputId::ON_ENTER);
        if let Some(state) = function.state.filter(|&state| !is_entry && !self.is_in(this, state)) {
            parts.push(self.require(Kind::State, Need::Enter(this, state)));
        }
        match function.kind {
            FnKind::Input(input) => {
                parts.extend(self.overridden(id, this, input));
                parts.push(self.require_event(Need::Fire(this, input, args)));
            }
            FnKind::Reaction(OutputId::ON_ENTER) => {
                parts.extend(
                    function.state.map(|state| self.require_event(Need::Enter(this, state))),
                );
            }
            FnKind::Reaction(OutputId::ON_EXIT) => {
                let kind = if parts.is_empty() { Kind::Trigger } else { Kind::Unsaid };
                parts.extend(function.state.map(|it| self.require(kind, Need::Leave(this, it))));
            }
            FnKind::Reaction(OutputId::ON_TICK) | FnKind::Every => {
                parts.extend(self.require_unpaused(this))
            }
            FnKind::Reaction(output) => {
                parts.push(match self.index.attachments.get(&site.handler).cloned() {
                    Some(listeners) if !listeners.iter().any(|site| listens_to_itself(site)) => {
                        let sources: Vec<_> =
                            listeners.iter().flat_map(|site| site.subjects()).copied().collect();
                        self.require_any_emit(&sources, output)
                    }
                    _ => self.require_emit(this, output),
                })
            }
            FnKind::When if parts.is_empty() => parts.extend(self.require_rearm(path)),
            FnKind::Plain => parts.push(self.require_event(Need::Call(this, id))),
            FnKind::Wire => parts.push(self.closure_trigger(site)),
            FnKind::When | FnKind::Setup(_) | FnKind::Condition | FnKind::Command => {}
        }
        parts
    }

    /// The present state may take an input away from a handler that is written outside it.
    fn overridden(&mut self, function: FnId, this: Handle, input: InputId) -> Option<Requirement> {
        let (schema, vtable) =
            (self.schema(), &self.level.program.vtables[self.world.vtable(this)]);
        let handlers: Vec<_> = schema
            .handlers(vtable.class, vtable.state, input)
            .map(|handler| handler.function)
            .collect();
        let (&winner, others) = handlers.split_first()?;
        let state = schema.functions[winner].state.filter(|_| others.contains(&function))?;
        Some(self.require(Kind::State, Need::Leave(this, state)))
    }

    /// A `when` whose condition holds has had its turn, until that has been false.
    fn require_rearm(&mut self, path: &SitePath<'a>) -> Option<Requirement> {
        let Some(Stage::Guard(test, formula)) = path.stages.first() else { return None };
        if formula.is_met() != Some(true) {
            return None;
        }
        let opposite = self.eval().formula(&path.start, test, false);
        let mut requirement = self.requirement(&opposite);
        let claim = format!("{} is still true", self.quote(test.span));
        requirement.each_leaf(&mut |obstacle| obstacle.claim.clone_from(&claim));
        Some(requirement)
    }

    fn require_unpaused(&mut self, this: Handle) -> Option<Requirement> {
        let need =
            Need::Write(this, Builtin::Paused.key(), Some(Bound::exactly(Value::Bool(false))));
        self.world.has_paused(this).then(|| self.require(Kind::State, need))
    }

    pub(super) fn require_any_emit(&mut self, sources: &[Object], output: OutputId) -> Requirement {
        let mut ways = vec![];
        for &source in sources.iter().take(MOST_SOURCES) {
            let entities: Vec<_> =
                self.index.instances(source).iter().copied().take(MOST_SOURCES).collect();
            if entities.is_empty() {
                ways.push(self.require_entity(source));
            }
            ways.extend(entities.into_iter().map(|entity| self.require_emit(entity, output)));
        }
        if ways.is_empty() {
            return Requirement::blocked(Kind::Trigger, "it listens to no entity".into());
        }
        Requirement::Any(ways)
    }

    pub(super) fn require_emit(&mut self, entity: Handle, output: OutputId) -> Requirement {
        match output {
            OutputId::ON_REMOVE => self.require_event(Need::Removal(entity)),
            OutputId::ON_TICK => self.require_unpaused(entity).unwrap_or(Requirement::MET),
            OutputId::ON_SPAWN if self.world.placed_id(entity).is_none() => {
                self.require_event(Need::Spawn(self.session.class_of(entity)))
            }
            OutputId::ON_SPAWN => {
                let claim = format!("{} starts only once", self.label(entity));
                Requirement::blocked(Kind::Setting, claim)
            }
            _ => self.require_event(Need::Emit(entity, output)),
        }
    }

    /// The game moves things, so any overlap may come.
    pub(super) fn overlap_way(&mut self, entity: Handle) -> Way<'a> {
        let (label, origin) = (self.label(entity), self.world.origin(entity));
        let text = format!("it takes a trigger and a shape that overlap; {label} is at {origin}");
        let shape = Builtin::Shape.key();
        let requirement = match self.session.key_value(entity, shape) {
            Value::None => {
                let bound = Bound { op: BinaryOp::NotEqual, value: Value::None };
                self.require(Kind::State, Need::Write(entity, shape, Some(bound)))
            }
            _ => Requirement::MET,
        };
        Way::other(text, requirement)
    }

    /// If the handler stands at a wait on its way to the site: what that requires, and the next stage.
    pub(super) fn require_resume(
        &mut self,
        site: &Site<'a>,
        this: Handle,
        path: &SitePath<'a>,
    ) -> Option<(Requirement, usize)> {
        let waits = self.index.waits.get(&this)?;
        let at = |pending: &Pending| self.level.program.site(pending.pc?);
        let wait_in = |function, span: Span| {
            let is_there = |pending: &&Pending| {
                at(pending).is_some_and(|at| at.function == function && span.contains(at.span))
            };
            waits.iter().find(is_there)
        };
        let before = path.stages.iter().enumerate().rev().find_map(|(index, stage)| match stage {
            Stage::Wait(function, statement) => {
                Some((wait_in(*function, statement.span)?, index + 1))
            }
            Stage::Guard(..) => None,
        });
        // In a loop, a later wait leads back to it.
        let later =
            || Some((wait_in(site.handler.function, path.outermost_loop?)?, path.stages.len()));
        let (pending, mut next) = before.or_else(later)?;
        let (pending, at) = (pending.clone(), at(pending)?);
        let body = &self.level.bodies[at.function.index()];
        let is_it =
            |code: &Expr| code.span == at.span && matches!(code.kind, ExprKind::WaitUntil { .. });
        let due = pending.left.map(|left| self.world.now().saturating_add(left));
        if let Some(paused) = self.require_unpaused(this) {
            let claim =
                format!("waits at {}, and {} is paused", self.quote(at.span), self.label(this));
            return Some((as_wait(paused, &claim, false), next));
        }

        let Some(ExprKind::WaitUntil { condition, .. }) =
            Path::to(&body.code, &is_it).map(|path| &path.end.kind)
        else {
            let claim = format!("waits until tick {}", due?);
            return Some((Requirement::lapsing(Kind::Wait, claim), next));
        };
        if matches!(path.stages.get(next), Some(Stage::Guard(test, _)) if std::ptr::eq(*test, &**condition))
        {
            next += 1;
        }
        let limit = due.map_or(String::new(), |due| format!(", or until tick {due}"));
        let claim = format!("waits until {}{limit}", self.quote(condition.span));
        let env = Env::new(at.function, this).with_named(body, &pending.locals);
        let formula = self.eval().formula(&env, condition, true);
        let requirement = self.requirement(&formula);
        if requirement.is_met() {
            return Some((Requirement::lapsing(Kind::Wait, claim), next));
        }
        Some((as_wait(requirement, &claim, due.is_some()), next))
    }
}

fn listens_to_itself(site: &Site) -> bool {
    matches!(&site.code.kind, ExprKind::Listen { source, .. } if matches!(source.kind, ExprKind::This))
}

fn as_wait(mut requirement: Requirement, claim: &str, has_limit: bool) -> Requirement {
    requirement.each_leaf(&mut |obstacle| {
        obstacle.kind = Kind::Wait;
        obstacle.claim = claim.into();
        obstacle.may_lapse |= has_limit;
    });
    requirement
}
