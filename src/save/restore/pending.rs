//! Waiting handlers, `every`s, `when`s and delayed fires.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Restorer, Result, check_limit, damaged, require};
use crate::check::Subject;
use crate::program::{FnId, FnKind, Op, OutputId, Pc, Reaction};
use crate::runtime::{Handle, Message, NameId, Receiver, TimerKind, TimerState};
use crate::save::code::SiteKind;
use crate::save::format::{self, Code, Site, Work};
use crate::save::labels::name_in;
use crate::value::ClassId;

/// A timer that has yet to be added.
#[derive(Default)]
struct Timer {
    state: TimerState<'static>,
    slots: Vec<u64>,
    callers: Vec<(Pc, u32)>,
}

impl<'a> Restorer<'a> {
    pub(super) fn all_pending(&mut self) -> Result {
        let (save, limits) = (self.save, self.world.limits());
        let serials = save.pending.iter().map(|pending| pending.serial);
        let serials = [0].into_iter().chain(serials).chain([save.next_serial]);
        require(serials.is_sorted_by(|a, b| a < b), "its serial numbers are out of order")?;
        let fires =
            save.pending.iter().filter(|pending| matches!(pending.what, Work::Fire(_))).count();
        check_limit(fires, limits.pending_fires, "delayed fires")?;
        check_limit(save.pending.len() - fires, limits.waiting_handlers, "waiting handlers")?;

        self.note_waits()?;
        let mut repeats = self.match_repeats()?;
        for pending in &save.pending {
            require(pending.left.is_none_or(|left| left > 0), "something is due in the past")?;
            let owner = pending.owner.map(|owner| self.existing(owner)).transpose()?;
            let timer = match (&pending.what, owner) {
                (Work::Fire(fire), _) => self.fire(owner.flatten().unwrap_or_default(), fire)?,
                (_, None) => return Err(damaged("a handler has no owner")),
                (_, Some(None)) => None,
                (Work::Wait(handler), Some(Some(owner))) => self.handler(owner, handler)?,
                (work, Some(Some(owner))) => {
                    repeats.remove(&pending.serial).and_then(|code| self.repeat(owner, code, work))
                }
            };
            let Some(Timer { state, slots, callers }) = timer else { continue };
            let has_right_time = match state.kind {
                TimerKind::Until => true,
                TimerKind::When => pending.left.is_none(),
                TimerKind::Wait | TimerKind::Every | TimerKind::Fire => pending.left.is_some(),
            };
            require(has_right_time, "something has the wrong time")?;
            let (serial, left) = (pending.serial, pending.left.map(|left| self.ticks(left)));
            let (owner, slots, callers) = (owner.flatten().unwrap_or_default(), &slots, &callers);
            self.build().add_timer(&TimerState { serial, owner, left, slots, callers, ..state });
        }
        if self.is_edited {
            self.start_new_timeouts();
        }
        Ok(())
    }

    /// An entity would never leave a state to which the edit has given a time.
    fn start_new_timeouts(&mut self) {
        let program = self.program;
        let mut by_class = FxHashMap::<_, Vec<_>>::default();
        for entity in self.world.handles() {
            let class = self.world.class_of(program, entity);
            let all = || program.schema.timeouts(class).map(|timeout| timeout.function).collect();
            for &function in by_class.entry(class).or_insert_with(all).iter() {
                if self.is_active(entity, function) && self.plan.waiting.insert((entity, function))
                {
                    self.plan.restarts.push((entity, function));
                }
            }
        }
    }

    /// Whether the entity is in the state in which a function is written, and no timeout has taken
    /// its place.
    fn is_active(&self, owner: Handle, function: FnId) -> bool {
        let state = self.program.schema.functions[function].state;
        let (schema, vtable) = (&self.program.schema, self.world.vtable(owner));
        let is_it = |reaction: &Reaction| reaction.function == function;
        let declared = &schema.classes[schema.functions[function].class].timeouts;
        let is_overridden = declared.iter().any(|&id| is_it(&schema.reactions[id]))
            && !schema.timeouts(self.program.vtables[vtable].class).any(is_it);
        !is_overridden && state.is_none_or(|state| self.program.is_in_state(vtable, state))
    }

    /// Notes which handlers go on waiting. A wait that a library has moved into a state takes its
    /// entity there.
    fn note_waits(&mut self) -> Result {
        let program = self.program;
        for pending in &self.save.pending {
            let Some(&owner) = pending.owner.and_then(|id| self.handles.get(&id)) else { continue };
            let Work::Wait(handler) = &pending.what else { continue };
            let Some(frame) = handler.frames.first() else { continue };
            let (code, vtable) =
                (self.code(frame.at.0)?, &program.vtables[self.world.vtable(owner)]);
            let mut function = self.index.find(code, Some(vtable.class));
            if let Some(site) = self.index.resumed(code, vtable.class, frame.at.1) {
                let moved = *function.insert(program.sites[site as usize - 1].function);
                if let Some(state) = program.schema.functions[moved].state
                    && !self.is_active(owner, moved)
                {
                    self.build().set_vtable(owner, program.state_vtable(vtable.root, state));
                }
            }
            if let Some(function) = function {
                self.plan.waiting.insert((owner, function));
            }
        }
        Ok(())
    }

    fn handler(&mut self, owner: Handle, saved: &'a format::Handler) -> Result<Option<Timer>> {
        let outermost = saved.frames.first().ok_or_else(|| damaged("a handler has no frame"))?;
        check_limit(saved.frames.len(), self.world.limits().call_depth, "calls")?;
        let roles = (self.handle(saved.caller)?, self.handle(saved.activator)?);
        let mut timer = Timer::default();
        timer.state.roles = roles;
        for (index, frame) in saved.frames.iter().enumerate() {
            let is_last = index + 1 == saved.frames.len();
            if self.add_frame(owner, roles, frame, is_last, &mut timer)?.is_none() {
                let restarts = self.restart(owner, self.code(outermost.at.0)?);
                let outcome = if restarts { "it starts again" } else { "its wait is dropped" };
                self.drop_changed(owner, self.code(frame.at.0)?, outcome);
                return Ok(None);
            }
        }
        Ok(Some(timer))
    }

    /// `None` if its code has changed, or what its locals are.
    fn add_frame(
        &mut self,
        owner: Handle,
        (caller, activator): (Handle, Handle),
        frame: &'a format::Frame,
        is_last: bool,
        timer: &mut Timer,
    ) -> Result<Option<()>> {
        let (code, class) = (self.code(frame.at.0)?, self.world.class_of(self.program, owner));
        let kind = if is_last { SiteKind::Wait } else { SiteKind::Super };
        let site = self.index.find_site(code, class, kind, frame.at.1);
        let is_active =
            |&site: &Pc| self.is_active(owner, self.program.sites[site as usize - 1].function);
        let Some(next) = site.filter(is_active) else { return Ok(None) };
        let Some(slots) = self.registers(next - 1, &frame.locals, 0)? else { return Ok(None) };
        if !self.class_tests_hold(next - 1, [owner, caller, activator], &slots) {
            return Ok(None);
        }
        timer.slots.extend(slots);
        if !is_last {
            timer.callers.push((next, timer.slots.len() as u32));
        }
        timer.state.pc = next;
        let is_timed = matches!(self.program.code[next as usize - 1], Op::Wait { .. });
        timer.state.kind = if is_timed { TimerKind::Wait } else { TimerKind::Until };
        Ok(Some(()))
    }

    /// After `if other is Door { wait 1s`, the code reads `other` as a door without looking.
    fn class_tests_hold(
        &self,
        pc: Pc,
        [this, caller, activator]: [Handle; 3],
        slots: &[u64],
    ) -> bool {
        let known = self.level.names.known_at_waits.get(&self.program.sites[pc as usize].span);
        known.into_iter().flatten().all(|(subject, class)| {
            let entity = match subject {
                Subject::This => this,
                Subject::Caller => caller,
                Subject::Activator => activator,
                Subject::Placed(placed) => self.world.placed(*placed),
                Subject::Local { name, shadowed } => {
                    let mut named = self.program.held_at(pc).filter(|held| held.name == *name);
                    let slot = named.nth(*shadowed).map(|held| slots[usize::from(held.register)]);
                    Handle(slot.unwrap_or_default())
                }
            };
            self.could_be(entity, *class)
        })
    }

    /// Plans to run the `OnEnter` that has taken the place of one, and says whether there is one.
    fn restart(&mut self, owner: Handle, old: &Code) -> bool {
        let (program, vtable) = (self.program, self.world.vtable(owner));
        let entries = program
            .enclosing_vtables(vtable)
            .flat_map(|vtable| program.reactions(vtable, OutputId::ON_ENTER));
        let functions = entries.filter_map(|&pc| Some(program.site(pc)?.function));
        let is_successor = |&function: &FnId| {
            program.schema.functions[function].kind == FnKind::Reaction(OutputId::ON_ENTER)
                && program.schema.function_path(function) == old.name
        };
        let is_free = |&function: &FnId| !self.plan.waiting.contains(&(owner, function));
        let free: Vec<FnId> = functions.filter(is_successor).filter(is_free).collect();
        let found = free.iter().find(|&&function| self.index.can_wait(function)).or(free.first());
        let Some(&function) = found else { return false };
        self.plan.waiting.insert((owner, function));
        self.plan.restarts.push((owner, function));
        true
    }

    /// Gives each saved `every` and `when` its function, by serial number, and plans to start the
    /// functions that are left. One whose body alone has changed keeps its time or its last value.
    fn match_repeats(&mut self) -> Result<FxHashMap<u64, FnId>> {
        let (mut found, mut taken) = (FxHashMap::default(), FxHashSet::default());
        let mut edited: FxHashMap<_, VecDeque<u64>> = FxHashMap::default();
        let identity =
            |owner, code: &Code| (owner, name_in(&code.name).to_owned(), code.head.clone());
        for pending in &self.save.pending {
            let Some(&owner) = pending.owner.and_then(|id| self.handles.get(&id)) else { continue };
            let (code, kind) = match &pending.what {
                Work::Every { code } => (self.code(*code)?, FnKind::Every),
                Work::When { code, .. } => (self.code(*code)?, FnKind::When),
                Work::Wait(_) | Work::Fire(_) => continue,
            };
            let function = self.find_for(owner, code).filter(|&id| self.is_active(owner, id));
            match function.filter(|&id| self.program.schema.functions[id].kind == kind) {
                Some(function) if taken.insert((owner, function)) => {
                    found.insert(pending.serial, function);
                }
                _ => edited.entry(identity(owner, code)).or_default().push_back(pending.serial),
            }
        }
        require(
            self.is_edited || edited.is_empty(),
            "it has an `every` or a `when` that the level lacks",
        )?;
        let mut codes: FxHashMap<FnId, Option<Code>> = FxHashMap::default();
        let all = if self.is_edited { self.active_repeats() } else { vec![] };
        for (owner, function) in all.into_iter().filter(|repeat| !taken.contains(repeat)) {
            let code = codes.entry(function).or_insert_with(|| self.index.describe(function));
            let Some(code) = code else { continue };
            if let Some(serial) =
                edited.get_mut(&identity(owner, code)).and_then(VecDeque::pop_front)
            {
                found.insert(serial, function);
            } else {
                self.plan.repeats.push((owner, function));
            }
        }
        Ok(found)
    }

    /// Each `every` and `when` that belongs to an entity in its present state.
    fn active_repeats(&self) -> Vec<(Handle, FnId)> {
        let program = self.program;
        let mut all = vec![];
        for entity in self.world.handles() {
            let vtable = self.world.vtable(entity);
            let states =
                program.enclosing_vtables(vtable).map(|vtable| (vtable, OutputId::ON_ENTER));
            let starts: Vec<_> =
                states.chain([(program.vtables[vtable].root, OutputId::ON_SPAWN)]).collect();
            let code = starts
                .into_iter()
                .rev()
                .flat_map(|(vtable, output)| program.reactions(vtable, output));
            let functions = code.filter_map(|&pc| Some(program.site(pc)?.function));
            let repeats = functions.filter(|&function| self.index.turn(function).is_some());
            let repeats =
                repeats.filter(|&it| program.schema.has_function(self.labels.current, it));
            all.extend(repeats.map(|function| (entity, function)));
        }
        all
    }

    fn repeat(&mut self, owner: Handle, function: FnId, work: &Work) -> Option<Timer> {
        let pc = self.index.turn(function)?;
        let (kind, was_true) = match (self.program.schema.functions[function].kind, work) {
            (FnKind::When, &Work::When { was_true, .. }) => (TimerKind::When, was_true),
            (FnKind::Every, Work::Every { .. }) => (TimerKind::Every, false),
            _ => return None,
        };
        let state = TimerState { kind, pc, roles: (owner, owner), was_true, ..Default::default() };
        Some(Timer { state, ..Timer::default() })
    }

    fn fire(&mut self, owner: Handle, saved: &'a format::Fire) -> Result<Option<Timer>> {
        let class = saved.class.as_ref().map_or(Some(ClassId::ENTITY), |class| self.class(class));
        let (labels, schema) = (self.labels, &self.program.schema);
        let mut slots = Ok(None);
        let input = labels.inputs.find_fitting(&saved.input, |input| {
            if class.is_some() {
                slots = self.arguments(schema.inputs[input].params, &saved.args);
            }
            !matches!(slots, Ok(None))
        });
        let (Some(class), Some(input), Some(slots)) = (class, input, slots?) else {
            let misfit = format!("a delayed fire of `{}` fits no input", name_in(&saved.input));
            return self.lose(&misfit, "it is dropped").map(|()| None);
        };
        let name = saved.name.as_ref().map_or(Ok(NameId::EMPTY), |name| self.name(name))?;
        let receiver = Receiver { name, entity: self.handle(saved.entity)?, class };
        let roles = (self.handle(saved.caller)?, self.handle(saved.activator)?);
        let pc = self.sender(owner, saved.at)?;
        let (kind, message) = (TimerKind::Fire, Message { to: receiver, input });
        let state = TimerState { kind, pc, roles, message, ..Default::default() };
        Ok(Some(Timer { state, slots, callers: vec![] }))
    }

    /// What follows the instruction that made a fire or a wire, or 0 if that is gone. Only
    /// messages use it.
    pub(super) fn sender(&mut self, likely: Handle, at: Option<Site>) -> Result<Pc> {
        let Some((code, number)) = at else { return Ok(0) };
        let code = self.code(code)?;
        let function = self.find_for(likely, code).or_else(|| self.index.find(code, None));
        let site = function.and_then(|function| self.index.site(function, SiteKind::Send, number));
        Ok(site.unwrap_or(0))
    }

    /// Code that an entity's class has. Any class will do for one that has been removed.
    pub(super) fn find_for(&mut self, entity: Handle, code: &Code) -> Option<FnId> {
        let class = self.world.exists(entity).then(|| self.world.class_of(self.program, entity));
        self.index.find(code, class)
    }
}
