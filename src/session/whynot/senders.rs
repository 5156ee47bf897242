//! Who could fire an input, and with which arguments: code, a player, a wire, a fire on its way.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Explainer;
use super::graph::{Kind, Means, Requirement, Way};
use super::index::Delayed;
use super::need::{Args, Need, values};
use crate::check::tree::{Expr, ExprKind, Wire};
use crate::flow::{Effect, Site};
use crate::id::enumerate;
use crate::program::{Action, Candidate, FnId, FnKind, Handler, InputId};
use crate::runtime::{Handle, WireInfo};
use crate::session::explain::{Bound, Env, result_of};
use crate::syntax::{FileKind, Span};
use crate::value::Value;

/// With more lists of arguments than this, a handler's parameters are taken to be unknown.
const MOST_ARGUMENTS: usize = 256;

pub fn wire_of<'a>(site: &Site<'a>) -> Option<&'a Wire> {
    if let ExprKind::Wire(wire) = &site.code.kind { Some(wire) } else { None }
}

/// Those of a fire, as far as they are constants.
fn sent_by(site: &Site) -> Args {
    let ExprKind::Fire(fire) = &site.code.kind else { return vec![] };
    let constant = |arg: &Expr| arg.as_constant().filter(|value| **value != Value::None).cloned();
    fire.args.iter().map(|arg| constant(arg).map(Bound::exactly)).collect()
}

pub fn exactly(values: &[Value]) -> Args {
    values.iter().cloned().map(|value| Some(Bound::exactly(value))).collect()
}

fn agree(sent: &Args, wanted: &Args) -> bool {
    sent.iter().zip(wanted).all(|pair| match pair {
        (Some(sent), Some(wanted)) => wanted.admits(&sent.value),
        _ => true,
    })
}

pub fn may_send(site: &Site, wanted: &Args) -> bool {
    agree(&sent_by(site), wanted)
}

impl<'a> Explainer<'a, '_> {
    /// Each list of arguments that a site's handler may get, if they can matter to it.
    pub(super) fn arguments_to_try(&mut self, site: &Site<'a>, this: Handle) -> Vec<Args> {
        let function = site.handler.function;
        let FnKind::Input(input) = self.schema().functions[function].kind else {
            return vec![vec![]];
        };
        let count = self.schema().inputs[input].param_names.len();
        let is_param = |code: &Expr| matches!(code.kind, ExprKind::Local(it) if it.index() < count);
        if count == 0 || !self.level.bodies[function.index()].code.contains(is_param) {
            return vec![vec![]];
        }
        let mut all = IndexSet::<Args, FxBuildHasher>::default();
        for action in self.schema().actions(self.session.class_of(this), input) {
            match self.session.choices_of(action) {
                Some(lists) => all.extend(lists.iter().map(|list| exactly(list))),
                None => _ = all.insert(vec![]),
            }
        }
        all.extend(self.index.sites(this, Effect::Fire(input)).into_iter().map(sent_by));
        all.extend(self.pending_fires(this, input).into_iter().map(|fire| exactly(&fire.1)));
        if all.is_empty() || all.len() > MOST_ARGUMENTS {
            return vec![vec![]];
        }
        all.into_iter().collect()
    }

    fn pending_fires(&self, entity: Handle, input: InputId) -> Vec<Delayed> {
        let label = self.label(entity);
        let fires = self.index.fires.get(&input).into_iter().flat_map(|fires| fires.of(&label));
        fires.flatten().cloned().collect()
    }

    /// `ways` has those of the code.
    pub(super) fn add_other_senders(
        &mut self,
        entity: Handle,
        input: InputId,
        args: &Args,
        ways: &mut Vec<Way<'a>>,
    ) {
        let mut fires = self.pending_fires(entity, input);
        fires.retain(|fire| agree(&exactly(&fire.1), args));
        if let Some(due) = fires.iter().map(|fire| fire.0).min() {
            let (label, input) = (self.label(entity), self.session.input_name(input));
            let text = format!("{label}.{input} is on its way, and arrives at tick {due}");
            // What it would take for a library to send another is beside the point.
            ways.retain(
                |way| !matches!(way.means, Means::Site(it, _) if self.is_library(it.code.span)),
            );
            ways.insert(0, Way::other(text, Requirement::MET));
        }
        for (source, wire) in self.wires_to(entity, input) {
            let is_command = |at: Span| self.level.sources.file(at.file).kind == FileKind::Command;
            if wire.span.is_none_or(is_command) {
                let requirement = self.require_emit(source, wire.output);
                ways.push(Way::other("a wire made at run time", requirement));
            }
        }
        let (schema, vtable) =
            (self.schema(), &self.level.program.vtables[self.world.vtable(entity)]);
        let present = schema.action(vtable.class, vtable.state, input);
        // An action's guard holds back any other fire too.
        if let Some(action) = present.filter(|_| !ways.is_empty()) {
            let mut guard = self.require_guard(action, entity, args, None);
            guard.each_leaf(&mut |obstacle| obstacle.kind = Kind::Unsaid);
            for way in ways.iter_mut() {
                way.requirement = Requirement::All(vec![way.requirement.clone(), guard.clone()]);
            }
        }
        let mut players = vec![];
        for handler in schema.all_handlers(vtable.class).filter(|handler| handler.input == input) {
            players.extend(self.player_ways(handler, present, entity, args));
        }
        ways.splice(0..0, players);
    }

    /// One way for each list of arguments.
    fn player_ways(
        &mut self,
        handler: &'a Handler,
        present: Option<&Action>,
        entity: Handle,
        wanted: &Args,
    ) -> Vec<Way<'a>> {
        let Some(action) = &handler.action else { return vec![] };
        let function = &self.schema().functions[handler.function];
        let state = match function.state {
            _ if present.is_some_and(|present| std::ptr::eq(present, action)) => Requirement::MET,
            Some(state) if !self.is_in(entity, state) => {
                self.require(Kind::State, Need::Enter(entity, state))
            }
            _ => return vec![],
        };
        let name = self.session.action_name(entity, handler.input);
        let (mut tries, unknown) = (vec![], |doubt| ("(...)".into(), vec![], doubt));
        if let Some(mut lists) = self.session.choices_of(action) {
            lists.retain(|list| agree(&exactly(list), wanted));
            for list in lists.iter().take(MOST_ARGUMENTS) {
                tries.push((self.session.spell_arguments(list), exactly(list), Requirement::MET));
            }
            if tries.is_empty() {
                tries.extend(self.missing_argument(action).map(unknown));
            }
        } else {
            tries.push(unknown(Requirement::lapsing(Kind::Undecided, "its arguments".into())));
        }
        let roles = Some([Handle::NONE, self.player]);
        let is_library = self.is_library(function.span);
        let way = |(spelling, args, doubt)| {
            let guard = self.require_guard(action, entity, &args, roles);
            let means = Means::Player { command: format!("`do {name}{spelling}`"), is_library };
            Way { means, requirement: Requirement::All(vec![state.clone(), guard, doubt]) }
        };
        tries.into_iter().map(way).collect()
    }

    /// For an action that takes an entity, while there is none to give it.
    fn missing_argument(&mut self, action: &Action) -> Option<Requirement> {
        let (program, world) = (&self.level.program, self.world);
        let mut all = action.choices.iter().flatten();
        let empty = all.find(|choices| world.candidates(program, choices).is_empty())?;
        let mut needs = vec![];
        for candidate in &empty.values {
            match *candidate {
                Candidate::Value(_) => {}
                Candidate::Entity(placed) => needs.push(Need::Return(placed)),
                Candidate::Each(class) => {
                    let placed = enumerate(&program.schema.placed);
                    let gone = placed.filter(|(_, one)| program.is_subclass(one.class, class));
                    needs.extend(gone.take(MOST_ARGUMENTS).map(|(id, _)| Need::Return(id)));
                    needs.push(Need::Spawn(class));
                }
            }
        }
        Some(Requirement::Any(needs.into_iter().map(|it| self.require(Kind::State, it)).collect()))
    }

    pub(super) fn guard_of(&self, action: &Action) -> Option<(FnId, &'a Expr)> {
        let guard = action.guard?;
        Some((guard, result_of(&self.level.bodies[guard.index()])?))
    }

    fn require_guard(
        &mut self,
        action: &Action,
        entity: Handle,
        args: &Args,
        roles: Option<[Handle; 2]>,
    ) -> Requirement {
        let Some((guard, test)) = self.guard_of(action) else { return Requirement::MET };
        let mut env = Env::new(guard, entity).with_args(values(args));
        env.roles = roles;
        let truth = self.eval().truth(&env, test);
        if truth == Some(true) {
            return Requirement::MET;
        }
        let formula = self.eval().formula(&env, test, true);
        let requirement = self.requirement(&formula);
        if !requirement.is_met() {
            return requirement;
        }
        Requirement::lapsing(Kind::Undecided, self.quote(test.span))
    }

    fn wires_to(&self, entity: Handle, input: InputId) -> Vec<(Handle, WireInfo)> {
        let mut wires = self.index.wires.get(&input).cloned().unwrap_or_default();
        wires.retain(|(source, wire)| self.reaches(&wire.target, entity, *source) != Some(false));
        wires
    }

    /// For a plain `wire` statement that has run, and whose wire is still there.
    pub(super) fn through_present_wires(
        &mut self,
        site: &Site<'a>,
        need: &Need,
    ) -> Option<Requirement> {
        let (Some(_), Need::Fire(entity, input, _)) = (wire_of(site), need) else { return None };
        self.any_output(&self.wires_to(*entity, *input), site)
    }

    fn any_output(&mut self, wires: &[(Handle, WireInfo)], site: &Site) -> Option<Requirement> {
        let made = wires.iter().filter(|wire| wire.1.span == Some(site.code.span));
        let emit = |(source, wire): &(_, WireInfo)| self.require_emit(*source, wire.output);
        let outputs = Vec::from_iter(made.take(MOST_ARGUMENTS).map(emit));
        (!outputs.is_empty()).then_some(Requirement::Any(outputs))
    }

    /// For the guard and arguments of a run-time wire.
    pub(super) fn closure_trigger(&mut self, site: &Site<'a>) -> Requirement {
        let first = self.index.attachments.get(&site.handler).and_then(|sites| sites.first());
        let Some((wire_site, wire)) = first.and_then(|&first| Some((first, wire_of(first)?)))
        else {
            return self.require_event(Need::Wiring(site.handler));
        };
        let present = self.index.wires.get(&wire.input).cloned().unwrap_or_default();
        self.any_output(&present, wire_site).unwrap_or_else(|| {
            let wiring = self.require(Kind::State, Need::Wiring(site.handler));
            Requirement::All(vec![wiring, self.require_any_emit(wire_site.subjects(), wire.output)])
        })
    }
}
