//! The sites that could meet a need, and what each requires once its handler has begun.

use std::cmp::Ordering;

use tickwire_vm::sort::SharedSort;

use super::Explainer;
use super::graph::{Kind, Means, Requirement, Way};
use super::need::{Args, Need, short, values};
use super::senders::wire_of;
use super::site_path::{SitePath, Stage};
use crate::check::tree::{Expr, ExprKind};
use crate::flow::{Effect, Site};
use crate::program::{FnId, FnKind, KeyId, OutputId, StateId};
use crate::runtime::Handle;
use crate::session::explain::{Bound, Env, Fact, compare, written_place};
use crate::session::subject::handle;
use crate::session::trace::Arguments;
use crate::syntax::ast::BinaryOp;
use crate::syntax::{Span, deeper};
use crate::value::Value;

/// How many pairs of a site and an entity are tried for one need.
const MOST_RUNS: usize = 200;
const OVERLAPS: [OutputId; 3] =
    [OutputId::ON_TRIGGER_ENTER, OutputId::ON_TRIGGER_STAY, OutputId::ON_TRIGGER_EXIT];

impl<'a> Explainer<'a, '_> {
    pub(super) fn ways(&mut self, need: &Need) -> Vec<Way<'a>> {
        let mut runs = vec![];
        let sites = self.sites_for(need);
        for site in sites.into_iter().filter(|site| self.can_serve(site, need)) {
            let instances = self.index.instances(site.handler.this);
            let own = need.entity().filter(|entity| instances.binary_search(entity).is_ok());
            match own {
                Some(own) if site.calls.is_empty() && is_aimed_at_self(site.code) => {
                    runs.push((site, Some(own)))
                }
                _ if instances.is_empty() => runs.push((site, None)),
                _ => runs.extend(instances.iter().take(MOST_RUNS).map(|&this| (site, Some(this)))),
            }
            if runs.len() > MOST_RUNS {
                break;
            }
        }
        let mut ways = vec![];
        for &(site, this) in runs.iter().take(MOST_RUNS) {
            let requirement = match this {
                Some(this) => self.require_site(site, this, need),
                None => Some(self.require_entity(site.handler.this)),
            };
            if let Some(requirement) = requirement {
                ways.push(Way { means: Means::Site(site, this), requirement });
            }
        }
        if runs.len() > MOST_RUNS {
            ways.push(Way::other("... and more", Requirement::MET));
        }
        match *need {
            Need::Fire(entity, input, ref args) => {
                self.add_other_senders(entity, input, args, &mut ways)
            }
            Need::Emit(entity, output) if OVERLAPS.contains(&output) => {
                ways.push(self.overlap_way(entity))
            }
            _ => {}
        }
        ways
    }

    fn sites_for(&mut self, need: &Need) -> Vec<&'a Site<'a>> {
        let schema = self.schema();
        match *need {
            Need::Fire(entity, input, ref args) => {
                let mut sites = self.index.sites(entity, Effect::Fire(input));
                sites.retain(|site| super::senders::may_send(site, args));
                sites
            }
            Need::Emit(entity, output) => self.index.sites(entity, Effect::Emit(output)),
            Need::Write(entity, key, _) => {
                let mut sites = self.index.sites(entity, Effect::Write(schema.keys[key].home));
                // The rest are the first values of other entities, which a `spawn` gives.
                sites.retain(|site| {
                    matches!(site.code.kind, ExprKind::Assign { .. } | ExprKind::Intrinsic { .. })
                });
                sites
            }
            Need::Enter(entity, state) => self.gotos(entity, |from, to| {
                let is_inside = |end| schema.enclosing(end).any(|outer| outer == state);
                is_inside(Some(to.1)) && !(is_inside(from) && is_inside(schema.states[to.0].parent))
            }),
            Need::Leave(entity, state) => self.gotos(entity, |from, to| {
                let holds =
                    |outer, inner| schema.enclosing(Some(inner)).any(|found| found == outer);
                !holds(state, to.1)
                    && from.is_none_or(|from| holds(state, from) || holds(from, state))
            }),
            Need::Call(entity, function) => self.index.sites(entity, Effect::Call(function)),
            Need::Removal(entity) => self.index.sites(entity, Effect::Remove),
            Need::Spawn(class) => {
                let code = self.index.flow.code;
                let fits =
                    |site: &&Site| site.subjects().iter().any(|&object| code.is_a(object, class));
                self.index.spawns.iter().copied().filter(fits).collect()
            }
            Need::Wiring(run) => self.index.attachments.get(&run).cloned().unwrap_or_default(),
            Need::Return(_) => vec![],
        }
    }

    /// `fits` gets the state that a `goto` is written in, the one that it names, and where that ends.
    fn gotos(
        &mut self,
        entity: Handle,
        fits: impl Fn(Option<StateId>, (StateId, StateId)) -> bool,
    ) -> Vec<&'a Site<'a>> {
        let (program, mut found) = (&self.level.program, vec![]);
        let root = program.vtables[self.world.vtable(entity)].root;
        for (effect, sites) in self.index.sites_on(entity).iter() {
            let Effect::Goto(to) = *effect else { continue };
            let leaf = self.world.destination(program, entity, program.state_vtable(root, to));
            let leaf = program.vtables[leaf].state.unwrap_or(to);
            let from = |site: &Site| program.schema.functions[site.run.function].state;
            found.extend(sites.iter().filter(|site| fits(from(site), (to, leaf))));
        }
        found.shared_sort_by_key(|site: &&Site| (site.code.span, site.handler));
        found
    }

    /// What it takes for an entity's handler to come to a site and meet the need there. `None` if
    /// it would do something else.
    fn require_site(
        &mut self,
        site: &'a Site<'a>,
        this: Handle,
        need: &Need,
    ) -> Option<Requirement> {
        if let Some(wired) = self.through_present_wires(site, need) {
            return Some(wired);
        }
        let attempts = self.arguments_to_try(site, this).into_iter();
        let mut attempts: Vec<_> =
            attempts.filter_map(|args| self.attempt(site, this, need, args)).collect();
        if attempts.len() > 1 { Some(Requirement::any(attempts)) } else { attempts.pop() }
    }

    fn attempt(
        &mut self,
        site: &'a Site<'a>,
        this: Handle,
        need: &Need,
        args: Args,
    ) -> Option<Requirement> {
        let env = Env::new(site.handler.function, this).with_args(values(&args));
        let path = SitePath::to(&mut self.eval(), env, site, need.entity())?;
        let mut last = vec![self.require_target(site, &path, need)?];
        if let Need::Write(entity, key, Some(bound)) = need {
            last.push(self.require_write(site.code, &path, (*entity, *key), bound)?);
        }
        last.extend(self.output_of_wire(site));
        let fire = self.fire_with(site, this, &args);
        let (mut parts, stages) = match self.require_resume(site, this, &path) {
            Some((wait, next)) => (vec![wait], &path.stages[next..]),
            None => (self.require_start(site, this, args, &path), &path.stages[..]),
        };
        let action_guard = self.action_guard(site.handler.function, this);
        for stage in stages {
            if let Stage::Guard(test, formula) = stage {
                let guard = self.requirement(formula);
                // The fire's own need tells of an action's guard.
                if Some(test.span) != action_guard || fire.is_some() && guard.is_ruled_out() {
                    parts.push(guard);
                }
            }
        }
        parts.extend(last);
        let mut requirement = Requirement::All(parts);
        requirement.each_leaf(&mut |obstacle| {
            if obstacle.kind == Kind::Setting && obstacle.facts.is_empty() {
                obstacle.facts.extend(fire.clone());
            }
        });
        Some(requirement)
    }

    /// "for lamp.Use(Off)", which is all that there is to say of a guard on an argument.
    fn fire_with(&self, site: &Site, this: Handle, args: &Args) -> Option<String> {
        let FnKind::Input(input) = self.schema().functions[site.handler.function].kind else {
            return None;
        };
        let args: Vec<_> = values(args).collect::<Option<_>>().filter(|_| !args.is_empty())?;
        let (label, input) = (self.label(this), self.session.input_name(input));
        Some(format!("for {label}.{input}{}", Arguments(&args)))
    }

    /// What it takes for a site to act on the right entity.
    fn require_target(
        &mut self,
        site: &'a Site<'a>,
        path: &SitePath<'a>,
        need: &Need,
    ) -> Option<Requirement> {
        let (env, Some(entity)) = (&path.env, need.entity()) else {
            return Some(Requirement::MET);
        };
        if is_aimed_at_self(site.code) {
            return (env.this == entity).then_some(Requirement::MET);
        }
        let Some(aim) = aim_of(site.code) else { return Some(Requirement::MET) };
        let is_stale = path.is_stale(&mut self.eval(), env, aim);
        let value = self.eval().value(env, aim).filter(|_| !is_stale);
        match value.as_ref().and_then(|value| self.reaches(value, entity, env.this)) {
            Some(true) => Some(Requirement::MET),
            // A library can aim at whatever it is handed, which is no reason to think that it will.
            None if site.is_wild() && self.is_library(aim.span) => {
                let claim =
                    format!("{} would have to be {}", self.quote(aim.span), self.label(entity));
                Some(Requirement::blocked(Kind::Setting, claim))
            }
            None => Some(Requirement::MET),
            Some(false) => {
                let mut requirement = self.require_other_value(env, aim, &value?, None)?;
                if self.is_library(aim.span) {
                    requirement.each_leaf(&mut |obstacle| obstacle.kind = Kind::Setting);
                }
                Some(requirement)
            }
        }
    }

    /// `None` for a name such as `"!activator"`.
    pub(super) fn reaches(&self, aim: &Value, entity: Handle, this: Handle) -> Option<bool> {
        match aim {
            Value::Entity(other) => Some(handle(other) == entity),
            Value::Target(name) if name.as_bytes() == b"!self" => Some(this == entity),
            Value::Target(name) if name.as_bytes().starts_with(b"!") => None,
            Value::Target(name) => Some(self.session.bears(entity, name)),
            _ => Some(false),
        }
    }

    /// What it takes for some code to give another value than it would now. `None` if it cannot.
    fn require_other_value(
        &mut self,
        env: &Env<'a>,
        code: &'a Expr,
        value: &Value,
        bound: Option<&Bound>,
    ) -> Option<Requirement> {
        let copied = self.eval().key(env, code).map(|(entity, key)| Fact::Key(entity, key));
        let demand = |fact| (fact, bound.filter(|_| Some(fact) == copied).cloned());
        let demands: Vec<_> = self.eval().facts(env, code).into_iter().map(demand).collect();
        let claim = format!("{} would be {}", self.quote(code.span), short(value));
        let obstacle = self.obstacle(claim, &demands, None);
        (obstacle.kind != Kind::Setting).then(|| obstacle.into())
    }

    /// What it takes for a write to bring a key within a bound, or nearer to it.
    fn require_write(
        &mut self,
        code: &'a Expr,
        path: &SitePath<'a>,
        (entity, key): (Handle, KeyId),
        bound: &Bound,
    ) -> Option<Requirement> {
        let ExprKind::Assign { place, op, value, .. } = &code.kind else {
            return Some(Requirement::MET);
        };
        let env = &path.env;
        if !std::ptr::eq(place.root(), &**place) || path.is_stale(&mut self.eval(), env, value) {
            return Some(Requirement::MET);
        }
        if let (None, BinaryOp::Equal, Value::Bool(wanted)) = (op, bound.op, &bound.value) {
            let formula = path.formula(&mut self.eval(), value, *wanted);
            let requirement = self.requirement(&formula);
            return (!requirement.is_ruled_out()).then_some(requirement);
        }
        let Some(operand) = self.eval().value(env, value) else {
            return (op.is_some() || may_give(value, bound)).then_some(Requirement::MET);
        };
        let is_help = match op {
            None if bound.admits(&operand) => true,
            None => return self.require_other_value(env, value, &operand, Some(bound)),
            Some(op @ (BinaryOp::Add | BinaryOp::Sub)) if value.as_constant().is_some() => {
                let zero =
                    if let Value::Float(_) = operand { Value::Float(0.0) } else { Value::Int(0) };
                let sign = compare(&operand, &zero);
                let sign = if *op == BinaryOp::Sub { sign.map(Ordering::reverse) } else { sign };
                let wanted = bound.direction_from(&self.session.key_value(entity, key));
                sign.is_none() || wanted.is_none() || sign == wanted
            }
            Some(_) => true,
        };
        is_help.then_some(Requirement::MET)
    }

    /// A plain run-time wire fires only when its source emits.
    fn output_of_wire(&mut self, site: &'a Site<'a>) -> Option<Requirement> {
        let wire = wire_of(site).filter(|wire| wire.closure.is_none())?;
        let is_wire_site = |other: &&Site| {
            std::ptr::eq(other.code, site.code) && matches!(other.effect, Effect::Wire(_))
        };
        let wire_site = self.index.flow.sites_of(site.handler).iter().find(is_wire_site)?;
        Some(self.require_any_emit(wire_site.subjects(), wire.output))
    }

    /// The span of the guard, if the function is an action of this level that has one.
    fn action_guard(&self, function: FnId, this: Handle) -> Option<Span> {
        let mut handlers = self.session.handlers(self.session.class_of(this));
        let handler = handlers.find(|handler| handler.function == function)?;
        Some(self.guard_of(handler.action.as_ref()?)?.1.span)
    }
}

/// False only for a choice among constants, none of which will do.
fn may_give(value: &Expr, bound: &Bound) -> bool {
    let may_give = |part| deeper(|| may_give(part, bound));
    match &value.kind {
        ExprKind::Const(constant) => *constant == Value::None || bound.admits(constant),
        ExprKind::Block(all) => all.last().is_none_or(may_give),
        ExprKind::If { branches, otherwise } => {
            branches.iter().map(|branch| &branch.1).chain(otherwise.as_deref()).any(may_give)
        }
        _ => true,
    }
}

/// The entity or name on which some code acts.
fn aim_of(code: &Expr) -> Option<&Expr> {
    match (&code.kind, written_place(code).map(|place| &place.kind)) {
        (_, Some(ExprKind::Key { entity, .. })) => Some(entity),
        (ExprKind::Fire(fire), _) => Some(&fire.target),
        (ExprKind::Wire(wire), _) => Some(&wire.target),
        (ExprKind::Emit { source: aim, .. } | ExprKind::Remove(aim), _) => Some(aim),
        _ => None,
    }
}

fn is_aimed_at_self(code: &Expr) -> bool {
    matches!(code.kind, ExprKind::Goto(_))
        || aim_of(code).is_some_and(|aim| matches!(aim.kind, ExprKind::This))
}
