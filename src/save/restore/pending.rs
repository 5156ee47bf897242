//! Waiting handlers, `every`s, `when`s and delayed fires.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Restorer, Result, damaged, fit, require};
use crate::check::Subject;
use crate::program::{FnId, FnKind, OutputId, Pc};
use crate::runtime::Handle;
use crate::runtime::NameId;
use crate::runtime::{Message, Receiver, TimerKind, TimerState};
use crate::save::code::Stop;
use crate::save::format::{self, Code, Place, Work};
use crate::save::labels::stem;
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
        fit(fires, limits.pending_fires, "delayed fires")?;
        fit(save.pending.len() - fires, limits.waiting_handlers, "waiting handlers")?;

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
        Ok(())
    }

    /// The function, if it is unchanged and the entity is in the state in which it is written.
    fn live_code(&mut self, owner: Handle, code: &Code) -> Option<FnId> {
        let (program, row) = (self.program, self.world.row(owner));
        let function = self.index.find(code, Some(program.rows[row].class))?;
        let state = program.schema.functions[function].state;
        state.is_none_or(|state| program.is_in_state(row, state)).then_some(function)
    }

    fn handler(&mut self, owner: Handle, saved: &'a format::Handler) -> Result<Option<Timer>> {
        let outermost = saved.frames.first().ok_or_else(|| damaged("a handler has no frame"))?;
        fit(saved.frames.len(), self.world.limits().call_depth, "calls")?;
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
        let Some(function) = self.live_code(owner, self.code(frame.at.0)?) else { return Ok(None) };
        let stops: &[Stop] = if is_last { &[Stop::Wait, Stop::Until] } else { &[Stop::Super] };
        let after = |&stop| Some((stop, self.index.after(function, frame.at.1, stop)?));
        let Some((stop, next)) = stops.iter().find_map(after) else { return Ok(None) };
        let Some(slots) = self.registers(next - 1, &frame.locals, 0)? else { return Ok(None) };
        if !self.bears_out_tests(next - 1, [owner, caller, activator], &slots) {
            return Ok(None);
        }
        timer.slots.extend(slots);
        if !is_last {
            timer.callers.push((next, timer.slots.len() as u32));
        }
        timer.state.pc = next;
        timer.state.kind = if stop == Stop::Until { TimerKind::Until } else { TimerKind::Wait };
        Ok(Some(()))
    }

    /// After `if other is Door { wait 1s`, the code reads `other` as a door without looking.
    fn bears_out_tests(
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
        let (program, row) = (self.program, self.world.row(owner));
        let entries =
            program.enclosing_rows(row).flat_map(|row| program.reactions(row, OutputId::ON_ENTER));
        let functions: Vec<FnId> =
            entries.filter_map(|&pc| Some(program.site(pc)?.function)).collect();
        let waits = |function: FnId| self.index.can_wait(function);
        let is_successor = |&function: &FnId| {
            let info = &program.schema.functions[function];
            info.kind == FnKind::Reaction(OutputId::ON_ENTER) && stem(&info.name) == old.name
        };
        let successors: Vec<FnId> = functions.into_iter().filter(is_successor).collect();
        let is_saved = |function: FnId| self.plan.waiting.contains(&(owner, function));
        let mut free = successors.iter().copied().filter(|&function| !is_saved(function));
        let found = free.clone().find(|&function| waits(function)).or(free.next());
        self.plan.waiting.extend(found.map(|function| (owner, function)));
        self.plan.restarts.extend(found.map(|function| (owner, function)));
        found.is_some()
    }

    /// Gives each saved `every` and `when` its function, by serial number, and plans to start the
    /// functions that are left. One whose body alone has changed keeps its time or its last value.
    fn match_repeats(&mut self) -> Result<FxHashMap<u64, FnId>> {
        let (mut found, mut taken) = (FxHashMap::default(), FxHashSet::default());
        let mut edited: FxHashMap<(Handle, &str, &str), Vec<u64>> = FxHashMap::default();
        for pending in &self.save.pending {
            let Some(&owner) = pending.owner.and_then(|id| self.handles.get(&id)) else { continue };
            let (code, kind) = match &pending.what {
                Work::Every { code } => (self.code(*code)?, FnKind::Every),
                Work::When { code, .. } => (self.code(*code)?, FnKind::When),
                Work::Wait(handler) => {
                    self.note_waiting(owner, handler)?;
                    continue;
                }
                Work::Fire(_) => continue,
            };
            let function = self.live_code(owner, code);
            match function.filter(|&id| self.program.schema.functions[id].kind == kind) {
                Some(function) if taken.insert((owner, function)) => {
                    _ = found.insert(pending.serial, function)
                }
                _ => {
                    edited.entry((owner, &code.name, &code.head)).or_default().push(pending.serial)
                }
            }
        }
        require(
            self.is_edited || edited.is_empty(),
            "it has an `every` or a `when` that the level lacks",
        )?;
        edited.values_mut().for_each(|serials| serials.reverse());
        let mut codes: FxHashMap<FnId, Option<Code>> = FxHashMap::default();
        let all = if self.is_edited { self.live_repeats() } else { vec![] };
        let all: Vec<_> = all.into_iter().filter(|repeat| !taken.contains(repeat)).collect();
        all.iter()
            .for_each(|&(_, id)| _ = codes.entry(id).or_insert_with(|| self.index.describe(id)));
        for (owner, function) in all {
            let Some(code) = &codes[&function] else { continue };
            match edited.get_mut(&(owner, &*code.name, &*code.head)).and_then(Vec::pop) {
                Some(serial) => _ = found.insert(serial, function),
                None => self.plan.repeats.push((owner, function)),
            }
        }
        Ok(found)
    }

    fn note_waiting(&mut self, owner: Handle, handler: &format::Handler) -> Result {
        if let Some(frame) = handler.frames.first().filter(|_| self.is_edited) {
            let function = self.live_code(owner, self.code(frame.at.0)?);
            self.plan.waiting.extend(function.map(|function| (owner, function)));
        }
        Ok(())
    }

    /// Each `every` and `when` that belongs to an entity in its present state.
    fn live_repeats(&self) -> Vec<(Handle, FnId)> {
        let (program, mut all) = (self.program, vec![]);
        for entity in self.world.handles() {
            let row = self.world.row(entity);
            let states = program.enclosing_rows(row).map(|row| (row, OutputId::ON_ENTER));
            let starts: Vec<_> =
                states.chain([(program.rows[row].root, OutputId::ON_SPAWN)]).collect();
            let code =
                starts.into_iter().rev().flat_map(|(row, output)| program.reactions(row, output));
            let functions = code.filter_map(|&pc| Some(program.site(pc)?.function));
            let repeats = functions.filter(|&function| self.index.turn(function).is_some());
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
            let misfit = format!("a delayed fire of `{}` fits no input", saved.input);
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
    pub(super) fn sender(&mut self, likely: Handle, at: Option<Place>) -> Result<Pc> {
        let Some((code, place)) = at else { return Ok(0) };
        let function = self
            .find_for(likely, self.code(code)?)
            .or_else(|| self.index.find(&self.save.code[code], None));
        Ok(function.and_then(|function| self.index.after(function, place, Stop::Send)).unwrap_or(0))
    }

    /// Code that an entity's class has. Any class will do for one that has been removed.
    pub(super) fn find_for(&mut self, entity: Handle, code: &Code) -> Option<FnId> {
        let class = self.world.exists(entity).then(|| self.world.class_of(self.program, entity));
        self.index.find(code, class)
    }
}
